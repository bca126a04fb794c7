"""Reading labels from files or from memory, and writing them."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, Optional, Union

from allennlp_multisource.api.arguments import python_errors
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.files.in_memory import as_input
from allennlp_multisource.corpus.gold import add_tuning_gold, read_gold_records, without_learned
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.writers.writing import write_corpus
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike

Names = Union[str, Sequence[str]]


@python_errors()
def read(data: Any = None, *, path: Any = None, **options: Any) -> Corpus:
    """Read labels in any supported format, from files or from memory, by the same rules.

    Args:
        data: A file, a folder or a list of them; dicts, one a record; a pandas or Arrow table; a Hugging
            Face `Dataset`; or spaCy `Doc`s. A dict of those names each one's annotator or domain.
        path: Another name for `data`.
        **options: The fields of `ReadOptions`, for whatever the content leaves open.

    Returns:
        The records, each with every source's labels.

    Raises:
        InputError: At the first record that cannot be used, with its place and a remedy.

    Examples:
        >>> spans = {"kim": [[0, 3, "PER"]], "lee": []}
        >>> corpus = read([{"text": "Ada left.", "annotations": spans}])
        >>> corpus.records[0].annotations
        {'kim': ['B-PER', 'O', 'O'], 'lee': ['O', 'O', 'O']}
    """
    known = [each.name for each in fields(ReadOptions)]
    if unknown := sorted(set(options) - set(known)):
        raise InputError(f"`read` has no option `{unknown[0]}`. Choose from: {', '.join(known)}.")
    given = as_input(path if data is None else data)
    return replace(read_corpus(given, ReadOptions(**options)), frame=getattr(given, "frame", None))


@python_errors()
def write(corpus: Corpus, path: PathLike, to: Optional[str] = None) -> None:
    """Write a corpus to a file, which appears whole or not at all.

    Args:
        corpus: As `read` or `aggregate` gives it.
        path: The file. Its suffix chooses the format.
        to: A format in place of the suffix's: `jsonl`, `documents`, `conll`, `csv`, `xlsx`, `parquet`,
            `docbin`, `label_studio`, `doccano` or `prodigy`.
    """
    write_corpus(corpus.rows, path, to, corpus.options.language, corpus)


def as_corpus(data: Any, name: str = "corpus", **options: Any) -> Corpus:
    """Return a `Corpus` unchanged, and read anything else. Messages call data in memory by `name`."""
    return data if isinstance(data, Corpus) else read(as_input(data, name), **options)


def trusted_in(corpus: Corpus, trusted: Optional[Names]) -> list[str]:
    """Return the names in `trusted` as a list, or else those that were given when the corpus was read."""
    return [trusted] if isinstance(trusted, str) else list(trusted or corpus.options.trusted or ())


def with_truth(
    corpus: Corpus, tune: Any, gold: Any, trusted: Sequence[str]
) -> tuple[Corpus, Optional[list[Optional[Record]]]]:
    """Read the true labels that go with a corpus.

    Returns a copy of the corpus with the labels of `tune` as one more source, and each record's `gold`, or
    `None` without any. A record has no gold if the consensus will learn it from `tune` or a `trusted` source.
    """
    corpus = replace(corpus, records=corpus.labels)  # records that the user may have changed are read once
    truths = None if gold is None else read_gold_records(as_input(gold, "gold"), corpus, corpus.options)
    if tune is not None:
        add_tuning_gold(as_input(tune, "tune"), corpus, corpus.options)
    return corpus, truths and without_learned(truths, corpus, trusted)


def check_sources(corpus: Corpus) -> None:
    """Refuse a corpus that has nothing to aggregate."""
    if not corpus.sources:
        where = corpus.records[0].origin.rpartition(":")[0] if corpus.records else "the input"
        raise InputError(
            f"{where}: there are no annotators' labels here. Give a column or file for each annotator; "
            "`check` shows how the input is read."
        )
