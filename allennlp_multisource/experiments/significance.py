"""A paired randomisation test on test records (Noreen, 1989).

If two systems are alike, swapping their outputs on any record changes nothing. The p-value is
the share of random swaps whose difference in score is at least as large as the one observed.
"""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray
from scipy.stats import permutation_test


def _f1(totals: ndarray) -> ndarray:
    """Return the F1 of (correct, predicted, expected) on the last axis. For plain tags it is the accuracy."""
    return 2 * totals[..., 0] / np.maximum(totals[..., 1] + totals[..., 2], 1e-12)


def paired_p_value(first: Sequence[ndarray], second: Sequence[ndarray], rounds: int = 2000) -> float:
    """Return the two-sided p-value for the difference between two systems' mean F1 over some test sets.

    `first` and `second` have an array for each set, of shape (records, 3), with each record's numbers of
    correct, predicted and expected spans. `rounds` is the number of random swaps.
    """
    gaps = [(two - one)[(two != one).any(1)] for one, two in zip(first, second, strict=True)]
    ends = np.cumsum(list(map(len, gaps)))

    def difference(swapped: ndarray, kept: ndarray, axis: int) -> ndarray:
        """`swapped` is 1 or 0 for each record on which the systems differ."""
        moved = [part @ gap for part, gap in zip(np.split(swapped, ends, axis), gaps, strict=False)]
        sets = zip(first, second, moved, strict=True)
        return np.abs(sum(_f1(one.sum(0) + by) - _f1(two.sum(0) - by) for one, two, by in sets)).round(12)

    none = np.zeros(max(ends[-1], 2))  # SciPy wants two records
    options = {"permutation_type": "samples", "alternative": "greater", "batch": 100, "random_state": 0}
    with np.errstate(over="ignore"):  # it counts the possible swaps
        return float(permutation_test((none, none + 1), difference, n_resamples=rounds, **options).pvalue)
