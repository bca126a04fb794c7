"""Find every occurrence of the phrases that sources marked."""

from collections.abc import Collection
from itertools import accumulate, compress

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.constants import LEAST_MARKED, LONGEST_PHRASE
from allennlp_multisource.aggregators.classic.lexicon import Strings, Words

_GAP = "\x1f"


class Phrases:
    """Finds phrases among some words. They match whatever their case, but for each word's first letter."""

    def __init__(self, words: Words) -> None:
        names = [form[:1] + form[1:].lower().replace(_GAP, "") for form in words.forms.names]
        self.words, self.opens = np.array(names, object)[words.forms.ids].tolist(), words.opens.tolist()

    def spelled(self, start: ndarray, length: ndarray) -> Strings:
        """Return the phrase at each stretch, which is empty if the stretch is too long to recur."""
        stretches = zip(start.tolist(), length.tolist(), strict=True)
        return Strings.of(
            _GAP.join(self.words[at : at + size]) if size <= LONGEST_PHRASE else "" for at, size in stretches
        )

    def worth_finding(self, start: ndarray, length: ndarray) -> list[str]:
        """Return the phrases at these marks, without those that are hardly ever marked where they occur."""
        marked = self.spelled(start, length)
        everywhere = np.bincount(self.find(marked.names)[2], minlength=len(marked.names))
        return list(compress(marked.names, np.bincount(marked.ids) >= LEAST_MARKED * everywhere))

    def find(self, phrases: Collection[str]) -> ndarray:
        """Return the start, the length and the phrase's index of each occurrence: (3, occurrences).

        No occurrence runs from one sentence into the next.
        """
        numbers = {phrase: number for number, phrase in enumerate(phrases) if phrase}
        beginnings = {each for phrase in numbers for each in accumulate(phrase.split(_GAP), _joined)}
        found = []
        for start, phrase in enumerate(self.words):
            end = start + 1
            while phrase in beginnings:
                if phrase in numbers:
                    found.append((start, end - start, numbers[phrase]))
                if self.opens[end]:
                    break
                phrase, end = _joined(phrase, self.words[end]), end + 1
        return np.array(found, int).reshape(-1, 3).T


def _joined(phrase: str, word: str) -> str:
    return phrase + _GAP + word
