"""What each row of a table says about its item, apart from the labels: its texts, id, domain and fields."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Optional

from allennlp_multisource.corpus.guessing.names import SKIP, hints
from allennlp_multisource.corpus.guessing.plan import Plan
from allennlp_multisource.corpus.tables.table import Columns, Table, map_distinct
from allennlp_multisource.documents.model import Document

FIELDS, TEXTS = "fields.", "texts."
"""Before the name of a column that goes into `Document.fields`, or into `Document.texts`."""
_WHOLE = re.compile(r"[0-9]+(\.0)?")


def prefixed(prefix: str, columns: Optional[Mapping[str, Any]]) -> dict[str, Any]:
    """Return a mapping with a prefix before each of its names."""
    return {prefix + key: each for key, each in (columns or {}).items()}


def under(prefix: str, columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries of a mapping whose names have a prefix, without it."""
    return {key.removeprefix(prefix): each for key, each in columns.items() if key.startswith(prefix)}


def document_at(about: Table, row: int) -> Document:
    """Return the document of one row, without labels. `about` has the columns of `Reshaped.about`."""
    cells = {name: column[row] for name, column in about.columns.items()}
    return Document(
        cells["text"],
        id=cells["id"],
        domain=cells["domain"],
        origin=about.place(row),
        texts=under(TEXTS, cells) or None,
        fields=under(FIELDS, cells) or None,
    )


def as_ids(cells: list[Any]) -> list[Optional[str]]:
    """Return some cells as ids. Whole numbers lose the `.0` that pandas gives them beside an empty cell.

    >>> as_ids([" a7 ", None, 3]), as_ids(["1.0", "", 2.0]), as_ids(["1.0", "1.1"])
    (['a7', None, '3'], ['1', None, '2'], ['1.0', '1.1'])
    """
    ids = [cell if cell is None else str(cell).strip() or None for cell in cells]
    filled = list(filter(None, ids))
    if ".0" in "".join(filled) and len(set(filled)) > 1 and all(map(_WHOLE.fullmatch, filled)):
        return map_distinct(ids, lambda each: each and each.removesuffix(".0"))
    return ids


def field_columns(table: Table, plan: Plan, items: Optional[Sequence[Hashable]]) -> Columns:
    """Return the columns that are kept as the items' fields, and written back with them.

    These are the columns that are not read, and those that we read under a name of our own: an id called
    `tweet_id`, a domain called `genre`, or a final label beside the annotators, which a consensus replaces.

    Args:
        items: Each row's item, if an item may have several rows. Then a column is kept only if it has one
            value for each item, and is no fact about whoever answered.
    """
    roles = (SKIP, "status", "id", "domain", "label" if plan.columns("source") else SKIP)
    fields = {
        name: table.columns[name]
        for name in plan.columns(*roles)
        if not (name.lower() == plan[name] in ("id", "domain"))
        and (table.filled(name) or not (items or name.startswith("column ")))
    }
    if not items:
        return fields
    fields = {name: cells for name, cells in fields.items() if _depends_on(items, cells)}
    is_shared = len(set(items)) < len(items)  # if not, every column has passed that test
    for name in list(fields):
        may_be_personal = hints(name) & {"person", "personal", "status"} or not is_shared
        people = plan.columns("annotator") if may_be_personal and plan[name] != "id" else []
        if any(_depends_on(table.columns[each], fields[name]) for each in people):
            del fields[name]
    return fields


def _depends_on(keys: Sequence[Hashable], cells: list[Any]) -> bool:
    """Whether all rows with one key have the same cell."""
    first: dict[Hashable, Any] = {}
    return all(first.setdefault(key, cell) == cell for key, cell in zip(keys, cells, strict=True))
