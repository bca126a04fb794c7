"""Squared maximum mean discrepancy, in its biased estimate (Gretton et al. 2012).

    g = mean k(s, s') + mean k(t, t') - 2 mean k(s, t) = sum_ij w_i w_j k(z_i, z_j)
    k(x, y) = sum over sigma of exp(-||x - y||^2 / (2 sigma))

z is both sets together, and w is 1 / |S| on the source and -1 / |T| on the target. The sum and its
gradient are taken a block of pairs at a time, so memory grows with the tokens and not with the pairs.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any, Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.nn.regularizers import Regularizer
from overrides import overrides
from torch import Tensor

from allennlp_multisource.regularizers.base import AdaptiveLoss

RELEASE_SIGMAS = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 5, 10, 15, 20, 25, 30, 35, 100, 1e3, 1e4, 1e5, 1e6)
"""The kernels' widths in the code that AMTTL's authors released."""
BLOCK = 96
"""Pairs are taken from so many points by so many at a time."""
_LOWEST_EXPONENT = -60.0  # below it, exp gives subnormal numbers, which are slow


class _KernelSum(torch.autograd.Function):
    """The sum of w_i w_j k(z_i, z_j) over all pairs. `forward` also computes the gradient, block by block."""

    @staticmethod
    def forward(ctx: Any, points: Tensor, weights: Tensor, sigmas: Sequence[float]) -> Tensor:
        """Return the sum for `points` of shape (points, features), each with one of `weights`.

        The gradient with respect to the points is saved for `backward`, so that no block of pairs has to be
        kept.
        """
        # The narrowest kernel magnifies an error in a distance a million times, hence float64.
        exact = points.double()  # (points, features)
        rates = points.new_tensor([-0.5 / sigma for sigma in sigmas])  # (sigmas,)
        factors = torch.stack([torch.ones_like(rates), rates])  # (2, sigmas)
        norms = exact.square().sum(1)
        total, gradient = exact.new_zeros(()), torch.zeros_like(exact)
        blocks = [slice(start, start + BLOCK) for start in range(0, len(points), BLOCK)]
        for one, other in combinations_with_replacement(blocks, 2):
            squares = (norms[one, None] + norms[other] - 2 * exact[one] @ exact[other].T).clamp_(min=0)
            kernels = (rates[:, None] * squares.to(points.dtype).view(-1)).clamp_(min=_LOWEST_EXPONENT).exp_()
            pairs = weights[one, None] * weights[other] * (1 if one == other else 2)  # (block, block)
            values, slopes = (factors @ kernels).view(2, *squares.shape) * pairs  # k and dk / d||x - y||^2
            total += values.sum()
            gradient[one] += 2 * (slopes.sum(1)[:, None] * exact[one] - slopes @ exact[other])
            gradient[other] += 2 * (slopes.sum(0)[:, None] * exact[other] - slopes.T @ exact[one])
        ctx.save_for_backward(gradient.to(points.dtype))
        return total.clamp(min=0).to(points.dtype)

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Optional[Tensor], ...]:
        return ctx.saved_tensors[0] * scale, None, None


@Regularizer.register("mmd")
class MaximumMeanDiscrepancy(AdaptiveLoss):
    """Maximum mean discrepancy.

    It takes two domains' states, and gives the squared distance between their means in the space of a sum of
    Gaussian kernels (Gretton et al. 2012).

    # Parameters

    sigmas : the kernels' widths; by default those of AMTTL's code
    max_tokens : sample so many, since time grows with their square
    """

    def __init__(
        self, alpha: float = 0.5, sigmas: Optional[list[float]] = None, max_tokens: Optional[int] = None
    ) -> None:
        super().__init__(alpha)
        self.sigmas = list(RELEASE_SIGMAS) if sigmas is None else sigmas
        if min(self.sigmas, default=0) <= 0 or (max_tokens is not None and max_tokens < 1):
            raise ConfigurationError(
                f"mmd needs sigmas and max_tokens above 0, not {sigmas} and {max_tokens}"
            )
        self.max_tokens = max_tokens

    def _drawn(self, vectors: Tensor) -> Tensor:
        """Return the vectors, or a random `max_tokens` of them."""
        if self.max_tokens is None or len(vectors) <= self.max_tokens:
            return vectors
        return vectors.index_select(0, torch.randperm(len(vectors), device=vectors.device)[: self.max_tokens])

    @overrides
    def distance(self, source: Tensor, target: Tensor) -> Tensor:
        source, target = self._drawn(source), self._drawn(target)
        points = torch.cat([source, target])
        weights = points.new_full((len(points),), 1 / len(source), dtype=torch.float64)
        weights[len(source) :] = -1 / len(target)
        with torch.autocast(points.device.type, enabled=False):
            return _KernelSum.apply(points, weights, self.sigmas)
