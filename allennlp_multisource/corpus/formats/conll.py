"""CoNLL: a token a line with one or more columns of tags, and a blank line between sentences."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from operator import methodcaller
from statistics import mode
from typing import Any, Optional

from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.guessing.asking import Unclear
from allennlp_multisource.corpus.guessing.header import is_heading, is_tag
from allennlp_multisource.corpus.guessing.names import SKIP, UNKNOWN, role_of
from allennlp_multisource.corpus.guessing.thresholds import (
    FEWEST_ROWS,
    REGULAR_LINES,
    SAMPLE_CELLS,
    most,
)
from allennlp_multisource.corpus.labels.spellings import entity_tag
from allennlp_multisource.corpus.tables.reading import documents_of
from allennlp_multisource.corpus.tables.table import Row, Table
from allennlp_multisource.documents.findings import Unusable, shown
from allennlp_multisource.documents.model import Document
from allennlp_multisource.runtime.schemes import OUTSIDE
from allennlp_multisource.runtime.tokenizing import is_unspaced

Splitter = Callable[[str], list[str]]

COLUMNS_COMMENT = re.compile(r"#\s*(?:global\.)?columns\s*[=:]\s*(.+)", re.I)
_ID_COMMENT = re.compile(r"#\s*(?:sent_id|id)\s*[=:]\s*(.+)")
_SETTING = re.compile(r"# [a-z_.]+(?: id)? ?= ")
_PLAIN_TAG = re.compile(r"[^\sa-z]*[A-Z][^\sa-z]*(?<![.!?])|[A-Z]+[a-z]?[0-9]*")
_TOO_MANY = (
    "If these are nested spans, add --columns-are levels. If a tag has spaces in it, put a TAB between the "
    "columns. Otherwise give each token every column."
)
_TOO_FEW = "Give each token every column, with ? for a missing tag, and begin a title or comment with #."


def _on_spaces(line: str) -> list[str]:
    """Split a line at runs of ASCII spaces. Other white space may be part of a token."""
    cells = line.strip(" \t").split(" ", 3 if " -X- _ " in line else -1)  # Label Studio's types have spaces
    return list(filter(None, cells)) if "  " in line and cells[0] else cells


class _Layout:
    """How a file's lines are split into cells, as its first lines show."""

    def __init__(self, opened: OpenFile) -> None:
        self.has_tabs = any("\t" in line.rstrip(" \t") for line in opened.head)
        self.split: Splitter = methodcaller("split", "\t") if self.has_tabs else _on_spaces
        lines = [line for line in opened.head if not line.startswith("-DOCSTART-")]
        self.rows = list(map(self.split, [line for line in lines if not line.startswith("#")] or lines))
        """The first rows, without comments."""
        self.width = mode([len(row) for row in self.rows if row[1:]] or [1])
        """The number of columns that most rows have."""

    def pad(self, lines: list[str]) -> None:
        """Let a line give only as many levels of nested spans as it has. The others are `O`."""
        split = self.split
        self.width = max(len(split(line.rstrip())) for line in lines if not line.startswith("#"))

        def padded(line: str) -> list[str]:
            cells = split(line.rstrip(" \t"))
            has_tags = cells[1:] and entity_tag(cells[-1])
            return cells + [OUTSIDE] * (self.width - len(cells)) if has_tags else cells

        self.split = padded


def _is_tag_like(cell: str) -> bool:
    """Whether a cell is a tag of some scheme, or looks like a part of speech."""
    return is_tag(cell) or bool(_PLAIN_TAG.fullmatch(cell[:40]))


def _recognises(opened: OpenFile) -> bool:
    """Whether the file shows any sign of CoNLL. Each comment has a line that shows the sign."""
    if COLUMNS_COMMENT.match(opened.head[0]) or opened.head[0].startswith("-DOCSTART-"):
        return True
    layout = opened.once(_Layout)
    last = [row[-1].strip() for row in layout.rows if row[1:]]
    if not last:
        return False
    if not layout.has_tabs and set(last) == {UNKNOWN}:  # `Ada O ?`, but not `Who came here ?`
        return not most(not _is_tag_like(cell) for row in layout.rows for cell in row[1:-1])
    if 2 * sum(map(is_tag, last)) >= len(layout.rows):  # `Ada B-PER`
        return True
    regular = [row for row in layout.rows if len(row) == layout.width]
    if len(regular) < REGULAR_LINES * len(layout.rows):
        return False
    has_entities = any(all(map(entity_tag, cells)) for cells in zip(*regular, strict=True))  # `Ada B-PER NNP`
    if opened.options.columns or (has_entities and layout.rows[1:]):
        return True
    return _ends_in_plain_tags(layout, last, opened.options.raw_text)


def _ends_in_plain_tags(layout: _Layout, last: list[str], may_be_raw: bool) -> bool:
    """Whether the `last` cells of regular rows are tags without a scheme, and no words of a text."""
    if may_be_raw and (not layout.has_tabs or any(cell.count(" ") > 1 for cell in layout.rows[0])):
        return len(layout.rows) > 1 and all(map(_is_tag_like, last))  # `Ada NNP`, but not `New York`
    if layout.has_tabs or not most(not _is_tag_like(cell) for cell in last):  # `Ada NNP`
        return True
    are_words = most(cell.isascii() and cell.isalnum() for cell in last)  # `Ada noun`
    return layout.width == 2 and are_words and len(set(last)) < len({row[0] for row in layout.rows})


def _parse(opened: OpenFile) -> Iterable[Document]:
    """Return the sentences, by reading the lines as a table with a row for each token.

    Its columns then get their roles as those of any table do.
    """
    layout, lines = opened.once(_Layout), opened.lines()
    if opened.options.columns_are == "levels":
        layout.pad(lines)
    names, header_line, is_declared = _header(lines, layout)
    if opened.options.columns:
        names, is_declared = list(opened.options.columns), True
    while len(names) > layout.width and not names[-1]:
        names.pop()
    fault = _fault_in_names(names, layout, opened) if names else _fault_without_names(layout, opened)
    if fault:
        raise Unusable("unclear columns", opened.at(header_line or 1), fault)

    ids: dict[int, str] = {}
    rows = _rows(lines, layout, header_line, ids, opened)
    table = Table.of_rows(opened.file.path, "conll", names or list(map(str, range(layout.width))), rows)
    if not names and len(table):
        table.columns = _named_columns(table, opened)
        opened.findings.unnamed_columns.add(opened.file.path)
    starts = [number for number, line in enumerate(lines, 1) if line.startswith("-DOCSTART-")]
    del lines  # to save memory
    sentences = documents_of(table, opened, is_declared)
    for sentence in sentences:
        line = int(sentence.origin.rpartition(":")[2])
        sentence.id = sentence.id or ids.get(line) or None
        if len(starts) > 1:  # Label Studio writes a single one, above all of its texts
            sentence.part_of = opened.at(starts[max(bisect(starts, line) - 1, 0)])
    return sentences


def _header(lines: list[str], layout: _Layout) -> tuple[list[str], int, bool]:
    """Return the columns' names, the line that gives them, and whether that is a `# columns` comment."""
    for number, line in enumerate(lines, 1):
        if match := COLUMNS_COMMENT.match(line):
            names = match[1].split("\t") if "\t" in match[1] else _on_spaces(match[1])
            return list(map(str.strip, names)), number, True
        if line.strip(" \t") and not line.startswith("#"):
            names = list(map(str.strip, layout.split(line)))
            if names[1:] and _has_token(names) and is_heading(names, layout.rows[1:]):
                return names, number, False
            break
    return [], 0, False


def _has_token(names: list[str]) -> bool:
    return not {"token", "text"}.isdisjoint(map(role_of, names))


def _fault_in_names(names: list[str], layout: _Layout, opened: OpenFile) -> Optional[str]:
    """Return why these cannot be the columns' names, if they cannot."""
    if len(names) != layout.width and layout.rows and not all(map(COLUMNS_COMMENT.match, opened.head)):
        return (
            f"{len(names)} columns are named, but the lines have {layout.width}. Name every column, "
            "using _ for those to skip (as in --columns token,_,tag)."
        )
    if not (_has_token(names) or opened.options.text_field):
        return "no column is named `token`. Name one, as in --columns token,tag."
    return None


def _fault_without_names(layout: _Layout, opened: OpenFile) -> Optional[str]:
    """Return why lines without a header are no tokens with tags, if they are not."""
    if layout.width == 1:
        return "there is no column of tags. Put a TAB and a tag after each token, or use --columns token."
    has_phrases = most(any(cell.strip().count(" ") > 1 for cell in row) for row in layout.rows)
    if has_phrases or (len(set(map(len, layout.rows))) > 2 and not _recognises(opened)):
        return (
            "this looks like raw text where tags were expected. Text with no labels is read with "
            "--format text, and a document and its class on each line with --columns text,label. In a table "
            "with a header, name its columns with --text-field, --label-field and --annotator-field."
        )
    return None


def _named_columns(table: Table, opened: OpenFile) -> dict[str, list[Any]]:
    """Return the columns of a file without a header: the tokens as `token`, and the others numbered from 1.

    The tokens come first, unless the first column numbers them or holds their tags.
    """
    first, *others = table.columns.values()
    edges = sorted({0, *table.breaks, len(table)})
    sentences = [first[start:end] for start, end in pairwise(edges)]

    def are_tags(cells: list[Any]) -> bool:
        return all(cell and (cell == UNKNOWN or entity_tag(cell)) for cell in cells)

    def counts_up(cells: list[Any]) -> bool:
        return cells == [str(number + (cells[0] != "0")) for number in range(len(cells))]

    is_numbered = len(sentences) < len(first) and all(map(counts_up, sentences))
    never_changes = len(sentences[0]) > FEWEST_ROWS and all(len(set(cells)) == 1 for cells in sentences)
    if others[1:] and is_numbered and not are_tags(others[0]):  # `1 Ada B-PER`
        opened.findings.note("The first column numbers the tokens, so the second was read as the token")
        first, *others = others
    elif are_tags(first) and UNKNOWN not in first and not are_tags(others[-1]):  # `B-PER Ada`
        if others[1:]:
            message = (
                "the first column holds tags, so which has the tokens? Name each (--columns tag,_,_,token)."
            )
            raise Unusable("unclear columns", table.place(0), message)
        return {"tag": first, "token": others[0]}
    elif others[1:] and never_changes:  # `s17 Ada B-PER`
        message = "the first column never changes within a sentence. Name each (--columns id,token,tag)."
        raise Unclear(
            "unclear columns",
            table.place(0),
            message,
            columns=["id", "token", *[SKIP] * (len(others) - 2), "tag"],
        )
    # Weibo's entity corpus writes after each character its position in its word.
    has_positions = all(token and token[1:].isdecimal() for token in first)
    if has_positions and is_unspaced("".join(token[0] for token in first[:SAMPLE_CELLS])):
        opened.findings.note(
            "The number after each character was read as its position in its word, and dropped"
        )
        first = [token[0] for token in first]
    return {"token": first} | {str(number): cells for number, cells in enumerate(others, 1)}


def _rows(
    lines: list[str], layout: _Layout, header_line: int, ids: dict[int, str], opened: OpenFile
) -> Iterator[Row]:
    """Yield each line's number and cells, as `Table.of_rows` takes them. A sentence break has no cells.

    Comments are skipped, and lines with the wrong number of columns are reported.

    Args:
        ids: Is filled with the id in each `# sent_id` comment, under the line on which its sentence begins.
    """
    split, width, findings = layout.split, layout.width, opened.findings
    regular = [row for row in layout.rows[bool(header_line) :] if len(row) == width]
    has_scheme = all(any(not cell or is_tag(cell) for cell in map(str.strip, row[1:])) for row in regular)
    is_in_sentence = False
    for number, line in enumerate(lines, 1):
        cells = split(line)
        if number == header_line:
            continue
        if cells[0] == "-DOCSTART-" or not line.strip(" \t\ufeff") or (len(cells) == 1 and line.isspace()):
            findings.count("-DOCSTART- lines skipped", cells[0] == "-DOCSTART-")
            is_in_sentence = False
            yield number, []
        elif not is_in_sentence and _is_comment(line, cells, width, has_scheme):
            findings.count("Comment lines skipped")
            match = _ID_COMMENT.match(line)
            ids[number + 1] = match[1].strip() if match else ids.get(number, "")
        elif len(cells) == width or (len(cells) > width and not "".join(cells[width:]).strip()):
            is_in_sentence = True
            del cells[width:]
            yield number, cells
        else:
            message = (
                f"{shown(line)} has {len(cells)} column{'s' * (len(cells) != 1)} where other lines have "
                f"{width}, split on {'TABs' if layout.has_tabs else 'spaces'}. "
            )
            message += _TOO_MANY if len(cells) > width and entity_tag(cells[width - 1]) else _TOO_FEW
            findings.bad_line("wrong number of columns", opened.at(number), message, (number - 1, number + 1))


def _is_comment(line: str, cells: list[str], width: int, has_scheme: bool) -> bool:
    """Whether a line is a comment. `#` and `#oslo` can be tokens, so it must be one that no token could have.

    `has_scheme` says that the lines of tokens all have a tag such as `O` or `B-PER`.
    """
    if not line.startswith("#"):
        return False
    if "\t" not in line and _SETTING.match(line):
        return True
    if len(cells) == width:
        filled = list(filter(None, map(str.strip, cells[1:])))
        return has_scheme and bool(filled) and not any(map(is_tag, filled))
    return not (cells[1:] and entity_tag(cells[-1]))


FORMAT = Format("conll", _recognises, _parse)
