"""Batches of texts of like size, so that a network reads little padding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy import ndarray

Item = TypeVar("Item")
Result = TypeVar("Result")
CHARACTERS_A_CHUNK = 300_000


def chunks(items: Iterable[Item], size: int = CHARACTERS_A_CHUNK) -> Iterator[list[Item]]:
    """Cut a stream of strings or of records into lists of about `size` characters.

    A model is called once for each list, so that memory does not grow with the stream.
    """
    chunk: list[Item] = []
    total = 0
    for item in items:
        chunk.append(item)
        text: Any = getattr(item, "text", item)
        total += 100 if text is None else len(text) + 20  # an empty line costs memory too
        if total >= size:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


class BatchLimit(NamedTuple):
    """How large a batch may be, in texts and in positions. A position is a word, a piece or a character."""

    texts: int
    positions: int
    """With padding. A longer text is a batch of its own."""
    padding: float = np.inf
    """The positions that may be wasted, which is about what one more batch costs."""

    def batches(self, sizes: Any) -> Iterator[ndarray]:
        """Yield the indices of the texts in each batch, given the number of positions in each text.

        The texts are taken from the longest to the shortest, so that those of a batch need little padding.
        """
        sizes = np.maximum(sizes, 1).astype(np.int64)
        waiting = np.argsort(-sizes, kind="stable")
        while len(waiting):
            longest = sizes[waiting[0]]
            most = min(max(self.positions // longest, 1), self.texts)
            padding = np.cumsum(longest - sizes[waiting[:most]])
            count = padding.searchsorted(self.padding, "right")
            yield waiting[:count]
            waiting = waiting[count:]

    def map(
        self, run: Callable[[list[Item]], Iterable[Result]], items: Sequence[Item], sizes: Iterable[int]
    ) -> list[Result]:
        """Call `run` on batches of the items, and return its result for each item, in the items' order."""
        results: dict[int, Result] = {}
        for batch in self.batches(list(sizes)):
            numbers = batch.tolist()
            results.update(zip(numbers, run([items[number] for number in numbers]), strict=True))
        return [results[number] for number in range(len(items))]
