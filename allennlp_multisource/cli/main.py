"""Choose a subcommand, run it, and turn a user's mistake into one message."""

import argparse
import atexit
import gc
import importlib
import logging
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Optional

from allennlp_multisource import __version__
from allennlp_multisource.cli.parser import Parser
from allennlp_multisource.cli.remedy import PROGRAM, is_about, remedy
from allennlp_multisource.compat.spacy_without_torch import torch_hidden_from_spacy
from allennlp_multisource.errors import InputError, printable
from allennlp_multisource.files import discard, show

COMMANDS_BY_JOB = {
    "from several sources' labels to a consensus": {
        "report": "write a page on agreement, annotator quality and what to label again",
        "aggregate": "infer consensus labels from several sources",
        "check": "say what was read from an input, and list its problems",
        "convert": "rewrite an input in another format",
        "compare": "score every aggregator against gold labels, with intervals",
    },
    "from labels to a model": {
        "init": "write a config for your own data, or copy the shipped ones",
        "train": "train a model from a config (AllenNLP's command)",
        "evaluate": "score a model on labelled data (AllenNLP's command)",
        "distil": "train a fast model from a slow one, on unlabelled text",
        "export": "write a model as a folder that pip installs, and that runs without torch",
    },
    "using a model": {
        "tag": "stream text through a tagger or a classifier",
        "segment": "stream text through a word segmenter",
        "predict": "run a model on JSON Lines (AllenNLP's command)",
    },
    "getting more labels": {
        "label": "make one more source of labels from a word list, patterns or a model",
        "select": "choose the unlabelled text that is most worth labelling",
    },
    "research": {
        "download": "fetch a benchmark corpus",
        "experiment": "train configs with several seeds and held-out domains, and print a table",
        "simulate": "make a simulated crowd from a gold corpus",
        "disparity": "measure how far corpora are from each other",
    },
}
COMMANDS = {name: summary for commands in COMMANDS_BY_JOB.values() for name, summary in commands.items()}
ALLENNLP_COMMANDS = ("train", "evaluate", "predict")


class _Notes(logging.StreamHandler):
    """Prints the package's messages on standard error, so that standard output holds results alone.

    A note on the input is printed once, though a command may read it several times.
    """

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self._seen:
            super().emit(record)
        if record.name.endswith(".describing"):
            self._seen.add(record.getMessage())


def _overview() -> argparse.ArgumentParser:
    """Return the parser that prints the list of commands, or says that there is no such command."""
    lines = ["Learn from crowds and from other domains. Each command has a --help of its own."]
    for job, commands in COMMANDS_BY_JOB.items():
        lines += ["", f"{job}:", *(f"  {name:12}{summary}" for name, summary in commands.items())]
    parser = argparse.ArgumentParser(
        PROGRAM, "%(prog)s COMMAND ...", "\n".join(lines), formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    return parser


def _run(command: str, words: list[str]) -> int:
    """Parse the words after a command's name, run it, and return its exit status."""
    if command in ALLENNLP_COMMANDS:
        return importlib.import_module(f"{__package__}.passthrough").run(command, words)
    module = importlib.import_module(f"{__package__}.{command}")
    parser = Parser(f"{PROGRAM} {command}", description=module.__doc__)
    module.add_arguments(parser)
    arguments = parser.parse_args(words, argparse.Namespace(typed=[command, *words]))
    try:
        return _run_on_every_question(command, module, arguments)
    except InputError as error:
        if not error.problem:
            raise
        show([f"error: {error.with_flags or error}", *remedy(error.problem, arguments)], aside=True)
        return 1


@torch_hidden_from_spacy()
def _run_on_every_question(command: str, module: ModuleType, arguments: argparse.Namespace) -> int:
    """Run a command. If its input has several questions, `report` and `aggregate` take each in turn."""
    try:
        return module.run(arguments)
    except InputError as error:
        problem = error.problem
        takes_all = command in ("report", "aggregate") and not arguments.question
        if not (takes_all and problem and problem.questions and is_about(problem, arguments.input)):
            raise
    return getattr(importlib.import_module(f"{__package__}.questions"), command)(arguments, problem.questions)


def main(argv: Optional[Sequence[str]] = None) -> int:
    """Run the command line `argv`, by default the program's own, and return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or words[0] not in COMMANDS:
        _overview().parse_args(words or ["--help"])
    atexit.register(gc.freeze)  # with AllenNLP loaded, looking for cycles on the way out takes over a second
    logger, handler = logging.getLogger("allennlp_multisource"), _Notes()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        return _run(words[0], words[1:])
    except BrokenPipeError:  # the reader of a pipe, such as `head`, has had enough
        discard(sys.stdout)
        return 0
    except (InputError, OSError, ModuleNotFoundError) as error:
        show([f"error: {getattr(error, 'with_flags', None) or error}"], aside=True)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(handler)
