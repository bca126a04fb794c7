"""Train configs with several seeds and held-out domains, and print a table. No finished run is repeated."""

import argparse
import json
import logging
import os
from pathlib import Path

from allennlp_multisource.errors import InputError
from allennlp_multisource.experiments.plan import Experiment, find_config, shipped_tables
from allennlp_multisource.files import OutputFolder, check_outputs

logger = logging.getLogger(__name__)
SUITE = "suite"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    tables = ", ".join([*shipped_tables(), SUITE])
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help=f"configs, a table's file, or one of: {tables}"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default="runs/experiments",
        metavar="DIR",
        help="the folder for the runs and the table (default: %(default)s)",
    )
    parser.add_argument(
        "--seeds", type=int, nargs="+", metavar="N", help="a run for each (default: the table's, or 1 2 3)"
    )
    parser.add_argument("--domains", nargs="+", help="the domains to hold out in turn")
    parser.add_argument("--rows", nargs="+", metavar="NAME", help="only the table's rows of these names")
    parser.add_argument(
        "--overrides",
        type=json.loads,
        default={},
        metavar="JSON",
        help="changes to every run's config, as for train",
    )
    parser.add_argument("--dev", action="store_true", help="score on dev, to choose settings")
    parser.add_argument(
        "--jobs", type=int, default=os.cpu_count() or 1, help="processes (default: one a core)"
    )
    parser.add_argument("--cuda-device", type=int, default=-1, metavar="N", help="the GPU to use")
    parser.add_argument(
        "--no-train", action="store_true", help="only print the table of the runs that have finished"
    )
    parser.add_argument(
        "--taggers", nargs="*", metavar="ROW", help=f"with {SUITE}: train the taggers' rows, by default all"
    )


def _suite(arguments: argparse.Namespace) -> int:
    """Print and write the aggregators' tables, whose sets `--rows` names, or with `--taggers` the models'."""
    if arguments.domains or arguments.overrides or arguments.dev or arguments.cuda_device >= 0:
        raise InputError(f"{SUITE} takes none of --domains, --overrides, --dev and --cuda-device.")
    if arguments.taggers is None:
        from allennlp_multisource.experiments.consensus_suite import consensus_tables

        name, markdown = SUITE, consensus_tables(arguments.rows or ())
    else:
        from allennlp_multisource.experiments.tagger_suite import tagger_table

        rows, name = arguments.taggers or arguments.rows or (), f"{SUITE}_taggers"
        markdown = tagger_table(arguments.output, rows, arguments.seeds, train=not arguments.no_train)
    print(markdown, end="")
    OutputFolder(arguments.output, "experiment").write({f"{name}.md": markdown})
    return 0


def _experiment(arguments: argparse.Namespace) -> Experiment:
    """Return the table that the arguments name, with their domains, overrides, rows and seeds."""
    experiment = Experiment.load(arguments.inputs)
    experiment.domains = arguments.domains or experiment.domains
    experiment.overrides |= arguments.overrides
    names = [row.name for row in experiment.rows]
    if unknown := set(arguments.rows or []) - set(names):
        raise InputError(f"The table has no row '{unknown.pop()}'. Its rows are: {'; '.join(names)}.")
    experiment.rows = [row for row in experiment.rows if row.name in (arguments.rows or names)]
    for row in experiment.rows:
        row.seeds = arguments.seeds or row.seeds
    return experiment


def run(arguments: argparse.Namespace) -> int:
    if arguments.inputs == [SUITE]:
        return _suite(arguments)
    if arguments.taggers is not None:
        raise InputError(f"--taggers goes with `experiment {SUITE}` alone.")
    from allennlp_multisource.experiments.plots import draw_plots
    from allennlp_multisource.experiments.runner import read_result, run_all
    from allennlp_multisource.experiments.table import summarise, to_markdown

    experiment, output, split = _experiment(arguments), arguments.output, "dev" if arguments.dev else "test"
    runs = experiment.runs(split)
    inputs = [*arguments.inputs, *(find_config(row.config) for row in experiment.rows)]
    inputs += [path for each in runs for path in each.data_paths]
    check_outputs([output / f"{experiment.name}.{suffix}" for suffix in ("md", "json")], inputs)
    failures = [] if arguments.no_train else run_all(runs, output, arguments.jobs, arguments.cuda_device)
    finished = [(each, result) for each in runs if (result := read_result(each, output))]
    table = summarise(experiment, finished, split)
    markdown = to_markdown(table)
    print(markdown, end="")
    texts = {f"{experiment.name}.md": markdown, f"{experiment.name}.json": json.dumps(table, indent=1) + "\n"}
    files = texts | draw_plots(table)
    OutputFolder(output, "experiment", inputs).write(files)
    logger.info("Wrote %s", ", ".join(str(output / name) for name in files))
    for failure in failures:
        logger.error("failed: %s", failure)
    return 1 if failures else 0
