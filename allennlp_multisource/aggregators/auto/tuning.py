"""Corrections to the scores of candidates, learned from a little gold.

A candidate c is a span or a document, and j is its type or class:

    correction(c, j) = sum_f d_f feature_f(c, j) + sum_(k gave c the label l) (d_k + d_lj + d_klj) + d_j

So gold can teach which features count here, whom to believe, what a source means by a label, and how common
each is. Every d has a normal prior around 0, so that a few records change little. Cross-validation chooses
how wide those priors are, and may choose that nothing changes.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy import ndarray
from scipy import sparse

from allennlp_multisource.aggregators.auto.constants import OPTIMISER
from allennlp_multisource.documents.columns import look_up
from allennlp_multisource.kernels.segments import Segments


class Corrections:
    """Linear in a vector of parameters. Each term comes multiplied by the spread of its prior.

    Args:
        segments: The candidates' places. Those that overlap exclude each other.
        features: Each is (candidates, kinds) or (candidates, 1), and gets one parameter.
        by_source: (candidates, sources), or (candidates * kinds, sources). Each source gets one parameter.
        by_kind: Blocks of (candidates, columns). Each column gets one parameter for each of `directions`.
        directions: (directions, kinds), the ways in which a column can move the kinds' scores.
        always_free: So many of the first features keep their spread, whatever cross-validation chooses.
    """

    def __init__(
        self,
        segments: Segments,
        features: Sequence[ndarray],
        by_source: sparse.csr_matrix,
        by_kind: Sequence[sparse.csr_matrix],
        directions: ndarray,
        always_free: int = 0,
    ) -> None:
        self.segments, self.features, self.directions = segments, features, directions
        self.by_source, self.by_kind = by_source, sparse.hstack(by_kind, "csr")
        self.always_free = always_free
        self.cuts = np.cumsum([len(features), by_source.shape[1], self.by_kind.shape[1] * len(directions)])

    def __call__(self, parameters: ndarray) -> ndarray:
        """Return the correction of each score, (candidates, kinds)."""
        dense, by_source, by_kind, _ = np.split(parameters, self.cuts)
        total = self.by_kind @ by_kind.reshape(-1, len(self.directions)) @ self.directions
        total += (self.by_source @ by_source).reshape(len(total), -1)
        return sum((weight * values for weight, values in zip(dense, self.features, strict=True)), total)

    def surprise(self, parameters: ndarray, scores: ndarray, clamp: ndarray) -> tuple[float, ndarray]:
        """Return minus the log chance of a choice that `clamp` permits, and its gradient."""
        corrected = scores + self(parameters)
        free, true = self.segments.marginals(corrected), self.segments.marginals(corrected + clamp)
        slopes = free.chosen - true.chosen
        gradient = [
            [(slopes * values).sum() for values in self.features],
            self.by_source.T @ slopes.reshape(self.by_source.shape[0], -1).sum(axis=1),
            (self.by_kind.T @ (slopes @ self.directions.T)).ravel(),
        ]
        return free.log_sum - true.log_sum, np.concatenate(gradient)

    def fit(self, scores: ndarray, clamp: ndarray, width: float) -> ndarray:
        """Return the likeliest parameters under priors of this width, if the truth obeys `clamp`."""
        from scipy.optimize import minimize  # it is slow to import, and only gold needs it

        spread = np.where(np.arange(self.cuts[-1]) < self.always_free, 1, width)

        def loss(standard: ndarray) -> tuple[float, ndarray]:
            value, gradient = self.surprise(spread * standard, scores, clamp)
            return value + standard @ standard / 2, spread * gradient + standard

        return spread * minimize(loss, 0 * spread, jac=True, method="L-BFGS-B", options=OPTIMISER).x

    def learn(self, scores: ndarray, clamp: ndarray, fold: ndarray, widths: Mapping[float, float]) -> ndarray:
        """Return the parameters under the prior's width that cross-validation finds best.

        `widths` has each width to try, with the log likelihood that it must gain. `fold` has each candidate's
        fold. A candidate without a clamp teaches nothing, which is how a fold is left out.
        """
        losses = np.array(list(widths.values()))
        for tested in np.unique(fold):
            is_tested = (fold == tested)[:, None]
            for number, width in enumerate(widths):
                parameters = self.fit(scores, clamp * ~is_tested, width)
                losses[number] += self.surprise(parameters, scores, clamp * is_tested)[0]
        return self.fit(scores, clamp, list(widths)[losses.argmin()])


def as_columns(own: ndarray, wanted: ndarray) -> sparse.csr_matrix:
    """Return the matrix that moves columns named by the keys `own` to the places of the keys `wanted`."""
    return sparse.eye(len(wanted) + 1, len(wanted), format="csr")[look_up(wanted, own)]
