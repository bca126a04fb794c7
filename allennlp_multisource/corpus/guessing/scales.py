"""Cells that are no answers: R's `NA`, Snorkel's `-1`, a code far off the scale, and a row of totals."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.guessing import thresholds as limit
from allennlp_multisource.corpus.guessing.asking import Unclear
from allennlp_multisource.corpus.guessing.evidence import BLANKS, is_number
from allennlp_multisource.corpus.guessing.names import hints
from allennlp_multisource.corpus.guessing.thresholds import most
from allennlp_multisource.corpus.tables.table import Table, name_of

_NEVER_A_CLASS = {"NaN", "nan", "<NA>", "#N/A"}
_ACCOUNTING = re.compile(r"\([0-9.]+\)|[0-9.]+-")
"""`(1)` and `1-` are negative numbers in some spreadsheets, and grades in others."""

Counts = Mapping[Optional[str], Counter[str]]
"""By source, how often it gave each class."""


def no_answers(by_source: Counts, opened: OpenFile) -> set[str]:
    """Return those of a table's classes that mean no answer, and count them in the notes.

    Raises `Unclear` for any that are in doubt, with a label map to suggest. What the user's label map names
    is never in doubt.
    """
    counts = sum(by_source.values(), Counter[str]())
    label_map = opened.options.label_map or {}
    classes = counts.keys() - label_map.keys()
    numbers = set(filter(is_number, classes))
    missing = {cell for cell in classes if cell.lower() in BLANKS or cell in _NEVER_A_CLASS}
    negatives = {cell: f"-{cell.strip('()-')}" for cell in classes if numbers and _ACCOUNTING.fullmatch(cell)}
    others = classes - numbers - missing - negatives.keys()
    are_numbers = numbers and sum(map(counts.__getitem__, others)) <= limit.OUTSIDE_SCALE * counts.total()
    blank, doubtful = (missing if are_numbers else classes & _NEVER_A_CLASS), set()
    if None not in by_source:  # annotators are known to skip rows, but `NA` may be North America
        doubtful = others | _off_the_scale(numbers, counts) if are_numbers else classes & {"NA", "-"}
        doubtful -= {"-"} if "+" in classes else set()
        if are_numbers and "-1" in classes and (is_blank := _is_snorkels(by_source, counts)) is not False:
            (blank if is_blank else doubtful).add("-1")
    if likeliest := dict(sorted((dict.fromkeys(doubtful - blank, "?") | negatives).items())):
        cell, new = min(likeliest.items())
        meaning = "no answer" if new == "?" else "a negative number"
        message = (
            f"is {' or '.join(likeliest)} a class, or does it mean {meaning}? Say which with `label_map` "
            f"(--label-map='{cell}={new}' for {meaning}, or --label-map='{cell}={cell}')."
        )
        raise Unclear("class or no answer", opened.file.path, message, label_map=label_map | likeliest)
    for cell in sorted(blank):
        opened.findings.count(f"Cells of {cell} read as no answer", counts[cell])
    return blank


def _off_the_scale(numbers: set[str], counts: Counter[str]) -> set[str]:
    """Return the rare numbers that lie far from a scale of whole steps, as 99 or 44 does from 1 to 5.

    The scale is grown from the commonest number, and may skip one step at a time.
    """
    low = high = float(max(sorted(numbers), key=counts.__getitem__))
    values = set(map(float, numbers))
    while values & {low - 1, low - 2}:
        low -= 1
    while values & {high + 1, high + 2}:
        high += 1
    gap = max(high - low, limit.SMALLEST_GAP)
    far = {cell for cell in numbers if not low - gap < float(cell) < high + gap}
    is_rare = sum(map(counts.__getitem__, far)) <= limit.OUTSIDE_SCALE * counts.total()
    return far if is_rare and high > low and len(far) <= limit.FEWEST_ROWS else set()


def _is_snorkels(by_source: Counts, counts: Counter[str]) -> Optional[bool]:
    """Whether `-1` is a rule's abstention, as in Snorkel, or a point on a scale. `None` if it is unclear.

    It is an abstention if the sources are named as rules, or if it is the usual cell and most sources give
    only one class beside it.
    """
    if any(cell.startswith("-") and is_number(cell) and cell != "-1" for cell in counts):
        return False
    if all(re.match("lf|rule", name or "", re.I) for name in by_source):
        return True
    narrow = [len(own.keys() - {"-1"}) < 2 for own in by_source.values()]
    is_usual = 2 * counts["-1"] > counts.total()
    if counts.keys() <= {"-1", "1"}:  # Snorkel counts its classes from 0
        return None if counts["-1"] > limit.ABSTAINING * counts.total() else False
    if is_usual and most(narrow):
        return True
    return None if is_usual or most(narrow) or (any(narrow) and counts.total() >= limit.ENOUGH) else False


def without_totals(table: Table, opened: OpenFile) -> Table:
    """Return a sheet without the rows at its foot that sum up the others.

    Two of three signs are needed: it is headed `Total` or the like, it has numbers that are new to their
    columns, and they are those columns' sums.
    """
    if table.format == "jsonl" or len(table) <= limit.FEWEST_ROWS:
        return table
    last = {name: cell for name, cells in table.columns.items() if (cell := name_of(cells[-1]))}
    numbers = [name for name, cell in last.items() if is_number(cell.removesuffix("%"))]
    new = [name for name in numbers if table.columns[name].index(table.columns[name][-1]) == len(table) - 1]

    def is_sum(name: str) -> bool:
        return last[name] == name_of(
            sum(float(cell) for cell in table.names(name)[:-1] if cell and is_number(cell))
        )

    is_headed = any("total" in hints(cell[:20]) for cell in list(last.values())[:1])
    may_be_sums = is_headed or (new == numbers and len(numbers) > 1)  # a lone new number is an id
    if numbers and ((is_headed and new) or (may_be_sums and all(map(is_sum, numbers)))):
        opened.findings.warn(
            "row of totals", table.place(-1), "this row sums up the others, and was left out."
        )
        return without_totals(table.take(range(len(table) - 1)), opened)
    return table
