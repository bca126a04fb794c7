"""Finding the phrases of a word list in tokenised text.

A phrase matches whole tokens, but is compared by its characters. So `Coca-Cola` is found whether a file has
it as one token or as three, where spaCy's `PhraseMatcher` would need the phrase's own tokens.

The search has two steps. A trie finds the runs of tokens that have a phrase's characters, ignoring spaces,
for many records at once in NumPy. Only those runs are then compared with their spaces, which tells
`the rapist` from `therapist`.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.text import spelled_out
from allennlp_multisource.labelling.rule_files import Rule
from allennlp_multisource.runtime.characters import to_codes
from allennlp_multisource.runtime.indexing import Memo
from allennlp_multisource.runtime.key_table import matches, trie
from allennlp_multisource.runtime.schemes import TokenSpan
from allennlp_multisource.runtime.tokenizing import UNSPACED

_LETTER = rf"[^\W{UNSPACED}]"
_LOOSE_SPACE = re.compile(rf" (?:(?<!{_LETTER} )|(?!{_LETTER}))")
"""A space that does not stand between two letters or digits."""


class Phrases:
    """The phrases among some rules, ready to be searched for.

    Attributes:
        types: Each phrase's types, by the form in which it is compared.
    """

    def __init__(self, rules: Sequence[Rule], ignore_case: bool) -> None:
        self.ignore_case = ignore_case
        self.types: defaultdict[str, set[str]] = defaultdict(set)
        for phrase, label, _ in rules:
            self.types[self._key(phrase)].add(label)
        self._trie = trie(list(map(self._characters, self.types)), 1)
        self._last_words = {key.rpartition(" ")[2] for key in self.types}
        self._characters_of = Memo(self._characters).__getitem__
        self._types_of = Memo(lambda text: self.types.get(self._key(text), ())).__getitem__
        self._hides_stop = Memo(self._is_last_word_with_stop).__getitem__

    def _folded(self, text: str, form: Any) -> str:
        text = unicodedata.normalize(form, text).replace("’", "'")
        return text.casefold() if self.ignore_case else text

    def _key(self, text: str) -> str:
        """Return the form in which a text is compared with the phrases."""
        return _LOOSE_SPACE.sub("", " ".join(self._folded(text, "NFKC").split()))

    def _characters(self, text: str) -> str:
        """Return the form that the trie holds: without spaces, and with accents apart from their letters."""
        return "".join(self._folded(text, "NFKD").split())

    def _is_last_word_with_stop(self, token: str) -> bool:
        last_words = self._last_words
        return (
            token.endswith(".") and self._key(token[:-1]) in last_words and self._key(token) not in last_words
        )

    def split_stops(self, record: Record) -> Record:
        """Split a full stop from a phrase's last word. spaCy keeps it after a capital, as in `vitamin D.`."""
        if not any(map(self._hides_stop, record.tokens or ())):
            return record
        text, whole = spelled_out(record)
        offsets = []
        for token, (start, end) in zip(record.tokens or (), whole, strict=True):
            offsets += [(start, end - 1), (end - 1, end)] if self._hides_stop(token) else [(start, end)]
        return replace(record, text=text, offsets=offsets, tokens=[text[start:end] for start, end in offsets])

    def find(self, records: Sequence[Record]) -> list[list[TokenSpan]]:
        """Return every match in each record, including those that overlap."""
        found: list[list[TokenSpan]] = [[] for _ in records]
        spelled = list(map(spelled_out, records))
        for number, first, last in self._candidates([record.tokens or [] for record in records]):
            text, offsets = spelled[number]
            for label in self._types_of(text[offsets[first][0] : offsets[last][1]]):
                found[number].append(TokenSpan(first, last + 1, label))
        return found

    def _candidates(self, sentences: Sequence[list[str]]) -> Iterator[tuple[int, int, int]]:
        """Yield the sentence, first token and last token of each run that has the characters of a phrase."""
        tokens = list(map(self._characters_of, chain.from_iterable(sentences)))
        bounds = np.cumsum([0, *map(len, sentences)])  # each sentence's first token
        sizes = np.fromiter(map(len, tokens), np.int64)
        edges = np.append(0, sizes.cumsum())  # each token's first character
        codes = to_codes("".join(tokens) + " ")
        for size, starts, _ in matches(self._trie, codes, starts=edges[:-1][sizes > 0]):
            first, after = edges.searchsorted(starts, "right") - 1, edges.searchsorted(starts + size)
            sentence = bounds.searchsorted(first, "right") - 1
            fits = (edges[after] == starts + size) & (after <= bounds[sentence + 1])
            rows = np.stack([sentence, first - bounds[sentence], after - 1 - bounds[sentence]])
            yield from zip(*rows[:, fits].tolist(), strict=True)
