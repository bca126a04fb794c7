"""What a model is asked, checked: from strings, lists of tokens, dicts, tables and records."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Optional, Union

from ..errors import InputError
from .tokenizing import has_unspaced

BETWEEN_TEXTS = "\n\n"
"""What joins an item's several texts, where they are taken as one."""
_USUAL_FIELDS = ("text", "sentence", "tokens", "features")
_MISSING = ("None", "nan", "<NA>")
"""How the empty cells of data frames print."""


class Request(NamedTuple):
    """All that a model sees of an item. The user's other fields never get this far."""

    tokens: Optional[list[str]] = None
    text: Optional[str] = None
    offsets: Optional[list[tuple[int, int]]] = None
    features: Optional[dict[str, float]] = None
    texts: Union[Mapping[str, str], Sequence[str], None] = None
    """The item's several texts, by name or in order. `text` joins them."""

    @classmethod
    def of_record(cls, record: Any) -> "Request":
        """Return the text, tokens and features of a `Record`, without its labels."""
        texts = record.document and record.document.texts
        return cls(record.tokens, record.text, record.offsets, record.features, texts)

    @classmethod
    def of_texts(cls, cells: Iterable[Any]) -> "Request":
        """Return the request for an item with several texts, which may be a table's cells of any type."""
        texts = list(map(_as_text, cells))
        return cls(text=BETWEEN_TEXTS.join(texts), texts=texts)

    @classmethod
    def of_json(cls, inputs: Mapping[str, Any], text_fields: Sequence[str], classifies: bool) -> "Request":
        """Read an object with a model's `text_fields`, or else `features`, `tokens`, `sentence` or `text`."""
        if text_fields and inputs.keys() >= set(text_fields):
            return cls.of_texts(inputs[name] for name in text_fields)
        if classifies and "features" in inputs:
            return cls(features=_checked_features(inputs["features"]))
        if "tokens" in inputs:
            return cls(_checked_tokens(inputs["tokens"]))
        text = inputs.get("sentence", inputs.get("text"))
        if not isinstance(text, str):
            keys = " and ".join(f'"{name}"' for name in text_fields) or '"sentence" or "tokens"'
            raise InputError(f"expected an object with {keys}.")
        return cls(text=text)


def whole_text(item: Any) -> str:
    """Return the text of a request, a record or a document. Without one, tokens or features are joined."""
    return item.text or " ".join(item.tokens or item.features or ())


def _checked_tokens(tokens: Any) -> list[str]:
    """Return tokens as a new list, or raise `InputError` if they are not strings."""
    try:
        if not isinstance(tokens, (str, dict)):
            "".join(tokens)  # several times faster than asking of each whether it is a string
            return list(tokens)
    except TypeError:
        pass
    raise InputError('"tokens" must be a list of strings.')


def _checked_features(features: Any) -> dict[str, float]:
    if not isinstance(features, dict) or not all(
        isinstance(count, (int, float)) and math.isfinite(count) for count in features.values()
    ):
        raise InputError('"features" must map names to counts.')
    return features


def _as_text(cell: Any) -> str:
    """Return a table's cell as text. A number is written out, and a missing value is empty."""
    return "" if not isinstance(cell, str) and str(cell) in _MISSING else str(cell)


def requests_in(data: Any, fields: Sequence[str], takes_pairs: bool) -> list[Request]:
    """Return a request for each item of a list, or for each row of a table.

    Args:
        data: Strings, lists of tokens or dicts; or a table of pandas, Arrow, Polars or Hugging Face.
        fields: The keys or columns that hold the text. Without any, the one that plainly does is taken.
        takes_pairs: Whether an item that is a list or a tuple holds several texts, and not tokens.
    """
    items = _items_in(data)
    row_types = {kind for kind in set(map(type, items)) if issubclass(kind, Mapping)}
    if row_types and not fields:
        fields = [text_field_in([item for item in items if type(item) in row_types])]

    def request(item: Any) -> Request:
        if type(item) is list and not takes_pairs:
            return Request(_checked_tokens(item))
        if type(item) in row_types:
            if missing := [name for name in fields if name not in item]:
                raise _no_text(f"There is no field {missing[0]!r}", item)
            if len(fields) > 1:
                return Request.of_texts(item[name] for name in fields)
            item = item[fields[0]]
        if isinstance(item, str) or not isinstance(item, Iterable):
            return Request(text=_as_text(item))
        if isinstance(item, Mapping):
            return Request(features=_checked_features(item))
        return Request.of_texts(item) if takes_pairs else Request(_checked_tokens(list(item)))

    return list(map(request, items))


def _items_in(data: Any) -> list[Any]:
    """Return the items of a list or a column, or the rows of a table as dicts.

    Going through a data frame itself would give the names of its columns.
    """
    names = getattr(data, "column_names", getattr(data, "columns", None))
    if names is None:
        return data.to_pylist() if hasattr(data, "to_pylist") else list(data)
    columns = [_items_in(data[name]) for name in names]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def text_field_in(rows: Sequence[Mapping[Any, Any]]) -> Any:
    """Return the name of the field that holds the rows' text, or raise `InputError` if that is not clear.

    It is the field with a usual name such as `text`, else the only one of strings, else the only one of
    prose. The first hundred rows decide.
    """
    rows = rows[:100]
    by_name = {str(name).lower(): name for name in rows[0]}
    if usual := [by_name[name] for name in _USUAL_FIELDS if name in by_name]:
        return usual[0]
    strings = {name: [row[name] for row in rows if isinstance(row.get(name), str)] for name in rows[0]}
    found = [name for name, cells in strings.items() if cells]
    if len(found) > 1:
        found = [name for name in found if 2 * sum(map(_is_prose, strings[name])) > len(strings[name])]
    if len(found) != 1:
        raise _no_text("It is not clear which field holds the text", rows[0])
    return found[0]


def _is_prose(text: str) -> bool:
    return len(text.split()) > 2 or has_unspaced(text)


def _no_text(cause: str, row: Mapping[Any, Any]) -> InputError:
    return InputError(f"{cause}. Give `text_field`, choosing from: {', '.join(map(str, row))}.")
