"""From text to words, and from a tagger's scores to spans."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, Optional

import numpy as np
from numpy import ndarray

from .batching import BatchLimit
from .decoding import BestTags, Measure, TagScores, best_tags, chance_of_error
from .model import TextModel
from .requests import Request
from .results import FoundSpan, Prediction
from .schemes import Scheme
from .spans import SpanReader
from .tokenizing import Offsets, find_tokens, sentence_starts, split_words, wrapped_lines
from .windows import BetweenSpans, Windows
from .word_table import WordTable


class Sentence(NamedTuple):
    """Words, with their offsets in `text`. Without those, the text is the words joined by spaces."""

    words: list[str]
    text: Optional[str] = None
    offsets: Optional[Offsets] = None

    @classmethod
    def of(cls, text: str, scheme: Scheme, language: str) -> "Sentence":
        words = list("".join(text.split())) if scheme is Scheme.BIES else split_words(text, language)
        return cls(words, text, find_tokens(words, text))

    def located(self) -> tuple[str, Callable[[int], tuple[int, int]]]:
        """The text that offsets refer to, and a function from a word's number to its offsets."""
        if self.text is not None and self.offsets is not None:
            return self.text, self.offsets.__getitem__
        before = [0, *accumulate(map(len, self.words))]
        return " ".join(self.words), lambda index: (before[index] + index, before[index + 1] + index)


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


class WordModel(TextModel):
    """A model that reads words, a sentence at a time."""

    @property
    def splitting(self) -> Splitting:
        return Splitting(self.space.scheme, self.language, self.network.manifest["whole_up_to"])

    def _sentences(self, request: Request) -> tuple[Sentence, list[int]]:
        """A request's words, and where its later sentences begin. Given tokens are one sentence."""
        if request.tokens is None:
            return self.splitting.split(request.text or "")
        return Sentence(request.tokens, request.text, request.offsets), []


class Tagger(WordModel):
    """Gives a text's `words`, their `tags`, and `spans`, each with its offsets and its probability."""

    @cached_property
    def _reader(self) -> SpanReader:
        return SpanReader(self.space.scheme, self.space.tags)

    def _predict(self, requests: Sequence[Request], domain: Optional[str]) -> list[Prediction]:
        texts, bounds, best = self._best_tags(requests, domain, self._span_confidences)
        text_of, starts, sizes, kinds = self._reader.read(best.path, np.diff(bounds))
        firsts = starts - bounds[text_of]
        columns = np.array(self._reader.kinds, object)[kinds], firsts, firsts + sizes, best.measured[starts]
        spans = list(zip(*(column.tolist() for column in columns), strict=True))
        tags = np.array(self.space.tags, object)[best.path].tolist()
        word_bounds = pairwise(bounds.tolist())
        span_bounds = pairwise(text_of.searchsorted(range(len(bounds))).tolist())
        predictions: list[Prediction] = [
            {"words": text.words, "tags": tags[start:end], "spans": found_spans(text, spans[first:last])}
            for text, (start, end), (first, last) in zip(texts, word_bounds, span_bounds, strict=True)
        ]
        if self._weighs_sources(domain):
            for number, prediction in enumerate(predictions):
                prediction["source_weights"] = best.source_weights.get(number, {})
        return predictions

    def _doubt(self, requests: Sequence[Request], domain: Optional[str]) -> list[ndarray]:
        _, bounds, best = self._best_tags(requests, domain, chance_of_error)
        return np.split(best.measured, bounds[1:-1])

    def _best_tags(
        self, requests: Sequence[Request], domain: Optional[str], measure: Measure
    ) -> tuple[list[Sentence], ndarray, BestTags]:
        """Tag the words of all texts, laid end to end. Returns the texts, where each starts, and the tags."""
        texts: list[Sentence] = []
        words: list[str] = []
        starts, text_of = [], []  # of each sentence
        for number, (text, cuts) in enumerate(map(self._sentences, requests)):
            for cut in (0, *cuts):
                starts.append(len(words) + cut)
                text_of.append(number)
            texts.append(text)
            words += text.words
        network = self.network
        largest_batch = max(network.words_a_batch, self.window)
        table = network.manifest.get("by_word") and WordTable(network.gate_inputs, words, largest_batch)

        def score(batch: Windows) -> TagScores:
            if table:
                return network.tag_scores(table.index(batch.places, batch.lengths), domain)
            edges = zip(batch.start.tolist(), batch.end.tolist(), strict=True)
            return network.tag_scores(network.index([words[start:end] for start, end in edges]), domain)

        windowing = BetweenSpans(self.window, words, self._reader)
        limit = BatchLimit(self.batch_size, network.words_a_batch, network.most_padding)
        best = best_tags(np.array([*starts, len(words)]), score, windowing, limit, measure, text_of)
        return texts, np.cumsum([0, *(len(text.words) for text in texts)]), best

    def _span_confidences(self, scores: TagScores) -> ndarray:
        """Each span's probability, at its first word: (windows, length)."""
        tags = self.space.tags
        longer = [f"I-{tag[2:]}" if self.space.scheme is Scheme.BIO else None for tag in tags]
        continuation = [tags.index(tag) if tag in tags else -1 for tag in longer]
        count, length = scores.path.shape
        rows, starts, sizes, _ = self._reader.read(scores.path.ravel(), np.full(count, length))
        starts = starts - rows * length
        spans = np.stack([rows, starts, starts + sizes], 1)  # (spans, 3)
        confidences = np.zeros((count, length))
        confidences[rows, starts] = scores.span_probabilities(spans, continuation)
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
