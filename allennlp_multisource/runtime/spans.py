"""`Scheme.spans` for millions of tag ids at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from .schemes import Scheme, tags_by_place


def starts_of(lengths: ndarray) -> ndarray:
    """Return where each of several sequences begins when they are laid end to end."""
    return np.cumsum(lengths) - lengths


def ranges(starts: ndarray, lengths: ndarray) -> ndarray:
    """Return `range(start, start + length)` for each pair, end to end.

    >>> ranges(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    return np.repeat(starts - starts_of(lengths), lengths) + np.arange(lengths.sum())


class Spans(NamedTuple):
    """Spans as columns, in order of their start."""

    sequence: ndarray  # (spans,) which of the sequences holds the span
    start: ndarray  # (spans,) index into the flat array
    length: ndarray  # (spans,)
    kind: ndarray  # (spans,) index into `SpanReader.kinds`


class SpanReader:
    """Reads and writes the spans of sequences of tag ids that lie end to end."""

    def __init__(self, scheme: Scheme, tags: Sequence[str]) -> None:
        self.scheme, self.tags = scheme, list(tags)
        alone = [scheme.spans([tag]) for tag in tags]
        self.kinds = list(dict.fromkeys(span.label for spans in alone for span in spans))
        """Entity types, plain tags, or the one empty label of words."""
        # Each table has one more row, which the id -1 of an unknown tag selects.
        self.kind_of = np.array([self.kinds.index(spans[0].label) if spans else -1 for spans in alone] + [-1])
        self._opens = np.array([scheme is Scheme.PLAIN or tag[0] in "BS" for tag in tags] + [False])
        self._closes = np.array([scheme is Scheme.BIES and tag in "ES" for tag in tags] + [False])

    def read(self, ids: ndarray, lengths: ndarray) -> Spans:
        """Return the spans in tag ids, which are those of several sequences of the given lengths, end to end.

        Ill-formed tags are read as `Scheme.spans` reads them. The id -1 is an unknown tag, and ends a span.
        """
        starts = starts_of(lengths)  # (sequences,)
        kind = self.kind_of.astype(np.int32)[ids]  # (positions,)
        boundary = np.ones(len(ids) + 1, bool)  # (positions + 1,) no span reaches across it
        boundary[1:-1] = self._opens[ids[1:]] | self._closes[ids[:-1]] | (kind[1:] != kind[:-1])
        boundary[starts] = True
        first, last = np.flatnonzero(boundary[:-1] & (kind >= 0)), np.flatnonzero(boundary[1:] & (kind >= 0))
        sequence = np.searchsorted(starts, first, "right") - 1
        return Spans(sequence, first, last + 1 - first, kind[first].astype(np.int64))

    def write(self, start: ndarray, length: ndarray, kind: ndarray, size: int) -> ndarray:
        """Return `size` tag ids that hold some spans, which are given as `read` gives them.

        The spans must not overlap. A position gets -1 if it lies in no span, or if its tag is not among ours.
        """
        index = {tag: number for number, tag in enumerate(self.tags)}
        names = (tags_by_place(self.scheme, name) for name in self.kinds)
        # (kinds, place in the span: inner, first, last or only)
        table = np.array([[index.get(name, -1) for name in row] for row in names], np.int64).reshape(-1, 4)
        positions = ranges(start, length)
        is_first = positions == np.repeat(start, length)
        is_last = positions == np.repeat(start + length - 1, length)
        ids = np.full(size, -1)
        ids[positions] = table[np.repeat(kind, length), is_first + 2 * is_last]
        return ids
