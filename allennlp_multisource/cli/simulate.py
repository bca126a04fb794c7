"""Make a simulated crowd: each annotator is a CRF trained on one fold of a gold corpus."""

import argparse
import logging

from allennlp_multisource.cli.options import add_read_options, read_input
from allennlp_multisource.corpus.writers.suffixes import output_format
from allennlp_multisource.corpus.writers.writing import write_corpus
from allennlp_multisource.experiments.simulation import simulate
from allennlp_multisource.files import check_outputs
from allennlp_multisource.metrics.spans import Scorer

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="a corpus with gold tags")
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="in the format of its suffix (default: standard output)"
    )
    parser.add_argument(
        "--folds", type=int, default=50, help="an annotator learns from 1/FOLDS (default: 50)"
    )
    parser.add_argument("--annotators", type=int, default=5, help="how many to simulate (default: 5)")
    parser.add_argument("--coverage", type=float, default=1.0, help="the share that each labels (default: 1)")
    parser.add_argument("--seed", type=int, default=0, help="of the random draws (default: 0)")
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> int:
    check_outputs([arguments.output], [arguments.input])
    output_format(arguments.output)  # to refuse an unknown one before the long work
    corpus = read_input(arguments)
    records = simulate(corpus, arguments.folds, arguments.annotators, arguments.coverage, arguments.seed)
    write_corpus(records, arguments.output)
    scorer = Scorer(corpus.scheme)
    for gold, record in zip(corpus.records, records, strict=True):
        for tags in record.annotations.values():
            scorer.add(tags, gold.tags or [])
    logger.info("The simulated annotators score %.2f against the gold labels", 100 * scorer.headline)
    return 0
