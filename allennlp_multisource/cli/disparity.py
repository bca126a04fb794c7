"""Measure how far corpora are from each other, to choose a source domain.

A close source has a low chi-squared per unit and a high agreement of the commonest bigrams.
"""

import argparse
import json
import logging
from dataclasses import replace

from allennlp_multisource.cli.options import add_read_options, read_options
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.datasets.locate import locate, sample_notice, sampled_corpus
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import show
from allennlp_multisource.metrics.disparity import Disparity, Profile, compare

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", nargs="*", metavar="CORPUS", help="files, folders or corpus: addresses")
    parser.add_argument(
        "--raw", action="append", default=[], metavar="FILE", help="unsegmented text, a sentence a line"
    )
    parser.add_argument(
        "--top",
        type=int,
        default=500,
        metavar="N",
        help="compare so many of the commonest words (default: 500)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON line for each pair")
    add_read_options(parser)


def _profile(address: str, options: ReadOptions) -> Profile:
    """Read a corpus, and return the counts by which it is compared. A folder's files count as one corpus."""
    path = locate(address)
    if sampled := sampled_corpus(path):
        logger.warning(sample_notice({sampled}))
    if path.is_dir() and options.files_are is None:
        options = replace(options, files_are="domains")
    return Profile.of(read_corpus(path, options))


def _table(pairs: list[Disparity], top: int) -> list[str]:
    """Return the lines of a table with a row for each pair. Names are aligned left, and figures right."""
    rows = [
        ("corpus", "corpus", f"chi-squared ({pairs[0].unit})", "per unit", f"shared of top {top} bigrams")
    ]
    rows += [
        (one, other, f"{statistic:.1f}", f"{scaled:.3f}", str(shared))
        for one, other, _, statistic, scaled, shared in pairs
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<>>>", widths, strict=True))
        for row in rows
    ]


def run(arguments: argparse.Namespace) -> int:
    options = read_options(arguments)
    inputs = dict.fromkeys(arguments.input, options)
    inputs |= dict.fromkeys(arguments.raw, replace(options, format="text", scheme="BIES"))
    if len(inputs) < 2:
        raise InputError("Give at least two different corpora to compare.")
    if arguments.top < 1:
        raise InputError(f"--top must be at least 1, not {arguments.top}.")
    pairs = list(compare({name: _profile(name, own) for name, own in inputs.items()}, arguments.top))
    lines = [json.dumps(pair._asdict()) for pair in pairs] if arguments.json else _table(pairs, arguments.top)
    show(lines)
    return 0
