"""Infer the true labels from several sources' labels, and write them in the input's order."""

import argparse
import json
import logging
from typing import TYPE_CHECKING, Any, Optional

from allennlp_multisource.cli.loading import model_files
from allennlp_multisource.cli.options import add_inputs, add_read_options, read_options
from allennlp_multisource.cli.output import add_output_options, write_output
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.gold import add_tuning_gold, read_gold_records, without_learned
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import check_outputs, is_standard_output, show
from allennlp_multisource.reports.terminal import describe_consensus

if TYPE_CHECKING:
    from allennlp_multisource.aggregators.running import Aggregation

logger = logging.getLogger(__name__)


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write NAME=VALUE, as in iterations=5")
    try:
        return name.replace("-", "_"), json.loads(value.lower() if value in ("True", "False") else value)
    except json.JSONDecodeError:
        raise argparse.ArgumentTypeError(f"{value!r} is not a number, true, false or other JSON") from None


def add_method_options(parser: argparse.ArgumentParser) -> None:
    """The options that `aggregate` and `report` share."""
    add_inputs(parser)
    add = parser.add_argument
    add(
        "--method",
        metavar="NAME",
        help="auto (the default), mvt, majority, union, mvs, weighted, dawid_skene, hmm_crowd, bea or bsc",
    )
    add(
        "--option",
        action="append",
        default=[],
        type=_option,
        metavar="NAME=VALUE",
        help="of the aggregator; may be repeated",
    )
    add_truth_options(parser)


def add_truth_options(parser: argparse.ArgumentParser, needs_gold: bool = False) -> None:
    add = parser.add_argument
    add(
        "--trusted",
        action="append",
        default=[],
        metavar="NAME",
        help="an annotator whose labels are the truth; may be repeated",
    )
    add("--tune", metavar="FILE", help="true labels of a few sentences, to learn from")
    add(
        "--gold",
        metavar="FILE",
        required=needs_gold,
        help="true labels of some or all sentences, used only for scoring",
    )


def method_options(arguments: argparse.Namespace) -> dict[str, Any]:
    options = dict(arguments.option)
    if "trusted" in options:
        raise InputError("Name each trusted annotator with --trusted NAME.")
    return {**options, "trusted": arguments.trusted}


def chosen_method(arguments: argparse.Namespace) -> str:
    return arguments.method or "auto"


def read_sources(
    arguments: argparse.Namespace, needs_sources: bool = True
) -> tuple[Corpus, Optional[list[Optional[Record]]]]:
    """The input with the labels of `--tune` added, and the labels of `--gold` on other records."""
    options = read_options(arguments)
    corpus = read_corpus(arguments.input, options)
    if needs_sources and not corpus.sources:
        raise InputError(
            f"{arguments.input[0]}: there are no annotators' labels here. Give a column or file for "
            "each annotator; `check` shows how the input is read."
        )
    gold = read_gold_records(arguments.gold, corpus, options) if arguments.gold else None
    if arguments.tune:
        add_tuning_gold(arguments.tune, corpus, options)
    return corpus, gold and without_learned(gold, corpus, arguments.trusted)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_method_options(parser)
    add = parser.add_argument
    add("--only-given", action="store_true", help="infer no span or class that no source gave for the record")
    add("--model", metavar="ARCHIVE", help="infer the labels from a trained model and the crowd together")
    add(
        "--crowd-weight",
        type=float,
        metavar="W",
        help="with --model: how much the crowd counts (default: 0.5)",
    )
    add(
        "--include-package",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="with --model: import this package, whose classes the model's config may then name",
    )
    add_output_options(parser)
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from allennlp_multisource.aggregators.registry import GUIDED  # Numba slows --help down

    if arguments.model and (
        arguments.option or arguments.only_given or chosen_method(arguments) not in GUIDED
    ):
        raise InputError(
            "--model goes with --method auto or bsc, and no --option or --only-given. Give one or the other."
        )
    if arguments.crowd_weight is not None and not (
        arguments.model and 0 <= arguments.crowd_weight < float("inf")
    ):
        raise InputError("--crowd-weight needs --model, and a number of at least 0.")
    archive = model_files(arguments.model) if arguments.model else []
    check_outputs([arguments.output], [*arguments.input, arguments.gold, arguments.tune, *archive])
    method = chosen_method(arguments)
    corpus, gold = read_sources(arguments)
    departures = []
    if arguments.model:
        labelled, method = _with_model(corpus, arguments), f"{method}, guided by {arguments.model}"
    else:
        result = _aggregated(corpus, method, arguments)
        labelled, method, departures = result.records, result.summary or method, result.departures

    write_output(labelled, arguments, corpus)
    lines = describe_consensus(corpus, labelled, method, gold, departures)
    to_terminal = is_standard_output(arguments.output)
    show(lines if to_terminal else [*lines, f"Wrote {arguments.output}"], aside=to_terminal)
    return 0


def _aggregated(corpus: Corpus, method: str, arguments: argparse.Namespace) -> "Aggregation":
    from allennlp_multisource.aggregators.running import aggregate
    from allennlp_multisource.reports.habits import find_habits

    records = corpus.records
    result = aggregate(
        records, corpus.scheme, method, only_given=arguments.only_given, **method_options(arguments)
    )
    habits = find_habits(result.consensus.votes, result.trusted) if result.consensus else {}
    for name, habit in habits.items():
        logger.warning("warning: annotator %r %s, which can sway the consensus. See `report`.", name, habit)
    if unseen := sum(not record.sources for record in records):
        logger.warning("warning: records that no annotator labelled, left as they were: %s", f"{unseen:,}")
    return result


def _with_model(corpus: Corpus, arguments: argparse.Namespace) -> list[Record]:
    from allennlp_multisource.api import load

    model = load(arguments.model, include_package=arguments.include_package)
    if not hasattr(model, "inferred"):
        raise InputError(
            f"{arguments.model}: a word segmenter or an export has no model of annotators. "
            "Give the archive of a tagger that was trained on this input, or leave --model out."
        )
    return model.inferred(corpus.records, arguments.crowd_weight, arguments.trusted, chosen_method(arguments))
