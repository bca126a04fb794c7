"""From text to words, and from a tagger's scores to spans."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Optional, Union

import numpy as np
from numpy import ndarray

from .decoding import BatchLimit, BestTags, Measure, TagScores, best_tags, chance_of_error
from .results import FoundSpan, Prediction
from .schemes import Scheme
from .spans import SpanReader
from .tokenizing import Offsets, characters, sentence_starts, tokenize, wrapped_lines
from .windows import BetweenSpans, Windows

ScoreSentences = Callable[[list[list[str]]], TagScores]


class Sentence(NamedTuple):
    """Words, with their offsets in `text`. Without those, the text is the words joined by spaces."""

    words: list[str]
    text: Optional[str] = None
    offsets: Optional[Offsets] = None

    @classmethod
    def of(cls, text: str, scheme: Scheme, language: str) -> "Sentence":
        offsets = characters(text) if scheme is Scheme.BIES else tokenize(text, language)
        return cls([text[start:end] for start, end in offsets], text, offsets)

    def located(self) -> tuple[str, Callable[[int], tuple[int, int]]]:
        """The text that offsets refer to, and a function from a word's number to its offsets."""
        if self.text is not None and self.offsets is not None:
            return self.text, self.offsets.__getitem__
        before = [0, *accumulate(map(len, self.words))]
        return " ".join(self.words), lambda index: (before[index] + index, before[index + 1] + index)


Text = Union[str, Sentence]
"""A string is split into words and sentences. Words that are given are one sentence."""


def text_of(request: Any) -> Text:
    """Of a record, or of anything else with the fields of a `Request`."""
    if request.tokens is None:
        return request.text or ""
    return Sentence(request.tokens, request.text, request.offsets)


class Splitting(NamedTuple):
    """How raw text becomes words and sentences."""

    scheme: Scheme
    language: str
    whole_up_to: int = 0
    """A text of no more words than this is one sentence."""

    def split(self, text: str) -> tuple[Sentence, list[int]]:
        """The text's words, and those of them that begin a sentence, but for the first."""
        whole = Sentence.of(text, self.scheme, self.language)
        return whole, self.cuts(text, whole.offsets or [])

    def cuts(self, text: str, offsets: Offsets) -> list[int]:
        starts = sentence_starts(text, offsets, self.language) if len(offsets) > self.whole_up_to else ()
        wrapped = set(wrapped_lines(text)) if starts and "\n" in text else ()
        return sorted(start for start in starts if offsets[start][0] not in wrapped)


class Tagging:
    """Tags texts of any length, a sentence at a time, with a model that reads at most `window` words."""

    def __init__(self, splitting: Splitting, tags: list[str], window: int, limit: BatchLimit) -> None:
        scheme, self.splitting = splitting.scheme, splitting
        self.reader, self.window, self.limit = SpanReader(scheme, tags), window, limit
        self._names = np.array(tags, object)
        longer = [f"I-{tag[2:]}" if scheme is Scheme.BIO else None for tag in tags]
        self._continuation = [tags.index(tag) if tag in tags else -1 for tag in longer]

    def predict(self, texts: Sequence[Text], score: ScoreSentences) -> list[Prediction]:
        sentences, bounds, best = self._best_tags(texts, score, self._span_confidences)
        owners, starts, sizes, kinds = self.reader.read(best.path, np.diff(bounds))
        firsts = starts - bounds[owners]
        columns = np.array(self.reader.kinds, object)[kinds], firsts, firsts + sizes, best.measured[starts]
        spans = list(zip(*(column.tolist() for column in columns), strict=True))
        span_bounds = pairwise(owners.searchsorted(range(len(bounds))).tolist())
        tags = self._names[best.path].tolist()
        outputs: list[Prediction] = [
            {"words": each.words, "tags": tags[start:end], "spans": found_spans(each, spans[first:last])}
            for each, (start, end), (first, last) in zip(
                sentences, pairwise(bounds.tolist()), span_bounds, strict=True
            )
        ]
        for index, weights in best.source_weights.items():
            outputs[index]["source_weights"] = weights
        return outputs

    def doubts(self, texts: Sequence[Text], score: ScoreSentences) -> list[ndarray]:
        """For each word, the chance that its tag is wrong."""
        _, bounds, best = self._best_tags(texts, score, chance_of_error)
        return np.split(best.measured, bounds[1:])[:-1]

    def _best_tags(
        self, texts: Sequence[Text], score: ScoreSentences, measure: Measure
    ) -> tuple[list[Sentence], ndarray, BestTags]:
        """Each text's words, where it starts among all the words, and the tags."""
        wholes: list[Sentence] = []
        words: list[str] = []
        starts, owners = [], []
        for number, text in enumerate(texts):
            whole, cuts = self.splitting.split(text) if isinstance(text, str) else (text, ())
            for cut in (0, *cuts):
                starts.append(len(words) + cut)
                owners.append(number)
            wholes.append(whole)
            words += whole.words

        def score_windows(batch: Windows) -> TagScores:
            edges = zip(batch.start.tolist(), batch.end.tolist(), strict=True)
            return score([words[start:end] for start, end in edges])

        windowing = BetweenSpans(self.window, words, self.reader)
        best = best_tags(
            np.array([*starts, len(words)]), score_windows, windowing, self.limit, measure, owners
        )
        return wholes, np.cumsum([0, *(len(each.words) for each in wholes)]), best

    def _span_confidences(self, scores: TagScores) -> ndarray:
        """Each span's probability, at its first word."""
        count, length = scores.path.shape
        rows, starts, sizes, _ = self.reader.read(scores.path.ravel(), np.full(count, length))
        starts = starts - rows * length
        confidences = np.zeros((count, length))
        spans = np.stack([rows, starts, starts + sizes], 1)  # (spans, 3)
        confidences[rows, starts] = scores.span_probabilities(spans, self._continuation)
        return confidences


def found_spans(sentence: Sentence, spans: Sequence[tuple[str, int, int, float]]) -> list[FoundSpan]:
    """Locate spans in their text. Each is a label, its start and end in words, and a confidence."""
    if not spans:
        return []
    text, offsets = sentence.located()
    found: list[FoundSpan] = []
    for label, first, last, confidence in spans:
        start, end = offsets(first)[0], offsets(last - 1)[1]
        found.append(
            {
                "label": label,
                "text": text[start:end],
                "start": start,
                "end": end,
                "token_start": first,
                "token_end": last,
                "confidence": confidence,
            }
        )
    return found
