"""The places where a consensus is not what counting the votes would give."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple, Optional

from allennlp_multisource.aggregators.ballots import Ballot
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


def find_departures(
    number: int, ballot: Ballot, agreed: Collection[TokenSpan], trusted: Collection[str]
) -> Iterator[Departure]:
    """The departures of record `number`, whose consensus is `agreed`. What trusted sources gave is none.

    In a row of tags, a majority's span and whatever took its place are one departure.
    """
    kept, replacements = set(agreed), set()
    for span in sorted(ballot.given.keys() - kept):
        could_be_a_majority = ballot.scopes or 2 * len(ballot.given[span]) > len(ballot.complete)
        if could_be_a_majority and ballot.share(span) > 0.5 and ballot.ruling(span, trusted) is None:
            instead = [other for other in agreed if ballot.is_flat and span.overlaps(other)]
            replacements.update(instead)
            supporters = ballot.supporters(span)
            voters = len(supporters) + len(ballot.opponents(span))
            yield Departure(number, "overruled", tuple(instead), span, tuple(supporters), voters)
    for span in agreed:
        supporters = ballot.supporters(span)
        if 2 * len(supporters) >= len(ballot.answers):
            continue
        voters = len(supporters) + len(ballot.opponents(span))
        if not supporters:
            yield Departure(number, "added", (span,), None, (), voters)
        elif span not in replacements and ballot.ruling(span, trusted) is None:
            silent = ballot.silent(span)
            if 2 * len(silent) > voters:
                yield Departure(number, "overruled", (span,), None, tuple(silent), voters)
