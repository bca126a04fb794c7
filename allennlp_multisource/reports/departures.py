"""The places where the consensus is not what counting the votes gives, counted and with examples."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Optional

from allennlp_multisource.aggregators.ballots import Ballot
from allennlp_multisource.aggregators.departures import find_departures
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.reports.cards import make_card
from allennlp_multisource.reports.data import Departures, RecordCard
from allennlp_multisource.runtime.schemes import Scheme

_EXAMPLES = 5


def examine_departures(
    records: Sequence[Record], agreed: Sequence[Optional[SpanSet]], scheme: Scheme, trusted: Collection[str]
) -> Departures:
    """Count both kinds of departure. The examples are those that went against the most sources."""
    found = [
        departure
        for number, (record, consensus) in enumerate(zip(records, agreed, strict=True))
        if consensus is not None
        for departure in find_departures(number, Ballot(record, scheme), consensus.spans, trusted)
    ]
    found.sort(key=lambda each: (-len(each.overruled), records[each.record].length))

    def examples(kind: str) -> list[RecordCard]:
        numbers = list(dict.fromkeys(each.record for each in found if each.kind == kind))[:_EXAMPLES]
        return [make_card(number, records[number], agreed[number], scheme, None) for number in numbers]

    counts = Counter(each.kind for each in found)
    return Departures(counts["overruled"], counts["added"], examples("overruled"), examples("added"))
