"""Infer the true labels from several sources' labels, and write them in the input's order."""

import argparse
import json
from typing import Any

from allennlp_multisource import api
from allennlp_multisource.cli.loading import add_package_option, model_files
from allennlp_multisource.cli.options import add_input_options, add_truth_options, read_input
from allennlp_multisource.cli.output import add_output_options, check_output, write_output
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike, is_standard_output, show


def _option(text: str) -> dict[str, Any]:
    """Parse one `--option NAME=VALUE`, whose value is JSON."""
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write NAME=VALUE, as in iterations=5")
    try:
        return {name.replace("-", "_"): json.loads(value.lower() if value in ("True", "False") else value)}
    except json.JSONDecodeError:
        raise argparse.ArgumentTypeError(f"{value!r} is not a number, true, false or other JSON") from None


def add_method_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `aggregate` and `report` share."""
    add_input_options(parser)
    add_truth_options(parser, "--tune", "--gold")
    add = parser.add_argument
    add(
        "--method",
        metavar="NAME",
        help="auto (the default), mvt, majority, union, mvs, weighted, dawid_skene, hmm_crowd, bea or bsc",
    )
    add(
        "--option",
        default={},
        type=_option,
        metavar="NAME=VALUE",
        help="an argument of the method; may be repeated",
    )
    add_package_option(parser)


def method_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the keyword arguments that `api.aggregate` and `api.report` share, with any model loaded."""
    if "trusted" in arguments.option:
        raise InputError("Name each trusted annotator with --trusted NAME.")
    if taken := arguments.option.keys() & {*vars(arguments), "corpus"}:
        raise InputError(f"`{min(taken)}` is no option of an aggregator. Leave it out of --option.")
    if arguments.include_package and not arguments.model:
        raise InputError("--include-package needs --model.")
    shared = {name: getattr(arguments, name) for name in ("method", "trusted", "tune", "gold")}
    model = arguments.model and api.load(arguments.model, include_package=arguments.include_package)
    return {**arguments.option, **shared, "model": model}


def input_files(arguments: argparse.Namespace) -> list[PathLike]:
    """Return all that `aggregate` or `report` reads, which no output may replace."""
    archive = model_files(arguments.model) if arguments.model else []
    return [*arguments.input, *(arguments.gold or ()), *(arguments.tune or ()), *archive]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_method_options(parser)
    add = parser.add_argument
    add("--only-given", action="store_true", help="infer no span or class that no source gave for the record")
    add("--model", metavar="ARCHIVE", help="infer the labels from a trained model and the crowd together")
    add(
        "--crowd-weight",
        type=float,
        metavar="W",
        help="how much the sources count beside --model (default: 0.5)",
    )
    add_output_options(parser)


def consensus_of(arguments: argparse.Namespace) -> api.ConsensusCorpus:
    """Read the input, and return its consensus by the command's options."""
    return api.aggregate(
        read_input(arguments),
        only_given=arguments.only_given,
        crowd_weight=arguments.crowd_weight,
        **method_options(arguments),
    )


def show_summary(lines: list[str], arguments: argparse.Namespace) -> int:
    """Print what was done, on standard error if the labels went to standard output. Returns the status, 0."""
    if is_standard_output(arguments.output):
        show(lines, aside=True)
    else:
        show([*lines, f"Wrote {arguments.output}"])
    return 0


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments, input_files(arguments))
    consensus = consensus_of(arguments)
    write_output(consensus.rows, arguments, consensus)
    return show_summary(consensus.description, arguments)
