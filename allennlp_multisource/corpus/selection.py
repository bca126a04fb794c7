"""Choosing among a corpus's records: seeded splits, and overlap with other files."""

import hashlib
from collections.abc import Iterable, Sequence
from operator import itemgetter

from more_itertools import map_reduce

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
        (record.domain, hashlib.sha1(f"{seed}\n{_content(record)}".encode(errors="replace")).digest())
        for record in records
    ]
    chosen = set()
    for own in map_reduce(set(keys), itemgetter(0), reducefunc=sorted).values():
        chosen.update(own[round(start * len(own)) : round(end * len(own))])
    return [key in chosen for key in keys]


def without_overlap(records: Iterable[Record], others: Iterable[Record]) -> list[Record]:
    """Return the records whose text is not found, token for token, among `others`."""
    seen = {_content(record) for record in others}
    return [record for record in records if _content(record) not in seen]
