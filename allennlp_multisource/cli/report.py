"""Write one self-contained page on agreement, each annotator's quality, and what to label again."""

import argparse
import logging
from pathlib import Path
from typing import Any

from allennlp_multisource import api
from allennlp_multisource.cli.aggregate import add_method_options, input_files, method_options
from allennlp_multisource.cli.options import read_input
from allennlp_multisource.corpus.writers.suffixes import check_suffix
from allennlp_multisource.corpus.writers.tools import TOOLS, choose_tool
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import check_editable, check_outputs, is_standard_output, show, write_file
from allennlp_multisource.reports.relabel import relabel_file
from allennlp_multisource.reports.terminal import describe_report

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_method_options(parser)
    add = parser.add_argument
    add("--model", metavar="ARCHIVE", help="add a trained model's attention, and likely label errors")
    add("-o", "--output", metavar="OUT", help="the page; JSON if it ends in .json; - is standard output")
    add("--json", metavar="FILE", help="also write the report as JSON")
    add("--relabel", metavar="FILE", help="also write the records most worth labelling again")
    add(
        "--relabel-for",
        choices=list(TOOLS),
        help="the tool that --relabel writes for (default: by the suffix and the input)",
    )
    add("--force", action="store_true", help="replace the file of --relabel, with any corrections in it")
    add(
        "--limit",
        type=int,
        default=50,
        metavar="N",
        help="items to judge, a third of them random ones (default: %(default)s)",
    )
    add("--by", metavar="COLUMN", help="give the shares of the classes for each value of this column")
    add("--title", metavar="TEXT", help="the page's title (default: the input's name)")


def run(arguments: argparse.Namespace) -> int:
    paths = filter(None, (arguments.output, arguments.json, arguments.relabel))
    show(write_report(arguments)[1], aside=any(map(is_standard_output, paths)))
    return 0


def title_of(arguments: argparse.Namespace) -> str:
    return arguments.title or listed([Path(name).absolute().name for name in arguments.input], 3)


def write_report(arguments: argparse.Namespace) -> tuple[Any, list[str]]:
    """Write the files that are asked for. Returns the report, and its summary for the terminal."""
    from allennlp_multisource.reports.page import render_json, render_page

    if arguments.relabel_for and not (arguments.relabel or arguments.output):
        raise InputError("--relabel-for needs --relabel, or -o for a page that offers the file.")
    paths = [path for path in (arguments.output, arguments.json, arguments.relabel) if path]
    check_outputs(paths, input_files(arguments))
    check_suffix(arguments.output, [".html", ".htm", ".json"])
    check_suffix(arguments.json, [".json"])
    check_suffix(arguments.relabel, dict.fromkeys(target.suffix for target in TOOLS.values()))
    if sum(map(is_standard_output, paths)) > 1:
        raise InputError("Only one of -o, --json and --relabel can go to standard output. Name a file.")
    corpus = read_input(arguments)
    report = api.report(
        corpus, limit=arguments.limit, title=title_of(arguments), by=arguments.by, **method_options(arguments)
    )

    target = arguments.relabel_for or choose_tool(corpus.format, Path(arguments.relabel or "").suffix)
    outputs = {}
    if path := arguments.output:
        outputs[path] = render_json(report) if path.lower().endswith(".json") else render_page(report, target)
    if arguments.json:
        outputs[arguments.json] = render_json(report)
    if arguments.relabel:
        outputs[arguments.relabel] = relabel_file(report, target, with_fields=True)
        check_editable(arguments.relabel, arguments.force, outputs[arguments.relabel])
    for path, content in outputs.items():
        write_file(path, content)
    if Path(arguments.relabel or "").suffix.lower() not in ("", suffix := TOOLS[target].suffix):
        logger.warning("warning: %s is a %s file despite its name. Rename it.", arguments.relabel, suffix)
    closing = f"Wrote {', '.join(outputs)}" if outputs else "For the whole report, add -o report.html"
    return report, [*describe_report(report), "", closing]
