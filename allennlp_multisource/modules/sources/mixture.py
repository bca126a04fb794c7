"""CRF-MA (Rodrigues et al., 2014): one annotator of a sentence is right, and the others answer at random.

    P(labels | x) = sum_k pi_k P_crf(y_k | x) prod_(j != k) P_random(y_j)

with pi normalised over the sentence's annotators. The gradient of its logarithm is that of EM's
expected log-likelihood, so descending on it is EM with one small M step after each E step.
"""

import math

import torch
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor

from allennlp_multisource.data.label_batch import LabelBatch
from allennlp_multisource.modules.sources.base import Encoded, SourceModel


def _log_sum_by_row(scores: Tensor, rows: Tensor) -> Tensor:
    """Return the log-sum-exp of the scores of each sentence, whose `rows` must lie together."""
    counts = rows.unique_consecutive(return_counts=True)[1]
    present = torch.arange(int(counts.max()), device=rows.device) < counts[:, None]  # (sentences, most)
    return scores.new_full(present.shape, -math.inf).masked_scatter(present, scores).logsumexp(1)


@SourceModel.register("crf_ma")
class AnnotatorMixture(SourceModel):
    """One annotator of each sentence is right (CRF-MA).

    Which one is hidden, and the model learns how often it is each (Rodrigues, Pereira and Ribeiro 2014).
    """

    def __init__(self, vocab: Vocabulary, input_dim: int) -> None:
        super().__init__(vocab, input_dim)
        self.reliability = torch.nn.Parameter(torch.zeros(self.num_sources))

    @overrides
    def source_loss(self, encoded: Encoded, labels: LabelBatch) -> Tensor:
        """Return -log P(labels | x), by the formula above, summed over the batch's sentences.

        Each term divides out its own annotator's P_random, so that the product over all annotators can be
        taken once, outside the sum.
        """
        log_prior = self.reliability[labels.sources]  # (pairs,)
        losses = self.label_losses(self.bare(encoded).select(labels.rows), labels.tags)  # (pairs,)
        if labels.has_scopes:
            at_random = (math.log(self.num_tags) - labels.tags.logsumexp(2)).sum(1)  # (pairs,) -log P_random
        else:
            at_random = (labels.tags >= 0).sum(1) * math.log(self.num_tags)
        joint = _log_sum_by_row(log_prior - losses + at_random, labels.rows)
        return at_random.sum() + (_log_sum_by_row(log_prior, labels.rows) - joint).sum()
