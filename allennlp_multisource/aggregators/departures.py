"""The places where a consensus is not what counting the votes would give."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple, Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.screening import POSITIONS_AT_ONCE
from allennlp_multisource.documents.columns import rows, same_keys
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.poll import Claims, Poll
from allennlp_multisource.runtime.schemes import TokenSpan


class Departure(NamedTuple):
    """One place where the consensus overruled a majority, or added what no source gave."""

    record: int
    """The index of the record."""
    kind: Literal["overruled", "added"]
    consensus: tuple[TokenSpan, ...]
    """What the consensus has there. It is empty if a majority's span was dropped."""
    majority: Optional[TokenSpan]
    """What most sources gave. `None` if most marked nothing there, or the span was added."""
    overruled: tuple[str, ...]
    """The sources of that majority."""
    voters: int
    """How many sources had a vote there."""


def compare_with_votes(given: Labels, kept: Claims) -> tuple[list[Departure], tuple[ndarray, ndarray]]:
    """Compare the spans that a consensus `kept` with what the sources gave.

    Returns the departures, and two columns: how many sources gave each kept span, and the numbers of those
    sources, end to end.
    """
    departures: list[Departure] = []
    counts, sources = [], []
    for first, part in given.parts(POSITIONS_AT_ONCE):
        own = rows(kept, np.arange(*kept.record.searchsorted([first, first + len(part)])))
        poll, index = part.poll_with(own._replace(record=own.record - first))
        is_kept = index >= 0
        departures += _find_departures(poll, is_kept, first)
        counts.append(poll.count(poll.yes)[is_kept].astype(int))
        sources.append(poll.source[poll.yes & is_kept[poll.claim]])
    return departures, (np.concatenate(counts), np.concatenate(sources))


def _find_departures(poll: Poll, is_kept: ndarray, first_record: int) -> Iterator[Departure]:
    """Yield the departures in the order of the records. What trusted sources decided is none.

    `poll` is on the given spans and the consensus's, in order, and `is_kept` marks the latter. A majority's
    span and whatever took its place are one departure.
    """
    record, start, end, label = poll.claims
    is_silent = poll.no & ~poll.has_rival
    yes, voters = poll.count(poll.yes), poll.count(poll.has_opinion).astype(int)
    is_open = np.isnan(poll.ruling)
    dropped = ~is_kept & is_open & (2 * yes > voters) & (poll.count(poll.gave) > 0)
    outvoted = is_kept & is_open & (2 * poll.count(is_silent) > voters)

    def span(claim: int) -> TokenSpan:
        return TokenSpan(start.item(claim), end.item(claim), poll.labels.types[label.item(claim)])

    # Pair each dropped span with the kept ones of its record, and see which of those took its place.
    lost, kept = np.flatnonzero(dropped & poll.is_exclusive), np.flatnonzero(is_kept)
    old, new = same_keys(record[lost], record[kept])
    old, new = lost[old], kept[new]
    overlaps = (start[old] < end[new]) & (start[new] < end[old])
    instead = defaultdict(list)
    for claim, other in zip(old[overlaps].tolist(), new[overlaps].tolist(), strict=True):
        instead[claim].append(span(other))
    outvoted[new[overlaps]] = False

    in_favour, silent = poll.names(poll.yes), poll.names(is_silent)
    for claim in np.flatnonzero(dropped | outvoted | (is_kept & (yes == 0))).tolist():
        number, count = record.item(claim) + first_record, voters.item(claim)
        if dropped[claim]:
            yield Departure(number, "overruled", tuple(instead[claim]), span(claim), in_favour(claim), count)
        elif yes[claim]:
            yield Departure(number, "overruled", (span(claim),), None, silent(claim), count)
        else:
            yield Departure(number, "added", (span(claim),), None, (), count)
