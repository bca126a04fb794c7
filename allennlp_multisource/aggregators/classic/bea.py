"""Variational Dawid-Skene over spans.

The items are the distinct spans that any source proposes. A source that labelled a span's tokens
answers with its type, or with "none" if it did not propose exactly that span. Plain tags are items as
they are. The updates are Dawid and Skene's with the digamma function psi for the logarithm:

    E log V^k[j, l] = psi(n^k[j, l]) - psi(sum_l n^k[j, l])      n^k[j, l] = prior + sum_i r_i(j) [y_i^k = l]

Rahimi, Li and Cohn 2019, "Massively Multilingual Transfer for NER".
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from scipy.special import digamma

from allennlp_multisource.aggregators.base import TIE, shares
from allennlp_multisource.aggregators.classic.dawid_skene import DawidSkene
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.tables import Observations, right_and_total
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.columns import look_up, rows, take_or
from allennlp_multisource.documents.span_sets import without_overlaps
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan


class _Items(NamedTuple):
    """The items of the Dawid-Skene model: spans, or for plain tags the positions."""

    start: ndarray  # (items,) position
    length: ndarray  # (items,)
    seen: Observations
    tally: ndarray  # (items, classes); for spans the last class is "none"
    ruled_out: ndarray  # (items, classes)


@dataclass(eq=False)
class BayesianEntityAggregation(DawidSkene):
    """Learns which types each source confuses, span by span.

    This is BEA (Rahimi, Li and Cohn 2019). Each span that any source marked is one item of a Bayesian
    Dawid-Skene model, so the result has no span that nobody gave.

    >>> from allennlp_multisource import api
    >>> answers = {"kim": ["B-PER", "I-PER"], "lee": ["B-PER", "I-PER"], "max": ["B-LOC", "O"]}
    >>> api.aggregate([{"tokens": ["Ada", "Quill"], "annotations": answers}] * 20, "bea").records[0].tags
    ['B-PER', 'I-PER']

    # Parameters

    keep : `[20, 10]` refits on the 20, then 10, sources of best recall
    """

    iterations: int = 500
    smoothing: float = 1.0
    keep: Any = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.keep = self.keep if isinstance(self.keep, (list, tuple)) else [self.keep]
        if not all(isinstance(count, int) and count > 0 for count in self.keep):
            raise InputError(f"keep must list numbers of sources, as in [20, 10], not {self.keep!r}")

    def _log(self, counts: ndarray) -> ndarray:
        return digamma(counts)

    def _fit(self, votes: Votes) -> None:
        self.active = np.ones(len(votes.sources), bool)  # whose answers count
        for count in (None, *self.keep):
            if count is not None:
                self.active = votes.select([*self._by_recall(votes)[:count], *self.trusted])
            items = self._items(votes)
            self._estimate(items.seen, items.tally, items.ruled_out)

    def _by_recall(self, votes: Votes) -> list[str]:
        """Return the active sources' names, those with the best estimated recall over the types first."""
        classes, kinds = len(self.class_counts), len(votes.span_reader.kinds)
        correct, total = right_and_total(self.cells, self.counts, len(votes.sources))
        recall = ((correct + self.smoothing) / (total + classes * self.smoothing))[:, :kinds].sum(axis=1)
        ranked = sorted(zip(-recall.round(9)[self.active], np.array(votes.sources)[self.active], strict=True))
        return [str(name) for _, name in ranked]

    def _items(self, votes: Votes) -> _Items:
        """Return the items, with the active sources' answers to them.

        Beside each item's place, the result has its count of each answer, from which the fit starts, and a
        mask of the classes that a trusted source rules out.
        """
        if votes.scheme is Scheme.PLAIN:
            classes, start, length = len(votes.tags), np.arange(votes.size), np.ones(votes.size, np.int64)
            item, source, answer = votes.label_position, votes.label_source, votes.labels
        else:
            classes = len(votes.span_reader.kinds) + 1
            start, length, item, source, answer = _span_answers(votes, self.active)
        counted = (answer >= 0) & self.active[source]
        item, source, answer = item[counted], source[counted], answer[counted]  # each (answers,)
        tally, anchors = np.zeros((len(start), classes)), np.zeros((len(start), classes), bool)
        np.add.at(tally, (item, answer), 1)
        np.logical_or.at(anchors, (item, answer), votes.select(self.trusted)[source])
        seen = Observations(item, source * classes + answer, len(start))
        return _Items(start, length, seen, tally, anchors.any(axis=1, keepdims=True) & ~anchors)

    def _predict(self, votes: Votes) -> Consensus:
        """Return the consensus: each item takes its likeliest class.

        Items may overlap, so they are taken from the surest down, and one that overlaps an earlier one is
        dropped.
        """
        items = self._items(votes)
        beliefs = self._e_step(items.seen, items.ruled_out)  # (items, classes)
        if votes.scheme is Scheme.PLAIN:
            return Consensus(votes, self._decode(votes, beliefs), beliefs)
        posteriors = shares(votes.tag_posteriors(items.start, items.length, beliefs), self._ruled_out(votes))

        # A type is preferred as its opening tag is, and every type to "none".
        openers = votes.tags_with("B")
        kind = (beliefs + TIE * np.append(self.preference[openers], -1.0)).argmax(axis=1)  # (items,)
        belief = beliefs[np.arange(len(kind)), kind].round(6)
        order = np.lexsort((-items.length, items.start, -belief))
        order = order[kind[order] < len(openers)]
        ranked = map(TokenSpan, items.start[order], (items.start + items.length)[order], order)
        kept = np.array([span.label for span in without_overlaps(ranked)], int)
        ids = votes.tag_ids(items.start[kept], items.length[kept], kind[kept])  # (positions,)
        # The posteriors decide the characters that no kept word covers.
        scores = (ids[:, None] == np.arange(len(votes.tags))) + posteriors / 4
        return Consensus(votes, self._decode(votes, scores), posteriors)


def _span_answers(votes: Votes, active: ndarray) -> tuple[ndarray, ...]:
    """Ask everyone about the stretches that the `active` sources marked.

    Returns each stretch's start and length, and for each answer its stretch, its source and the kind given.
    That is the number of kinds for "not a span", and -1 for a source that did not see the stretch.
    """
    table, kinds = votes.table, len(votes.span_reader.kinds)
    marked = table.as_claims()._replace(label=0 * table.spans.label)
    proposed = np.flatnonzero(active[votes.pair_source[table.spans.answer]] & (votes.span_meaning < kinds))
    items, _ = table.distinct(rows(marked, proposed))
    poll = table.permits(items)
    places = table.key(table.span_cells[0], marked.end - marked.start, 0)
    span = look_up(places, table.key(poll.cell, poll.length, 0))  # the answer's span with those edges
    kind = np.where(votes.span_meaning < kinds, votes.span_meaning, -1)  # a coarse label is no answer
    answer = np.where(poll.saw, take_or(kind, span, kinds), -1)
    return *votes.spans_of(items)[:2], poll.claim, votes.pair_source[poll.answer], answer
