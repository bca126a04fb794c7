"""Whether a field holds labels, and of what shape, judged by its values rather than its name."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import islice
from typing import Any, NamedTuple, Optional

from allennlp_multisource.corpus.formats.json_values import (
    STARTS,
    TYPES,
    first_of,
    is_strings,
    literal,
    offset_pair,
)
from allennlp_multisource.corpus.formats.replies import answer_in
from allennlp_multisource.corpus.labels.spellings import UNTYPED, entity_tag

ENTITY_KEYS = ("entities", "named_entities", "ents", "ner", "extractions", "mentions")
_WRAPPERS = (*ENTITY_KEYS, "response", "message", "content", "output", "result", "answer")
_QUOTED = ("text", "entity_text", "mention", "span", "word", "phrase", "quote", "string", "name", "value")
_FENCED = re.compile(r"```\w*(.*?)```", re.S)


class Shape(Enum):
    ENTITY_TAGS = auto()
    """A list such as `["B-PER", "O"]`."""
    SPANS = auto()
    """A list of spans with offsets."""
    QUOTES = auto()
    """Entities as strings with a type, or a model's reply that holds such."""
    LIST = auto()
    OBJECT = auto()
    SCALAR = auto()


class Quote(NamedTuple):
    string: str
    type: str
    certain: bool = True
    """False for `["Ada", "PER"]` and `{"Ada": "PER"}`, which could be meant the other way round."""


def shape_of(values: Iterable[Any]) -> Optional[Shape]:
    """The shape of a field's first values that hold anything. Entities in some of them decide."""
    shapes = Counter(map(_shape, islice((value for value in values if value or value == 0), 100)))
    for shape in (Shape.SPANS, Shape.QUOTES):
        if 5 * shapes[shape] > shapes.total():
            return shape
    return shapes.most_common(1)[0][0] if shapes else None


def _shape(value: Any) -> Shape:
    if isinstance(value, dict) and isinstance(value.get("entities"), list) and value["entities"]:
        return _shape(value["entities"])
    if isinstance(value, list):
        first = value[0]
        if isinstance(first, dict) and (
            first_of(first, *STARTS) is not None or "points" in first or offset_pair(first)
        ):
            return Shape.SPANS if first_of(first, *TYPES) is not None else Shape.LIST
        if isinstance(first, list) and len(first) == 3 and not any(isinstance(n, str) for n in first[:2]):
            return Shape.SPANS
        tags = [tag for tag in value if isinstance(tag, str)]
        if tags and 2 * sum(entity_tag(tag) is not None for tag in tags) > len(tags):
            return Shape.ENTITY_TAGS
    nested = isinstance(value, str) or (isinstance(value, list) and isinstance(value[0], dict))
    found = quotes(value) if nested else None
    if any(quote.type != UNTYPED and (quote.certain or isinstance(value, str)) for quote in found or ()):
        return Shape.QUOTES
    return (
        Shape.LIST if isinstance(value, list) else Shape.OBJECT if isinstance(value, dict) else Shape.SCALAR
    )


def quotes(answer: Any) -> Optional[list[Quote]]:
    """The entities in a model's answer, or `None` if it cannot be understood.

    >>> quotes('Sure! ```json {"PER": ["Ada"]}```') == quotes([{"text": "Ada", "type": "PER"}])
    True
    """
    try:
        return list(_quotes(answer))
    except (ValueError, RecursionError):
        return None


def _quotes(value: Any, type: Optional[str] = None) -> Iterator[Quote]:
    value = answer_in(value)
    if isinstance(value, str):
        reply = [value, *_FENCED.findall(value)][-1]
        brackets = re.search(r"[\[{].*", reply[: max(reply.rfind("]"), reply.rfind("}")) + 1], re.S)
        value = brackets and literal(brackets[0])
        if value is None and brackets:  # an object a line
            value = literal(f"[{brackets[0]}]")
    if isinstance(value, list):
        for item in value:
            if isinstance(item, (str, int, float)):
                yield Quote(str(item), type or UNTYPED)
            elif isinstance(item, list) and len(item) == 2 and all(isinstance(part, str) for part in item):
                yield Quote(item[0], item[1], certain=False)
            elif isinstance(item, dict):
                yield from _quotes(item, type)
            else:
                raise ValueError(item)
    elif isinstance(value, dict):
        yield from _from_object(value, type)
    else:
        raise ValueError(value)


def _from_object(value: dict[str, Any], type: Optional[str]) -> Iterator[Quote]:
    fields = {key.lower().replace(" ", "_"): part for key, part in value.items() if isinstance(part, str)}
    quoted = next((key for key in (*_QUOTED, "entity_name", "entity") if key in fields), None)
    type = next((fields[key] for key in TYPES if key in fields and key != quoted), type)
    wrappers = (key for key in _WRAPPERS if key in value)
    inner = next((key for key in wrappers if key in ENTITY_KEYS or not is_strings(value[key])), None)
    if inner is not None and (inner in ENTITY_KEYS or not (quoted and type)):
        yield from _quotes(value[inner], type if inner in ENTITY_KEYS else None)
    elif quoted and type:
        yield Quote(fields[quoted], type)
    elif quoted:
        raise ValueError(value)
    else:
        for key, part in value.items():
            if isinstance(part, str):
                yield Quote(key, part, certain=False)
            elif part is not None:
                yield from _quotes(part, key)
