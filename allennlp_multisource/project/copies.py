"""A project's own copy of data that has no file, as `api.train` and `distil` have it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.distinct_texts import grouped_by_text
from allennlp_multisource.corpus.files.in_memory import as_input
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.writers.native import json_lines, record_to_json
from allennlp_multisource.datasets.locate import sampled_corpus
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import write_file
from allennlp_multisource.project import Choices, config_for, write_project
from allennlp_multisource.project.paths import dev_options, text_options
from allennlp_multisource.runtime.schemes import Scheme

_STILL_IN_FORCE = ("language", "split_above", "trusted", "order", "max_sentence_length", "max_tags")
"""The reading options that still matter when the copy is read. The others have had their effect."""


def copy_of(records: Sequence[Record]) -> bytes:
    """Return the records' texts and labels as JSON Lines, without the user's ids and other fields.

    The new ids are `TEXT@NUMBER`, so that the sentences of one document are still read as one text. The
    vocabulary relies on that: it keeps a word only if two texts have it.
    """
    text_of = {index: text for text, indices in enumerate(grouped_by_text(records)) for index in indices}
    copies = (
        replace(record, id=f"{text_of[index]}@{index}", document=Document(texts=record.as_document().texts))
        for index, record in enumerate(records)
    )
    return b"".join(json_lines(map(record_to_json, copies)))


def write_project_with_data(
    folder: Path, corpus: Corpus, others: dict[str, Any], chosen: dict[str, Any]
) -> None:
    """Write a copy of the corpus to `folder`, with the config that `init` gives for it.

    `others` has the data for `dev` and `target_text`, or `None`, and `chosen` has the other `Choices`.
    If a choice is refused, the folder is left empty, so that it can be named again.
    """
    kept = {name: getattr(corpus.options, name) for name in _STILL_IN_FORCE}
    scheme = None if corpus.scheme is Scheme.BIO or corpus.task.classifies else corpus.scheme.value
    reading = {"dev": dev_options(corpus.options), "target_text": text_options(corpus, corpus.options)}
    given = {name: data for name, data in others.items() if data is not None}
    paths: dict[str, Any] = {name: folder / f"{name}.jsonl" for name in given}
    train = folder / "train.jsonl"
    choices = Choices([train], ReadOptions(scheme=scheme, **kept), **chosen | paths)
    try:
        for name, data in given.items():
            read = data if isinstance(data, Corpus) else read_corpus(as_input(data, name), reading[name])
            write_file(paths[name], copy_of(read.records))
        write_file(train, copy_of(corpus.records))
        copy = replace(corpus, format="jsonl", options=choices.options)
        write_project(folder, config_for(copy, choices, samples=samples_among(corpus.records)))
    except InputError:
        for path in [train, *paths.values()]:
            path.unlink(missing_ok=True)
        raise


def files_of(records: Iterable[Record]) -> list[str]:
    """Return the files that the records were read from."""
    return sorted({record.origin.rpartition(":")[0] for record in records})


def samples_among(records: Iterable[Record]) -> set[str]:
    """Return the corpora whose generated samples the records are from, which a copy no longer shows."""
    return {corpus for file in files_of(records) if (corpus := sampled_corpus(Path(file)))}
