"""The one way in which this package opens a trained model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Union

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import import_module_and_submodules
from allennlp.models import Archive, archival

from allennlp_multisource.compat import read_only_home, tokenizer_keyword, unpacking, untrusted
from allennlp_multisource.compat.untrusted import registered_names_only
from allennlp_multisource.compat.wrapping import installed
from allennlp_multisource.components import register_components
from allennlp_multisource.data.stock import as_our_reader
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike
from allennlp_multisource.models.base import PluginModel

SAFE_LOADING = (
    unpacking.unpack_safely,
    untrusted.read_config_as_json,
    untrusted.guard_readers,
    untrusted.guard_model,
    read_only_home.open_without_cache,
    tokenizer_keyword.load_tokenizer,
)
"""The changes to AllenNLP's `load_archive`. Ours makes them while it runs, and the plugin for good."""


def load_archive(
    archive: PathLike,
    cuda_device: int = -1,
    include_package: Union[str, Sequence[str]] = (),
    overrides: Union[str, dict[str, Any]] = "",
) -> Archive:
    """Open `model.tar.gz`, or a run's folder, without running any code that it holds.

    Its config may use registered names, and classes from the packages in `include_package`, which are
    imported. `overrides` change that config. Raises `InputError` if there is no model, or it is refused.
    """
    path = Path(archive)
    archives_inside = (path / "model.tar.gz", path / "run/model.tar.gz")
    path = next(filter(Path.is_file, archives_inside), path)
    if not (path.is_file() or (path / "best.th").exists() or (path / "weights.th").exists()):
        raise InputError(f"{archive}: no trained model is there. Give the model.tar.gz that training wrote.")
    packages = [include_package] if isinstance(include_package, str) else include_package
    register_components()
    for package in packages:
        import_module_and_submodules(package)
    try:
        with registered_names_only(packages), installed(SAFE_LOADING):
            return _with_our_readers(archival.load_archive(path, cuda_device, overrides))
    except (ConfigurationError, InputError) as error:
        raise InputError(f"{archive}: {str(error).removeprefix(f'{path}: ')}") from None


def _with_our_readers(archive: Archive) -> Archive:
    """Give one of our models our own readers, so it reads every format even if a stock reader trained it."""
    if not isinstance(archive.model, PluginModel):
        return archive
    return archive._replace(
        dataset_reader=as_our_reader(archive.dataset_reader),
        validation_dataset_reader=as_our_reader(archive.validation_dataset_reader),
    )


def with_run_config(loaded: Archive, path: PathLike) -> Archive:
    """Return the archive with its run's whole config and readers, if it still lies in that run.

    An archive names no data file, but the `config.json` that training left beside it does.
    """
    path = Path(path)
    run = path if path.is_dir() else path.parent
    try:
        config = json.loads((run / "config.json").read_bytes())
        if (
            path not in (run, run / "model.tar.gz")
            or config["model"]["type"] != loaded.config["model"]["type"]
        ):
            return loaded
    except (OSError, ValueError, LookupError, TypeError):
        return loaded
    with registered_names_only(), installed(SAFE_LOADING):
        reader, dev_reader = archival._load_dataset_readers(Params(config).duplicate(), run)
    return _with_our_readers(Archive(loaded.model, Params(config), reader, dev_reader, loaded.meta))
