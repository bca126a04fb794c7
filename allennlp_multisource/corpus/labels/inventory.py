"""The labels that some documents use. Tags, the types of spans and classes are found and renamed alike."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.model import UNSEEN, Annotation, Document
from allennlp_multisource.documents.task import Task
from allennlp_multisource.runtime.schemes import OUTSIDE


class Inventory:
    """Some documents, with `counts` of how often they use each label.

    What to mend is decided on the few distinct labels. The documents are gone through again only if one of
    those has to be renamed or reported, so clean input is passed over once.
    """

    def __init__(self, documents: Sequence[Document], findings: Findings) -> None:
        self.documents, self.findings = documents, findings
        self._count()

    def _count(self) -> None:
        answers = (annotation for document in self.documents for _, annotation in document.labellings())
        self.counts: Counter[Any] = Counter(chain.from_iterable(map(_labels_in, answers)))
        del self.counts[None]

    def occurrences(self, labels: Collection[str]) -> Iterator[tuple[Document, str, str]]:
        """Yield the document, the `file:line` and the label, wherever one of these labels is used."""
        if not labels:
            return
        for document in self.documents:
            for _, annotation in document.labellings():
                for index, label in enumerate(_labels_in(annotation)):
                    if label in labels:
                        where = annotation.spans and annotation.spans[index].origin
                        yield document, where or self.findings.place(document.origin, index), label

    def refuse(self, labels: Collection[str], kind: str, message: Callable[[str], str]) -> None:
        """Report each record that uses one of these labels as bad. `message` is given the label."""
        for document, where, label in self.occurrences(labels):
            self.findings.bad_record(kind, where, message(label), document.origin)

    def rename(self, names: Mapping[str, str], note: str = "") -> None:
        """Rename labels in place, and count them under the `note` if there is one.

        On either side, `?` is the unknown label. The new name `O` removes a span, or one of several classes.
        """
        names = {old: new for old, new in names.items() if old != new and (self.counts[old] or old == UNSEEN)}
        if not names:
            return
        if note:
            self.findings.count(note, sum(self.counts[old] for old in names))
        tags = {_as_tag(old): _as_tag(new) for old, new in names.items()}
        for document in self.documents:
            for source, annotation in list(document.labellings()):
                if annotation.tags:
                    annotation.tags = [tags.get(tag, tag) for tag in annotation.tags]
                elif document.task is Task.SPANS:
                    _rename_spans(annotation, names)
                elif {names.get(name) for name in annotation.classes} == {UNSEEN}:
                    document.remove_labels(source)
                elif not annotation.classes.isdisjoint(names):
                    _rename_classes(annotation, names, document.task is Task.CLASSES)
        self._count()


def _labels_in(annotation: Annotation) -> Sequence[Any]:
    """Return an answer's tags, the types of its spans, or its classes, whichever it has."""
    return annotation.tags or [span.label for span in annotation.spans] or sorted(annotation.classes)


def _as_tag(name: str) -> str | None:
    return None if name == UNSEEN else name


def _rename_spans(annotation: Annotation, names: Mapping[str, str]) -> None:
    """Rename the types of an answer's spans in place. `O` removes a span, and `?` makes its text unseen."""
    spans = (replace(span, label=names.get(span.label, span.label)) for span in annotation.listed_spans())
    renamed = Annotation.of_spans(span for span in spans if span.label != OUTSIDE)
    annotation.spans, annotation.unseen = renamed.spans, renamed.unseen


def _rename_classes(annotation: Annotation, names: Mapping[str, str], may_have_none: bool) -> None:
    """Rename an answer's classes in place. `O` removes one, unless the document must have a class."""
    has_several = len(annotation.classes) > 1
    removed = {UNSEEN, OUTSIDE} if has_several or may_have_none else {UNSEEN}

    def renamed(classes: frozenset[str]) -> frozenset[str]:
        return frozenset(names.get(name, name) for name in classes) - removed

    if has_several:  # these were in the order of the old names
        annotation.confidences = annotation.given_by = None
    annotation.classes, annotation.probabilities = renamed(annotation.classes), None
    if annotation.scope.knows:
        annotation.scope = replace(annotation.scope, knows=renamed(annotation.scope.knows))
