"""Central moment discrepancy (Zellinger et al. 2017).

    g = ||E s - E t|| / w + sum_(k = 2..K) ||E (s - E s)^k - E (t - E t)^k|| / w^k

Powers are taken feature by feature, and w is the width of the interval that the features lie in.
"""

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.nn.regularizers import Regularizer
from overrides import overrides
from torch import Tensor

from allennlp_multisource.regularizers.base import AdaptiveLoss


@Regularizer.register("cmd")
class CentralMomentDiscrepancy(AdaptiveLoss):
    """Central moment discrepancy.

    It takes two domains' states, and gives how far apart their means and higher moments are (Zellinger et al.
    2017).

    >>> states = torch.tensor([[0.0], [1.0]])
    >>> float(CentralMomentDiscrepancy(alpha=1)(states, states + 2))  # only the means differ
    2.0

    # Parameters

    moments : how many moments are compared
    interval : the width of the features' range; 1 in AMTTL's code
    """

    def __init__(self, alpha: float = 0.5, moments: int = 5, interval: float = 1.0) -> None:
        super().__init__(alpha)
        if moments < 1 or not interval > 0:
            raise ConfigurationError(f"cmd needs moments and interval above 0, not {moments} and {interval}")
        self.moments = moments
        self.interval = interval

    def _moments(self, vectors: Tensor) -> Tensor:
        """Return each feature's mean, and then its central moments from the second on."""
        vectors = vectors / self.interval
        moments = [vectors.mean(0)]
        power = centred = vectors - moments[0]
        for _ in range(1, self.moments):
            power = power * centred
            moments.append(power.mean(0))
        return torch.stack(moments)  # (moments, features)

    @overrides
    def distance(self, source: Tensor, target: Tensor) -> Tensor:
        # torch takes the norm's gradient at 0 to be 0, where a square root's would be infinite.
        return torch.linalg.vector_norm(self._moments(source) - self._moments(target), dim=1).sum()
