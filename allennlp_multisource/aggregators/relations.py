"""The consensus on relations between spans, and on the spans' attributes.

A relation is a yes-or-no question, put to the sources that marked both of its ends. Whoever missed an end
could not have drawn the arrow, and so has no say. The questions form a table of their own, with a record for
each ordered pair of spans, which the method decides as it does any sets of labels. A relation is kept if the
answer is yes and the consensus has both ends.
"""

from collections import Counter, defaultdict
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.nesting import decide
from allennlp_multisource.documents.columns import Lazy
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import Details, Document, Relation
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet

_CHANCES_TO_SHOW = 20
"""A source that gave no relation or attribute on so many spans that have some was only asked for spans."""


class Questions:
    """What the sources say about the relations and attributes of their spans.

    Attributes:
        markers: For each span, by its `Labels.key`, the row of each source that marked it and has a say.
        pairs: The keys of a head and a tail, for each pair of spans that any source related.
        labels: A record for each pair, with the relations of each source that marked both spans.
    """

    def __init__(self, given: Labels) -> None:
        self.given = given
        keys, sources = given.key_of(given.as_claims()), given.span_source
        has_details = np.isin(np.arange(len(keys)), list(given.details))
        is_asked_about = np.isin(keys, keys[has_details])
        chances = np.bincount(sources, is_asked_about)[sources]
        # A rule's silence is no opinion, and neither is that of a truth with nothing but spans.
        is_excused = (chances >= _CHANCES_TO_SHOW) | (given.by_rule | given.is_trusted)[given.spans.answer]
        has_say = np.isin(sources, sources[has_details]) | ~is_excused
        self.markers: dict[int, dict[str, int]] = defaultdict(dict)
        for row in np.flatnonzero(is_asked_about & has_say).tolist():
            self.markers[keys[row]][given.sources[sources[row]]] = row

        said: dict[tuple[int, int], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for _, head, tail, label in zip(*given.relations, strict=True):
            said[keys[head], keys[tail]][given.sources[sources[head]]].append(label)
        self.pairs = sorted(said)
        records = (self._as_record(*pair, said[pair]) for pair in self.pairs)
        self.labels = replace(Labels.of(records, given.scheme), exclusive=False, trusted=given.trusted)

    def _as_record(self, head: int, tail: int, said: dict[str, list[str]]) -> Record:
        """Return a pair as a sentence of one token, whose spans are its relations."""
        answers = {
            name: SpanSet.of_classes(said[name]) for name in self.markers[head] if name in self.markers[tail]
        }
        places = [self.details(key).place for key in (head, tail)]
        return Record([str(places)], span_annotations=answers)

    def details(self, key: int) -> Details:
        """Return the `Details` that any one source gave to a span."""
        return next(filter(None, map(self.given.details.get, self.markers[key].values())))

    def attributes(self, key: int) -> dict[str, Any]:
        """Return a span's attributes: those that half of its markers or more set, at their commonest values.

        If trusted sources marked the span, only they count.
        """
        markers = self.markers[key]
        counted = [markers[name] for name in self.given.trusted.intersection(markers) or markers]
        values = defaultdict(list)
        for details in filter(None, map(self.given.details.get, counted)):
            for name, value in details.attributes.items():
                values[name].append(value)
        return {
            name: _commonest(values[name]) for name in sorted(values) if 2 * len(values[name]) >= len(counted)
        }


def _commonest(values: list[Any]) -> Any:
    """Return the most frequent of some JSON values. A tie goes by their spelling, and not by their order."""
    counts = Counter(map(repr, values))
    return min(values, key=lambda value: (-counts[repr(value)], repr(value)))


def with_relations(agreed: Labels, given: Labels, method: Aggregator) -> Labels:
    """Return a consensus on spans with its relations and attributes.

    Args:
        agreed: The consensus, with the same records and types as `given`.
        given: The labels of the sources that have a say.
        method: It is left as it is.
    """
    if not given.details:
        return agreed
    questions, claims = Questions(given), agreed.as_claims()
    kept = {
        key: Details(questions.attributes(key), place=questions.details(key).place)
        for key in questions.markers.keys() & given.key_of(claims).tolist()
    }
    if questions.pairs:
        method = copy(method)
        verdicts = decide(method, questions.labels, only_given=True).kept
        poll = questions.labels.permits(verdicts.claims)
        givers = poll.names(poll.gave)
        for claim, pair in enumerate(verdicts.record):
            head, tail = map(kept.get, questions.pairs[pair])
            if head and tail:
                label = questions.labels.types[verdicts.label[claim]]
                confidence = verdicts.chance.item(claim) if method.is_calibrated else None
                head.relations.append(Relation(label, tail, confidence, sorted(givers(claim))))

    by_record: dict[int, dict[Any, Details]] = defaultdict(dict)
    for key, record, start, end, label in zip(given.key_of(claims), *claims, strict=True):
        if key in kept:
            by_record[record][None, start, end, given.types[label]] = kept[key]

    def document(number: int) -> Document:
        plain = agreed.documents[number]
        if number not in by_record:
            return plain
        return replace(plain, evidence=plain.evidence._replace(details=by_record[number]))

    return replace(agreed, documents=Lazy(document, np.arange(len(agreed))))
