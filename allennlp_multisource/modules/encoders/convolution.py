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
    """Convolutions over a few neighbours, faster than an LSTM.

    Each layer after the first is added to its input. Outputs at padding are unspecified.

    # Parameters

    input_size : the width of a token's vector, which the model supplies
    hidden_size : units in each layer
    num_layers : how many convolutions are stacked
    reach : neighbours that a layer reads on each side
    """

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
        """Return a state for each token, given vectors of shape (batch, length, input_size)."""
        states = self._convolve(self.layers[0], inputs, mask)
        for layer in self.layers[1:]:
            states = states + self._convolve(layer, states, mask)
        return states  # (batch, length, hidden_size)

    def _convolve(self, layer: torch.nn.Linear, inputs: Tensor, mask: Optional[Tensor]) -> Tensor:
        """Apply one layer, whose weights are those of a linear map over a word and its neighbours."""
        if mask is not None:
            inputs = inputs * mask[:, :, None].to(inputs.dtype)
        # Images one pixel high with their channels last: torch convolves those without copying them.
        images = inputs[:, None].permute(0, 3, 1, 2)  # (batch, width, 1, length)
        filters = layer.weight.view(layer.out_features, 1, -1, inputs.shape[2]).permute(0, 3, 1, 2)
        total = torch.nn.functional.conv2d(images, filters, layer.bias, padding=(0, self.reach))
        return total.relu_().permute(0, 2, 3, 1)[:, 0]  # (batch, length, hidden_size)
