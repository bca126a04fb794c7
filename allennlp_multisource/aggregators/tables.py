"""Sparse tables of p(outcome | truth, context), the annotator and word models of every EM method.

A context is a source and a group (such as that source's previous label). With prior
counts a and expected counts n,

    log p = f(a[group, outcome, truth] + n[context, outcome, truth]) - f(the same, summed over outcomes)

where f is the logarithm for a point estimate and the digamma function for variational Bayes. Only the
cells (context, outcome) that occur are stored, so a table is never larger than the labels behind it.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy import ndarray
from scipy import sparse

from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.columns import picked, rows_under


class Observations:
    """Which cells were seen at which items, as a sparse matrix that both steps of EM multiply by.

    A cell is `(source * groups + group) * outcomes + outcome`. The arguments have the item and the cell of
    each observation, and the number of items. `cells` then has those that occur, sorted.
    """

    def __init__(self, items: ndarray, keys: ndarray, size: int) -> None:
        if len(keys) and keys.max() < 8 * len(keys):  # counting is quicker than sorting
            seen = np.bincount(keys) > 0
            self.cells, columns = np.flatnonzero(seen), (np.cumsum(seen) - 1)[keys]
        else:
            self.cells, columns = np.unique(keys, return_inverse=True)
        self.matrix = sparse.csr_matrix((np.ones(len(keys)), (items, columns)), (size, len(self.cells)))

    @classmethod
    def of_labels(cls, votes: Votes) -> "Observations":
        """Return the observations whose items are the positions, and whose cells are a source and a tag."""
        known = votes.labels >= 0
        keys = votes.label_source * len(votes.tags) + votes.labels
        return cls(votes.label_position[known], keys[known], votes.size)

    def count(self, posteriors: ndarray) -> ndarray:
        """Return how often each cell is expected with each truth, (cells, truths), from (items, truths)."""
        return self.matrix.T @ posteriors

    def evidence(self, log_probabilities: ndarray) -> ndarray:
        """Sum the rows of the cells that were seen at each item: from (cells, truths) to (items, truths)."""
        return self.matrix @ log_probabilities


def normalise(scores: ndarray, prior: ndarray) -> None:
    """Set each row of `scores`, (items, truths), to softmax(row + prior).

    NumPy reduces short rows slowly, so the maximum is taken column by column and the sum as a product.
    """
    scores += prior
    scores -= reduce(np.maximum, scores.T)[:, None]
    np.exp(scores, out=scores)
    scores /= (scores @ np.ones(len(prior)))[:, None]


def right_and_total(cells: ndarray, counts: ndarray, sources: int) -> tuple[ndarray, ndarray]:
    """Sum by source and truth the expected counts of right answers, and of all: each (sources, truths).

    A cell is `source * truths + answer`.
    """
    source, answer = np.divmod(cells, counts.shape[1])
    right, total = np.zeros((2, sources, counts.shape[1]))
    right[source, answer] = picked(counts, answer)
    np.add.at(total, source, counts)
    return right, total


def log_probabilities(
    asked: ndarray, cells: ndarray, counts: ndarray, prior: ndarray, log: Callable[[ndarray], ndarray]
) -> ndarray:
    """Return log p of the `asked` cells by the module's formula, with the shape (asked, truths).

    `counts` has a row for each of the sorted `cells`, and `prior` is (groups, outcomes, truths). `log` is f.
    """
    groups, outcomes, truths = prior.shape
    counts = counts.reshape(len(cells), truths)
    contexts, firsts = np.unique(cells // outcomes, return_index=True)
    totals = np.add.reduceat(counts, firsts) if len(cells) else counts  # (contexts, truths)
    wanted, context_of = np.unique(asked // outcomes, return_inverse=True)
    above = log(prior[asked // outcomes % groups, asked % outcomes] + rows_under(cells, counts, asked))
    return above - log(prior.sum(axis=1)[wanted % groups] + rows_under(contexts, totals, wanted))[context_of]
