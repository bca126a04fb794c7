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

from allennlp_multisource.data.word_pieces import Frame, downloading, frame_of, load_tokenizer, window_of
from allennlp_multisource.errors import InputError
from allennlp_multisource.modules.embedders.tuning_cost import duration, epoch_seconds
from allennlp_multisource.modules.precision import has_bfloat16, in_bfloat16
from allennlp_multisource.runtime.windows import windows

logger = logging.getLogger(__name__)


def _freeze_below(transformer: Any, top: int) -> Tensor:
    """Make buffers of the other weights, which no optimiser or checkpoint sees. Returns their checksum."""
    depth = transformer.config.num_hidden_layers
    stacks = [
        each for each in transformer.modules() if isinstance(each, torch.nn.ModuleList) and len(each) == depth
    ]
    if not (stacks and 1 <= top <= depth):
        remedy = (
            f"from 1 to {depth}, or null for all" if stacks else "null, since its layers cannot be told apart"
        )
        raise ConfigurationError(f"{transformer.name_or_path}: `top_layers` is {remedy}, and not {top}.")
    trained, checksum = set(stacks[0][-top:].modules()), 0.0
    for module in set(transformer.modules()) - trained:
        for name, weight in list(module.named_parameters(recurse=False)):
            delattr(module, name)
            module.register_buffer(name, weight.detach(), persistent=False)
            checksum += weight.detach().abs().sum(-1).double().sum().item()
    return torch.tensor(checksum, dtype=torch.float64)


@TokenEmbedder.register("tuned_transformer")
class TunedTransformer(TokenEmbedder):
    """Word vectors from a pretrained transformer that is fine-tuned, for the `frozen_transformer` indexer.

    A word's vector is the mean of its pieces in the last layer. Text of any length is read in overlapping
    windows. The archive holds the weights that are trained, and the others are loaded by `model_name`.

    # Parameters

    model_name : a model on the Hugging Face hub, or a folder
    top_layers : how many layers to train; unset, every weight
    bfloat16 : multiply in it when training on a CPU; by default if the processor has it
    """

    def __init__(
        self, model_name: str, top_layers: Optional[int] = None, bfloat16: Optional[bool] = None
    ) -> None:
        from transformers import AutoModel

        super().__init__()
        self.model_name = model_name
        self.top_layers = top_layers
        self.bfloat16 = has_bfloat16() if bfloat16 is None else bfloat16
        with downloading(model_name):
            self.transformer = AutoModel.from_pretrained(model_name, trust_remote_code=False).float()
        self.transformer.pooler = None  # nothing reads it, and some models come without its weights
        self.layers = [self.transformer.config.num_hidden_layers]
        self.window = window_of(model_name, self.transformer.config)
        if top_layers is not None:
            self.register_buffer("checksum", _freeze_below(self.transformer, top_layers))

    def migrate(self, state_dict: dict[str, Tensor], prefix: str) -> None:
        """Trained layers are of no use on top of other frozen ones than they were trained with."""
        stored = state_dict.get(f"{prefix}checksum")
        if stored is not None and not torch.allclose(stored.cpu(), self.checksum.cpu(), rtol=1e-6):
            raise InputError(
                f"{self.model_name} is no longer the transformer that this model was trained on. "
                "Restore the earlier one, or train again."
            )

    @property
    def _frame(self) -> Frame:
        return frame_of(self.model_name)

    @overrides
    def get_output_dim(self) -> int:
        return self.transformer.config.hidden_size

    def prepare(self, sentences: Sequence[Sequence[str]]) -> None:
        sizes = self.top_layers, self.layers[0], self.get_output_dim()
        seconds = epoch_seconds(list(map(len, sentences)), self.transformer.device, *sizes)
        logger.info("Fine-tuning %s should take %s an epoch", self.model_name, duration(seconds))

    def states(self, transformer: Any, ids: Tensor, mask: Tensor) -> Tensor:
        """Of framed pieces, of shape (windows, length, dim)."""
        return transformer(input_ids=ids, attention_mask=mask).last_hidden_state

    def forward(self, piece_ids: Tensor, piece_counts: Tensor, mask: Tensor) -> Tensor:
        frame, device = self._frame, mask.device
        parts = [
            (torch.tensor(frame.around(ids[window])), kept)
            for ids, size in zip(piece_ids.tolist(), piece_counts.sum(1).tolist(), strict=True)
            for window, kept in windows(size, self.window)
        ]
        framed, padding = [each for each, _ in parts], load_tokenizer(self.model_name).pad_token_id or 0
        ids = torch.nn.utils.rnn.pad_sequence(framed, True, padding).to(device)  # (windows, longest)
        places = torch.arange(ids.shape[1], device=device)
        present = places < ids.new_tensor(list(map(len, framed)))[:, None]
        edges = ids.new_tensor([[kept.start, kept.stop] for _, kept in parts]) + len(frame.before)
        is_kept = (edges[:, :1] <= places) & (places < edges[:, 1:])
        with in_bfloat16(self.bfloat16 and self.training):
            states = self.states(self.transformer, ids, present).float()
        counts = piece_counts.view(-1)  # a word of padding has no pieces, and gets zeros
        pieces = is_kept.view(-1).nonzero()[:, 0]
        words = functional.embedding_bag(pieces, states.flatten(0, 1), counts.cumsum(0) - counts, mode="mean")
        return words.view(*mask.shape, -1)  # (batch, length, width)
