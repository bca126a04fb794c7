"""What a method returns: tags with their posteriors, and verdicts on spans."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.columns import covered, picked, rows, take_or
from allennlp_multisource.documents.poll import Claims
from allennlp_multisource.kernels.segments import Segments
from allennlp_multisource.metrics.spans import Score
from allennlp_multisource.runtime.spans import Spans, ranges, starts_of

_LEAST_CHANCE = 5e-5
"""A class with a lower chance would be written as 0, and is not listed."""
MOST_CLASSES_LISTED = 60
"""With more classes than this, a document's probabilities have only those above an even share."""


class Verdicts(NamedTuple):
    """Claims, each with its chance of being true and whether it is in the consensus."""

    record: ndarray
    start: ndarray
    end: ndarray
    label: ndarray
    chance: ndarray
    is_kept: ndarray

    @property
    def claims(self) -> Claims:
        """The spans alone, without what was decided about them."""
        return Claims(*self[:4])

    @property
    def kept(self) -> "Verdicts":
        """The verdicts on the spans that are in the consensus."""
        return rows(self, self.is_kept)


class Quality(NamedTuple):
    """A source's labels scored against the consensus, on the tokens that it labelled."""

    sentences: int
    accuracy: float
    precision: float
    recall: float
    f1: float


@dataclass(eq=False)
class Consensus:
    """What a method makes of some `Votes`: the best tags, how sure it is of them, and each source's quality.

    This is the form in which the models of rows of tags answer. `verdicts` turns it into spans with chances,
    which is all that `running.aggregate` keeps.
    """

    votes: Votes
    ids: ndarray  # (positions,) index into `votes.tags`, valid under the scheme
    posteriors: ndarray  # (positions, tags) rows sum to 1
    confidences: Optional[ndarray] = None
    """The chance that each of `spans` is right, if the method is calibrated. A plain tag is a span."""

    @cached_property
    def tags(self) -> list[list[str]]:
        """The best row of tags for each sentence."""
        names = np.array(self.votes.tags, object)[self.ids]
        return [sentence.tolist() for sentence in self.votes.by_sentence(names)]

    @property
    def sentence_posteriors(self) -> list[ndarray]:
        """For each sentence, the chance of each tag at each token: (tokens, tags). They view `posteriors`."""
        return self.votes.by_sentence(self.posteriors)

    @cached_property
    def spans(self) -> Spans:
        """The spans that the best tags spell, by their positions in the corpus."""
        return self.votes.span_reader.read(self.ids, self.votes.lengths)

    @property
    def claims(self) -> Claims:
        """The same spans, by record and token, as `Labels` numbers them."""
        return self.votes.claims(self.spans)

    def span_counts(self) -> ndarray:
        """Return what each source's precision and recall against the consensus are made of: (3, sources).

        The rows count its spans that the consensus has, all of its spans, and the consensus's spans that it
        saw. The sources are those of the table.
        """
        table = self.votes.table
        poll = table.permits(self.claims)
        counted = poll.source[poll.gave], table.span_source, poll.source[poll.saw]
        return np.stack([np.bincount(each, minlength=len(table.sources)) for each in counted])

    @cached_property
    def quality(self) -> dict[str, Quality]:
        """Each source's scores against the consensus, by its name. They are agreement, and not accuracy."""
        votes, table = self.votes, self.votes.table
        is_right = votes.labels == self.ids[votes.label_position]
        right = np.bincount(votes.table_source[votes.label_source], is_right, len(table.sources))
        accuracy = right / table.per_source(table.tokens_seen).clip(1)
        columns = (
            table.sources,
            table.per_source(None).tolist(),
            accuracy.tolist(),
            self.span_counts().T.tolist(),
        )
        return {
            name: Quality(sentences, share, *Score.from_counts(*counts))
            for name, sentences, share, counts in zip(*columns, strict=True)
        }

    def lowest(self, values: ndarray) -> ndarray:
        """Return the lowest value within each of `spans`, given a value for each position."""
        _, start, length, _ = self.spans
        return np.minimum.reduceat(values[ranges(start, length)], starts_of(length))

    def verdicts(self, only_given: bool = False) -> Verdicts:
        """Return the spans with their chances, or for documents every class that has a chance.

        With `only_given`, a span that no source gave makes way for the likeliest ones that some source did.
        """
        chosen = self._among_given() if only_given else self
        kept = Verdicts(*chosen.claims, chosen._chances, np.ones(len(chosen.spans.start), bool))
        if not self.votes.table.task.classifies:
            return kept
        size = len(self.votes.tags)
        is_chosen = chosen.ids[:, None] == np.arange(size)
        least = _LEAST_CHANCE if size <= MOST_CLASSES_LISTED else 1 / size
        record, tag = np.nonzero(is_chosen | (self.posteriors > least))
        claims = self.votes.claims(Spans(record, record, np.ones_like(record), tag))
        return Verdicts(*claims, self.posteriors[record, tag], is_chosen[record, tag])

    @property
    def _chances(self) -> ndarray:
        """The confidence of each of `spans`, or else the lowest posterior of its tags."""
        if self.confidences is None:
            return self.lowest(picked(self.posteriors, self.ids))
        return self.confidences

    def _among_given(self) -> "Consensus":
        """Return the consensus with the likeliest given spans in the place of each that no source gave.

        Decoding tag by tag can join the parts of several answers into a span that nobody marked. The given
        spans that overlap such a span compete for its place, by the mean posterior of their tags. One that
        wins gets a chance of at most a half.
        """
        votes, table = self.votes, self.votes.table
        is_given = table.permits(self.claims).share() > 0
        poll, index = table.poll_with(rows(self.claims, is_given))
        start, length, kind = votes.spans_of(poll.claims)
        inferred = rows(self.spans, ~is_given)
        tags = votes.span_reader.write(starts_of(length), length, kind, length.sum())
        support = np.add.reduceat(self.posteriors[ranges(start, length), tags], starts_of(length)) / length
        stays = index >= 0
        replaces = covered(inferred.start, inferred.start + inferred.length, start, start + length)
        # Words and plain tags must also cover every token, which outweighs the rest.
        gains = (2 * stays + (votes.outside < 0) * 3 * votes.lengths.max()) * length + support * replaces
        kept = Segments(start, length).best(gains)

        ids = votes.tag_ids(start[kept], length[kept], kind[kept])
        own = take_or(self._chances[is_given], index, 0)
        return Consensus(votes, ids, self.posteriors, np.where(stays, own, np.minimum(support, 0.5))[kept])
