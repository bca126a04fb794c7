"""Read names, numbers, spans and classes out of JSON, whose values may have any type.

A value of the wrong type raises `Unusable`. In these functions `what` is the value's name in that message,
and `where` is its `file:line`.
"""

import ast
import json
import re
import warnings
from contextlib import suppress
from sys import intern
from typing import Any, Optional, TypeGuard

from allennlp_multisource.documents.findings import Unusable, shown
from allennlp_multisource.documents.model import Details, Span

Object = dict[str, Any]

_STARTS = (
    "start",
    "start_offset",
    "startOffset",
    "start_char",
    "start_idx",
    "start_index",
    "start_pos",
    "begin",
)
_ENDS = ("end", "end_offset", "endOffset", "end_char", "end_idx", "end_index", "end_pos")
QUOTED = (
    "text",
    "entity_text",
    "mention",
    "span",
    "word",
    "phrase",
    "quote",
    "string",
    "name",
    "value",
    "entity_name",
    "entity",
)
"""The keys under which a span's object may repeat the marked words."""
_WRAPPER = re.compile(r"entit|spans?$|annotations?$")
TYPES = ("label", "type", "entity_type", "entity_group", "category", "class", "tag", "labels", "entity")
"""The keys under which it may have its label."""
_ABOUT_SPANS = frozenset(_STARTS + _ENDS).union(
    "text id index confidence score prob sources token_start token_end answer source input_hash pattern "  # noqa: SIM905
    "user annotator worker document created_at updated_at".split()
)
"""The keys of a span that a format or a tool defines. Any other is an attribute."""
_NAMES = {str: "text", list: "a list", dict: "an object", int: "a whole number"}
_PIECE = re.compile(
    r"""np\.\w+(\()|('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[-\w.]+|[\]}])(\s+(?=[-\w'"\[{]))?""", re.S
)
_WORDS = {"null": "None", "nan": "None", "NaN": "None", "true": "True", "false": "False"}


def literal(text: str) -> Any:
    """Return the list or the object that a text spells as JSON, Python or NumPy prints it, or else `None`.

    >>> literal("['Ada' 'left']"), literal('[("Ada", nan)]'), literal("[laughs]")
    (['Ada', 'left'], [['Ada', None]], None)
    """
    if text.lstrip()[:1] not in ("[", "{"):
        return None
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        # NumPy leaves out the commas, without which Python would join neighbouring strings.
        source = _PIECE.sub(_respelled, text.strip())
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd escapes
            return json.loads(json.dumps(ast.literal_eval(source)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _respelled(piece: re.Match[str]) -> str:
    """Return a piece of such a text as Python writes it, with a comma if another value follows."""
    return piece[1] or _WORDS.get(piece[2], piece[2]) + "," * bool(piece[3])


def expect(value: Any, kind: type, what: str, where: str) -> Any:
    """Return a value if it is of the type `kind`. True and false do not count as numbers."""
    if not isinstance(value, kind) or isinstance(value, bool):
        found = "is missing" if value is None else f"is {shown(value)}"
        raise Unusable(
            "wrong JSON value", where, f"{what} must be {_NAMES[kind]}, but {found}. Mend the record."
        )
    return value


class JsonObject(Object):
    """An object that knows its place, so that its values can be checked as they are taken out.

    Args:
        where: The record's `file:line`.
        path: The keys that lead from the record to this object, as `annotations.result.` does.
    """

    def __init__(self, content: Object, where: str, path: str = "") -> None:
        super().__init__(content)
        self.where, self.path = where, path

    def required(self, key: str, kind: type) -> Any:
        """Return a value that must be there, and be of the type `kind`."""
        return expect(self.get(key), kind, f"`{self.path}{key}`", self.where)

    def optional(self, key: str, kind: type) -> Any:
        """Return a value of the type `kind`, which is an empty one if the key is absent or empty."""
        return self.required(key, kind) if self.get(key) else kind()

    def objects(self, key: str) -> list["JsonObject"]:
        """Return the objects in a list, which may be absent or null."""
        items, path = [] if self.get(key) is None else self.required(key, list), self.path + key
        return [
            JsonObject(expect(each, dict, f"each item of `{path}`", self.where), self.where, f"{path}.")
            for each in items
        ]

    def name(self, *keys: str) -> Optional[str]:
        """Return the first of some keys' values as a label or an id."""
        return name(first_of(self, *keys), f"`{self.path}{keys[0]}`", self.where)


def name(value: Any, what: str, where: str) -> Optional[str]:
    """Return a label or an id as text, even if it is written as a number. Null and blank text give `None`."""
    if value is None or value != value:  # pandas writes NaN
        return None
    if isinstance(value, (int, float)):
        return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)
    return str(expect(value, str, what, where) if isinstance(value, (list, dict)) else value).strip() or None


def unwrapped(value: Any) -> Any:
    """Return the only item of a list of one, and any other value as it is."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def first_of(item: Object, *keys: str) -> Any:
    """Return the value of the first of some keys that is there and not null."""
    return next((item[key] for key in keys if item.get(key) is not None), None)


def record_id(task: Object, where: str, *otherwise: Any) -> Optional[str]:
    """Return the `record_id` that we wrote into a task for an annotation tool, or else the first other id."""
    holders = task, *map(task.get, ("data", "meta", "metadata"))
    ours = [holder.get("record_id") for holder in holders if isinstance(holder, dict)]
    return name(next((id for id in (*ours, *otherwise) if id is not None), None), "`id`", where)


def whole_number(value: Any, what: str, where: str) -> int:
    """Return a whole number, which a spreadsheet or pandas may have written as `"3"` or `3.0`."""
    if isinstance(value, str) and re.fullmatch(r"\s*\d{1,12}(\.\d*)?([eE]\+?\d\d?)?\s*", value):
        value = float(value)
    return expect(int(value) if isinstance(value, float) and value.is_integer() else value, int, what, where)


def offset_pair(span: Object) -> Optional[list[int]]:
    """Return a span's start and end if it gives them as a pair, as in `{"offset": [0, 3]}`."""
    pairs = [each for each in span.values() if isinstance(each, list) and list(map(type, each)) == [int, int]]
    return pairs[0] if len(pairs) == 1 and first_of(span, *_STARTS) is None else None


def spans_in(value: Any) -> Optional[list[Any]]:
    """Return the spans that a cell holds, in a form that `mark` takes, or `None` if it holds something else.

    They may lie under a key such as `entities`, have a list for each field, or be grouped by type and text.

    >>> spans_in({"entities": {"start": [0], "end": [3], "label": ["PER"]}})
    [{'start': 0, 'end': 3, 'label': 'PER'}]
    >>> spans_in({"PER": {"Ada": [[0, 2]]}})
    [{'start': 0, 'end': 3, 'label': 'PER', 'text': 'Ada'}]
    """
    if isinstance(value, list):
        if not value or _is_span(value[0]):
            return value
        value = unwrapped(value)
    if not isinstance(value, dict):
        return None
    if wrappers := [key for key in value if _WRAPPER.search(key)]:
        return spans_in(value[wrappers[0]])
    with suppress(TypeError, ValueError, AttributeError):
        if isinstance(first_of(value, *_STARTS), list):
            return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
        return [  # the quoted text shows whether the end is inclusive
            {"start": start, "end": end + (end - start < len(quote)), "label": label, "text": quote}
            for label, places in value.items()
            for quote, pairs in places.items()
            for start, end in pairs
        ]
    return None


def _is_span(value: Any) -> bool:
    """Whether a value is meant as a span. `mark` checks it properly."""
    if isinstance(value, dict):
        return bool(first_of(value, *_STARTS) is not None or "points" in value or offset_pair(value))
    return isinstance(value, Span) or (
        isinstance(value, list) and len(value) == 3 and not isinstance(value[0], str)
    )


def mark(value: Any, where: str, details: Optional[Details] = None) -> Span:
    """Return a span that is written as `[start, end, label]` or as an object.

    An object's further keys are the span's attributes. They are added to `details`, if it has those already.
    """
    if type(value) is list and len(value) == 3:
        start, end, label = value
        if type(start) is type(end) is int and type(label) is str and (label := label.strip()):
            return Span(start, end, intern(label), where)  # most spans are like this, so it is kept quick
        value = {"start": start, "end": end, "label": label}
    elif isinstance(value, Span):
        return value
    elif isinstance(value, dict) and (pair := offset_pair(value)):
        value = {**value, "start": pair[0], "end": pair[1]}
    if not isinstance(value, dict) or first_of(value, *_STARTS) is None:
        message = (
            f'{shown(value)} is not a span. Write [0, 3, "PER"] or {{"start": 0, "end": 3, "label": "PER"}}, '
            "or name another key with --label-field."
        )
        raise Unusable("wrong JSON value", where, message)
    start = whole_number(first_of(value, *_STARTS), "a span's start", where)
    end = whole_number(first_of(value, *_ENDS), "a span's end", where)
    label = name(unwrapped(first_of(value, *TYPES)), "a span's label", where)
    label = expect(label, str, "a span's label", where)
    quote = value.get("text")
    if quote is None:  # a string that is one longer than the span shows that its end is inclusive
        others = (each for key in QUOTED if isinstance(each := value.get(key), str) and each != label)
        quote = next((each for each in others if len(each) == end - start + 1), None)
    span = Span(
        start, end, label, where, quote if isinstance(quote, str) else None, *evidence(value), details
    )
    for key, each in value.items():
        if key not in _ABOUT_SPANS and each is not None and not _repeats(span, key, each):
            span.details = span.details or Details()
            span.details.attributes[key] = each
    return span


def _repeats(span: Span, key: str, value: Any) -> bool:
    """Whether a key of a span's object only gives its place, its label or its words again."""
    is_label = str(value).strip() in (span.label, str([span.label]), "span")  # Prodigy has "type": "span"
    is_quote = isinstance(value, str) and abs(len(value) - (span.end - span.start)) <= 1
    return value == [span.start, span.end] or (key in TYPES and is_label) or (key in QUOTED and is_quote)


def evidence(value: Object) -> tuple[Optional[float], Optional[list[str]]]:
    """Return the confidence and the sources that a consensus gave to a span or a relation."""
    confidence, sources = value.get("confidence"), value.get("sources")
    return confidence if type(confidence) in (int, float) else None, sources if is_strings(sources) else None


def is_strings(value: Any) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def is_scores(value: Object) -> bool:
    """Whether an object has a score from 0 to 1, or a tick, for each class."""
    return all(
        each in ("true", None) or (isinstance(each, (int, float)) and 0 <= each <= 1)
        for each in value.values()
    )


def classes(value: Any, where: str) -> frozenset[str]:
    """Return a document's classes, from one name, a list of names, or spaCy's score for each class.

    A score above a half chooses its class. A lone class that is not chosen gives `NOT_` and its name.
    """
    if isinstance(value, dict):
        if not is_scores(value):
            message = (
                f"{shown(value)} is no class. Name the key that holds the labels, as in --label-field a.b."
            )
            raise Unusable("wrong JSON value", where, message)
        chosen = [key for key, score in value.items() if score == "true" or (score or 0) > 0.5]
        value = [f"NOT_{key}" for key in value] if len(value) == 1 and not chosen else chosen
    names = (name(each, "a class", where) for each in (value if isinstance(value, list) else [value]))
    return frozenset(filter(None, names))
