"""A hidden Markov model in which an annotator's label also depends on its own previous label.

    C^k(y_t | z_t, y_(t-1)) = pi^k[z_t, y_(t-1), y_t]
    E log pi^k[j, l, m]     = psi(a + b [m = j] + n^k[j, l, m]) - psi(the same, summed over m)

So one wrong boundary costs an annotator one error, not one for each token of the span. A label that
cannot follow the previous one has a prior of almost 0.

Simpson and Gurevych 2019, "A Bayesian Approach for Sequence Tagging with Crowds".
"""

from dataclasses import dataclass
from typing import Optional

import numpy as np
from numpy import ndarray
from scipy.special import digamma

from allennlp_multisource.aggregators.base import shares
from allennlp_multisource.aggregators.classic.hidden_chain import HiddenChain
from allennlp_multisource.aggregators.classic.lexicon import Lexicon, Words
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.tables import Observations, log_probabilities
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.kernels.constraints import Constraints
from allennlp_multisource.runtime.schemes import Scheme


@dataclass(eq=False)
class BayesianSequenceCombination(HiddenChain):
    """A hidden Markov model in which a label also depends on the source's previous one.

    This is BSC-seq (Simpson and Gurevych 2019). A span with one wrong edge counts as one mistake, and not as
    one for each of its tokens.

    `smoothing` is `a` in the module's formula, and `agreement_prior` is `b`. `a` defaults to 3, and to less
    with over nine tags or under 100,000 labels, where a prior that strong would outweigh the counts.

    >>> from allennlp_multisource import api
    >>> answers = {"kim": ["B-PER", "I-PER"], "lee": ["B-PER", "I-PER"], "max": ["B-LOC", "O"]}
    >>> api.aggregate([{"tokens": ["Ada", "Quill"], "annotations": answers}] * 20, "bsc").records[0].tags
    ['B-PER', 'I-PER']

    # Parameters

    smoothing : imagined labels for each confusion; up to 3, by the data's size
    agreement_prior : further imagined labels that are right
    mention_weight : of a word's other mentions, applied after EM
    """

    iterations: int = 10
    words: bool = False
    smoothing: Optional[float] = None
    agreement_prior: float = 10.0
    mention_weight: float = 1.5

    def _fit(self, votes: Votes) -> None:
        votes = votes.labelled()
        super()._fit(votes)
        self.entries = np.zeros(0, object)  # words and shapes
        if self.mention_weight and votes.tokens is not None:
            data = self._data(votes)
            posteriors, _ = self._e_step(data, *self._scores(data))
            lexicon = Words(votes.tokens).count(posteriors)
            self.entries, self.entry_counts = lexicon.entries, lexicon.counts

    def _predict(self, votes: Votes) -> Consensus:
        data = self._data(votes)
        scores, transitions = self._scores(data)
        if len(self.entries) and votes.tokens is not None:
            posteriors, _ = self._e_step(data, scores, transitions)
            by_word, _ = Words(votes.tokens).evidence(Lexicon(self.entries, self.entry_counts), posteriors)
            scores += self.mention_weight * np.log(by_word)
        return self._consensus(data, scores, transitions)

    def _first_posteriors(self, votes: Votes) -> ndarray:
        return shares(votes.tally(), self._ruled_out(votes))

    def _observe(self, votes: Votes) -> Observations:
        """Return each label with its source and that source's previous label.

        At a sentence's start or after an unknown label, the previous one is `O`, or else a label of its own.
        """
        size = len(votes.tags)
        previous = np.roll(votes.labels, 1)
        previous[votes.table.first_cell[votes.pair_lengths > 0]] = -1
        previous[previous < 0] = votes.outside if votes.scheme is Scheme.BIO else size
        keys, known = (votes.label_source * (size + 1) + previous) * size + votes.labels, votes.labels >= 0
        return Observations(votes.label_position[known], keys[known], votes.size)

    def _annotator_scores(self, asked: ndarray, rules: Constraints) -> ndarray:
        allowed = np.vstack([rules.transitions, rules.start]) == 0  # (previous labels, labels)
        scale = min(1.0, 9 / len(self.tags)) * min(1.0, np.sqrt(self.counts.sum() / 100_000))
        smoothing = self.smoothing or 3.0 * scale
        prior = smoothing + self.agreement_prior * np.eye(len(self.tags))  # (labels, tags)
        prior = np.where(allowed[:, :, None], prior, 1e-6)
        return log_probabilities(asked, self.cells, self.counts, prior, digamma)
