"""Records as tables: CoNLL, and the rows of a spreadsheet."""

import csv
import io
import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Optional

from more_itertools import chunked

from allennlp_multisource.corpus.formula_guard import guarded
from allennlp_multisource.corpus.guessing.names import GIVEN, NO_ANNOTATOR, UNKNOWN
from allennlp_multisource.corpus.tables.checked_rows import CHECKED, SUGGESTED, span_in_cell
from allennlp_multisource.corpus.tables.table import Columns, columns_of
from allennlp_multisource.corpus.writers.items import Items, about_documents, beside, class_items, headings
from allennlp_multisource.corpus.writers.native import rounded
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import UNSEEN, Span
from allennlp_multisource.documents.record import Record, scheme_of
from allennlp_multisource.documents.restoring import as_document, one_a_span
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.schemes import Scheme

logger = logging.getLogger(__name__)
_ROWS_AT_ONCE = 10_000
_BREAKS = re.compile(r"[\t\n\r]")


def as_labels(records: Sequence[Record]) -> Labels:
    """Return some records as columns, if they are not those already."""
    return records if isinstance(records, Labels) else Labels.of(records, scheme_of(records))


def wasted_cells(records: Sequence[Record]) -> int:
    """Return how many cells a column for each annotator would leave empty, if that is over nine in ten."""
    labels = as_labels(records)
    cells, filled = len(labels.sources) * labels.lengths.sum(), labels.lengths[labels.answers.record].sum()
    return cells - filled if cells > 10 * filled else 0


def _tags(record: Record, source: Optional[str], unknown: Optional[str] = UNKNOWN) -> list[Optional[str]]:
    """Return a source's tag for each token, or with `None` the sentence's own. `unknown` fills the gaps."""
    tags = record.tags if source is None else record.annotations.get(source)
    return [tag or unknown for tag in tags] if tags else [unknown] * record.length


def conll_bytes(records: Sequence[Record]) -> Iterator[bytes]:
    """Yield CoNLL with a column of tags for each source. Raises `InputError` for classes or overlaps."""
    labels = as_labels(records)
    if any(document.tokens is None for document in labels.documents):
        raise InputError(
            "CoNLL cannot hold documents to classify. Write JSON Lines (--to jsonl, or OUT.jsonl)."
        )
    if labels.is_nested.any():
        origin = next(record.origin for record in records if record.has_overlaps)
        raise InputError(
            f"CoNLL has one tag a token, so it cannot hold the overlapping spans at {origin}. "
            "Write JSON Lines (--to jsonl, or OUT.jsonl), or keep the outer spans with --overlaps longest."
        )
    named, replaced = headings(labels, "tag"), 0

    def line(cells: Sequence[str]) -> str:
        nonlocal replaced
        if _BREAKS.search("".join(cells)):
            replaced += 1
            cells = [_BREAKS.sub(" ", cell) for cell in cells]
        return "\t".join(cells) + "\n"

    if labels.sources:
        yield line(["# columns = token", *named.values()]).encode()
    for record in (each.with_tags(Scheme.BIO) for each in records):
        rows = zip(record.tokens or (), *(_tags(record, source) for source in named), strict=True)
        yield ("".join(map(line, rows)) + "\n").encode("utf-8", "backslashreplace")
    if replaced:
        logger.warning("warning: lines where a TAB or line break was written as a space: %d", replaced)
    if count := sum(bool(document.domain or document.fields) for document in labels.documents):
        logger.info("CoNLL has no place for the domain or fields of %d records; JSON Lines keeps them", count)


def table_rows(
    records: Sequence[Record], numbers: Optional[Sequence[int]] = None, for_judge: bool = False
) -> Iterator[Sequence[Any]]:
    """Return a header, and a row for each document to classify, each token or, if any overlap, each span.

    Args:
        numbers: The records' positions in their input, if these are not all of it. A record whose id would
            not tell its rows from others' goes by its number.
        for_judge: Write the sources' labels only to be looked at, beside the columns of `checked_rows`.
    """
    labels = as_labels(records)
    if labels.task.classifies:
        items = class_items(labels)
        if None in items.texts.get("text", ()):
            raise InputError(
                "A table cannot hold documents that have only features. Write JSON Lines (OUT.jsonl)."
            )
        rows: Sequence[int] = range(len(labels))
        if for_judge:
            items = items._replace(answers=_for_judge(items.answers, labels))
        columns = items.columns
    else:
        items = Items.of(about_documents(labels.documents), {})
        layout = _row_a_span if labels.task is Task.SPANS else _row_a_token
        columns = layout(labels, for_judge)
        rows = columns["id"]

    def spread(cells: list[Any]) -> list[Any]:
        return list(map(cells.__getitem__, rows))

    columns["id"] = spread(_row_names(items.ids, numbers))
    return rows_of(beside(columns, {name: spread(cells) for name, cells in items.fields.items()}))


def rows_of(columns: Columns) -> Iterator[Sequence[Any]]:
    """Return the header of some columns, and then their rows."""
    return chain([list(columns)], zip(*columns.values(), strict=True))


def _row_names(ids: list[Optional[str]], numbers: Optional[Sequence[int]]) -> list[str]:
    """Return each row's id, or else its number. An id that several rows have is followed by the number."""
    uses = Counter(ids)
    pairs = zip(numbers or range(1, len(ids) + 1), ids, strict=True)
    return [f"{id}#{number}" if id and uses[id] > 1 else id or str(number) for number, id in pairs]


def _for_judge(answers: Columns, labels: Labels) -> Columns:
    """Return the columns that a judge gets: labels to change, a tick, the suggestion and the sources'."""
    own, suggested = next(iter(answers.items()))
    given = {GIVEN + source: answers[name] for source, name in headings(labels, own).items() if source}
    return {own: suggested, CHECKED: [None] * len(suggested), SUGGESTED: suggested, **given}


def _row_a_token(labels: Labels, for_judge: bool) -> Columns:
    """Return columns with a row for each token. `id` holds the index of the row's record."""
    records = list(labels)
    answers = {}
    for source, heading in headings(labels, "tag").items():
        unknown = None if for_judge and source else UNKNOWN
        answers[heading] = [tag for record in records for tag in _tags(record, source, unknown)]
    columns: Columns = {
        "id": [number for number, record in enumerate(records) for _ in range(record.length)],
        "token": [token for record in records for token in record.tokens or ()],
        **(_for_judge(answers, labels) if for_judge else answers),
    }
    if any(record.confidences is not None for record in records):
        confidences = columns["confidence"] = [None] * len(columns["id"])
        for first, record in zip(labels.starts, records, strict=True):
            own = record.span_set(labels.scheme) or SpanSet()
            for (start, end, _), chance in zip(own.spans, one_a_span(record.confidences, own), strict=True):
                confidences[first + start : first + end] = [chance and rounded(chance)] * (end - start)
    return columns


def _row_a_span(labels: Labels, for_judge: bool) -> Columns:
    """Return columns with a row for each span. `id` holds the index of the row's record.

    A row without a span says that its annotator found nothing, and the label `?` that nobody looked.
    """
    rows = []
    for number, record in enumerate(labels):
        document = as_document(record, Scheme.BIO)
        text = document.text or ""
        answers = {source: each.listed_spans() for source, each in document.labellings()}
        item = {"id": number, "text": text} | dict.fromkeys(("start", "end", "span", "label"))
        if for_judge:
            item[CHECKED] = None
            for source, spans in answers.items():
                cell = "; ".join(span_in_cell(span.start, span.end, span.label) for span in spans)
                item[GIVEN + source if source else SUGGESTED] = cell or (source and "none")
            answers = {source: spans for source, spans in answers.items() if source is None}
        unseen = [Span(0, len(text), UNSEEN)] if text else []
        for source, spans in (answers or {None: unseen}).items():
            about = item | ({"annotator": source or NO_ANNOTATOR} if labels.sources and not for_judge else {})
            for span in spans:
                cells = {"start": span.start, "end": span.end, "span": text[span.start : span.end]}
                chance = {"confidence": rounded(span.confidence)} if span.confidence is not None else {}
                rows.append(about | cells | {"label": span.label} | chance)
            if not spans:
                rows.append(about)
    return columns_of(rows)


def as_text(cell: Any) -> str:
    """Return a cell as a spreadsheet holds it. A list or an object is written as JSON."""
    if isinstance(cell, (list, dict)):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return "" if cell is None else str(cell)


def csv_bytes(rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    """Yield rows as CSV, with an apostrophe before each cell that a spreadsheet would run as a formula."""
    yield "\ufeff".encode()  # Excel reads UTF-8 only after a byte order mark
    for part in chunked(rows, _ROWS_AT_ONCE):
        columns = (  # a few long lists are quicker to make than a short one for each row
            [guarded(cell if type(cell) is str else as_text(cell)) for cell in column]
            for column in zip(*part, strict=True)
        )
        csv.writer(text := io.StringIO()).writerows(zip(*columns, strict=True))
        yield text.getvalue().encode("utf-8", "backslashreplace")
