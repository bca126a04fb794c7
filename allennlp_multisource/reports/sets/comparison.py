"""Each source's spans beside the consensus's. Spans may nest, so the two are matched one to one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Optional

from allennlp_multisource.aggregators.ballots import Ballot
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.reports.data import Confusion, Disagreement, Mistake
from allennlp_multisource.reports.disputes import Dispute, commonest_phrases
from allennlp_multisource.reports.phrases import joined
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan


class Difference(NamedTuple):
    """One place where a source differs from the consensus. A side that has no span there is `None`."""

    mistake: Mistake
    consensus: Optional[TokenSpan]
    given: Optional[TokenSpan]

    @property
    def labels(self) -> tuple[Mistake, Optional[str], Optional[str]]:
        given = self.given.label if self.given and self.mistake != "boundary" else None
        return self.mistake, self.consensus and self.consensus.label, given


class Work(NamedTuple):
    """One source's answer on a record that someone else labelled too."""

    number: int
    source: str
    given: SpanSet
    expected: SpanSet
    """The part of the consensus that the source could have given."""
    differences: list[Difference]


def compare(
    ballots: Sequence[Ballot], agreed: Sequence[Optional[SpanSet]], of_classes: bool
) -> Iterator[Work]:
    """Yield every answer on a shared record, with its differences from the consensus."""
    for number, (ballot, consensus) in enumerate(zip(ballots, agreed, strict=True)):
        if consensus is None or len(ballot.answers) < 2:
            continue
        voters = {span: {*ballot.supporters(span), *ballot.opponents(span)} for span in consensus.spans}
        for name, given in ballot.answers.items():
            expected = SpanSet(tuple(span for span in consensus.spans if name in voters[span]))
            yield Work(number, name, given, expected, list(_differences(given, expected, of_classes)))


def _differences(given: SpanSet, expected: SpanSet, of_classes: bool) -> Iterator[Difference]:
    spare = [span for span in given.spans if span not in expected.spans]
    for span in (span for span in expected.spans if span not in given.spans):
        retyped = [other for other in spare if other[:2] == span[:2] and not of_classes]
        moved = [other for other in spare if other.label == span.label and other.overlaps(span)]
        if match := next(iter(retyped or moved), None):
            spare.remove(match)
        yield Difference("type" if retyped else "boundary" if moved else "missed", span, match)
    yield from (Difference("extra", None, span) for span in spare)


def count_confusions(works: Sequence[Work]) -> list[Confusion]:
    """Return the kinds of difference in some work, the commonest first."""
    counts = Counter(difference.labels for work in works for difference in work.differences)
    return [Confusion(*labels, count) for labels, count in counts.most_common()]


def find_set_disagreements(records: Sequence[Record], works: Sequence[Work]) -> list[Disagreement]:
    """Return an entry for each kind of disagreement that occurs, the commonest first."""
    disputes: defaultdict[Mistake, list[Dispute]] = defaultdict(list)
    for work in works:
        for difference in work.differences if not records[work.number].is_document else ():
            disputes[difference.mistake] += _disputes(
                difference, records[work.number].tokens or [], work.number
            )
    by_mistake: defaultdict[Mistake, list[Confusion]] = defaultdict(list)
    for confusion in count_confusions(works):
        by_mistake[confusion.mistake].append(confusion)
    found = [
        Disagreement(
            mistake, sum(each.count for each in types), types, commonest_phrases(disputes[mistake], mistake)
        )
        for mistake, types in by_mistake.items()
    ]
    return sorted(found, key=lambda entry: -entry.count)


def _disputes(difference: Difference, tokens: list[str], number: int) -> Iterator[Dispute]:
    def text(start: int, end: int) -> str:
        return joined(tokens[start:end], Scheme.BIO)

    mistake, agreed, given = difference
    if mistake == "boundary" and agreed and given:
        sides = text(*agreed[:2]), text(*given[:2])
        for start, end in (sorted((agreed.start, given.start)), sorted((agreed.end, given.end))):
            if start < end:
                yield text(start, end), (number, start), sides
    elif span := agreed or given:
        yield text(span.start, span.end), (number, span.start), difference.labels[1:]
