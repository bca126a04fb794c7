"""A CRF's best path, marginals and span probabilities, a position at a time for the whole batch."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy import ndarray

from .decoding import SourceWeights

_WIDEST_GAP = 200.0
"""A score further than this below its rivals counts as this far, so that no sum underflows to 0."""


class ChainScores:
    """A batch of CRFs in NumPy, as the `TagScores` of an exported model.

    `emissions` has the shape (rows, length, tags). `transitions` is one matrix of tags by tags for all rows,
    or one for each, whose row is the previous tag. Inside, rows are the last axis, since NumPy is fast along
    that and each step handles the whole batch.
    """

    def __init__(
        self,
        emissions: ndarray,
        transitions: ndarray,
        lengths: ndarray,
        source_weights: Sequence[SourceWeights] = (),
    ) -> None:
        size = emissions.shape[2]
        self.emissions, self.transitions = emissions, transitions.reshape(-1, size, size)
        self.lengths, self.source_weights = lengths, source_weights
        self._scores = np.ascontiguousarray(emissions.transpose(1, 2, 0), np.float64)  # (length, tags, rows)
        self._moves = np.ascontiguousarray(
            self.transitions.transpose(1, 2, 0), np.float64
        )  # (from, to, rows)
        self._present = np.arange(emissions.shape[1])[:, None] < lengths  # (length, rows)
        self._shortest = int(lengths.min())

    @cached_property
    def path(self) -> ndarray:
        """The best tag ids by Viterbi's algorithm, of shape (rows, length), with -1 at padding.

        The forward pass keeps the best score of each tag at each position, and no pointers. The way back
        finds each previous tag again, which NumPy does faster than it would store them.
        """
        length, size, rows = self._scores.shape
        best = self._scores.copy()
        for t in range(1, length):
            best[t] += np.maximum.reduce(best[t - 1][:, None] + self._moves)
        into = self.transitions.swapaxes(1, 2).reshape(-1, size)  # a row for each matrix and following tag
        matrices = size * np.arange(len(self.transitions))
        path = np.empty((length, rows), np.int64)
        path[-1] = best[-1].argmax(0)
        for t in range(length - 2, -1, -1):
            moves = into.take(matrices + path[t + 1], 0)  # (rows, tags)
            if t + 1 >= self._shortest:
                moves *= self._present[t + 1][:, None]
            path[t] = (best[t].T + moves).argmax(1)
        return np.ascontiguousarray(np.where(self._present, path, -1).T)

    @cached_property
    def _forward_backward(self) -> tuple[ndarray, ndarray]:
        """The results of the forward-backward algorithm: the marginals, and the backward sums.

        Each has the shape (rows, length, tags). The sums are rescaled at every position, so that they cannot
        overflow. That changes no ratio between the tags at one position, which is all that is used of them.
        """
        weights, moves = _exponentiated(self._scores, 1), _exponentiated(self._moves, (0, 1))
        alpha, beta = weights.copy(), np.ones_like(weights)
        for t in range(1, len(weights)):
            alpha[t] *= _step(alpha[t - 1], moves)
        for t in range(len(weights) - 1, 0, -1):
            back = _step(weights[t] * beta[t], moves.swapaxes(0, 1))
            beta[t - 1] = back if t < self._shortest else np.where(self._present[t], back, 1.0)
        alpha *= beta
        alpha *= (self._present / alpha.sum(1))[:, None]
        return alpha.transpose(2, 0, 1), beta.transpose(2, 0, 1)

    def marginals(self) -> ndarray:
        """Return the probability of each tag at each position: (rows, length, tags), with 0 at padding."""
        return self._forward_backward[0]

    def span_probabilities(self, spans: ndarray, continuation: Sequence[int]) -> list[float]:
        """Return the probability of each of the best path's `spans`, as the function of this name does."""
        rows, length, size = self.emissions.shape
        emissions, marginals, beta = (
            each.reshape(-1, size) for each in (self.emissions, *self._forward_backward)
        )
        chains = emissions, np.arange(rows) * length, self.lengths, self.transitions
        found = self.path.reshape(-1), spans, np.asarray(continuation)
        return span_probabilities(*chains, marginals, np.log(beta), *found).tolist()


def _exponentiated(scores: ndarray, rivals: "int | tuple[int, int]") -> ndarray:
    """Return exp(scores), scaled so that the best along the axes `rivals` is 1."""
    return np.exp(np.maximum(scores - scores.max(rivals, keepdims=True), -_WIDEST_GAP))


def _step(sums: ndarray, moves: ndarray) -> ndarray:
    """Multiply sums of shape (tags, rows) by the transitions' weights, and rescale them to add up to 1."""
    carried = moves[:, :, 0].T @ sums if moves.shape[2] == 1 else np.einsum("ib,ijb->jb", sums, moves)
    return carried / np.add.reduce(carried)


def span_probabilities(
    emissions: ndarray,
    starts: ndarray,
    lengths: ndarray,
    transitions: ndarray,
    marginals: ndarray,
    log_beta: ndarray,
    path: ndarray,
    spans: ndarray,
    continuation: ndarray,
) -> ndarray:
    """Return the probability that each span has the tags of `path` and goes no further.

    The posterior of a CRF is itself a Markov chain. So the result is the marginal of the span's first tag,
    times the conditional probability of each step within it, times that of not continuing after it.

    Args:
        emissions: Of shape (positions, tags), with the sequences end to end or padded.
        starts: The position at which each sequence starts.
        lengths: The length of each sequence.
        transitions: Of shape (1 or sequences, previous tag, tag).
        marginals: From the forward-backward algorithm, in the shape of `emissions`.
        log_beta: The logarithms of its backward sums, likewise.
        path: A tag id for each position.
        spans: Rows of (sequence, start, end).
        continuation: For each tag, the tag that would make a span that ends in it longer, or -1.
    """
    rows, begins, ends = np.asarray(spans, np.int64).reshape(-1, 3).T
    first, sizes = starts[rows] + begins, ends - begins
    result = marginals[first, path[first]].astype(np.float64)

    # One step out of every token of every span, but for the last token of a sequence.
    span_of = np.repeat(np.arange(len(rows)), sizes)
    within = np.arange(len(span_of)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    has_next = begins[span_of] + within + 1 < lengths[rows[span_of]]
    span_of, within = span_of[has_next], within[has_next]
    at = first[span_of] + within
    matrix = rows[span_of] if len(transitions) > 1 else 0
    scores = transitions[matrix, path[at]] + log_beta[at + 1] + emissions[at + 1]
    following = np.exp(scores - scores.max(axis=1, keepdims=True))  # (steps, tags)
    following /= following.sum(axis=1, keepdims=True)
    steps, longer = np.arange(len(at)), continuation[path[at]]
    stops = 1.0 - np.where(longer >= 0, following[steps, longer], 0.0)
    goes_on = within + 1 < sizes[span_of]
    np.multiply.at(result, span_of, np.where(goes_on, following[steps, path[at + 1]], stops))
    return result.clip(0.0, 1.0)
