"""A hash table in one NumPy array, which looks up millions of keys in a call.

It holds character n-grams, or the edges of a trie. A row is (key, value), and key 0 marks a free row, whose
value is 0. A key whose row is taken goes into the next free one (linear probing).
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple, Optional

import numpy as np
from numpy import ndarray

from .characters import to_codes
from .spans import starts_of

CODE_BITS = 21
"""Every code point fits in so many bits."""
ROOT = -1
"""The trie's node for the empty prefix. Every other node is a row of the table."""
MULTIPLIER, SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(34)


def _empty(keys: int) -> ndarray:
    """Return a table with room for so many keys. Its size is a power of two, and a third stays free."""
    return np.zeros((1 << (keys + keys // 2 + 1).bit_length(), 2), np.int64)


def _find(table: ndarray, keys: ndarray) -> tuple[ndarray, ndarray]:
    """Look keys up, and return the number and the content of each one's row.

    For a key that is absent, that is the free row where it belongs.
    """
    last = len(table) - 1
    rows = ((keys.view(np.uint64) * MULTIPLIER) >> SHIFT).view(np.int64) & last
    found = table.take(rows, 0)
    taken = np.flatnonzero((found[:, 0] != keys) & (found[:, 0] != 0))
    while len(taken):
        rows[taken] = following = (rows[taken] + 1) & last
        there = table.take(following, 0)
        found[taken] = there
        taken = taken[(there[:, 0] != keys[taken]) & (there[:, 0] != 0)]
    return rows, found


def _insert(table: ndarray, keys: ndarray) -> ndarray:
    """Put keys into the table, and return each one's row.

    Where several keys want the same free row, one gets it, and the others try again in the next round.
    """
    rows, waiting = np.empty(len(keys), np.int64), np.arange(len(keys))
    while len(waiting):
        rows[waiting] = wanted = _find(table, keys[waiting])[0]
        table[wanted, 0] = keys[waiting]
        waiting = waiting[table[wanted, 0] != keys[waiting]]
    return rows


def key_table(keys: ndarray, values: ndarray) -> ndarray:
    """Return a table with these keys and values, which must all be above 0."""
    table = _empty(2 * len(keys))  # with room to spare, nearly every key is found at the first try
    table[_insert(table, keys), 1] = values
    return table


def values_of(table: ndarray, keys: ndarray, default: int) -> ndarray:
    """Return each key's value, or `default` for a key that is not in the table."""
    values = _find(table, keys)[1][:, 1]
    return np.where(values, values, default)


def _edges(nodes: ndarray, codes: ndarray) -> ndarray:
    """Return the keys of the trie's edges that leave `nodes` by the characters `codes`."""
    return ((nodes + 2) << CODE_BITS) | codes


def trie(words: Sequence[str], values: Any) -> ndarray:
    """Return a table whose rows are the prefixes of some words. A whole word's row has its value.

    No word may be empty, and values are above 0. If a word is given twice, its last value counts.
    """
    codes, lengths = to_codes("".join(words)), np.fromiter(map(len, words), np.int64)
    table, starts, nodes = _empty(len(codes)), starts_of(lengths), np.full(len(words), ROOT, np.int64)
    for depth in range(lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > depth)
        nodes[longer] = _insert(table, _edges(nodes[longer], codes[starts[longer] + depth]))
    table[nodes, 1] = values
    return table


class Matches(NamedTuple):
    """The places where a trie's words of one size start."""

    size: int
    starts: ndarray
    values: ndarray


def matches(
    table: ndarray, codes: ndarray, stride: int = 1, starts: Optional[ndarray] = None
) -> Iterator[Matches]:
    """Yield the places in `codes` where the words of a trie start, by the words' size, from 1 up.

    A text's characters lie `stride` apart, so several texts may be interleaved. Each must end in a space,
    which no word holds, so that no match runs on into the next. With `starts`, only those places are tried.
    """
    starts = np.arange(len(codes)) if starts is None else starts
    nodes = np.full(len(starts), ROOT, np.int64)
    for size in count(1):
        rows, found = _find(table, _edges(nodes, codes.take(starts + (size - 1) * stride)))
        words, prefixes = np.flatnonzero(found[:, 1] != 0), np.flatnonzero(found[:, 0] != 0)
        yield Matches(size, starts[words], found[words, 1])
        if not len(prefixes):
            return
        starts, nodes = starts[prefixes], rows[prefixes]
