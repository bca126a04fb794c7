"""Data in memory, as the file that would hold the same values, so that one set of rules reads both.

No library is imported to recognise its objects: whoever has a data frame has imported pandas already.
"""

import csv
import io
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from allennlp_multisource.corpus.formula_guard import guarded
from allennlp_multisource.errors import InputError

_NATIVE_KEYS = {"id", "text", "label", "domain"}
_WHAT_IS_READ = "a path, dicts, a pandas or Arrow table, a Hugging Face Dataset, or spaCy Docs"


@dataclass(frozen=True)
class MemoryFile:
    """Stands for a path. Messages count its lines as a file's, so a table's header is line 1."""

    name: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


def as_input(data: Any, name: str = "data") -> Any:
    """Return `data` with each table or list of records in it replaced by a `MemoryFile` called `name`.

    Paths stay as they are, alone, in a list, or in a mapping from annotators or domains to their data.
    """
    if isinstance(data, (str, os.PathLike, MemoryFile)):
        return data
    if hasattr(data, "to_dicts") and hasattr(data, "records"):  # a corpus
        return MemoryFile(name, _json_lines(data.to_dicts()))
    if hasattr(data, "with_format") and hasattr(
        data, "features"
    ):  # Hugging Face keeps the labels' names there
        table = data.with_format("arrow")[:].replace_schema_metadata(data.features.arrow_schema.metadata)
        return MemoryFile(name, _arrow(table))
    if hasattr(data, "to_batches"):
        return MemoryFile(name, _arrow(data))
    if hasattr(data, "notna") and hasattr(data, "columns"):
        return MemoryFile(name, _table(_rows_of_frame(data)))
    if isinstance(data, Mapping):
        if _are_columns(data):
            return as_input(
                [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)], name
            )
        return {key: as_input(each, str(key)) for key, each in data.items()}
    if not isinstance(data, Iterable):
        raise InputError(f"`{name}` is of type {type(data).__name__}. Give {_WHAT_IS_READ}.")
    return _from_items([data] if hasattr(data, "user_data") else list(data), name)


def _from_items(items: list[Any], name: str) -> Any:
    if all(isinstance(each, (str, os.PathLike)) for each in items):
        return items
    if all(hasattr(each, "user_data") for each in items):
        from spacy.tokens import DocBin

        return MemoryFile(name, DocBin(docs=items, store_user_data=True).to_bytes())
    if all(isinstance(each, Mapping) for each in items):
        is_native = all(_NATIVE_KEYS.issuperset(each) for each in items)
        return MemoryFile(name, _json_lines(items) if is_native else _table(items))
    if all(isinstance(each, (list, tuple)) and len(each) == 2 and isinstance(each[0], str) for each in items):
        return MemoryFile(name, json.dumps(items, default=_plain).encode())  # as spaCy's training data
    if any(isinstance(each, Mapping) for each in items):
        raise InputError(f"`{name}` holds dicts and other things too. Give {_WHAT_IS_READ}.")
    return [as_input(each, f"{name}{number}") for number, each in enumerate(items, 1)]


def _are_columns(data: Mapping[Any, Any]) -> bool:
    """Whether a mapping has lists of one length under a table's headings, and not each source's files."""
    lengths = {len(each) if isinstance(each, list) else -1 for each in data.values()}
    return len(lengths) == 1 and -1 not in lengths and not {"text", "tokens", "token"}.isdisjoint(data)


def _rows_of_frame(frame: Any) -> list[dict[Any, Any]]:
    if not frame.columns.is_unique:
        raise InputError("Two columns of the data frame have one name. Rename one of them.")
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()  # an index with a name holds ids or texts
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _table(rows: Sequence[Mapping[Any, Any]]) -> bytes:
    """JSON Lines if a cell holds a list or a dict, and else CSV."""
    cells = (cell for row in rows for cell in row.values())
    if any(isinstance(cell, Iterable) and not isinstance(cell, str) for cell in cells):
        return _json_lines(rows)
    headings, text = list(dict.fromkeys(key for row in rows for key in row)), io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    for values in [headings, *([row.get(key) for key in headings] for row in rows)]:
        writer.writerow("" if each is None or each != each else guarded(str(each)) for each in values)  # NaN
    return text.getvalue().encode("utf-8", "replace")


def _json_lines(rows: Iterable[Mapping[Any, Any]]) -> bytes:
    known = ({key: value for key, value in row.items() if value is not None} for row in rows)
    return "".join(json.dumps(row, default=_plain) + "\n" for row in known).encode()


def _plain(value: Any) -> Any:
    """What JSON can hold of an array, a set or anything else."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return sorted(value) if isinstance(value, (set, frozenset)) else str(value)


def _arrow(table: Any) -> bytes:
    from pyarrow import ipc

    stream = io.BytesIO()
    with ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return stream.getvalue()
