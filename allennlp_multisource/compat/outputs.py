"""AllenNLP's commands write over their own input, and `train --force` deletes any folder that it is given."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from allennlp.commands import evaluate, predict, train
from allennlp.common import Params
from allennlp.training import util

from allennlp_multisource.compat.wrapping import Function, around, before
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike, archive_files, check_outputs, paths_in
from allennlp_multisource.files.folders import remove_file

_RUN_FILES = (
    *("config.json", "meta.json", "fingerprint.json", "metrics.json", "metrics_epoch_*.json"),
    *("model.tar.gz", "best.th", "best_w[0-9]*.th", "model_state_*.th", "training_state_*.th"),
    *("out.log", "out_worker*.log", "log/*/events.out.tfevents*", ".*.partial"),
    *("vocabulary/*.txt", "vocabulary/.lock"),
)
_PHASE_FILES = ("result.th", "checkpoint.th", *_RUN_FILES)


def remove_run(folder: Path) -> None:
    """Delete the files that training writes to a run's folder. What the user has put there stays."""
    for pattern in (*_RUN_FILES, *(f"phase_*/{each}" for each in _PHASE_FILES)):
        for file in list(folder.glob(pattern)):
            remove_file(folder, file.relative_to(folder))


def _is_run(folder: Path) -> bool:
    return (folder / "config.json").is_file() and (folder / "meta.json").is_file()


def _refuse_to_delete(folder: Path, paths: Iterable[PathLike]) -> None:
    """Raise an `InputError` if one of the paths that training reads lies in the folder, or links into it."""
    for path in map(Path, paths):
        if any(each.is_relative_to(folder.resolve()) for each in (path.resolve(), path.absolute())):
            raise InputError(
                f"{folder}: --force would delete the run in this folder, which holds {path} for training. "
                "Give the run a new folder with -s."
            )


@before(train, "train_model_from_file")
def keep_the_config(parameter_filename: PathLike, serialization_dir: PathLike, force: bool, **_: Any) -> None:
    """Refuse `--force` on the folder that holds the config, unless that is the copy which a run saved."""
    config, folder = Path(parameter_filename), Path(serialization_dir)
    is_the_runs_own = config.resolve() == (folder / "config.json").resolve() and _is_run(folder)
    if force and not is_the_runs_own:
        _refuse_to_delete(folder, [config])


@around(util, "create_serialization_dir")
def delete_only_a_run(
    original: Function, params: Params, serialization_dir: PathLike, recover: bool, force: bool
) -> None:
    """Let `--force` delete only the files of an earlier run, and refuse a run among its own data."""
    folder, config = Path(serialization_dir), params.as_dict(quiet=True)
    if force and folder.is_dir():
        _refuse_to_delete(folder, paths_in(config))
        held = {path.name for path in folder.glob("[!.]*")}
        if held - {"config.json"} and not _is_run(folder):
            raise InputError(
                f"{folder}: --force would delete files here, but this is not a run: it holds {min(held)}. "
                "Give the run a new folder with -s."
            )
    check_outputs([folder], paths_in([each for key, each in config.items() if key.endswith("_data_path")]))
    if force and not recover and folder.is_dir():
        remove_run(folder)
    else:
        original(params, serialization_dir, recover, force)


@before(evaluate, "evaluate_from_archive")
def keep_inputs_of_evaluate(archive_file: PathLike, input_file: str, **given: Any) -> None:
    """Refuse an output that would replace the model or the data. Commas separate several files of each."""
    try:
        data = json.loads(f"[{input_file}]")
    except json.JSONDecodeError:
        data = str(input_file).split(",")
    outputs = ",".join(given[name] or "" for name in ("metrics_output_file", "predictions_output_file"))
    check_outputs(outputs.split(","), [*archive_files(archive_file), given["weights_file"], *paths_in(data)])


@before(predict, "_get_predictor")
def keep_inputs_of_predict(args: argparse.Namespace) -> None:
    """Refuse an output that would replace the model or the input."""
    check_outputs([args.output_file], [*archive_files(args.archive_file), args.weights_file, args.input_file])
