"""Who gave each row's answer, and whether it counts."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.guessing.evidence import YES_OR_NO
from allennlp_multisource.corpus.guessing.names import NO_ANNOTATOR
from allennlp_multisource.corpus.guessing.plan import Plan
from allennlp_multisource.corpus.labels.spellings import usual_spellings
from allennlp_multisource.corpus.tables.table import Table
from allennlp_multisource.documents.findings import shown

_REJECTED = re.compile("rejected|returned|timed-out|expired|discarded|cancell?ed|skipped", re.I)


def annotators_of(
    table: Table, column: str, items: Sequence[Hashable], opened: OpenFile
) -> list[Optional[str]]:
    """Return the annotator of each row, from the column that names them.

    Names such as `Kim` and `kim` are one person, under the commoner spelling and with a warning. They stay
    two people if both answered one item. `items` has each row's item, or is empty to skip that test.
    """
    names = table.names(column)
    usual = usual_spellings(Counter(filter(None, names)))
    if usual:
        answers = set(zip(items, names, strict=False))
        for item, name in answers:
            if name in usual and (item, usual[name]) in answers:
                del usual[name]
        for row, name in enumerate(names):
            if name in usual:
                message = f"{shown(name)} was read as {shown(usual[name])}."
                opened.findings.warn("annotator typed in another way", table.place(row), message)
    renamed: dict[Any, Optional[str]] = {NO_ANNOTATOR: None, **usual}
    return list(map(renamed.get, names, names))


def rejected_rows(table: Table, plan: Plan, opened: OpenFile) -> set[int]:
    """Return the rows whose work a crowd platform or its requester rejected."""
    rows = {
        row
        for column in plan.columns("status")
        for row, cell in enumerate(table.names(column))
        if cell and _rejects(column.lower(), cell.lower())
    }
    opened.findings.count("Rejected answers skipped", len(rows))
    return rows


def _rejects(heading: str, cell: str) -> bool:
    """Whether a cell of a status column says that the answer does not count.

    Under a heading like `rejected` any cell but a no does. Under one like `approved` a no does, and under any
    heading a word like `expired`.
    """
    if re.search("reject|tainted", heading):
        return YES_OR_NO.get(cell, True)
    return bool(_REJECTED.fullmatch(cell) or (heading.endswith("ed") and YES_OR_NO.get(cell) is False))
