"""Pausing Python's cycle collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Switch the cycle collector off within a block or a function.

    It is for work that makes very many objects and no cycles, whose time the search for cycles can double.
    """
    if was_enabled := gc.isenabled():  # only the thread that will switch it on may switch it off
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
