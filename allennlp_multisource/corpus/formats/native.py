"""The keys of native JSON Lines that are no columns: `texts`, `fields`, `relations`, `attributes`, `after`.

A file that has any is read as a table without them, so that no user's field is guessed to hold labels.
Each row's document then gets them back.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, Optional

from allennlp_multisource.corpus.formats import json_values as values
from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.json_values import JsonObject
from allennlp_multisource.corpus.formats.tool_exports import DetailsById, rows_of
from allennlp_multisource.corpus.merging.repeats import with_character_spans
from allennlp_multisource.corpus.options import FIELD_OPTIONS
from allennlp_multisource.corpus.tables.opening import table_of
from allennlp_multisource.corpus.tables.reading import read_table
from allennlp_multisource.corpus.writers.native import NATIVE_KEYS, RENAMED
from allennlp_multisource.documents.model import Document, Span
from allennlp_multisource.documents.text import Address
from allennlp_multisource.runtime.schemes import Scheme


def native_keys(opened: OpenFile) -> list[str]:
    """Return those of these keys that a file uses as we do. Other programs give them other meanings."""
    table = table_of(opened)

    def is_ours(key: str, cell: Any) -> bool:
        if key == "after":
            return isinstance(cell, str) and cell.isspace()
        if key in ("texts", "fields"):
            has_texts = key == "texts" and isinstance(cell, dict) and "text" in table.columns
            return has_texts or (values.is_strings(cell) and table.columns.keys() >= set(cell))
        first = cell[0] if isinstance(cell, list) else None
        return isinstance(first, dict) and isinstance(first.get("tail", first.get("span")), (dict, list))

    keys = "texts", "fields", "relations", "attributes", "after"
    return [
        key for key in keys if (cell := next(filter(None, table.filled(key)), None)) and is_ours(key, cell)
    ]


def parse(opened: OpenFile) -> Iterator[Document]:
    """Yield the documents of a file that has some `native_keys`."""
    extras = _take_out(opened)
    opened.takes_columns = False
    documents, details = list(read_table(opened)), DetailsById(opened.findings)
    for document in documents:
        with opened.findings.one_record():
            own = extras[document.origin]
            document.adopt(
                Document(texts=own.optional("texts", dict) or None, fields=own.optional("fields", dict))
            )
            document.after = own.optional("after", str) or None
            _read_details(own, document, details)
    # A relation may end in a later row, so the spans get their details only now.
    for document in documents:
        yield _with_details(document, details) if details else document


def _take_out(opened: OpenFile) -> dict[str, JsonObject]:
    """Remove the native keys from the file's table, with the columns that `texts` and `fields` list.

    Returns them by each row's `file:line`, with `texts` and `fields` as objects. A column that an option
    such as `label_field` names stays in the table.
    """
    table, keys = table_of(opened), native_keys(opened)
    chosen = {name for option in FIELD_OPTIONS for name in opened.options.field_names(option, table.columns)}
    listable = table.columns.keys() - chosen - set(keys)
    extras, taken = {}, set(keys)
    for row in rows_of(opened):
        own = extras[row.where] = JsonObject({key: row.get(key) for key in keys}, row.where)
        for key in ("texts", "fields"):
            if values.is_strings(own.get(key)):
                names = [name for name in own[key] if name in listable]
                own[key] = {_own_name(name): row.get(name) for name in names}
                taken.update(names)
    for name in taken:
        del table.columns[name]
    vars(table).pop("objects", None)
    return extras


def _own_name(key: str) -> str:
    """Return the user's name for a field, which was written with a suffix if it is one of our keys."""
    name = key.removesuffix(RENAMED)
    return name if name in NATIVE_KEYS else key


def _span_id(document: Document, source: Optional[str], span: Span) -> Hashable:
    """Return what identifies a source's span in a file, whichever sentence its offsets count from."""
    name, start = Address.of(document.id or "")
    text = document.origin if start is None else (document.domain, name)
    shift = start or 0
    return text, source, span.start + shift, span.end + shift, span.label


def _read_details(own: JsonObject, document: Document, details: DetailsById) -> None:
    """Add a row's `attributes` and `relations` to `details`."""

    def id_of(entry: JsonObject, key: str) -> Hashable:
        return _span_id(document, entry.name("annotator"), values.mark(entry.get(key), own.where))

    for entry in own.objects("attributes"):
        given = {name: each for name, each in entry.required("values", dict).items() if each is not None}
        details[id_of(entry, "span")].attributes |= given
    for entry in own.objects("relations"):
        details.relate(
            id_of(entry, "head"), id_of(entry, "tail"), entry.name("label"), *values.evidence(entry)
        )


def _with_details(document: Document, details: DetailsById) -> Document:
    """Return a document whose spans have their details. If any has some, its tags become character spans."""
    converted = with_character_spans(document, Scheme.BIO)
    for source, annotation in converted.labellings():
        annotation.spans = tuple(
            replace(span, details=details.get(_span_id(document, source, span), span.details))
            for span in annotation.spans
        )
    has_details = any(span.details for _, annotation in converted.labellings() for span in annotation.spans)
    return converted if has_details else document
