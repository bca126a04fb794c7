"""Lists of words: a word a line, optionally with a count and a class, as in jieba's dictionaries."""

import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.files.decoding import stream_lines
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike
from allennlp_multisource.runtime.gaps import LONGEST_WORD


class Entry(NamedTuple):
    word: str
    frequency: Optional[int]
    word_class: Optional[str]


def read_word_list(address: PathLike, encoding: Optional[str] = None) -> Iterator[Entry]:
    path = locate(address)
    if not path.exists() or path.is_dir():
        raise InputError(f"{path}: no such word list. Give the path of a text file with one word a line.")
    for number, line in enumerate(stream_lines(path, encoding), 1):
        word, *rest = line.split() or [""]
        frequency = int(rest.pop(0)) if rest and rest[0].isdecimal() and len(rest[0]) < 19 else None
        if len(rest) > 1 or (rest and not rest[0].isascii()) or len(word) > LONGEST_WORD:
            raise InputError(
                f"{path}:{number}: expected one word of at most {LONGEST_WORD} characters without spaces, "
                "then optionally a count and an ASCII class, as in `血红蛋白 120 n`. "
                "Put each word on a line of its own."
            )
        if word:
            yield Entry(word, frequency, rest[0] if rest else None)


def jieba_dictionary() -> Path:
    """The file alone is used, so jieba is not imported."""
    package = importlib.util.find_spec("jieba")
    if package is None or package.origin is None:
        raise InputError(
            "This config takes features from jieba's dictionary, and jieba is not installed. Run "
            "`pip install jieba` (the `jieba` extra), or set `jieba: false` on the `word_lists` embedder. "
            "The trained model will not need jieba."
        )
    return Path(package.origin).with_name("dict.txt")
