"""Write records in the format that is asked for, or that a file's name implies."""

import logging
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.writers.binary_tables import native_parquet, xlsx_bytes
from allennlp_multisource.corpus.writers.docbin import docbin_bytes
from allennlp_multisource.corpus.writers.native import documents_to_json, json_lines, record_to_json
from allennlp_multisource.corpus.writers.suffixes import open_output, output_format
from allennlp_multisource.corpus.writers.tables import (
    as_labels,
    conll_bytes,
    csv_bytes,
    table_rows,
    wasted_cells,
)
from allennlp_multisource.corpus.writers.tools import TOOLS, Suggestion, tasks_file
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.record import Record, scheme_of
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike, is_standard_output
from allennlp_multisource.runtime.collector import collector_paused

logger = logging.getLogger(__name__)
HOLD_SCOPES = ("jsonl", "documents", "parquet")
"""The formats that can say which labels a source was asked about."""
_TABLES = ("conll", "csv", "xlsx", "parquet")
_BINARY = {"docbin": ".spacy", "xlsx": ".xlsx", "parquet": ".parquet"}
_MOST_WASTED_CELLS = 25_000_000


WRITERS: dict[str, Callable[[Sequence[Record], str], Iterable[bytes]]] = {
    "documents": lambda records, language: json_lines(documents_to_json(records)),
    "conll": lambda records, language: conll_bytes(records),
    "csv": lambda records, language: csv_bytes(table_rows(records)),
    "xlsx": lambda records, language: [xlsx_bytes(table_rows(records))],
    "parquet": lambda records, language: [native_parquet(records)],
    "docbin": lambda records, language: [docbin_bytes(records, language)],
}
OUTPUT_FORMATS = ["jsonl", *(WRITERS | TOOLS)]


def write_corpus(
    records: Iterable[Record],
    path: Optional[PathLike],
    to: Optional[str] = None,
    language: str = "en",
    read_from: Optional[Corpus] = None,
) -> None:
    """Write records to a file, whole or not at all, and warn of what its format cannot hold.

    Args:
        path: The file, or `None` or `-` for standard output.
        to: One of `OUTPUT_FORMATS`. The default is what the suffix says, or else CoNLL.
        language: The tokenizer's, for documents in a DocBin.
        read_from: The input, whose field names a file for an annotation tool repeats.
    """
    chosen = output_format(path, to)
    if chosen == "jsonl":  # which holds everything, and is written as the records come
        _write(json_lines(map(record_to_json, records)), path)
        return
    if not (chosen in _TABLES and isinstance(records, Labels)):  # tables are made from its columns
        records = list(records)
    if chosen in _TABLES and (wasted := wasted_cells(records)) > _MOST_WASTED_CELLS:
        cause = f"a column for each annotator takes {wasted // 500_000:,} MB for what they did not see"
        if to is None:
            raise InputError(
                f"{path or '-'}: {cause}. Write JSON Lines (OUT.jsonl), or insist: --to {chosen}."
            )
        logger.warning("warning: %s. JSON Lines is far smaller.", cause)
    if chosen in WRITERS:
        chunks = WRITERS[chosen](records, language)
    elif chosen in TOOLS:
        tasks = [Suggestion(record, number) for number, record in enumerate(records, 1)]
        chunks = [tasks_file(tasks, chosen, read_from or Corpus(records, scheme_of(records)))]
    else:
        raise InputError(f"Cannot write {chosen!r}. Choose from: {', '.join(OUTPUT_FORMATS)}.")
    shown_as_text = is_standard_output(path) and (sys.stdout.isatty() or not hasattr(sys.stdout, "buffer"))
    if chosen in _BINARY and shown_as_text:
        raise InputError(f"The format {chosen} is binary. Name a file for it, as in -o out{_BINARY[chosen]}.")
    _write(chunks, path)
    if read_from and read_from.relations and chosen in ("conll", "csv", "xlsx", "docbin"):
        logger.warning("warning: %s has no place for relations between spans. JSON Lines keeps them.", chosen)
    if chosen not in HOLD_SCOPES and as_labels(records).of_scopes(lambda scope: bool(scope.to_json())).any():
        logger.warning(
            "warning: only JSON Lines and Parquet say which labels a source was asked about. Write OUT.jsonl."
        )


def _write(chunks: Iterable[bytes], path: Optional[PathLike]) -> None:
    with open_output(path) as stream, collector_paused():
        stream.writelines(chunks)
