"""From words and characters to the ids that a network reads. Training and exported models share these."""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, Generic, TypeVar

import numpy as np
from numpy import ndarray

from ..errors import InputError
from .characters import from_codes, to_codes
from .key_table import CODE_BITS, key_table, values_of

Sentences = Sequence[Sequence[str]]
Arrays = dict[str, ndarray]
Indexer = Callable[[Sentences], Arrays]
Value = TypeVar("Value")

UNKNOWN_ID = 1
PADDING = " "
_DIGIT = re.compile(r"\d")
MERGED = str.maketrans(dict.fromkeys(string.digits, "0") | dict.fromkeys(string.ascii_lowercase, "a"))
_MERGED_ASCII = to_codes("".join(map(chr, range(128))).translate(MERGED))


def padded(values: Any, lengths: "Sequence[int] | ndarray", fill: int = 0) -> ndarray:
    """Return rows of the given lengths, which lie end to end in `values`, as a matrix filled with `fill`."""
    sizes = np.asarray(lengths, np.int64)
    matrix = np.full((len(sizes), sizes.max(initial=0)), fill, np.int64)
    matrix[np.arange(matrix.shape[1]) < sizes[:, None]] = values
    return matrix


def storable(text: str) -> str:
    """Return a word as a vocabulary can hold it.

    AllenNLP's vocabulary files lose a carriage return, and cannot hold half a surrogate pair.
    """
    return text if text.isprintable() else text.replace("\r", " ").encode(errors="replace").decode()


def distinct_words(sentences: Sentences) -> tuple[ndarray, list[str]]:
    """Number a batch's distinct words, so that work on a word is done once.

    Returns each word's number, of shape (sentences, length), and the words in the order of their numbers.
    """
    distinct: dict[str, int] = defaultdict(count().__next__)
    words = np.fromiter(map(distinct.__getitem__, chain.from_iterable(sentences)), np.int64)
    return padded(words, list(map(len, sentences))), list(distinct)


class Memo(dict[str, Value], Generic[Value]):
    """A dict that computes a missing value by calling a function on its key, and remembers it.

    It is emptied when it has `LIMIT` entries, so that a stream of any length needs no more memory than that.
    """

    LIMIT = 100_000

    def __init__(self, function: Callable[[str], Value]) -> None:
        self.function = function

    def __missing__(self, word: str) -> Value:
        if len(self) > self.LIMIT:
            self.clear()
        self[word] = value = self.function(word)
        return value


def word_form(word: str, lowercase: bool, zero_digits: bool) -> str:
    """Return the spelling under which the vocabulary knows a word. `zero_digits` makes every digit 0."""
    word = storable(word.lower() if lowercase else word)
    return _DIGIT.sub("0", word) if zero_digits and not word.isalpha() else word


@dataclass
class WordIds:
    """Gives each word its id in the vocabulary, as `tokens` of shape (sentences, length)."""

    ids: dict[str, int]
    lowercase: bool
    zero_digits: bool

    def __post_init__(self) -> None:
        self._known = Memo(self._id)

    def _id(self, word: str) -> int:
        return self.ids.get(word_form(word, self.lowercase, self.zero_digits), UNKNOWN_ID)

    def __call__(self, sentences: Sentences) -> Arrays:
        ids = np.fromiter(map(self._known.__getitem__, chain.from_iterable(sentences)), np.int64)
        return {"tokens": padded(ids, list(map(len, sentences)))}


def spelling(word: str, max_characters: int) -> str:
    """Return the characters that stand for a word. A long one is shortened to its two ends."""
    if len(word) > max_characters:
        half = (max_characters + 1) // 2
        word = word[:half] + word[-half:]
    return storable(word) or " "


@dataclass
class CharacterIds:
    """Gives the ids of each distinct word's characters, for `character_cnn`.

    They lie end to end in `characters`, with each word's number of them in `lengths`. `words`, of shape
    (sentences, length), says which distinct word stands at each place.
    """

    ids: dict[str, int]
    max_characters: int

    def __post_init__(self) -> None:
        self._known = Memo(self._ids)

    def _ids(self, word: str) -> bytes:
        ids = [self.ids.get(character, UNKNOWN_ID) for character in spelling(word, self.max_characters)]
        return np.array(ids, np.int64).tobytes()

    def __call__(self, sentences: Sentences) -> Arrays:
        words, distinct = distinct_words(sentences)
        spellings = list(map(self._known.__getitem__, distinct))
        return {
            "words": words,
            "characters": np.frombuffer(bytearray().join(spellings), np.int64),
            "lengths": np.fromiter(map(len, spellings), np.int64) // 8,
        }


class CodeRows(Sequence[str]):
    """A batch of texts as one matrix of code points, padded with spaces.

    It can be used as a list of strings, but a segmenter's indexers read the matrix, with no step for each
    text.
    """

    def __init__(self, codes: ndarray, lengths: ndarray) -> None:
        self.mask = np.arange(codes.shape[1]) < lengths[:, None]  # (batch, longest)
        self.codes = np.where(self.mask, codes, np.int32(ord(PADDING)))
        self.lengths = lengths

    @classmethod
    def of(cls, sentences: Sentences) -> "CodeRows":
        """Return texts, or lists of single characters, as rows. Raises `InputError` for longer tokens."""
        if isinstance(sentences, cls):
            return sentences
        lengths = np.fromiter(map(len, sentences), np.int64)
        width = int(lengths.max())
        codes = to_codes("".join("".join(each).ljust(width) for each in sentences))
        if len(codes) != width * len(sentences):
            raise InputError("This token indexer reads single characters. Use the reader 'bies_cws'.")
        return cls(codes.reshape(len(sentences), width), lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: Any) -> str:
        return from_codes(self.codes[row, : self.lengths[row]])


def lengths_of(sentences: Sentences) -> ndarray:
    """Return the number of tokens in each sentence."""
    if isinstance(sentences, CodeRows):
        return sentences.lengths
    return np.fromiter(map(len, sentences), np.int64)


@dataclass
class NgramIds:
    """Gives each position the id of the `size` characters that start there, as `tokens` (texts, length).

    With `merge_alphanumerics`, all ASCII digits count as one character, and so do all small letters.
    """

    ids: dict[str, int]
    size: int
    merge_alphanumerics: bool

    def __post_init__(self) -> None:
        ids = {ngram: index for ngram, index in self.ids.items() if len(ngram) == self.size}
        keys = self._keys(to_codes("".join(ids)).reshape(-1, self.size))
        self._table = key_table(keys, np.array(list(ids.values()), np.int64))

    def _keys(self, codes: ndarray) -> ndarray:
        """Pack each run of `size` code points in each row into one integer."""
        runs = codes.shape[1] - self.size + 1
        keys = codes[:, :runs].astype(np.int64)
        for shift in range(1, self.size):
            keys = (keys << CODE_BITS) | codes[:, shift : shift + runs]
        return keys.reshape(-1)

    def __call__(self, sentences: Sentences) -> Arrays:
        rows = CodeRows.of(sentences)
        batch, length = rows.codes.shape
        codes = np.full((batch, length + self.size - 1), ord(PADDING), np.int32)
        codes[:, :length] = rows.codes
        if self.merge_alphanumerics:
            is_ascii = codes < len(_MERGED_ASCII)
            codes[is_ascii] = _MERGED_ASCII[codes[is_ascii]]
        found = values_of(self._table, self._keys(codes), UNKNOWN_ID)
        return {"tokens": found.reshape(batch, length) * rows.mask}


def bag(features: dict[str, float], ids: dict[str, int]) -> tuple[ndarray, ndarray]:
    """Return the ids and the counts of those of a document's features that the vocabulary has."""
    known = [name for name in features if name in ids]
    counts = np.array([features[name] for name in known], np.float32)
    return np.array([ids[name] for name in known], np.int64), counts


def joined_bags(bags: Sequence[tuple[ndarray, ndarray]]) -> Arrays:
    """Return the `ids` and `counts` of a batch's bags end to end, and in `sizes` how many each bag has."""
    ids, counts = map(np.concatenate, zip(*bags, strict=True))
    return {"ids": ids, "counts": counts, "sizes": np.array([len(own) for own, _ in bags], np.int64)}


def bag_inputs(bags: Sequence[tuple[ndarray, ndarray]]) -> Arrays:
    """Return a network's inputs for a batch of bags. Each document is a sequence of length 1."""
    arrays = {f"features.{name}": array for name, array in joined_bags(bags).items()}
    return arrays | {"lengths": np.ones(len(bags), np.int64)}
