"""Test without gold whether a model of the sources does better than counting the votes.

One answer is hidden in each of some records. The model is fitted to what is left, and both its consensus and
the vote are scored against the hidden answers. Those have errors too, but the errors favour neither.
"""

from collections.abc import Callable
from typing import NamedTuple, Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.constants import (
    ENOUGH_TRUSTED,
    FEWEST_LABELS,
    MARGIN_ON_TRUSTED,
    MOST_POSITIONS_TESTED,
    MOST_TURNS,
    MOST_TYPES,
)
from allennlp_multisource.documents.columns import scrambled
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.poll import Claims


class Comparison(NamedTuple):
    """The F1 of the model and of the vote against hidden labels, and the gap that chance explains."""

    model: float
    vote: float
    error: float

    @property
    def model_loses(self) -> bool:
        """Whether the model is behind by more than chance explains."""
        return self.model < self.vote - self.error


def compare_with_vote(
    labels: Labels, decide: Callable[[Labels], tuple[Claims, Claims]]
) -> Optional[Comparison]:
    """Return the result of the test, or `None` if too little can be hidden to tell.

    `decide` takes the labels that are left, and returns the spans that the model keeps and the vote's.
    """
    positions = int(MOST_POSITIONS_TESTED / max(len(labels.types) / MOST_TYPES, 1))  # each type costs time
    labels = labels.of_sources().sample(positions)
    if labels.per_answer()[labels.is_trusted].sum() < ENOUGH_TRUSTED:
        labels = labels.only(~labels.is_trusted)  # they teach what the other sources would not confirm
    # For the model and the vote, each record's right spans and all of its spans; and its hidden spans.
    counts, wanted = np.zeros((2, 2, len(labels))), np.zeros(len(labels))
    for turn in range(np.clip(positions // labels.lengths.sum(), 1, MOST_TURNS)):
        is_hidden = _choose_hidden(labels, turn)
        hidden, rest = labels.only(is_hidden), labels.only(~is_hidden)
        if len(hidden.spans.answer) < FEWEST_LABELS or not len(rest.spans.answer):
            return None
        wanted += hidden.per_record(hidden.per_answer())
        for (right, given), claims in zip(counts, decide(rest), strict=True):
            poll = hidden.permits(claims)
            right += np.bincount(claims.record, poll.count(poll.yes), len(labels))
            given += np.bincount(claims.record, poll.count(poll.has_opinion), len(labels))

    # A hidden source misses spans, so it may show fewer true ones than there are.
    true = wanted * max(1.0, counts[:, 1].sum() / 2 / wanted.sum())
    scores, influences = [], []  # how far each record moves a score gives the error of their difference
    for right, given in counts:
        total = given.sum() + true.sum()
        scores.append(float(2 * right.sum() / total))
        influences.append((2 * right - scores[-1] * (given + true)) / total)
    error = float(np.linalg.norm(influences[0] - influences[1]))
    return Comparison(scores[0], scores[1], error * (MARGIN_ON_TRUSTED if labels.is_trusted.any() else 1))


def _choose_hidden(labels: Labels, turn: int) -> ndarray:
    """Return a mask of the answers to hide, with at most one a record. Each turn takes the next one.

    Trusted answers are hidden if there are any, and a rule's never are. The choice depends on the labels
    alone, and not on the order of the records or the names of the sources.
    """
    record, is_trusted = labels.answers.record, labels.is_trusted
    # Half of the records with two sources keep both, or the model would have no overlap to learn from.
    is_spared = (labels.draws // 4 + turn) % 2 == 0
    depth = labels.answer_counts
    if is_trusted.any():
        eligible = is_trusted & ((depth >= 2) & ~is_spared)[record]
    else:
        needed = np.where(is_spared, 3, 2)
        eligible = ~labels.by_rule & (depth >= needed)[record]
    signature = labels.per_source(scrambled(labels.draws[record], labels.answer_hashes) / 2**62).round(6)
    ranked = np.lexsort((signature[labels.answers.source], labels.answer_hashes, record))
    ranked = ranked[eligible[ranked]]
    records, first, count = np.unique(record[ranked], return_index=True, return_counts=True)
    is_hidden = np.zeros(len(record), bool)
    is_hidden[ranked[first + (scrambled(labels.draws[records]) + turn) % count]] = True
    return is_hidden
