"""Texts to run a model on, streamed as they are: none is merged, trimmed or left out."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Optional

from allennlp_multisource.corpus.files.decoding import STANDARD_INPUT, stream_lines
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.tables.opening import add_inner_columns, tables_in
from allennlp_multisource.documents.findings import listed, shown
from allennlp_multisource.documents.model import TEXT_SEPARATOR, Document
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError

logger = logging.getLogger(__name__)
_TABLE = re.compile(r"\.([ct]sv|jsonl?|ndjson)(\.gz|\.bz2|\.xz)?$", re.I)
_TEXT_FILE = re.compile(r"(\.te?xt|\.md|^[^.]+)(\.gz|\.bz2|\.xz)?$", re.I)


class RawText(NamedTuple):
    """One text for a model, with what its output must repeat of the input."""

    text: str
    id: Any = None
    """As the input has it: JSON may give a number."""
    texts: Optional[dict[str, str]] = None
    """From a table: the item's one text or several by name, which `text` joins."""
    fields: Optional[dict[str, Any]] = None
    """The other cells of its row, under their own names and with their types."""

    def as_record(self) -> Record:
        """Return the text as a record without labels, which keeps its id, its texts and its fields."""
        several = self.texts if len(self.texts or ()) > 1 else None
        name = None if self.id is None else str(self.id)
        return Record(text=self.text, id=name, document=Document(texts=several, fields=self.fields))


def lines(path: Optional[str], encoding: Optional[str] = None) -> Iterator[str]:
    """Yield the lines of a file or of standard input. Warn if they seem to be the rows of a table."""
    for number, line in enumerate(stream_lines(path, encoding)):
        if not number and (_TABLE.search(path or "") or re.match(r'\{\s*"[^"]*"\s*:', line)):
            logger.warning(
                "warning: %s looks like a table or JSON, and each whole line is read as text. "
                "Name the column or key that holds the text with --text-field.",
                _name(path),
            )
        yield line


def whole_file(path: Optional[str], encoding: Optional[str] = None) -> RawText:
    """Return all of a file as one text, whose id is the file's name without `.txt`."""
    return RawText(_content(path, encoding), None if path in (None, "-") else _id_of(Path(_name(path)).name))


def folder_of_texts(folder: Path, encoding: Optional[str] = None) -> Iterator[RawText]:
    """Yield each text file in or below a folder as one text. Hidden files are skipped.

    The id is the file's path within the folder, without `.txt` unless two files would then share an id.
    """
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
    """Yield a text for each row of a table in any format, with the row's other cells as its fields.

    `text_field` names one column or several. Ids come from `id_field`, or else from a column called `id`.
    Raises `InputError` if a named column is missing, or holds a list or an object.
    """
    options = ReadOptions(encoding=encoding, text_field=text_field, id_field=id_field)
    for table in tables_in(path or "-", options):
        add_inner_columns(table, options)
        names = options.field_names("text_field", table.columns)
        ids = [id_field] if id_field else [name for name in table.columns if name.lower() == "id"][:1]
        if len(table) and (missing := [name for name in names + ids if name not in table.columns]):
            choices = listed(list(table.columns), 20)
            raise InputError(
                f"{table.place(0)}: there is no field {shown(missing[0])}. Choose from: {choices}."
            )
        for row, cells in enumerate(table.objects):
            texts = {name: "" if cells.get(name) is None else cells[name] for name in names}
            is_nested = any(isinstance(text, (list, dict)) for text in texts.values())
            if is_nested or cells.keys().isdisjoint(names):
                raise InputError(
                    f"{table.place(row)}: {shown(text_field)} holds no text. Name a field that does."
                )
            texts = {name: str(text) for name, text in texts.items()}
            fields = {
                name: cell for name, cell in cells.items() if name not in names and name.lower() != "id"
            }
            text = TEXT_SEPARATOR.join(filter(None, texts.values()))
            yield RawText(text, next(map(cells.get, ids), None), texts, fields or None)


def _name(path: Optional[str]) -> str:
    return STANDARD_INPUT if path is None or path == "-" else path


def _content(path: Optional[str], encoding: Optional[str]) -> str:
    return "".join(stream_lines(path, encoding, keep_ends=True))


def _id_of(file: str) -> str:
    return re.sub(r"(\.txt)?(\.gz|\.bz2|\.xz)?$", "", file)
