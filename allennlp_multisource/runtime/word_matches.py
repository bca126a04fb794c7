"""What a list of words says about each character of a text, as small whole numbers.

The best path is the segmentation into listed words with the highest product of their relative
frequencies. A character that the list lacks is a word that was seen once.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy import ndarray

from .characters import kinds_of
from .indexing import PADDING, Arrays, CodeRows, Sentences
from .key_table import MULTIPLIER, Matches, matches, trie
from .spans import starts_of


class Feature(IntEnum):
    """A trained model has a vector for each value of each, so their order is fixed."""

    # The sizes of the listed words that start at, end at and span the character, as bits.
    SIZES_STARTING = 0
    SIZES_ENDING = 1
    SIZES_SPANNING = 2
    # The frequency and class of the words of one and of two characters that it starts.
    SINGLE_RANK = 3
    SINGLE_CLASS = 4
    PAIR_RANK = 5
    PAIR_CLASS = 6
    # Its tag on the best path, with the size, class and frequency of its word.
    PATH_SIZE = 7
    PATH_CLASS = 8
    PATH_RANK = 9
    # Its tag where no word has more than two characters, which shows how a long word would split.
    SHORT_PATH = 10
    # By how much the best path with a cut after it beats the best one without.
    CUT_MARGIN = 11
    # Whether it is a digit, a Latin letter, punctuation and so on.
    KIND = 12


FEATURES = len(Feature)
VALUES = 256
"""Each feature is below this."""
CLASSES = 64
LEVELS_PER_NAT = 4
IMPOSSIBLE = -1e30


def entry_values(frequencies: ndarray, classes: ndarray) -> ndarray:
    """Return the words' values in the trie, each of which packs a rounded log frequency and a class.

    `classes` run from 1 to `CLASSES` - 1.
    """
    return np.rint(LEVELS_PER_NAT * np.log(np.maximum(frequencies, 1))).astype(np.int64) * CLASSES + classes


@dataclass
class Lexicon:
    """Describes each character by the listed words around it, with a value for each `Feature`.

    The values are shifted so that they number the FEATURES * VALUES vectors of one embedding table.
    `values` are the words' `entry_values`, and `log_total` is the logarithm of their summed frequencies.
    """

    words: str
    """Folded, with spaces between them."""
    values: list[int]
    log_total: float

    def __post_init__(self) -> None:
        self._table = trie(self.words.split(), self.values)

    def __call__(self, sentences: Sentences) -> Arrays:
        """Describe a batch's characters. Most are described as some other is, so each way is given once.

        Returns `rows`, of shape (1, descriptions, FEATURES), and `places`, of shape (batch, length), which
        says which of those descriptions each character has.
        """
        texts = CodeRows.of(sentences)
        features = _describe(self._table, self.log_total, texts)
        chosen, places = _distinct(features)
        rows = np.add(features.take(chosen, 1).T, VALUES * np.arange(FEATURES, dtype=np.int32), order="C")
        return {"rows": rows[None], "places": places.reshape(-1, len(texts)).T.copy()}


def _distinct(features: ndarray) -> tuple[ndarray, ndarray]:
    """Return the numbers of the columns that differ, and for each column which of those it equals."""
    count = features.shape[1]
    hashes = np.zeros(count, np.uint64)
    for values in features:
        hashes += values
        hashes *= MULTIPLIER
    # With its number in place of a hash's low bits, `sort` does the work of the far slower `argsort`.
    low = np.uint64((1 << count.bit_length()) - 1)
    order = (np.sort(hashes & ~low | np.arange(count, dtype=np.uint64)) & low).view(np.int64)
    ordered = hashes.take(order)
    is_new = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    places = np.empty(count, np.int64)
    places[order] = is_new.cumsum() - 1
    return order[is_new], places


def _describe(table: ndarray, log_total: float, texts: CodeRows) -> ndarray:
    """Return the value of each `Feature` for each character, of shape (FEATURES, length * batch).

    `table` is the trie of the listed words, and `log_total` the logarithm of their summed frequencies.
    """
    batch, length = texts.codes.shape
    codes = np.full((length + 1, batch), ord(PADDING), np.int32)
    codes[:length] = texts.codes.T
    lattice = _Lattice(list(matches(table, codes.reshape(-1), batch)), log_total, texts.mask.T)
    features = np.zeros((FEATURES, length * batch), np.uint8)
    features[Feature.KIND] = kinds_of(codes[:length]).reshape(-1)
    lattice.describe_matches(features)
    lattice.describe_paths(features)
    return features


def _rank(values: ndarray) -> ndarray:
    """Return the log frequency in each of the trie's values, in whole steps from 1, and 0 for no word."""
    return values // (CLASSES * LEVELS_PER_NAT) + (values > 0)


class _Lattice:
    """All the listed words that occur in a batch, with their log probabilities as scores.

    Position `t` of text `b` is at `t * batch + b`, so that one step of a recursion handles the whole batch.
    """

    def __init__(self, found: list[Matches], log_total: float, present: ndarray) -> None:
        self.length, self.batch = present.shape
        self.words = [each for each in found[1:] if len(each.starts)]
        self.single = np.zeros(present.size, np.int32)
        self.single[found[0].starts] = found[0].values
        longest = max((each.size for each in self.words), default=1)
        self.scores = np.full((longest, present.size), IMPOSSIBLE)  # by size - 1 and start
        self.scores[0] = (self.single // CLASSES / LEVELS_PER_NAT - log_total) * present.reshape(-1)
        for size, starts, values in self.words:
            self.scores[size - 1, starts] = values // CLASSES / LEVELS_PER_NAT - log_total

    def describe_matches(self, features: ndarray) -> None:
        """Set the features that depend only on which words occur, and not on the best path."""
        features[Feature.SINGLE_RANK] = _rank(self.single)
        features[Feature.SINGLE_CLASS] = self.single & (CLASSES - 1)
        for size, starts, values in self.words:
            bit = 1 << (min(size, 5) - 2)
            features[Feature.SIZES_STARTING][starts] |= bit
            features[Feature.SIZES_ENDING][starts + (size - 1) * self.batch] |= bit
            for inner in range(1, size - 1):
                features[Feature.SIZES_SPANNING][starts + inner * self.batch] |= bit
            if size == 2:
                features[Feature.PAIR_RANK][starts] = _rank(values)
                features[Feature.PAIR_CLASS][starts] = values % CLASSES

    def describe_paths(self, features: ndarray) -> None:
        """Set the features that come from the best path, and from the best one in short words."""
        ahead = self._ahead(len(self.scores))
        tags, sizes, values = self._best_path(ahead, len(self.scores))
        features[Feature.PATH_SIZE] = 4 * np.minimum(sizes, 5) + tags
        features[Feature.PATH_CLASS] = 4 * (values & (CLASSES - 1)) + tags
        features[Feature.PATH_RANK] = 4 * _rank(values) + tags
        short_tags = self._best_path(self._ahead(2), 2)[0]
        features[Feature.SHORT_PATH] = 4 * features[Feature.PATH_SIZE] + short_tags
        self._describe_margins(ahead, features)

    def _by_position(self, longest: int) -> ndarray:
        """Return the scores of the words of up to `longest` characters, of shape (length, sizes, batch)."""
        return self.scores[:longest].reshape(-1, self.length, self.batch).swapaxes(0, 1)

    def _ahead(self, longest: int) -> ndarray:
        """Return the best score from each position on, in words of up to `longest` characters."""
        scores = self._by_position(longest)  # (length, sizes, batch)
        sizes = scores.shape[1]
        ahead = np.zeros((self.length + sizes, self.batch))
        for start in range(self.length - 1, -1, -1):
            np.maximum.reduce(scores[start] + ahead[start + 1 : start + 1 + sizes], out=ahead[start])
        return ahead.reshape(-1)

    def _best_path(self, ahead: ndarray, longest: int) -> tuple[ndarray, ndarray, ndarray]:
        """Follow the best path that `ahead` scores. Of words that tie, the longest is taken.

        Returns each character's tag (S, B, I and E are 0 to 3), and the size and the value of its word.
        """
        end = len(self.single)
        steps, own = np.ones(end, np.int32), self.single.copy()
        for size, starts, values in (each for each in self.words if each.size <= longest):
            through = self.scores[size - 1][starts] + ahead[starts + size * self.batch]
            best = np.flatnonzero(through == ahead[starts])
            steps[starts[best]], own[starts[best]] = size, values[best]
        following = np.arange(end) + steps * self.batch
        visited = np.empty((self.length, self.batch), np.int64)
        visited[0] = np.arange(self.batch)
        for step in range(1, self.length):
            following.take(visited[step - 1], out=visited[step], mode="clip")
        on_path = np.zeros(end + self.batch, bool)
        on_path[visited] = True
        firsts = np.flatnonzero(on_path[:end] & (steps > 1))
        lengths = steps[firsts]
        first = np.repeat(firsts, lengths)
        inside = first + self.batch * (np.arange(len(first)) - np.repeat(starts_of(lengths), lengths))
        tags, sizes, values = np.zeros(end, np.int32), np.ones(end, np.int32), self.single.copy()
        tags[inside], sizes[inside], values[inside] = 2, steps[first], own[first]
        tags[firsts], tags[firsts + self.batch * (lengths - 1)] = 1, 3
        return tags, sizes, values

    def _describe_margins(self, ahead: ndarray, features: ndarray) -> None:
        """Set `CUT_MARGIN`, from the best scores up to each position and from it on.

        The margin at a gap between two characters is the score of the best path that cuts there, less that of
        the best path with a word across it. It is rounded to one of 16 levels, and stays 0 where no listed
        word spans the gap.
        """
        sizes = len(self.scores)
        behind = np.full((self.length + sizes, self.batch), IMPOSSIBLE)
        behind[0] = 0.0
        for start, scores in enumerate(self._by_position(sizes)):
            reached = behind[start + 1 : start + 1 + sizes]
            np.maximum(reached, behind[start] + scores, out=reached)
        behind, uncut = behind.reshape(-1), np.full(len(self.single), IMPOSSIBLE)
        for size, starts, _ in self.words:
            through = behind[starts] + self.scores[size - 1][starts] + ahead[starts + size * self.batch]
            for gaps in (starts + inner * self.batch for inner in range(1, size)):
                uncut[gaps] = np.maximum(uncut[gaps], through)
        gaps = np.flatnonzero(uncut > IMPOSSIBLE / 2)
        margins = behind[gaps] + ahead[gaps] - uncut[gaps]
        features[Feature.CUT_MARGIN][gaps - self.batch] = 1 + (margins / 1.5 + 8).clip(0, 15).astype(np.uint8)
