"""Choosing among a corpus's records: seeded splits, and overlap with other files."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Optional

from allennlp_multisource.documents.record import Record


def _content(record: Record) -> str:
    """Return what identifies a record's text: its tokens, or else its raw text or its features."""
    if record.tokens is not None:
        return "\n".join(record.tokens)
    return record.text if record.text is not None else repr(record.features)


def in_split(records: Sequence[Record], start: float, end: float, seed: int = 0) -> list[bool]:
    """Return for each record whether it lies between the fractions `start` and `end` of its shuffled domain.

    The shuffle depends only on the seed and the text. So copies of one text stay together, and the same
    arguments give the same answer on every machine.
    """
    keys = [
        hashlib.sha1(f"{seed}\n{_content(record)}".encode(errors="replace")).digest() for record in records
    ]
    by_domain: dict[Optional[str], set[bytes]] = defaultdict(set)
    for record, key in zip(records, keys, strict=True):
        by_domain[record.domain].add(key)
    chosen = {
        domain: set(sorted(own)[round(start * len(own)) : round(end * len(own))])
        for domain, own in by_domain.items()
    }
    return [key in chosen[record.domain] for record, key in zip(records, keys, strict=True)]


def without_overlap(records: Iterable[Record], others: Iterable[Record]) -> list[Record]:
    """Return the records whose text is not found, token for token, among `others`."""
    seen = {_content(record) for record in others}
    return [record for record in records if _content(record) not in seen]
