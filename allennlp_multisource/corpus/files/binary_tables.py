"""Excel workbooks, Parquet and Arrow, turned into the CSV or JSON Lines that holds the same values."""

import csv
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from allennlp_multisource.documents.findings import Unusable

_CALLS = re.compile(r"[A-Z]\$?\d|\w\(")
"""A cell or a function, which a true formula has."""


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(["" if cell != cell else cell for cell in row] for row in rows)  # NaN
    return text.getvalue().encode("utf-8", "replace")


def sheets_as_csv(path: str, data: bytes) -> dict[str, bytes]:
    """Each sheet that holds anything, by its name."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and extensions that openpyxl does not keep
            sheets = _cells(data, computed=False)
            if any(cell.data_type == "f" for rows in sheets.values() for row in rows for cell in row):
                results = _cells(data, computed=True)
                sheets = {name: list(map(_computed, rows, results[name])) for name, rows in sheets.items()}
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        message = f"this workbook cannot be read ({error}). Save it again as .xlsx, or as CSV."
        raise Unusable("damaged file", path, message) from None
    texts = {name: _csv(_values(rows)) for name, rows in sheets.items()}
    return {name: text for name, text in texts.items() if text.strip(b',"\r\n ')}


def _cells(data: bytes, computed: bool) -> dict[str, list[Any]]:
    from openpyxl import load_workbook

    sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=computed).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state them wrongly
    return {sheet.title: list(sheet.rows) for sheet in sheets}


def _values(rows: list[Any]) -> Iterator[list[object]]:
    """A workbook stores no empty cell at a row's end, and CSV does."""
    width = max(map(len, rows), default=0)
    return ([cell.value for cell in row] + [None] * (width - len(row) if row else 0) for row in rows)


def _computed(row: Any, results: Any) -> list[Any]:
    """Text that began with `=` was stored as a formula with no result, or with 0. It is kept as typed."""
    return [
        cell
        if result.value is None
        or result.data_type == "e"
        or (result.value == 0 and not _CALLS.search(str(cell.value)))
        else result
        for cell, result in zip(row, results, strict=True)
    ]


def is_arrow(data: bytes) -> bool:
    return data.startswith((b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff"))


def arrow_as_text(data: bytes) -> Iterator[bytes]:
    """JSON Lines if a column holds lists or objects, and else CSV."""
    import pyarrow
    from pyarrow import ipc, parquet

    if data.startswith(b"PAR1"):
        file = parquet.ParquetFile(io.BytesIO(data))
        schema, batches = file.schema_arrow, file.iter_batches(256, use_threads=False)
    else:
        table = (ipc.open_file if data.startswith(b"ARROW") else ipc.open_stream)(data).read_all()
        schema, batches = table.schema, table.to_batches(256)
    about = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    features = about.get("info", {}).get("features")
    columns = [name for name in schema.names if not name.startswith("__index_level_")]  # pandas' own
    nested = any(pyarrow.types.is_nested(field.type) for field in schema)
    if not nested:
        yield _csv([columns])
    for batch in batches:
        batch.validate(full=True)  # a damaged one would crash the process
        rows = [_with_names(row, features) for row in batch.select(columns).to_pylist()]
        if nested:
            yield "".join(json.dumps(row, default=str, ensure_ascii=False) + "\n" for row in rows).encode()
        else:
            yield _csv(row.values() for row in rows)


def _with_names(value: Any, feature: Any) -> Any:
    """Hugging Face stores a label as its number, and the names beside the table. Below zero is no label."""
    if isinstance(feature, list) and feature:
        feature = {"feature": feature[0]}
    if not isinstance(feature, dict):
        return value
    if isinstance(value, list):
        return [_with_names(each, feature.get("feature", feature)) for each in value]
    if isinstance(value, dict):
        return {key: _with_names(each, feature.get(key)) for key, each in value.items()}
    if isinstance(value, int) and feature.get("_type") == "ClassLabel" and value < len(feature["names"]):
        return None if value < 0 else feature["names"][value]
    return value
