"""BSC-seq with a trained tagger as its prior over the true tags.

    p(z | words, y) ~ P_tagger(z | words) prod_t (prod_k C^k(y_t^k | z_t, y_(t-1)^k))^w

Annotators make the same mistakes, and the tagger has already learned from them, so their evidence
is tempered by a weight w below 1. Their tables C are fitted to the input at hand, which need not
be the tagger's training data or have its annotators.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.base import check_range, with_edges
from allennlp_multisource.aggregators.bsc import BayesianSequenceCombination
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.chain.constraints import Constraints
from allennlp_multisource.chain.inference import Chains

CROWD_WEIGHT = 0.3


class GuidedSequenceCombination(BayesianSequenceCombination):
    """For one set of votes, in which every sentence has a label.

    `emissions` (positions, tags) and `transitions` (sentences or 1, tags, tags) are the tagger's scores for them.
    """

    models_errors = False  # the tagger can disagree even with unanimous annotators

    def __init__(
        self,
        emissions: ndarray,
        transitions: ndarray,
        crowd_weight: float = CROWD_WEIGHT,
        mention_weight: float = 0.5,
        iterations: int = 2,
        trusted: Sequence[str] = (),
    ) -> None:
        super().__init__(iterations=iterations, mention_weight=mention_weight, trusted=trusted)
        check_range({}, {"crowd_weight": crowd_weight})
        self.emissions = emissions.astype(np.float64)
        self.transitions = transitions.astype(np.float64) - transitions.max()
        self.crowd_weight = crowd_weight

    def _tagger(self, votes: Votes, rules: Constraints) -> tuple[ndarray, ndarray]:
        return with_edges(
            votes, self.emissions.copy(), rules.start, rules.end
        ), self.transitions + rules.transitions

    def _first_posteriors(self, votes: Votes) -> ndarray:
        scores, transitions = self._tagger(votes, Constraints.of(votes.scheme, votes.tags))
        return Chains(scores, votes.starts, votes.lengths, transitions).forward_backward().tags

    def _scores(self, data: Any) -> tuple[ndarray, ndarray]:
        scores, transitions = self._tagger(data.votes, data.rules)
        crowd = data.labels.evidence(
            self._annotator_scores(data.labels.cells, data.rules)
        )  # (positions, tags)
        return scores + self.crowd_weight * crowd, transitions
