"""What other mentions say: counts of the likely truth under a word, a shape, a phrase or a neighbour.

    p(j | shape) = (n[shape, j] + p(j)) / (n[shape] + 1)
    p(j | word)  = (n[word, j] - r_t(j) + p(j | shape)) / (n[word] - 1 + 1)
    evidence     = log p(j | word) - log p(j)

The counts n sum the posteriors r. Taking out the token's own r_t keeps a word that occurs once from
confirming whatever it was labelled.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, repeat
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.base import shares
from allennlp_multisource.runtime.characters import word_shape
from allennlp_multisource.runtime.spans import starts_of


class Strings(NamedTuple):
    """A string at each of several places, such as each token's shape."""

    names: list[str]
    ids: ndarray  # (places,) index into `names`

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Strings":
        """Number some strings in the order in which each first comes."""
        index: dict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(index.__getitem__, strings), np.int64)
        return cls(list(index), ids)

    def renamed(self, names: Iterable[str]) -> "Strings":
        """Return these places with a new string for each of `names`. Those that get the same are merged."""
        merged = Strings.of(names)
        return Strings(merged.names, merged.ids[self.ids])

    def used(self) -> "Strings":
        """Return these places without the names that none of them has."""
        used, ids = np.unique(self.ids, return_inverse=True)
        return Strings([self.names[index] for index in used.tolist()], ids)

    def sums(self, values: ndarray) -> ndarray:
        """Sum a row for each place by its string: from (places, truths) to (names, truths)."""
        return np.stack([np.bincount(self.ids, column, len(self.names)) for column in values.T], axis=1)


@dataclass
class Lexicon:
    """How often each truth, such as a tag or a type, is expected with each of some strings."""

    entries: ndarray
    counts: ndarray  # (entries, truths)

    @classmethod
    def of(cls, *parts: tuple[Strings, ndarray]) -> "Lexicon":
        """Count some parts. Each has strings at some places, and the chance of each truth at those."""
        entries = np.array([name for strings, _ in parts for name in strings.names], object)
        return cls(entries, np.vstack([strings.sums(values) for strings, values in parts]))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.entries.tolist())}

    def at(self, strings: Strings) -> ndarray:
        """Return the counts of the string at each place, or zeros if it has none: (places, truths)."""
        found = np.fromiter(map(self._index.get, strings.names, repeat(-1)), np.int64)
        counts = np.zeros((len(found), self.counts.shape[1]))
        counts[found >= 0] = self.counts[found[found >= 0]]
        return counts.take(strings.ids, axis=0)


class Words:
    """The tokens of some sentences, end to end."""

    def __init__(self, tokens: list[list[str]]) -> None:
        self.forms = Strings.of(chain.from_iterable(tokens))
        lengths = np.array([len(sentence) for sentence in tokens], np.int64)
        self.opens = np.zeros(len(self.forms.ids) + 1, bool)  # (positions + 1,) whether a sentence starts
        self.opens[starts_of(lengths)] = self.opens[-1] = True

    @cached_property
    def lower(self) -> Strings:
        """Each token in lower case, behind a prefix that keeps it apart from the shapes in a `Lexicon`."""
        return self.forms.renamed(f"word {form.lower()}" for form in self.forms.names)

    @cached_property
    def shapes(self) -> Strings:
        """Each token's pattern of capitals and digits.

        A sentence's first word has shapes of its own, since its capital says less.
        """
        names, ids = self.forms.renamed(word_shape(form, ".")[:4] for form in self.forms.names)
        both = [f"{place} {shape}" for shape in names for place in ("inner", "first")]
        return Strings(both, 2 * ids + self.opens[:-1])

    def count(self, posteriors: ndarray) -> Lexicon:
        """Sum the chance of each truth at each position by word, and by shape."""
        return Lexicon.of((self.lower, posteriors), (self.shapes, posteriors))

    def evidence(self, lexicon: Lexicon, posteriors: ndarray) -> tuple[ndarray, ndarray]:
        """Return p(j | word) / p(j) and p(j | shape) / p(j), each (positions, truths).

        `posteriors` is what each position itself added to the lexicon's counts.
        """
        counts = lexicon.counts
        prior = (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])  # (truths,)
        by_shape = shares(lexicon.at(self.shapes) + prior)
        by_word = shares(np.maximum(lexicon.at(self.lower) - posteriors, 0.0) + by_shape)
        return by_word / prior, by_shape / prior
