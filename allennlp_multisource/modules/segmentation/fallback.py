"""Mixing in the sources' output layers, for text that is nothing like a segmenter's target domain.

A few hundred sentences teach a model patterns that hold in their own domain alone. The sources' output layers
have seen far more kinds of text, and follow the word lists more closely. So the scores of a sentence are

    s_t = w s_t(target) + (1 - w) mean of s_t(source),    w = sigmoid(v . mean of h_t + b)

where v and b learn to tell the target's sentences from the sources'.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


class Fallback(torch.nn.Module):
    """Mixes the target's scores with the sources', by how much a sentence looks like the target's."""

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self.familiarity = torch.nn.Linear(input_dim, 1)

    def _logits(self, states: Tensor, mask: Tensor) -> Tensor:
        """Return the logit of each sentence's being the target's, from the mean of its states."""
        shares = mask.to(states.dtype)[:, None]  # (batch, 1, length)
        return self.familiarity((shares @ states)[:, 0] / shares.sum(2))[:, 0]  # (batch,)

    def loss(self, states: Tensor, mask: Tensor, is_target: Tensor) -> Tensor:
        """Return the cross-entropy of telling the target's sentences from the sources'. Each side is half."""
        logits = self._logits(states, mask)
        sides = functional.softplus(-logits[is_target]), functional.softplus(logits[~is_target])
        return sum(side.sum() / max(len(side), 1) for side in sides) / 2

    def forward(self, states: Tensor, mask: Tensor, outputs: Sequence[torch.nn.Linear]) -> Tensor:
        """Return the mixed scores, of shape (batch, length, tags). `outputs` has the target's layer first.

        The layers are mixed before they are applied, so that the states are read only once.
        """
        share = self._logits(states, mask).sigmoid()[:, None]  # (batch, 1)
        sources = len(outputs) - 1
        shares = torch.cat([share] + [(1 - share) / sources] * sources, 1)  # (batch, domains)
        weights = shares @ torch.stack([layer.weight.T.flatten() for layer in outputs])
        biases = shares @ torch.stack([layer.bias for layer in outputs])
        return states @ weights.view(-1, outputs[0].in_features, outputs[0].out_features) + biases[:, None]
