"""Who is for and who is against each span of one record, in any of the four tasks.

A plain tag, a segmented word and a document's class all count as spans here.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Optional

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

_FEWEST_CHANCES = 5


class Ballot:
    """The sources' answers on one record, sorted by span.

    A source is against a span only if it could have given it. So a source that did not see the tokens, was
    not asked about the type, or is a rule that did not fire, has no vote on that span. With `declared_only`,
    the scopes that were inferred from the labels are ignored.

    >>> rows = {"kim": ["B-PER", "O"], "lee": ["O", "O"], "max": [None, "O"]}
    >>> ballot, ada = Ballot(Record(["Ada", "left"], annotations=rows), Scheme.BIO), TokenSpan(0, 1, "PER")
    >>> ballot.supporters(ada), ballot.opponents(ada)
    (['kim'], ['lee'])
    """

    def __init__(self, record: Record, scheme: Scheme, declared_only: bool = False) -> None:
        self.is_flat = not record.has_span_sets
        self.length = record.length
        self.answers = _answers(record, scheme)
        self.scopes: dict[str, Scope] = {
            name: scope.declared if declared_only else scope
            for name, scope in record.scopes.items()
            if name in self.answers
        }
        self.flat_sources: Collection[str] = ()
        """Those who never nest spans. They have no vote on one that others nest with a span of theirs."""
        self.given: dict[TokenSpan, list[str]] = {}
        """The sources of each span. A label that stands for several types is not in here."""
        self._permitted: dict[TokenSpan, list[str]] = {}
        self._coarse: list[list[TokenSpan]] = []
        for name, answer in self.answers.items():
            meanings = dict(self.scopes[name].coarse) if name in self.scopes else {}
            for span in answer.spans:
                if span.label in meanings:
                    self._coarse.append([span._replace(label=fine) for fine in meanings[span.label]])
                    for fine in self._coarse[-1]:
                        self._permitted.setdefault(fine, []).append(name)
                else:
                    self.given.setdefault(span, []).append(name)

    @property
    def candidates(self) -> list[TokenSpan]:
        """The spans to vote on. A label that stands for several types puts up its best supported one."""
        resolved = (max(sorted(fine), key=lambda span: len(self.supporters(span))) for fine in self._coarse)
        return sorted({*self.given, *resolved})

    @cached_property
    def complete(self) -> list[str]:
        """The sources that saw every token."""
        return [name for name, answer in self.answers.items() if not answer.unknown]

    @property
    def unseen(self) -> frozenset[int]:
        """The tokens that no source labelled."""
        if self.complete:
            return frozenset()
        return frozenset.intersection(*(answer.unknown for answer in self.answers.values()))

    def supporters(self, span: TokenSpan) -> list[str]:
        """The sources that gave the span, with its edges and its label."""
        return list(dict.fromkeys([*self.given.get(span, ()), *self._permitted.get(span, ())]))

    def opponents(self, span: TokenSpan) -> list[str]:
        """The sources that could have given the span, and did not."""
        supporters = set(self.supporters(span))
        return [name for name in self.answers if name not in supporters and self._has_a_vote(name, span)]

    def silent(self, span: TokenSpan) -> list[str]:
        """Those opponents who marked nothing in the span's place, as opposed to other edges or types."""
        return [name for name in self.opponents(span) if not self._marked_in_place_of(name, span)]

    def share(self, span: TokenSpan) -> float:
        """The share of the span's votes that are in its favour."""
        votes_for = len(self.supporters(span))
        return votes_for / (votes_for + len(self.opponents(span))) if votes_for else 0.0

    def ruling(self, span: TokenSpan, trusted: Collection[str]) -> Optional[bool]:
        """Whether the `trusted` sources hold a span true. `None` if none has a vote, or they differ."""
        if self.answers.keys().isdisjoint(trusted):
            return None
        is_given = any(name in trusted for name in self.given.get(span, ()))
        is_denied = any(name in trusted for name in self.opponents(span))
        return None if is_given == is_denied else is_given

    def nests_with(self, name: str, span: TokenSpan) -> bool:
        """Whether a source has another span that overlaps this one, and some source gave both."""
        together = set(self.given.get(span, ()))
        others = (other for other in self.answers[name].spans if other != span and other.overlaps(span))
        return any(not together.isdisjoint(self.given.get(other, ())) for other in others)

    def knows(self, name: str, label: str) -> bool:
        """Whether a source's silence says that the label is absent."""
        scope = self.scopes.get(name)
        if scope is None or scope.knows is None:
            return True
        return label in scope.knows or any(label in scope.fine(known) for known in scope.knows)

    def _has_a_vote(self, name: str, span: TokenSpan) -> bool:
        if not self.answers[name].saw(span) or (name in self.flat_sources and self.nests_with(name, span)):
            return False
        if self.knows(name, span.label):
            return True
        # In a row of tags a token has one label, so to give one is to deny the others.
        return self.is_flat and self._marked_in_place_of(name, span)

    def _marked_in_place_of(self, name: str, span: TokenSpan) -> bool:
        marked = self._marked[name, None if self.is_flat else span.label]
        return not marked.isdisjoint(range(span.start, span.end))

    @cached_property
    def _marked(self) -> dict[tuple[str, Optional[str]], set[int]]:
        """The tokens that each source marked: with any label in a flat record, and by label otherwise."""
        marked: dict[tuple[str, Optional[str]], set[int]] = defaultdict(set)
        for name, answer in self.answers.items():
            for start, end, label in answer.spans:
                marked[name, None if self.is_flat else label].update(range(start, end))
        return marked


def never_nesting(ballots: Iterable[Ballot]) -> set[str]:
    """The sources that gave no overlapping spans, though they had several chances to join others who did."""
    chances: Counter[str] = Counter()
    nesting = set()
    for ballot in ballots:
        here = {name for name, answer in ballot.answers.items() if answer.has_overlaps}
        nesting |= here
        for name in ballot.answers.keys() - nesting if here else ():
            chances[name] += any(ballot.nests_with(name, span) for span in ballot.given)
    return {name for name, count in chances.items() if count >= _FEWEST_CHANCES} - nesting


def _answers(record: Record, scheme: Scheme) -> dict[str, SpanSet]:
    if record.has_span_sets:
        return record.span_annotations
    # Many of a crowd give the same row, and reading spans from rows is most of the work.
    read: dict[tuple[Optional[str], ...], SpanSet] = {}
    answers = {}
    for name, tags in record.annotations.items():
        if (row := tuple(tags)) not in read:
            read[row] = SpanSet.of_tags(row, scheme)
        answers[name] = read[row]
    return answers
