"""What Numba offers only under private names, which is why `setup.py` bounds its version.

With its public `cache=True`, a damaged file, a full disk or a read-only install stops the program.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache


class _ForgivingCache(FunctionCache):
    """A cache of compiled code in which a file that cannot be read or written only costs a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything; the kernel is compiled again
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, result)


def cached_where_possible(kernel: Any) -> Callable[..., Any]:
    with suppress(RuntimeError):  # raised when neither the install nor the user's cache is writable
        kernel._cache = _ForgivingCache(kernel.py_func)
    return kernel
