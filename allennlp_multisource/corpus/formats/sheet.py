"""The cells of a spreadsheet saved as text: its separator, its header and its rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.files.decoding import unify_line_ends
from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.columns import SKIP, UNKNOWN, is_heading, role_of
from allennlp_multisource.corpus.formula_guard import unguarded
from allennlp_multisource.corpus.labels.spellings import is_structured
from allennlp_multisource.corpus.options import FIELD_OPTIONS
from allennlp_multisource.documents.findings import Unusable, shown

NO_HEADER = (
    "which column holds the text? No header names one `token` or `text`. Add a header such as "
    "sentence,token,kim,lee or text,label, name the columns with `columns` (--columns), "
    "or choose among the header's own names with --text-field, --label-field and --annotator-field."
)
QUOTING = 'Is a quotation mark left open? One that is text is doubled inside a quoted cell, as in """".'
_UNGUARDED = "Cells read without the apostrophe that keeps them from being formulas"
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
    sample: Sequence[list[str]] = ()
    """The cells of the first rows below the header."""


def is_named_as_table(opened: OpenFile) -> bool:
    return opened.file.among_sheets or bool(
        re.search(r"\.([ct]sv|xls[xm]|parquet)(\.gz)?$", opened.file.name, re.I)
    )


def read_table(dialect: Dialect, opened: OpenFile) -> tuple[list[str], list[Row]]:
    """The columns' names, and the rows below the header, each as wide as it."""
    rows = read_rows(opened, dialect.separator)
    if "'" in opened.text:
        for row in rows:
            cells = list(map(unguarded, row.cells))
            opened.findings.count(_UNGUARDED, sum(map(str.__ne__, cells, row.cells)))
            row.cells[:] = cells
    header = dialect.header and next((row for row in rows if row.line == dialect.header.line), dialect.header)
    if header:
        opened.findings.count(
            "Rows above the header skipped", sum(row.filled > 0 for row in rows if row.line < header.line)
        )
        rows = [row for row in rows if row.line > header.line]
        names = [cell.strip() for cell in header.cells]
        if repeated := {row.line for row in rows if row.cells == header.cells}:
            opened.findings.count("Repeated headers skipped", len(repeated))
            rows = [Row(row.line, []) if row.line in repeated else row for row in rows]
        for index, name in enumerate(names):
            if not name and any("".join(row.cells[index : index + 1]).strip() for row in rows):
                opened.findings.note(f"Column {index + 1} has no name, and was not read")
    else:
        width = Counter(len(row.cells) for row in rows if row.filled).most_common(1)[0][0]
        names = ["token", *map(str, range(1, width))]
    if columns := opened.options.columns:
        if len(columns) != len(names) and any(names[len(columns) :] or [True]):
            message = (
                f"{len(columns)} columns are named, but there are {len(names)}. Use _ for those to skip."
            )
            raise Unusable("unclear columns", opened.at(header.line if header else 1), message)
        names = list(columns)
    return names, list(_fitted(rows, names, opened))


def _fitted(rows: list[Row], names: list[str], opened: OpenFile) -> Iterator[Row]:
    width, findings = len(names), opened.findings
    for index, row in enumerate(rows):
        if "".join(row.cells[width:]).strip() or (row.filled == 1 == len(row.cells) < width):
            findings.bad_line(
                "wrong number of columns",
                opened.at(row.line),
                f"{shown(row.cells)} has {len(row.cells)} cell{'s' * (len(row.cells) > 1)} where the table "
                f"has {width}. Quote a cell that holds the separator, close every quotation mark, "
                "and remove notes below the table.",
                beside=_same_sentence(rows, index, names),
            )
            continue
        opened.findings.count(
            "Short rows whose last cells were read as empty", bool(row.filled) and len(row.cells) < width
        )
        yield Row(row.line, (row.cells + [""] * width)[:width])


def _same_sentence(rows: list[Row], index: int, names: list[str]) -> Iterator[int]:
    """The lines beside a bad row that may be in its sentence. Only its first cell is sure to be in place."""
    if "annotator" in map(role_of, names):
        return
    is_keyed = role_of(names[0]) == "sentence" and len(rows[index].cells) > 1
    for pair in pairwise(rows[max(index - 1, 0) : index + 2]):
        above, below = ("".join(row.cells[:1]).strip() for row in pair)
        if not is_keyed or below in ("", above):
            yield from (row.line for row in pair)


def read_rows(opened: OpenFile, separator: str) -> list[Row]:
    """All rows of a file. A quotation mark out of place is an error, since it would swallow rows."""
    _ = opened.lines  # refuses a line above the limit
    text = opened.verbatim.replace("\n\ufeff", "\n")  # offsets may count the line ends within a cell
    try:
        return list(_split_rows(text, separator, opened, strict=True))
    except Unusable:  # perhaps only spaces after a closing quotation mark
        text = re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text)
        return list(_split_rows(text, separator, opened, strict=True))


def _split_rows(text: str, separator: str, opened: OpenFile, strict: bool = False) -> Iterator[Row]:
    """Rows with their first lines. Programs that write TABs often quote nothing, so `"` may be a cell."""
    if separator == "\t" and not _is_quoted(text):
        lines = unify_line_ends(text).split("\n")
        yield from (Row(number, line.split("\t")) for number, line in enumerate(lines, 1))
        return
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise Unusable("broken CSV", opened.at(line), f"this is not valid CSV ({error}). {QUOTING}") from None


def _is_quoted(text: str) -> bool:
    if '"' not in text or _LONE_QUOTE.search(text := unify_line_ends(text)):
        return False
    try:
        return all(row is not None for row in csv.reader(io.StringIO(text), delimiter="\t", strict=True))
    except csv.Error:
        return False


def find_dialect(opened: OpenFile) -> Optional[Dialect]:
    """The separator under which the file has a header, or failing that, tags in its last column."""
    start = opened.text[:100_000].replace("\0", " ")
    csv.field_size_limit(max(csv.field_size_limit(), min(opened.options.max_line_length, 2**31 - 1)))
    samples = {
        separator: list(islice((row for row in _split_rows(start, separator, opened) if row.filled), 300))
        for separator in _SEPARATORS
        if separator in start
    }
    named = {name for option in FIELD_OPTIONS for name in opened.options.field_names(option)}
    headed = [
        Dialect(separator, header, [row.cells for row in rows if row.line > header.line])
        for separator, rows in samples.items()
        if (header := _header(rows, named))
    ]
    if headed:
        return max(headed, key=lambda dialect: dialect.header.filled if dialect.header else 0)
    for separator, rows in samples.items():
        last = [row.cells[-1].strip() for row in rows if len(row.cells) > 1]
        tagged = 2 * sum(_is_tag(cell) for cell in last[1:] or last) > len(rows) - 1 and any(last)
        names = opened.options.columns or ()
        if tagged or (names and 2 * sum(len(row.cells) == len(names) for row in rows) > len(rows)):
            return Dialect(separator, rows[0] if _heads_in_other_words(rows, separator, opened) else None)
    first = next(_split_rows(start.lstrip(), ",", opened), Row(1, []))
    if [cell.strip().lower() for cell in first.cells] == ["text"]:  # one column, so no separator
        return Dialect(",", Row(start.count("\n", 0, len(start) - len(start.lstrip())) + 1, first.cells))
    return None


def _is_tag(cell: str) -> bool:
    return is_structured(cell) or cell == UNKNOWN


def _heads_in_other_words(rows: list[Row], separator: str, opened: OpenFile) -> bool:
    """Whether the first row is a header with no known name in it: its last cell is unlike those below."""
    name, *below = (row.cells[-1].strip() for row in rows)
    if not name or _is_tag(name) or name in below or not below or rows[0].cells[0].startswith("#"):
        return False
    if separator == "\t" and len(rows[0].cells) < 3 and not opened.options.columns:
        return False  # more likely a mistyped tag in CoNLL
    return all(_is_tag(cell) for cell in below if cell) or 5 * len(set(below)) <= len(below)


def _header(rows: list[Row], named: Collection[str]) -> Optional[Row]:
    """The first row that names columns, if those above it could be a title."""
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        if row.filled > 1 and any(cell.strip() in named for cell in row.cells):
            return row
        below = [other.cells for other in rows[index + 1 :]]
        certain = len({role_of(cell.strip()) for cell in row.cells} - {None, SKIP}) > 1
        as_wide = [other for other in rows[:index] if other.filled >= row.filled]
        if as_wide and (not certain or any(_is_tag(other.cells[-1].strip()) for other in as_wide)):
            continue
        fits = (certain and not index) or 2 * sum(len(cells) > 1 for cells in below) >= len(below)
        if row.filled > 1 and fits and is_heading(row.cells, below):
            return row
    return None
