"""Static word vectors at four bits a number, which makes 500,000 words of 300 numbers take 75 MB.

The vectors are centred and each is scaled to a root mean square of 1, so that every publisher's look
alike to a model. Each number is then rounded to the nearest of 16 levels.
"""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

_ABOVE_ZERO = np.array([0.128, 0.388, 0.657, 0.942, 1.256, 1.618, 2.069, 2.733], np.float32)
_LEVELS = np.concatenate([-_ABOVE_ZERO[::-1], _ABOVE_ZERO])  # least squared error for a normal variable
_PAIRS = np.stack([_LEVELS.repeat(16), np.tile(_LEVELS, 16)], 1)  # (256, 2): the numbers of each byte
_ABSENT = -1


@dataclass(eq=False)
class VectorTable:
    """Words with their rounded vectors."""

    rows: dict[str, int]
    """Several words may share a row."""
    codes: ndarray
    """Bytes, of shape (rows, half the width)."""

    @classmethod
    def of(cls, rows: Mapping[str, int], vectors: ndarray) -> "VectorTable":
        """Round vectors of shape (rows, width). `rows` says which of them each word has.

        Two numbers share a byte. The vectors are worked through in blocks, so that no second copy of a large
        table is made.
        """
        mean, edges, parts = vectors.mean(0, np.float64), (_LEVELS[1:] + _LEVELS[:-1]) / 2, []
        for start in range(0, len(vectors), 10_000):
            centred = vectors[start : start + 10_000] - mean
            scaled = centred / np.sqrt(np.square(centred).mean(1, keepdims=True)).clip(1e-30)
            levels = np.searchsorted(edges, np.pad(scaled, ((0, 0), (0, len(mean) % 2)))).astype(np.uint8)
            parts.append(levels[:, ::2] * 16 + levels[:, 1::2])
        # A spelling that would find the same row through its other cases need not be kept.
        needed = {
            word: row
            for word, row in rows.items()
            if word == word.lower() or not row == rows.get(word.lower()) == rows.get(word.title(), row)
        }
        return cls(needed, np.concatenate(parts))

    def row(self, word: str) -> int:
        """Return a word's row: that of its own spelling, else with a capital, else in lower case, else -1."""
        find = self.rows.get
        return find(word, find(word.title(), find(word.lower(), _ABSENT)))

    def __contains__(self, word: str) -> bool:
        return self.row(word) != _ABSENT

    def look_up(self, words: Sequence[str], width: int) -> ndarray:
        """Return the words' vectors, of shape (words, width).

        A word without a vector gets zeros, and so do the columns beyond the table's own width.
        """
        rows = np.fromiter(map(self.row, words), np.int64)
        own = _PAIRS.take(self.codes[rows], 0).reshape(len(rows), 2 * self.codes.shape[1])[:, :width]
        vectors = np.zeros((len(rows), width), np.float32)
        vectors[:, : own.shape[1]] = own * (rows != _ABSENT)[:, None]
        return vectors

    def to_bytes(self) -> bytes:
        return packed_vectors(list(self.rows), np.array([*self.rows.values()], np.int32), self.codes)

    @classmethod
    def from_bytes(cls, content: bytes) -> "VectorTable":
        words, rows, codes = unpacked_vectors(content, 2)
        return cls(dict(zip(words, rows.tolist(), strict=True)), codes)


def packed_vectors(words: Any, *arrays: ndarray) -> bytes:
    """Return some JSON and some arrays as bytes, which can be read back without running a pickle."""
    stream = io.BytesIO()
    for array in (np.frombuffer(json.dumps(words).encode(), np.uint8), *arrays):
        np.save(stream, array)
    return stream.getvalue()


def unpacked_vectors(content: bytes, arrays: int) -> list[Any]:
    """Return the arguments of `packed_vectors`, given how many arrays those had."""
    stream = io.BytesIO(content)
    return [json.loads(np.load(stream).tobytes()), *(np.load(stream) for _ in range(arrays))]
