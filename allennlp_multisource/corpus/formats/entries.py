"""A file's records as objects, whether it holds JSON, a Python list, or a table with lists in its cells."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import accumulate, islice
from typing import Any, NamedTuple, Optional, TypeVar

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.columns import role_of
from allennlp_multisource.corpus.formats.json_values import Object, expect, is_strings, literal
from allennlp_multisource.corpus.formats.shapes import Shape, shape_of
from allennlp_multisource.corpus.formats.sheet import find_dialect, read_table
from allennlp_multisource.corpus.options import FIELD_OPTIONS
from allennlp_multisource.documents.findings import Unusable

Result = TypeVar("Result")

_TEXT_ROLES = ("text", "token", "sentence")
_DECODER = json.JSONDecoder(strict=False)
_GAP = re.compile(r"[\s,\ufeff]*")
_PAIR = r'\[\s*"(?:[^"\\]|\\.)*"\s*,\s*\{'  # spaCy's ["text", {"entities": ...}]
_OPENING = re.compile(rf'\s*(\[\s*)?(\{{\s*["\'}}]|{_PAIR})|\s*\[\s*\]\s*$')
_ARRAY = re.compile(r'\s*\[(?!\s*")')
_PYTHON_LIST = re.compile(r"""\s*(?:\w+\s*=\s*)?(?=\[\s*(\(\s*['"]|\{\s*'))""")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Entry(NamedTuple):
    where: str
    value: Any
    """An object, if all is well. In place of JSON that is broken, an `Unusable`."""


def is_json(opened: OpenFile) -> bool:
    return bool(_OPENING.match(opened.text) or _PYTHON_LIST.match(opened.text))


def starts_json(line: str) -> bool:
    return line.strip() in ("[", "{") or bool(_OPENING.match(line))


def first_objects(opened: OpenFile, most: Optional[int] = 50) -> list[Object]:
    """The objects that a file begins with, by which its format is recognised. `None` gives all."""
    return [value for _, value in islice(opened.once(_entries), most) if isinstance(value, dict)]


def convert_objects(opened: OpenFile, convert: Callable[[Object, str], Result]) -> Iterator[Result]:
    """Apply `convert` to each object and its `file:line`, going on past those that are unusable."""
    for where, value in opened.once(_entries) or _json(opened):
        with opened.findings.one_record():
            if isinstance(value, Unusable):
                raise value
            yield convert(expect(value, dict, "each record", where), where)


def _entries(opened: OpenFile) -> list[Entry]:
    if python := _PYTHON_LIST.match(opened.text):
        entries = _numbered(opened.at(1), literal(opened.text[python.end() :]) or []) or list(_json(opened))
    elif is_json(opened):
        entries = list(_json(opened))
        if len(entries) == 1 and isinstance(entries[0].value, dict):
            entries = _numbered(opened.at(1), _records_within(entries[0].value)) or entries
    else:
        entries = _table(opened)
    entries = [Entry(where, _as_native(value)) for where, value in entries]
    for path in (name for option in FIELD_OPTIONS for name in opened.options.field_names(option)):
        for _, value in entries if "." in path else ():
            with suppress(LookupError, TypeError, ValueError):
                inner = value
                for step in path.split("."):
                    inner = inner[int(step) if isinstance(inner, list) else step]
                value[path] = inner
    return entries


def _numbered(where: str, values: list[Any]) -> list[Entry]:
    return [Entry(f"{where} (record {number})", value) for number, value in enumerate(values, 1) if value]


def _as_native(value: Any) -> Any:
    """spaCy's pair of a text and its entities, or GLiNER's record, as a native one. Others are kept."""
    if isinstance(value, dict) and is_strings(tokens := value.get("tokenized_text")):
        starts = list(accumulate((len(token) + 1 for token in tokens), initial=0))
        with suppress(TypeError, ValueError, LookupError):  # GLiNER's last token is inclusive
            spans = [[starts[first], starts[last + 1] - 1, label] for first, last, label in value["ner"]]
            others = {key: value[key] for key in value if key not in ("tokenized_text", "ner")}
            return others | {"tokens": tokens, "text": " ".join(tokens), "spans": spans}
    if isinstance(value, list) and [type(part) for part in value] == [str, dict]:
        return {"text": value[0]} | {"spans" if key == "entities" else key: v for key, v in value[1].items()}
    return value


def _records_within(whole: Object) -> list[Any]:
    """The records of a file that is one object, in the ways that pandas and others arrange them."""
    parts = list(whole.values())
    key = next((key for key in whole if role_of(key) in _TEXT_ROLES), None)
    if parts and all(isinstance(part, dict) for part in parts) and not whole.keys() & {"data", "features"}:
        if key is None:  # a record for each id
            return [{"id": id, **record} for id, record in whole.items()]
        return [{name: column.get(row) for name, column in whole.items()} for row in whole[key]]
    if key and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        # A list for each column, unless this is one sentence's tokens and tags.
        if 2 * sum(isinstance(cell, list) or " " in str(cell) for cell in whole[key]) > len(whole[key]):
            return [dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)]
    elif isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        with suppress(TypeError, ValueError):
            return [dict(zip(map(str, whole["columns"]), row, strict=True)) for row in whole["data"]]
    elif (
        key is None
        and not whole.keys() & {"id", "custom_id"}
        and not isinstance(whole.get("data"), (dict, str))
    ):
        lists = [part for part in parts if isinstance(part, list) and any(map(_is_record, part[:5]))]
        return lists[0] if len(lists) == 1 else []
    return []


def _is_record(value: Any) -> bool:
    value = _as_native(value)
    return isinstance(value, dict) and any(role_of(key) in _TEXT_ROLES for key in value)


def _table(opened: OpenFile) -> list[Entry]:
    """The rows of a table whose cells hold lists of tokens or labels, or of Label Studio's CSV."""
    if not re.search(r"[\[{]|annotation_id", opened.text[:100_000]):
        return []
    dialect = opened.once(find_dialect)
    if dialect is None or dialect.header is None:
        return []
    names = opened.options.columns or [cell.strip() for cell in dialect.header.cells]
    nested, of_labels = set(), {"annotation_id", "annotator"} <= set(names)
    for index, name in enumerate(names):
        cells = [row[index] for row in dialect.sample if "".join(row[index : index + 1]).strip()]
        values = [value for cell in cells if (value := literal(cell)) is not None]
        if 2 * len(values) > len(cells):
            nested.add(name)
            of_labels |= role_of(name) in (*_TEXT_ROLES, "tag") and any(values)
        shape = shape_of(values if name in nested else cells)
        of_labels |= shape in (Shape.ENTITY_TAGS, Shape.SPANS, Shape.QUOTES)
    if not of_labels and (len(nested) < 2 or "tag" in map(role_of, names)):  # else annotators' classes
        return []
    opened.findings.note("Each row of the table was read as a JSON record")
    names, rows = read_table(dialect, opened)
    entries = []
    for row in (row for row in rows if row.filled):
        values = [
            literal(cell) if name in nested else cell or None
            for name, cell in zip(names, row.cells, strict=True)
        ]
        # A cell that does not parse stays text, which the format refuses.
        fields = zip(names, values, row.cells, strict=True)
        record = {name: cell or None if value is None else value for name, value, cell in fields if name}
        entries.append(Entry(opened.at(row.line), record))
    return entries


def _json(opened: OpenFile) -> Iterator[Entry]:
    """The values of JSON Lines, of one array, or of indented objects."""
    text = opened.text
    in_array = bool(_ARRAY.match(text))
    position = text.index("[") + 1 if in_array else 0
    one_line = in_array and "\n" not in text.strip()
    line, counted, number = 1, 0, 0
    while True:
        position = _GAP.match(text, position).end()  # type: ignore[union-attr]
        breaks = text.count("\n", counted, position)
        line, counted, where = line + breaks, position, opened.at(line + breaks)
        if in_array and text.startswith("]", position):
            position, in_array = position + 1, False
            continue
        if position == len(text):
            if in_array:
                raise Unusable("broken JSON", where, "the array has no closing ]. Is the file cut short?")
            return
        number += 1
        place = f"{where} (record {number})" if one_line or (number > 1 and not breaks) else where
        try:
            value, end = _DECODER.raw_decode(text, position)
            if _ESCAPED_SURROGATE.search(text, position, end):
                value = _without_surrogates(value, where, opened)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep or too large").removesuffix(" at")
            message = f"this is not valid JSON ({cause}). Mend it, or export again."
            if in_array or text.startswith("{\n", position):
                raise Unusable("broken JSON", opened.at(getattr(error, "lineno", line)), message) from None
            # In JSON Lines the fault is in this line, even if the parser only noticed in the next.
            value, end = Unusable("broken JSON", where, message), text.find("\n", position)
        yield Entry(place, value)
        position = len(text) if end < 0 else end


def _without_surrogates(value: Any, where: str, opened: OpenFile) -> Any:
    text, count = _SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
    if count:
        opened.findings.warn("half a character", where, "half of a surrogate pair was read as U+FFFD.")
    return json.loads(text) if count else value
