"""Documents as the records and marked texts that merging still takes."""

from typing import Any, NamedTuple

from allennlp_multisource.corpus import parsing
from allennlp_multisource.corpus.alignment import Mark, MarkedText
from allennlp_multisource.documents.model import UNSEEN, Annotation, Document
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import FACE_VALUE
from allennlp_multisource.documents.task import Task


class _Parsed(NamedTuple):
    file: Any
    format: Any
    items: list[Any]


def parse_input(given: Any, options: Any, findings: Any) -> list[Any]:
    return [
        _Parsed(file, format, [_item(document, findings) for document in documents])
        for file, format, documents in parsing.parse_input(given, options, findings)
    ]


def _item(document: Document, findings: Any) -> Any:
    def labels(annotation: Annotation) -> Any:
        if document.task is Task.SPANS:
            marks = [Mark(span.start, span.end, span.label, span.origin) for span in annotation.spans]
            return marks + [Mark(gap.start, gap.stop, UNSEEN, document.origin) for gap in annotation.unseen]
        if len(annotation.classes) > 1:
            findings.warn("several classes at once", document.origin, "the answer was left out.")
            return None
        return annotation.tags or list(annotation.classes) or None

    rows = {name: row for name, each in document.labellings() if (row := labels(each)) is not None}
    fields: dict[str, Any] = {
        "tags": rows.pop(None, None),
        "annotations": rows,
        "scopes": {name: each.scope for name, each in document.labellings() if each.scope != FACE_VALUE},
        **{name: getattr(document, name) for name in ("text", "domain", "id", "offsets", "origin")},
    }
    if document.task is Task.SPANS:
        return MarkedText(**fields)
    confidences = document.reference.confidences if document.reference else None
    return Record(document.tokens, features=document.features, confidences=confidences, **fields)
