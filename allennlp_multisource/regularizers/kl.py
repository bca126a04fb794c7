"""Symmetric Kullback-Leibler divergence between two sets of vectors.

    p = mean over source tokens of softmax(h)        q = the same for the target
    g = KL(p || q) + KL(q || p) = sum_j (p_j - q_j) (log p_j - log q_j)

The paper does not say how vectors become distributions. This is its released code's way.
"""

import math

from allennlp.nn.regularizers import Regularizer
from overrides import overrides
from torch import Tensor

from allennlp_multisource.regularizers.base import AdaptiveLoss


def _log_mean_softmax(vectors: Tensor) -> Tensor:
    """Return the logarithm of the vectors' mean softmax, which is a distribution over the features."""
    return vectors.log_softmax(1).logsumexp(0) - math.log(len(vectors))  # (features,)


@Regularizer.register("kl")
class KlDivergence(AdaptiveLoss):
    """Symmetric Kullback-Leibler divergence.

    It takes two domains' states, makes a distribution of each set by a softmax, and gives the divergence in
    both directions, as the code of Xing, Zhu and Zhang (2018) does.

    >>> import torch
    >>> float(KlDivergence()(torch.eye(2), torch.eye(2)))
    0.0
    """

    @overrides
    def distance(self, source: Tensor, target: Tensor) -> Tensor:
        log_p, log_q = _log_mean_softmax(source), _log_mean_softmax(target)
        return ((log_p.exp() - log_q.exp()) * (log_p - log_q)).sum()
