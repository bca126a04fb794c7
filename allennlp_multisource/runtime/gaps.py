"""Where a segmenter must cut and where it must not, whatever it has learned."""

import re
from collections.abc import Iterable
from typing import Optional

import numpy as np
from numpy import ndarray

from ..errors import InputError
from .characters import fold, from_codes, inside_run, inside_symbol, kinds_of
from .key_table import matches

FREE, CUT, JOIN = range(3)
"""What is fixed about the gap before a character."""
LONGEST_WORD = 200

_HOST = r"[a-z0-9-]+(?:\.[a-z0-9-]+)*"
_ADDRESS = re.compile(
    rf"""(?<![a-z0-9._%+-]) [a-z0-9][a-z0-9._%+-]* @ {_HOST} \.[a-z]{{2,}}
    | (?: (?:https?|ftp)://(?:[\w.:-]+@)?{_HOST} | www\.{_HOST}\.[a-z]{{2,}}
        | (?<![a-z0-9.-]) {_HOST} \.(?:com|org|net|edu|gov|cn) (?![a-z0-9]) )
      (?::\d+)?
      (?: [/?\#] (?: (?![,;](?:http|www)) [\w.~:/?\#@!$&*+,;=%-] | \([\w%-]*\) )* (?<=[\w/=)]) )?""",
    re.ASCII | re.VERBOSE,
)


def forced(words: Iterable[str]) -> list[str]:
    """Return words to keep whole in the form that is stored: folded, sorted, and checked for spaces."""
    folded = sorted(set(map(fold, words)))
    if unfit := [word for word in folded if word.split() != [word] or len(word) > LONGEST_WORD]:
        raise InputError(
            f"{unfit[0]!r} cannot be forced: a word has 1 to {LONGEST_WORD} characters and no spaces."
        )
    return folded


def gaps_of(codes: ndarray, breaks: ndarray, keep_runs: bool, words: Optional[ndarray]) -> ndarray:
    """Return `FREE`, `CUT` or `JOIN` for the gap before each of the folded characters in `codes`.

    A visible symbol, a URL and an e-mail address are never cut. With `keep_runs`, neither is a number or a
    run of Latin letters. The characters at `breaks` start a word. `words` is a trie of the words to keep
    whole, if any.
    """
    kinds = kinds_of(codes)
    gaps = np.full(len(codes), FREE, np.int8)
    gaps[inside_symbol(kinds, breaks)] = JOIN
    if keep_runs:
        gaps[inside_run(codes, kinds, breaks)] = JOIN
    for start, end in _addresses(codes, breaks).tolist():
        edges = gaps[start : end + 1]
        edges[edges == FREE] = CUT
        gaps[start + 1 : end] = JOIN
    gaps[breaks] = CUT
    return gaps if words is None else _with_words(gaps, codes, words)


def _with_words(gaps: ndarray, codes: ndarray, words: ndarray) -> ndarray:
    """Return `gaps` with the words of a trie kept whole.

    From left to right, the longest word is taken that contradicts no gap which is already fixed.
    """
    found = matches(words, np.append(codes, ord(" ")))
    fixed = bytearray([*gaps.tobytes(), CUT])
    places = [(start, start + size) for size, starts, _ in found for start in starts.tolist()]
    for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
        if JOIN not in (fixed[start], fixed[end]) and CUT not in fixed[start + 1 : end]:
            fixed[start : end + 1] = [CUT, *[JOIN] * (end - start - 1), CUT]
    return np.frombuffer(fixed, np.int8)[:-1]


def _addresses(codes: ndarray, breaks: ndarray) -> ndarray:
    """Return the start and end of each URL and e-mail address in folded characters: (addresses, 2).

    The text has lost its spaces, so they are put back at `breaks` for the search.
    """
    text = from_codes(np.insert(codes, breaks, ord(" ")))
    spaces = breaks + np.arange(len(breaks))
    found = [
        address.span()
        for run in re.finditer(r"[!-~]{5,}", text)
        for address in _ADDRESS.finditer(text, *run.span())
    ]
    edges = np.array(found, np.int64).reshape(-1, 2)
    return edges - spaces.searchsorted(edges)
