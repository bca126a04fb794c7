"""Text as an array of code points, with each character's kind and its form without case or width."""

import sys
import unicodedata
from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy import ndarray


class Kind(IntEnum):
    """What sort of character something is. A segmenter's rules and features both use it."""

    OTHER = 0
    SPACE = 1
    DIGIT = 2
    LATIN = 3
    NUMERAL = 4
    """A number that is no decimal digit, such as 三 or ②."""
    PUNCTUATION = 5
    MARK = 6
    """Belongs to the character before it: an accent, a variation selector, a skin tone or an emoji tag."""
    JOINER = 7
    FLAG_HALF = 8


def to_codes(text: str) -> ndarray:
    """Return a text's code points, as an array that cannot be written to. Lone surrogates are kept."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


def from_codes(codes: ndarray) -> str:
    """Return the text with these code points."""
    return codes.astype(np.int32, copy=False).tobytes().decode("utf-32-le", "surrogatepass")


class _Table:
    """A function of one character, applied to arrays. Each character is worked out when it is first met."""

    def __init__(self, function: Callable[[str], int]) -> None:
        self.function = function
        self.values = np.full(sys.maxunicode + 1, -1, np.int32)

    def __call__(self, codes: ndarray) -> ndarray:
        values = self.values.take(codes)
        if values.min(initial=0) >= 0:
            return values
        for code in np.unique(codes[values < 0]).tolist():
            self.values[code] = self.function(chr(code))
        return self.values.take(codes)


def _folded(character: str) -> int:
    """Return the code point of a character's lower case, in its usual width."""
    form, _, plain = unicodedata.decomposition(character).partition(" ")
    if form in ("<wide>", "<narrow>"):
        character = chr(int(plain, 16))
    return ord(character.lower()[0])


def _kind(character: str) -> Kind:
    code, category = ord(character), unicodedata.category(character)
    if character.isspace():
        return Kind.SPACE
    if code == 0x200D:
        return Kind.JOINER
    if category[0] == "M" or 0x1F3FB <= code <= 0x1F3FF or 0xE0020 <= code <= 0xE007F:
        return Kind.MARK
    if 0x1F1E6 <= code <= 0x1F1FF:
        return Kind.FLAG_HALF
    if character.isnumeric():
        return Kind.DIGIT if character.isdecimal() else Kind.NUMERAL
    if category[0] == "L" and "LATIN" in unicodedata.name(character, ""):
        return Kind.LATIN
    return Kind.PUNCTUATION if category[0] in "PS" else Kind.OTHER


fold_codes = _Table(_folded)
kinds_of = _Table(_kind)


def fold(text: str) -> str:
    """Return a text in lower case, with its full-width and half-width characters in their usual width.

    The length stays the same, so offsets into the result also hold for the text.
    """
    return from_codes(fold_codes(to_codes(text)))


@lru_cache(maxsize=1 << 16)
def word_shape(word: str, symbol: str = "") -> str:
    """Return a word's pattern of capitals, small letters and digits, with each run as one sign.

    Any other character stands for itself, or is replaced by `symbol` if that is given.

    >>> word_shape("Paris"), word_shape("13-1"), word_shape("13-1", "?")
    ('Aa', '0-0', '0?0')
    """
    kinds = (
        "A" if each.isupper() else "a" if each.isalpha() else "0" if each.isdigit() else symbol or each
        for each in word
    )
    return "".join(kind for kind, _ in groupby(kinds))


def inside_symbol(kinds: ndarray, breaks: ndarray) -> ndarray:
    """Return whether each character forms one visible symbol with the one before it.

    That is an accent after its letter, a part of a joined emoji, or the second half of a flag. `breaks` are
    the places of the characters that must start a word, such as those after a space.
    """
    inside = (kinds == Kind.MARK) | (kinds == Kind.JOINER)
    inside[1:] |= kinds[:-1] == Kind.JOINER
    if len(halves := np.flatnonzero(kinds == Kind.FLAG_HALF)):
        first = (np.diff(halves, prepend=-2) > 1) | np.isin(halves, breaks)
        run_starts = np.maximum.accumulate(np.where(first, halves, 0))
        inside[halves[(halves - run_starts) % 2 == 1]] = True
    inside[breaks] = False
    return inside


def inside_run(codes: ndarray, kinds: ndarray, breaks: ndarray) -> ndarray:
    """Return whether each character continues a run of Latin letters, or a number such as 3.75.

    `codes` are folded, `kinds` has their `Kind`, and the characters at `breaks` continue nothing.
    """
    digits, letters = kinds == Kind.DIGIT, kinds == Kind.LATIN
    inside = np.ones(len(codes), bool)
    inside[:1] = inside[breaks] = False
    digits[1:-1] |= (codes[1:-1] == ord(".")) & digits[:-2] & digits[2:] & inside[1:-1] & inside[2:]
    inside[1:] &= (digits[1:] & digits[:-1]) | (letters[1:] & letters[:-1])
    return inside
