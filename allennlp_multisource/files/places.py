"""The folders in which this package keeps downloads and caches."""

import os
from pathlib import Path

PREFIX = "corpus:"
"""Starts the address of a file in the data folder, as in `corpus:amt/answers.txt`."""
VARIABLE = "MULTISOURCE_DATA"


def cache_folder() -> Path:
    """Return the folder for downloads and encoded text: `MULTISOURCE_CACHE`, or one in the user's cache."""
    if chosen := os.environ.get("MULTISOURCE_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "allennlp_multisource"


def data_folder() -> Path:
    """Return the folder that `download` fills, and in which `corpus:` addresses are looked up."""
    return Path(os.environ.get(VARIABLE) or cache_folder() / "data")
