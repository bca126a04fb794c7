"""The rows of a spreadsheet, saved as text or in a workbook, once its separator and header are known."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

from more_itertools import consume

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formula_guard import unguarded
from allennlp_multisource.corpus.guessing.names import role_of
from allennlp_multisource.corpus.tables.table import Row, Table
from allennlp_multisource.documents.findings import Unusable, shown

QUOTING = 'Is a quotation mark left open? One that is text is doubled inside a quoted cell, as in """".'
_LONE_QUOTE = re.compile(r'(^|[\t\r\n])"\t')
_LOOSE_QUOTE = re.compile(r'(?<![^\t])"(?:[^"\t]|"")*"[^"\t\r\n][^\t\r\n]*')


class Header(NamedTuple):
    """How a sheet's lines are split into cells, and what its columns are called."""

    separator: str
    names: list[str]
    line: int = 0
    """The header's last line, or 0 if there is none and the names are ours."""
    title: int = 0
    """The last line of a title, if there is one and no header."""
    is_padded: bool = False
    """Whether a space follows each separator. Otherwise a cell keeps its spaces, which offsets count."""


def lines_of(text: str) -> Iterator[str]:
    """Yield a text's lines with their line ends unchanged, since offsets within a cell may count those."""
    return io.TextIOWrapper(
        io.BytesIO(text.encode("utf-8", "surrogatepass")), "utf-8", "surrogatepass", newline=""
    )


def split_rows(lines: Iterable[str], header: Header, path: str, quoted: bool, strict: bool) -> Iterator[Row]:
    """Parse lines as CSV, and yield each row as the number of its first line and its cells.

    Args:
        path: The file's name, for messages.
        quoted: Whether quotation marks enclose cells, as `is_quoted` tells. If not, they are text.
        strict: Whether a quotation mark out of place is an error. A sample that is cut short needs `False`.
    """
    csv.field_size_limit(2**31 - 1)
    if quoted:
        lines = (_well_quoted(line, header.separator) if '"' in line else line for line in lines)
    reader = csv.reader(
        lines,
        delimiter=header.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=header.is_padded,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise Unusable(
            "broken CSV", f"{path}:{line}", f"this is not valid CSV ({error}). {QUOTING}"
        ) from None


def _well_quoted(line: str, separator: str) -> str:
    """Repair two slips that Python's parser would refuse.

    Between TABs, a cell such as `"Fine" she said` is text, and is quoted whole. With other separators, spaces
    after the row's last quotation mark are dropped.
    """
    if separator == "\t":
        return _LOOSE_QUOTE.sub(lambda cell: '"' + cell[0].replace('"', '""') + '"', line)
    return line if line.count('"') % 2 else re.sub(r'" +(?=[\r\n]*$)', '"', line)


def is_quoted(text: str, separator: str) -> bool:
    """Whether quotation marks enclose cells in this file.

    They always do in CSV. But programs that write TABs often quote nothing, and then `"` may be a token or
    begin a text. Such a file has a lone `"` as a cell, or cannot be parsed with quoting.
    """
    if separator != "\t" or '"' not in text:
        return True
    try:
        consume(csv.reader(lines_of(text), delimiter="\t", strict=True))
    except csv.Error:
        return False
    return not _LONE_QUOTE.search(text)


def below_header(rows: Iterable[Row], header: Header, opened: OpenFile) -> Iterator[Row]:
    """Yield the rows below the header, each empty or with a cell for every column.

    A short row is padded. A row with filled cells past the last column, or with only one cell, is reported as
    a bad line and left out.
    """
    width, findings = len(header.names), opened.findings
    above: Row = 0, []
    for (line, cells), below in pairwise(chain(rows, [above])):
        if line <= (header.line or header.title):
            continue
        if len(cells) == width or not cells:
            yield line, cells
        elif not is_blank(cells[width:]) or (len(cells) == 1 and not is_blank(cells)):
            findings.bad_line(
                "wrong number of columns",
                opened.at(line),
                f"{shown(cells)} has {len(cells)} cell{'s' * (len(cells) > 1)} where the table has {width}. "
                "Quote a cell that holds the separator, close every quotation mark, and remove notes below "
                "the table.",
                beside=_same_sentence([above, (line, cells), below], header.names),
            )
        else:
            findings.count("Short rows whose last cells were read as empty", 1 < len(cells) < width)
            yield line, [*cells, *[""] * width][:width]
        above = line, cells


def _same_sentence(rows: list[Row], names: list[str]) -> Iterator[int]:
    """Yield the numbers of the lines that may be in a bad row's sentence, in case this is a table of tokens.

    `rows` are the bad row and its two neighbours. If the first column names the sentence, a neighbour that
    has another name there is spared. No other cell of a bad row is sure to be in its column.
    """
    is_keyed = role_of(names[0]) == "sentence" and len(rows[1][1]) > 1
    for (first, above), (second, below) in pairwise(rows):
        if "annotator" not in map(role_of, names) and (not is_keyed or below[:1] in ([], [""], above[:1])):
            yield from (first, second)


def is_blank(cells: Sequence[Any]) -> bool:
    """Whether the cells hold nothing but white space."""
    return not any(str(cell).strip() for cell in cells)


def sheet_table(rows: Iterable[Row], header: Header, format: str, opened: OpenFile) -> Table:
    """Return the table of a sheet's rows, without the apostrophes that we write before would-be formulas.

    A blank row, or a repeat of the header as joining files leaves it, counts as an empty line.
    """

    def body() -> Iterator[Row]:
        for row in below_header(rows, header, opened):
            cells = row[1]
            first = str(cells[0]).strip() if cells else ""  # nearly always the only cell to look at
            if first == header.names[0] and [str(cell).strip() for cell in cells] == header.names:
                opened.findings.count("Repeated headers skipped")
            elif first or not is_blank(cells):
                yield row
                continue
            yield row[0], []

    table = Table.of_rows(opened.file.path, format, list(map(unguarded, header.names)), body())
    if format == "xlsx" or "'" in opened.text:
        for cells in table.columns.values():
            cells[:] = [unguarded(cell) if isinstance(cell, str) else cell for cell in cells]
    return table
