"""A change to another library, as an object that does nothing until it is installed."""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

Function = Callable[..., Any]


class Patch:
    """Puts `replace(original)` in the place of `owner.name`, for as long as anyone has it installed."""

    def __init__(self, owner: object, name: str, replace: Callable[[Any], Any]) -> None:
        self.owner = owner
        self.name = name
        self.replace = replace
        self._users = 0

    def install(self) -> None:
        if not self._users:
            self._original = inspect.getattr_static(self.owner, self.name)
            setattr(self.owner, self.name, self.replace(self._original))
        self._users += 1

    def remove(self) -> None:
        self._users -= 1
        if not self._users:
            setattr(self.owner, self.name, self._original)


def around(owner: object, name: str) -> Callable[[Function], Patch]:
    """Make the decorated function a patch of the function `owner.name`.

    It is called with the original function and then the original's arguments. For a class method, those
    begin with the class.
    """

    def wrapping(wrapper: Function, original: Any) -> Any:
        if isinstance(original, classmethod):
            return classmethod(wrapping(wrapper, original.__func__))

        @functools.wraps(original)
        def patched(*arguments: Any, **options: Any) -> Any:
            return wrapper(original, *arguments, **options)

        return patched

    return lambda wrapper: Patch(owner, name, functools.partial(wrapping, wrapper))


def before(owner: object, name: str) -> Callable[[Function], Patch]:
    """Make the decorated function a check that runs before each call of the function `owner.name`.

    It gets all of that call's arguments by name, with their defaults.
    """

    def checked(check: Function, original: Function, *arguments: Any, **options: Any) -> Any:
        call = inspect.signature(original).bind(*arguments, **options)
        call.apply_defaults()
        check(**call.arguments)
        return original(*arguments, **options)

    return lambda check: around(owner, name)(functools.partial(checked, check))


@contextmanager
def installed(patches: Sequence[Patch]) -> Iterator[None]:
    """Install the patches for the length of a `with` block."""
    for patch in patches:
        patch.install()
    try:
        yield
    finally:
        for patch in reversed(patches):
            patch.remove()
