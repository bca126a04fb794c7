"""Excel workbooks, Parquet and Arrow, read with the types that their cells have."""

import io
import json
import re
import warnings
from typing import Any

from allennlp_multisource.corpus.tables.table import Row, Table
from allennlp_multisource.documents.findings import Unusable

NATIVE_ROWS = {b"allennlp_multisource": b"jsonl"}
"""The metadata of a Parquet file that we wrote. Each of its rows is a record of native JSON Lines."""
_CALLS = re.compile(r"[A-Z]\$?\d|\w\(")
"""A cell or a function, which a true formula has."""
_SPARE_COLUMNS = 20
"""So many empty columns keep their places, which `--columns` counts on. More only lead to a far-off note."""

_Cells = dict[tuple[int, int], Any]
"""By row and column, from 1."""


def sheets_of(path: str, data: bytes) -> dict[str, list[Row]]:
    """Return the rows of each sheet of a workbook that holds anything, by the sheet's name.

    A formula gives the result that was stored with it. Raises `Unusable` if the file is damaged.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and extensions that openpyxl does not keep
            sheets = _cells(data, computed=False)
            if any(cell.data_type == "f" for cells in sheets.values() for cell in cells.values()):
                for name, results in _cells(data, computed=True).items():
                    for place, result in results.items():
                        sheets[name][place] = _computed(sheets[name][place], result)
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        message = f"this workbook cannot be read ({error}). Save it again as .xlsx, or as CSV."
        raise Unusable("damaged file", path, message) from None
    return {name: rows for name, cells in sheets.items() if (rows := _rows(cells))}


def _cells(data: bytes, computed: bool) -> dict[str, _Cells]:
    """Return each sheet's filled cells. `computed` asks for the results of formulas in place of their text.

    Empty cells are not stored, so a stray note far to the right costs no more than any other.
    """
    from openpyxl import load_workbook

    sheets = {}
    for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=computed).worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        cells = (cell for row in sheet.rows for cell in row if cell.value is not None)
        sheets[sheet.title] = {(cell.row, cell.column): cell for cell in cells}
    return sheets


def _rows(cells: _Cells) -> list[Row]:
    """Return a sheet's cells as rows of one width, which ends at the last column that holds anything."""
    from openpyxl.utils.escape import unescape  # openpyxl leaves `_x000D_` for a carriage return

    values = {
        place: unescape(cell.value) if isinstance(cell.value, str) else cell.value
        for place, cell in cells.items()
    }
    used = {column for (_, column), value in values.items() if str(value).strip()}
    near = max((column for column in used if column <= len(used) + _SPARE_COLUMNS), default=0)
    columns = sorted(used.union(range(1, near)))
    filled = {row for row, _ in values if used}
    return [
        (row, [values.get((row, column), "") for column in columns] if row in filled else [])
        for row in range(1, max(filled, default=0) + 1)
    ]


def _computed(cell: Any, result: Any) -> Any:
    """Choose between a formula's text and its stored result.

    A text that begins with `=` is often stored as a formula whose result is an error or 0. It is kept as
    typed.
    """
    is_text = result.data_type == "e" or (result.value == 0 and not _CALLS.search(str(cell.value)))
    return cell if is_text else result


def is_arrow(data: bytes) -> bool:
    """Whether a file begins as Parquet, an Arrow file or an Arrow stream does."""
    return data.startswith((b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff"))


def _open_parquet(data: bytes, **options: Any) -> Any:
    """Open Parquet without reading ahead. Arrow's threads for that can abort a program as it exits."""
    from pyarrow import parquet

    return parquet.ParquetFile(io.BytesIO(data), pre_buffer=False, **options)


def least_expanded_size(data: bytes, limit: int) -> int:
    """Return a lower bound on the bytes that a Parquet file unpacks to, without unpacking more than `limit`.

    A dictionary lets a small file repeat a long text in every row, so the texts' lengths are added up too.
    """
    import pyarrow
    from pyarrow import compute

    if not data.startswith(b"PAR1"):
        return 0
    file = _open_parquet(data)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    columns = [group.column(number) for group in groups for number in range(group.num_columns)]
    stored = sum(max(column.total_uncompressed_size // 2, column.num_values) for column in columns)
    if stored > limit:
        return stored
    texts = [
        field.name for field in file.schema_arrow if field.type in (pyarrow.string(), pyarrow.large_string())
    ]
    size = 0
    for batch in _open_parquet(data, read_dictionary=texts).iter_batches(columns=texts, use_threads=False):
        for column in batch.columns:
            size += compute.sum(compute.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return max(stored, size)


def read_arrow(data: bytes) -> Any:
    """Return the Arrow table in a Parquet file, or in either of Arrow's own formats."""
    from pyarrow import ipc

    if data.startswith(b"PAR1"):
        return _open_parquet(data).read(use_threads=False)
    return (ipc.open_file if data.startswith(b"ARROW") else ipc.open_stream)(data).read_all()


def table_of_arrow(arrow: Any, path: str) -> Table:
    """Return an Arrow table as a `Table`, with Hugging Face's numbered labels replaced by their names.

    A Parquet file that we wrote becomes the table of its native JSON records.
    """
    arrow.validate(full=True)  # a damaged one would crash the process
    metadata = arrow.schema.metadata or {}
    features = json.loads(metadata.get(b"huggingface", b"{}")).get("info", {}).get("features") or {}
    columns = {
        name: _with_names(column.to_pylist(), features.get(name))
        for name, column in zip(arrow.column_names, arrow.columns, strict=True)
        if not name.startswith("__index_level_")  # pandas' own
    }
    index = (arrow.schema.pandas_metadata or {}).get("index_columns", ())  # a plain range is an object there
    table = Table(path, "parquet", columns, range(1, len(arrow) + 1), index=list(map(str, index)))
    if NATIVE_ROWS.items() <= metadata.items():
        return Table.of_objects(path, "jsonl", _without_nulls(table.objects))
    return table


def _without_nulls(value: Any) -> Any:
    """Drop the keys whose value is null, at any depth. Arrow gives each object all the keys of its column."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _with_names(value: Any, feature: Any) -> Any:
    """Replace the numbers of labels by their names, in a column or in a cell at any depth.

    `feature` is Hugging Face's description of the value, which has the names. A number below zero is no
    label.
    """
    if isinstance(feature, list) and feature:
        feature = {"feature": feature[0]}
    if not isinstance(feature, dict):
        return value
    if isinstance(value, list):
        return [_with_names(each, feature) for each in value]
    if "feature" in feature:  # of the items of a list
        return _with_names(value, feature["feature"])
    if isinstance(value, dict):
        return {key: _with_names(each, feature.get(key)) for key, each in value.items()}
    if isinstance(value, int) and feature.get("_type") == "ClassLabel" and value < len(feature["names"]):
        return None if value < 0 else feature["names"][value]
    return value
