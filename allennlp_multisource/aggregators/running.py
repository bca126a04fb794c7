"""The one way from records with several sources' labels to their consensus, for every task and method."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Optional, Union

from allennlp_multisource.aggregators.ballots import Ballot
from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.departures import Departure, find_departures
from allennlp_multisource.aggregators.registry import make_method
from allennlp_multisource.aggregators.rows import among_given, verdicts_of
from allennlp_multisource.aggregators.sets import MANY_LABELS, SetAggregator, Verdict
from allennlp_multisource.aggregators.votes import Votes, select_sources
from allennlp_multisource.documents.record import TUNING_GOLD, Record
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.span_sets import SpanSet, without_overlaps
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.collector import collector_paused
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

_DECIMALS = 4


@dataclass(eq=False, repr=False)
class Aggregation:
    """A consensus, with an account of how it was reached."""

    records: list[Record]
    """The input's records in order, with the consensus as their own labels, and without their sources'.

    A record that no source labelled is as it was, and a token that none labelled is unknown.
    """
    departures: list[Departure]
    """Where the consensus overruled a majority or added what no source gave, in the records' order."""
    trusted: list[str]
    """The trusted sources by their full names, with the one that holds the labels of `tune`."""
    summary: str
    """A line on what the method did and why. It is empty if the method had no choice."""
    aggregator: Union[Aggregator, SetAggregator]
    """The method, with what it has learned."""
    consensus: Optional[Consensus] = None
    """From a method on rows of tags: its votes and posteriors for all records, before `only_given`."""


@collector_paused()
def aggregate(
    records: Sequence[Record],
    scheme: Scheme,
    method: Union[str, Aggregator, SetAggregator, None] = None,
    trusted: Sequence[str] = (),
    only_given: bool = False,
    quiet: bool = False,
    **options: Any,
) -> Aggregation:
    """Infer one labelling of each record from its sources' labels.

    `method` is a name, `auto` by default, and `options` are its arguments. It may also be a method that is
    already made. `trusted` names or globs the sources whose labels are the truth. With `only_given`, the
    consensus has no span or class that no source gave for that record. `quiet` leaves out the warning that a
    method does not suit the input.

    >>> rows = {"kim": ["B-PER", "O"], "lee": ["B-PER", "B-LOC"], "max": ["O", "O"]}
    >>> agreed = aggregate([Record(["Ada", "Holm"], annotations=rows)], Scheme.BIO, "mvt").records[0]
    >>> agreed.tags, agreed.given_by
    (['B-PER', 'O'], [['kim', 'lee']])
    """
    voted = [record for record in records if has_votes(record)]
    if not voted:
        raise InputError("There is nothing to aggregate: no record has labels by annotator.")
    if method is None or isinstance(method, str):
        method = make_method(method or "auto", voted, scheme, **options)
    sources = list(dict.fromkeys(name for record in records for name in record.sources))
    wanted = [*method.trusted, *([trusted] if isinstance(trusted, str) else trusted)]
    method.trusted = select_sources(sources, wanted + [TUNING_GOLD] * (TUNING_GOLD in sources))
    method.only_given = only_given

    consensus: Optional[Consensus] = None
    verdicts: Iterable[Verdict]
    if isinstance(method, SetAggregator):
        decided = iter(method.decide(voted, scheme))
        verdicts = (next(decided) if has_votes(record) else Verdict((), {}) for record in records)
        calibrated = method.calibrated
    else:
        votes = Votes.from_records(records, scheme)
        consensus = method.fit(votes).predict(votes) if quiet else method.fit_predict(votes)
        verdicts = verdicts_of(consensus, voted[0].is_document)
        calibrated = consensus.confidences is not None

    result = Aggregation([], [], list(method.trusted), method.summary, method, consensus)
    labels = _labels(voted, scheme, consensus)
    for number, (record, verdict) in enumerate(zip(records, verdicts, strict=True)):
        if not has_votes(record):
            result.records.append(replace(record, annotations={}, span_annotations={}))
            continue
        ballot = Ballot(record, scheme)
        if consensus is None:
            verdict = _within_bounds(verdict, ballot, result.trusted, only_given)
        elif only_given:
            start = consensus.votes.starts[number]
            posteriors = consensus.posteriors[start : start + record.length]
            verdict = among_given(verdict, ballot, consensus.votes, posteriors)
        agreed = _seen_part(verdict, ballot)
        result.departures += find_departures(number, ballot, agreed.spans, result.trusted)
        result.records.append(_labelled(record, agreed, ballot, scheme, labels))
        _add_chances(result.records[-1], agreed, verdict, labels, calibrated)
    return result


def has_votes(record: Record) -> bool:
    """Whether some source said anything about the record."""
    if record.span_annotations:
        return any(len(answer.unknown) < record.length for answer in record.span_annotations.values())
    return any(map(any, record.annotations.values()))


def _labels(records: Sequence[Record], scheme: Scheme, consensus: Optional[Consensus]) -> list[str]:
    """Every entity type or class that a source gave."""
    if consensus is not None:
        return sorted(consensus.votes.span_reader.kinds)
    return sorted({span.label for record in records for span in Ballot(record, scheme).candidates})


def _within_bounds(verdict: Verdict, ballot: Ballot, trusted: Collection[str], only_given: bool) -> Verdict:
    """Trusted sources have the last word, and what all of several sources gave is kept."""
    kept, chances = set(verdict.kept), dict(verdict.chances)
    if len(ballot.answers) > 1:
        kept.update(span for span, names in ballot.given.items() if len(names) == len(ballot.answers))
    for span in {*kept, *chances, *ballot.given}:
        if (is_true := ballot.ruling(span, trusted)) is not None:
            chances[span] = float(is_true)
            (kept.add if is_true else kept.discard)(span)
    if only_given:
        kept = {span for span in kept if ballot.supporters(span)}
    if not ballot.is_flat:
        return Verdict(kept, chances)

    def rank(span: TokenSpan) -> tuple[bool, int, float, int, TokenSpan]:
        support = len(ballot.supporters(span))
        return (
            not ballot.ruling(span, trusted),
            -support,
            -chances.get(span, 0.0),
            span.start - span.end,
            span,
        )

    return Verdict(without_overlaps(sorted(kept, key=rank)), chances)


def _seen_part(verdict: Verdict, ballot: Ballot) -> SpanSet:
    """The kept spans, without those that lie wholly where no source looked."""
    unseen, kept = ballot.unseen, verdict.kept
    if unseen:
        kept = [span for span in kept if not unseen.issuperset(range(span.start, span.end))]
    return SpanSet.of(kept, unseen)


def _labelled(record: Record, agreed: SpanSet, ballot: Ballot, scheme: Scheme, labels: list[str]) -> Record:
    """The record with the consensus in place of its sources' labels, in the form that they had."""
    result = record.without_labels()
    result.given_by = [ballot.supporters(span) for span in agreed.spans]
    if record.has_span_sets:
        result.spans = agreed
    else:
        result.tags = agreed.tags(scheme, record.length)
        if scheme is not Scheme.BIO:  # here no tag means "outside", so a token in no span is unknown
            covered = {index for span in agreed.spans for index in range(span.start, span.end)}
            tags = [tag if index in covered else None for index, tag in enumerate(result.tags)]
            result.tags = tags if covered else None
    # The consensus cannot rule out a type that none of the record's sources was asked about.
    scopes = [record.scope(name).declared for name in ballot.answers] if record.scopes else []
    if scopes and all(scope.knows for scope in scopes):
        known = {fine for scope in scopes for name in scope.knows or () for fine in scope.fine(name)}
        if not known.issuperset(labels):
            result.scopes = {None: Scope(frozenset(known.union(span.label for span in agreed.spans)))}
    return result


def _add_chances(
    record: Record, agreed: SpanSet, verdict: Verdict, labels: list[str], calibrated: bool
) -> None:
    def chance(span: TokenSpan) -> float:
        return round(float(verdict.chances.get(span, 0.0)), _DECIMALS)

    if calibrated:
        record.confidences = [chance(span) for span in agreed.spans]
    if record.is_document:
        labels = labels if len(labels) <= MANY_LABELS else [span.label for span in verdict.chances]
        record.probabilities = {label: chance(TokenSpan(0, 1, label)) for label in labels}
