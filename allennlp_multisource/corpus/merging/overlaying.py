"""Carry labels from passages to another that shares their text, whatever the form and the tokens of each."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, Optional

from allennlp_multisource.corpus.alignment import (
    UNKNOWN_STRETCH,
    Mark,
    MarkedText,
    in_scheme,
    tag_tokens,
    trimmed,
)
from allennlp_multisource.corpus.documents import marks_of
from allennlp_multisource.corpus.formats.base import Item
from allennlp_multisource.corpus.merging.passages import Overlap, Passage
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, shown
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.runtime.schemes import Scheme

_FREE = re.compile(b"\0+")


def labels_by_source(item: Item) -> dict[Optional[str], Any]:
    """Tags or marks by annotator, and under `None` the item's own."""
    return dict([*([] if item.tags is None else [(None, item.tags)]), *item.annotations.items()])


class Overlay:
    """Copies labels, in the tag scheme that all records have."""

    def __init__(self, scheme: Scheme, options: ReadOptions, findings: Findings) -> None:
        self.scheme, self.options, self.findings = scheme, options, findings
        self._marks: dict[Passage, dict[Optional[str], tuple[list[Mark], list[int]]]] = {}

    def copy(self, target: Passage, overlaps: Sequence[Overlap], over: bool = True) -> None:
        """Give `target`, the `known` of each overlap, the labels of each `new`.

        A source is unknown wherever none of them has its labels. Where `target` has that source's labels
        already, they are replaced if `over`.
        """
        item: Any = target.item
        layers: dict[Optional[str], list[Overlap]] = {}
        for overlap in overlaps:
            item.scopes = {**item.scopes, **overlap.new.item.scopes}
            for name in labels_by_source(overlap.new.item):
                layers.setdefault(name, []).append(overlap)
        own = labels_by_source(item)
        for name, stack in layers.items():
            if name in own:
                stack.insert(0 if over else len(stack), Overlap(target, target, 0))
            labels: Any = [
                mark._replace(start=target.positions[mark.start], end=target.positions[mark.end - 1] + 1)
                for mark in self._flattened(stack, name)
            ]
            if isinstance(item, Record):
                labels = self._tags(target, labels)
                if not any(labels):
                    continue
            if name is None:
                item.tags = labels
            else:
                item.annotations[name] = labels
        self._marks.pop(target, None)

    def _flattened(self, stack: Sequence[Overlap], name: Optional[str]) -> Iterator[Mark]:
        """The marks, in the target's letters, of the last layer that says anything about each letter."""
        said = bytearray(len(stack[0].known.letters))
        for layer in reversed(stack):
            start, end, origin = layer.start, layer.end, layer.new.item.origin
            marks = list(self._marks_in(layer, name))
            if not self.findings.kept([layer.new.item]):
                continue
            closed = said[start:end]
            silent = bytearray(end - start)
            for mark in marks:
                if mark.label == UNKNOWN_STRETCH:
                    first, last = max(mark.start, 0), min(mark.end, end - start)
                    closed[first:last] = silent[first:last] = b"\1" * (last - first)
            if closed != silent:
                message = f"{name or 'the file'} labelled some of this again. The later labels were kept."
                self.findings.warn("repeated answer", origin, message)
            for mark in marks:
                for part in _FREE.finditer(closed, max(mark.start, 0), mark.end):
                    if part.span() != mark[:2] and part.start() == mark.start:
                        message = (
                            f"the {shown(mark.label)} span runs past the end of a record, and was cut there."
                        )
                        self.findings.warn("span cut in two", mark.where, message)
                    yield mark._replace(start=start + part.start(), end=start + part.end())
            for run in _FREE.finditer(closed):
                said[start + run.start() : start + run.end()] = b"\1" * len(run[0])
        for run in _FREE.finditer(said):
            yield Mark(*run.span(), UNKNOWN_STRETCH, stack[0].known.item.origin)

    def _marks_in(self, layer: Overlap, name: Optional[str]) -> Iterator[Mark]:
        """The marks that touch an overlap, in letters from its start."""
        passage, item = layer.new, layer.new.item
        ready = self._marks.setdefault(passage, {})
        if name not in ready:
            labels, (text, offsets) = labels_by_source(item)[name], passage.spelled
            if isinstance(item, MarkedText):
                spans = list(trimmed(text, labels, item.origin, self.findings))
            else:
                spans = marks_of(labels, offsets, self.scheme, item.origin)
            before = passage.letters_before
            spans = sorted(
                (Mark(before(start), before(end), label, where) for start, end, label, where, _ in spans),
                key=lambda mark: mark.start,
            )
            ready[name] = spans, list(accumulate((mark.end for mark in spans), max))
        marks, reach = ready[name]
        start, end = layer.start - layer.shift, layer.end - layer.shift
        for mark in marks[bisect_right(reach, start) : bisect_left(marks, end, key=lambda mark: mark.start)]:
            if mark.end > start:
                yield mark._replace(start=mark.start - start, end=mark.end - start)

    def _tags(self, target: Passage, marks: list[Mark]) -> Tags:
        text, offsets = target.spelled
        tags = tag_tokens(
            MarkedText(text, origin=target.item.origin), offsets, marks, self.options, self.findings
        )
        return in_scheme(tags, self.scheme)
