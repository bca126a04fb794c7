"""Write config.jsonnet to a folder, for the data in INPUT. Without INPUT, copy the shipped configs there."""

import argparse
import itertools
import shlex
from dataclasses import fields
from pathlib import Path

from allennlp_multisource.cli.loading import add_package_option
from allennlp_multisource.cli.options import add_read_options, add_truth_options, read_options
from allennlp_multisource.corpus.options import FOR_ROWS_OF_TAGS
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import check_outputs, show
from allennlp_multisource.project import Choices, config_for, write_project


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", nargs="*", help="your labelled data: files, folders or zips")
    add("-o", "--output", metavar="DIR", type=Path, required=True, help="the folder of the project")
    speed = parser.add_mutually_exclusive_group()
    speed.add_argument(
        "--fast",
        action="store_true",
        help="a quick model that downloads nothing (default: a small transformer, fine-tuned)",
    )
    speed.add_argument("--accurate", action="store_true", help="a frozen transformer, downloaded once")
    speed.add_argument(
        "--tuned", action="store_true", help="a larger fine-tuned transformer: the slowest to train"
    )
    add("--encoder", metavar="NAME", help="the transformer: a name on the Hugging Face hub, or a folder")
    add("--tuned-layers", metavar="N", help="how many of its layers to train, from the top, or `all`")
    add("--epochs", type=int, metavar="N", help="passes over the data (default: chosen by its size)")
    add("--learning-rate", type=float, metavar="X", help="the transformer's if it is tuned, else the model's")
    add(
        "--vectors",
        metavar="NAME",
        help="word vectors: a spaCy pipeline's name or folder, or a GloVe, word2vec or fastText text file",
    )
    add("--dev", metavar="FILE", help="gold labels to choose the best epoch on (default: a held-out tenth)")
    add_truth_options(parser, "--trusted", "--tune")
    add(
        "--for",
        dest="for_domain",
        metavar="DOMAIN",
        help="learn from the other domains, then from this one's labels",
    )
    add("--target", metavar="DOMAIN", help="adapt to this domain of INPUT, without its labels")
    add("--target-text", metavar="FILE", help="adapt to this unlabelled text")
    add(
        "--from",
        dest="archive",
        metavar="ARCHIVE",
        help="go on from this model; INPUT is the old and new data",
    )
    add_package_option(parser)
    add("--force", action="store_true", help="replace a config in DIR, with any edits to it")
    add_read_options(parser, inside_token=FOR_ROWS_OF_TAGS.inside_token)


def _refuse_options_without_input(arguments: argparse.Namespace) -> None:
    """Refuse any option that is about data, since without INPUT the shipped configs are only copied."""
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    for action in parser._actions:
        needs_input = action.option_strings and action.dest not in ("help", "output", "force", "fast")
        if needs_input and getattr(arguments, action.dest) != action.default:
            raise InputError(
                f"{action.option_strings[0]} would have no effect without INPUT. Give your data."
            )


def run(arguments: argparse.Namespace) -> int:
    chosen = {each.name: getattr(arguments, each.name) for each in fields(Choices)[2:]}
    choices = Choices(arguments.input, read_options(arguments), **chosen)
    config, folder = None, arguments.output
    if arguments.input:
        choices.check_files()
        check_outputs([folder], choices.files)
        config = config_for(read_corpus(choices.inputs, choices.options), choices)
        show([config.partition("\n")[0].removeprefix("// ")])
    else:
        _refuse_options_without_input(arguments)
    write_project(folder, config, arguments.force, [*choices.files, choices.vectors])
    path = folder / ("config.jsonnet" if config else "connet_amtc.jsonnet")
    runs = (folder / f"run{number if number > 1 else ''}" for number in itertools.count(1))
    words = ["train", str(path), "-s", str(next(run for run in runs if not run.exists()))]
    words += [word for package in choices.include_package for word in ("--include-package", package)]
    written = path if config else f"the shipped configs to {folder}"
    show([f"Wrote {written}. Next:", f"  allennlp-multisource {shlex.join(words)}"])
    return 0
