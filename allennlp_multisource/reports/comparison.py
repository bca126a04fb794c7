"""Every source's spans beside a reference: the consensus, gold labels, or a model's predictions.

All scores of a report are counted here, and so is the kind of each difference:

    type       the source has the same edges and another type
    boundary   it marks some of the span's tokens, with other edges
    missed     it marks none of them
    extra      its own span is no version of any in the reference
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Optional, get_args

import numpy as np
from numpy import ndarray

from allennlp_multisource.documents.columns import rows, same_keys, stacked, take_or
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.poll import Claims
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import FACE_VALUE
from allennlp_multisource.metrics.intervals import Ratio
from allennlp_multisource.metrics.sampling import Sample
from allennlp_multisource.metrics.spans import MEASURES
from allennlp_multisource.reports.data import Confusion, LabelScores, Match, Mistake
from allennlp_multisource.runtime.schemes import Scheme

MISTAKES: tuple[Mistake, ...] = get_args(Mistake)
_BOUNDARY, _MISSED, _EXTRA = 1, 2, 3


class Side(NamedTuple):
    """The spans that count on one side: the sources' own, or the reference's once for each answer."""

    answer: ndarray
    label: ndarray
    length: ndarray
    shared: ndarray  # how many of its tokens have its label on the other side
    is_correct: ndarray


class Differences(NamedTuple):
    """Where an answer differs from the reference. A side that has no span there is -1."""

    answer: ndarray
    mistake: ndarray  # an index into MISTAKES
    wanted: ndarray  # an index into the reference's spans
    given: ndarray  # an index into the sources' spans. A span in several pieces has a row for each


class Comparison:
    """Compares each source's answers with a reference, and scores them.

    Only what both sides saw is compared, and only the types that both know. A rule knows those that it marks.

    Args:
        given: The sources' labels.
        reference: Labels of the same records, with at most one answer each.
        least_depth: Compare only the positions with so many answers. Against the consensus it is 2, since a
            source that worked alone would agree with itself.
        sample: It weighs the records, if they have true labels. Without it no score has an interval.
    """

    def __init__(
        self, given: Labels, reference: Labels, least_depth: int = 1, sample: Optional[Sample] = None
    ) -> None:
        self.sample = sample or Sample.unweighted(given)
        self.labels = given = given.renamed({}, also=reference.types)
        self.reference = reference = reference.renamed({}, also=given.types)

        def is_among(claims: Claims) -> ndarray:
            """Return a mask of the claims whose tokens all have enough answers."""
            return given.count_within(claims, given.depth < least_depth) == 0

        # For recall, ask each answer about the reference's spans.
        self.poll = poll = given.permits(reference.as_claims())
        self.marks = np.zeros((len(given.sources), len(given.types)), bool)
        """Whether each source ever gives each type."""
        self.marks[given.span_source, given.spans.label] = True
        is_rule = given.by_rule[poll.answer]
        self._is_seen = (poll.saw | poll.yes) & is_among(poll.claims)[poll.claim]
        counts = self._is_seen & (poll.yes | poll.knows | (is_rule & self.marks[poll.source, poll.label]))
        self.wanted = rows(Side(poll.answer, poll.label, poll.length, poll.shared_tokens, poll.yes), counts)

        # For precision, ask the reference about each answer's spans. A coarse one takes the type it matched.
        back = reference.permits(given.as_claims())
        label, is_correct = given.spans.label.copy(), np.zeros(len(given.spans.label), bool)
        label[poll.span[poll.yes]], is_correct[poll.span[poll.yes]] = poll.label[poll.yes], True
        counts = (is_correct | (back.count(back.saw & back.knows) > 0)) & is_among(back.claims)
        length = given.spans.end - given.spans.start
        shared = back.count(back.shared_tokens)
        self.given = rows(Side(given.spans.answer, label, length, shared, is_correct), counts)
        self._spare = np.flatnonzero(counts & ~is_correct)

        compared = np.maximum.reduceat(given.depth, given.starts) >= least_depth
        self.is_compared = (compared & (reference.answer_counts > 0))[given.answers.record]
        """For each answer, whether there is anything to compare it with."""

    def by_type(self, side: Side, values: Any = 1) -> ndarray:
        """Sum a value for each span of a side, or count them, by the records' weights: (sources, types)."""
        record, source, _ = rows(self.labels.answers, side.answer)
        cells, weights = source * self.marks.shape[1] + side.label, self.sample.weights[record]
        return np.bincount(cells, values * weights, self.marks.size).reshape(self.marks.shape)

    @cached_property
    def counts(self) -> dict[str, ndarray]:
        """For each of `metrics.spans.MEASURES`, four rows with an entry an answer.

        They are the numerator and the denominator of precision, and then those of recall.
        """
        found = defaultdict[str, list[ndarray]](list)
        for side in self.given, self.wanted:
            parts = (side.is_correct, None), (side.shared, side.length), (side.shared > 0, None)
            for measure, both in zip(MEASURES, parts, strict=True):
                found[measure] += [np.bincount(side.answer, each, len(self.is_compared)) for each in both]
        return {measure: np.array(own) for measure, own in found.items()}

    @cached_property
    def answers(self) -> dict[int, ndarray]:
        """The answers that are compared, for each source that has any."""
        return grouped(self.labels.answers.source, self.is_compared)

    def by_item(self, source: int, measure: str = "exact") -> list[ndarray]:
        """Return a source's four `counts` and the weights, each with an entry an item."""
        answers = self.answers[source]
        return self.sample.by_item(self.labels.answers.record[answers], self.counts[measure][:, answers])

    def f1(self, source: int, measure: str = "exact") -> Ratio:
        """Return a source's F1, which with one label a position is its accuracy."""
        return Ratio.of_f1(*self.by_item(source, measure))

    def scores(self) -> dict[int, LabelScores]:
        """Return the scores of each source that has anything to be compared on."""
        parts = (
            self.by_type(self.given, self.given.is_correct),
            self.by_type(self.given),
            self.by_type(self.wanted),
        )
        counts, scores = np.dstack(parts), {}  # (sources, types, 3)
        for source, answers in self.answers.items():
            own = counts[source]
            by_type = {
                self.labels.types[label]: Match.of(*own[label].tolist())
                for label in np.flatnonzero(own.any(axis=1))
            }
            lenient = (
                self.f1(source, each).value for each in MEASURES[1:] if self.labels.scheme is Scheme.BIO
            )
            is_random = self.sample.is_random(self.labels.answers.record[answers])
            interval = self.f1(source).estimate() if is_random else None
            overall = Match.of(*own.sum(axis=0).tolist())
            scores[source] = LabelScores(overall, by_type, len(answers), interval, *lenient)
        return scores

    @cached_property
    def differences(self) -> Differences:
        """Each span of the reference that an answer lacks, paired with the answer's versions of it.

        A version is a span of the answer that overlaps it, and makes a mistake of type or of boundary. A span
        with no version was missed, and one of the answer's that is no version is extra. For those, -1 stands
        in for the other side.
        """
        poll, spans, spare = self.poll, self.labels.spans, self._spare
        lacking = np.flatnonzero(self._is_seen & ~poll.yes)
        vote, own = same_keys(poll.answer[lacking], spans.answer[spare])
        vote, own = lacking[vote], spare[own]
        _, start, end, label = rows(poll.claims, poll.claim[vote])
        same_edges = (spans.start[own] == start) & (spans.end[own] == end)
        # Where spans nest, one of another type with other edges is something else. So is another class.
        is_nested = self.reference.is_nested[poll.claim[vote]] | self.labels.is_nested[own]
        is_version = (spans.start[own] < end) & (start < spans.end[own]) & self.labels.exclusive
        is_version &= ~is_nested | same_edges | (spans.label[own] == label)
        missed = np.setdiff1d(lacking[poll.knows[lacking]], vote[is_version])
        extra = np.setdiff1d(spare, own[is_version])
        kinds = (
            rows(Differences(poll.answer[vote], ~same_edges, poll.claim[vote], own), is_version),
            (poll.answer[missed], _MISSED, poll.claim[missed], -1),
            (spans.answer[extra], _EXTRA, -1, extra),
        )
        return stacked([Differences(*np.broadcast_arrays(*kind)) for kind in kinds])

    def confusions(self, groups: ndarray) -> defaultdict[int, list[Confusion]]:
        """Count the differences by kind and types, the commonest first. `groups` has each answer's group.

        The result is by group. A span that was cut into pieces counts once.
        """
        answer, mistake, wanted, given = self.differences
        is_first = (wanted < 0) | (np.diff(wanted, prepend=-1) != 0) | (np.diff(answer, prepend=-1) != 0)
        theirs = take_or(self.reference.spans.label, wanted, -1)
        own = np.where(mistake == _BOUNDARY, -1, take_or(self.labels.spans.label, given, -1))
        kinds = np.column_stack([groups[answer], mistake, theirs, own])[is_first].tolist()
        names, found = [*self.labels.types, None], defaultdict(list)
        for (group, kind, one, other), count in Counter(sorted(map(tuple, kinds))).most_common():
            found[group].append(Confusion(MISTAKES[kind], names[one], names[other], count))
        return found


def grouped(keys: ndarray, chosen: ndarray) -> dict[int, ndarray]:
    """Return the indices that are in the mask `chosen`, by their key.

    >>> grouped(np.array([7, 3, 7, 5]), np.array([True, True, True, False]))
    {3: array([1]), 7: array([0, 2])}
    """
    order = np.flatnonzero(chosen)[keys[chosen].argsort(kind="stable")]
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts)[1:], strict=True))


def as_reference(labels: Labels, truths: Sequence[Optional[Record]]) -> Labels:
    """Return a table of the own labels of some records, which lie beside the records of `labels`."""
    pairs = zip(labels.documents, truths, strict=True)
    return Labels.of((replace(truth or Record(), tokens=own.tokens) for own, truth in pairs), labels.scheme)


def as_one_source(labels: Labels) -> Labels:
    """Return a table of records' own labels as if one source had given them, who knew every type."""
    answers = labels.answers._replace(source=0 * labels.answers.source)
    return replace(labels, sources=[""], answers=answers, scopes=[FACE_VALUE] * len(labels.scopes))


def against_truth(labels: Labels, truth: Labels) -> Comparison:
    """Compare one labelling with true labels, each weighted as it says that it was drawn."""
    return Comparison(as_one_source(labels), truth, sample=Sample.of(truth, labels.answer_counts > 0))


def score(labels: Labels, reference: Labels) -> Optional[LabelScores]:
    """Score one labelling, such as a consensus, against another. It is `None` if they share no record."""
    return against_truth(labels, reference).scores().get(0)
