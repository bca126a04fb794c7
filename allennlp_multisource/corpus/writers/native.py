"""Records as the objects of native JSON Lines."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Any, Optional

from allennlp_multisource.corpus.tables.table import name_of
from allennlp_multisource.documents.model import Annotation, Document, Span
from allennlp_multisource.documents.record import Record, scheme_of
from allennlp_multisource.documents.restoring import as_document, by_text, joined
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import Address
from allennlp_multisource.runtime.schemes import Scheme

Object = dict[str, Any]

NATIVE_KEYS = frozenset(
    "id text tokens offsets features tags label labels spans annotations domain scope scopes confidences "  # noqa: SIM905
    "sources probabilities relations attributes after texts fields".split()
)
RENAMED = "_input"
"""This is put after the name of a user's field that is also one of our keys."""
_FORMS: dict[Task, tuple[str, Callable[[Any], Any]]] = {
    Task.TAGS: ("tags", list),
    Task.CLASS: ("label", itemgetter(0)),
    Task.CLASSES: ("labels", attrgetter("classes")),
}
"""The key for a record's own labels, and how any answer is written."""
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=str)


def json_lines(objects: Iterable[Object]) -> Iterator[bytes]:
    """Yield each object as a line of UTF-8."""
    for each in objects:
        line = _ENCODER.encode(each)
        if not line.isascii():
            for separator, escape in ("\x85", r"\u0085"), ("\u2028", r"\u2028"), ("\u2029", r"\u2029"):
                line = line.replace(separator, escape)  # some readers take these for line breaks
        yield f"{line}\n".encode("utf-8", "backslashreplace")


def record_to_json(record: Record) -> Object:
    """Return a record as one line of native JSON Lines holds it.

    A sentence has rows of tags, or character spans if its corpus has overlaps.

    >>> record_to_json(Record(["Ada", "left"], ["B-PER", "O"]))
    {'tokens': ['Ada', 'left'], 'tags': ['B-PER', 'O']}
    """
    if (task := record.task) is Task.SPANS:
        return _document_to_json(as_document(record, Scheme.BIO), with_tokens=True)
    key, written = _FORMS[task]
    answers = record.answers
    line: Object = {
        "id": record.id,
        "tokens": record.tokens,
        "text": record.text,
        "offsets": record.offsets,
        "features": record.features,
    }
    if None in answers:
        line[key], chances = written(answers.pop(None)), record.probabilities
        line["confidences"] = record.confidences and list(map(rounded, record.confidences))
        line["sources"], line["score"] = record.given_by, record.score
        line["probabilities"] = chances and {name: rounded(chances[name]) for name in sorted(chances)}
    if answers:
        line["annotations"] = {name: written(given) for name, given in answers.items()}
    line["domain"] = record.domain
    if record.scopes:
        line |= _scopes(record.scopes)
    if record.details:
        line |= _details(as_document(record, Scheme.BIO))
    return _with_fields(line, record.document or Document())


def documents_to_json(records: Sequence[Record]) -> Iterator[Object]:
    """Yield an object for each whole text, with character spans. A document to classify is its record."""
    if any(record.is_document for record in records):
        return map(record_to_json, records)
    scheme = scheme_of(records)
    return (_document_to_json(joined(sentences, scheme)) for sentences in by_text(records))


def rounded(chance: float) -> float:
    """Return a probability with the four decimals that we write."""
    return round(float(chance), 4)


def _document_to_json(document: Document, with_tokens: bool = False) -> Object:
    """Return a text with character spans as one line holds it, and `with_tokens` also its tokens."""

    def spans(annotation: Annotation) -> list[Object]:
        return [_span_to_json(span, document.text or "") for span in annotation.listed_spans()]

    tokens = {"tokens": document.tokens, "offsets": list(map(list, document.offsets or ()))}
    line: Object = {
        "id": document.id,
        "text": document.text,
        **(tokens if with_tokens else {}),
        "domain": document.domain,
        "spans": document.reference and spans(document.reference),
        "annotations": {name: spans(each) for name, each in document.annotations.items()} or None,
        **_scopes({source: annotation.scope for source, annotation in document.labellings()}),
        **_details(document),
    }
    return _with_fields(line, document)


def _span_to_json(span: Span, text: str) -> Object:
    place = {"start": span.start, "end": span.end, "label": span.label, "text": text[span.start : span.end]}
    return place | _evidence(span.confidence, span.sources)


def _evidence(confidence: Optional[float], sources: Optional[Sequence[str]]) -> Object:
    return _without_absent({"confidence": confidence and rounded(confidence), "sources": sources})


def _details(document: Document) -> Object:
    """Return the keys `relations` and `attributes`, which name each span by its start, end and label.

    Offsets count from the start of this line's text, also for a tail that lies in another sentence.
    """
    shift = Address.of(document.id or "").start or 0

    def named(start: int, end: int, label: str) -> Object:
        return {"start": start - shift, "end": end - shift, "label": label}

    relations, attributes = [], []
    for source, annotation in document.labellings():
        who = _without_absent({"annotator": source})
        for span in annotation.spans:
            if span.details:
                head = named(span.start + shift, span.end + shift, span.label)
                if span.details.attributes:
                    attributes.append({"span": head, "values": span.details.attributes} | who)
                relations += [
                    {"label": label, "head": head, "tail": named(*tail.place)}
                    | _evidence(confidence, sources)
                    | who
                    for label, tail, confidence, sources in span.details.relations
                    if tail.place
                ]
    return {"relations": relations or None, "attributes": attributes or None}


def _scopes(scopes: dict[Optional[str], Scope]) -> Object:
    """Return the keys `scope` and `scopes`, which hold what the user declared about each source's silence."""
    declared = {source: value for source, scope in scopes.items() if (value := scope.to_json())}
    return {"scope": declared.pop(None, None), "scopes": declared or None}


def _with_fields(line: Object, document: Document) -> Object:
    """Return a line without its absent keys, and with the item's texts and fields under their own names.

    `texts` and `fields` list those names, so that reading takes none of them for labels.
    """
    line["after"] = document.after
    line = _without_absent(line)
    if not (document.texts or document.fields):
        return line
    ours, fields = line.keys() | NATIVE_KEYS, dict(document.fields or {})
    if "annotations" in line and name_of(fields.get("label")) == line.get("label"):
        fields.pop("label", None)  # a final label is a field too only so that it outlasts a consensus
    for key, theirs in ("texts", document.texts), ("fields", fields):
        if theirs:
            renamed = avoiding(ours, theirs)
            line |= renamed | {key: list(renamed)}
    return line


def avoiding(ours: Container[str], theirs: Mapping[str, Any]) -> Object:
    """Return the user's fields, with `RENAMED` after each name that would replace one of our keys."""
    return {name + RENAMED if name in ours else name: cell for name, cell in theirs.items()}


def _without_absent(keys: Object) -> Object:
    return {name: value for name, value in keys.items() if value is not None}
