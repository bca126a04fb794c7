"""Operations on tables that are stored as NumPy columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Optional, TypeVar

import numpy as np
from numpy import ndarray

from allennlp_multisource.runtime.spans import ranges

Table = TypeVar("Table", bound=tuple)
Item = TypeVar("Item")


def rows(table: Table, chosen: ndarray) -> Table:
    """Return the rows of a named tuple of columns that a mask or an array of indices picks."""
    return type(table)(*(column[chosen] for column in table))


def stacked(tables: Sequence[Table]) -> Table:
    """Return the rows of several tables with the same columns, one table after another."""
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def picked(values: ndarray, columns: ndarray) -> ndarray:
    """Return one value from each row of a matrix, that in the row's entry of `columns`."""
    return values[np.arange(len(columns)), columns]


def take_or(values: ndarray, indices: ndarray, default: Any) -> ndarray:
    """Return the value at each index, and `default` where the index is -1, which stands for none.

    >>> take_or(np.array([7, 3]), np.array([1, -1]), 0).tolist()
    [3, 0]
    """
    return np.append(values, default)[indices]


def same_keys(keys: ndarray, sorted_keys: ndarray) -> tuple[ndarray, ndarray]:
    """Return every pair of an index into `keys` and one into `sorted_keys` at which the two are equal.

    >>> [each.tolist() for each in same_keys(np.array([5, 3]), np.array([3, 5, 5]))]
    [[0, 0, 1], [1, 2, 0]]
    """
    first = sorted_keys.searchsorted(keys)
    counts = sorted_keys.searchsorted(keys, "right") - first
    return np.repeat(np.arange(len(keys)), counts), ranges(first, counts)


def look_up(keys: ndarray, wanted: ndarray) -> ndarray:
    """Return the index in `keys` of each wanted key, or -1 if it is not there. No key is negative.

    >>> look_up(np.array([7, 3, 5]), np.array([5, 4, 7])).tolist()
    [2, -1, 0]
    """
    order = np.append(np.argsort(keys, kind="stable"), -1)
    found = order[np.searchsorted(keys[order[:-1]], wanted)]
    return np.where(take_or(keys, found, -1) == wanted, found, -1)


def rows_under(keys: ndarray, values: ndarray, wanted: ndarray) -> ndarray:
    """Return the row of `values` under each wanted key, and zeros for a key that is not there.

    >>> rows_under(np.array([7, 3]), np.array([[1.0, 2.0], [3.0, 4.0]]), np.array([3, 5])).tolist()
    [[3.0, 4.0], [0.0, 0.0]]
    """
    return np.vstack([values, np.zeros(values.shape[1])])[look_up(keys, wanted)]


def covered(starts: ndarray, ends: ndarray, query_starts: ndarray, query_ends: ndarray) -> ndarray:
    """Count the positions of each queried range that lie in any of the ranges `starts` to `ends`.

    >>> covered(np.array([0, 1, 6]), np.array([3, 2, 8]), np.array([2, 3]), np.array([7, 6])).tolist()
    [2, 0]
    """
    order = np.argsort(starts, kind="stable")
    ends = np.maximum.accumulate(np.append(0, ends[order]))
    starts = np.maximum(np.append(0, starts[order]), np.append(0, ends[:-1]))  # now they do not overlap
    totals = np.cumsum(ends - starts)
    edges = np.column_stack([starts, ends]).ravel()
    before = np.column_stack([totals - (ends - starts), totals]).ravel()
    return (np.interp(query_ends, edges, before) - np.interp(query_starts, edges, before)).astype(int)


def overlapping(starts: ndarray, ends: ndarray) -> ndarray:
    """Return a mask of the ranges that share a position with another. They are sorted by their start."""
    found = np.zeros(len(starts), bool)
    found[1:] = starts[1:] < np.maximum.accumulate(ends)[:-1]
    found[:-1] |= starts[1:] < ends[:-1]
    return found


def scrambled(*columns: ndarray) -> ndarray:
    """Return a hash of each row of some integer columns, below 2^62. It is the same on every machine."""
    state: Any = np.uint64(0)
    for column in columns:
        state = (state + column.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        state ^= state >> np.uint64(32)
    return (state >> np.uint64(2)).astype(np.int64)


class Lazy(Sequence[Item]):
    """A sequence whose items are made when they are asked for, so that a row costs no Python object.

    Item `i` is `make(numbers[i])`. If the items come from a table, `columns` has their fields by name and by
    the same numbers, so that one field of all can be had without making any.
    """

    def __init__(
        self,
        make: Callable[[int], Item],
        numbers: ndarray,
        columns: Optional[Mapping[str, Sequence[Any]]] = None,
    ) -> None:
        self.make, self.numbers, self.columns = make, numbers, columns or {}

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        return self.make(int(self.numbers[index]))

    def __iter__(self) -> Iterator[Item]:
        return map(self.make, map(int, self.numbers))

    def take(self, chosen: ndarray) -> "Lazy[Item]":
        """Return the items that a mask or an array of indices picks."""
        return Lazy(self.make, self.numbers[chosen], self.columns)

    def column(self, name: str) -> list[Any]:
        """Return one of `columns`, with a cell for each item."""
        return list(map(self.columns[name].__getitem__, self.numbers.tolist()))
