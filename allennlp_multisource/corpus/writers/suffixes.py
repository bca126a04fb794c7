"""What the ending of an output's name promises about its content."""

import gzip
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Optional

from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike, atomic_write

SUFFIXES = {
    ".documents.jsonl": "documents",
    ".jsonl": "jsonl",
    ".json": "jsonl",
    ".ndjson": "jsonl",
    ".conll": "conll",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
    ".spacy": "docbin",
}
_NOT_PLAIN_TEXT = {
    *(".xlsx", ".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".doc", ".docx", ".odt", ".rtf", ".pdf"),
    *(".parquet", ".pq", ".arrow", ".feather", ".orc", ".avro", ".h5", ".hdf5", ".db", ".sqlite", ".duckdb"),
    *(".spacy", ".pkl", ".pickle", ".npy", ".npz", ".pt", ".mat", ".rds", ".rdata", ".sav", ".dta"),
    *(".conllu", ".ann", ".xmi", ".xml", ".html", ".htm", ".yaml", ".yml", ".toml", ".arff"),
    *(".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".7z"),
}
"""Endings for which other programs expect one particular format. Any other may name a file of text."""


def check_suffix(path: Optional[PathLike], writable: Collection[str]) -> None:
    """Raise an `InputError` if a name ends in a known format's suffix that is not among `writable`."""
    suffix = Path(path or "").suffix.lower()
    if suffix in _NOT_PLAIN_TEXT and suffix not in writable:
        raise InputError(f"{path}: this cannot be written as {suffix}. Choose from: {', '.join(writable)}.")


def output_format(path: Optional[PathLike], to: Optional[str] = None, default: str = "conll") -> str:
    """Return the format of a corpus to write: `to`, or else the suffix's, or else `default`.

    >>> output_format("out.XLSX"), output_format("out.jsonl.gz"), output_format("eng.train")
    ('xlsx', 'jsonl', 'conll')
    """
    if to:
        return to
    name = str(path or "").lower().removesuffix(".gz")
    check_suffix(str(path or "")[: len(name)], SUFFIXES)
    return next((kind for suffix, kind in SUFFIXES.items() if name.endswith(suffix)), default)


@contextmanager
def open_output(path: Optional[PathLike]) -> Iterator[Any]:
    """Open a file for bytes, as `atomic_write` does, and compress them if its name ends in `.gz`."""
    with atomic_write(path or "-") as stream:
        if str(path).lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", fileobj=stream, mtime=0) as compressed:
                yield compressed
        else:
            yield stream
