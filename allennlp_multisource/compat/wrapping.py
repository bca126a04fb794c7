"""How the patches wrap another library's functions."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def around(owner: object, name: str) -> Callable[[Function], Function]:
    """Put the decorated function in the place of `owner.name`. It gets the original as its first argument."""

    def install(wrapper: Function) -> Function:
        original = getattr(owner, name)
        is_class_method = isinstance(inspect.getattr_static(owner, name), classmethod)
        if is_class_method:  # the wrapper then gets the class too, which may be a subclass
            original = original.__func__

        @functools.wraps(original)
        def patched(*arguments: Any, **options: Any) -> Any:
            return wrapper(original, *arguments, **options)

        setattr(owner, name, classmethod(patched) if is_class_method else patched)
        return wrapper

    return install
