"""A paired randomisation test on test records (Noreen, 1989).

If two systems are alike, swapping their outputs on any record changes nothing. The p-value is
the share of random swaps whose difference in score is at least as large as the one observed.
"""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray


def _f1(totals: ndarray) -> ndarray:
    """From (correct, predicted, expected) on the last axis. For plain tags this is accuracy."""
    return 2 * totals[..., 0] / np.maximum(totals[..., 1] + totals[..., 2], 1e-12)


def paired_p_value(first: Sequence[ndarray], second: Sequence[ndarray], rounds: int = 2000) -> float:
    """Two-sided, for the mean score over test sets. Each array is one set's counts, of shape (records, 3)."""
    random = np.random.default_rng(0)
    observed, swapped = 0.0, np.zeros(rounds)
    for one, two in zip(first, second, strict=True):
        gaps = (two - one)[(two != one).any(1)]  # (records that differ, 3)
        moved = np.stack([(random.random(len(gaps)) < 0.5) @ gaps for _ in range(rounds)])  # (rounds, 3)
        observed += float(_f1(one.sum(0)) - _f1(two.sum(0)))
        swapped += _f1(one.sum(0) + moved) - _f1(two.sum(0) - moved)
    return float((np.sum(np.abs(swapped) >= abs(observed) - 1e-12) + 1) / (rounds + 1))
