"""Rewrite an input as JSON Lines, whole documents, CoNLL, a table, spaCy's DocBin or a tool's tasks."""

import argparse

from allennlp_multisource.cli.options import add_input_options, read_input
from allennlp_multisource.cli.output import add_output_options, check_output, write_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments, arguments.input)
    corpus = read_input(arguments)
    write_output(corpus.rows, arguments, corpus)
    return 0
