"""AllenNLP ends every failure in a traceback, which buries a message about the user's file."""

import sys
from functools import partial
from typing import Any

from allennlp.commands import evaluate, predict, train
from allennlp.common import logging as allennlp_logging

from allennlp_multisource.compat.wrapping import Function, around
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import show


def _report(other_hook: Function, kind: Any, error: BaseException, traceback: Any) -> None:
    """Print an `InputError` as one message, and pass any other exception on. This is a `sys.excepthook`."""
    if isinstance(error, InputError):
        show([f"error: {error}"], aside=True)
    else:
        other_hook(kind, error, traceback)


def _with_plain_errors(original: Function, *arguments: Any, **options: Any) -> Any:
    """Run a step of a command, and then set the hook, since the step may have set one of its own."""
    try:
        return original(*arguments, **options)
    finally:
        if getattr(sys.excepthook, "func", None) is not _report:
            sys.excepthook = partial(_report, sys.excepthook)


IN_EVERY_COMMAND = [
    around(owner, name)(_with_plain_errors)
    for owner, name in [
        (train, "train_model_from_file"),
        (allennlp_logging, "prepare_global_logging"),  # in each process of a distributed run too
        (evaluate, "evaluate_from_archive"),
        (predict, "_get_predictor"),
    ]
]
