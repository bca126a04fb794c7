"""Reading sequences that are too long to be read at once.

The texts lie end to end, and text `i` has the positions `bounds[i]` to `bounds[i + 1]`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Optional, Protocol

import numpy as np
from numpy import ndarray

from .spans import SpanReader

SENTENCE_ENDS = frozenset(".!?。！？")


def windows(length: int, size: int, before: Optional[int] = None) -> Iterator[tuple[slice, slice]]:
    """Yield overlapping windows of at most `size` over a sequence, each with the part of it to keep.

    What is kept has a quarter of a window as context after it, and as much or `before` positions before it.
    """
    after, done = size // 4, 0
    before = after if before is None else before
    while done < length:
        start = max(min(done - before, length - size), 0)
        end = min(start + size, length)
        kept_end = end if end == length else end - after
        yield slice(start, end), slice(done - start, kept_end - start)
        done = kept_end


class Windows(NamedTuple):
    """Stretches of text that a model reads at once, each with the part of its answer that is kept.

    Each field has the shape (windows,). `text` numbers the window's text, and the rest are positions.
    """

    text: ndarray
    start: ndarray
    end: ndarray
    kept_start: ndarray
    kept_end: ndarray

    @classmethod
    def joined(cls, parts: Sequence["Windows"]) -> "Windows":
        """Return several sets of windows as one."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: ndarray) -> "Windows":
        """Return the windows with these indices."""
        return Windows(*(column[rows] for column in self))

    @property
    def lengths(self) -> ndarray:
        return self.end - self.start

    @property
    def places(self) -> ndarray:
        """The positions that are read, of shape (windows, length). Padding runs on past a window's end."""
        return self.start[:, None] + np.arange(self.lengths.max())


class Windowing(Protocol):
    """A way to cut texts into windows. Where a window starts may depend on the tags of the one before."""

    def first(self, bounds: ndarray) -> Windows:
        """Return the windows that can be read before any tags are known."""

    def advance(self, bounds: ndarray, read: Windows, path: ndarray) -> tuple[Windows, Windows]:
        """Given windows' tag ids, return the windows with the part to keep, and those that follow."""


class Overlapping(NamedTuple):
    """Windows at fixed places, as `windows` gives them, which can all be read at once.

    A label may be cut where two kept parts meet, so this suits a segmenter, whose words are far shorter than
    the context, and a head that finds whole spans.
    """

    size: int
    before: Optional[int] = None

    def first(self, bounds: ndarray) -> Windows:
        """Return all the windows of the texts that `bounds` marks off.

        A text that fits is one window, and an empty one has none.
        """
        sizes = np.diff(bounds)
        short = np.flatnonzero((sizes > 0) & (sizes <= self.size))
        parts = [
            (text, read.start, read.stop, read.start + kept.start, read.start + kept.stop)
            for text in np.flatnonzero(sizes > self.size)
            for read, kept in windows(sizes[text], *self)
        ]
        long, *edges = np.array(parts, np.int64).reshape(-1, 5).T  # the edges count from each text's start
        whole = bounds[short], bounds[short + 1]
        return Windows.joined([Windows(short, *whole, *whole), Windows(long, *(edges + bounds[long]))])

    def advance(self, bounds: ndarray, read: Windows, path: ndarray) -> tuple[Windows, Windows]:
        return read, read.take(np.arange(0))


class BetweenSpans(NamedTuple):
    """Windows for a tagger, each of which starts where the one before was cut.

    A window's last words were tagged without what follows them, so they are dropped and read again. The cut
    is never inside a span, and is at the end of a sentence if the window has one.
    """

    size: int
    words: Sequence[str]
    spans: SpanReader

    def first(self, bounds: ndarray) -> Windows:
        texts = np.flatnonzero(np.diff(bounds))
        return self._from(bounds, texts, bounds[texts])

    def advance(self, bounds: ndarray, read: Windows, path: ndarray) -> tuple[Windows, Windows]:
        unfinished = np.flatnonzero(read.end < bounds[read.text + 1])
        cuts = read.end.copy()
        for row in unfinished:
            cuts[row] = read.start[row] + self._cut(read.start[row], path[row])
        return read._replace(kept_end=cuts), self._from(bounds, read.text[unfinished], cuts[unfinished])

    def _from(self, bounds: ndarray, texts: ndarray, starts: ndarray) -> Windows:
        """Return a window for each of the `texts`, which begins at its place in `starts`."""
        ends = np.minimum(starts + self.size, bounds[texts + 1])
        return Windows(texts, starts, ends, starts, ends)

    def _cut(self, start: int, path: ndarray) -> int:
        """Return how many words to keep of the window that begins at `start` and has the tags `path`."""
        _, firsts, sizes, _ = self.spans.read(path, np.array([self.size]))
        inside = {first + step for first, size in zip(firsts, sizes, strict=True) for step in range(1, size)}
        free = [cut for cut in range(self.size * 7 // 8, 0, -1) if cut not in inside] or [self.size]
        ends = (cut for cut in free if cut > self.size // 4 and self.words[start + cut - 1] in SENTENCE_ENDS)
        return next(ends, free[0])
