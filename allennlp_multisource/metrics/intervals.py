"""95% intervals for a score that is a ratio of sums over items, such as accuracy, precision or F1.

    score    p = sum_i w_i hits_i / sum_i w_i trials_i
    variance v = sum_i w_i^2 (hits_i - p trials_i)^2 / (sum_i w_i trials_i)^2

The variance is taken over items, since the spans of one text go right or wrong together. The interval is
Wilson's, for the number of independent trials that would have that variance: p (1 - p) / v. Unlike p +- 2
standard errors, it does not shrink to a point when 12 of 12 are right. A variance from few items is unsure
itself, so the trials are reduced by Student's t, as Korn and Graubard (1998) do for surveys.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

Z = 1.96
"""Standard deviations that hold 95% of a normal distribution."""
_TINY = 1e-12


@dataclass
class Estimate:
    """A figure, and the interval that holds its true value 95 times in 100."""

    value: float
    low: float
    high: float


class Ratio(NamedTuple):
    """A score's numerator and denominator, and the weight, with an entry for each item."""

    hits: ndarray
    trials: ndarray
    weight: ndarray

    @classmethod
    def of_f1(
        cls, right: ndarray, given: ndarray, found: ndarray, wanted: ndarray, weight: ndarray
    ) -> "Ratio":
        """Return the harmonic mean of the precision `right / given` and the recall `found / wanted`."""
        part = (weight @ found + _TINY) / (weight @ (found + right) + 2 * _TINY)  # a half, for exact matches
        return cls(part * right + (1 - part) * found, part * given + (1 - part) * wanted, weight)

    @property
    def total(self) -> float:
        """The weighted number of trials, which is the score's denominator."""
        return max(self.weight @ self.trials, _TINY)

    @property
    def value(self) -> float:
        """The score, p in the module's formula."""
        return float(self.weight @ self.hits / self.total)

    @property
    def errors(self) -> ndarray:
        """How far each item moves the score. Their squares sum to its variance."""
        return self.weight * (self.hits - self.value * self.trials) / self.total

    def estimate(self) -> Estimate:
        """Return the score with its interval. With one trial an item and no weights, that is Wilson's."""
        from scipy.special import stdtrit  # slow to import, and most commands give no interval

        value, shares = self.value, self.weight * self.trials / self.total
        items = 1 / (shares @ shares or 1)  # so many of equal size and weight would be worth as much
        one_trial = shares @ self.weight / self.total or 1
        # A trial's worth of the most variance that items can have keeps a perfect score from looking certain.
        trials = (value * (1 - value) + one_trial) / (self.errors @ self.errors + one_trial / items)
        trials = max(items, trials * (Z / stdtrit(max(items - 1, 1), 0.975)) ** 2)
        centre = (trials * value + Z**2 / 2) / (trials + Z**2)
        reach = Z * np.sqrt(trials * max(value * (1 - value), 0) + Z**2 / 4) / (trials + Z**2)
        return Estimate(
            value, float(np.clip(centre - reach, 0, value)), float(np.clip(centre + reach, value, 1))
        )

    def minus(self, other: "Ratio") -> Estimate:
        """Return the lead over another score on the same items, with Newcombe's interval for pairs."""
        ours, theirs, one, two = self.estimate(), other.estimate(), self.errors, other.errors
        correlation = one @ two / max(np.sqrt((one @ one) * (two @ two)), _TINY)

        def reach(first: float, second: float) -> float:
            return float(np.sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0)))

        lead = ours.value - theirs.value
        below = reach(ours.value - ours.low, theirs.high - theirs.value)
        above = reach(ours.high - ours.value, theirs.value - theirs.low)
        return Estimate(lead, lead - below, lead + above)
