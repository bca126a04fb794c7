"""Importing spaCy without the parts that no tokenizer needs.

Its library thinc imports torch wherever that is installed, which takes seconds. spaCy itself imports its
whole command line, with two HTTP clients, for the one function `spacy.info`. That is a quarter of the rest.
"""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_INFO = "spacy.cli.info"
_SET_AFTER_TRYING = {"torch": "has_torch", "h5py": "h5py"}
"""What is hidden from thinc, each with the name that `thinc.compat` defines once it has tried the import."""


class _LeanSpacy:
    """A finder of modules that finds none, and the stand-in for the module `spacy.cli.info`."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        """Refuse what thinc is trying to import, and make way for spaCy's real command line."""
        thinc = sys.modules.get("thinc.compat")
        if name in _SET_AFTER_TRYING and thinc is not None and not hasattr(thinc, _SET_AFTER_TRYING[name]):
            raise ModuleNotFoundError(f"{name} is hidden from spaCy", name=name)
        if name == "spacy.cli":
            _remove_stand_in()

    @staticmethod
    def info(*given: Any, **named: Any) -> Any:
        return importlib.import_module("spacy.cli").info(*given, **named)


def _remove_stand_in() -> None:
    if sys.modules.get(_INFO) is _LeanSpacy:
        del sys.modules[_INFO]


@contextmanager
def torch_hidden_from_spacy() -> Iterator[None]:
    """If spaCy is first imported in here, it goes on without torch and its own command line.

    Anyone else may still import both. Only a command may do this, since it has the process to itself.
    """
    sys.meta_path.insert(0, _LeanSpacy)
    sys.modules.setdefault(_INFO, _LeanSpacy)  # type: ignore[arg-type]
    try:
        yield
    finally:
        sys.meta_path.remove(_LeanSpacy)
        _remove_stand_in()
