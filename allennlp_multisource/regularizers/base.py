"""AMTTL's adaptive loss, alpha * g(source states, target states), as an AllenNLP `Regularizer`."""

from typing import Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.nn.regularizers import Regularizer
from overrides import overrides
from torch import Tensor

MISPLACED = (
    "'kl', 'mmd' and 'cmd' compare two domains' hidden states, and `model.regularizer` penalises weights. "
    "Move it to `model.adaptive_loss` of the model 'amttl', or to that of the source model 'amttl', as in "
    "adaptive_loss: {type: 'cmd', alpha: 0.5}."
)


class AdaptiveLoss(Regularizer):
    """A distance between two domains' states, as a loss. A subclass defines `distance`.

    # Parameters

    alpha : the weight of this loss
    """

    def __init__(self, alpha: float = 0.5) -> None:
        if not alpha >= 0:
            raise ConfigurationError(f"alpha is the weight of a loss, so it is at least 0, not {alpha}")
        self.alpha = alpha

    def distance(self, source: Tensor, target: Tensor) -> Tensor:
        """Return g for two sets of vectors, each of shape (vectors, features) and neither of them empty."""
        raise NotImplementedError

    @overrides(check_signature=False)
    def __call__(
        self,
        source: Tensor,
        target: Optional[Tensor] = None,
        source_mask: Optional[Tensor] = None,
        target_mask: Optional[Tensor] = None,
    ) -> Tensor:
        """Return alpha times the distance, or 0 if either domain has no states.

        States have the shape (..., features). A mask has the shape (...), and is false at padding.
        """
        if target is None:  # AllenNLP's applicator passes one weight
            raise ConfigurationError(MISPLACED)
        source, target = _vectors(source, source_mask), _vectors(target, target_mask)
        if not len(source) or not len(target):
            return 0 * (source.sum() + target.sum())
        return self.alpha * self.distance(source, target)


def _vectors(states: Tensor, mask: Optional[Tensor]) -> Tensor:
    """Return the states that are not padding, of shape (vectors, features), in at least float32."""
    vectors = states.reshape(-1, states.shape[-1])
    if mask is not None:
        vectors = vectors.index_select(0, mask.reshape(-1).nonzero().squeeze(1))
    return vectors.to(torch.promote_types(vectors.dtype, torch.float32))
