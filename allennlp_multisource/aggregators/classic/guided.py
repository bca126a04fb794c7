"""BSC-seq with a trained tagger as its prior over the true tags.

    p(z | words, y) ~ P_tagger(z | words) prod_t (prod_k C^k(y_t^k | z_t, y_(t-1)^k))^w

Annotators make the same mistakes, and the tagger has already learned from them, so their evidence
is tempered by a weight w below 1. Their tables C are fitted to the input at hand, which need not
be the tagger's training data or have its annotators. For entities, each token is then drawn
towards the types that the same word has elsewhere, by log(1/2 + their expected count).
"""

from typing import Any

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.base import ModelScores, valid_chains, with_edges
from allennlp_multisource.aggregators.classic.bsc import BayesianSequenceCombination
from allennlp_multisource.aggregators.classic.lexicon import Words
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.runtime.schemes import Scheme


class GuidedSequenceCombination(BayesianSequenceCombination):
    """BSC-seq with a tagger's scores as its prior. Every sentence must have a label."""

    models_errors = False  # the tagger can disagree even with unanimous annotators
    model_scores: ModelScores

    def __init__(self, model_scores: ModelScores, crowd_weight: float) -> None:
        super().__init__(iterations=2, mention_weight=0)
        self.model_scores, self.crowd_weight = model_scores, crowd_weight

    def _tagger(self, votes: Votes) -> tuple[ndarray, ndarray]:
        """Return the tagger's emission and transition scores, with the best transition at 0."""
        emissions, transitions = (each.astype(np.float64) for each in self.model_scores(votes))
        return emissions, transitions - transitions.max()

    def _first_posteriors(self, votes: Votes) -> ndarray:
        return valid_chains(votes, *self._tagger(votes)).forward_backward().tags

    def _scores(self, data: Any) -> tuple[ndarray, ndarray]:
        emissions, transitions = self._tagger(data.votes)
        scores = with_edges(data.votes, emissions, data.rules.start, data.rules.end)
        return scores + self.crowd_weight * self._crowd_scores(data), transitions + data.rules.transitions

    def _predict(self, votes: Votes) -> Consensus:
        data = self._data(votes)
        scores, transitions = self._scores(data)
        if votes.scheme is Scheme.BIO and votes.tokens is not None:
            posteriors, _ = self._e_step(data, scores, transitions)
            scores += np.log(0.5 + _elsewhere(votes.tokens, votes.tags, posteriors))
        return self._consensus(data, scores, transitions)


def _elsewhere(tokens: list[list[str]], tags: list[str], posteriors: ndarray) -> ndarray:
    """How often the other mentions of each token's word have each tag's type: (positions, tags)."""
    forms = Words(tokens).forms
    words = forms.renamed(f"{form[:1].isupper()} {form.lower()}" for form in forms.names)
    types = np.array([tag[2:] for tag in tags])
    by_type = posteriors @ (types[:, None] == types)  # (positions, tags)
    return np.maximum(words.sums(by_type)[words.ids] - by_type, 0.0)
