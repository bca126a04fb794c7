"""Partition function, marginals, likelihood, best path and span probabilities of many sequences."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from allennlp_multisource.kernels import chain_loops
from allennlp_multisource.kernels.chain_loops import FORBIDDEN
from allennlp_multisource.runtime.chains import span_probabilities

FEW_TAGS = 12
"""Up to so many tags, the Viterbi loop that is not vectorised is the faster."""


class Expectations(NamedTuple):
    """A value for each sequence, with its gradients."""

    value: ndarray  # (sequences,)
    tags: ndarray  # (positions, tags)
    moves: ndarray  # (sequences or 1, tags, tags)


class Chains:
    """Sequences that lie in one array, packed or padded.

    Sequence `i` is `emissions[starts[i] : starts[i] + lengths[i]]`. `transitions` (row = previous
    tag) is one matrix for all or one for each. Scores are float32 or float64, and `FORBIDDEN`
    rules a tag or a move out.
    """

    def __init__(self, emissions: ndarray, starts: ndarray, lengths: ndarray, transitions: ndarray) -> None:
        self.emissions = np.ascontiguousarray(emissions)  # (positions, tags)
        self.size = size = emissions.shape[1]
        self.starts = np.ascontiguousarray(starts, np.int64)  # (sequences,)
        self.lengths = np.ascontiguousarray(lengths, np.int64)  # (sequences,)
        self.transitions = np.ascontiguousarray(transitions, emissions.dtype).reshape(-1, size, size)
        # The kernels do not check bounds.
        if transitions.shape[-2:] != (size, size) or len(self.transitions) not in (1, len(starts)):
            raise ValueError(f"transitions {transitions.shape} do not fit {len(starts)} rows of {size} tags")
        if len(starts) and (self.starts + self.lengths).max() > len(emissions):
            raise ValueError("a sequence ends past the last emission")

    def forward_backward(self, per_sequence: bool = False) -> Expectations:
        """log Z, each position's marginals, and the expected count of each move (summed, or apart)."""
        return self._sweep(per_sequence, np.empty((0, self.size)))

    def _sweep(self, per_sequence: bool, log_beta: ndarray) -> Expectations:
        count = len(self.starts)
        moves = np.zeros((count if per_sequence else 1, self.size, self.size), self.emissions.dtype)
        result = Expectations(np.zeros(count), np.zeros_like(self.emissions), moves)
        if count:
            chain_loops.forward_backward(*self._arrays, *result, log_beta)
        return result

    @property
    def _arrays(self) -> tuple[ndarray, ndarray, ndarray, ndarray]:
        return self.emissions, self.starts, self.lengths, self.transitions

    def negative_log_likelihood(self, tags: ndarray) -> Expectations:
        """-log P(tags) for each sequence. `tags` has one id a position; negative ones are summed over.

        The result also holds the gradient: the expected counts of tags and transitions, less those of the
        given path. Where some tags are unknown, a second forward-backward pass over the paths that agree with
        the known ones takes that path's place.
        """
        tags = np.ascontiguousarray(tags, np.int64)
        if tags.shape != self.emissions.shape[:1] or tags.max(initial=0) >= self.size:
            raise ValueError(f"expected one tag id below {self.size} for each position")
        result = self.forward_backward(per_sequence=True)
        partial = chain_loops.subtract_paths(*self._arrays, tags, *result)
        if len(partial):
            ruled_out = (tags[:, None] >= 0) & (tags[:, None] != np.arange(self.size))
            agreeing = Chains(
                np.where(ruled_out, FORBIDDEN, self.emissions),
                self.starts[partial],
                self.lengths[partial],
                self.transitions[partial] if len(self.transitions) > 1 else self.transitions,
            ).forward_backward(per_sequence=True)
            result.value[partial] -= agreeing.value
            result.tags[:] -= agreeing.tags
            result.moves[partial] -= agreeing.moves
        return result

    def viterbi(self) -> ndarray:
        """The best tag id at each position, and -1 at padding. Ties go to the lower id."""
        path = np.full(len(self.emissions), -1, np.int64)
        if len(self.starts):
            search = chain_loops.viterbi_for_few_tags if self.size <= FEW_TAGS else chain_loops.viterbi
            search(*self._arrays, path)
        return path

    def span_probabilities(self, path: ndarray, spans: ndarray, continuation: ndarray) -> ndarray:
        """See the function of this name in `runtime.chains`."""
        log_beta = np.zeros(self.emissions.shape)
        marginals = self._sweep(False, log_beta).tags
        return span_probabilities(*self._arrays, marginals, log_beta, path, spans, continuation)
