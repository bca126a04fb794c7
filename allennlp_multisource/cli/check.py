"""Say what was read from an input, and list its problems with their files and lines.

The exit status is 1 if there is an error, and 0 if there are only warnings or nothing.
"""

import argparse

from allennlp_multisource.cli.options import add_inputs, add_read_options, read_options
from allennlp_multisource.corpus.describing import describe, list_problems
from allennlp_multisource.corpus.reading import inspect_corpus
from allennlp_multisource.files import show

_LINES_A_KIND = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument("--all", action="store_true", help="give every problem a line of its own")
    parser.add_argument("--trusted", action="append", metavar="NAME", help="as for aggregate")
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> int:
    corpus = inspect_corpus(arguments.input, read_options(arguments))
    # The summary comes last, where it is still in view after a long list.
    show([*list_problems(corpus, None if arguments.all else _LINES_A_KIND), *describe(corpus)])
    return int(any(problem.severity == "error" for problem in corpus.problems))
