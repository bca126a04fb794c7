"""An encoder that reads a few neighbours on each side, several times faster than an LSTM.

h_t = relu(b + sum_(k = -reach..reach) W_k x_(t + k)),  with x = 0 outside the sentence
"""

from itertools import pairwise
from typing import Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.modules import Seq2SeqEncoder
from overrides import overrides
from torch import Tensor


@Seq2SeqEncoder.register("window_convolution")
class WindowConvolution(Seq2SeqEncoder):
    """Each layer after the first is added to its input. Outputs at padding are unspecified."""

    def __init__(self, input_size: int, hidden_size: int, num_layers: int = 1, reach: int = 1) -> None:
        super().__init__()
        if min(hidden_size, num_layers, reach + 1) < 1:
            raise ConfigurationError("window_convolution needs hidden_size, num_layers >= 1 and reach >= 0")
        self.reach = reach
        self.layers = torch.nn.ModuleList(
            torch.nn.Linear((2 * reach + 1) * inner, outer)
            for inner, outer in pairwise([input_size, *[hidden_size] * num_layers])
        )

    @overrides
    def get_input_dim(self) -> int:
        return self.layers[0].in_features // (2 * self.reach + 1)

    @overrides
    def get_output_dim(self) -> int:
        return self.layers[0].out_features

    @overrides
    def is_bidirectional(self) -> bool:
        return True

    def forward(self, inputs: Tensor, mask: Optional[Tensor] = None) -> Tensor:
        states = self._convolve(self.layers[0], inputs, mask)
        for layer in self.layers[1:]:
            states = states + self._convolve(layer, states, mask)
        return states  # (batch, length, hidden_size)

    def _convolve(self, layer: torch.nn.Linear, inputs: Tensor, mask: Optional[Tensor]) -> Tensor:
        batch, length, width = inputs.shape
        span = length + 2 * self.reach
        # The sentences lie end to end with zeros between them, so that a shift is a slice and no copy.
        line = inputs.new_zeros(batch * span + 2 * self.reach, width)
        own = line[: batch * span].view(batch, span, width)[:, self.reach : self.reach + length]
        own.copy_(inputs)
        if mask is not None:
            own.mul_(mask[:, :, None].to(inputs.dtype))
        first, *others = layer.weight.split(width, 1)
        total = torch.addmm(layer.bias, line[: batch * span], first.T)  # (batch * span, hidden_size)
        for shift, weight in enumerate(others, 1):
            total.addmm_(line[shift : shift + batch * span].to(total.dtype), weight.T.to(total.dtype))
        return total.relu_().view(batch, span, -1)[:, :length]
