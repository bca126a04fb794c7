"""Make documents from single answers, and gather the answers about one text into one document."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Optional, Union

from allennlp_multisource.corpus.merging.repeats import add_labels, content
from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.model import Annotation, Document, Span, Tags
from allennlp_multisource.documents.task import Task

SpansOrClasses = Union[list[Span], frozenset[str]]


def answered(item: Document, labels: SpansOrClasses, annotator: Optional[str] = None) -> Document:
    """Return a copy of an item with one answer: a list of character spans, or a set of classes."""
    document = item.without_labels()
    if isinstance(labels, list):
        document.task, annotation = Task.SPANS, Annotation.of_spans(labels)
    else:
        document.task, annotation = Task.CLASS, Annotation(classes=labels)
    document.set_labels(annotator, annotation)
    return document


def tagged(tokens: list[str], tags: Optional[Tags], where: str) -> Document:
    """Return a sentence with one row of tags, or with none yet. `where` is its `file:line`."""
    reference = None if tags is None else Annotation(tags=tags)
    return Document(task=Task.TAGS, reference=reference, tokens=tokens, origin=where)


def gather(answers: Sequence[Document], findings: Findings, keys: Iterable[Hashable] = ()) -> list[Document]:
    """Return one document for each item, with all the answers about it.

    Two answers are about one item if their `keys` are equal. By default that is if their texts are.
    """
    documents: dict[Hashable, Document] = {}
    for key, document in zip(keys or map(content, answers), answers, strict=True):
        join_answer(documents, key, document, findings)
    return list(documents.values())


def join_answer(
    documents: dict[Any, Document], key: Hashable, document: Document, findings: Findings
) -> None:
    """Add a document's labels to the one that is stored under its key, or else store it."""
    earlier = documents.setdefault(key, document)
    if earlier.task is None:
        documents[key] = document
        document.adopt(earlier)
    elif document.is_labelled and earlier.classifies != document.classifies:
        message = f"this text has spans and a class (see {earlier.origin}). Export each task apart."
        findings.error("documents among sentences", document.origin, message)
    elif earlier is not document:
        add_labels(earlier, document, findings)
