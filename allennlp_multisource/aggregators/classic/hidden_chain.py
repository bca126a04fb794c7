"""The hidden Markov model behind HMM-Crowd and BSC-seq, which differ in their model C of an annotator.

    p(z, words, y) = prod_t  T[z_(t-1), z_t]  W[z_t, word_t]  prod_k C^k(y_t^k | z_t, ...)

The E step is forward-backward. T and W have Dirichlet priors and are updated variationally,
E log T[i, j] = psi(prior + n[i, j]) - psi(its row's sum), over the moves that the scheme allows.
"""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Optional

import numpy as np
from numpy import ndarray
from scipy.special import digamma

from allennlp_multisource.aggregators.base import Aggregator, with_edges
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.tables import Observations, log_probabilities
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.kernels.chain_loops import FORBIDDEN
from allennlp_multisource.kernels.chains import Chains
from allennlp_multisource.kernels.constraints import Constraints


class _Data(NamedTuple):
    """Some votes in the form that every step of EM needs, so that it is worked out once."""

    votes: Votes
    labels: Observations
    words: Optional[Observations]
    ruled_out: Optional[ndarray]  # (positions, tags)
    rules: Constraints


@dataclass(eq=False)
class HiddenChain(Aggregator):
    """What `hmm_crowd` and `bsc` share.

    # Parameters

    iterations : of EM
    transition_prior, word_prior : imagined counts for each pair of tags, and each word
    words : model each tag's words inside EM
    """

    iterations: int = 1
    transition_prior: float = 0.1
    word_prior: float = 0.1
    words: bool = True

    @abstractmethod
    def _first_posteriors(self, votes: Votes) -> ndarray:
        """Return the chance of each tag from which EM starts: (positions, tags)."""

    @abstractmethod
    def _observe(self, votes: Votes) -> Observations:
        """Return the cell of the annotator model that each known label falls in."""

    @abstractmethod
    def _annotator_scores(self, asked: ndarray, rules: Constraints) -> ndarray:
        """Return log C of the asked cells under each true tag, from `cells` and `counts`: (asked, tags)."""

    def _data(self, votes: Votes) -> _Data:
        words = None
        if votes.tokens is not None and len(self.vocabulary):
            index = {word: number for number, word in enumerate(self.vocabulary.tolist())}
            ids = np.array([index.get(word, -1) for word in chain.from_iterable(votes.tokens)], np.int64)
            words = Observations(np.flatnonzero(ids >= 0), ids[ids >= 0], votes.size)
        rules = Constraints.of(votes.scheme, votes.tags)
        return _Data(votes, self._observe(votes), words, self._ruled_out(votes), rules)

    def _fit(self, votes: Votes) -> None:
        votes = votes.labelled()
        words = set(chain.from_iterable(votes.tokens)) if self.words and votes.tokens else set()
        self.vocabulary = np.array(sorted(words), object)
        data, posteriors = self._data(votes), self._first_posteriors(votes)
        self._m_step(data, posteriors, votes.count_moves(posteriors))
        for _ in range(self.iterations):
            self._m_step(data, *self._e_step(data, *self._scores(data)))

    def _m_step(self, data: _Data, posteriors: ndarray, moves: ndarray) -> None:
        """Store the expected counts of the transitions, the annotators' cells and the words.

        `move_counts` is (tags + 1, tags), and its last row counts the tags that begin a sentence.
        """
        self.move_counts = np.vstack([moves, posteriors[data.votes.starts].sum(axis=0)])
        self.cells, self.counts = data.labels.cells, data.labels.count(posteriors)
        if data.words is not None:
            self.word_counts = data.words.count(posteriors)

    def _crowd_scores(self, data: _Data) -> ndarray:
        """The sum of log C over each position's labels: (positions, tags)."""
        return data.labels.evidence(self._annotator_scores(data.labels.cells, data.rules))

    def _scores(self, data: _Data) -> tuple[ndarray, ndarray]:
        """Emission scores (positions, tags), with the sentences' edges in them, and transition scores."""
        allowed = np.vstack([data.rules.transitions, data.rules.start]) == 0  # (tags + 1, tags)
        counts = self.transition_prior + self.move_counts
        moves = digamma(counts) - digamma((counts * allowed).sum(axis=1, keepdims=True))
        moves = np.where(allowed, moves, FORBIDDEN)
        scores = self._crowd_scores(data)
        if data.words is not None:
            prior = np.broadcast_to(self.word_prior, (1, *self.word_counts.shape))
            known = np.arange(len(self.vocabulary))
            by_word = log_probabilities(data.words.cells, known, self.word_counts, prior, digamma)
            scores += data.words.evidence(by_word)
        return with_edges(data.votes, scores, moves[-1], data.rules.end), moves[:-1]

    def _e_step(self, data: _Data, scores: ndarray, transitions: ndarray) -> tuple[ndarray, ndarray]:
        """The marginals (positions, tags), and the expected count of each move (tags, tags)."""
        if data.ruled_out is not None:
            scores = np.where(data.ruled_out, FORBIDDEN, scores)
        result = Chains(scores, data.votes.starts, data.votes.lengths, transitions).forward_backward()
        return result.tags, result.moves[0]

    def _predict(self, votes: Votes) -> Consensus:
        data = self._data(votes)
        return self._consensus(data, *self._scores(data))

    def _consensus(self, data: _Data, scores: ndarray, transitions: ndarray) -> Consensus:
        """Return the best valid sequences under these scores, with each tag's marginal probability."""
        posteriors, _ = self._e_step(data, scores, transitions)
        return Consensus(data.votes, self._decode(data.votes, scores, transitions), posteriors)
