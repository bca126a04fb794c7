"""The records of a JSON file as a table, whether it has one a line, one array, or a Python list."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

from allennlp_multisource.corpus.formats.json_values import expect, is_strings, literal
from allennlp_multisource.corpus.guessing.names import role_of
from allennlp_multisource.corpus.guessing.thresholds import most
from allennlp_multisource.corpus.tables.table import Object, Table, objects_of
from allennlp_multisource.documents.findings import Findings, Unusable

_TEXT_ROLES = ("text", "token", "sentence")
_GAP = re.compile(r"[\s,\ufeff]*")
_PAIR = r'\[\s*"(?:[^"\\]|\\.)*"\s*,\s*\{'  # spaCy's ["text", {"entities": ...}]
_OPENING = re.compile(rf'\s*(\[\s*)?(\{{\s*["\'}}]|{_PAIR})|\s*\[\s*\]\s*$')
_ARRAY = re.compile(r'\s*\[(?!\s*")')
_PYTHON_LIST = re.compile(r"""\s*(?:\w+\s*=\s*)?(?=\[\s*(\(\s*['"]|\{\s*'))""")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def _with_shared_strings(item: Object) -> Object:
    """Keep one copy of each token and tag. A copy for each occurrence is most of a large file's memory."""
    for value in item.values():
        if type(value) is list and value and type(value[0]) is str:
            with suppress(TypeError):
                value[:] = map(sys.intern, value)
    return item


_DECODER = json.JSONDecoder(strict=False, object_hook=_with_shared_strings)


def starts_json(text: str) -> bool:
    """Whether a text begins as JSON records do, or as a Python list of records."""
    return bool(_OPENING.match(text) or _PYTHON_LIST.match(text)) or text[:9].strip() in ("[", "{")


def json_table(text: str, path: str, findings: Findings, first_line: int = 1) -> Table:
    """Return the records in `text` as a table with a column for each key. Broken ones go to `findings`.

    `first_line` is the line of the file at which `text` begins.
    """
    python = _PYTHON_LIST.match(text)
    listed = literal(text[python.end() :]) if python else None
    entries = [] if listed else list(_values(text, path, findings, first_line))
    if len(entries) == 1 and isinstance(entries[0][1], dict):
        listed = _records_within(entries[0][1])
    if listed:
        entries = [(f"1 (record {number})", value) for number, value in enumerate(listed, 1) if value]
    objects, lines = [], []
    for line, value in entries:
        with findings.one_record():
            objects.append(expect(as_record(value), dict, "each record", f"{path}:{line}"))
            lines.append(line)
    return Table.of_objects(path, "jsonl", objects, lines)


def as_record(value: Any) -> Any:
    """Return spaCy's `(text, {"entities": ...})` or GLiNER's record as a native one, and others unchanged."""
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
    """Return the records of a file that is one JSON object, or none if that object is itself the only record.

    It may have a record under each id, an object or a list for each column, `columns` beside `data`, or one
    list of records beside other keys. Most of these are arrangements of pandas' `to_json`.
    """
    parts = list(whole.values())
    key = next((key for key in whole if role_of(key) in _TEXT_ROLES), None)
    if parts and all(isinstance(part, dict) for part in parts) and not whole.keys() & {"data", "features"}:
        if key is None:  # a record for each id
            return [{"id": id, **record} for id, record in whole.items()]
        return [{name: column.get(row) for name, column in whole.items()} for row in whole[key]]
    if key and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        # A list for each column, unless this is one sentence's tokens and tags.
        if most(isinstance(cell, list) or " " in str(cell) for cell in whole[key]):
            return objects_of(whole)
    elif "columns" in whole:
        with suppress(TypeError, ValueError, KeyError):
            return [dict(zip(map(str, whole["columns"]), row, strict=True)) for row in whole["data"]]
    elif not (key or whole.keys() & {"id", "custom_id"} or isinstance(whole.get("data"), (dict, str))):
        lists = [part for part in parts if isinstance(part, list) and any(map(_is_record, part))]
        return lists[0] if len(lists) == 1 else []
    return []


def _is_record(value: Any) -> bool:
    """Whether a value is an object with a key for a text or for tokens."""
    value = as_record(value)
    return isinstance(value, dict) and any(role_of(key) in _TEXT_ROLES for key in value)


def _values(text: str, path: str, findings: Findings, line: int) -> Iterator[tuple[object, Any]]:
    """Yield the values of JSON Lines, of one array, or of indented objects, each after its line's number.

    Where values share a line, the number is followed by the record's. A broken line of JSON Lines is one bad
    record. Elsewhere nothing shows where the next value begins, so the whole file is `Unusable`.
    """
    in_array = bool(_ARRAY.match(text))
    position = text.index("[") + 1 if in_array else 0
    one_line = in_array and "\n" not in text.strip()
    counted, number = 0, 0
    while True:
        position = _GAP.match(text, position).end()  # type: ignore[union-attr]
        breaks = text.count("\n", counted, position)
        line, counted, where = line + breaks, position, f"{path}:{line + breaks}"
        if in_array and text.startswith("]", position):
            position, in_array = position + 1, False
            continue
        if position == len(text):
            if in_array:
                raise Unusable("broken JSON", where, "the array has no closing ]. Is the file cut short?")
            return
        number += 1
        try:
            value, end = _DECODER.raw_decode(text, position)
            if _ESCAPED_SURROGATE.search(text, position, end):
                value = _without_surrogates(value, where, findings)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep or too large").removesuffix(" at")
            message = f"this is not valid JSON ({cause}). Mend it, or export again."
            if in_array or text.startswith("{\n", position):
                raise Unusable("broken JSON", f"{path}:{getattr(error, 'lineno', line)}", message) from None
            # In JSON Lines the fault is in this line, even if the parser only noticed in the next.
            findings.bad_record("broken JSON", where, message)
            end = text.find("\n", position)
        else:
            yield f"{line} (record {number})" if one_line or (number > 1 and not breaks) else line, value
        position = len(text) if end < 0 else end


def _without_surrogates(value: Any, where: str, findings: Findings) -> Any:
    """Replace each half of a surrogate pair that stands alone, since no UTF-8 output could hold it."""
    text, count = _SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
    if count:
        findings.warn("half a character", where, "half of a surrogate pair was read as U+FFFD.")
    return json.loads(text) if count else value
