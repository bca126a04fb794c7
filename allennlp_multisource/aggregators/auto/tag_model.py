"""The consensus on plain tags, document classes and word boundaries.

    p(z)  ~  prod_t  p(z_t)  (p(z_t | word) p(z_t | z_(t-1)) / p(z_t)^2)^w  prod_k C_k[z_t, y_t^k]

C is `log_confusions`. It is learned only where sources overlap, since a label that stands alone would merely
confirm itself. The weight w of the text grows with how often sources disagree, and documents have none.
"""

from collections.abc import Sequence
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.confusions import log_confusions
from allennlp_multisource.aggregators.auto.witness import Witness
from allennlp_multisource.aggregators.base import Aggregator, shares, with_edges
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.opinions import Opinions
from allennlp_multisource.aggregators.tables import Observations
from allennlp_multisource.aggregators.tokens.lexicon import Words
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.kernels.chain_loops import FORBIDDEN
from allennlp_multisource.kernels.chains import Chains
from allennlp_multisource.kernels.constraints import Constraints
from allennlp_multisource.kernels.rows import normalise
from allennlp_multisource.runtime.schemes import Scheme

_ITERATIONS = 10
_WITH_TEXT = 2
"""How many of the last iterations learn the confusions with the help of the text."""
_FULL_DOUBT = 0.05
_MOVE_PRIOR = 20.0


class TagModel(Aggregator):
    """The model of `auto` for plain tags and word segmentation. The module's docstring has its formula."""

    fitted = ("class_shares", "cells", "counts", "words", "word_counts", "move_counts", "disagreement")
    detected, models_errors = True, False

    def __init__(self, trusted: Sequence[str] = (), witness: Optional[Witness] = None) -> None:
        super().__init__(trusted)
        self.witness = witness
        self.class_shares = np.zeros(0)  # (tags,)
        self.cells = np.zeros(0, np.int64)  # (cells,) source * answers + answer
        self.counts = np.zeros((0, 0))  # (cells, tags)
        self.words = np.zeros(0, object)  # (words,) and shapes
        self.word_counts = np.zeros((0, 0))  # (words, tags)
        self.move_counts = np.zeros((0, 0))  # (tags, tags)
        self.disagreement = np.zeros(())  # the share of pairs of labels that differ

    def _observe(self, opinions: Opinions) -> Observations:
        votes, known = opinions.votes, opinions.answers >= 0
        keys = votes.label_source * len(opinions.permits) + opinions.answers
        return Observations(votes.label_position[known], keys[known], votes.size)

    def _scores(self, opinions: Opinions, seen: Observations) -> ndarray:
        known = self.cells, self.counts, self.class_shares, len(self.sources)
        return seen.evidence(log_confusions(seen.cells, opinions.permits, *known))

    def _alone(self, scores: ndarray, ruled_out: Optional[ndarray]) -> ndarray:
        """The posteriors from each token's own scores."""
        scores = scores.copy() if ruled_out is None else np.where(ruled_out, -np.inf, scores)
        normalise(scores, np.log(self.class_shares))
        return scores

    @property
    def text_weight(self) -> float:
        return min(1.0, float(self.disagreement) / _FULL_DOUBT)

    def _with_words(self, votes: Votes, scores: ndarray, counted: ndarray) -> ndarray:
        if not len(self.words) or votes.tokens is None:
            return scores
        by_word, _ = Words(votes.tokens).evidence(self.words, self.word_counts, counted)
        twice = 2 if votes.scheme is Scheme.BIES else 1  # as the labels do, which show each boundary twice
        return scores + twice * self.text_weight * np.log(by_word)

    def _chained(self, votes: Votes, scores: ndarray, ruled_out: Optional[ndarray]) -> ndarray:
        rules, prior = Constraints.of(votes.scheme, votes.tags), np.log(self.class_shares)
        moves = np.log(shares(self.move_counts + _MOVE_PRIOR * self.class_shares)) - prior
        scores = (
            scores + prior if ruled_out is None else np.where(ruled_out, FORBIDDEN / 1000, scores + prior)
        )
        scores = with_edges(votes, scores, rules.start, rules.end)
        moves = self.text_weight * moves + rules.transitions
        return Chains(scores, votes.starts, votes.lengths, moves).forward_backward().tags

    def _fit(self, votes: Votes) -> None:
        opinions, ruled_out = Opinions(votes), self._ruled_out(votes)
        seen, tally = self._observe(opinions), opinions.tally()
        posteriors, depth = shares(tally, ruled_out), seen.matrix.sum(axis=1).A  # (positions, 1)
        pairs, agreeing = (depth * (depth - 1)).sum(), (tally * (tally - 1)).sum()
        self.cells, self.disagreement = seen.cells, np.array(max(pairs - agreeing, 0) / (pairs + 20))
        inner = np.setdiff1d(np.arange(votes.size), votes.starts)  # positions that have a predecessor
        for left in reversed(range(_ITERATIONS)):
            counts = (posteriors * (depth > 0)).sum(axis=0) + 1
            self.class_shares, self.counts = counts / counts.sum(), seen.count(posteriors * (depth > 1))
            scores = self._scores(opinions, seen)
            posteriors = self._alone(scores, ruled_out)
            if left <= _WITH_TEXT:
                counted = posteriors * (depth > 0)
                self.move_counts = counted[inner - 1].T @ counted[inner]
                if votes.tokens is not None:
                    self.words, self.word_counts = Words(votes.tokens).count(counted)
                if left:
                    posteriors = self._chained(votes, self._with_words(votes, scores, counted), ruled_out)

    def _predict(self, votes: Votes) -> Consensus:
        opinions, ruled_out = Opinions(votes), self._ruled_out(votes)
        seen = self._observe(opinions)
        scores = self._scores(opinions, seen)
        counted = self._alone(scores, ruled_out) * (seen.matrix.sum(axis=1).A > 0)
        scores = self._with_words(votes, scores, counted)
        posteriors = self._chained(votes, scores, ruled_out)
        if self.witness:
            testimony = self.witness.on_tags(votes, posteriors)
            posteriors = self._chained(votes, self.witness.crowd_factor * scores + testimony, ruled_out)
        ids = self._decode(votes, posteriors)
        confidences = posteriors[np.arange(len(ids)), ids] if votes.scheme is Scheme.PLAIN else None
        return Consensus(votes, ids, posteriors, confidences)
