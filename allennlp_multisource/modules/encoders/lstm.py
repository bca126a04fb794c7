"""A bidirectional LSTM that is exact on padded batches."""

from collections.abc import Callable
from typing import Optional

import torch
from allennlp.modules import Seq2SeqEncoder
from overrides import overrides
from torch import Tensor
from torch.nn import functional

from allennlp_multisource.kernels.lstm import step
from allennlp_multisource.modules.precision import has_bfloat16, in_bfloat16


def _product_with(weights: Tensor) -> Callable[[Tensor], Tensor]:
    """Return a function from `inputs` to `inputs @ weights.T`, by the faster of torch's two libraries.

    A processor with bfloat16 also has AVX-512. oneDNN uses that, where torch's default does not on AMD's.
    """
    if has_bfloat16():
        converted = weights.to_mkldnn()
        return lambda inputs: functional.linear(inputs.to_mkldnn(), converted).to_dense()
    return lambda inputs: functional.linear(inputs, weights)


@Seq2SeqEncoder.register("bilstm")
class BiLstm(Seq2SeqEncoder):
    """A bidirectional LSTM of one layer.

    Outputs at padding are 0.

    # Parameters

    input_size : the width of a token's vector, which the model supplies
    hidden_size : units in each direction
    projection_size : map to this width first, which makes wide inputs cheap
    bfloat16 : multiply in it when training on a processor that has it
    """

    def __init__(
        self, input_size: int, hidden_size: int, projection_size: Optional[int] = None, bfloat16: bool = False
    ) -> None:
        super().__init__()
        self.input_size = input_size
        self.bfloat16 = bfloat16 and has_bfloat16()
        self.projection = (
            torch.nn.Linear(input_size, projection_size) if projection_size else torch.nn.Identity()
        )
        self.directions = torch.nn.ModuleList(
            torch.nn.LSTM(projection_size or input_size, hidden_size, batch_first=True) for _ in range(2)
        )
        for lstm in self.directions:
            torch.nn.init.xavier_uniform_(lstm.weight_ih_l0)
            torch.nn.init.xavier_uniform_(lstm.weight_hh_l0)
            torch.nn.init.zeros_(lstm.bias_hh_l0)
            torch.nn.init.zeros_(lstm.bias_ih_l0)
            torch.nn.init.ones_(lstm.bias_ih_l0[hidden_size : 2 * hidden_size])  # the forget gate

    @overrides
    def get_input_dim(self) -> int:
        return self.input_size

    @overrides
    def get_output_dim(self) -> int:
        return 2 * self.directions[0].hidden_size

    @overrides
    def is_bidirectional(self) -> bool:
        return True

    def forward(self, inputs: Tensor, mask: Optional[Tensor] = None) -> Tensor:
        """Return the states (batch, length, 2 * hidden_size). Padding must come at the end of each row."""
        batch, length, _ = inputs.shape
        lengths = torch.full((batch,), length, device=inputs.device) if mask is None else mask.sum(1)
        with in_bfloat16(self.bfloat16 and self.training):
            return self.with_torch(self.projection(inputs), lengths[:, None]).to(inputs.dtype)

    def gate_inputs(self, inputs: Tensor) -> Tensor:
        """Return what each word adds to the gates, of shape (1, words, directions * gates' units).

        `inputs` has the shape (1, words, width). The result does not depend on a word's neighbours, so
        prediction computes it once for each distinct word.
        """
        weights = torch.cat([lstm.weight_ih_l0 for lstm in self.directions])
        biases = torch.cat([lstm.bias_ih_l0 + lstm.bias_hh_l0 for lstm in self.directions])
        inputs = self.projection(inputs)
        if torch.jit.is_tracing():
            return functional.linear(inputs, weights, biases)
        return _product_with(weights)(inputs).add_(biases)

    def from_table(self, table: Tensor, words: Tensor) -> Tensor:
        """Return what `forward` would, from `gate_inputs` as a `WordTable` holds them. It has no gradient.

        `words` has the shape (batch, length). Rows `2 * word` and `2 * word + 1` of `table` hold what that
        word gives to the gates of the forward and of the backward direction. So each step multiplies only the
        previous state.
        """
        (batch, length), size = words.shape, self.directions[0].hidden_size
        states = table.new_empty(batch, length, 2, size)
        for backward, lstm in enumerate(self.directions):
            rows = (2 * words.T + backward).contiguous()  # (length, batch)
            recurrent = _product_with(lstm.weight_hh_l0)
            cell, state = table.new_zeros(2, batch, size)
            for count, place in enumerate(reversed(range(length)) if backward else range(length)):
                gates = recurrent(state) if count else table.new_zeros(batch, 4 * size)
                step(table.numpy(), rows[place].numpy(), gates.numpy(), cell.numpy(), state.numpy())
                states.numpy()[:, place, backward] = state.numpy()
        return states.flatten(2)

    def with_torch(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Return both directions' states, from two padded one-way LSTMs. `lengths` has the shape (batch, 1).

        A CPU runs those far faster than one packed LSTM. For the backward one, each row is mirrored within
        its length, so that padding comes last in both.
        """
        batch, length, _ = inputs.shape
        positions = torch.arange(length, device=inputs.device).expand(batch, length)
        present = positions < lengths  # (batch, length)
        mirrored = torch.where(present, lengths - 1 - positions, positions)
        order = (mirrored + torch.arange(batch, device=inputs.device)[:, None] * length).view(-1)

        def mirror(states: Tensor) -> Tensor:
            return states.reshape(batch * length, -1).index_select(0, order).view(batch, length, -1)

        ahead, behind = self.directions
        return torch.cat([ahead(inputs)[0], mirror(behind(mirror(inputs))[0])], 2) * present[:, :, None]
