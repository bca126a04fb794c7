"""Decide what an input's labels are: places in a text or classes, and one class a document or several."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, Unusable, listed, shown
from allennlp_multisource.documents.model import Annotation, Document, Span
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import spelled_out


def unify_task(files: Sequence[Sequence[Document]], options: ReadOptions, findings: Findings) -> None:
    """Decide whether the input is to be tagged or classified, and set each document's `task` to suit.

    Texts without labels take the task of the others, and a mix of both kinds is refused. Character spans are
    checked against their texts and trimmed.
    """
    documents = list(chain.from_iterable(files))
    evident = list(filter(_shows_its_task, documents)) or [each for each in documents if each.task][:1]
    first = {document.classifies: document for document in reversed(evident)}
    if len(first) > 1:
        raise Unusable(
            "documents among sentences",
            first[True].origin,
            f"this is a document to classify, but {first[False].origin} is a sentence to tag. "
            "Keep the two tasks in separate inputs, or choose one with `label_field` (--label-field).",
        )
    classifies = next(iter(first), options.scheme in (None, "plain"))
    for document in documents:
        if document.task is None or document.classifies != classifies:
            document.task = Task.CLASS if classifies or document.text is None else Task.SPANS
        if document.task is Task.SPANS:
            _check_spans(document, findings)


def _shows_its_task(document: Document) -> bool:
    """Whether a document is plainly one to tag or one to classify. An empty list of labels is not enough."""
    if document.task in (Task.TAGS, Task.CLASSES) or document.offsets or document.features:
        return True
    return any(each.spans or each.unseen or each.classes for _, each in document.labellings())


def _check_spans(document: Document, findings: Findings) -> None:
    """Trim a document's spans in place. One that has only tokens first gets the text that they spell."""
    if document.tokens is not None:
        document.text, document.offsets = spelled_out(document)
    for _, annotation in document.labellings():
        annotation.spans = tuple(_trimmed(annotation, document, findings))


def _trimmed(annotation: Annotation, document: Document, findings: Findings) -> Iterator[Span]:
    """Yield the spans that hold any text, without the white space at their edges."""
    text = document.text or ""
    for span in annotation.spans:
        where, covered = span.origin or document.origin, text[span.start : span.end]
        trimmed = covered.strip()
        if not 0 <= span.start <= span.end <= len(text):
            message = (
                f"the span {span.start} to {span.end} does not lie in a text of {len(text):,} characters. "
                "Offsets count code points from 0, end exclusive. Mend or remove the span."
            )
            findings.bad_record("span outside its text", where, message, document.origin)
        elif not trimmed:
            findings.warn("empty span", where, f"the span at {span.start} holds no text, and was left out.")
        elif trimmed != covered:
            findings.warn("white space at a span's edge", where, f"{shown(covered)} was trimmed.")
            start = span.end - len(covered.lstrip())
            yield replace(span, start=start, end=start + len(trimmed))
        else:
            yield span


def unify_classes(
    documents: Sequence[Document], options: ReadOptions, findings: Findings, several: bool = False
) -> None:
    """Decide whether documents have one class each or any number, and set their `task`.

    They have any number if some answer has several, or if `several` says that it is known, unless the option
    `overlaps` asks for flat labels. An empty answer then means that no class applies. Otherwise it is no
    answer.
    """
    documents = [document for document in documents if document.classifies]
    several = several or any(map(_has_several_classes, documents))
    task = Task.CLASSES if several and options.overlaps == "keep" else Task.CLASS
    for document in documents:
        document.task = task
        if task is Task.CLASS:
            _keep_single_classes(document, options, findings)


def _has_several_classes(document: Document) -> bool:
    return document.task is Task.CLASSES or any(len(each.classes) > 1 for _, each in document.labellings())


def _keep_single_classes(document: Document, options: ReadOptions, findings: Findings) -> None:
    """Remove a document's answers that do not have exactly one class, and report each."""
    for source, annotation in [each for each in document.labellings() if len(each[1].classes) != 1]:
        document.remove_labels(source)
        classes = f"{source or 'the file'} gives {listed(sorted(annotation.classes))} at once"
        if not annotation.classes:
            findings.count("Answers without a class, read as no answer")
        elif options.overlaps == "error":
            message = f"{classes}. Keep one, or change `overlaps`."
            findings.bad_record("several classes at once", document.origin, message)
        else:
            findings.warn(
                "several classes at once", document.origin, f"{classes}, so the answer was left out."
            )
