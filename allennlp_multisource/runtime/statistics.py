"""What raw text says about each run of two to four characters: whether it behaves like a word.

A word turns up beside many different characters (Feng et al.'s accessor variety), and its parts occur
together far more often than by chance (pointwise mutual information, at its weakest cut).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy import ndarray

from .characters import from_codes, to_codes
from .indexing import PADDING, Arrays, CodeRows, Sentences
from .key_table import matches, trie

LONGEST, MEASURES, BITS = 4, 4, 4
FEATURES, VALUES = (LONGEST - 1) * 2 * MEASURES, 2**BITS
"""A character has each measure of the run of each size that it starts, and of the one that it ends."""


def _variety(runs: ndarray, neighbours: ndarray) -> ndarray:
    """Return, for each run's id, how many different neighbours it has. The arrays have an entry a place."""
    room = neighbours.max() + 1
    return np.bincount(np.unique(runs * room + neighbours) // room)


def _measured(codes: ndarray, texts: ndarray) -> Iterator[tuple[ndarray, ndarray, ndarray, ndarray]]:
    """Measure the runs of two, three and four characters in `codes`, and yield the results by size.

    Each is four arrays with a row for each distinct run: where it first starts, its size, its count, and its
    `MEASURES` measures. `texts` has the number of each character's text. A run that only one text has is left
    out, since it would give that text away.
    """
    is_gap = codes == ord(PADDING)
    characters = ids = np.unique(codes, return_inverse=True)[1]
    neighbours = np.where(is_gap, len(codes) + is_gap.cumsum(), characters)  # each edge of a text is new
    counts, has_gap = {1: np.bincount(ids)[ids]}, is_gap  # by size, then by the place where a run starts
    for size in range(2, LONGEST + 1):
        keys = ids * (characters.max() + 1) + np.roll(characters, 1 - size)
        _, first, ids, count = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        counts[size], has_gap = count[ids], has_gap | np.roll(is_gap, 1 - size)
        kept = (_variety(ids, texts) > 1) & ~has_gap[first]
        first, count = first[kept], count[kept]
        left, right = (_variety(ids, np.roll(neighbours, shift))[kept] for shift in (1, -size))
        apart = np.max([counts[cut][first] * counts[size - cut][first + cut] for cut in range(1, size)], 0)
        information = np.log(count * len(codes) / apart)
        measures = [
            np.log2(np.minimum(left, right)) + 1,
            information + 2,
            *np.ceil(4 * np.stack([left, right]) / count),
        ]
        yield (
            first,
            np.full(len(first), size),
            count,
            np.stack(measures, 1).clip(1, VALUES - 1).astype(np.int64),
        )


@dataclass
class RunStatistics:
    """Describes each character by the measures of the runs that start or end at it.

    It gives `rows`, of shape (texts, length, FEATURES), which number the vectors of one embedding table.
    """

    runs: str
    """Folded, with spaces between them."""
    values: list[int]
    """Each run's measures, in BITS bits each."""

    def __post_init__(self) -> None:
        self._table = trie(self.runs.split(), self.values)

    @classmethod
    def of(cls, texts: Sequence[str], most_runs: int) -> "RunStatistics":
        """Measure the `most_runs` commonest runs of raw texts.

        The texts are folded, and have no white space but a space between sentences.
        """
        codes = to_codes(PADDING.join(texts) + PADDING * LONGEST)
        ends = np.cumsum([len(text) + 1 for text in texts])
        measured = _measured(codes, ends.searchsorted(np.arange(len(codes)), "right"))
        starts, sizes, counts, measures = map(np.concatenate, zip(*measured, strict=True))
        kept, text = np.argsort(-counts, kind="stable")[:most_runs], from_codes(codes)
        runs = (text[start : start + size] for start, size in zip(starts[kept], sizes[kept], strict=True))
        return cls(" ".join(runs), (measures[kept] << BITS * np.arange(MEASURES)).sum(1).tolist())

    def __call__(self, sentences: Sentences) -> Arrays:
        """Return `rows` for a batch of texts.

        A run's measures are packed into one number, which is looked up once and noted at the run's first and
        last characters. Each measure is then unpacked, and moved to its own range of the table.
        """
        texts = CodeRows.of(sentences)
        codes = np.pad(texts.codes, ((0, 0), (0, 1)), constant_values=ord(PADDING))  # (batch, length + 1)
        values = np.zeros((codes.size, LONGEST - 1, 2, 1), np.int32)
        for size, starts, found in islice(matches(self._table, codes.reshape(-1)), 1, LONGEST):
            values[starts, size - 2, 0, 0] = values[starts + size - 1, size - 2, 1, 0] = found
        measures = (values >> BITS * np.arange(MEASURES, dtype=np.int32)) % VALUES
        rows = measures.reshape(*codes.shape, FEATURES)[:, :-1]
        return {"rows": rows + VALUES * np.arange(FEATURES, dtype=np.int32)}
