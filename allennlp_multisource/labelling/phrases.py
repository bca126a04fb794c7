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
from numpy import ndarray

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.text import spelled_out
from allennlp_multisource.labelling.rule_files import Rule
from allennlp_multisource.runtime.characters import Kind, kinds_of, to_codes
from allennlp_multisource.runtime.indexing import Memo
from allennlp_multisource.runtime.key_table import matches, trie
from allennlp_multisource.runtime.schemes import TokenSpan
from allennlp_multisource.runtime.tokenizing import UNSPACED

_LETTER = rf"[^\W{UNSPACED}]"
_LOOSE_SPACE = re.compile(rf" (?:(?<!{_LETTER} )|(?!{_LETTER}))")
"""A space that does not stand between two letters or digits."""
_TOKEN_END = "\0"


class Phrases:
    """The phrases among some rules, ready to be searched for.

    Attributes:
        types: Each phrase's types, by the form in which it is compared.
    """

    def __init__(self, rules: Sequence[Rule], ignore_case: bool) -> None:
        self.ignore_case = ignore_case
        self.types: defaultdict[str, set[str]] = defaultdict(set)
        for phrase, label, _ in rules:
            self.types[self._key(str(phrase))].add(label)
        # The trie holds no spaces, and has accents apart from their letters.
        self._trie = trie(["".join(self._folded(key, "NFKD").split()) for key in self.types], 1)
        self._last_words = {key.rpartition(" ")[2] for key in self.types}
        self._types_of = Memo(lambda text: self.types.get(self._key(text), ()))

    def _folded(self, text: str, form: Any) -> str:
        text = unicodedata.normalize(form, text).replace("’", "'")
        return text.casefold() if self.ignore_case else text

    def _key(self, text: str) -> str:
        """Return the form in which a text is compared with the phrases."""
        return _LOOSE_SPACE.sub("", " ".join(self._folded(text, "NFKC").split()))

    def _hides_stop(self, token: str) -> bool:
        """Whether a token that ends in a full stop is a phrase's last word only without that stop."""
        return self._key(token[:-1]) in self._last_words and self._key(token) not in self._last_words

    def split_stops(self, records: list[Record]) -> list[Record]:
        """Return the records with full stops split from the phrases' last words, so that those can match.

        spaCy keeps a full stop after a capital letter, as in `vitamin D.`.
        """
        tokens = set(chain.from_iterable(record.tokens for record in records if record.tokens))
        to_split = {token for token in tokens if token.endswith(".") and self._hides_stop(token)}

        def split(record: Record) -> Record:
            text, whole = spelled_out(record)
            offsets = []
            for token, (start, end) in zip(record.tokens or (), whole, strict=True):
                offsets += [(start, end - 1), (end - 1, end)] if token in to_split else [(start, end)]
            parts = [text[start:end] for start, end in offsets]
            return replace(record, text=text, offsets=offsets, tokens=parts)

        return [record if to_split.isdisjoint(record.tokens or ()) else split(record) for record in records]

    def find(self, records: Sequence[Record]) -> list[list[TokenSpan]]:
        """Return every match in each record, including those that overlap."""
        found: list[list[TokenSpan]] = [[] for _ in records]
        spelled = list(map(spelled_out, records))
        for number, first, end in self._candidates([record.tokens or [] for record in records]):
            text, offsets = spelled[number]
            for label in self._types_of[text[offsets[first][0] : offsets[end - 1][1]]]:
                found[number].append(TokenSpan(first, end, label))
        return found

    def _candidates(self, sentences: Sequence[list[str]]) -> Iterator[tuple[int, int, int]]:
        """Yield the sentence, first token and end of each run of tokens with the characters of a phrase.

        The characters of all sentences are searched as one array. A match counts if it starts and ends at the
        edges of tokens, and within one sentence.
        """
        codes, edges = self._characters(list(chain.from_iterable(sentences)))
        bounds = np.cumsum([0, *map(len, sentences)])  # each sentence's first token
        for size, starts, _ in matches(self._trie, codes, starts=edges[:-1][np.diff(edges) > 0]):
            first, end = edges.searchsorted(starts, "right") - 1, edges.searchsorted(starts + size)
            sentence = bounds.searchsorted(first, "right") - 1
            fits = (edges[end] == starts + size) & (end <= bounds[sentence + 1])
            rows = np.stack([sentence, first - bounds[sentence], end - bounds[sentence]])
            yield from zip(*rows[:, fits].tolist(), strict=True)

    def _characters(self, tokens: list[str]) -> tuple[ndarray, ndarray]:
        """Return the tokens' code points in the trie's form, end to end, and the edges between the tokens.

        All tokens are folded as one string, which is several times faster than a call for each.
        """
        joined = _TOKEN_END.join(["", *tokens, ""])
        if joined.count(_TOKEN_END) > len(tokens) + 1:
            return self._characters([token.replace(_TOKEN_END, "") for token in tokens])
        codes = to_codes(self._folded(joined, "NFKD"))
        codes = codes[kinds_of(codes) != Kind.SPACE]
        ends = np.flatnonzero(codes == ord(_TOKEN_END))
        return np.append(np.delete(codes, ends), ord(" ")), ends - np.arange(len(ends))
