"""Texts to run a model on, streamed as they are: none is merged, trimmed or left out."""

import csv
import json
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Optional

from allennlp_multisource.corpus.files.decoding import STANDARD_INPUT, stream_lines
from allennlp_multisource.documents.findings import listed, shown
from allennlp_multisource.errors import InputError

logger = logging.getLogger(__name__)
_TABLE = re.compile(r"\.([ct]sv|jsonl?|ndjson)(\.gz|\.bz2|\.xz)?$", re.I)
_TEXT_FILE = re.compile(r"(\.te?xt|\.md|^[^.]+)(\.gz|\.bz2|\.xz)?$", re.I)
_LOOSE_QUOTE = re.compile(r'(?<![^\t])"(?:[^"\t]|"")*"[^"\t\r\n][^\t\r\n]*')
_Rows = Iterator[tuple[int, dict[str, Any]]]


class RawText(NamedTuple):
    text: str
    id: Any = None
    """As the input has it: JSON may give a number."""


def lines(path: Optional[str], encoding: Optional[str] = None) -> Iterator[str]:
    """A file's lines, with a warning if they are the rows of a table."""
    for number, line in enumerate(stream_lines(path, encoding)):
        if not number and (_TABLE.search(path or "") or re.match(r'\{\s*"[^"]*"\s*:', line)):
            logger.warning(
                "warning: %s looks like a table or JSON, and each whole line is read as text. "
                "Name the column or key that holds the text with --text-field.",
                _name(path),
            )
        yield line


def whole_file(path: Optional[str], encoding: Optional[str] = None) -> RawText:
    return RawText(_content(path, encoding), None if path in (None, "-") else _id_of(Path(_name(path)).name))


def folder_of_texts(folder: Path, encoding: Optional[str] = None) -> Iterator[RawText]:
    """Each text file in or below a folder. Its id is its path there, without `.txt`."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    visible = [path for path in paths if not any(part.startswith(".") for part in path.parts)]
    texts = [path.as_posix() for path in visible if _TEXT_FILE.search(path.name)]
    if not texts:
        raise InputError(f"{folder}: there are no .txt files here. Name a folder of them, or one file.")
    if others := [path.as_posix() for path in visible if not _TEXT_FILE.search(path.name)]:
        logger.warning("warning: files that are not named as text were passed over: %s", listed(others))
    distinct = len(set(map(_id_of, texts))) == len(texts)
    for name in texts:
        yield RawText(_content(str(folder / name), encoding), _id_of(name) if distinct else name)


def field_of_table(
    path: Optional[str], text_field: str, id_field: Optional[str] = None, encoding: Optional[str] = None
) -> Iterator[RawText]:
    """A key of JSON Lines or a column of CSV. Ids are from `id_field`, or else from `id` if there is one."""
    name, rest = _name(path), stream_lines(path, encoding, keep_ends=True)
    leading = []
    for line in rest:
        leading.append(line)
        if line.strip():
            break
    is_json = "".join(leading).lstrip().startswith(("{", "["))
    rows = (_json_rows if is_json else _csv_rows)(chain(leading, rest), name)
    for number, row in rows:
        where = f"{name}:{number}"
        text = _value(row, text_field, where)
        if not isinstance(text, (str, type(None))):
            raise InputError(
                f"{where}: {shown(text_field)} holds {shown(text)}. Name a field that holds text."
            )
        named = id_field or next((key for key in row if key.lower() == "id"), None)
        yield RawText(text or "", named and _value(row, named, where))


def _name(path: Optional[str]) -> str:
    return STANDARD_INPUT if path is None or path == "-" else path


def _content(path: Optional[str], encoding: Optional[str]) -> str:
    return "".join(stream_lines(path, encoding, keep_ends=True))


def _id_of(file: str) -> str:
    return re.sub(r"(\.txt)?(\.gz|\.bz2|\.xz)?$", "", file)


def _value(row: dict[str, Any], field: str, where: str) -> Any:
    value: Any = row
    try:
        for key in [field] if field in row else field.split("."):
            value = value[int(key) if isinstance(value, list) else key]
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{where}: there is no field {shown(field)}. Choose from: {listed(list(row), 20)}."
        ) from None
    return value


def _json_rows(lines: Iterable[str], name: str) -> _Rows:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise InputError(f"{name}:{number}: this is no whole JSON object. Give one object a line.")
            yield number, row


def _csv_rows(lines: Iterator[str], name: str) -> _Rows:
    header = next(lines, "")
    separator = "\t" if ".tsv" in name.lower() else max(",\t;|", key=header.count)
    csv.field_size_limit(2**31 - 1)
    if separator == "\t":  # programs that write TABs often quote nothing, so `"Fine" she said` is a cell
        lines = (
            _LOOSE_QUOTE.sub(lambda cell: '"' + cell[0].replace('"', '""') + '"', line) for line in lines
        )
    reader = csv.reader(chain([header], lines), delimiter=separator, strict=True)
    remedy = "Quote a cell that holds the separator or a quotation mark, and double the marks inside it."
    number = 1
    columns: list[str] = []
    try:
        for cells in reader:
            if not columns:
                columns = [cell.strip() for cell in cells]
            elif len(cells) == len(columns):
                yield number, dict(zip(columns, cells, strict=True))
            elif cells:
                raise csv.Error(f"{len(cells)} cells under {len(columns)} headings")
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}:{number}: this is not valid CSV ({error}). {remedy}") from None
