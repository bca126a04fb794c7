"""Which labels a corpus's records use."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from allennlp_multisource.documents.record import Record
from allennlp_multisource.runtime.schemes import Scheme


def count_tags(records: Iterable[Record]) -> Counter[str]:
    """Count the known tags in all rows of tags, the records' own and their sources'."""
    rows = (row for record in records for row in (record.tags or (), *record.annotations.values()))
    counts = Counter(chain.from_iterable(rows))
    return Counter({tag: count for tag, count in counts.items() if tag is not None})


def count_labels(records: Sequence[Record], scheme: Scheme) -> Counter[str]:
    """Count the spans of each type, or the uses of each plain tag or class, whichever form holds them."""
    counts = count_tags(records)
    if scheme is not Scheme.PLAIN:
        tags, counts = counts, Counter()
        for tag in (tag for tag in tags if tag[0] in "BS"):
            counts[tag[2:]] += tags[tag]
    for record in records:
        for span_set in filter(None, (record.spans, *record.span_annotations.values())):
            counts.update(span.label for span in span_set.spans)
    return counts


def count_unknown(records: Iterable[Record]) -> int:
    """Count the tokens about which a source that saw their record says nothing."""
    total = 0
    for record in records:
        total += sum(row.count(None) for row in (record.tags or [], *record.annotations.values()))
        total += sum(len(each.unknown) for each in (record.spans, *record.span_annotations.values()) if each)
    return total


def scheme_of(records: Sequence[Record]) -> Scheme:
    """The scheme of records that come without their corpus."""
    if any(record.is_document for record in records):
        return Scheme.PLAIN
    return Scheme.of(count_tags(records))
