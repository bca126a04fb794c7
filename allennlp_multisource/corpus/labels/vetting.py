"""Check labels that are given as the truth against what the sources agree on.

The truth overrules every source, so a file that is unfinished, or that has other names for the types, would
spoil a consensus or a score in silence.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.guessing.thresholds import (
    FEWEST_LACKING,
    FEWEST_ROWS,
    LONGEST_GAP,
    MOST_EMPTY,
    RENAMED,
)
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, Unusable, listed
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.ratings import rating_scale
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import FACE_VALUE, Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.text import Address
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan


class _Compared(NamedTuple):
    """One record's true spans, beside those of the sources."""

    truth: Record
    true: Sequence[TokenSpan]
    given: set[TokenSpan]
    """By any source."""
    agreed: list[str]
    """The labels of the spans that at least half of the annotators gave, or else any two rules."""
    majority: list[str]
    """The same for more than half of the annotators."""


def vet_truth(
    records: Sequence[Record],
    truths: Sequence[Optional[Record]],
    scheme: Scheme,
    name: str,
    options: ReadOptions,
    findings: Findings,
) -> list[Optional[Record]]:
    """Check true labels against the sources' labels, and return those to use for each record.

    If they never have a type on which the sources often agree, they get a scope that says nothing of that
    type. With `empty_labels="unseen"`, the empty ones become `None`.

    Args:
        records: The sources' labels.
        truths: For each record, one with the true labels as its own, or `None`.
        name: The file or source of the true labels, for messages.

    Raises:
        InputError: If the true labels are plainly unfinished, or have other names for the types.
    """
    pairs = zip(records, truths, strict=True)
    compared = [_compare(record, truth, scheme) for record, truth in pairs if truth and record.sources]
    if not compared or scheme is Scheme.BIES or name in findings.finished:
        return list(truths)
    true_labels = Counter(span.label for each in compared for span in each.true)
    _check_names(compared, true_labels, name)
    if scheme is Scheme.PLAIN and not compared[0].truth.has_span_sets:
        return list(truths)
    if options.empty_labels == "unseen":
        truths = [
            truth if truth and (truth.span_set(scheme) or SpanSet()).spans else None for truth in truths
        ]
    elif options.empty_labels is None:
        _check_finished(compared, true_labels, name)
    agreed = Counter(label for each in compared for label in each.agreed)
    lacking = [
        label for label, count in agreed.items() if count >= FEWEST_LACKING and label not in true_labels
    ]
    if not lacking or not true_labels:
        return list(truths)
    findings.warn(
        "type missing from the truth",
        name,
        f"it never has {listed(lacking)}, so it is taken to say nothing of that.",
    )
    scope = Scope(frozenset({*true_labels, *agreed}.difference(lacking)))
    return [truth and replace(truth, scopes={None: scope, **truth.scopes}) for truth in truths]


def _compare(record: Record, truth: Record, scheme: Scheme) -> _Compared:
    """Count the sources' votes on one record's spans, where the truth looked. Rules vote only if alone."""
    true = truth.span_set(scheme) or SpanSet()
    answers = record.with_span_sets(scheme).span_annotations
    annotators = [name for name in answers if not record.scope(name).abstains]
    votes = Counter(span for name in annotators or answers for span in answers[name].spans if true.saw(span))
    half = len(annotators) / 2 if annotators else min(2, len(answers)) - 0.5
    return _Compared(
        truth,
        true.spans,
        given={span for answer in answers.values() for span in answer.spans},
        agreed=[span.label for span, count in votes.items() if count >= half],
        majority=[span.label for span, count in votes.items() if count > half],
    )


def _check_names(compared: Sequence[_Compared], true_labels: Counter[str], name: str) -> None:
    """Refuse a true label that no source uses, if it often has the edges of a label that only they use.

    That is one type under two names, such as `PERSON` and `PER`. The error gives the label map.
    """
    theirs = {span.label for each in compared for span in each.given}
    if values := list((rating_scale(theirs) or {}).values()):  # a true rating may lie between the sources'
        scale = rating_scale({*theirs, *true_labels}) or {}
        theirs.update(label for label, value in scale.items() if values[0] <= value <= values[-1])
    beside = Counter(
        (span.label, other.label)
        for each in compared
        for span in each.true
        if span.label not in theirs
        for other in each.given
        if other[:2] == span[:2] and other.label not in true_labels
    )
    renamed: dict[str, str] = {}
    for (own, other), count in beside.most_common():
        if count >= max(FEWEST_ROWS, RENAMED * true_labels[own]):
            renamed.setdefault(own, other)
    if renamed:
        label_map = ",".join(f"{own}={other}" for own, other in renamed.items())
        message = (
            f"it has {listed(list(renamed))} where the sources have {listed(list(renamed.values()))}. "
            f"If the same is meant, rename them (--label-map '{label_map}')."
        )
        raise Unusable("other names for the labels", name, message)


def _check_finished(compared: Sequence[_Compared], true_labels: Counter[str], name: str) -> None:
    """Refuse a truth that is empty in many of the records where most sources agree on something.

    A long text is labelled from its beginning, so its sentences before the last true span were all read.
    """
    empty = []
    begun = set()
    expected = gap = longest_gap = 0
    for each in reversed(compared):
        text = Address.of(each.truth.id).document if each.truth.id else id(each)
        if each.true:
            begun.add(text)
        if any(label in true_labels or not true_labels for label in each.majority):
            expected += 1
            gap = 0 if text in begun else gap + 1
            longest_gap = max(longest_gap, gap)
            if gap:
                empty.append(each.truth.origin)
    is_enough = len(empty) >= (FEWEST_LACKING if true_labels else FEWEST_ROWS)
    if (is_enough and len(empty) > MOST_EMPTY * expected) or longest_gap >= LONGEST_GAP:
        message = (
            f"{len(empty):,} of the {expected:,} records in which the sources agree on a label have none "
            f"here, such as {empty[0]}. Is it unfinished? Leave its empty records out with "
            "--empty-labels unseen, or confirm them with --empty-labels no-entities."
        )
        raise Unusable("unfinished truth", name, message)


def vet_trusted(labels: Labels, names: Collection[str], options: ReadOptions, findings: Findings) -> Labels:
    """Apply `vet_truth` to each of these sources, and return the table in which they are trusted.

    They keep no scope that was inferred when they were taken for ordinary sources.
    """
    for name in sorted(names):
        labels = labels.with_scopes(lambda scope: scope.declared, is_own := labels.by([name]))
        own = list(labels.take(labels.per_record(is_own) > 0))
        others = [each.without_sources(names) for each in own]
        truths = [each.labelled_by(name) for each in own]
        vetted = vet_truth(others, truths, labels.scheme, name, options, findings)
        pairs = zip(truths, vetted, strict=True)
        for scope in {new.scope() for old, new in pairs if new and new.scope() != old.scope()}:
            labels = labels.with_scopes(partial(_or_else, scope), is_own)
        is_own[is_own] = [truth is None for truth in vetted]
        labels = labels.only(~is_own)
    return replace(labels, trusted=labels.trusted.union(names))


def _or_else(default: Scope, scope: Scope) -> Scope:
    return default if scope is FACE_VALUE else scope
