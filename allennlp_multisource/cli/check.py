"""Say what was read from an input, and list its problems with their files and lines.

The exit status is 1 if there is an error, and 0 if there are only warnings or nothing.
"""

import argparse
from dataclasses import replace

from allennlp_multisource.cli.options import add_input_options, read_options
from allennlp_multisource.cli.remedy import remedy
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.describing import describe, headed, list_problems
from allennlp_multisource.corpus.reading import inspect_corpus
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.files import show

_LINES_A_KIND = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--all", action="store_true", help="give every problem a line of its own")


def run(arguments: argparse.Namespace) -> int:
    options = read_options(arguments)
    corpus = inspect_corpus(arguments.input, options)
    questions = next((problem.questions for problem in corpus.problems if problem.questions), ())
    if options.question or not questions:
        return _check(corpus, arguments)
    show(headed([("Questions", f"{len(questions)}: {listed(questions, 20)}")]))
    statuses = []
    for question in questions:
        show(["", *headed([("Question", question)])])
        corpus = inspect_corpus(arguments.input, replace(options, question=question))
        statuses.append(_check(corpus, arguments))
    return max(statuses)


def _check(corpus: Corpus, arguments: argparse.Namespace) -> int:
    """Print a corpus's problems and what was read, and return the exit status.

    The summary comes last, where it is still in view after a long list of problems.
    """
    asked = [problem for problem in corpus.problems if problem.options or problem.columns]
    remedies = remedy(asked[0], arguments) if asked else []
    show([*list_problems(corpus, None if arguments.all else _LINES_A_KIND), *describe(corpus), *remedies])
    return int(any(problem.severity == "error" for problem in corpus.problems))
