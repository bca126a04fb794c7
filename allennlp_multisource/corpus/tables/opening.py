"""From an open file to its table, whichever kind of file it is."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import Any

from more_itertools import chunked, spy

from allennlp_multisource.corpus.files.decoding import STANDARD_INPUT, stream_lines
from allennlp_multisource.corpus.files.inputs import InputFile, list_files
from allennlp_multisource.corpus.files.unpacking import too_large, unpacking
from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.json_values import literal, record_id
from allennlp_multisource.corpus.guessing.header import NO_HEADER, find_header
from allennlp_multisource.corpus.guessing.thresholds import SAMPLE_CELLS, SAMPLE_LINES, most
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.tables.binary import (
    is_arrow,
    least_expanded_size,
    read_arrow,
    table_of_arrow,
)
from allennlp_multisource.corpus.tables.json_rows import json_table, starts_json
from allennlp_multisource.corpus.tables.sheet import (
    Header,
    below_header,
    is_quoted,
    lines_of,
    sheet_table,
    split_rows,
)
from allennlp_multisource.corpus.tables.table import Object, Table
from allennlp_multisource.documents.findings import Findings, Unusable


def is_typed(opened: OpenFile) -> bool:
    """Whether the file's cells come with types, as in a frame, a workbook, Parquet or Arrow."""
    return opened.file.cells is not None or is_arrow(opened.data)


def table_of(opened: OpenFile) -> Table:
    """Return the file's table. It is parsed once, however many formats ask for it."""
    return opened.once(_read)


def first_objects(opened: OpenFile, count: int = 5) -> list[Object]:
    """Return the table's first rows as dicts, by whose keys an annotation tool's export is recognised.

    A JSON record keeps only the keys that have a value in it.
    """
    table = table_of(opened)
    rows = table.take(range(min(count, len(table)))).objects
    return [
        {key: cell for key, cell in row.items() if cell is not None or table.format != "jsonl"}
        for row in rows
    ]


def has_our_ids(opened: OpenFile) -> bool:
    """Whether the rows are tasks that we wrote for a tool. Their ids then tell equal texts apart."""
    return any(record_id(task, opened.at(1)) for task in first_objects(opened))


def tables_in(path: str, options: ReadOptions) -> Iterator[Table]:
    """Yield the table of a file, or of standard input for `-`, for commands that stream texts.

    CSV and JSON Lines come in parts of `SAMPLE_LINES` rows, so that any size fits in memory. Unlike
    `table_of`, this keeps blank rows and leaves every cell as it is.
    """
    findings = Findings(strict=True)
    if re.search(r"\.(xls[xm]|parquet|arrow|feather)$", path, re.I):
        for file in list_files(path, findings):
            yield _parsed(OpenFile(file, options, findings, {}))
        return
    name = STANDARD_INPUT if path == "-" else path
    start, lines = spy(stream_lines(path, options.encoding, keep_ends=True), SAMPLE_LINES)
    file = InputFile(name, "".join(start).encode, "", "")
    opened = OpenFile(file, replace(options, encoding=None), findings, {})
    if starts_json(opened.text):
        size = SAMPLE_LINES if re.match(r"\s*\{.*\}\s*\n", opened.text) else None  # an array is read whole
        for number, part in enumerate(chunked(lines, size)):
            yield json_table("".join(part), name, findings, number * SAMPLE_LINES + 1)
    elif opened.head:
        header = opened.once(find_header) or Header(",", [opened.head[0]], 1)
        rows = split_rows(lines, header, name, is_quoted(opened.text, header.separator), strict=True)
        for part_rows in chunked(below_header(rows, header, opened), SAMPLE_LINES):
            yield Table.of_rows(name, "csv", header.names, part_rows)


def _read(opened: OpenFile) -> Table:
    """Return the file's table, in which a cell such as `["a", "b"]` of a spreadsheet is parsed as a list.

    That is done for the columns in which most cells spell a list or an object.
    """
    table = _parsed(opened)
    for name, cells in table.columns.items():
        sample = islice(filter(None, cells), SAMPLE_CELLS)
        if table.format != "jsonl" and most(cell is not _as_value(cell) for cell in sample):
            table.put(name, list(map(_as_value, cells)))
    add_inner_columns(table, opened.options)
    return table


def _parsed(opened: OpenFile) -> Table:
    """Return the table of data in memory, Parquet, Arrow, JSON, a workbook's sheet or CSV, as it stands."""
    path, cells, options = opened.file.path, opened.file.cells, opened.options
    if isinstance(cells, Table):
        return cells
    if is_arrow(opened.data):
        with unpacking(path):
            limit = options.max_expanded_mb * 10**6
            if least_expanded_size(opened.data, limit) > limit:
                raise too_large(path, options.max_expanded_mb)
            return table_of_arrow(read_arrow(opened.data), path)
    if cells is None and starts_json(opened.text):
        return json_table(opened.text, path, opened.findings)
    header = opened.once(find_header)
    if header is None and cells is None and options.format in ("json", "jsonl"):
        return json_table(opened.text, path, opened.findings)  # which says what is wrong with it
    if header is None:
        raise Unusable("unclear columns", opened.at(1), NO_HEADER)
    if not header.line and not options.columns:
        opened.findings.unnamed_columns.add(path)
    if cells is not None:
        return sheet_table(cells, header, "xlsx", opened)
    opened.lines()  # refuses a line above the limit
    text = opened.verbatim.replace("\n\ufeff", "\n")
    quoted = '"' in text and is_quoted(text, header.separator)
    return sheet_table(split_rows(lines_of(text), header, path, quoted, strict=True), header, "csv", opened)


def _as_value(cell: Any) -> Any:
    """Return the list or the object that a cell spells, or else the cell. A broken list is refused later."""
    value = literal(cell) if isinstance(cell, str) else None
    return cell if value is None else value


def add_inner_columns(table: Table, options: ReadOptions) -> None:
    """Add a column for each name in the options that is a path into a column's cells, as `result.spans.0` is.

    A path that leads nowhere in any row gets no column, so the option is later refused as naming no field.
    """

    def inner(value: Any, steps: str) -> Any:
        with suppress(LookupError, TypeError, ValueError):
            for step in steps.split("."):
                value = value[int(step) if isinstance(value, list) else step]
            return value

    for path, name in product(options.named_fields(table.columns), table.columns):
        if path.startswith(f"{name}.") and path not in table.columns:
            cells = [inner(cell, path[len(name) + 1 :]) for cell in table.columns[name]]
            if cells.count(None) < len(cells):
                table.put(path, cells)
