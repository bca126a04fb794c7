"""Agreement on ratings, where being one step apart is better than being four apart.

Krippendorff's (2011) alpha for a distance d between two ratings, with n_uc votes for c on document u:

    alpha = 1 - (n - 1) sum_u sum_ck n_uc n_uk d(c, k) / (m_u - 1)  /  sum_ck n_c n_k d(c, k)

The interval distance is the squared difference of the values. The ordinal one is that of the mean ranks.
"""

from collections.abc import Collection
from typing import NamedTuple, Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators import Votes
from allennlp_multisource.documents.ratings import Scale
from allennlp_multisource.documents.record import TUNING_GOLD
from allennlp_multisource.reports.data import Rater

_FEWEST_SHARED = 10
_LOWEST_CORRELATION = 0.2
_LEAST_BIAS = 0.2
"""In steps of the scale. A smaller one is not worth a remark, however sure it is."""


def alpha_for(counts: ndarray, values: ndarray) -> Optional[float]:
    """Alpha from votes of shape (documents, ratings), where the distance is that of `values`, squared."""
    counts = counts[counts.sum(axis=1) > 1]
    distances, totals = np.subtract.outer(values, values) ** 2, counts.sum(axis=0)
    observed = (((counts @ distances) * counts).sum(axis=1) / (counts.sum(axis=1) - 1)).sum()
    expected = totals @ distances @ totals
    return float(1 - (totals.sum() - 1) * observed / expected) if expected else None


def mean_ranks(counts: ndarray) -> ndarray:
    """Each rating's mean rank among all that can be compared. The columns are in order."""
    totals = counts[counts.sum(axis=1) > 1].sum(axis=0)
    return totals.cumsum() - totals / 2


class Ratings(NamedTuple):
    """Every rating that an annotator gave. Each field but the last two has an entry for each."""

    document: ndarray
    source: ndarray
    step: ndarray
    """The place on the scale."""
    votes: Votes
    scale: Scale

    @classmethod
    def of(cls, votes: Votes, scale: Scale) -> "Ratings":
        known = (votes.labels >= 0) & (np.array(votes.sources)[votes.label_source] != TUNING_GOLD)
        steps = np.array([list(scale).index(tag) for tag in votes.tags])
        return cls(
            votes.label_position[known], votes.label_source[known], steps[votes.labels[known]], votes, scale
        )

    @property
    def values(self) -> ndarray:
        return np.array(list(self.scale.values()))

    @property
    def counts(self) -> ndarray:
        counts = np.zeros((self.votes.size, len(self.scale)))
        np.add.at(counts, (self.document, self.step), 1)
        return counts

    def alphas(self) -> tuple[Optional[float], Optional[float]]:
        """The ordinal alpha and the interval one."""
        counts = self.counts
        return alpha_for(counts, mean_ranks(counts)), alpha_for(counts, self.values)

    def spreads(self) -> ndarray:
        """The standard deviation of each document's ratings, in steps of the scale."""
        counts, steps = self.counts, np.arange(len(self.scale))
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        return np.sqrt((shares @ steps**2 - (shares @ steps) ** 2).clip(0))

    def raters(self) -> dict[str, Rater]:
        """Compare each annotator's ratings with the mean of the others' for the same documents."""
        counts, own = self.counts, self.values[self.step]
        others = counts.sum(axis=1)[self.document] - 1
        theirs = ((counts @ self.values)[self.document] - own) / others.clip(1)
        step, raters = float(np.median(np.diff(self.values))) if len(self.scale) > 1 else 1.0, {}
        for source in np.unique(self.source[others > 0]).tolist():
            shared = (self.source == source) & (others > 0)
            differences = own[shared] - theirs[shared]
            bias, error = differences.mean(), differences.std() / np.sqrt(len(differences))
            both_vary = np.ptp(own[shared]) and np.ptp(theirs[shared])
            raters[self.votes.sources[source]] = Rater(
                bias=float(bias),
                distance=float(np.abs(differences).mean()),
                correlation=float(np.corrcoef(own[shared], theirs[shared])[0, 1]) if both_vary else None,
                is_biased=bool(
                    len(differences) >= _FEWEST_SHARED and abs(bias) > max(2 * error, _LEAST_BIAS * step)
                ),
            )
        return raters

    def unrelated(self, raters: dict[str, Rater], exempt: Collection[str]) -> list[str]:
        """The annotators whose ratings hardly follow those of two or more others, beyond chance."""
        found = {name: each.correlation for name, each in raters.items() if each.correlation is not None}
        least = max(_LOWEST_CORRELATION, float(np.median(list(found.values()) or [0])) / 2)
        is_outvoted = self.counts.sum(axis=1)[self.document] > 2
        shared = dict(zip(self.votes.sources, np.bincount(self.source, is_outvoted).tolist(), strict=False))
        return [
            name
            for name, correlation in found.items()
            if name not in exempt
            and shared[name] >= _FEWEST_SHARED
            and correlation + shared[name] ** -0.5 < least
        ]
