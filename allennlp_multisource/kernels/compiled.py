"""Numba compilation that waits for a kernel's first use, with a cache that is never the reason for a failure.

Importing Numba and setting it up takes most of a second, which a command that calls no kernel is spared.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, TypeVar

Result = TypeVar("Result")


class _Kernel:
    """Stands for a function that `numba.njit` has wrapped, to Python and to the kernels that call it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._function = function

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        from allennlp_multisource.compat.numba_internals import cached_where_possible

        # Reordering sums lets the loops over tags vectorise. Infinities and NaN keep their meaning.
        jit = numba.njit(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
        return cached_where_possible(jit(self._function))

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)

    def __getattr__(self, name: str) -> Any:
        """Pass on the dispatcher's attributes, by one of which Numba tells the type of a global."""
        return getattr(self._dispatcher, name)


def compiled(function: Callable[..., Result]) -> Callable[..., Result]:
    """`numba.njit`, cached on disk wherever there is a folder to write to."""
    return _Kernel(function)
