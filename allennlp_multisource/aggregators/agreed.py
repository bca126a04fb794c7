"""From a method's verdicts to the consensus as a table of its own, with the evidence for each label."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.consensus import MOST_CLASSES_LISTED, Verdicts
from allennlp_multisource.documents.columns import Lazy, stacked
from allennlp_multisource.documents.labels import OWN, Answers, Labels, Spans
from allennlp_multisource.documents.model import Document, Evidence
from allennlp_multisource.documents.ratings import Scale
from allennlp_multisource.documents.scopes import FACE_VALUE, Scope
from allennlp_multisource.runtime.schemes import Scheme

_DECIMALS = 4


def agreed_labels(
    labels: Labels, given: Labels, verdicts: Verdicts, method: Aggregator, givers: tuple[ndarray, ndarray]
) -> Labels:
    """Return the input's records with the consensus as their own labels, and without their sources'.

    Args:
        labels: The input. A record that no source labelled keeps the labels that it has of its own.
        given: The sources' labels after screening.
        verdicts: What `method` decided.
        method: It says whether its chances serve as confidences, and whether the classes are ratings.
        givers: Who gave each kept span, as `departures.compare_with_votes` returns that.
    """
    kept = verdicts.kept
    scores = method.scale and _unrounded(verdicts, given, method.scale)
    columns = {name: labels.documents.column(name) for name in labels.documents.columns}
    if columns and method.is_calibrated:  # a table of classes, which has one kept verdict a record
        columns["confidence"] = _column(kept.record, kept.chance, len(labels))
        if scores:
            columns["score"] = scores
    make = _with_evidence(given, verdicts, givers, scores, method.is_calibrated)
    documents = Lazy(make, np.arange(len(labels)), columns)
    return _as_table(replace(labels, documents=documents), given, kept, method.sees(given))


def _unrounded(verdicts: Verdicts, given: Labels, scale: Scale) -> list[Optional[float]]:
    """Return each record's rating, moved by under half a step to the side with more of the chance.

    This is the median with each rating's chance spread over its step. The chances are squared first, or else
    their long tails would draw every score towards the middle of the scale.
    """
    step = np.array([list(scale).index(name) if name in scale else 0 for name in given.types])[verdicts.label]
    kept, own_step = verdicts.kept, np.zeros(len(given))
    own_step[kept.record] = step[verdicts.is_kept]
    leaning = np.bincount(verdicts.record, verdicts.chance**2 * np.sign(step - own_step[verdicts.record]))
    shift = (leaning[kept.record] / kept.chance.clip(1e-9) ** 2 / 2).clip(-0.49, 0.49)
    scores = np.interp(own_step[kept.record] + shift, range(len(scale)), list(scale.values()))
    return _column(kept.record, scores, len(given))


def _column(records: ndarray, values: ndarray, size: int) -> list[Optional[float]]:
    """Return a cell for each record, with the rounded values at these records and `None` at the others."""
    cells = np.full(size, None)
    cells[records] = values.round(_DECIMALS)
    return cells.tolist()


def _with_evidence(
    given: Labels, verdicts: Verdicts, givers: tuple[ndarray, ndarray], scores: Any, is_calibrated: bool
) -> Callable[[int], Document]:
    """Return a function from a record's index to its document, with the consensus's `Evidence`.

    `givers` has how many sources gave each kept span, and then those sources' indices end to end. The
    evidence is put together only when a document is asked for, since a large table is often written without
    it.
    """
    counts = np.zeros(len(verdicts.record), int)
    counts[verdicts.is_kept] = givers[0]
    first_giver, names = np.append(0, np.cumsum(counts)), np.array(given.sources, object)[givers[1]]
    first_verdict = verdicts.record.searchsorted(np.arange(len(given) + 1))
    chances, is_voted = verdicts.chance.round(_DECIMALS), given.answer_counts > 0
    unlikely = dict.fromkeys(given.fine_types if len(given.fine_types) <= MOST_CLASSES_LISTED else (), 0.0)

    def document(number: int) -> Document:
        if not is_voted[number]:
            return given.documents[number]
        own = range(first_verdict[number], first_verdict[number + 1])
        kept = [each for each in own if verdicts.is_kept[each]]
        confidences = [chances.item(each) for each in kept] if is_calibrated else None
        given_by = [names[first_giver[each] : first_giver[each + 1]].tolist() for each in kept]
        probabilities = None
        if given.task.classifies:
            probabilities = unlikely | {given.types[verdicts.label[each]]: chances.item(each) for each in own}
        evidence = Evidence(confidences, given_by, probabilities, scores and scores[number])
        return replace(given.documents[number], evidence=evidence)

    return document


def _as_table(labels: Labels, given: Labels, kept: Verdicts, is_seen: ndarray) -> Labels:
    """Return the table of the kept spans, and of the own labels of the records that no source labelled.

    The positions outside the mask `is_seen` become unknown, since no source said anything about them.
    """
    is_voted = given.answer_counts > 0
    own = labels.only((labels.answers.source == OWN) & ~is_voted[labels.answers.record])
    scope, scopes = _joint_scopes(given, kept)
    scope[own.answers.record] = own.answers.scope + len(scopes)
    is_labelled = is_voted | (own.answer_counts > 0)
    record, answer_of = np.flatnonzero(is_labelled), np.cumsum(is_labelled) - 1
    renumbered = answer_of[own.answers.record]
    spans = Spans(answer_of[kept.record], kept.start, kept.end, kept.label, np.zeros_like(kept.label))
    table = replace(
        own,
        sources=[],
        trusted=frozenset(),
        scopes=[*scopes, *own.scopes],
        answers=Answers(record, np.full(len(record), OWN), scope[record]),
        unseen=own.unseen._replace(answer=renumbered[own.unseen.answer]),
    ).with_spans(stacked([spans, own.spans._replace(answer=renumbered[own.spans.answer])]))

    position = np.flatnonzero(~is_seen & np.repeat(is_voted, labels.lengths))
    unseen = labels.record_at(position)
    token = position - labels.starts[unseen]
    return table.with_unseen(answer_of[unseen], token, token + 1)


def _joint_scopes(given: Labels, kept: Verdicts) -> tuple[ndarray, list[Scope]]:
    """Return each record's index into a list of scopes, and that list.

    The consensus cannot rule out a type that none of a record's sources knows. Where rules abstain, the
    method has already weighed what their silence is worth.
    """
    scope, scopes = np.zeros(len(given), int), {FACE_VALUE: 0}
    is_partial = given.per_record(~given.of_scopes(lambda each: bool(each.knows))) == 0
    used = set(given.fine_types)
    denied = [set(filter(each.denies, given.types)) for each in given.scopes]
    for record in np.flatnonzero(is_partial & (given.answer_counts > 0)).tolist():
        own = given.answers.scope[slice(*given.first_answer[record : record + 2])].tolist()
        labels = kept.label[slice(*kept.record.searchsorted([record, record + 1]))]
        known = used & {given.types[label] for label in labels}.union(*(denied[each] for each in own))
        joint = Scope(frozenset(known), detected=any(given.scopes[each].detected for each in own))
        # What the user declared also holds beside other data, which may have further types.
        if (known < used or not joint.detected) and (given.scheme is Scheme.BIO or not given.exclusive):
            scope[record] = scopes.setdefault(joint, len(scopes))
    return scope, list(scopes)
