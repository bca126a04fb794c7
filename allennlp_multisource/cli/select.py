"""Choose the unlabelled text that is most worth labelling, and write it with the model's suggestions."""

import argparse
from collections import ChainMap
from dataclasses import replace
from pathlib import Path
from typing import Optional

from allennlp_multisource.cli.loading import add_model_options, model_files
from allennlp_multisource.cli.options import add_read_options, read_options
from allennlp_multisource.cli.output import add_output_options, check_output, write_output
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.writers.tools import TOOLS
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import check_editable, check_outputs
from allennlp_multisource.labelling.selecting import was_labelled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", nargs="+", metavar="POOL", help="raw text, one text a line, or any export")
    parser.add_argument("--model", required=True, metavar="ARCHIVE", help="model.tar.gz, or a run's folder")
    parser.add_argument("-n", type=int, required=True, dest="count", metavar="N", help="how many records")
    parser.add_argument(
        "--labelled",
        action="append",
        default=[],
        metavar="INPUT",
        help="leave out its texts too, such as a batch that is still with the annotators",
    )
    parser.add_argument(
        "--allow-training-text",
        action="store_true",
        help="do not leave out the text that the model was trained on, as when an LLM labelled it",
    )
    add_output_options(parser)
    parser.add_argument("--force", action="store_true", help="replace OUT, with any labels added to it")
    parser.epilog = (
        "Without --to, OUT.json is for Label Studio, and OUT.jsonl for the pool's tool if it has one."
    )
    add_model_options(parser)
    add_read_options(parser, language=None)


def _tool(pool: Corpus, output: Optional[str]) -> Optional[str]:
    """The tool that the pool came from, if the output's suffix suits it. Only Label Studio takes `.json`."""
    suffix = Path(output or "").suffix.lower()
    candidates = [*pool.format.split("+"), "label_studio"]
    return next((name for name in candidates if name in TOOLS and TOOLS[name].suffix == suffix), None)


def run(arguments: argparse.Namespace) -> int:
    inputs = [*arguments.input, *arguments.labelled, *model_files(arguments.model)]
    check_output(arguments, inputs)
    check_editable(arguments.output, arguments.force)
    if arguments.count < 1:
        raise InputError(f"-n is the number of records to choose, and cannot be {arguments.count}.")
    from allennlp.predictors import Predictor

    from allennlp_multisource.labelling.batches import labelled_data, next_batch
    from allennlp_multisource.models.archives import load_archive, with_run_config

    archive = load_archive(arguments.model, arguments.cuda_device, arguments.include_package)
    predictor = Predictor.from_archive(archive)
    arguments.language = arguments.language or predictor.language
    options = replace(read_options(arguments), raw_text=True)
    pool = read_corpus(arguments.input, options)
    labelled = [read_corpus(path, options.for_other_file()) for path in arguments.labelled]
    seen = [record for corpus in labelled for record in corpus.records]
    trained_on = list(labelled_data(with_run_config(archive, arguments.model)))
    files = {record.origin.rpartition(":")[0] for corpus in trained_on for record in corpus.records}
    check_outputs([arguments.output], files)
    if not arguments.allow_training_text:
        seen += [record for corpus in trained_on for record in corpus.records if was_labelled(record)]
    batch = next_batch(pool, predictor, arguments.count, seen, options.language)
    # A tool is offered every class of the model, under the names that its earlier exports used.
    classes = [Record(tags=[tag]) for tag in predictor.predicted_tags if predictor.classifies]
    if not predictor.is_flat:
        classes = [record.with_span_sets(predictor.space.scheme) for record in classes]
    names = ChainMap(*(corpus.export_names for corpus in (pool, *labelled, *trained_on)))
    arguments.to = arguments.to or _tool(pool, arguments.output)
    write_output(batch, arguments, Corpus(classes, predictor.space.scheme, export_names=dict(names)))
    return 0
