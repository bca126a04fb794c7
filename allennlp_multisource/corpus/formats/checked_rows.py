"""The table that `report --relabel` writes, of which only the records that someone looked at are read.

It has the consensus filled in. Read whole, the part that nobody got to would pass for an expert's labels.
"""

from itertools import groupby

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.columns import GIVEN
from allennlp_multisource.corpus.formats.sheet import Row
from allennlp_multisource.documents.findings import Unusable

CHECKED, SUGGESTED = "checked", "suggested"
"""The headings of the judge's mark, and of the consensus as it was."""
_NO_MARK = ("", "0", "no", "n", "false")


def span_in_cell(start: object, end: object, label: str) -> str:
    """A span as the column `suggested` lists it. They are separated by `; `."""
    return f"{start}:{end} {label}"


def only_checked(names: list[str], rows: list[Row], opened: OpenFile) -> tuple[list[str], list[Row]]:
    """Return such a table's marked or changed records, without its extra columns. Others stay as they are."""
    if not {"id", CHECKED, SUGGESTED} <= set(map(str.lower, names)):
        return names, rows
    names = list(map(str.lower, names))
    kept_columns = [
        index
        for index, name in enumerate(names)
        if name not in (CHECKED, SUGGESTED) and not name.startswith(GIVEN)
    ]
    filled = (row for row in rows if row.filled)
    records = [list(own) for _, own in groupby(filled, lambda row: row.cells[names.index("id")].strip())]
    by_id: dict[str, list[Row]] = {}
    name = ""
    for own in records:  # an empty id repeats the one above, and rows may have been sorted or added
        name = own[0].cells[names.index("id")].strip() or name
        by_id.setdefault(name, []).extend(own)
    judged = [
        own for own in by_id.values() if _is_judged([dict(zip(names, row.cells, strict=True)) for row in own])
    ]
    if not judged:
        message = (
            f"no record is changed or marked, so none is known to be looked at. Put an x in the column "
            f"`{CHECKED}` of each that you confirm, or delete that column to confirm them all."
        )
        raise Unusable("nothing checked", opened.file.path, message)
    opened.findings.count(f"Records left out, as neither changed nor `{CHECKED}`", len(by_id) - len(judged))
    opened.findings.finished |= {opened.file.path, opened.file.owner}
    kept = [Row(row.line, [row.cells[index] for index in kept_columns]) for own in judged for row in own]
    return [names[index] for index in kept_columns], kept


def _is_judged(rows: list[dict[str, str]]) -> bool:
    if any(row[CHECKED].strip().lower() not in _NO_MARK for row in rows):
        return True
    label = next((name for name in ("tag", "label", "labels") if name in rows[0]), SUGGESTED)
    if "start" not in rows[0]:
        return any(row[label].strip() != row[SUGGESTED].strip() for row in rows)
    spans = {span_in_cell(row["start"], row["end"], row[label]) for row in rows if row[label].strip()}
    return spans != {span for row in rows for span in row[SUGGESTED].split("; ") if span}
