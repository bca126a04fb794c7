"""`report` and `aggregate` on an input with several questions: each in turn, and then all together."""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from jinja2 import Template

from allennlp_multisource.cli.aggregate import consensus_of, input_files, show_summary
from allennlp_multisource.cli.options import read_options
from allennlp_multisource.cli.report import title_of, write_report
from allennlp_multisource.corpus.guessing.plan import LABEL_ROLES, Plan
from allennlp_multisource.corpus.reading import inspect_corpus
from allennlp_multisource.corpus.tables.items import prefixed
from allennlp_multisource.corpus.tables.table import Columns, Object, columns_of, objects_of
from allennlp_multisource.corpus.writers.binary_tables import parquet_bytes, xlsx_bytes
from allennlp_multisource.corpus.writers.items import beside, free_names, whole_items
from allennlp_multisource.corpus.writers.native import json_lines
from allennlp_multisource.corpus.writers.suffixes import open_output, output_format
from allennlp_multisource.corpus.writers.tables import csv_bytes, rows_of
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.errors import InputError, printable
from allennlp_multisource.files import check_outputs, is_standard_output, show, write_file
from allennlp_multisource.reports.terminal import aligned
from allennlp_multisource.reports.wording import decimal

_WRITERS: dict[str, Callable[[Columns], Iterable[bytes]]] = {
    **dict.fromkeys(("jsonl", "documents"), lambda columns: json_lines(objects_of(columns))),
    "csv": lambda columns: csv_bytes(rows_of(columns)),
    "xlsx": lambda columns: [xlsx_bytes(rows_of(columns))],
    "parquet": lambda columns: [parquet_bytes(columns)],
}
_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{{ title }}</title>
<style>
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui; max-width: 46em; margin: 2em auto }
table { border-collapse: collapse }
td, th { padding: .3em 1em; border-bottom: 1px solid #8886; text-align: right }
tr > :first-child { text-align: left; padding-left: 0 }
</style>
<h1>{{ title }}</h1>
<p>Each question has a report of its own. Alpha is Krippendorff's: 1 is full agreement, and 0 is chance.
<table>
<tr><th>Question<th>Records<th>Annotators<th>Disputed<th>Alpha
{% for row, link in rows -%}
<tr><td><a href="{{ link | urlencode }}">{{ row.Question }}</a>
<td>{{ row.Records }}<td>{{ row.Annotators }}<td>{{ row.Disputed }}<td>{{ row.Alpha }}
{% endfor -%}
</table>
</html>
"""


def _each(arguments: argparse.Namespace, questions: Sequence[str]) -> list[argparse.Namespace]:
    """Return a copy of the command's arguments for each question.

    A file of `--gold` or `--tune` goes with the questions that it has a column for, and must have one.
    """
    options = read_options(arguments).for_other_file()

    def has(path: str, question: str) -> bool:
        problems = inspect_corpus(path, replace(options, question=question)).problems
        return all(problem.kind != "no such field" for problem in problems)

    asked = [argparse.Namespace(**vars(arguments) | {"question": question}) for question in questions]
    for option in ("gold", "tune"):
        paths = getattr(arguments, option) or ()
        unused = set(paths)
        for own in asked:
            setattr(own, option, [path for path in paths if has(path, own.question)] or None)
            unused.difference_update(getattr(own, option) or ())
        if unused:
            raise InputError(
                f"{min(unused)}: which of {listed(questions)} do these labels answer? "
                "Name its columns after the questions, or choose one with --question."
            )
    return asked


def aggregate(arguments: argparse.Namespace, questions: Sequence[str]) -> int:
    """Write a row for each item, with a column for each question's consensus and one for its confidence."""
    to = output_format(arguments.output, arguments.to, "jsonl")
    if to not in _WRITERS:
        raise InputError(
            f"{to} holds one question. Choose it with --question, or write JSON Lines or a table."
        )
    items: dict[Hashable, Object] = defaultdict(dict)
    answers: dict[Hashable, Object] = defaultdict(dict)
    lines = []
    were_read: set[str] = set()
    for own in _each(arguments, questions):
        consensus = consensus_of(own)
        found = whole_items(consensus.labels)[0]
        labels, *_ = found.answers.values()
        details = {"confidence": [None] * len(labels)} | found.evidence
        if "relations" in found.answers:
            details["relations"] = found.answers["relations"]
        ours = {own.question: labels} | prefixed(f"{own.question}_", details)
        theirs = beside(({"id": found.ids} if any(found.ids) else {}) | found.texts, found.fields)
        copies: Counter[Hashable] = Counter()  # a tool's export may lack some items for some questions
        for row, item in enumerate(zip(found.ids, *found.texts.values(), strict=True)):
            copies[item] += 1
            items[item, copies[item]] |= {name: cells[row] for name, cells in theirs.items()}
            answers[item, copies[item]] |= {name: cells[row] for name, cells in ours.items()}
        were_read.update(*(Plan(plan).columns(*LABEL_ROLES) for plan in consensus.options.plan or ()))
        lines += [f"Question:    {own.question}", *consensus.description, ""]
    theirs = {name: cells for name, cells in columns_of([*items.values()]).items() if name not in were_read}
    ours = columns_of([*answers.values()])
    columns = {free: theirs[name] for name, free in free_names(theirs, ours).items()} | ours
    with open_output(arguments.output) as stream:
        stream.writelines(_WRITERS[to](columns))
    return show_summary(lines, arguments)


def report(arguments: argparse.Namespace, questions: Sequence[str]) -> int:
    """Write each question's report under a name of its own, and an overview under the name that was given."""
    outputs = {key: path for key in ("output", "json", "relabel") if (path := getattr(arguments, key))}
    if any(map(is_standard_output, outputs.values())):
        raise InputError("Standard output takes one report. Name a file, or choose one with --question.")
    names = [re.sub(r"\W+", "_", question).strip("_")[:40] for question in questions]
    if len({name.lower() for name in names} - {""}) < len(names):
        names = [f"{number}_{name}" for number, name in enumerate(names, 1)]
    paths = [{key: _beside(path, name) for key, path in outputs.items()} for name in names]
    check_outputs([path for each in [outputs, *paths] for path in each.values()], input_files(arguments))
    title, summaries, details = title_of(arguments), [], []
    for own, files in zip(_each(arguments, questions), paths, strict=True):
        vars(own).update(files, title=f"{title}: {own.question}")
        found, lines = write_report(own)
        counts = {"records": found.records, "annotators": len(found.annotators), "disputed": found.disputed}
        summaries.append({"question": own.question, **counts, "alpha": found.alpha})
        details += ["", f"Question:    {own.question}", *lines]
    table = [{key.title(): _shown(value) for key, value in each.items()} for each in summaries]
    outputs.pop("relabel", None)
    for key, path in outputs.items():
        links = [Path(each[key]).name for each in paths]
        if key == "json" or path.lower().endswith(".json"):
            linked = [each | {"report": link} for each, link in zip(summaries, links, strict=True)]
            write_file(path, b"".join(json_lines([{"questions": linked}])))
        else:
            page = Template(_PAGE, autoescape=True).render(title=title, rows=zip(table, links, strict=True))
            write_file(path, printable(page))
        details.append(f"Wrote the overview to {path}")
    show([*aligned(table), *details])
    return 0


def _beside(path: str, name: str) -> str:
    """Return a question's file for an output: `report.tone.html` for `report.html` and `tone`."""
    return str(Path(path).with_suffix(f".{name}{Path(path).suffix}"))


def _shown(value: Any) -> str:
    """Return a cell of the overview: a question's name, a count, or an alpha, which may be missing."""
    return value if isinstance(value, str) else decimal(value, "," if isinstance(value, int) else ".2f")
