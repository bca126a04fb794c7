"""What a model answers. These are plain dicts, ready for JSON."""

import json
from collections.abc import Mapping
from typing import Any, TypedDict


class FoundSpan(TypedDict):
    """A span that a model found. Ends are exclusive.

    `start` and `end` count code points, so that `text[start:end]` is the span. `token_start` and `token_end`
    count the prediction's `words`.
    """

    label: str
    text: str
    start: int
    end: int
    token_start: int
    token_end: int
    confidence: float
    """The probability of exactly this span with this type."""


class Prediction(TypedDict, total=False):
    """A model's answer for one item. Which keys it has depends on the model's task."""

    id: Any
    """The input's own, if it has one."""
    words: list[str]
    """From a tagger or a segmenter."""
    tags: list[str]
    """A tagger's tag for each word, or a segmenter's for each character that is not white space."""
    spans: list[FoundSpan]
    """From a tagger. One for overlapping spans gives no `tags`."""
    offsets: list[list[int]]
    """From a segmenter: the start and end of each word."""
    label: str
    """From a classifier."""
    labels: list[str]
    """From a classifier that gives several classes, in place of `label`."""
    probabilities: dict[str, float]
    """From a classifier: each class's."""
    source_weights: dict[str, float]
    """From ConNet: its attention on each annotator or domain."""


def with_id(prediction: Prediction, given: Any) -> Prediction:
    """Return the prediction after its input's id, if that has one."""
    return prediction if given is None else {"id": given, **prediction}


def json_line(answer: Mapping[str, object]) -> str:
    # Half a surrogate pair is legal in JSON but cannot be written as UTF-8, so it stays escaped.
    """Return an answer as one line of JSON, without a line end."""
    return json.dumps(answer, ensure_ascii=False, default=str).encode(errors="backslashreplace").decode()
