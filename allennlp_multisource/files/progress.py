"""A progress bar for long work, in a terminal or a notebook."""

import sys
from collections.abc import Iterable
from typing import Any, Optional


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell, and not a file or a pipe."""
    return "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)()


def progress(steps: Optional[Iterable[Any]], description: str, **options: Any) -> Any:
    """Return a tqdm bar over `steps`, which appears after two seconds and is cleared at the end."""
    from tqdm import tqdm

    return tqdm(steps, description, **{"delay": 2, "leave": False, "disable": not is_watched(), **options})
