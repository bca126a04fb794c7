"""Label text with word lists, spaCy patterns or a model, as one more source for `aggregate`."""

import argparse
import gc
from dataclasses import replace
from pathlib import Path

from allennlp_multisource.cli.loading import add_model_options, load_model, model_files
from allennlp_multisource.cli.options import add_read_options, read_options
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.writers.suffixes import output_format
from allennlp_multisource.corpus.writers.writing import HOLD_SCOPES, write_corpus
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import check_outputs, is_standard_output
from allennlp_multisource.labelling.rule_files import read_rules
from allennlp_multisource.labelling.rules import rule_labeller
from allennlp_multisource.labelling.sources import Labeller, labelled_records
from allennlp_multisource.runtime.collector import collector_paused


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", nargs="+", metavar="TEXT", help="raw text, one text a line, or any export")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--patterns",
        action="append",
        metavar="FILE",
        help="in UTF-8: a phrase a line, phrase<TAB>type, CSV, or spaCy's patterns; several make one source",
    )
    source.add_argument("--model", metavar="NAME", help="an archive, or a Hugging Face token classifier")
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="JSON Lines, or .parquet (default: standard output)"
    )
    parser.add_argument("--name", help="of the new source (default: OUT's name without its suffix)")
    parser.add_argument("--type", help="of phrases that have none (default: FILE's name without its suffix)")
    parser.add_argument("--ignore-case", action="store_true", help="match phrases in any letter case")
    parser.add_argument("--classify", action="store_true", help="give each text its matches' type as a class")
    add_model_options(parser)
    add_read_options(parser, language=None, overlaps=None)


def _is_archive(model: str) -> bool:
    """Whether `--model` names one of our archives or exports, and not a Hugging Face model."""
    named_so = any(file.name.endswith((".tar.gz", ".th", "export.json")) for file in model_files(model))
    return named_so or Path(model).is_file()


def _name(arguments: argparse.Namespace) -> str:
    """The new source's name: `--name`, else the output file's, else that of the rules or the model."""
    given = arguments.model or arguments.patterns[0]
    path = Path(given if is_standard_output(arguments.output) else arguments.output)
    return arguments.name or Path(path.name.removesuffix(".gz")).stem


def _task(corpus: Corpus, arguments: argparse.Namespace) -> Task:
    """Rules answer in the form of the input's own labels, unless an option asks for another."""
    task = corpus.task if len(corpus.labels.answers.record) else Task.TAGS
    keeps_all = not task.is_flat or arguments.overlaps == "keep"
    if task.classifies or arguments.classify:
        return Task.CLASSES if keeps_all else Task.CLASS
    return Task.SPANS if keeps_all else Task.TAGS


@collector_paused()
def run(arguments: argparse.Namespace) -> int:
    model, label_map = arguments.model, arguments.label_map or {}
    check_outputs([arguments.output], [*arguments.input, *(arguments.patterns or model_files(model))])
    if (to := output_format(arguments.output, default="jsonl")) not in HOLD_SCOPES:
        raise InputError(
            f"{arguments.output}: {to} cannot say which labels a source knows. Write .jsonl or .parquet."
        )
    if model and (arguments.type or arguments.ignore_case or arguments.classify):
        raise InputError(
            "--type, --ignore-case and --classify are for --patterns. Rename types with --label-map."
        )
    if arguments.abstains or arguments.knows:
        raise InputError(
            "`label` settles what its source knows. To overrule that, give the option to `aggregate`."
        )
    rules = read_rules(arguments.patterns or (), arguments.type)
    predictor = None
    if model and _is_archive(model):
        predictor = load_model(model, arguments)
        arguments.language = arguments.language or predictor.language
    options = replace(read_options(arguments), raw_text=True, label_map=None)
    corpus = read_corpus(arguments.input, options)
    if predictor is not None:
        labeller = Labeller.of(predictor)
    elif model:
        from allennlp_multisource.labelling.hub import UNNAMED, hub_labeller  # it imports torch

        names = {old: label_map.pop(old) for old in list(label_map) if old.startswith(UNNAMED)}
        labeller = hub_labeller(model, arguments.cuda_device, names)
    else:
        labeller = rule_labeller(rules, arguments.ignore_case, options.language, _task(corpus, arguments))
    records = labelled_records(corpus, labeller, _name(arguments), label_map, options.language)
    write_corpus(records, arguments.output, to, options.language)
    # This moves every object to the oldest generation, or the collector would go through them as it resumes.
    gc.freeze()
    gc.unfreeze()
    return 0
