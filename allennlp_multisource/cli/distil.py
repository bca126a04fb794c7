"""Train a fast model from a slow one's answers on your unlabelled text."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from allennlp_multisource import api
from allennlp_multisource.cli.loading import add_model_options, model_files
from allennlp_multisource.cli.options import read_options
from allennlp_multisource.cli.passthrough import describe_run
from allennlp_multisource.corpus.files.decoding import stream_lines
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.vector_files import read_vectors
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import check_outputs, show
from allennlp_multisource.runtime.model import TextModel
from allennlp_multisource.runtime.schemes import Scheme


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("archive", metavar="ARCHIVE", help="the teacher: model.tar.gz, or the folder of a run")
    add("input", nargs="+", metavar="TEXT", help="raw text, one text a line, or any export")
    add("-o", "--output", metavar="DIR", type=Path, required=True, help="the folder for the new model")
    add("--vectors", metavar="NAME", help="static word vectors, as for init")
    add(
        "--dev",
        metavar="FILE",
        help="gold labels to choose the best epoch on (default: the teacher's, else a held-out tenth)",
    )
    add("--text-only", action="store_true", help="do not learn from the teacher's own training data as well")
    layout = parser.add_mutually_exclusive_group()
    layout.add_argument("--tokenized", action="store_true", help="tokens are already separated by spaces")
    layout.add_argument("--format", metavar="NAME", help="TEXT's format, if not detected; `text` is raw text")
    add("--encoding", metavar="NAME", help="TEXT's encoding, if it is not UTF-8 or UTF-16")
    add(
        "--force",
        action="store_true",
        help="write into a folder that is not empty, replacing only distil's own files",
    )
    add_model_options(parser)


def _text(arguments: argparse.Namespace, teacher: TextModel) -> Sequence[Record]:
    """Read the text that the teacher is to label, in its language and with its fields."""
    if arguments.tokenized:
        return [
            Record(line.split(), origin=f"{path}:{number}")
            for path in arguments.input
            for number, line in enumerate(stream_lines(path, arguments.encoding), 1)
        ]
    options = replace(
        read_options(arguments),
        raw_text=True,
        language=teacher.language,
        text_field=",".join(teacher.text_fields) or None,
        scheme="BIES" if teacher.space.scheme is Scheme.BIES else None,
    )
    return read_corpus(arguments.input, options).records


def run(arguments: argparse.Namespace) -> int:
    from allennlp_multisource.models.archives import load_archive, with_run_config
    from allennlp_multisource.project.distilling import OUTPUTS, Teacher, distil

    folder = arguments.output
    inputs = [*model_files(arguments.archive), *arguments.input, arguments.dev]
    check_outputs([folder, *(folder / name for name in OUTPUTS)], inputs)
    if folder.exists() and not (folder.is_dir() and (arguments.force or not any(folder.iterdir()))):
        raise InputError(f"{folder} exists and is not an empty folder. Choose another, or add --force.")
    archive = load_archive(arguments.archive, arguments.cuda_device, arguments.include_package)
    teacher = Teacher(with_run_config(archive, arguments.archive))
    for option in ("vectors", "tokenized"):
        if getattr(arguments, option) and teacher.scheme is Scheme.BIES:
            raise InputError(
                f"--{option} would have no effect: a word segmenter reads characters. Leave it out."
            )
    if arguments.vectors:
        read_vectors(arguments.vectors, most_numbers=100_000)  # to fail before the teacher's slow work
    text = _text(arguments, teacher.predictor)
    if not any(record.length for record in text):
        raise InputError(f"{arguments.input[0]}: there is no text here.")
    remark = ", which is agreement with the teacher. Give --dev to measure true accuracy."
    if gold := teacher.gold(arguments.dev):
        score = api.evaluate(teacher.predictor, api.Corpus(gold, teacher.scheme)).score
        remark = f", and the teacher has {100 * score:.2f}"
    distil(teacher, text, gold, folder, arguments.vectors, arguments.text_only)
    show(describe_run(folder, remark))
    return 0
