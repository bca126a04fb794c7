"""What a tagger makes of each word alone, worked out once for all the sentences of a call.

Half of an LSTM's arithmetic multiplies its inputs, and these depend on the word alone. In running text, four
words in five have been met before.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy import ndarray

from .indexing import Arrays, distinct_words

CLOSED = -1e4
"""The input to every gate at padding. It keeps the LSTM's state at 0, in either direction."""
MOST_WORDS = 16_384
"""So many of the commonest words keep their rows. Any other is worked out for each batch that has it."""
_WORDS_AT_ONCE = 512


class WordTable:
    """The inputs to a BiLSTM's gates, with a row for each distinct word of some texts.

    Args:
        compute: From a list of words to an array with each one's inputs: those for reading forward, and then
            those for reading backward.
        words: All words of the texts, end to end.
        largest_batch: The most words that `index` will be asked for at once.
    """

    def __init__(
        self, compute: Callable[[list[str]], ndarray], words: Sequence[str], largest_batch: int
    ) -> None:
        (self._numbers,), distinct = distinct_words([words])
        self._compute, self._words = compute, np.array(distinct, object)
        self._sizes = np.fromiter(map(len, distinct), np.int64)
        self._row_of = np.zeros(len(distinct), np.int64)
        self._height = 1 + min(len(distinct), MOST_WORDS + largest_batch)
        self._table = np.empty((0, 0), np.float32)
        by_count = np.argsort(-np.bincount(self._numbers), kind="stable")
        self._is_rare = by_count.argsort() >= MOST_WORDS
        self._store(by_count[:MOST_WORDS], 1)

    def _store(self, numbers: ndarray, first_row: int) -> None:
        """Work out some words' rows, and put them into the table from `first_row` on.

        Words of like length are taken together, since a network pads their characters to the longest.
        """
        numbers = numbers[self._sizes[numbers].argsort(kind="stable")]
        self._row_of[numbers] = first_row + np.arange(len(numbers))
        for start in range(0, len(numbers), _WORDS_AT_ONCE):
            words = self._words[numbers[start : start + _WORDS_AT_ONCE]].tolist()
            rows = self._compute(words).reshape(len(words), -1)
            if not self._table.size:
                self._table = np.empty((self._height, rows.shape[1]), np.float32)
                self._table[0] = CLOSED
            self._table[first_row + start :][: len(words)] = rows

    def index(self, places: ndarray, lengths: ndarray) -> Arrays:
        """Return a network's inputs for a batch of sentences.

        `places`, of shape (sentences, length), says where their words stand among all the words. In the
        result, `words` has the same shape, with 0 at padding. Word `n` has row `2n` of `table` for reading
        forward, and the next row for reading backward.
        """
        numbers = self._numbers.take(places, mode="clip")
        is_word = np.arange(places.shape[1]) < lengths[:, None]
        self._store(np.unique(numbers[is_word & self._is_rare[numbers]]), 1 + MOST_WORDS)
        table = self._table.reshape(2 * self._height, -1)
        return {"table": table, "words": self._row_of[numbers] * is_word, "lengths": lengths}
