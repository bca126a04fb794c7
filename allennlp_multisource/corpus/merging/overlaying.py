"""Carry labels from passages to another that shares their text, whatever the form and the tokens of each."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Optional

from allennlp_multisource.corpus.merging.passages import Overlap, Passage
from allennlp_multisource.documents.aligning import TokenisedText
from allennlp_multisource.documents.findings import Findings, shown
from allennlp_multisource.documents.model import UNSEEN, Annotation, Span
from allennlp_multisource.documents.restoring import character_spans
from allennlp_multisource.documents.scopes import FACE_VALUE
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.runtime.schemes import Scheme

_FREE = re.compile(b"\0+")


class Overlay:
    """Copies labels. Rows of tags, wherever they are, have the one `scheme`."""

    def __init__(self, scheme: Scheme, findings: Findings) -> None:
        self.scheme, self.findings = scheme, findings
        self._in_letters: dict[Passage, dict[Optional[str], tuple[list[Span], list[int]]]] = {}

    def copy(self, target: Passage, overlaps: Sequence[Overlap], over: bool = True) -> None:
        """Give `target`, the `known` of each overlap, the labels of each `new`.

        A source is unknown wherever none of them has its labels. Where `target` has that source's labels
        already, they are replaced if `over`.
        """
        layers: dict[Optional[str], list[Overlap]] = {}
        scopes = {source: annotation.scope for source, annotation in target.document.labellings()}
        for overlap in overlaps:
            for source, annotation in overlap.new.document.labellings():
                layers.setdefault(source, []).append(overlap)
                if annotation.scope != FACE_VALUE:
                    scopes[source] = annotation.scope
        for source, stack in layers.items():
            if target.document.labels_of(source) is not None:
                stack.insert(0 if over else len(stack), Overlap(target, target, 0))
            annotation = Annotation.of_spans(
                replace(span, start=target.positions[span.start], end=target.positions[span.end - 1] + 1)
                for span in self._topmost(stack, source)
            )
            annotation.scope = scopes.get(source, FACE_VALUE)
            self._store(target, source, annotation)
        self._in_letters.pop(target, None)

    def _store(self, target: Passage, source: Optional[str], annotation: Annotation) -> None:
        """A document with rows of tags keeps that form, unless a row cannot hold the new spans."""
        document = target.document
        if document.task is Task.TAGS:
            row = TokenisedText(*target.spelled).as_row(annotation, self.scheme)
            if row is not None:
                if any(row):
                    document.set_labels(source, Annotation(tags=row, scope=annotation.scope))
                return
            for other, labels in list(document.labellings()):
                spans = Annotation.of_spans(self._character_spans(target, labels))
                document.set_labels(other, replace(spans, scope=labels.scope))
            document.task = Task.SPANS
            document.text, document.offsets = target.spelled
        document.set_labels(source, annotation)

    def _character_spans(self, passage: Passage, annotation: Annotation) -> list[Span]:
        if annotation.tags is None:
            return annotation.listed_spans()
        span_set = SpanSet.of_tags(annotation.tags, self.scheme)
        return character_spans(span_set, passage.spelled[1], annotation.confidences, annotation.given_by)

    def _topmost(self, stack: Sequence[Overlap], source: Optional[str]) -> Iterator[Span]:
        """The spans, in the target's characters, of the last layer that says anything about each letter."""
        said = bytearray(len(stack[0].known.characters))
        for layer in reversed(stack):
            start, end, origin = layer.start, layer.end, layer.new.document.origin
            if not self.findings.kept([layer.new.document]):
                continue
            spans = list(self._spans_in(layer, source))
            closed = said[start:end]
            silent = bytearray(end - start)
            for span in spans:
                if span.label == UNSEEN:
                    first, last = max(span.start, 0), min(span.end, end - start)
                    closed[first:last] = silent[first:last] = b"\1" * (last - first)
            if closed != silent:
                message = f"{source or 'the file'} labelled some of this again. The later labels were kept."
                self.findings.warn("repeated answer", origin, message)
            for span in spans:
                for part in _FREE.finditer(closed, max(span.start, 0), span.end):
                    if part.start() == span.start and part.end() != span.end:
                        message = f"the {shown(span.label)} span runs past a record's end, and was cut there."
                        self.findings.warn("span cut in two", span.origin or origin, message)
                    yield replace(span, start=start + part.start(), end=start + part.end())
            for run in _FREE.finditer(closed):
                said[start + run.start() : start + run.end()] = b"\1" * len(run[0])
        for run in _FREE.finditer(said):
            yield Span(*run.span(), UNSEEN)

    def _spans_in(self, layer: Overlap, source: Optional[str]) -> Iterator[Span]:
        """The spans that touch an overlap, in characters from its start."""
        passage = layer.new
        ready = self._in_letters.setdefault(passage, {})
        if source not in ready:
            given = self._character_spans(passage, passage.document.labels_of(source) or Annotation())
            before = passage.letters_before
            spans = sorted(replace(span, start=before(span.start), end=before(span.end)) for span in given)
            ready[source] = spans, list(accumulate((span.end for span in spans), max))
        spans, reach = ready[source]
        start, end = layer.start - layer.shift, layer.end - layer.shift
        for span in spans[bisect_right(reach, start) : bisect_left(spans, end, key=lambda span: span.start)]:
            if span.end > start:
                yield replace(span, start=span.start - start, end=span.end - start)
