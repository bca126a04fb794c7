"""AllenNLP archives a run's config and vocabulary as they are, with their paths and annotators' names.

An archive is made to be handed on. So it is written from a copy that has neither, and in which each
transformer is pinned to its revision. The run's own `config.json` stays whole.
"""

import json
import shutil
import tempfile
from pathlib import Path, PureWindowsPath
from typing import Any

import torch
from allennlp.commands import train

from allennlp_multisource.compat.wrapping import Function, around
from allennlp_multisource.files import PathLike
from allennlp_multisource.modules.embedders.pretrained import pinned
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.runtime.pseudonyms import pseudonym

REMOVED = "(removed)"
"""Stands in for the folders of an absolute path."""
_BUILT_ON_LOADING = ("model", "dataset_reader", "validation_dataset_reader")
_READ_IN_TRAINING = ("vectors", "paths", "forced_words", "pretrained_file", "weights_file_path")
"""The files of a model's parts whose content is in the weights."""
_NAMES_OF_SOURCES = ("source_labels.txt", "target_labels.txt")


def without_private_parts(settings: Any, is_needed: bool = False) -> Any:
    """A config with pseudonyms for e-mail addresses, and no absolute path that the model can do without."""
    if isinstance(settings, dict):
        return {
            pseudonym(key): without_private_parts(
                value, (is_needed or key in _BUILT_ON_LOADING) and key not in _READ_IN_TRAINING
            )
            for key, value in settings.items()
        }
    if isinstance(settings, list):
        return [without_private_parts(each, is_needed) for each in settings]
    if not isinstance(settings, str):
        return settings
    if Path(settings).is_absolute():
        return settings if is_needed else pseudonym(f"{REMOVED}/{PureWindowsPath(settings).name}")
    return pseudonym(settings)


def _pinned(settings: Any) -> Any:
    """A config in which each transformer of the hub is named with its revision."""
    if not isinstance(settings, dict):
        return settings
    if settings.get("type") in ("frozen_transformer", "tuned_transformer"):
        return settings | {"model_name": pinned(settings["model_name"])}
    return {key: _pinned(value) for key, value in settings.items()}


def _copy_to_hand_on(run: Path, copy: Path, weights: Path) -> Path:
    """Write the config and the vocabulary to `copy`, and return the file of weights that goes with them."""
    config = json.loads((run / "config.json").read_bytes())
    (copy / "config.json").write_text(json.dumps(_pinned(without_private_parts(config)), indent=4))
    shutil.copytree(run / "vocabulary", copy / "vocabulary")
    for file in filter(Path.exists, (copy / "vocabulary" / name for name in _NAMES_OF_SOURCES)):
        file.write_bytes(pseudonym(file.read_bytes().decode()).encode())
    if (run / "meta.json").exists():
        shutil.copy(run / "meta.json", copy)
    if not any(phase.get("type") == "vote" for phase in config["trainer"]["phases"]):
        return weights
    state, vote = torch.load(weights), Stored()
    vote.set_extra_state(state["vote._extra_state"])
    state["vote._extra_state"] = Stored(without_private_parts(vote.value)).get_extra_state()
    torch.save(state, copy / "best.th")
    return copy / "best.th"


def _copy_matches(run: Path, copy: Path, patterns: list[str]) -> None:
    for path in (path for pattern in patterns for path in run.glob(pattern) if not copy.is_relative_to(path)):
        target = copy / path.relative_to(run)
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            (shutil.copytree if path.is_dir() else shutil.copy)(path, target)


@around(train, "archive_model")
def _archive_model(original: Function, serialization_dir: PathLike, **options: Any) -> str:
    """The archive gets its name only when it is whole, since the disk may fill."""
    run = Path(serialization_dir).absolute()
    with tempfile.TemporaryDirectory(prefix=".archiving", dir=run) as scratch:
        copy = Path(scratch)
        if json.loads((run / "config.json").read_bytes()).get("trainer", {}).get("type") == "phased":
            options["weights"] = str(_copy_to_hand_on(run, copy, run / options.get("weights", "best.th")))
            _copy_matches(run, copy, options.get("include_in_archive") or [])
        packed = copy if (copy / "config.json").exists() else run
        original(packed, archive_path=copy / "model.tar.gz", **options)
        return str((copy / "model.tar.gz").replace(Path(serialization_dir, "model.tar.gz")))
