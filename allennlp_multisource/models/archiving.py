"""Writing an archive that can be handed on.

AllenNLP archives a run's config and vocabulary as they are, with their paths and annotators' names. So one of
our models is written from a copy that names no data file, and no source unless the model predicts by its
sources, and in which each transformer is pinned to its revision. The run's own `config.json` and vocabulary
stay whole.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from allennlp.commands import train
from allennlp.models import Model

from allennlp_multisource.compat.weights import save_weights
from allennlp_multisource.compat.wrapping import Function, around
from allennlp_multisource.corpus.vector_files import is_installed
from allennlp_multisource.data.example import SOURCE_NAMESPACE
from allennlp_multisource.data.segmentation_reader import TARGET_NAMESPACE
from allennlp_multisource.files import PathLike
from allennlp_multisource.files.places import PREFIX
from allennlp_multisource.models.base import PluginModel
from allennlp_multisource.modules.embedders.pretrained import pinned
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.runtime.pseudonyms import pseudonym

REMOVED = "(removed)"
"""Stands in an archive's config for a path or a name that was left out."""
_READERS = ("dataset_reader", "validation_dataset_reader")
_BUILT_ON_LOADING = ("model", *_READERS, "data_loader", "validation_data_loader", "evaluation")
_READ_IN_TRAINING = ("vectors", "paths", "forced_words", "pretrained_file", "weights_file_path")
"""The files of a model's parts whose content is in the weights."""
_KINDS = (
    "type",
    "method",
    "padding_token",
    "oov_token",
    "validation_metric",
    "trainable",
    "datasets_for_vocab_creation",
)
"""The settings whose words are the library's, and never a file's or a source's name."""


def _without_names(settings: Any, is_needed: bool) -> Any:
    """Return a part of a config without the strings that may name a file or a source.

    If the part `is_needed` for loading, they stay, but with pseudonyms for e-mail addresses.
    """
    if isinstance(settings, dict):
        copy = {}
        for key, value in settings.items():
            stays = (is_needed or key in _KINDS) and key not in _READ_IN_TRAINING
            copy[pseudonym(key)] = _without_names(value, stays)
        return copy
    if isinstance(settings, list):
        return [_without_names(each, is_needed) for each in settings]
    if not isinstance(settings, str):
        return settings
    is_public = settings.startswith(PREFIX) or ("_core_" in settings and is_installed(settings))
    return pseudonym(settings) if is_needed or is_public else REMOVED


def files_in(data_path: Any, keys: Sequence[str] = ("path",)) -> Iterator[str]:
    """Yield every file that a data path names under `keys`, in any of the forms that `DataPath` takes."""
    if isinstance(data_path, dict):
        data_path = [data_path.get(key) for key in (keys if "path" in data_path else data_path)]
    if isinstance(data_path, list):
        for each in data_path:
            yield from files_in(each, keys)
    elif data_path:
        yield data_path


def _is_public(data_path: Any) -> bool:
    """Whether every file of a data path has a `corpus:` address."""
    return all(file.startswith(PREFIX) for file in files_in(data_path, ("path", "tune", "drop_overlap_with")))


def _needs_no_sources(model: Any) -> bool:
    """Whether a model's config describes one that predicts alike for every source."""
    if isinstance(model, str):
        return False
    source_model = model.get("source_model")
    if model["type"] == "headed":  # only a chain has a source model, and by default it is `pooled`
        source_model = (isinstance(model["head"], dict) and model["head"].get("source_model")) or "pooled"
    return source_model in ("pooled", {"type": "pooled"})


def _config_to_hand_on(config: dict[str, Any]) -> dict[str, Any]:
    """Return the config for the archive: without private paths and names, and with pinned transformers."""
    copy: dict[str, Any] = {}
    for key, value in config.items():
        if key.endswith("_data_path"):  # its reading options name sources, so it stays or goes as a whole
            copy[key] = _without_names(value, is_needed=True) if _is_public(value) else REMOVED
        else:
            copy[key] = _without_names(value, is_needed=key in (*_BUILT_ON_LOADING, *_KINDS))
    if _needs_no_sources(config["model"]) and copy["train_data_path"] == REMOVED:
        for reader in filter(None, map(copy.get, _READERS)):
            reader.pop("held_out_domain", None)
            reader.pop("trusted", None)
    return _pinned(copy)


def _pinned(settings: Any) -> Any:
    """Return a config in which each transformer of the hub is named with its revision."""
    if not isinstance(settings, dict):
        return settings
    if settings.get("type") in ("frozen_transformer", "tuned_transformer"):
        return settings | {"model_name": pinned(settings["model_name"])}
    return {key: _pinned(value) for key, value in settings.items()}


def _copy_to_hand_on(run: Path, copy: Path, weights: Path) -> Path:
    """Write the config and the vocabulary to `copy`, and return the file of weights that goes with them.

    The sources' names are left out where the model does not predict by them. A vote among the heads keeps
    names in the weights too, so those are copied and cleaned. Any other model's `weights` are returned as
    they are.
    """
    config = json.loads((run / "config.json").read_bytes())
    (copy / "config.json").write_text(json.dumps(_config_to_hand_on(config), indent=4))
    shutil.copytree(run / "vocabulary", copy / "vocabulary")
    sources, target = (copy / "vocabulary" / f"{name}.txt" for name in (SOURCE_NAMESPACE, TARGET_NAMESPACE))
    if _needs_no_sources(config["model"]):
        sources.unlink(missing_ok=True)
    for file in filter(Path.exists, (sources, target)):
        file.write_bytes(pseudonym(file.read_bytes().decode()).encode())
    if (run / "meta.json").exists():
        shutil.copy(run / "meta.json", copy)
    if not any(phase.get("type") == "vote" for phase in config["trainer"].get("phases", [])):
        return weights
    state, vote = torch.load(weights), Stored()
    vote.set_extra_state(state["vote._extra_state"])
    state["vote._extra_state"] = Stored(_without_names(vote.value, is_needed=True)).get_extra_state()
    save_weights(state, copy / "best.th")
    return copy / "best.th"


def _copy_matches(run: Path, copy: Path, patterns: list[str]) -> None:
    """Copy the run's files that match the config's `include_in_archive`, unless the copy has its own."""
    for path in (path for pattern in patterns for path in run.glob(pattern) if not copy.is_relative_to(path)):
        target = copy / path.relative_to(run)
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            (shutil.copytree if path.is_dir() else shutil.copy)(path, target)


def _is_ours(config: dict[str, Any]) -> bool:
    """Whether a run trained one of this plugin's models, by whichever trainer."""
    kind = config["model"].get("type") if isinstance(config["model"], dict) else config["model"]
    return issubclass(Model.resolve_class_name(kind)[0], PluginModel) or "phases" in config["trainer"]


@around(train, "archive_model")
def archive_without_private_parts(original: Function, serialization_dir: PathLike, **options: Any) -> str:
    """Stand in for AllenNLP's `archive_model`, and return the archive's path.

    The archive is packed in a temporary folder and then moved, so that a full disk leaves no half of one.
    """
    run = Path(serialization_dir).absolute()
    with tempfile.TemporaryDirectory(prefix=".archiving", dir=run) as scratch:
        copy = Path(scratch)
        if _is_ours(json.loads((run / "config.json").read_bytes())):
            options["weights"] = str(_copy_to_hand_on(run, copy, run / options.get("weights", "best.th")))
            _copy_matches(run, copy, options.get("include_in_archive") or [])
        packed = copy if (copy / "config.json").exists() else run
        original(packed, archive_path=copy / "model.tar.gz", **options)
        return str((copy / "model.tar.gz").replace(Path(serialization_dir, "model.tar.gz")))
