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
        """Tokenise raw text by a language's rules, or into characters for word segmentation."""
        words = list("".join(text.split())) if scheme is Scheme.BIES else split_words(text, language)
        return cls(words, text, find_tokens(words, text))

    def located(self) -> tuple[str, Callable[[int], tuple[int, int]]]:
        """Return the text that offsets refer to, and a function from a word's number to its offsets."""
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
        """Return a text's words, and the numbers of those that begin its second and later sentences."""
        whole = Sentence.of(text, self.scheme, self.language)
        return whole, self.cuts(text, whole.offsets or [])

    def cuts(self, text: str, offsets: Offsets) -> list[int]:
        """Return the numbers of the tokens at `offsets` that begin a text's second and later sentences."""
        starts = sentence_starts(text, offsets, self.language) if len(offsets) > self.whole_up_to else ()
        wrapped = set(wrapped_lines(text)) if starts and "\n" in text else ()
        return sorted(start for start in starts if offsets[start][0] not in wrapped)


class Layout(NamedTuple):
    """The texts of one call, with all their words end to end."""

    texts: list[Sentence]
    words: list[str]
    text_bounds: ndarray
    """Where each text starts in `words`, and last the number of words."""
    sentence_bounds: ndarray
    """The same for each sentence."""
    text_numbers: list[int]
    """For each sentence, which text it belongs to."""

    def words_in(self, batch: Windows) -> list[list[str]]:
        """Return the words of each window."""
        return [self.words[start:end] for start, end in zip(batch.start, batch.end, strict=True)]


class WordModel(TextModel):
    """A model that reads words, a sentence at a time."""

    @property
    def splitting(self) -> Splitting:
        """How it turns raw text into words and sentences, which is how its training data was read."""
        return Splitting(self.space.scheme, self.language, self.network.manifest["whole_up_to"])

    def _laid_out(self, requests: Sequence[Request]) -> Layout:
        """Split the requests into words and sentences. Tokens that were given are one sentence."""
        splitting, texts, starts, text_numbers = self.splitting, [], [], []
        words: list[str] = []
        for number, request in enumerate(requests):
            if request.tokens is None:
                text, cuts = splitting.split(request.text or "")
            else:
                text, cuts = Sentence(request.tokens, request.text, request.offsets), []
            for cut in (0, *cuts):
                starts.append(len(words) + cut)
                text_numbers.append(number)
            texts.append(text)
            words += text.words
        text_bounds = np.cumsum([0, *(len(text.words) for text in texts)])
        return Layout(texts, words, text_bounds, np.array([*starts, len(words)]), text_numbers)


class Tagger(WordModel):
    """Gives a text's `words`, their `tags`, and `spans`, each with its offsets and its probability."""

    @cached_property
    def _reader(self) -> SpanReader:
        return SpanReader(self.space.scheme, self.space.tags)

    def _predict(self, requests: Sequence[Request], domain: Optional[str]) -> list[Prediction]:
        """Return a prediction for each request, with ConNet's `source_weights` if they apply.

        The words of all requests are tagged as one array, and the spans are read off it in one pass. Only
        then is the result cut into texts.
        """
        layout = self._laid_out(requests)
        best, bounds = self._best_tags(layout, domain, self._span_confidences), layout.text_bounds
        text_numbers, starts, sizes, kinds = self._reader.read(best.path, np.diff(bounds))
        labels, firsts = np.array(self._reader.kinds, object)[kinds], starts - bounds[text_numbers]
        columns = labels, firsts, firsts + sizes, best.measured[starts]
        spans = list(zip(*(column.tolist() for column in columns), strict=True))
        tags = np.array(self.space.tags, object)[best.path].tolist()
        word_bounds = pairwise(bounds.tolist())
        span_bounds = pairwise(text_numbers.searchsorted(range(len(bounds))).tolist())
        predictions: list[Prediction] = [
            {"words": text.words, "tags": tags[start:end], "spans": found_spans(text, spans[first:last])}
            for text, (start, end), (first, last) in zip(layout.texts, word_bounds, span_bounds, strict=True)
        ]
        if self._weighs_sources(domain):
            for number, prediction in enumerate(predictions):
                prediction["source_weights"] = best.source_weights.get(number, {})
        return predictions

    def _doubt(self, requests: Sequence[Request], domain: Optional[str]) -> list[ndarray]:
        layout = self._laid_out(requests)
        return np.split(self._best_tags(layout, domain, chance_of_error).measured, layout.text_bounds[1:-1])

    def _best_tags(self, layout: Layout, domain: Optional[str], measure: Measure) -> BestTags:
        """Return the best tag of every word, with the number that `measure` gives it."""
        network = self.network
        largest_batch = max(network.words_a_batch, self.window)
        by_word = network.manifest.get("by_word")
        table = WordTable(network.gate_inputs, layout.words, largest_batch) if by_word else None

        def score(batch: Windows) -> TagScores:
            inputs = (
                table.index(batch.places, batch.lengths) if table else network.index(layout.words_in(batch))
            )
            return network.tag_scores(inputs, domain)

        windowing = BetweenSpans(self.window, layout.words, self._reader)
        limit = BatchLimit(self.batch_size, network.words_a_batch, network.most_padding)
        return best_tags(layout.sentence_bounds, score, windowing, limit, measure, layout.text_numbers)

    def _span_confidences(self, scores: TagScores) -> ndarray:
        """Return the probability of each span of the best path, at its first word: (windows, length)."""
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
