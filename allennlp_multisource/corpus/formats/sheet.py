"""The cells of a spreadsheet saved as text: its separator, its header and its rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.findings import Unusable
from allennlp_multisource.corpus.formats.base import Source
from allennlp_multisource.corpus.formats.columns import UNKNOWN, is_heading
from allennlp_multisource.corpus.spellings import is_structured

_SEPARATORS = "\t,;|"
_TITLE_ROWS = 12
_LONE_QUOTE = re.compile(r'^"\t|\t"\t', re.M)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: Optional[Row]


def split_rows(text: str, separator: str, source: Source) -> Iterator[Row]:
    """Rows with their first lines. Programs that write TABs often quote nothing, so `"` may be a cell."""
    csv.field_size_limit(max(csv.field_size_limit(), min(source.options.max_line_length, 2**31 - 1)))
    text = text.replace("\0", "\ufffd")  # the csv module of Python 3.10 refuses NUL
    if separator == "\t" and not _is_quoted(text):
        yield from (Row(number, line.split("\t")) for number, line in enumerate(text.split("\n"), 1))
        return
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise Unusable("broken CSV", source.at(line), f"{error}. Is a quotation mark left open?") from None


def _is_quoted(text: str) -> bool:
    if '"' not in text or _LONE_QUOTE.search(text):
        return False
    try:
        return all(row is not None for row in csv.reader(io.StringIO(text), delimiter="\t", strict=True))
    except csv.Error:
        return False


def find_dialect(source: Source) -> Optional[Dialect]:
    """The separator under which the file has a header, or failing that, tags in its last column."""
    start = source.text[: 1 << 17]
    samples = {
        separator: list(islice((row for row in split_rows(start, separator, source) if row.filled), 300))
        for separator in _SEPARATORS
        if separator in start
    }
    headed = [Dialect(separator, header) for separator, rows in samples.items() if (header := _header(rows))]
    if headed:
        return max(headed, key=lambda dialect: dialect.header.filled if dialect.header else 0)
    for separator, rows in samples.items():
        width = len(source.options.columns or ())
        if width and 2 * sum(len(row.cells) == width for row in rows) > len(rows):
            return Dialect(separator, None)
        last = [row.cells[-1].strip() for row in rows if len(row.cells) > 1]
        if 2 * sum(is_structured(cell) or cell == UNKNOWN for cell in last) > len(rows):
            return Dialect(separator, None)
    first = next(split_rows(start.lstrip(), ",", source), Row(1, []))
    if [cell.strip().lower() for cell in first.cells] == ["text"]:  # one column, so no separator
        return Dialect(",", Row(start.count("\n", 0, len(start) - len(start.lstrip())) + 1, first.cells))
    return None


def _header(rows: list[Row]) -> Optional[Row]:
    """The first row that names columns, if those above it could be a title."""
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        above, below = rows[:index], [other.cells for other in rows[index + 1 :]]
        is_title = all(
            other.filled < row.filled or not is_structured(other.cells[-1].strip()) for other in above
        )
        if index and (not is_title or sum(other.filled >= row.filled for other in above) > 2):
            continue
        fits = 2 * sum(len(cells) > 1 for cells in below) >= len(below)
        if row.filled > 1 and fits and is_heading(row.cells, below):
            return row
    return None
