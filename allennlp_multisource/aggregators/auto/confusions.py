"""How each source confuses classes, drawn towards how the whole crowd does where its own labels are few.

    crowd[j, l]  ~  sum_k n_k[j, l] + a (0.85 [j = l] + 0.15 share(l))
    prior_k      =  crowd, with the odds of the diagonal scaled to source k's own accuracy
    C_k[j, l]    =  (n_k[j, l] + b prior_k[j, l]) / (n_k[j] + b)

With no counts a source is mostly right and errs as the classes occur, so its label stands.
"""

from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.constants import (
    ACCURACY_PRIOR,
    CROWD_CONFUSION_PRIOR,
    DISAGREEMENT_PRIOR,
    FAIR_ACCURACY,
    ROW_PRIOR,
)
from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.tables import Observations, normalise
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.columns import picked, rows_under


def log_confusions(
    asked: ndarray, meaning: ndarray, cells: ndarray, counts: ndarray, usual: ndarray, sources: int
) -> ndarray:
    """Return log C of the `asked` cells under each true class: (asked, classes).

    A cell is `source * answers + answer`. `counts` has how often each of `cells` is expected with each class,
    and `usual` each class's share. `meaning` is (answers, classes), and says what each answer permits. The
    first answers are the classes themselves. The rest are coarse, and teach nothing.
    """
    answers, classes = meaning.shape
    source, answer = np.divmod(cells, answers)
    fine = answer < classes
    cells, counts, source, answer = cells[fine], counts.reshape(-1, classes)[fine], source[fine], answer[fine]
    fair = FAIR_ACCURACY * np.eye(classes) + (1 - FAIR_ACCURACY) * usual[:, None]  # (said, true)
    crowd = CROWD_CONFUSION_PRIOR * fair
    np.add.at(crowd, answer, counts)
    typical = min(np.trace(crowd) / crowd.sum(), 1 - 1e-6)
    crowd /= crowd.sum(axis=0)
    rows = np.zeros((sources, classes))
    np.add.at(rows, source, counts)
    right = np.bincount(source, picked(counts, answer), sources)
    accuracy = np.minimum((right + ACCURACY_PRIOR * typical) / (rows.sum(axis=1) + ACCURACY_PRIOR), 1 - 1e-6)
    scale = accuracy / (1 - accuracy) * (1 - typical) / typical  # (sources,)

    source, answer = np.divmod(asked, answers)
    permitted, extra = meaning[answer], scale[source, None] - 1
    prior = (meaning @ crowd)[answer] + extra * permitted * crowd.diagonal()
    prior /= 1 + extra * crowd.diagonal()
    own = rows_under(cells, counts, asked)
    total = np.where((answer < classes)[:, None], rows[source], 0.0)
    return np.log((own + ROW_PRIOR * prior) / (total + ROW_PRIOR))


class ConfusionModel(Aggregator):
    """The steps of EM over these tables, which the models of classes and of plain tags share."""

    detected, models_errors = True, False

    def _observe(self, votes: Votes, sources: Optional[ndarray] = None) -> tuple[Observations, ndarray]:
        """Return the labels of the sources in a mask, or the annotators', and their count (positions, 1)."""
        known = (votes.answers >= 0) & (~votes.abstains if sources is None else sources)[votes.label_source]
        keys = votes.label_source * len(votes.permits) + votes.answers
        seen = Observations(votes.label_position[known], keys[known], votes.size)
        return seen, seen.matrix.sum(axis=1).A

    def _measure_disagreement(self, votes: Votes) -> None:
        """Set `disagreement`, the share of the pairs of labels at one position that differ."""
        tally, depth = votes.tally(), votes.table.depth
        pairs, agreeing = (depth * (depth - 1)).sum(), (tally * (tally - 1)).sum()
        self.disagreement = (np.maximum(pairs - agreeing, 0) + 1) / (pairs + DISAGREEMENT_PRIOR)

    def _m_step(self, seen: Observations, depth: ndarray, posteriors: ndarray) -> None:
        """Count confusions only where sources overlap, since a label that stands alone confirms itself."""
        counts = (posteriors * (depth > 0)).sum(axis=0) + 1
        self.class_shares = counts / counts.sum()
        self.cells, self.counts = seen.cells, seen.count(posteriors * (depth > 1))

    def _evidence(self, votes: Votes, seen: Observations) -> ndarray:
        """Return the log likelihood of each position's labels under each true tag."""
        known = self.cells, self.counts, self.class_shares, len(self.sources)
        return seen.evidence(log_confusions(seen.cells, votes.permits, *known))

    def _posteriors(self, scores: ndarray, ruled_out: Optional[ndarray]) -> ndarray:
        """Return the chance of each tag at each position, from its own scores and the classes' shares."""
        scores = scores.copy() if ruled_out is None else np.where(ruled_out, -np.inf, scores)
        normalise(scores, np.log(self.class_shares))
        return scores
