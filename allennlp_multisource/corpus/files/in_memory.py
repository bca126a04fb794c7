"""Data in memory as a table, so that one set of rules reads it and files alike.

No library is imported to recognise its objects: whoever has a data frame has imported pandas already.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Union

from allennlp_multisource.corpus.tables.binary import table_of_arrow
from allennlp_multisource.corpus.tables.json_rows import as_record
from allennlp_multisource.corpus.tables.table import Columns, Table
from allennlp_multisource.errors import InputError

_WHAT_IS_READ = "a path, dicts, a pandas or Arrow table, a Hugging Face Dataset, or spaCy Docs"


@dataclass(frozen=True)
class MemoryFile:
    """Data in memory, which stands wherever a path may. Messages count its rows from 1."""

    name: str
    content: Union[bytes, Table] = field(repr=False)
    frame: Any = field(default=None, repr=False, compare=False)
    """The pandas frame that the table came from, which `to_frame` lines up with."""

    def __str__(self) -> str:
        return self.name


def as_input(data: Any, name: str = "data") -> Any:
    """Return `data` with each table or list of records in it replaced by a `MemoryFile` called `name`.

    Paths stay as they are, alone, in a list, or in a mapping from annotators or domains to their data.
    """
    if isinstance(data, (str, os.PathLike, MemoryFile)):
        return data
    if hasattr(data, "to_dicts") and hasattr(data, "records"):  # a corpus
        return MemoryFile(name, Table.of_objects(name, "jsonl", data.to_dicts()))
    if hasattr(data, "with_format") and hasattr(data, "features"):  # which has the names of the labels
        data = data.with_format("arrow")[:].replace_schema_metadata(data.features.arrow_schema.metadata)
    if hasattr(data, "to_batches"):
        return MemoryFile(name, table_of_arrow(data, name))
    if hasattr(data, "notna") and hasattr(data, "columns"):
        return _of_columns(columns_of_frame(data), name, data.copy())
    if isinstance(data, Mapping):
        if _are_columns(data):
            return _of_columns(_plain(data), name)
        return {key: as_input(each, str(key)) for key, each in data.items()}
    if not isinstance(data, Iterable):
        raise InputError(f"`{name}` is of type {type(data).__name__}. Give {_WHAT_IS_READ}.")
    return _of_items([data] if hasattr(data, "user_data") else list(data), name)


def _of_items(items: list[Any], name: str) -> Any:
    """Return a list as an input. It may hold paths, spaCy's `Doc`s, records, or several inputs."""
    if all(isinstance(each, (str, os.PathLike)) for each in items):
        return items
    if all(hasattr(each, "user_data") for each in items):
        from spacy.tokens import DocBin

        return MemoryFile(name, DocBin(docs=items, store_user_data=True).to_bytes())
    records = [as_record(_plain(each)) for each in items if isinstance(each, (Mapping, list, tuple))]
    kinds = {isinstance(each, dict) for each in records}
    if True not in kinds:
        return [as_input(each, f"{name}{number}") for number, each in enumerate(items, 1)]
    if False in kinds or len(records) < len(items):
        raise InputError(f"`{name}` holds dicts and other things too. Give {_WHAT_IS_READ}.")
    for record in records:
        if isinstance(record.get("label"), bool):  # a native record, so it is spelled as JSON Lines has it
            record["label"] = str(record["label"]).lower()
    return MemoryFile(name, Table.of_objects(name, "memory", records))


def _are_columns(data: Mapping[Any, Any]) -> bool:
    """Whether a mapping has lists of one length under a table's headings, and not each source's files."""
    lengths = {len(each) if isinstance(each, list) else -1 for each in data.values()}
    return len(lengths) == 1 and -1 not in lengths and not {"text", "tokens", "token"}.isdisjoint(data)


def _of_columns(columns: Columns, name: str, frame: Any = None) -> MemoryFile:
    rows = max(map(len, columns.values()), default=0)
    index = () if frame is None else columns.keys() - set(map(str, frame.columns))
    return MemoryFile(name, Table(name, "memory", columns, range(1, rows + 1), index=index), frame)


def columns_of_frame(frame: Any) -> Columns:
    """Return a pandas frame's columns as lists of plain values, with `None` for the missing ones."""
    if not frame.columns.is_unique:
        raise InputError("Two columns of the data frame have one name. Rename one of them.")
    frame = with_named_index_as_columns(frame)
    return _plain(frame.astype(object).where(frame.notna(), None).to_dict("list"))


def with_named_index_as_columns(frame: Any) -> Any:
    """Return a frame with a plain index. One that has a name holds ids or texts, so it becomes a column."""
    is_named = all(name is not None and name not in frame.columns for name in frame.index.names)
    return frame.reset_index(drop=not is_named)


def _plain(value: Any) -> Any:
    """Return a value with its arrays, tuples and sets as lists, its keys as text, and NaN as `None`."""
    if isinstance(value, str):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return list(map(_plain, value))
    return None if isinstance(value, float) and value != value else value
