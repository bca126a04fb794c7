"""Make the consensus of sets of spans or classes, and measure the sources against it."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Optional

from allennlp_multisource.aggregators.ballots import Ballot
from allennlp_multisource.aggregators.running import aggregate
from allennlp_multisource.aggregators.sets import SetAggregator
from allennlp_multisource.documents.record import TUNING_GOLD, Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.reports.assessment import Assessment
from allennlp_multisource.reports.phrases import find_phrases
from allennlp_multisource.reports.sets.agreement import measure_set_agreement
from allennlp_multisource.reports.sets.annotators import assess_set_annotators
from allennlp_multisource.reports.sets.comparison import compare, find_set_disagreements
from allennlp_multisource.runtime.schemes import Scheme


def assess_sets(records: Sequence[Record], scheme: Scheme, method: SetAggregator, limit: int) -> Assessment:
    """Assess records in either form. At most `limit` of them are chosen to be labelled again."""
    result = aggregate(records, scheme, method)
    agreed = [
        new.span_set(scheme) if old.sources else None
        for old, new in zip(records, result.records, strict=True)
    ]
    ballots = [_ballot(record, scheme, without=[TUNING_GOLD]) for record in records]
    in_consensus = Counter(span.label for each in agreed if each for span in each.spans)
    agreement, with_others = measure_set_agreement(ballots, in_consensus)
    works = list(compare(ballots, agreed, of_classes=records[0].is_document))
    annotators = assess_set_annotators(ballots, agreed, works, with_others, result.trusted, scheme)

    flagged = {one.name for one in annotators if one.flag}
    outer = [each.flattened() if each and scheme is Scheme.BIO else SpanSet() for each in agreed]
    rows = [each.tags(scheme, record.length) for each, record in zip(outer, records, strict=True)]
    phrases, minority = (
        find_phrases(records, rows, scheme) if scheme is Scheme.BIO else ([], [0.0] * len(rows))
    )
    doubts = {
        number: _doubt(_ballot(record, scheme, flagged), consensus, minority[number])
        for number, (record, consensus) in enumerate(zip(records, agreed, strict=True))
        if consensus is not None and set(result.trusted).isdisjoint(record.sources)
    }
    return Assessment(
        agreed=agreed,
        proposed=agreed,
        agreement=agreement,
        annotators=annotators,
        disputed=sum(any(map(ballot.opponents, ballot.given)) for ballot in ballots),
        disagreements=find_set_disagreements(records, [work for work in works if work.source not in flagged]),
        phrases=phrases,
        chosen=_most_doubted(doubts, records, limit, needs_sample=not works),
    )


def _ballot(record: Record, scheme: Scheme, without: Collection[str]) -> Ballot:
    return Ballot(record.without_sources(without).with_span_sets(scheme), scheme)


def _doubt(ballot: Ballot, consensus: SpanSet, minority: float) -> float:
    """The expected number of wrong or missing spans, if each is right as often as it was voted for.

    One annotator's record is doubted as far as its phrases are labelled otherwise elsewhere.
    """
    if len(ballot.answers) < 2:
        return minority
    return sum(
        abs((span in consensus.spans) - ballot.share(span)) for span in {*ballot.given, *consensus.spans}
    )


def _most_doubted(
    doubts: dict[int, float], records: Sequence[Record], limit: int, needs_sample: bool
) -> list[tuple[int, Optional[float]]]:
    ranked = sorted(filter(doubts.get, doubts), key=lambda number: -doubts[number] / records[number].length)
    chosen: list[tuple[int, Optional[float]]] = [
        (number, round(doubts[number], 4)) for number in ranked[:limit]
    ]
    # A second opinion on an even sample is what makes agreement measurable.
    rest = [number for number in doubts if needs_sample and not doubts[number]]
    count = min(limit - len(chosen), len(rest))
    return chosen + [(rest[step * len(rest) // count], None) for step in range(count)]
