"""Whether a column holds labels, and of what shape, judged by its values rather than its name."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import islice
from typing import Any, Optional

from allennlp_multisource.corpus.formats.json_values import spans_in
from allennlp_multisource.corpus.formats.quotes import quotes
from allennlp_multisource.corpus.guessing.thresholds import SAMPLE_CELLS, SOME_ENTITIES, most
from allennlp_multisource.corpus.labels.spellings import UNTYPED, entity_tag


class Shape(Enum):
    """What the cells of a column are."""

    ENTITY_TAGS = auto()
    """A list such as `["B-PER", "O"]`."""
    SPANS = auto()
    """Spans with offsets."""
    QUOTES = auto()
    """Entities as strings with a type, or a model's reply that holds such."""
    LIST = auto()
    OBJECT = auto()
    SCALAR = auto()


def shape_of(values: Iterable[Any]) -> Optional[Shape]:
    """Return the commonest shape among a column's first filled cells, or `None` if it has none.

    Spans and quotes win even as a minority, since the other cells may be answers that found no entity.
    """
    shapes = Counter(map(_shape, islice((value for value in values if value or value == 0), SAMPLE_CELLS)))
    for shape in (Shape.SPANS, Shape.QUOTES):
        if shapes[shape] > SOME_ENTITIES * shapes.total():
            return shape
    return shapes.most_common(1)[0][0] if shapes else None


def _shape(value: Any) -> Shape:
    if spans_in(value):
        return Shape.SPANS
    if isinstance(value, list) and most(entity_tag(tag) for tag in value if isinstance(tag, str)):
        return Shape.ENTITY_TAGS
    inner = value.get("entities") if isinstance(value, dict) else value
    nested = isinstance(inner, str) or (isinstance(inner, list) and inner and isinstance(inner[0], dict))
    found = quotes(inner) if nested else None
    if any(quote.type != UNTYPED and (quote.certain or isinstance(value, str)) for quote in found or ()):
        return Shape.QUOTES
    if isinstance(value, dict):
        return Shape.OBJECT
    return Shape.LIST if isinstance(value, list) else Shape.SCALAR


def are_vectors(values: Sequence[Any]) -> bool:
    """Whether the lists among some cells have a place for each annotator or class, as `[1, 0, 0]` has.

    The other kind of list is a set of classes. That repeats no value, has no fractions, and is not always
    just 0 and 1.
    """
    lists = [value for value in values if isinstance(value, list) and value]
    is_no_set = any(len(set(map(str, each))) < len(each) or float in map(type, each[1:]) for each in lists)
    return is_no_set or {tuple(sorted(map(str, each))) for each in lists} == {("0", "1")}
