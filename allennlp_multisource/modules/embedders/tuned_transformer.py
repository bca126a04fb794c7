"""A transformer as a token embedder that is trained along with the rest of the model."""

import logging
from collections.abc import Sequence
from typing import Any, Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.modules.token_embedders import TokenEmbedder
from overrides import overrides
from torch import Tensor
from torch.nn import functional

from allennlp_multisource.data.word_pieces import Frame, frame_of, token_types, word_pieces
from allennlp_multisource.modules.dropout import Dropout
from allennlp_multisource.modules.embedders.packed_layers import Layer, Packing, layers_of
from allennlp_multisource.modules.embedders.pretrained import check_unchanged, checksum_of, load_transformer
from allennlp_multisource.modules.embedders.tuning_cost import Size, duration, operations_a_second
from allennlp_multisource.modules.precision import has_bfloat16, in_bfloat16
from allennlp_multisource.runtime.windows import windows

logger = logging.getLogger(__name__)

MOST_NUMBERS_TO_REMEMBER = 400_000_000
"""Of the frozen layers' outputs, at two bytes each."""


def _freeze_below(transformer: Any, top: int) -> Tensor:
    """Freeze all but a transformer's `top` layers, and return a checksum of the frozen weights.

    They become buffers that are not saved, so that neither the optimiser nor a checkpoint holds them.
    """
    depth = transformer.config.num_hidden_layers
    stacks = [
        each for each in transformer.modules() if isinstance(each, torch.nn.ModuleList) and len(each) == depth
    ]
    if top == depth and not stacks:  # as in ALBERT, whose layers are one: all of it is trained
        return checksum_of([])
    if not (stacks and 1 <= top <= depth):
        remedy = (
            f"from 1 to {depth}, or null for all" if stacks else "null, since its layers cannot be told apart"
        )
        raise ConfigurationError(f"{transformer.name_or_path}: `top_layers` is {remedy}, and not {top}.")
    trained, frozen = set(stacks[0][-top:].modules()), []
    for module in set(transformer.modules()) - trained:
        for name, weight in list(module.named_parameters(recurse=False)):
            delattr(module, name)
            module.register_buffer(name, weight.detach(), persistent=False)
            frozen.append(weight)
    return checksum_of(frozen)


@TokenEmbedder.register("tuned_transformer")
class TunedTransformer(TokenEmbedder):
    """Word vectors from a pretrained transformer that is fine-tuned, for the `frozen_transformer` indexer.

    A word's vector is the mean of its pieces in the last layer. Text of any length is read in overlapping
    windows. The archive holds the weights that are trained, and the others are loaded by `model_name`.

    # Parameters

    model_name : a folder, or a model on the Hugging Face hub, perhaps as `name@revision`
    top_layers : how many layers to train; unset, every weight
    bfloat16 : multiply in it when training on a CPU; by default if the processor has it
    """

    def __init__(
        self, model_name: str, top_layers: Optional[int] = None, bfloat16: Optional[bool] = None
    ) -> None:
        super().__init__()
        self.model_name = model_name
        self.top_layers = top_layers
        self.bfloat16 = has_bfloat16() if bfloat16 is None else bfloat16
        self.transformer = load_transformer(model_name)
        self.dropout = Dropout(0.1)
        self._remembered: dict[tuple[int, ...], Tensor] = {}
        self._room = MOST_NUMBERS_TO_REMEMBER
        if top_layers is not None:
            self.register_buffer("checksum", _freeze_below(self.transformer, top_layers))

    def migrate(self, state_dict: dict[str, Tensor], prefix: str) -> None:
        """Refuse another transformer, and take weights that another version of `transformers` saved.

        Its older versions save the constant `position_ids` with the weights, and its newer ones do not.
        """
        positions, own = f"{prefix}transformer.embeddings.position_ids", self.state_dict(prefix=prefix)
        state_dict.pop(positions, None)
        if positions in own:
            state_dict[positions] = own[positions]
        if f"{prefix}checksum" in state_dict:
            check_unchanged(self.model_name, state_dict[f"{prefix}checksum"], self.checksum)

    @property
    def _frame(self) -> Frame:
        return frame_of(self.model_name)

    @overrides
    def get_output_dim(self) -> int:
        return self.transformer.config.hidden_size

    def prepare(self, sentences: Sequence[Sequence[str]]) -> None:
        """Tell the user about how long an epoch on these sentences will take."""
        size = Size(self.transformer.config.num_hidden_layers, self.get_output_dim())
        operations = size.operations(list(map(len, sentences)), self.top_layers, epochs=1)
        seconds = operations / operations_a_second(self.transformer.device)
        logger.info("Fine-tuning %s should take %s an epoch", self.model_name, duration(seconds))

    def states(self, transformer: Any, ids: Tensor, mask: Tensor) -> Tensor:
        """Return the last layer for pieces between their special tokens: (windows, length, dim)."""
        return transformer(input_ids=ids, attention_mask=mask.long(), **self._types(ids)).last_hidden_state

    def _types(self, ids: Tensor) -> dict[str, Tensor]:
        """Return the argument that marks the second text of a pair, if the transformer takes one."""
        return token_types(self.model_name, self.transformer.config, ids)

    def forward(self, piece_ids: Tensor, piece_counts: Tensor, mask: Tensor) -> Tensor:
        """Return each word's vector, of shape (batch, length, dim).

        `piece_ids` has each sentence's pieces, and `piece_counts` how many of them each word has. A long
        sentence is read in overlapping windows, and each piece's state is taken from one of them.
        """
        frame, longest = self._frame, word_pieces(self.model_name).size
        parts = [
            (own[window], kept)
            for own, size in zip(piece_ids.tolist(), piece_counts.sum(1).tolist(), strict=True)
            for window, kept in windows(size, longest)
        ]
        ids, present = frame.batch([pieces for pieces, _ in parts], mask.device)  # (windows, longest)
        present = present.bool()
        places = torch.arange(ids.shape[1], device=ids.device)
        edges = ids.new_tensor([[kept.start, kept.stop] for _, kept in parts]) + len(frame.before)
        is_kept = (edges[:, :1] <= places) & (places < edges[:, 1:])
        with in_bfloat16(self.bfloat16 and self.training):
            if layers := layers_of(self.transformer):
                states = self._packed_states(layers, ids, present).float()
            else:
                states = self.states(self.transformer, ids, present).float()[present]
        counts = piece_counts.view(-1)  # a word of padding has no pieces, and gets zeros
        pieces = is_kept[present].nonzero()[:, 0]
        words = functional.embedding_bag(pieces, states, counts.cumsum(0) - counts, mode="mean")
        return words.view(*mask.shape, -1)  # (batch, length, width)

    def _packed_states(self, layers: list[Layer], ids: Tensor, present: Tensor) -> Tensor:
        """Return the last layer's states of the pieces that are `present`, of shape (pieces, width)."""
        packing = Packing(present, self.transformer.config.num_attention_heads)
        if self.top_layers is None or not self.training:
            embedded = self.transformer.embeddings(ids, **self._types(ids))
            return packing.run(layers, embedded[present], self.dropout)
        below = self._frozen_states(layers[: -self.top_layers], ids, present)
        return packing.run(layers[-self.top_layers :], self.dropout(below), self.dropout)

    @torch.no_grad()
    def _frozen_states(self, layers: list[Layer], ids: Tensor, present: Tensor) -> Tensor:
        """Return the states under the trained layers, of shape (pieces, width).

        They are the same in every epoch, so they are remembered by window, as far as there is room.
        """
        sizes = present.sum(1)
        texts = [tuple(row[:size]) for row, size in zip(ids.tolist(), sizes.tolist(), strict=True)]
        found = {text: self._remembered[text] for text in texts if text in self._remembered}
        if new := [row for row, text in enumerate(texts) if text not in found]:
            embedded = self.transformer.embeddings.eval()(ids[new], **self._types(ids[new]))[present[new]]
            packing = Packing(present[new], self.transformer.config.num_attention_heads)
            states = packing.run(layers, embedded).to("cpu", torch.float16)
            found.update(zip((texts[row] for row in new), states.split(sizes[new].tolist()), strict=True))
            if states.numel() <= self._room:
                self._remembered |= found
                self._room -= states.numel()
        return torch.cat([found[text].float() for text in texts]).to(ids.device)
