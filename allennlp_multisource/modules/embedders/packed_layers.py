"""BERT's layers, run on pieces that lie end to end, so that no weight is multiplied with padding.

Sentences of equal length in words still differ in pieces, so about a quarter of a padded batch is padding.
Only attention needs to know where a text ends, and it alone sees a padded copy.
"""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, Optional

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from allennlp_multisource.modules.precision import in_bfloat16, is_in_bfloat16

MOST_PIECES_TO_KEEP = 2048
"""A larger batch computes each layer again for the gradient, which bounds its memory."""
_ROWS_A_STEP = 32
"""In bfloat16 the number of rows is rounded up to this, since a CPU compiles a kernel for each shape."""
_LIKE_BERT = (
    "encoder.layer",
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "intermediate.intermediate_act_fn", "output.dense", "output.LayerNorm"),
)
_DISTILBERT = (
    "transformer.layer",
    *("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    *("attention.out_lin", "sa_layer_norm"),
    *("ffn.lin1", "ffn.activation", "ffn.lin2", "output_layer_norm"),
)
_NAMES = dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert"], _LIKE_BERT) | {
    "distilbert": _DISTILBERT
}
"""By kind of model: where its layers are, and then what it calls each part of a `Layer`."""

Module = Callable[[Tensor], Tensor]


class Layer(NamedTuple):
    """The parts of one transformer layer, in the order in which they run."""

    query: Module
    key: Module
    value: Module
    after_attention: Module
    first_norm: Module
    widen: Module
    activation: Module
    narrow: Module
    second_norm: Module


def layers_of(transformer: Any) -> Optional[list[Layer]]:
    """Return the layers of a transformer that is built as BERT is, and else, or before torch 2, `None`."""
    config = transformer.config
    has_positions = getattr(config, "position_embedding_type", "absolute") == "absolute"
    is_supported = config.model_type in _NAMES and has_positions and not config.is_decoder
    if not (is_supported and hasattr(functional, "scaled_dot_product_attention")):
        return None
    stack, *parts = _NAMES[config.model_type]
    return [Layer(*attrgetter(*parts)(layer)) for layer in attrgetter(stack)(transformer)]


class Packing:
    """Runs layers on one batch.

    `present` has the shape (windows, longest), and marks where the pieces would lie in a padded batch.
    """

    def __init__(self, present: Tensor, heads: int) -> None:
        self.present, self.heads = present, heads
        self.piece_at = present.view(-1).cumsum(0) - 1  # padding repeats the piece before it, and is masked
        self.pieces = int(present.sum())
        self.spare_rows = -self.pieces % _ROWS_A_STEP if is_in_bfloat16() else 0
        self.place_of = self._rounded_up(present.view(-1).nonzero())[:, 0]

    def _rounded_up(self, rows: Tensor) -> Tensor:
        """Return the rows with `spare_rows` of zeros after them."""
        return functional.pad(rows, (0, 0, 0, self.spare_rows))

    def run(self, layers: Sequence[Layer], states: Tensor, dropout: Module = torch.nn.Identity()) -> Tensor:  # noqa: B008
        """Pass `states` of shape (pieces, width) through `layers`."""
        states = self._rounded_up(states)
        for layer in layers:
            if torch.is_grad_enabled() and len(states) > MOST_PIECES_TO_KEEP:
                states = checkpoint(self._run_layer, layer, states, dropout, use_reentrant=False)
            else:
                states = self._run_layer(layer, states, dropout)
        return states[: self.pieces]

    def _run_layer(self, layer: Layer, states: Tensor, dropout: Module) -> Tensor:
        """Apply attention and then the feed-forward block, each with its residual connection and norm.

        `states` has a row for each piece, before and after. Queries, keys and values are padded for
        attention, and its output is packed again.
        """
        query, key, value = (self._padded(each(states)) for each in (layer.query, layer.key, layer.value))
        with in_bfloat16(False):  # in which a CPU is several times slower at the gradient of attention
            attended = functional.scaled_dot_product_attention(query, key, value, self.present[:, None, None])
        attended = attended.transpose(1, 2).reshape(self.present.numel(), -1).index_select(0, self.place_of)
        states = layer.first_norm(states + dropout(layer.after_attention(attended)))
        return layer.second_norm(states + dropout(layer.narrow(layer.activation(layer.widen(states)))))

    def _padded(self, states: Tensor) -> Tensor:
        """Return packed states as attention takes them: (windows, heads, longest, a head's width)."""
        rows = states.index_select(0, self.piece_at).float()
        return rows.view(*self.present.shape, self.heads, -1).transpose(1, 2)
