"""The entities that a language model's answer quotes, in any of the shapes that models give them."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Optional

from allennlp_multisource.corpus.formats.json_values import QUOTED, TYPES, is_strings
from allennlp_multisource.corpus.formats.replies import answer_in, json_in
from allennlp_multisource.corpus.guessing.names import ENTITY_KEYS
from allennlp_multisource.corpus.labels.spellings import UNTYPED

_WRAPPERS = (*ENTITY_KEYS, "response", "message", "content", "output", "result", "answer")


class Quote(NamedTuple):
    """An entity as a model gives it: its words and its type, without offsets."""

    string: str
    type: str
    certain: bool = True
    """False for `["Ada", "PER"]` and `{"Ada": "PER"}`, which could be meant the other way round."""


def quotes(answer: Any) -> Optional[list[Quote]]:
    """Return the entities in a model's answer, or `None` if it cannot be understood.

    >>> quotes('Sure! ```json {"PER": ["Ada"]}```') == quotes([{"text": "Ada", "type": "PER"}])
    True
    """
    try:
        return list(_quotes(answer))
    except (ValueError, RecursionError):
        return None


def _quotes(value: Any, type: Optional[str] = None) -> Iterator[Quote]:
    """Yield the entities in any part of an answer. `type` is the key that this part lies under, if any.

    Raises `ValueError` for a part that is no list of entities.
    """
    value = answer_in(value)
    if isinstance(value, str):
        value = json_in(value)
    if isinstance(value, list):
        for item in value:
            if isinstance(item, (str, int, float)):
                yield Quote(str(item), type or UNTYPED)
            elif is_strings(item) and len(item) == 2:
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
    """Yield the entities in an object: a wrapper around them, one entity, or a map of types or strings.

    These look like `{"entities": [...]}`, `{"text": "Ada", "type": "PER"}`, `{"PER": ["Ada"]}` and `{"Ada":
    "PER"}`. `type` comes from an enclosing key. Raises `ValueError` for an entity without any type.
    """
    fields = {key.lower().replace(" ", "_"): part for key, part in value.items() if isinstance(part, str)}
    quoted = next((key for key in QUOTED if key in fields), None)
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
