"""Records as tables with a token a row and a column for each annotator: CoNLL and CSV."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Optional

from allennlp_multisource.corpus.documents import confident_spans
from allennlp_multisource.corpus.formats.columns import UNKNOWN, annotator_heading
from allennlp_multisource.corpus.formula_guard import guarded
from allennlp_multisource.documents.counting import scheme_of
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError

logger = logging.getLogger(__name__)
_BREAKS = re.compile(r"[\t\n\r]")


class _LabelColumns:
    """A column for the records' own tags, if they have any, and one for each annotator."""

    def __init__(self, records: Sequence[Record], own: str = "tag") -> None:
        self.sources = list(dict.fromkeys(name for record in records for name in record.annotations))
        if all(name.isdecimal() for name in self.sources):  # numbered columns keep their order
            self.sources.sort(key=lambda name: (len(name), name))
        self.with_tags = not self.sources or any(record.tags is not None for record in records)
        self.headings = [own] * self.with_tags + [annotator_heading(name) for name in self.sources]

    def cells(self, record: Record) -> list[list[str]]:
        columns = [record.tags] * self.with_tags + [record.annotations.get(name) for name in self.sources]
        unseen = [UNKNOWN] * record.length
        return [[tag or UNKNOWN for tag in tags] if tags else unseen for tags in columns]


def wasted_cells(records: Sequence[Record]) -> int:
    """The cells of annotators who did not see a record, if they are over nine tenths of the table."""
    cells = len(_LabelColumns(records).sources) * sum(record.length for record in records)
    filled = sum(record.length * len(record.annotations) for record in records)
    return cells - filled if cells > 10 * filled else 0


def conll_bytes(records: Sequence[Record]) -> Iterator[bytes]:
    if any(record.is_document for record in records):
        raise InputError(
            "CoNLL cannot hold documents to classify. Write JSON Lines (--to jsonl, or OUT.jsonl)."
        )
    labels = _LabelColumns(records)
    replaced = 0

    def line(cells: Sequence[str]) -> str:
        nonlocal replaced
        if _BREAKS.search("".join(cells)):
            replaced += 1
            cells = [_BREAKS.sub(" ", cell) for cell in cells]
        return "\t".join(cells) + "\n"

    if labels.sources:
        yield line(["# columns = token", *labels.headings]).encode()
    for record in records:
        rows = zip(record.tokens or (), *labels.cells(record), strict=True)
        yield ("".join(map(line, rows)) + "\n").encode("utf-8", "backslashreplace")
    if replaced:
        logger.warning("warning: lines where a TAB or line break was written as a space: %d", replaced)
    if with_domain := sum(record.domain is not None for record in records):
        logger.info("CoNLL has no place for the domain of %d records; JSON Lines keeps it", with_domain)


def csv_bytes(records: Sequence[Record], numbers: Optional[Sequence[int]] = None) -> Iterator[bytes]:
    """A row for each token, or for each document to classify.

    A record whose id would not tell its rows from others' goes by its number, by default its position.
    """
    if any(record.is_document and record.text is None for record in records):
        raise InputError("CSV cannot hold documents that have only features. Write JSON Lines (OUT.jsonl).")
    to_classify = any(record.is_document for record in records)
    labels = _LabelColumns(records, "label" if to_classify else "tag")
    scheme = scheme_of(records)
    with_confidence = any(record.confidences is not None for record in records)
    with_domain = any(record.domain for record in records)
    headings = ["id", "text" if to_classify else "token", *labels.headings]
    yield "\ufeff".encode()  # Excel reads UTF-8 only after a byte order mark
    yield _rows([headings + ["confidence"] * with_confidence + ["domain"] * with_domain])
    uses = Counter(record.id for record in records)
    for number, record in zip(numbers or range(1, len(records) + 1), records, strict=True):
        name = record.id or str(number)
        if record.id and uses[record.id] > 1:
            name = f"{record.id}#{number}"
        columns = [[name] * record.length, record.tokens or [record.text or ""], *labels.cells(record)]
        if with_confidence:
            columns.append([""] * record.length)
            for (start, end, _), confidence in confident_spans(record, scheme):
                columns[-1][start:end] = ["" if confidence is None else str(confidence)] * (end - start)
        yield _rows(zip(*chain(columns, [[record.domain or ""] * record.length] * with_domain), strict=True))


def _rows(rows: Iterable[Iterable[str]]) -> bytes:
    stream = io.StringIO()
    csv.writer(stream).writerows(map(guarded, row) for row in rows)
    return stream.getvalue().encode("utf-8", "backslashreplace")
