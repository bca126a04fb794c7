"""Intervals of precision, recall and F1, from drawing the records again with replacement."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.metrics.spans import MEASURES, Scorer
from allennlp_multisource.runtime.schemes import Scheme

DRAWS = 1000


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: ndarray) -> "Estimate":
        """From a figure on the records as they are, followed by that of each draw."""
        return cls(float(draws[0]), *np.quantile(draws[1:], [0.025, 0.975]).tolist())


def resampled_scores(scheme: Scheme, pairs: Iterable[tuple[SpanSet, SpanSet]]) -> dict[str, ndarray]:
    """For each measure, rows of precision, recall and F1, as `Estimate.of` takes them: (3, 1 + draws).

    `pairs` are each record's predicted and expected labels. The draws depend on their number alone, so the
    results of two methods on the same records can be subtracted.
    """
    rows = []
    for predicted, expected in pairs:
        scorer = Scorer(scheme)
        scorer.add_sets(predicted, expected)
        rows.append([count for measure in MEASURES for count in scorer.parts(measure=measure)])
    counts, size, chance = np.array(rows, float), len(rows), np.random.default_rng(0)
    drawn = [np.bincount(chance.integers(size, size=size), minlength=size) @ counts for _ in range(DRAWS)]
    totals = np.array([counts.sum(axis=0), *drawn]).T.reshape(len(MEASURES), 2, 2, -1)
    shares = totals[:, :, 0] / np.maximum(totals[:, :, 1], 1)  # (measures, precision or recall, 1 + draws)
    f1 = 2 * shares.prod(axis=1) / np.maximum(shares.sum(axis=1), 1e-12)
    return {measure: np.vstack([shares[index], f1[index]]) for index, measure in enumerate(MEASURES)}
