"""From records back to documents with character spans: the inverse of the view, for writers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Optional, TypeVar

from allennlp_multisource.documents.model import UNSEEN, WORD, Annotation, Document, Span
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.text import Address, spelled_out, without_spaces
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.tokenizing import Offsets

Value = TypeVar("Value")
_WIDEST_GAP = 20
"""More than this between two sentences is not white space, but text that is missing."""


def one_a_span(values: Optional[Sequence[Value]], span_set: SpanSet) -> Sequence[Optional[Value]]:
    """Return a value for each span of a set, such as its confidence.

    They are all `None` if there are not as many values as spans, since the labels have then changed.
    """
    if values is not None and len(values) == len(span_set.spans):
        return values
    return [None] * len(span_set.spans)


def character_spans(
    span_set: SpanSet,
    offsets: Offsets,
    confidences: Optional[Sequence[float]] = None,
    given_by: Optional[Sequence[Sequence[str]]] = None,
) -> list[Span]:
    """Return spans of tokens as spans of characters, and then a `?` for each run of unknown tokens."""
    spans = []
    evidence = zip(one_a_span(confidences, span_set), one_a_span(given_by, span_set), strict=True)
    for (start, end, label), (confidence, names) in zip(span_set.spans, evidence, strict=True):
        place = offsets[start][0], offsets[end - 1][1]
        spans.append(Span(*place, label or WORD, confidence=confidence, sources=names))
    for _, run in groupby(enumerate(sorted(span_set.unknown)), lambda pair: pair[1] - pair[0]):
        tokens = [token for _, token in run]
        spans.append(Span(offsets[tokens[0]][0], offsets[tokens[-1]][1], UNSEEN))
    return spans


def as_document(record: Record, scheme: Scheme) -> Document:
    """Return one record as a document, with every source's labels as character spans."""
    return joined([record], scheme)


def by_text(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Yield the sentences of each text together if all are there in order, and every other record alone."""

    def text_key(record: Record) -> object:
        return id(record.whole), record.domain, Address.of(record.id or "").document

    for _, group in groupby(records, text_key):
        sentences = list(group)
        if _whole_text(sentences) is None:
            yield from ([record] for record in sentences)
        else:
            yield sentences


def _whole_text(sentences: Sequence[Record]) -> Optional[str]:
    """Return the text that some sentences make up, or `None` if they are not all of one.

    Sentences that were read as such are put where their ids say, if those show that none is missing.
    """
    if whole := sentences[0].whole:
        is_complete = without_spaces(whole.text or "") == without_spaces(
            "".join(each.text or "" for each in sentences)
        )
        return whole.text if is_complete else None
    text = ""
    for sentence in sentences:
        start = Address.of(sentence.id or "").start
        if start is None or not 0 <= start - len(text) <= _WIDEST_GAP:
            return None
        text = text.ljust(start) + spelled_out(sentence)[0] + (sentence.as_document().after or "")
    return text


def joined(sentences: Sequence[Record], scheme: Scheme) -> Document:
    """Return a group from `by_text` as one document, which has the places of all its tokens in `offsets`.

    A source did not see the sentences that it lacks. A class is a span over the whole text.
    """
    first, is_split = sentences[0], len(sentences) > 1
    places: Offsets = []
    document = replace(first.as_document(), text=spelled_out(first)[0], offsets=places)
    if is_split:
        whole = first.whole or Document(id=Address.of(first.id or "").document)
        document.text, document.id, document.texts = _whole_text(sentences), whole.id, whole.texts
        document.tokens = document.whole = document.after = None
    scopes = {source: record.scope(source) for record in sentences for source in record.answers}
    spans: dict[Optional[str], list[Span]] = {source: [] for source in scopes}
    for record in sentences:
        shift = (is_split and Address.of(record.id or "").start) or 0
        offsets = [(start + shift, end + shift) for start, end in spelled_out(record)[1]]
        places += offsets
        for source, found in spans.items():
            span_set = record.span_set(scheme, source) or SpanSet.of((), unknown=range(record.length))
            evidence = (record.confidences, record.given_by) if source is None else ()
            own = character_spans(span_set, offsets, *evidence)
            for index, tokens in enumerate(span_set.spans if record.details else ()):
                own[index] = replace(own[index], details=record.details.get((source, *tokens)))
            found += own
    for source, found in spans.items():
        document.set_labels(source, replace(Annotation.of_spans(found), scope=scopes[source]))
    return document
