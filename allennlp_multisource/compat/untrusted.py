"""AllenNLP lets an archive run code, in three ways.

It evaluates the config as jsonnet, which reads files and the environment; it imports and calls any dotted
`type`; and it unpickles the weights. These patches hold for every caller of its `load_archive`.
"""

import json
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Optional, Union
from unittest.mock import patch

import torch
from allennlp.commands import evaluate
from allennlp.common import Params, Registrable, params
from allennlp.models import archival

from allennlp_multisource.compat.weights import load_weights
from allennlp_multisource.compat.wrapping import Patch
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike

_ONE_THREAD = threading.RLock()


@contextmanager
def registered_names_only(packages: Optional[Sequence[str]] = None) -> Iterator[None]:
    """Inside, torch loads weights only, and a dotted `type` must be a subclass from one of `packages`.

    AllenNLP's own entry points do not pass on which packages the user named. They have imported them,
    so `None` stands for the modules that are imported already.
    """

    def resolve(base: type, name: str) -> tuple[type, Optional[str]]:
        if "." not in name or name in Registrable._registry[base]:
            return original(base, name)
        module, package = name.rpartition(".")[0], name.partition(".")[0]
        named = any(name.startswith(f"{each}.") for each in packages or [])
        if not (module in sys.modules if packages is None else named):
            raise InputError(
                f"The model's config names '{name}', which is no registered name, and importing it would run "
                f"its code. If you trust that package, add --include-package {package} "
                f"(in Python, include_package='{package}')."
            )
        found, constructor = original(base, name)
        if not (isinstance(found, type) and issubclass(found, base)):
            raise InputError(
                f"The model's config names '{name}', which is no {base.__name__}, so it is refused."
            )
        return found, constructor

    with _ONE_THREAD:
        original = Registrable.resolve_class_name.__func__
        with (
            patch.object(Registrable, "resolve_class_name", classmethod(resolve)),
            patch.object(torch, "load", load_weights),
        ):
            yield


def _without_remote_code(settings: dict[str, Any]) -> dict[str, Any]:
    """Return one object of a config unchanged, unless it asks to run a transformer's own code."""
    if settings.get("trust_remote_code"):
        raise InputError(
            "The model's config sets trust_remote_code, which runs code that comes with a transformer. "
            "If you trust it, take that out of the config and give it with -o instead."
        )
    return settings


def _read_config(path: PathLike, overrides: Union[str, dict[str, Any]] = "") -> Params:
    """Read an archive's config as plain JSON, and apply the user's overrides."""
    try:
        config = json.loads(Path(path).read_bytes(), object_hook=_without_remote_code)
    except (FileNotFoundError, json.JSONDecodeError, UnicodeDecodeError):
        config = None
    if not (isinstance(config, dict) and config.keys() >= {"model", "dataset_reader"}):
        raise InputError(
            "The model's config.json is missing, or is not the plain JSON that training writes. "
            "Give the model.tar.gz that training wrote."
        )
    changes = overrides if isinstance(overrides, dict) else params.parse_overrides(overrides)
    return Params(params.with_overrides(config, changes))


# Many modules hold `load_archive` under a name of their own, so it is its parts that are replaced.
read_config_as_json = Patch(archival, "Params", lambda _: SimpleNamespace(from_file=_read_config))
guard_readers = Patch(archival, "_load_dataset_readers", registered_names_only())
guard_model = Patch(archival, "_load_model", registered_names_only())
guard_evaluation = Patch(evaluate, "evaluate_from_archive", registered_names_only())  # it builds a loader too
