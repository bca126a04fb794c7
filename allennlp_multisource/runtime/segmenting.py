"""From text to characters, and from a segmenter's scores to words. All texts are one array throughout."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Optional

import numpy as np
from numpy import ndarray

from .batching import BatchLimit
from .characters import Kind, fold_codes, from_codes, kinds_of, to_codes
from .decoding import Measure, TagScores, best_tags, chance_of_error
from .gaps import CUT, forced, gaps_of
from .indexing import CodeRows
from .key_table import trie
from .model import TextModel
from .network import Network
from .pseudonyms import pseudonym
from .requests import Request
from .results import Prediction
from .windows import Overlapping, Windows

_CHARACTERS_A_BATCH, _MOST_PADDING = 16_384, 1500


class Segmented(NamedTuple):
    """The words of several texts. The texts' characters lie end to end, without their white space."""

    codes: ndarray  # (characters,)
    offsets: ndarray  # (characters,) each one's place in its own text
    starts_word: ndarray  # (characters,)
    bounds: ndarray  # (texts + 1,) where each text starts

    def lines(self, separator: str = " ") -> list[str]:
        """Return each text with `separator` between its words."""
        codes, _, starts_word, bounds = self
        inner = starts_word.copy()
        inner[bounds[bounds < len(codes)]] = False
        # No white space is left in `codes`, so it can stand for the ends of words and of texts.
        marks = np.repeat(to_codes(" \n"), [int(inner.sum()), len(bounds) - 1])
        places = np.concatenate([np.flatnonzero(inner), bounds[1:]])
        lines = from_codes(np.insert(codes, places, marks)).split("\n")[:-1]
        return lines if separator == " " else [line.replace(" ", separator) for line in lines]

    def predictions(self) -> list[Prediction]:
        """Return each text's `words`, their `offsets` in it, and a tag for each character."""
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


class Segmenter(TextModel):
    """Gives a text's `words`, their `offsets`, and one of the `tags` B, I, E and S for each character.

    # Parameters

    domain : whose standard to follow; by default the target's
    forced_words : words, not paths, to keep whole besides the model's own
    keep_runs : overrules the model's `keep_runs`
    window : longer text is read in overlapping windows of so many characters
    """

    smallest_window = 4

    def __init__(
        self,
        network: Network,
        forced_words: Optional[Iterable[str]] = None,
        keep_runs: Optional[bool] = None,
        **options: Any,
    ) -> None:
        super().__init__(network, **options)
        self._words, self.keep_runs = network.manifest["forced_words"], network.manifest["keep_runs"]
        self.configure(self.domain, forced_words, keep_runs)

    def configure(
        self,
        domain: Optional[str] = None,
        forced_words: Optional[Iterable[str]] = None,
        keep_runs: Optional[bool] = None,
    ) -> None:
        """Set the constructor's arguments of the same names. `forced_words` are added to the earlier ones."""
        self.domain = self.known_domain(domain)
        self.keep_runs = self.keep_runs if keep_runs is None else keep_runs
        added = [forced_words] if isinstance(forced_words, str) else forced_words or []
        self._words = forced([*self._words, *added])
        self._trie = trie(self._words, [1] * len(self._words)) if self._words else None

    def segment(self, texts: Sequence[str], separator: str = " ", domain: Optional[str] = None) -> list[str]:
        """Return each text with `separator` between its words. This is the fastest way to segment."""
        if isinstance(texts, str) or hasattr(texts, "columns"):
            raise TypeError("`segment` takes a list of texts, or a column. For one, use segment([text])[0].")
        return self._segment(texts, self.known_domain(domain) or self.domain)[0].lines(separator)

    def _domain_of(self, record: Any) -> Optional[str]:
        """A record from one of the model's domains is segmented by that one's standard."""
        names = {record.domain, pseudonym(record.domain or "")}
        return next(filter(names.__contains__, self.domains), self.domain)

    def _predict(self, requests: Sequence[Request], domain: Optional[str]) -> list[Prediction]:
        return self._segment(list(map(_unspaced, requests)), domain)[0].predictions()

    def _doubt(self, requests: Sequence[Request], domain: Optional[str]) -> list[ndarray]:
        segmented, doubts = self._segment(list(map(_unspaced, requests)), domain, chance_of_error)
        return np.split(doubts, segmented.bounds[1:-1])

    def _segment(
        self, texts: Sequence[str], domain: Optional[str], measure: Optional[Measure] = None
    ) -> tuple[Segmented, ndarray]:
        """Return the words of texts of any length, and what `measure` gives for each character.

        All texts are joined into one array of code points. White space is taken out, and becomes a forced cut
        in `gaps`, beside the rules for runs and forced words. Long texts are then read in overlapping
        windows, and a word starts at each B or S.
        """
        everything = to_codes("\n".join(texts))
        text_starts = np.cumsum([0, *map(len, texts)]) + np.arange(len(texts) + 1)
        places = np.flatnonzero(kinds_of(everything) != Kind.SPACE)
        codes, bounds = everything[places], np.searchsorted(places, text_starts)
        folded = fold_codes(codes)
        after_spaces = np.flatnonzero(np.diff(places, prepend=-2) > 1)
        gaps = gaps_of(folded, after_spaces, self.keep_runs, self._trie)

        def score(batch: Windows) -> TagScores:
            read = batch.places  # (windows, length)
            own_gaps = gaps.take(read, mode="clip").astype(np.int64)
            own_gaps[:, 0] = CUT  # a window may start inside a word, but that part of it is not kept
            inputs = self.network.index(CodeRows(folded.take(read, mode="clip"), batch.lengths))
            return self.network.tag_scores(inputs | {"gaps": own_gaps}, domain)

        limit = BatchLimit(self.batch_size, _CHARACTERS_A_BATCH, _MOST_PADDING)
        best = best_tags(bounds, score, Overlapping(self.window), limit, measure)
        starts_word = np.array([tag in "BS" for tag in self.space.tags])[best.path]
        offsets = places - np.repeat(text_starts[:-1], np.diff(bounds))
        return Segmented(codes, offsets, starts_word, bounds), best.measured


def _unspaced(request: Request) -> str:
    """Return a request's text, or else its tokens without any space between them."""
    return request.text or "".join(request.tokens or [])
