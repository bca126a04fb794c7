"""The consensus on plain tags and word boundaries.

    p(z)  ~  prod_t  p(z_t)  (p(z_t | word) p(z_t | z_(t-1)) / p(z_t)^2)^w  prod_k C_k[z_t, y_t^k]

C is `log_confusions`. It is learned only where sources overlap, since a label that stands alone would merely
confirm itself. The weight w of the text grows with how often sources disagree.
"""

from dataclasses import dataclass
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.confusions import ConfusionModel
from allennlp_multisource.aggregators.auto.constants import (
    CONFUSION_ITERATIONS,
    ITERATIONS_WITH_TEXT,
    MOVE_PRIOR,
    NOISY_TAGS,
)
from allennlp_multisource.aggregators.auto.witness import Witness
from allennlp_multisource.aggregators.base import shares, valid_chains
from allennlp_multisource.aggregators.classic.lexicon import Lexicon, Words
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.columns import picked
from allennlp_multisource.kernels.chain_loops import FORBIDDEN
from allennlp_multisource.runtime.schemes import Scheme


@dataclass(eq=False)
class TagModel(ConfusionModel):
    """The model of `auto` for plain tags and word segmentation. The module's docstring has its formula."""

    witness: Optional[Witness] = None

    words = np.zeros(0, object)
    """The words and shapes that `word_counts` has a row for. There are none without a text."""

    @property
    def text_weight(self) -> float:
        """w of the module's formula, from 0 to 1."""
        return min(1.0, float(self.disagreement) / NOISY_TAGS)

    def _with_words(self, votes: Votes, scores: ndarray, counted: ndarray) -> ndarray:
        """Add what each word's other mentions say to the scores. `counted` is each position's own part."""
        if not len(self.words) or votes.tokens is None:
            return scores
        by_word, _ = Words(votes.tokens).evidence(Lexicon(self.words, self.word_counts), counted)
        twice = 2 if votes.scheme is Scheme.BIES else 1  # as the labels do, which show each boundary twice
        return scores + twice * self.text_weight * np.log(by_word)

    def _chained(self, votes: Votes, scores: ndarray, ruled_out: Optional[ndarray]) -> ndarray:
        """Return the chance of each tag at each position, given its scores and those of its neighbours."""
        prior = np.log(self.class_shares)
        moves = np.log(shares(self.move_counts + MOVE_PRIOR * self.class_shares)) - prior
        scores = scores + prior
        if ruled_out is not None:
            scores[ruled_out] = FORBIDDEN / 1000
        return valid_chains(votes, scores, self.text_weight * moves).forward_backward().tags

    def _fit(self, votes: Votes) -> None:
        (seen, depth), ruled_out = self._observe(votes), self._ruled_out(votes)
        posteriors = shares(votes.tally(), ruled_out)
        self._measure_disagreement(votes)
        for left in reversed(range(CONFUSION_ITERATIONS)):
            self._m_step(seen, depth, posteriors)
            scores = self._evidence(votes, seen)
            posteriors = self._posteriors(scores, ruled_out)
            if left <= ITERATIONS_WITH_TEXT:
                counted = posteriors * (depth > 0)
                self.move_counts = votes.count_moves(counted)
                if votes.tokens is not None:
                    lexicon = Words(votes.tokens).count(counted)
                    self.words, self.word_counts = lexicon.entries, lexicon.counts
                if left:
                    posteriors = self._chained(votes, self._with_words(votes, scores, counted), ruled_out)

    def _predict(self, votes: Votes) -> Consensus:
        (seen, depth), ruled_out = self._observe(votes), self._ruled_out(votes)
        scores = self._evidence(votes, seen)
        counted = self._posteriors(scores, ruled_out) * (depth > 0)
        scores = self._with_words(votes, scores, counted)
        posteriors = self._chained(votes, scores, ruled_out)
        if self.witness:
            added_odds = self.witness.on_tags(votes, posteriors)
            posteriors = self._chained(votes, self.witness.crowd_factor * scores + added_odds, ruled_out)
        ids = self._decode(votes, posteriors)
        confidences = picked(posteriors, ids) if votes.scheme is Scheme.PLAIN else None
        return Consensus(votes, ids, posteriors, confidences)
