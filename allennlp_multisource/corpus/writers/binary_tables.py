"""Records as an Excel workbook, or as Parquet."""

import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, Optional

from allennlp_multisource.corpus.formula_guard import guarded
from allennlp_multisource.corpus.tables.binary import NATIVE_ROWS
from allennlp_multisource.corpus.tables.table import Columns, columns_of
from allennlp_multisource.corpus.writers.native import record_to_json
from allennlp_multisource.corpus.writers.tables import as_text
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError

# The limits of Excel, which cuts off what lies beyond them.
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_576, 16_384, 32_767
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
"""What XML cannot hold is written as `_xHHHH_` in a workbook, as is a `_` that would look like that."""


def xlsx_bytes(rows: Iterable[Sequence[Any]]) -> bytes:
    """Return a workbook whose one sheet holds `rows`, of which the first is the header.

    Numbers and dates keep their types. A text is stored as one, so it becomes no formula and no date.
    """
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    table = [list(map(_for_excel, row)) for row in rows]
    longest = max(len(str(value)) for row in table for value in row)
    if len(table) > _MOST_ROWS or len(table[0]) > _MOST_COLUMNS or longest > _LONGEST_CELL:
        raise InputError(
            f"Excel holds {_MOST_ROWS:,} rows, {_MOST_COLUMNS:,} columns and {_LONGEST_CELL:,} characters a "
            f"cell. This needs {len(table):,}, {len(table[0]):,} and {longest:,}. Write OUT.csv or OUT.jsonl."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("labels")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        stored = WriteOnlyCell(sheet, value)
        if isinstance(value, str):
            stored.data_type = "s"
            stored.quotePrefix = guarded(value) != value  # it stays text even when someone edits it
        return stored

    for row in table:
        sheet.append(list(map(cell, row)))
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def _for_excel(cell: Any) -> Any:
    """Return a cell as it is if Excel can hold it, and else as text. Excel has 15 digits and no time zones.

    A workbook needs no apostrophe before a formula. Reading removes one, so a text's own is doubled.
    """
    is_number = isinstance(cell, (int, float)) and abs(cell) < 1e15
    if is_number or (isinstance(cell, date) and not getattr(cell, "tzinfo", None)):
        return cell
    text = as_text(cell)
    text = guarded(text) if text.startswith("'") else text
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text) or None


def native_parquet(records: Sequence[Record]) -> bytes:
    """Return a table with a row for each record, and a column for each key of native JSON Lines."""
    if any(record.features for record in records):
        raise InputError("Parquet would need a column for each feature. Write JSON Lines (OUT.jsonl).")
    return parquet_bytes(columns_of(list(map(record_to_json, records))), NATIVE_ROWS)


def parquet_bytes(columns: Columns, metadata: Optional[dict[bytes, bytes]] = None) -> bytes:
    """Return some columns as Parquet. One whose cells have no common type is written as text."""
    import pyarrow
    from pyarrow import parquet

    def array(cells: list[Any]) -> Any:
        with suppress(pyarrow.ArrowException, OverflowError):
            if "struct<>" not in str((typed := pyarrow.array(cells)).type):  # Parquet has no empty object
                return typed
        return pyarrow.array([cell if cell is None else as_text(cell) for cell in cells])

    try:
        table = pyarrow.table({name: array(cells) for name, cells in columns.items()}, metadata=metadata)
    except UnicodeEncodeError as error:
        broken = ascii(error.object[:60])
        raise InputError(f"Parquet cannot hold the broken character in {broken}. Write OUT.jsonl.") from None
    parquet.write_table(table, stream := io.BytesIO())
    return stream.getvalue()
