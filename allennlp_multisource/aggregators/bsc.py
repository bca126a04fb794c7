"""A hidden Markov model in which an annotator's label also depends on its own previous label.

    C^k(y_t | z_t, y_(t-1)) = pi^k[z_t, y_(t-1), y_t]
    E log pi^k[j, l, m]     = psi(a + b [m = j] + n^k[j, l, m]) - psi(the same, summed over m)

So one wrong boundary costs an annotator one error, not one for each token of the span. A label that
cannot follow the previous one has a prior of almost 0.

Simpson and Gurevych 2019, "A Bayesian Approach for Sequence Tagging with Crowds".
"""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray
from scipy.special import digamma

from allennlp_multisource.aggregators.base import check_range, shares
from allennlp_multisource.aggregators.hidden_chain import HiddenChain
from allennlp_multisource.aggregators.spans import starts_of
from allennlp_multisource.aggregators.tables import Observations, look_up
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.chain.constraints import Constraints
from allennlp_multisource.corpus.schemes import OUTSIDE, Scheme


class BayesianSequenceCombination(HiddenChain):
    """BSC-seq. `smoothing` is `a` in the formula, and `agreement_prior` is `b`."""

    def __init__(
        self,
        iterations: int = 20,
        smoothing: float = 1.0,
        agreement_prior: float = 10.0,
        transition_prior: float = 0.1,
        word_prior: float = 1.0,
        words: bool = True,
        trusted: Sequence[str] = (),
    ) -> None:
        super().__init__(iterations, transition_prior, word_prior, words, trusted)
        check_range(positive={"smoothing": smoothing}, agreement_prior=agreement_prior)
        self.smoothing, self.agreement_prior = smoothing, agreement_prior

    def _first_posteriors(self, votes: Votes) -> ndarray:
        return shares(votes.tally(), self._ruled_out(votes))

    def _observe(self, votes: Votes) -> Observations:
        size = len(votes.tags)
        previous = np.roll(votes.labels, 1)
        previous[starts_of(votes.pair_lengths)[votes.pair_lengths > 0]] = -1
        previous[previous < 0] = votes.tags.index(OUTSIDE) if votes.scheme is Scheme.BIO else size
        keys, known = (votes.label_source * (size + 1) + previous) * size + votes.labels, votes.labels >= 0
        return Observations(votes.label_position[known], keys[known], votes.size)

    def _annotator_scores(self, asked: ndarray, rules: Constraints) -> ndarray:
        allowed = np.vstack([rules.transitions, rules.start]) == 0  # (previous labels, labels)
        prior = self.smoothing + self.agreement_prior * np.eye(len(self.tags))  # (labels, tags)
        return look_up(asked, self.cells, self.counts, np.where(allowed[:, :, None], prior, 1e-6), digamma)
