"""AllenNLP's `--recover` needs a whole config and vocabulary, and each start writes those anew, in place.

A vocabulary that is built again need not be the one that the saved weights belong to.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

from allennlp.commands import train
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.training.util import make_vocab_from_params

from allennlp_multisource.compat.wrapping import Function, around
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike


def has_weights(folder: Path) -> bool:
    """Whether the run in a folder got far enough to save any weights."""
    return any(folder.glob("phase_*/*.th")) or (folder / "best.th").exists()


def _keeps_vocabulary(folder: Path) -> bool:
    """Whether a run has weights, and the whole vocabulary that they belong to.

    A kill could leave the vocabulary empty while release 0.1.0 was writing it again.
    """
    files = list(folder.glob("vocabulary/*.txt"))
    return has_weights(folder) and len(files) > 1 and all(file.stat().st_size for file in files)


def _is_phased(params: Params) -> bool:
    trainer = params.params.get("trainer")
    return isinstance(trainer, dict) and trainer.get("type") == "phased"


@around(train, "train_model")
def mend_a_killed_run(
    original: Function, params: Params, serialization_dir: PathLike, *others: Any, **options: Any
) -> Any:
    """Before `--recover`, repair what a kill left half written. In an empty folder, start afresh."""
    folder = Path(serialization_dir)
    if _is_phased(params) and options.get("recover") and not options.get("force"):
        if any(folder.glob("*")):
            _mend_run(folder, params)
        else:
            print(f"{folder} holds no run to recover, so training starts afresh.", file=sys.stderr)
            options["recover"] = False
    return original(params, serialization_dir, *others, **options)


def _mend_run(folder: Path, params: Params) -> None:
    """Write again what a kill may have cut short. A folder without a config is AllenNLP's to refuse."""
    config, whole = folder / "config.json", json.dumps(params.as_ordered_dict(), indent=4).encode()
    if not config.is_file():
        return
    if not whole.startswith(config.read_bytes()):  # AllenNLP's own comparison fails on an added key
        old, new = params.from_file(config).as_flat_dict(), params.as_flat_dict()
        if changed := sorted(key for key in {*old, *new} if old.get(key) != new.get(key)):
            raise InputError(
                f"{config}: that run has other settings ({listed(changed, 3)}). To recover it, give "
                "its own config and overrides. To train with these, choose another folder."
            )
    config.write_bytes(whole)
    for path in [*folder.glob(".*.partial"), *folder.glob("phase_*/.*.partial")]:
        path.unlink()
    if params.params.get("distributed") and not _keeps_vocabulary(folder):  # one process builds its own
        shutil.rmtree(folder / "vocabulary", ignore_errors=True)
        make_vocab_from_params(params.duplicate(), folder)


@around(train.TrainModel, "from_params")
def keep_the_vocabulary(original: Function, cls: type, params: Params, *others: Any, **options: Any) -> Any:
    """Build a recovered run's model from its saved vocabulary, which is not written again."""
    folder = Path(options.get("serialization_dir", ""))
    if not (_is_phased(params) and _keeps_vocabulary(folder)):
        return original(cls, params, *others, **options)
    given = params.params.get("vocabulary") or {}
    special = {name: given[name] for name in ("padding_token", "oov_token") if name in given}
    params["vocabulary"] = {"type": "from_files", "directory": str(folder / "vocabulary"), **special}
    try:
        with patch.object(Vocabulary, "save_to_files"):
            return original(cls, params, *others, **options)
    except InputError as error:
        raise InputError(f"{error} Data that has changed since the run began needs a new run.") from None
