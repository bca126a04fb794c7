"""What follows an error about input that could mean several things: its columns, and a command that works."""

import argparse
import shlex
from collections.abc import Sequence
from typing import Any

from allennlp_multisource.errors import Problem

PROGRAM = "allennlp-multisource"
TAKE_EVERY_QUESTION = ("check", "report", "aggregate")


def is_about(problem: Problem, inputs: Sequence[str]) -> bool:
    """Whether a problem lies in a command's input, and not in another file that it reads, such as gold."""
    return problem.where.startswith(("<stdin>", *inputs))


def remedy(problem: Problem, arguments: argparse.Namespace) -> list[str]:
    """Return the lines to show below a problem, with the user's command and the options that it lacks."""
    words, options = arguments.typed, dict(problem.options)
    if not ("label_field" in arguments and is_about(problem, arguments.input)):
        # The command has no reading options for this file, so the file is to be converted first.
        path = problem.where.rpartition(":")[0] or problem.where
        words = ["convert", path, "-o", f"{path}.jsonl"]
    elif words[0] in TAKE_EVERY_QUESTION:
        options.pop("question", None)
    flags = [word for name, value in options.items() for word in _flag(name, value)]
    end = words.index("--") if "--" in words else len(words)
    return problem.advice(shlex.join([PROGRAM, *words[:end], *flags, *words[end:]]) if flags else None)


def _flag(name: str, value: Any) -> list[str]:
    """Return a reading option as the words of a command."""
    if isinstance(value, dict):
        value = [f"{old}={new}" for old, new in value.items()]
    flag, text = f"--{name.replace('_', '-')}", value if isinstance(value, str) else ",".join(value)
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]
