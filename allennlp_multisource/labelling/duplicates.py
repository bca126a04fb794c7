"""Telling whether a text, or one much like it, has been seen.

Texts are compared by their pairs of neighbouring words, whatever their case, numbers, punctuation and
tokenisation. Two texts are related if the shorter shares most of its pairs with the longer. A text has
been seen if its relatives hold most of its pairs, so a document counts as seen when its sentences were.
"""

import re
from collections import Counter, defaultdict
from itertools import chain, pairwise

from allennlp_multisource.runtime.tokenizing import UNSPACED

MOST = 0.6
"""The share of pairs that counts as most of them."""

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_NUMBER = re.compile(r"\d+")


def words_of(text: str) -> list[str]:
    """Return a text's words in lower case, with every number as 0.

    In a script without spaces, each character is a word.
    """
    return _WORD.findall(_NUMBER.sub("0", text.casefold()))


def _pairs(text: str) -> frozenset[tuple[str, ...]]:
    """Return a text's pairs of neighbouring words. A text of fewer than two words is its own one pair."""
    words = words_of(text)
    return frozenset(pairwise(words)) or frozenset([tuple(words)])


class SeenTexts:
    """A set of texts, for which `in` is also true of near-duplicates, by the rule at the top."""

    def __init__(self) -> None:
        self._sizes: list[int] = []
        self._whole: set[int] = set()  # hashes, which spare the search for a text that is there as it is
        self._holders: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)

    def add(self, text: str) -> None:
        pairs = _pairs(text)
        self._whole.add(hash(pairs))
        for pair in pairs:
            self._holders[pair].append(len(self._sizes))
        self._sizes.append(len(pairs))

    def __contains__(self, text: str) -> bool:
        pairs = _pairs(text)
        if hash(pairs) in self._whole:
            return True
        known = [self._holders[pair] for pair in pairs if pair in self._holders]
        if len(known) < MOST * len(pairs):
            return False
        shared = Counter(chain.from_iterable(known))
        related = {
            other for other, count in shared.items() if count >= MOST * min(len(pairs), self._sizes[other])
        }
        return sum(not related.isdisjoint(holders) for holders in known) >= MOST * len(pairs)
