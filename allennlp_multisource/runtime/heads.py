"""From the span head's outputs to spans that may nest or overlap.

The span head gives each word, for each type, the logits of starting, ending and lying inside a span, and two
vectors. The logit of the span from word i to word j is

    log p(start at i) + log p(end at j) + sum over i <= k <= j of log p(inside at k) + query_i . key_j + 2

so a span may have any length. A long text is read in windows, which keeps memory linear in its length.
"""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Optional

import numpy as np
from numpy import ndarray

from .batching import BatchLimit
from .requests import Request
from .results import Prediction
from .schemes import TokenSpan
from .tagging import Sentence, WordModel, found_spans
from .windows import Overlapping

SPAN_BIAS = 2.0
_UNLIKELY_EDGE = -7.0
"""A word whose log probability of being an edge is lower is not tried as one."""
_LEAST_LOGIT = np.log(0.02 / 0.98)
"""That of a chance of 2%, below which a span is plainly false."""
_WORDS_A_BATCH = 2048

Chances = dict[TokenSpan, float]


def span_chances(outputs: ndarray, types: Sequence[str]) -> Chances:
    """Return the probability of each span that is not plainly false, by the formula at the top.

    `outputs` are the head's for one window, of shape (words, width). Each row has three logits for each of
    the `types`, then the word's query, and then its key.
    """
    count = len(types)
    by_word = -np.logaddexp(0, -outputs[:, : 3 * count])
    start, end, inside = (by_word[:, place::3] for place in range(3))  # each (words, types)
    query, key = np.split(outputs[:, 3 * count :], 2, axis=1)
    total = np.cumsum(inside, axis=0)
    chances: Chances = {}
    for kind in np.flatnonzero((start > _UNLIKELY_EDGE).any(axis=0)).tolist():
        first, last = (np.flatnonzero(each[:, kind] > _UNLIKELY_EDGE) for each in (start, end))
        opening, closing = (start + inside - total)[first, kind], (end + total)[last, kind]
        logits = opening[:, None] + closing + query[first] @ key[last].T + SPAN_BIAS  # (firsts, lasts)
        rows, columns = np.nonzero((logits > _LEAST_LOGIT) & (first[:, None] <= last))
        found = 1 / (1 + np.exp(-logits[rows, columns]))
        spans = map(TokenSpan, first[rows].tolist(), (last[columns] + 1).tolist(), repeat(types[kind]))
        chances.update(zip(spans, found.tolist(), strict=True))
    return chances


def best_spans(chances: Chances, threshold: float) -> list[TokenSpan]:
    """Take the spans above a threshold, the likeliest first, but none that crosses another of its type.

    Two spans cross if one starts or ends inside the other and reaches out of it. So only the places inside a
    span are looked at, and the time is linear in the length of the text.
    """
    kept = []
    # By type and place: how far the kept spans that start there reach, and those that end there.
    last_end: dict[tuple[str, int], int] = {}
    first_start: dict[tuple[str, int], int] = {}
    for span in sorted(chances, key=chances.__getitem__, reverse=True):
        if chances[span] <= threshold:
            break
        start, end, label = span
        inside = [(label, place) for place in range(start + 1, end)]
        if all(last_end.get(key, end) <= end and first_start.get(key, start) >= start for key in inside):
            kept.append(span)
            last_end[label, start] = max(end, last_end.get((label, start), end))
            first_start[label, end] = min(start, first_start.get((label, end), start))
    return sorted(kept)


class SpanFinder(WordModel):
    """Gives a text's `words`, and `spans` that may overlap, each with its offsets and its probability."""

    is_flat = False

    def _predict(self, requests: Sequence[Request], domain: Optional[str]) -> list[Prediction]:
        (threshold,) = self.network.manifest["thresholds"]
        predictions: list[Prediction] = []
        for sentence, chances in self._chances(requests):
            best = best_spans(chances, threshold)
            spans = [(span.label, span.start, span.end, chances[span]) for span in best]
            predictions.append({"words": sentence.words, "spans": found_spans(sentence, spans)})
        return predictions

    def _doubt(self, requests: Sequence[Request], domain: Optional[str]) -> list[ndarray]:
        """Return, for each word, the chance that the model is wrong about some span that holds it."""
        results = []
        for sentence, chances in self._chances(requests):
            doubt = np.zeros(len(sentence.words))
            for (start, end, _), chance in chances.items():
                doubt[start:end] += min(chance, 1 - chance)
            results.append(doubt.clip(0, 1))
        return results

    def _chances(self, requests: Sequence[Request]) -> Iterator[tuple[Sentence, Chances]]:
        """Return each text's words, with the probabilities of its spans.

        A span counts in the window where it starts, so a window needs room after its kept part for a long
        span, and only a little context before it.
        """
        layout, types = self._laid_out(requests), [tag.removeprefix("B-") for tag in self.space.tags]
        windows = Overlapping(self.window, before=self.window // 16).first(layout.sentence_bounds)
        chances: list[Chances] = [{} for _ in layout.texts]
        for batch in map(windows.take, BatchLimit(self.batch_size, _WORDS_A_BATCH).batches(windows.lengths)):
            inputs = self.network.index(layout.words_in(batch))
            outputs = self.network.head_outputs(inputs)  # (windows, words, width)
            for own, sentence, first, last, kept_start, kept_end in zip(outputs, *batch, strict=True):
                number = layout.text_numbers[sentence]
                shift = int(first - layout.text_bounds[number])
                for (start, end, label), chance in span_chances(own[: last - first], types).items():
                    if kept_start <= first + start < kept_end:
                        chances[number][TokenSpan(start + shift, end + shift, label)] = chance
        return zip(layout.texts, chances, strict=True)
