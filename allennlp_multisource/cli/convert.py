"""Rewrite an input as JSON Lines, CoNLL or spaCy's DocBin."""

import argparse

from allennlp_multisource.cli.options import add_read_options, read_options
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.writing import WRITERS, write_corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", nargs="+", metavar="INPUT", help="files, folders or zips; - is standard input"
    )
    parser.add_argument(
        "--to",
        choices=list(WRITERS),
        help="default: by OUT's suffix (.jsonl, .conll, .spacy); jsonl without OUT",
    )
    parser.add_argument("-o", "--output", metavar="OUT", help="default: standard output")
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> int:
    options = read_options(arguments)
    corpus = read_corpus(arguments.input, options)
    to = arguments.to or ("jsonl" if arguments.output in (None, "-") else None)
    write_corpus(corpus.records, arguments.output, to, options.language)
    return 0
