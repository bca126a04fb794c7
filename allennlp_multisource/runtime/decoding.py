"""The one path from texts to tag ids: cut them into windows, have a model score those, and join the parts."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, Optional, Protocol

import numpy as np
from numpy import ndarray

from .batching import BatchLimit
from .windows import Windowing, Windows

SourceWeights = dict[str, float]


class TagScores(Protocol):
    """A CRF's scores for a batch of windows, and what follows from them. NumPy or the kernels work it out."""

    @property
    def path(self) -> ndarray:
        """The best tag ids, of shape (windows, length), -1 at padding."""

    @property
    def source_weights(self) -> Sequence[SourceWeights]:
        """Each window's attention on the sources. A model without attention may give none."""

    def marginals(self) -> ndarray:
        """Each tag's probability, of shape (windows, length, tags)."""

    def span_probabilities(self, spans: ndarray, continuation: Sequence[int]) -> Sequence[float]:
        """Return, for each row of (window, start, end), the probability of exactly that span of the path.

        `continuation` has, for each tag, the tag that would make a span that ends in it longer, or -1.
        """


Measure = Callable[[TagScores], ndarray]
"""A number for each position of a batch, of shape (windows, length)."""


class BestTags(NamedTuple):
    """The result of `best_tags`, for all texts end to end."""

    path: ndarray  # (positions,)
    measured: ndarray  # (positions,), or empty without a measure
    source_weights: dict[int, SourceWeights]
    """By text: the mean over its windows."""


def chance_of_error(scores: TagScores) -> ndarray:
    """Return, for each position, the probability that even its likeliest tag is wrong."""
    return 1 - scores.marginals().max(2)


def best_tags(
    bounds: ndarray,
    score: Callable[[Windows], TagScores],
    windowing: Windowing,
    limit: BatchLimit,
    measure: Optional[Measure] = None,
    text_numbers: Sequence[int] = (),
) -> BestTags:
    """Tag texts of any length, which lie end to end.

    Args:
        bounds: Text `i` has the positions `bounds[i]` to `bounds[i + 1]`.
        score: Runs the network on a batch of windows.
        windowing: Cuts the texts into windows.
        limit: How large a batch may be.
        measure: Gives a number for each position, such as a confidence.
        text_numbers: If the texts are sentences of longer ones, the number of each one's longer text. Source
            weights are then averaged over that.
    """
    path, measured = np.empty(bounds[-1], np.int64), np.empty(bounds[-1] if measure else 0)
    weights: defaultdict[int, list[SourceWeights]] = defaultdict(list)
    waiting = windowing.first(bounds)
    while len(waiting.text):
        following = []
        for batch in map(waiting.take, limit.batches(waiting.lengths)):
            scores = score(batch)
            batch, more = windowing.advance(bounds, batch, scores.path)
            following.append(more)
            places = batch.places  # (windows, length)
            kept = (places >= batch.kept_start[:, None]) & (places < batch.kept_end[:, None])
            path[places[kept]] = scores.path[kept]
            if measure:
                measured[places[kept]] = measure(scores)[kept]
            for own, text in zip(scores.source_weights, batch.text.tolist(), strict=False):
                weights[text_numbers[text] if text_numbers else text].append(own)
        waiting = Windows.joined(following)
    return BestTags(path, measured, {text: _mean(parts) for text, parts in weights.items()})


def _mean(parts: list[SourceWeights]) -> SourceWeights:
    """Return each source's mean weight over a text's windows."""
    if len(parts) == 1:
        return parts[0]
    return {name: sum(part[name] for part in parts) / len(parts) for name in parts[0]}
