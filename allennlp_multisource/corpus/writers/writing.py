"""Write records in the format that is asked for, or that a file's name implies."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.documents import documents_to_json, rounded
from allennlp_multisource.corpus.writers.docbin import docbin_bytes
from allennlp_multisource.corpus.writers.tables import conll_bytes, csv_bytes, wasted_cells
from allennlp_multisource.corpus.writers.tools import TOOLS, Task, tasks_file
from allennlp_multisource.documents.counting import scheme_of
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike, atomic_write, is_standard_output

logger = logging.getLogger(__name__)
_SUFFIXES = {
    ".documents.jsonl": "documents",
    ".jsonl": "jsonl",
    ".json": "jsonl",
    ".ndjson": "jsonl",
    ".spacy": "docbin",
    ".csv": "csv",
}
_MOST_WASTED_CELLS = 25_000_000


def record_to_json(record: Record) -> dict[str, Any]:
    """A record as the object that one line of native JSON Lines holds."""
    document = record.is_document

    def labels(tags: Tags) -> Any:
        return tags[0] if document else tags

    fields = {
        "id": record.id,
        "tokens": record.tokens,
        "text": record.text,
        "offsets": None if record.offsets is None else [list(pair) for pair in record.offsets],
        "features": record.features,
        "label" if document else "tags": None if record.tags is None else labels(record.tags),
        "confidences": None if record.tags is None else rounded(record.confidences),
        "annotations": {name: labels(tags) for name, tags in record.annotations.items()} or None,
        "domain": record.domain,
        "scope": None if record.tags is None else record.scope().to_json() or None,
        "scopes": {name: scope for name in record.annotations if (scope := record.scope(name).to_json())}
        or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _lines(objects: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    for each in objects:
        line = json.dumps(each, ensure_ascii=False)
        for separator in "\x85\u2028\u2029":  # line breaks to some readers
            line = line.replace(separator, f"\\u{ord(separator):04x}")
        yield f"{line}\n".encode("utf-8", "backslashreplace")


def _documents(records: Sequence[Record], language: str) -> Iterator[bytes]:
    to_classify = any(record.is_document for record in records)
    return _lines(map(record_to_json, records) if to_classify else documents_to_json(records))


WRITERS: dict[str, Callable[[Sequence[Record], str], Iterable[bytes]]] = {
    "jsonl": lambda records, language: _lines(map(record_to_json, records)),
    "documents": _documents,
    "conll": lambda records, language: conll_bytes(records),
    "csv": lambda records, language: csv_bytes(records),
    "docbin": lambda records, language: [docbin_bytes(records, language)],
}
OUTPUT_FORMATS = list(WRITERS | TOOLS)


def write_corpus(
    records: Iterable[Record],
    path: Optional[PathLike],
    to: Optional[str] = None,
    language: str = "en",
    read_from: Optional[Corpus] = None,
) -> None:
    """Write to a file, whole or not at all, or to standard output if `path` is `None` or `-`.

    `to` defaults to what the suffix says, else to CoNLL. DocBin uses `language`, and a file for an
    annotation tool repeats the field names of `read_from`.
    """
    records = list(records)
    name = Path(path or "").name.lower()
    chosen = to or next((kind for suffix, kind in _SUFFIXES.items() if name.endswith(suffix)), "conll")
    if chosen in ("conll", "csv") and (wasted := wasted_cells(records)) > _MOST_WASTED_CELLS:
        cause = f"a column for each annotator takes {wasted // 500_000:,} MB for what they did not see"
        if to is None:
            raise InputError(
                f"{path or '-'}: {cause}. Write JSON Lines (OUT.jsonl), or insist: --to {chosen}."
            )
        logger.warning("warning: %s. JSON Lines is far smaller.", cause)
    if chosen in WRITERS:
        chunks = WRITERS[chosen](records, language)
    elif chosen in TOOLS:
        if any(record.tags is None and len(record.annotations) > 1 for record in records):
            raise InputError(
                f"A task for {TOOLS[chosen].tool} holds one set of labels. Use `aggregate` first."
            )
        suggested = (replace(record, tags=next(iter(record.references), None)) for record in records)
        tasks = [Task(record, number) for number, record in enumerate(suggested, 1)]
        chunks = [tasks_file(tasks, chosen, read_from or Corpus(records, scheme_of(records)))]
    else:
        raise InputError(f"Cannot write {chosen!r}. Choose from: {', '.join([*WRITERS | TOOLS])}.")
    shown_as_text = is_standard_output(path) and (sys.stdout.isatty() or not hasattr(sys.stdout, "buffer"))
    if chosen == "docbin" and shown_as_text:
        raise InputError("A DocBin is binary. Name a file for it, as in -o train.spacy.")
    with atomic_write(path or "-", binary=True) as stream:
        stream.writelines(chunks)
