"""Lists of words: a word a line, optionally with a count and a class, as in jieba's dictionaries."""

import importlib.util
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.files.decoding import stream_lines
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike
from allennlp_multisource.runtime.gaps import LONGEST_WORD

logger = logging.getLogger(__name__)
_ENTRY = re.compile(rf"(\S{{1,{LONGEST_WORD}}})(?:\s+(\d{{1,18}}))?(?:\s+([!-~]+))?")


class Entry(NamedTuple):
    """One line of a word list."""

    word: str
    frequency: Optional[int]
    word_class: Optional[str]


def read_word_list(address: PathLike, encoding: Optional[str] = None) -> Iterator[Entry]:
    """Yield the entries of a word list, given its path or the address of a built-in one.

    Lines that are no entry are skipped with a warning. If most are, it is no word list, and `InputError` is
    raised.
    """
    path = locate(address)
    if not path.exists() or path.is_dir():
        raise InputError(f"{path}: no such word list. Give the path of a text file with one word a line.")
    usable, others = 0, []
    for number, line in enumerate(stream_lines(path, encoding), 1):
        if match := _ENTRY.fullmatch(line.strip()):
            usable += 1
            yield Entry(match[1], int(match[2]) if match[2] else None, match[3])
        elif line.strip():
            others.append(f"{path}:{number}")
    if len(others) > usable:
        raise InputError(
            f"{others[0]}: expected one word of at most {LONGEST_WORD} characters without spaces, "
            "then optionally a count and an ASCII class, as in `血红蛋白 120 n`. "
            "Put each word on a line of its own."
        )
    if others:
        message = "warning: entries passed over, as no word has a space or over %d characters: %s"
        logger.warning(message, LONGEST_WORD, listed(others, 3))


def jieba_dictionary() -> Path:
    """Return the path of the dictionary that comes with jieba, without importing jieba."""
    package = importlib.util.find_spec("jieba")
    if package is None or package.origin is None:
        raise InputError(
            "This config takes features from jieba's dictionary, and jieba is not installed. Run "
            "`pip install jieba` (the `jieba` extra), or set `jieba: false` on the `word_lists` embedder. "
            "The trained model will not need jieba."
        )
    return Path(package.origin).with_name("dict.txt")
