"""Word vectors from a spaCy pipeline, or from a GloVe, word2vec or fastText text file.

Publishers put the commonest words first, so the first vectors are the ones to keep.
"""

import importlib.util
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from allennlp_multisource.corpus.files.decoding import stream_lines
from allennlp_multisource.errors import InputError

_PIPELINE = re.compile(r"[a-z]{2,3}_(core|dep|ent)_[a-z]+_[a-z]+")
_ONE_TOO_MANY = re.compile(r" -?\d+(\.\d+)?(e-?\d+)?$")
_AS_TEXT = "Give a GloVe, word2vec or fastText text file, with a word and its numbers on each line"


class WordVectors(NamedTuple):
    """A matrix of vectors, (rows, dimensions), and each word's row in it. Several words may share a row."""

    rows: dict[str, int]
    vectors: ndarray


def is_installed(name: str) -> bool:
    """Whether `name` stands for a package, and not for a file or a folder."""
    return (
        not Path(name).expanduser().exists() and name.isidentifier() and bool(importlib.util.find_spec(name))
    )


def read_vectors(name: str, most_numbers: int, wanted: Collection[str] = ()) -> WordVectors:
    """Return the first vectors of a text file or a spaCy pipeline, and any later ones of the `wanted` words.

    `name` is a path or an installed pipeline. As many first vectors are kept as have `most_numbers` numbers
    in all.
    """
    path = Path(name).expanduser()
    if is_installed(name):  # found and not imported, so none of its code runs
        path = Path(str(getattr(importlib.util.find_spec(name), "origin", name))).parent
    if not path.exists():
        remedy = f"Install it with: python -m spacy download {name}"
        if not _PIPELINE.fullmatch(name):
            remedy = f"{_AS_TEXT}, or a pipeline, as from: python -m spacy download en_core_web_lg"
        raise InputError(
            f"{name}: there is no such file of word vectors, and no such spaCy pipeline. {remedy}"
        )
    if path.suffix in (".bin", ".zip", ".bz2"):
        raise InputError(f"{name}: this is not text. {_AS_TEXT}, unpacked or in gzip.")
    if path.is_dir():
        return _of_pipeline(name, path, most_numbers, wanted)
    return _of_text(path, most_numbers, wanted)


def _of_pipeline(name: str, folder: Path, most_numbers: int, wanted: Collection[str]) -> WordVectors:
    """Read the vectors from a spaCy pipeline's vocabulary, without loading the pipeline.

    It keeps the first rows, as many as `most_numbers` allows, and those of the `wanted` words. Several words
    may share a row.
    """
    from spacy.vocab import Vocab

    files = [*folder.glob("vocab/vectors"), *folder.glob("*/vocab/vectors")]
    if len(files) != 1:
        raise InputError(f"{name}: this is not one spaCy pipeline. {_AS_TEXT}, or a pipeline's folder.")
    vocab = Vocab().from_disk(files[0].parent, exclude=["lookups"])
    table = vocab.vectors
    if not table.key2row:  # the small pipelines have none, and floret has rows for parts of words alone
        raise InputError(
            f"{name}: this pipeline has no table of word vectors. Choose one that has, as from "
            "`python -m spacy download en_core_web_lg`, or give fastText's .vec file for the language."
        )
    every = {vocab.strings[key]: row for key, row in table.key2row.items() if key in vocab.strings}
    first = most_numbers // table.shape[1]
    kept = sorted({row for word, row in every.items() if row < first or word in wanted})
    places = {row: place for place, row in enumerate(kept)}
    return WordVectors({word: places[row] for word, row in every.items() if row in places}, table.data[kept])


def _of_text(path: Path, most_numbers: int, wanted: Collection[str]) -> WordVectors:
    """Read a file with a word and its numbers on each line. The first line may give the sizes instead.

    It keeps the first vectors, as many as `most_numbers` allows, and after those only the `wanted` words'.
    The first vector sets the width, and a line that does not fit it raises an `InputError`.
    """
    found: dict[str, ndarray] = {}
    width = 0
    for number, line in enumerate(stream_lines(path), 1):
        line = line.replace("\t", " ").rstrip(" ")
        if not line or (number == 1 and re.fullmatch(r"\d+ \d+", line)):  # word2vec's sizes
            continue
        width = width or line.count(" ")
        if width and (len(found) + 1) * width > most_numbers:
            if not wanted:
                break
            if line.partition(" ")[0] not in wanted:
                continue
        word, *numbers = line.rsplit(" ", width)  # some of GloVe's words have spaces
        try:
            vector = np.array(numbers, np.float32)
        except ValueError:
            vector = np.empty(0, np.float32)
        if not 0 < len(vector) == width or not np.isfinite(vector).all() or _ONE_TOO_MANY.search(word):
            expected = f"{width} finite numbers" if found else "numbers"
            raise InputError(f"{path}:{number}: expected a word and {expected}. {_AS_TEXT}.")
        found.setdefault(word, vector)
    if len(found) < 2:
        raise InputError(f"{path}: there are hardly any word vectors here. {_AS_TEXT}.")
    return WordVectors({word: row for row, word in enumerate(found)}, np.stack(list(found.values())))
