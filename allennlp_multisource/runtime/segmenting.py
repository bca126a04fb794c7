"""From text to characters, and from a segmenter's scores to words. All texts are one array throughout."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, Optional

import numpy as np
from numpy import ndarray

from .characters import Kind, fold_codes, from_codes, kinds_of, to_codes
from .decoding import BatchLimit, Measure, TagScores, best_tags
from .gaps import CUT
from .results import Prediction
from .windows import Overlapping, Windows

FixGaps = Callable[[ndarray, ndarray], ndarray]
"""From folded characters and the places that must start a word, to each character's gap."""
ScoreCharacters = Callable[[ndarray, ndarray, ndarray], TagScores]
"""Takes folded characters (windows, length), their lengths (windows,) and their gaps (windows, length)."""


class Segmented(NamedTuple):
    """Several texts end to end, without their white space."""

    codes: ndarray  # (characters,)
    offsets: ndarray  # (characters,) each one's place in its own text
    starts_word: ndarray  # (characters,)
    bounds: ndarray  # (texts + 1,) where each text starts

    def lines(self, separator: str = " ") -> list[str]:
        """Each text with `separator` between its words."""
        codes, _, starts_word, bounds = self
        inner = starts_word.copy()
        inner[bounds[bounds < len(codes)]] = False
        # No white space is left in `codes`, so it can stand for the ends of words and of texts.
        marks = np.repeat(to_codes(" \n"), [int(inner.sum()), len(bounds) - 1])
        places = np.concatenate([np.flatnonzero(inner), bounds[1:]])
        lines = from_codes(np.insert(codes, places, marks)).split("\n")[:-1]
        return lines if separator == " " else [line.replace(" ", separator) for line in lines]

    def predictions(self) -> list[Prediction]:
        codes, offsets, starts_word, bounds = self
        ends_word = np.roll(starts_word, -1)
        text, tags = from_codes(codes), from_codes(to_codes("IEBS")[2 * starts_word + ends_word])
        firsts, lasts = np.flatnonzero(starts_word), np.flatnonzero(ends_word)
        words = [text[first : last + 1] for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True)]
        spans = np.stack([offsets[firsts], offsets[lasts] + 1], 1).tolist()
        word_bounds = pairwise(np.searchsorted(firsts, bounds).tolist())
        return [
            {"words": words[first:last], "offsets": spans[first:last], "tags": list(tags[start:end])}
            for (start, end), (first, last) in zip(pairwise(bounds.tolist()), word_bounds, strict=True)
        ]


class Segmenting(NamedTuple):
    """Segments texts of any length with a model that reads at most `window` characters."""

    tags: Sequence[str]
    fix_gaps: FixGaps
    window: int
    limit: BatchLimit

    def segment(
        self, texts: Sequence[str], score: ScoreCharacters, measure: Optional[Measure] = None
    ) -> tuple[Segmented, ndarray]:
        """The words, and what `measure` gives for each character."""
        everything = to_codes("\n".join(texts))
        text_starts = np.cumsum([0, *map(len, texts)]) + np.arange(len(texts) + 1)
        places = np.flatnonzero(kinds_of(everything) != Kind.SPACE)
        codes, bounds = everything[places], np.searchsorted(places, text_starts)
        folded = fold_codes(codes)
        gaps = self.fix_gaps(folded, np.flatnonzero(np.diff(places, prepend=-2) > 1))

        def score_windows(batch: Windows) -> TagScores:
            read = batch.places  # (windows, length)
            own_gaps = gaps.take(read, mode="clip").astype(np.int64)
            own_gaps[:, 0] = CUT  # a window may start inside a word, but that part of it is not kept
            return score(folded.take(read, mode="clip"), batch.lengths, own_gaps)

        best = best_tags(bounds, score_windows, Overlapping(self.window), self.limit, measure)
        starts_word = np.array([tag in "BS" for tag in self.tags])[best.path]
        offsets = places - np.repeat(text_starts[:-1], np.diff(bounds))
        return Segmented(codes, offsets, starts_word, bounds), best.measured
