"""Set a record's labellings side by side."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Optional
from unicodedata import bidirectional

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.text import Address, spelled_out, text_of
from allennlp_multisource.reports.data import Labelling, RecordCard
from allennlp_multisource.reports.phrases import joined
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

if TYPE_CHECKING:  # importing the API must not import Numba, which is slow
    from allennlp_multisource.aggregators.running import Aggregation

_LETTERS_SAMPLED = 2000


def with_text(record: Record, scheme: Scheme) -> Record:
    """Return a record with a text and its tokens' offsets, made up from its tokens or features if need be."""
    if record.tokens is None:
        return replace(record, text=text_of(record.as_document()))
    text, offsets = spelled_out(replace(record, text=record.text or joined(record.tokens, scheme)))
    return replace(record, text=text, offsets=offsets)


def as_one_record(sentences: Sequence[Record], scheme: Scheme) -> Record:
    """Return the sentences of a text as one record, with sets of spans. Any other record stays as it is."""
    if (whole := sentences[0].whole) is None or not sentences[1:]:
        return sentences[0]
    tokens = [token for record in sentences for token in record.tokens or ()]
    id = Address.of(sentences[0].id or "").document
    item = replace(sentences[0].without_labels(), tokens=tokens, offsets=None, text=whole.text, id=id)
    for source in dict.fromkeys(source for record in sentences for source in record.labellers):
        spans, unknown, first = [], [], 0
        for record in sentences:
            own = record.span_set(scheme, source) or SpanSet.of((), range(record.length))
            spans += [TokenSpan(start + first, end + first, label) for start, end, label in own.spans]
            unknown += [token + first for token in own.unknown]
            first += record.length
            item.scopes |= record.scopes
        item.set_labels(source, SpanSet.of(spans, unknown))
    return item


def direction(text: str) -> str:
    """Return `rtl` if most letters are written from right to left, as Hebrew and Arabic are, else `ltr`."""
    kinds = Counter(map(bidirectional, text[:_LETTERS_SAMPLED]))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def make_card(
    result: "Aggregation",
    indices: Sequence[int],
    flagged: Collection[str] = (),
    score: Optional[float] = None,
    chance: float = 1.0,
) -> RecordCard:
    """Return the card of a record, or of a text's sentences together, by their `indices`.

    Sources that gave the same labels share a row. Rules that did not fire are left out, and the `flagged`
    come last. `RecordCard` explains `score` and `chance`.
    """
    scheme = result.given.scheme
    record, agreed = (
        as_one_record([each[index] for index in indices], scheme) for each in (result.given, result.agreed)
    )
    record, consensus = with_text(record, scheme), agreed.span_set(scheme)
    groups = defaultdict(list)
    for name, answer in record.with_span_sets(scheme).span_annotations.items():
        knows = None if name in flagged else record.scope(name).knows
        if answer.spans or knows != frozenset():
            groups[answer, name in flagged, knows].append(name)
    labellings = []
    for (answer, is_flagged, knows), names in groups.items():
        types = None if knows is None else sorted(knows)
        labellings.append(Labelling(names, list(answer.spans), sorted(answer.unknown), is_flagged, types))
    return RecordCard(
        number=indices[0] + 1,
        records=len(indices),
        texts=record.as_document().texts,
        id=record.id,
        origin=record.origin,
        text=record.text or "",
        tokens=record.tokens,
        offsets=record.offsets,
        score=score,
        chance=chance,
        consensus=list(consensus.spans) if consensus else [],
        labellings=sorted(labellings, key=lambda each: (each.flagged, -len(each.names))),
    )
