"""AllenNLP makes `~/.allennlp/cache` even to open a local file, and fails where it cannot."""

import os
from pathlib import Path
from typing import Any

import cached_path

from allennlp_multisource.compat.wrapping import Function, around


@around(cached_path, "cached_path")
def open_without_cache(original: Function, url_or_filename: Any, *others: Any, **options: Any) -> Path:
    """Return the path of a local file without touching the cache. Anything else goes through it."""
    local = os.path.expanduser(url_or_filename)  # noqa: PTH111
    if not others and not options.get("extract_archive") and os.path.exists(local):  # noqa: PTH110
        return Path(local)
    return original(url_or_filename, *others, **options)
