"""The table that `report --relabel` writes, of which only the records that someone looked at are read.

It has the consensus filled in. Read whole, the part that nobody got to would pass for an expert's labels.
"""

from more_itertools import map_reduce

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.guessing.names import GIVEN
from allennlp_multisource.corpus.tables.table import Object, Table, filled_down, name_of
from allennlp_multisource.documents.findings import Unusable

CHECKED, SUGGESTED = "checked", "suggested"
"""The headings of the judge's mark, and of the consensus as it was."""
_NO_MARK = ("", "0", "no", "n", "false")


def span_in_cell(start: object, end: object, label: str) -> str:
    """Return a span as the column `suggested` lists it. Several are separated by `; `."""
    return f"{start}:{end} {label}"


def only_checked(table: Table, opened: OpenFile) -> Table:
    """Return the records of such a table that the judge marked or changed, without the judge's columns.

    Any other table is returned as it is. Raises `Unusable` if no record was marked or changed.
    """
    if not {"id", CHECKED, SUGGESTED} <= set(map(str.lower, table.columns)):
        return table
    rows = [{key.lower(): name_of(cell) or "" for key, cell in each.items()} for each in table.objects]
    ids = list(filled_down(row["id"] for row in rows))
    by_id = map_reduce(range(len(rows)), ids.__getitem__)  # the rows may have been sorted
    judged = [own for own in by_id.values() if _is_judged([rows[number] for number in own])]
    if not judged:
        message = (
            f"no record is changed or marked, so none is known to be looked at. Put an x in the column "
            f"`{CHECKED}` of each that you confirm, or delete that column to confirm them all."
        )
        raise Unusable("nothing checked", table.path, message)
    opened.findings.count(f"Records left out, as neither changed nor `{CHECKED}`", len(by_id) - len(judged))
    opened.findings.finished |= {table.path, opened.file.source}
    table = table.take([number for own in judged for number in own])
    for name in list(table.columns):
        if name.lower() in (CHECKED, SUGGESTED) or name.lower().startswith(GIVEN):
            del table.columns[name]
    return table


def _is_judged(rows: list[Object]) -> bool:
    """Whether one record's rows are ticked, or have other labels than those that were suggested."""
    if any(row[CHECKED].lower() not in _NO_MARK for row in rows):
        return True
    label = next((name for name in ("tag", "label", "labels") if name in rows[0]), SUGGESTED)
    if "start" not in rows[0]:
        return any(row[label] != row[SUGGESTED] for row in rows)
    spans = {span_in_cell(row["start"], row["end"], row[label]) for row in rows if row[label]}
    return spans != {span for row in rows for span in row[SUGGESTED].split("; ") if span}
