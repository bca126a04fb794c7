"""Score every aggregator against true labels, with 95% intervals, to choose a method for your data."""

import argparse

from allennlp_multisource.api.reading import check_sources, with_truth
from allennlp_multisource.cli.aggregate import add_truth_options
from allennlp_multisource.cli.options import add_inputs, add_read_options, read_options
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.files import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_truth_options(parser, needs_gold=True)
    parser.add_argument(
        "--method", action="append", metavar="NAME", help="only this aggregator; may be repeated"
    )
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from allennlp_multisource.aggregators.registry import methods_for  # Numba would slow --help down
    from allennlp_multisource.reports.methods import compare_methods

    corpus = read_corpus(arguments.input, read_options(arguments))
    check_sources(corpus)
    corpus, gold = with_truth(corpus, arguments.tune, arguments.gold, arguments.trusted)
    methods = arguments.method or methods_for(corpus.labels)
    show(compare_methods(corpus, gold or [], methods, arguments.trusted))
    return 0
