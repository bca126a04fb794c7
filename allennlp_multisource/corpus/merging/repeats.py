"""Join documents that have the same content, so that the labels of one fit the other as they are."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Optional

from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.model import UNSEEN, Annotation, Document
from allennlp_multisource.documents.restoring import character_spans
from allennlp_multisource.documents.scopes import FACE_VALUE
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import spelled_out
from allennlp_multisource.runtime.schemes import Scheme


def content(document: Document) -> Hashable:
    """Return a key that is equal for documents whose labels fit each other.

    It holds what the labels refer to: the tokens, or the texts and features, or without any of those the id.
    """
    if document.task is Task.TAGS and document.tokens:
        return tuple(document.tokens)
    text = (document.text or "").replace("\xa0", " ")  # a browser may have changed the no-break spaces
    if not (text.strip() or document.features):
        return None, document.id
    return text, frozenset((document.texts or {}).items()), frozenset((document.features or {}).items())


def add_labels(document: Document, other: Document, findings: Findings) -> None:
    """Give `document` the labels and the fields of `other`, which has the same content.

    A source's second answer corrects its first. If it was asked about only some classes, as in a
    yes-or-no pass for each class, or about a part of the text, it corrects only that.
    """
    for source, labels in other.labellings():
        if earlier := document.labels_of(source):
            if other.classifies and labels.scope.knows:
                labels = _both_passes(earlier, labels)
            elif labels.unseen:
                labels = laid_over(earlier, labels)
            else:
                report_repeat(earlier == labels, source, document.origin, other.origin, findings)
        document.set_labels(source, labels)
    if other.task is Task.CLASSES:
        document.task = other.task
    document.adopt(other)


def _both_passes(earlier: Annotation, later: Annotation) -> Annotation:
    """Return a source's classes, where the `later` answer replaces only those that it was asked about."""
    asked = later.scope.knows or frozenset()
    knows = None if earlier.scope.knows is None else earlier.scope.knows | asked
    classes = (earlier.classes - asked) | later.classes
    return Annotation(classes=classes, scope=replace(later.scope, knows=knows))


def laid_over(earlier: Annotation, later: Annotation) -> Annotation:
    """Return a source's later spans, with its earlier ones wherever the later answer did not look.

    An earlier span that reaches into the later answer is overruled, and the rest of it becomes unknown.
    """
    spans = list(later.spans)
    for span in earlier.listed_spans():
        for gap in later.unseen:
            part = replace(span, start=max(span.start, gap.start), end=min(span.end, gap.stop))
            if part.start < part.end:
                spans.append(span if part == span else replace(part, label=UNSEEN))
    return replace(
        Annotation.of_spans(spans), scope=earlier.scope if later.scope == FACE_VALUE else later.scope
    )


def with_character_spans(document: Document, scheme: Scheme) -> Document:
    """Return a copy of a sentence with its rows of tags as character spans. Others come back as they are."""
    if document.task is not Task.TAGS:
        return document
    text, offsets = spelled_out(document)
    converted = replace(document, task=Task.SPANS, text=text, offsets=offsets, annotations={})
    for source, row in document.labellings():
        spans = character_spans(
            SpanSet.of_tags(row.tags or [], scheme), offsets, row.confidences, row.given_by
        )
        converted.set_labels(source, replace(Annotation.of_spans(spans), scope=row.scope))
    return converted


def report_repeat(is_same: bool, source: Optional[str], first: str, second: str, findings: Findings) -> None:
    """Say that a source's answer at the place `second` replaces the one at `first`."""
    if is_same:
        findings.count("Repeated answers with the same labels, read once")
    else:
        message = f"{source or 'the file'} also labelled this at {first}. The later answer is its correction."
        findings.warn("repeated answer", second, message)
