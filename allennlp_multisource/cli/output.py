"""The options that say where records are written, and in which format."""

import argparse
from collections.abc import Iterable
from typing import Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.writers.suffixes import SUFFIXES, output_format
from allennlp_multisource.corpus.writers.writing import OUTPUT_FORMATS, write_corpus
from allennlp_multisource.documents.record import Record
from allennlp_multisource.files import PathLike, check_outputs, is_standard_output


def add_output_options(parser: argparse.ArgumentParser) -> None:
    """Add `-o` and `--to`."""
    parser.add_argument("-o", "--output", metavar="OUT", help="the file to write (default: standard output)")
    parser.add_argument(
        "--to",
        choices=OUTPUT_FORMATS,
        help="the format; `documents` is whole texts with character spans. By default OUT's suffix chooses "
        f"({', '.join(SUFFIXES)}, each also with .gz), and standard output gets jsonl",
    )


def check_output(arguments: argparse.Namespace, inputs: Iterable[PathLike]) -> None:
    """Before any work, refuse an OUT that would replace an input, or whose format we cannot write."""
    check_outputs([arguments.output], inputs)
    output_format(arguments.output, arguments.to)


def write_output(
    records: Iterable[Record], arguments: argparse.Namespace, read_from: Optional[Corpus] = None
) -> None:
    """Write records where `-o` and `--to` say. A file for a tool repeats the field names of `read_from`."""
    to = arguments.to or ("jsonl" if is_standard_output(arguments.output) else None)
    write_corpus(records, arguments.output, to, arguments.language, read_from)
