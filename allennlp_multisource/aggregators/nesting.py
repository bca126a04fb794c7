"""Decide the outer spans with a method, and the inner ones after them.

Nesting belongs to a place. The method sees every answer's outer spans, exactly as if no source had nested
any. Each span that some source did nest is then a yes-or-no question of its own. So a record with nested
spans changes nothing in the others.

Classes go the same way. If nearly all answers have one class, the method takes the documents on which all
do, and the few others are questions. If documents usually have several classes, all are.
"""

from collections import defaultdict

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.consensus import Verdicts
from allennlp_multisource.documents.columns import overlapping, rows, stacked, take_or
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.task import Task


def decide(method: Aggregator, labels: Labels, only_given: bool) -> Verdicts:
    """Return a method's verdicts on some sources' labels, in the order of the records and their spans.

    With `only_given`, the method keeps no span that no source gave.
    """
    # `is_flat` marks the records for `method.decide`, and `is_open` those with questions for `method.answer`.
    is_voted = labels.answer_counts > 0
    if method.counts_spans or not labels.exclusive:
        is_flat, is_open = np.zeros_like(is_voted), is_voted
    elif labels.task is Task.CLASSES:
        is_open = labels.per_record(labels.per_answer() != 1) > 0
        is_flat = is_voted & ~is_open
    else:
        is_flat, is_open = is_voted, labels.per_record(labels.per_answer(labels.is_nested)) > 0
    found = []
    if is_flat.any():
        found.append(_renumbered(method.decide(labels.take(is_flat).outer(), only_given), is_flat))
    if is_open.any():
        found.append(_renumbered(_answer(method, labels.take(is_open), is_flat[is_open]), is_open))
    verdicts = stacked(found)
    _, order = labels.distinct(verdicts.claims)  # of two verdicts on a span, that on the flat labels stays
    verdicts = rows(verdicts, order)
    if is_open.any() and labels.exclusive:
        _drop_rivals(verdicts, labels, is_outer=is_flat.any() & (order < len(found[0].record)))
    return verdicts


def _renumbered(verdicts: Verdicts, records: ndarray) -> Verdicts:
    """Return verdicts on the records in a mask with the numbers that those have in the whole table."""
    return verdicts._replace(record=np.flatnonzero(records)[verdicts.record])


def _answer(method: Aggregator, labels: Labels, only_nested: ndarray) -> Verdicts:
    """Ask the method about each claim or, in the records of a mask, about each nested one.

    Whatever it says, trusted sources have the last word, and what all of several sources gave is kept.
    """
    poll = labels.poll()
    chance, is_kept = method.answer(poll)
    is_unanimous = poll.count(poll.gave) >= np.diff(poll.first_vote).clip(2)
    is_ruled = ~np.isnan(poll.ruling)
    chance = np.where(is_ruled, poll.ruling, chance)
    is_kept = np.where(is_ruled, poll.ruling > 0, is_kept | is_unanimous)
    return rows(Verdicts(*poll.claims, chance, is_kept), poll.is_nested | ~only_nested[poll.claims.record])


def _drop_rivals(verdicts: Verdicts, labels: Labels, is_outer: ndarray) -> None:
    """Of two kept spans that are versions of one thing, keep only the better, in place.

    Two spans that overlap can both stand if some source gave both. They also can if one is an inner span,
    and they differ in both type and edges. What is trusted wins, then an outer span that a source gave, then
    the better supported, the likelier and the longer.
    """
    contested = np.flatnonzero(verdicts.is_kept)[overlapping(*labels.positions(verdicts.kept.claims))]
    poll = labels.permits(rows(verdicts.claims, contested))
    record, start, end, label = poll.claims
    is_inner = poll.count(take_or(labels.is_inner, poll.span, False)) > 0
    names = poll.names(poll.gave)
    givers = [set(names(claim)) for claim in range(len(contested))]

    def can_both_stand(one: int, other: int) -> bool:
        if end[one] <= start[other] or end[other] <= start[one] or givers[one] & givers[other]:
            return True
        are_alike = label[one] == label[other] or (start[one], end[one]) == (start[other], end[other])
        return (is_inner[one] or is_inner[other]) and not are_alike

    support = poll.count(poll.yes)
    merits = end - start, verdicts.chance[contested].round(6), support, is_outer[contested] & (support > 0)
    standing: defaultdict[int, list[int]] = defaultdict(list)
    for claim in np.lexsort(-np.array([*merits, poll.ruling == 1], float)).tolist():
        if all(can_both_stand(claim, other) for other in standing[record[claim]]):
            standing[record[claim]].append(claim)
        else:
            verdicts.is_kept[contested[claim]] = False
