"""The folders in which this package keeps downloads and caches."""

import os
from pathlib import Path

PREFIX = "corpus:"
"""Starts the address of a file in the data folder, as in `corpus:amt/answers.txt`."""
VARIABLE = "MULTISOURCE_DATA"


def cache_folder() -> Path:
    """Where downloads and encoded text are kept: `MULTISOURCE_CACHE`, else the user's cache folder."""
    if chosen := os.environ.get("MULTISOURCE_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "allennlp_multisource"


def data_folder() -> Path:
    """The folder that `download` fills and in which corpora are looked up."""
    return Path(os.environ.get(VARIABLE) or cache_folder() / "data")
