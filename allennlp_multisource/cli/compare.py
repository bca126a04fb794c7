"""Score every aggregator against true labels, with 95% intervals, to choose a method for your data."""

import argparse

from allennlp_multisource.api.reading import check_sources, with_truth
from allennlp_multisource.cli.options import add_input_options, add_truth_options, read_input
from allennlp_multisource.files import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    add_truth_options(parser, "--tune")
    add_truth_options(parser, "--gold", required=True)
    parser.add_argument(
        "--method", action="append", metavar="NAME", help="only this aggregator; may be repeated"
    )


def run(arguments: argparse.Namespace) -> int:
    from allennlp_multisource.aggregators.registry import methods_for  # Numba would slow --help down
    from allennlp_multisource.reports.methods import compare_methods

    corpus, trusted = read_input(arguments), arguments.trusted or ()
    check_sources(corpus)
    corpus, gold = with_truth(corpus, arguments.tune, arguments.gold, trusted)
    show(compare_methods(corpus, gold or [], arguments.method or methods_for(corpus.labels), trusted))
    return 0
