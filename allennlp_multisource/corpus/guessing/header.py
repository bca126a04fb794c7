"""Whether a file is a spreadsheet, with which separator, and which of its rows names the columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from statistics import median, mode
from typing import Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.guessing import thresholds as limit
from allennlp_multisource.corpus.guessing.evidence import is_number, is_prose
from allennlp_multisource.corpus.guessing.names import SKIP, UNKNOWN, role_of, squeezed
from allennlp_multisource.corpus.guessing.thresholds import most, share
from allennlp_multisource.corpus.labels.spellings import entity_tag, is_structured
from allennlp_multisource.corpus.tables.sheet import Header, is_blank, is_quoted, lines_of, split_rows
from allennlp_multisource.corpus.tables.table import Row, filled_down
from allennlp_multisource.documents.findings import Unusable

NO_HEADER = (
    "which column holds the text? No row names the columns. Add a header such as "
    "sentence,token,kim,lee or text,label, or name the columns with `columns` (--columns)."
)
_SEPARATORS = "\t,;|"


def is_named_as_table(opened: OpenFile) -> bool:
    """Whether the file is a table by its type or its suffix, whatever it holds."""
    return opened.file.cells is not None or bool(re.search(r"\.[ct]sv(\.gz)?$", opened.file.name, re.I))


def is_tag(cell: str) -> bool:
    """Whether a cell is `?`, or a tag of entities or of segmentation."""
    return cell == UNKNOWN or is_structured(cell)


def find_header(opened: OpenFile) -> Optional[Header]:
    """Return how a sheet's rows are split and named, or `None` if the file is no sheet.

    Of the separators that give a table, the one that fits most rows wins, then one with a header, and then
    the one with most columns.
    """
    samples = _samples(opened)
    found = filter(None, (_header(separator, rows, opened) for separator, rows in samples.items()))

    def merit(header: Header) -> tuple[bool, bool, int]:
        fits = most(len(cells) == len(header.names) for _, cells in samples[header.separator])
        return fits, header.line > 0, len(header.names)

    if header := max(found, key=merit, default=None):
        return _completed(header, samples[header.separator], opened)
    for line, cells in samples[","][:1]:  # one column, so no separator
        if [cell.strip().lower() for cell in cells] == ["text"] or cells == [opened.options.text_field]:
            return Header(",", [cells[0].strip()], line)
    return None


def _samples(opened: OpenFile) -> dict[str, list[Row]]:
    """Return the file's first rows that hold anything, as each possible separator would split them."""
    rows: dict[str, Iterator[Row]]
    if isinstance(opened.file.cells, list):
        rows = {",": ((line, list(map(str, cells))) for line, cells in opened.file.cells)}
    else:
        start = opened.text[: limit.SAMPLE_CHARACTERS].replace("\0", " ")
        rows = {
            each: split_rows(
                lines_of(start), Header(each, []), opened.file.path, is_quoted(start, each), False
            )
            for each in _SEPARATORS
            if each in start or each == ","
        }
    filled = {each: (row for row in rows[each] if not is_blank(row[1])) for each in rows}
    return {each: list(islice(filled[each], limit.SAMPLE_LINES)) for each in rows}


def _trimmed(rows: Sequence[Row]) -> list[list[str]]:
    """Return the rows' cells without spaces around them, or quotation marks after such a space."""
    return [
        [cell.strip(' "') if cell.startswith(' "') else cell.strip() for cell in cells] for _, cells in rows
    ]


def _header(separator: str, rows: list[Row], opened: OpenFile) -> Optional[Header]:
    """Return the header that the rows have when split by one separator, or `None` if they are no table then.

    A row near the top is the header if an option names one of its cells, or if two of them name roles.
    Otherwise the first row of full width is, if it is unlike the rows below it. A table without a header gets
    names of ours: `token` or `text` for one column, and numbers for the others.
    """
    table, given = _trimmed(rows), opened.options.columns
    for (line, _), cells in zip(rows[: limit.TITLE_ROWS], table, strict=False):
        named = set(opened.options.named_fields(cells)) - {opened.options.question}  # which may be a cell
        is_named = sum(map(bool, cells)) > 1 and not named.isdisjoint(cells)
        if is_named or (len(_roles(cells)) > 1 and '"' not in "".join(cells)):
            return Header(separator, cells, line)
        if is_tag(cells[-1]):
            break
    if not most(len(cells) > 1 for cells in table):
        return None

    # A title is narrower than the table below it.
    reaches = [max(index for index, cell in enumerate(["-", *cells]) if cell) for cells in table]
    first = next(at for at, reach in enumerate(reaches) if reach >= limit.REGULAR_LINES * median(reaches))
    names, *below = table = table[first:]
    width = mode(map(len, table))
    columns = list(zip_longest(*table, fillvalue=""))
    texts = [index for index, cells in enumerate(columns) if is_prose(cells)]
    has_tags = most(is_tag([*filter(None, cells)][-1]) for cells in below or table if any(cells))
    is_regular = width > 1 and share(len(cells) == width for cells in table) >= limit.REGULAR_LINES
    has_repeats = any(len(set(cells)) < len(cells) for cells in columns)
    if separator == "\t" and not texts:  # a token a line has gaps between its sentences, and no header
        is_table = is_regular and width > 2 and rows[-1][0] - rows[first][0] < len(table) and not has_tags
    else:
        is_table = is_named_as_table(opened) or (is_regular and has_repeats) or has_tags
    if (is_table or _roles(names) & {"token", "text", "sentence"}) and is_heading(names, below):
        return Header(separator, names, rows[first][0])
    numbers = list(map(str, range(1, width)))
    # Without a header, narrow rows at the top are a title only if no row below them is as narrow.
    title = rows[first - 1][0] if first and max(reaches[:first]) < min(reaches[first:]) else 0
    if has_tags or len(given or ()) == width:
        return Header(separator, ["token", *numbers], title=title)
    if is_table and texts:
        return Header(separator, [*numbers[: texts[0]], "text", *numbers[texts[0] :]], title=title)
    return None


def _roles(names: Sequence[str]) -> set[Optional[str]]:
    """Return the roles that some headings name outright."""
    return set(map(role_of, names)) - {None, SKIP}


def is_heading(names: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row `names` is a header for the rows `below`.

    It is data instead if one of its cells recurs in its column, or is a tag, a number or a text like those
    below.
    """
    if len(_roles(names)) > 1 or any("ImportId" in row[0] for row in below[:2]):
        return True
    numbers = [name for name in names if name.isdecimal()]
    counts_up = any(numbers == list(map(str, range(start, start + len(numbers)))) for start in (0, 1))
    are_numbered = counts_up and len(numbers) >= (2 if _roles(names) else limit.FEWEST_ROWS)
    for index, name in enumerate(names):
        cells = [row[index] for row in below if len(row) > index and row != names and row[index]]
        if role_of(name) or (are_numbered and name in numbers):
            continue  # `text,1,2`: annotators may be numbered
        is_text = len(names) <= limit.FEWEST_ROWS and is_prose([name]) and is_prose(cells)
        # `text NN` is a token with its tag, but `TEXT NE` and `text NE` above entities are headings.
        is_pos = (
            len(names) == 2
            and name.isupper()
            and not names[0].isupper()
            and all(cell.isupper() for cell in cells if cell.isalpha())
        )
        if name in cells or name == UNKNOWN or entity_tag(name) or is_number(name) or is_text:
            return False
        if is_pos and not any(map(entity_tag, cells)):
            return False
    return bool(below or _roles(names))


def _completed(header: Header, rows: list[Row], opened: OpenFile) -> Header:
    """Return the header joined with any further rows of names, or with the names of `--columns`."""
    above = sum(line < header.line or line <= header.title for line, _ in rows)
    opened.findings.count(f"Rows above the {'header' if header.line else 'table'} skipped", above)
    header = header._replace(is_padded=all(cell.startswith(" ") for cell in rows[above][1][1:] or [""]))
    for row in rows[above + 1 :]:
        if not (header.line and (names := _with_second_row(header.names, _trimmed([row])[0]))):
            break
        header = header._replace(names=names, line=row[0])
    given, width = opened.options.columns, len(header.names)
    if given and len(given) != width and any(header.names[len(given) :] or [True]):
        message = f"{len(given)} columns are named, but there are {width}. Use _ for those to skip."
        raise Unusable("unclear columns", opened.at(header.line or 1), message)
    return header._replace(names=given or header.names)


def _with_second_row(names: list[str], cells: list[str]) -> Optional[list[str]]:
    """Return the names if the row below the header belongs to it, and else `None`.

    A survey's export words its questions there, and then lists their ids. A coding sheet may have a heading
    over several columns, with each column's own name below it.
    """
    pairs = list(zip_longest(names, cells[: len(names)], fillvalue=""))
    if cells[0].startswith('{"ImportId"'):
        return names
    repeated = sum(name[:1].isalpha() and squeezed(name) == squeezed(cell) for name, cell in pairs)
    if cells != names and repeated > 2:
        return [name if squeezed(name) == squeezed(cell) else cell or name for name, cell in pairs]
    if names[0] and not cells[0] and any(cell and not name for name, cell in pairs):
        spread = filled_down(names)
        return [f"{name} {cell}".strip() for name, (_, cell) in zip(spread, pairs, strict=True)]
    return None
