"""A confusion matrix for each source, with items independent of each other.

    E step    r_i(j)        ~  p_j prod_k pi^k[j, y_i^k]
    M step    p_j           ~  a + sum_i r_i(j)
              pi^k[j, l]    ~  a + b [j = l] + sum_i r_i(j) [y_i^k = l]

Dawid and Skene 1979, "Maximum Likelihood Estimation of Observer Error-Rates Using the EM Algorithm".
"""

from dataclasses import dataclass
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.base import Aggregator, shares
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.tables import Observations, log_probabilities, normalise
from allennlp_multisource.aggregators.votes import Votes


@dataclass(eq=False)
class DawidSkene(Aggregator):
    """Learns which tags each source confuses, token by token.

    This is the model of Dawid and Skene (1979). Expectation-maximisation estimates the true tags and each
    source's confusion matrix in turn, so no gold labels are needed. It needs many records with several
    sources.

    `smoothing` is `a` in the module's formula, and `agreement_prior` is `b`. With over 20 classes, a row of a
    confusion matrix shares 20 `a` among them, since more would drown the few labels of a crowd worker.

    >>> from allennlp_multisource import api
    >>> answers = {"kim": ["B-PER", "I-PER"], "lee": ["B-PER", "I-PER"], "max": ["B-LOC", "O"]}
    >>> rows = [{"tokens": ["Ada", "Quill"], "annotations": answers}] * 20
    >>> api.aggregate(rows, "dawid_skene").records[0].tags
    ['B-PER', 'I-PER']

    # Parameters

    iterations : of EM, at most
    tolerance : EM stops once no probability falls by this much
    smoothing : imagined labels for each confusion
    agreement_prior : further imagined labels that are right
    """

    iterations: int = 20
    tolerance: float = 1e-3
    smoothing: float = 0.01
    agreement_prior: float = 1.0

    def _log(self, counts: ndarray) -> ndarray:
        return np.log(counts)

    def _fit(self, votes: Votes) -> None:
        self._estimate(Observations.of_labels(votes), votes.tally(), self._ruled_out(votes))

    def _estimate(self, seen: Observations, tally: ndarray, ruled_out: Optional[ndarray]) -> None:
        """Run EM from the shares of the votes in `tally`, which is (items, classes) as `ruled_out` is."""
        posteriors = shares(tally, ruled_out)  # (items, classes)
        answered = (tally.sum(axis=1) > 0).astype(np.float64)  # (items,)
        self._m_step(seen, posteriors, answered)
        for _ in range(self.iterations - 1):
            posteriors, before = self._e_step(seen, ruled_out), posteriors
            self._m_step(seen, posteriors, answered)
            before -= posteriors
            if before.max(initial=0) < self.tolerance:
                break

    def _m_step(self, seen: Observations, posteriors: ndarray, answered: ndarray) -> None:
        """Count the classes of the items that were `answered`, and each source's labels for each class."""
        self.class_counts = answered @ posteriors  # (classes,)
        self.cells, self.counts = seen.cells, seen.count(posteriors)  # (cells,) and (cells, classes)

    def _e_step(self, seen: Observations, ruled_out: Optional[ndarray]) -> ndarray:
        """Return the chance of each class for each item, under the present counts."""
        classes = len(self.class_counts)
        prior = self.smoothing * min(1.0, 20 / classes) + self.agreement_prior * np.eye(classes)[None]
        scores = seen.evidence(log_probabilities(seen.cells, self.cells, self.counts, prior, self._log))
        if ruled_out is not None:
            scores[ruled_out] = -np.inf
        normalise(scores, self._log(self.smoothing + self.class_counts))
        return scores

    def _predict(self, votes: Votes) -> Consensus:
        posteriors = self._e_step(Observations.of_labels(votes), self._ruled_out(votes))
        return Consensus(votes, self._decode(votes, posteriors), posteriors)
