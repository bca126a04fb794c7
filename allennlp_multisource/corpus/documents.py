"""From tags on a sentence's tokens back to character spans in its document."""

import logging
import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import Any, Optional

from allennlp_multisource.corpus.alignment import UNKNOWN_STRETCH, WORD, Mark
from allennlp_multisource.corpus.labels.normalizing import labellings
from allennlp_multisource.documents.counting import scheme_of
from allennlp_multisource.documents.record import Record, Tags, WholeText
from allennlp_multisource.documents.text import Address, spelled_out
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan
from allennlp_multisource.runtime.tokenizing import Offsets

logger = logging.getLogger(__name__)
_WIDEST_GAP = 20
"""More than this between two sentences is not white space, but text that is missing."""


def rounded(confidences: Optional[Sequence[float]]) -> Optional[list[float]]:
    return None if confidences is None else [round(float(value), 4) for value in confidences]


def confident_spans(record: Record, scheme: Scheme) -> list[tuple[TokenSpan, Optional[float]]]:
    """The spans of a record's own tags, each with its confidence if that is known."""
    spans, confidences = scheme.spans(record.tags or []), rounded(record.confidences) or []
    if len(confidences) != len(spans):  # the tags have changed since
        return [(span, None) for span in spans]
    return list(zip(spans, confidences, strict=True))


def marks_of(tags: Tags, offsets: Offsets, scheme: Scheme, where: str = "") -> list[Mark]:
    """Tags as character spans: those of `Scheme.spans`, and then one for each run of unknown tags."""
    spans = scheme.spans(tags)
    if None in tags:
        runs = re.finditer("1+", "".join("01"[tag is None] for tag in tags))
        spans += [TokenSpan(*run.span(), UNKNOWN_STRETCH) for run in runs]
    return [Mark(offsets[start][0], offsets[end - 1][1], label or WORD, where) for start, end, label in spans]


def documents_to_json(records: Sequence[Record]) -> Iterator[dict[str, Any]]:
    """An object for each document, with its whole text and character spans."""
    scheme = scheme_of(records)
    for whole, sentences in _documents(records):
        spans: dict[Optional[str], list[dict[str, Any]]] = {
            name: [] for _, name, _ in labellings(record for record, _ in sentences)
        }
        for record, shift in sentences:
            offsets = [(start + shift, end + shift) for start, end in spelled_out(record)[1]]
            for name, found in spans.items():
                tags = record.tags if name is None else record.annotations.get(name)
                confidences = iter(confident_spans(record, scheme) if name is None else ())
                for start, end, label, *_ in marks_of(tags or [None] * record.length, offsets, scheme):
                    found.append({"start": start, "end": end, "label": label, "text": whole.text[start:end]})
                    if (confidence := next(confidences, (None, None))[1]) is not None:
                        found[-1]["confidence"] = confidence
        for found in spans.values():
            found.sort(key=lambda span: span["start"])
        scopes = {name: scope.to_json() for record, _ in sentences for name, scope in record.scopes.items()}
        fields = {
            "id": whole.id,
            "text": whole.text,
            "domain": sentences[0][0].domain,
            "scope": (scopes.get(None) or None) if None in spans else None,
            "spans": spans.pop(None, None),
            "annotations": spans or None,
            "scopes": {name: scopes[name] for name in spans if scopes.get(name)} or None,
        }
        yield {name: value for name, value in fields.items() if value is not None}


def _documents(records: Sequence[Record]) -> Iterator[tuple[WholeText, list[tuple[Record, int]]]]:
    """Each whole text, with its sentences and their offsets.

    Sentences that were read as such are joined by spaces if their ids show that none is missing.
    """

    def document(record: Record) -> Hashable:
        return record.whole or (record.domain, Address.of(record.id or "").document)

    rebuilt = 0
    for _, group in groupby(records, document):
        sentences = list(group)
        addresses = [Address.of(record.id or "") for record in sentences]
        starts = [address.start or 0 for address in addresses]
        texts = [spelled_out(record)[0] for record in sentences]
        ends = [start + len(text) for start, text in zip(starts, texts, strict=True)]
        gaps = [start - end for start, end in zip(starts, [0, *ends], strict=False)]
        whole = sentences[0].whole
        if whole is None and len(sentences) > 1 and all(0 <= gap <= _WIDEST_GAP for gap in gaps):
            joined = "".join(" " * gap + text for gap, text in zip(gaps, texts, strict=True))
            whole = WholeText(addresses[0].document, joined)
            rebuilt += 1
        between = zip([0, *ends], [*starts, None], strict=True)
        if whole and all(_is_blank(whole.text, start, end) for start, end in between):
            yield whole, list(zip(sentences, starts, strict=True))
        else:
            yield from (
                (WholeText(record.id, text), [(record, 0)])
                for record, text in zip(sentences, texts, strict=True)
            )
    if rebuilt:
        logger.info("Texts put together from their sentences, with spaces between them: %s", f"{rebuilt:,}")


def _is_blank(text: str, start: int, end: Optional[int]) -> bool:
    return (end is None or start <= end) and not text[start:end].strip()
