"""Stream text through a word segmenter: one line out for each line in, with spaces between the words."""

import argparse
from collections.abc import Iterable
from typing import Any

from allennlp_multisource.cli.loading import load_model, model_files
from allennlp_multisource.cli.streaming import (
    add_stream_arguments,
    in_chunks,
    json_lines,
    read_texts,
    reads_lines,
    write_lines,
)
from allennlp_multisource.corpus.raw_texts import RawText
from allennlp_multisource.corpus.word_lists import read_word_list
from allennlp_multisource.corpus.writers.suffixes import check_suffix
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_stream_arguments(parser)
    parser.add_argument(
        "--domain", metavar="NAME", help="split words as this domain does (default: the target)"
    )
    parser.add_argument(
        "--words",
        action="append",
        default=[],
        metavar="FILE",
        help="words to keep whole, one a line, in UTF-8",
    )
    runs = parser.add_mutually_exclusive_group()
    runs.add_argument(
        "--keep-runs",
        action="store_true",
        default=None,
        help="keep runs of Latin letters and numbers whole (default: as the model was configured)",
    )
    runs.add_argument(
        "--no-keep-runs",
        action="store_false",
        dest="keep_runs",
        default=None,
        help="let the model split them",
    )
    parser.add_argument(
        "--separator", default=" ", metavar="TEXT", help="put between words (default: a space)"
    )
    parser.add_argument(
        "--json",
        action="store_true",
        help="write words, offsets and tags as JSON Lines, as documents with ids always are",
    )


def run(arguments: argparse.Namespace) -> int:
    inputs = [*model_files(arguments.archive), arguments.input or "-", *arguments.words]
    check_outputs([arguments.output], inputs)
    check_suffix(arguments.output, [".txt", ".jsonl", ".gz"])
    words = [entry.word for path in arguments.words for entry in read_word_list(path)]
    texts = read_texts(arguments)
    if arguments.separator != " " and not reads_lines(arguments):
        raise InputError("--separator is for lines of text. Documents are written as JSON, with their ids.")
    predictor: Any = load_model(arguments.archive, arguments)
    if not hasattr(predictor, "segment"):
        raise InputError(
            f"{arguments.archive}: this is not a word segmenter. Use `allennlp-multisource tag`."
        )
    predictor.configure(arguments.domain, words, arguments.keep_runs)

    def answer(chunk: list[RawText]) -> Iterable[str]:
        lines = [each.text for each in chunk]
        if arguments.json or not reads_lines(arguments):
            return json_lines(chunk, predictor.tag(lines))
        return predictor.segment(lines, arguments.separator)

    write_lines(arguments, map(answer, in_chunks(arguments, texts)))
    return 0
