"""All the labels of one source, whether the records hold them as rows of tags or as sets of spans."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Optional

from allennlp_multisource.corpus.labels.rules import marks_at_random
from allennlp_multisource.documents.model import UNSEEN
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme


class SourceLabels:
    """The records that a source labelled. Changes are made to those records, in place."""

    def __init__(self, scheme: Scheme) -> None:
        self.prefix = 2 if scheme is Scheme.BIO else 0  # the length of `B-`
        self.places: list[tuple[Record, Optional[str]]] = []

    def add(self, record: Record, annotator: Optional[str]) -> None:
        """Add an annotator's labels of a record, or with `None` the record's own."""
        self.places.append((record, annotator))

    @property
    def scope(self) -> Scope:
        record, annotator = self.places[0]
        return record.scope(annotator)

    def change(self, **fields: object) -> None:
        """Set these fields of the source's scope on every record."""
        changed: dict[Scope, Scope] = {}
        for record, annotator in self.places:
            scope = record.scope(annotator)
            if scope not in changed:
                changed[scope] = replace(scope, **fields)  # type: ignore[arg-type]
            record.scopes = {**record.scopes, annotator: changed[scope]}

    def make_coarse(self, label: str, fine: Sequence[str]) -> None:
        """Let one of the source's types or classes stand for any of the `fine` ones."""
        coarse = {**dict(self.scope.coarse), label: tuple(fine)}
        self.change(coarse=tuple(sorted(coarse.items())))

    def labels_used(self) -> set[str]:
        """The types or classes that the source gives, under its own names for them."""
        tags = set(chain.from_iterable(self._rows()))
        in_rows = {tag[self.prefix :] for tag in tags if tag is not None}
        in_sets = {span.label for _, _, labels in self._sets() for span in labels.spans}
        return (in_rows | in_sets) - {""}

    def count_labels(self) -> Counter[str]:
        """How often the source gives each type or class. A coarse one counts for all that it stands for."""
        given = Counter(span.label for _, _, labels in self._sets() for span in labels.spans)
        rows = (tags for tags in self._rows() if not self.prefix or tags.count(OUTSIDE) < len(tags))
        for tag, count in Counter(chain.from_iterable(rows)).items():
            if tag is not None and (not self.prefix or tag.startswith("B-")):
                given[tag[self.prefix :]] += count
        counts: Counter[str] = Counter()
        for label, count in given.items():
            counts.update(dict.fromkeys(self.scope.fine(label), count))
        return counts

    def marks_at_random(self, label: str) -> bool:
        """Whether an annotator hardly ever gives a phrase this type again. Always false for a domain."""
        annotator = self.places[0][1]
        return annotator is not None and marks_at_random(
            [record for record, _ in self.places], annotator, label
        )

    def count_positions(self) -> int:
        """How many tokens the source saw. A document to classify counts as one."""
        in_rows = sum(len(tags) - tags.count(None) for tags in self._rows())
        return in_rows + sum(record.length - len(labels.unknown) for record, _, labels in self._sets())

    def rename(self, old: str, new: str) -> None:
        """Give a type or class another name. The name `O` drops its spans, and `?` makes them unknown."""
        for tags in self._rows():
            for index, tag in enumerate(tags):
                if tag is not None and tag[self.prefix :] == old:
                    tags[index] = {OUTSIDE: OUTSIDE, UNSEEN: None}.get(new, tag[: self.prefix] + new)
        for record, annotator, labels in self._sets():
            record.set_spans(annotator, labels.renamed({old: new}))

    def _rows(self) -> Iterator[Tags]:
        for record, annotator in self.places:
            tags = record.tags if annotator is None else record.annotations.get(annotator)
            if tags is not None:
                yield tags

    def _sets(self) -> Iterator[tuple[Record, Optional[str], SpanSet]]:
        for record, annotator in self.places:
            labels = record.spans if annotator is None else record.span_annotations.get(annotator)
            if labels is not None:
                yield record, annotator, labels
