"""A hidden Markov model in which an annotator is described by its accuracies.

    C^k(y | z) = a^k_z if y = z, else 1 - a^k_z

As in the authors' release, the second case is not divided among the wrong tags, and the entity tags
share one accuracy while `O` has its own.

Nguyen et al. 2017, "Aggregating and Predicting Sequence Labels from Crowd Annotations".
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.classic.dawid_skene import DawidSkene
from allennlp_multisource.aggregators.classic.hidden_chain import HiddenChain
from allennlp_multisource.aggregators.tables import Observations, right_and_total
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.kernels.constraints import Constraints
from allennlp_multisource.runtime.schemes import OUTSIDE


@dataclass(eq=False)
class HmmCrowd(HiddenChain):
    """A hidden Markov model of tags and words, with an accuracy for each source.

    This is HMM-Crowd (Nguyen et al. 2017). Unlike Dawid-Skene it knows which tags follow each other, and
    which words they go with. Fitting starts from five rounds of Dawid-Skene.

    >>> from allennlp_multisource import api
    >>> answers = {"kim": ["B-PER", "I-PER"], "lee": ["B-PER", "I-PER"], "max": ["B-LOC", "O"]}
    >>> rows = [{"tokens": ["Ada", "Quill"], "annotations": answers}] * 20
    >>> api.aggregate(rows, "hmm_crowd").records[0].tags
    ['B-PER', 'I-PER']

    # Parameters

    per_tag : a separate accuracy for every tag
    smoothing : imagined right and wrong labels for each accuracy
    """

    per_tag: bool = False
    smoothing: float = 0.001

    def _first_posteriors(self, votes: Votes) -> ndarray:
        return DawidSkene(iterations=5, trusted=self.trusted).fit(votes).predict(votes).posteriors

    def _observe(self, votes: Votes) -> Observations:
        return Observations.of_labels(votes)

    def _annotator_scores(self, asked: ndarray, rules: Constraints) -> ndarray:
        size = len(self.tags)
        correct, total = right_and_total(self.cells, self.counts, len(self.sources))
        group = np.arange(size) if self.per_tag else np.array(self.tags) == OUTSIDE  # (tags,)
        pooled = (group[:, None] == group).astype(np.float64)  # (tags, tags)
        accuracy = (correct @ pooled + self.smoothing) / (total @ pooled + 2 * self.smoothing)
        source, label = np.divmod(asked, size)
        return np.log(np.where(label[:, None] == np.arange(size), accuracy[source], 1.0 - accuracy[source]))
