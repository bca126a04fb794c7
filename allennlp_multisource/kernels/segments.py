"""Sums and maxima over every choice of stretches that do not overlap, in time linear in their number.

P(choice) ~ exp(sum of the chosen stretches' scores)
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from allennlp_multisource.kernels.compiled import compiled


@compiled
def _sweeps(first: ndarray, last: ndarray, scores: ndarray, size: int) -> tuple[ndarray, ndarray]:
    """Return the log of the sum over the choices wholly before each edge, and over those wholly after.

    Stretch `i` runs from the edge `first[i]` to the edge `last[i]`, and they are sorted by `first`. These are
    the forward and backward sums from which each stretch's marginal follows.
    """
    before, after = np.full(size, -np.inf), np.zeros(size)
    before[0], index = 0.0, 0
    for edge in range(size):
        if edge:
            before[edge] = np.logaddexp(before[edge], before[edge - 1])
        while index < len(first) and first[index] == edge:
            before[last[index]] = np.logaddexp(before[last[index]], before[edge] + scores[index])
            index += 1
    for edge in range(size - 2, -1, -1):
        after[edge] = after[edge + 1]
        while index and first[index - 1] == edge:
            index -= 1
            after[edge] = np.logaddexp(after[edge], after[last[index]] + scores[index])
    return before, after


@compiled
def _best(first: ndarray, last: ndarray, gains: ndarray, size: int) -> ndarray:
    """Return the indices of the stretches that do not overlap and have the greatest total gain.

    This is weighted interval scheduling. Going backward, `total` gets the most that can be gained from each
    edge on, and `taken` the stretch that starts there to gain it. The arguments are those of `_sweeps`.
    """
    total, taken = np.zeros(size), np.full(size, -1)
    index = len(first)
    for edge in range(size - 2, -1, -1):
        total[edge] = total[edge + 1]
        while index and first[index - 1] == edge:
            index -= 1
            if total[last[index]] + gains[index] > total[edge] + 1e-8:  # above the rounding of the totals
                total[edge], taken[edge] = total[last[index]] + gains[index], index
    chosen, edge = np.zeros(len(first), np.bool_), 0
    while edge < size - 1:
        if taken[edge] >= 0:
            chosen[taken[edge]] = True
        edge = last[taken[edge]] if taken[edge] >= 0 else edge + 1
    return np.flatnonzero(chosen)


class Marginals(NamedTuple):
    chosen: ndarray  # (stretches, kinds) the probability of each stretch as a span of each kind
    empty: ndarray  # (stretches,) the probability that no span touches it
    log_sum: float


class Segments:
    """Stretches `start` to `start + length`, sorted by their start."""

    def __init__(self, start: ndarray, length: ndarray) -> None:
        edges, index = np.unique(np.concatenate([[0], start, start + length]), return_inverse=True)
        self.first, self.last = index[1:].reshape(2, -1)
        self.size = len(edges)

    def marginals(self, scores: ndarray) -> Marginals:
        """Return the probability of each stretch, from its finite score as each kind: (stretches, kinds)."""
        peak = scores.max(axis=1, initial=-np.inf)
        kinds = np.exp(scores - peak[:, None])
        mass = kinds @ np.ones(scores.shape[1])
        before, after = _sweeps(self.first, self.last, peak + np.log(mass), self.size)
        around = before[self.first] + after[self.last] - after[0]
        return Marginals(kinds * np.exp(around + peak)[:, None], np.exp(around), float(after[0]))

    def best(self, gains: ndarray) -> ndarray:
        """The indices of the stretches with the highest sum of `gains`, (stretches,)."""
        return _best(self.first, self.last, np.ascontiguousarray(gains), self.size)
