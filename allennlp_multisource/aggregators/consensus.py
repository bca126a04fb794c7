"""What an aggregator returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.record import Record
from allennlp_multisource.metrics.spans import Score


class Quality(NamedTuple):
    """A source's labels scored against the consensus, on the tokens that it labelled."""

    sentences: int
    accuracy: float
    precision: float
    recall: float
    f1: float


@dataclass(eq=False)
class Consensus:
    """What an aggregator gives: the best tags, how sure it is of them, and each source's quality."""

    votes: Votes
    ids: ndarray  # (positions,) index into `votes.tags`, valid under the scheme
    posteriors: ndarray  # (positions, tags) rows sum to 1
    confidences: Optional[ndarray] = None
    """The chance that each span of `ids` is right, if the method is calibrated. A plain tag is a span."""

    @cached_property
    def tags(self) -> list[list[str]]:
        names = np.array(self.votes.tags, object)[self.ids]
        return [sentence.tolist() for sentence in self.votes.by_sentence(names)]

    def applied_to(self, records: Sequence[Record]) -> list[Record]:
        """The records that were voted on, with the consensus in place of their sources' labels."""
        agreed = [
            replace(record.without_labels(), tags=list(tags))
            for record, tags in zip(records, self.tags, strict=True)
        ]
        if self.confidences is not None:
            sentence = self.votes.span_reader.read(self.ids, self.votes.lengths).sequence
            ends = np.searchsorted(sentence, np.arange(len(records) + 1)).tolist()
            rounded = self.confidences.round(4).tolist()
            for record, (start, end) in zip(agreed, pairwise(ends), strict=True):
                record.confidences = rounded[start:end]
        return agreed

    @property
    def sentence_posteriors(self) -> list[ndarray]:
        """Views of `posteriors`, each (tokens, tags)."""
        return self.votes.by_sentence(self.posteriors)

    @cached_property
    def span_counts(self) -> ndarray:
        """(sources, kinds, 3): a source's spans that the consensus has, all its spans, and the consensus's.

        A consensus span counts for a source only if that source labelled all of its tokens.
        """
        votes, given = self.votes, self.votes.spans
        agreed = votes.span_reader.read(self.ids, votes.lengths)
        length_at, kind_at = np.zeros((2, votes.size), np.int64)  # (positions,) of the span that starts there
        length_at[agreed.start], kind_at[agreed.start] = agreed.length, agreed.kind
        correct = (length_at[given.start] == given.length) & (kind_at[given.start] == given.kind)

        first = np.flatnonzero(
            (length_at > 0)[votes.label_position]
        )  # labels at which a consensus span starts
        unknown = np.concatenate([[0], np.cumsum(votes.labels < 0)])  # (labels + 1,)
        first = first[unknown[first + length_at[votes.label_position[first]]] == unknown[first]]

        shape = len(votes.sources), len(votes.span_reader.kinds)
        proposed = votes.pair_source[given.sequence] * shape[1] + given.kind
        expected = votes.label_source[first] * shape[1] + kind_at[votes.label_position[first]]
        counts = [
            np.bincount(cells, minlength=shape[0] * shape[1])
            for cells in (proposed[correct], proposed, expected)
        ]
        return np.stack(counts, axis=1).reshape(*shape, 3)

    @cached_property
    def quality(self) -> dict[str, Quality]:
        votes, count = self.votes, len(self.votes.sources)
        sentences = np.bincount(votes.pair_source, minlength=count)
        known = np.bincount(votes.label_source, votes.labels >= 0, count)
        matching = np.bincount(votes.label_source, votes.labels == self.ids[votes.label_position], count)
        accuracy, spans = matching / np.maximum(known, 1), self.span_counts.sum(axis=1).tolist()
        return {
            name: Quality(int(sentences[source]), float(accuracy[source]), *Score.from_counts(*spans[source]))
            for source, name in enumerate(votes.sources)
        }
