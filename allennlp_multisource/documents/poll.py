"""What each source says about each span that is in question: yes, no, or nothing.

This is where a source's silence gets its meaning. The votes, the departures from them, agreement and every
score of a source are counted from a `Poll`, so they cannot disagree about who had a say.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.documents.columns import covered, look_up, rows, take_or
from allennlp_multisource.runtime.spans import ranges

if TYPE_CHECKING:
    from allennlp_multisource.documents.labels import Labels


class Claims(NamedTuple):
    """Spans that belong to no source. Each claims that tokens `start` to `end` of a record have a label."""

    record: ndarray
    start: ndarray
    end: ndarray
    label: ndarray  # an index into `Labels.types`


class Poll:
    """Each claim with each answer on its record. Such a pair is a *vote*, and most arrays have one a vote.

    A source votes against a claim only if it could have made it. So a source that did not see the tokens,
    was not asked about the type, or is a rule that did not fire, has no opinion.

    >>> from allennlp_multisource.documents.labels import Labels, Record, Scheme
    >>> rows = {"kim": ["B-PER", "O"], "lee": ["O", "O"], "max": [None, "O"]}
    >>> labels = Labels.of([Record(["Ada", "left"], annotations=rows)], Scheme.BIO)
    >>> poll = labels.poll()
    >>> poll.yes.tolist(), poll.no.tolist()
    ([True, False, False], [False, True, False])
    """

    def __init__(self, labels: "Labels", claims: Claims) -> None:
        self.labels, self.claims = labels, claims
        depth = labels.answer_counts[claims.record]
        self.first_vote = np.append(0, np.cumsum(depth))
        """The index of each claim's first vote, and then the number of votes."""
        self.claim = np.repeat(np.arange(len(depth)), depth)
        self.answer = ranges(labels.first_answer[claims.record], depth)
        self.source = labels.answers.source[self.answer]
        _, start, end, self.label = rows(claims, self.claim)
        self.length = end - start
        self.cell = labels.first_cell[self.answer] + start
        """Where the claim begins in the answer."""

    @cached_property
    def span(self) -> ndarray:
        """For each vote, the row of `Labels.spans` with which the answer says yes, or -1."""
        labels, (span, meant) = self.labels, self.labels.meanings
        first, after = (cells[span] for cells in labels.span_cells)
        wanted = labels.key(self.cell, self.length, self.label)
        return take_or(span, look_up(labels.key(first, after - first, meant), wanted), -1)

    @cached_property
    def yes(self) -> ndarray:
        """Whether the answer has the claim's span, or a coarse label that stands for it."""
        return self.span >= 0

    @cached_property
    def gave(self) -> ndarray:
        """Whether the answer has the claim's span with that very label."""
        return take_or(self.labels.spans.label, self.span, -1) == self.label

    @cached_property
    def saw(self) -> ndarray:
        """Whether the answer covers all of the claim's tokens."""
        unseen = self.labels.first_cell[self.labels.unseen.answer] + self.labels.unseen.token
        return np.searchsorted(unseen, self.cell) == np.searchsorted(unseen, self.cell + self.length)

    @cached_property
    def knows(self) -> ndarray:
        """Whether the answer's silence says that the claim's type is absent."""
        return self.labels.denies[self.labels.answers.scope[self.answer], self.label]

    @cached_property
    def no(self) -> ndarray:
        """Whether the answer denies the claim, by its silence or by another label in that place."""
        denies = self.knows if self.knows.all() else self.knows | self.has_rival
        return ~self.yes & self.saw & denies

    @cached_property
    def has_opinion(self) -> ndarray:
        """Whether the answer says yes or no."""
        return self.yes | self.no

    @cached_property
    def touches(self) -> ndarray:
        """Whether the answer marks any of the claim's tokens, with any label."""
        return covered(*self.labels.span_cells, self.cell, self.cell + self.length) > 0

    @cached_property
    def shared_tokens(self) -> ndarray:
        """How many of the claim's tokens the answer marks with the claim's label."""
        cells = self.labels.lengths[self.labels.answers.record].sum()  # each label gets a range of its own
        own = (each + cells * self.labels.spans.label for each in self.labels.span_cells)
        start = self.cell + cells * self.label
        return covered(*own, start, start + self.length)  # type: ignore[call-arg]

    @cached_property
    def is_nested(self) -> ndarray:
        """For each claim, whether some source gave it together with a span that overlaps it."""
        return self.count(take_or(self.labels.is_nested, self.span, False)) > 0

    @cached_property
    def is_exclusive(self) -> ndarray:
        """For each claim, whether a span of any type in its place speaks against it."""
        return ~self.is_nested & self.labels.exclusive

    @cached_property
    def has_rival(self) -> ndarray:
        """Whether the answer marks something in the claim's place. Where spans nest, only its type counts."""
        if self.is_exclusive.all():
            return self.touches
        return np.where(self.is_exclusive[self.claim], self.touches, self.shared_tokens > 0)

    def count(self, values: ndarray) -> ndarray:
        """Sum a value for each vote by claim."""
        return np.bincount(self.claim, values, len(self.claims.record))

    def per_source(self, values: ndarray) -> ndarray:
        """Sum a value for each vote by source."""
        return np.bincount(self.source, values, len(self.labels.sources))

    def share(self, weights: Optional[ndarray] = None) -> ndarray:
        """Return the share of each claim's votes that are in its favour, with a weight for each source."""
        each = 1.0 if weights is None else weights[self.source]
        return self.count(self.yes * each) / self.count(self.has_opinion * each).clip(1e-12)

    @cached_property
    def ruling(self) -> ndarray:
        """What the trusted sources say of each claim: 1 if they give it, and 0 if they deny it.

        It is NaN if none of them has an opinion, or if they contradict each other.
        """
        is_trusted = self.labels.is_trusted[self.answer]
        is_given, is_denied = (self.count(is_trusted & said) > 0 for said in (self.gave, self.no))
        return np.where(is_given == is_denied, np.nan, is_given)

    def names(self, votes: ndarray) -> Callable[[int], tuple[str, ...]]:
        """Return a function from a claim's index to the sources of those of its votes that are in a mask."""
        names = tuple(np.array(self.labels.sources, object)[self.source[votes]])
        first = np.append(0, np.cumsum(votes))[self.first_vote].tolist()
        return lambda claim: names[first[claim] : first[claim + 1]]
