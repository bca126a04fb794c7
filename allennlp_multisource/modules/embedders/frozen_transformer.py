"""A transformer as a token embedder that is never trained, so that each sentence is encoded once."""

import functools
import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.modules.token_embedders import TokenEmbedder
from overrides import overrides
from torch import Tensor

from allennlp_multisource.data.word_pieces import (
    Frame,
    frame_of,
    load_config,
    token_types,
    word_pieces,
)
from allennlp_multisource.files import cache_folder
from allennlp_multisource.modules.embedders.pretrained import (
    check_unchanged,
    checksum_of,
    load_transformer,
)
from allennlp_multisource.modules.embedders.vector_cache import VectorCache
from allennlp_multisource.runtime.pieces import halved, word_vectors

logger = logging.getLogger(__name__)


@functools.lru_cache(maxsize=2)
def _load_transformer(model_name: str, files: str, depth: int, device: torch.device) -> Any:
    """Return a transformer without its layers above `depth`, which every embedder of a process shares.

    `files` is a fingerprint, and only part of the cache's key: a folder that has changed is loaded again.
    """
    # Loading draws random numbers, and whether it happens depends on what is in the cache.
    with torch.random.fork_rng(devices=[]):
        model = load_transformer(model_name)
    for stack in (getattr(model, name, None) for name in ("encoder", "transformer")):
        if stack is not None and hasattr(stack, "layer"):
            stack.layer = stack.layer[: max(depth, 1)]  # layers above the last one wanted are not run
    return model.eval().requires_grad_(False).to(device)


@TokenEmbedder.register("frozen_transformer")
class FrozenTransformer(TokenEmbedder):
    """Word vectors from a pretrained transformer that is not trained.

    A word's vector is the mean over its pieces and over `layers`. Text of any length is read in
    overlapping windows. Vectors are cached as float16. The transformer's weights are not in the
    archive: they are loaded by `model_name`, and refused if they are not those of training.

    # Parameters

    model_name : a folder, or a model on the Hugging Face hub, perhaps as `name@revision`
    layers : layers to average; 0 is the embeddings, unset the last
    memory_mb, disk_mb : the most that the cache of vectors may take
    """

    def __init__(
        self,
        model_name: str,
        layers: Optional[list[int]] = None,
        memory_mb: float = 512,
        disk_mb: float = 4096,
    ) -> None:
        super().__init__()
        self.model_name = model_name
        self._config = load_config(model_name)
        depth = self._config.num_hidden_layers
        self.layers = [depth] if layers is None else layers
        if not self.layers or not all(0 <= layer <= depth for layer in self.layers):
            raise ConfigurationError(f"{model_name} has layers 0 to {depth}, so {layers} cannot be chosen")
        self.cache = VectorCache(cache_folder() / "vectors" / self._fingerprint(), memory_mb, disk_mb)
        self.register_buffer("checksum", torch.zeros((), dtype=torch.float64))
        """Of the transformer's weights in training. It is 0 in archives of formats 1 and 2."""
        self.register_buffer("ends_in_output", torch.tensor(True))
        """The last layer is the transformer's output, which in ModernBERT is normalised once more."""
        if frame_of(model_name) != frame_of(model_name, encoded=False):
            # Release 0.1.0 gave this transformer no special tokens, and its models must go on without.
            self.register_buffer("framed", torch.tensor(True))

    def migrate(self, state_dict: dict[str, Tensor], prefix: str) -> None:
        """Refuse another transformer. Earlier formats go on getting the vectors that they learned from."""
        state_dict.setdefault(f"{prefix}ends_in_output", torch.tensor(False))
        stored = state_dict.setdefault(f"{prefix}checksum", torch.zeros_like(self.checksum))
        if stored and stored != self.checksum.to(stored.device):
            check_unchanged(self.model_name, stored, self._checksum())
        if hasattr(self, "framed") and not state_dict.setdefault(f"{prefix}framed", torch.tensor(False)):
            logger.warning(
                "This model learned from %s without its special tokens, and still reads it so. "
                "Train it again to get that transformer's true vectors.",
                self.model_name,
            )

    def prepare(self, sentences: Sequence[Sequence[str]]) -> None:
        """Note the checksum of the transformer's weights, by which loading will know them."""
        self.checksum.copy_(self._checksum())

    def _checksum(self) -> Tensor:
        return checksum_of(self.transformer_on(self.checksum.device).parameters())

    @property
    def _frame(self) -> Frame:
        return frame_of(self.model_name, encoded=bool(getattr(self, "framed", True)))

    def _fingerprint(self) -> str:
        """Return the cache's name, which changes with the hub's revision or with a local model's files."""
        folder = Path(self.model_name)
        files = sorted(folder.iterdir()) if folder.is_dir() else []
        revision = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        identity = (
            self.model_name.partition("@")[0],
            getattr(self._config, "_commit_hash", None),
            revision,
            self.layers,
        )
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:24]

    @overrides
    def get_output_dim(self) -> int:
        return self._config.hidden_size

    def forward(self, piece_ids: Tensor, piece_counts: Tensor, mask: Tensor) -> Tensor:
        """Return each word's vector, of shape (batch, length, dim). Only uncached sentences are encoded.

        `piece_ids` has each sentence's pieces, and `piece_counts` how many of them each word has.
        """
        sentences, keys = {}, []
        frame = repr((self._frame, bool(self.ends_in_output))).encode()  # the vectors depend on these too
        for ids, counts in zip(piece_ids.cpu().numpy(), piece_counts.cpu().numpy(), strict=True):
            ids, counts = ids[: counts.sum()], counts[counts > 0]
            content = b"|".join([frame, ids.tobytes(), counts.tobytes()])
            keys.append(hashlib.blake2b(content, digest_size=16).digest())
            sentences[keys[-1]] = ids, counts
        found = self.cache.get(list(sentences))
        if missing := [key for key in sentences if key not in found]:
            new_vectors = self._encode([sentences[key] for key in missing], mask.device)
            encoded = dict(zip(missing, new_vectors, strict=True))
            self.cache.put(encoded)
            found |= encoded
        vectors = np.zeros((*mask.shape, self.get_output_dim()), np.float16)  # (batch, length, dim)
        for row, key in zip(vectors, keys, strict=True):
            row.reshape(-1)[: len(found[key]) // 2] = np.frombuffer(found[key], np.float16)
        return torch.from_numpy(vectors).to(mask.device).float()

    def _encode(
        self, sentences: Sequence[tuple[np.ndarray, np.ndarray]], device: torch.device
    ) -> list[bytes]:
        """Return the word vectors of sentences, each given as its pieces and their counts, in float16."""
        size = word_pieces(self.model_name).size
        vectors = word_vectors(sentences, size, lambda pieces: self._run(pieces, device).numpy())
        return [halved(each).tobytes() for each in vectors]

    def _run(self, pieces: list[list[int]], device: torch.device) -> Tensor:
        """Return the states of windows of pieces, on the CPU and without the leading special tokens."""
        ids, mask = self._frame.batch(pieces, device)
        with torch.no_grad(), torch.autocast(device.type, enabled=False):
            states = self.states(self.transformer_on(device), ids, mask)
        return states[:, len(self._frame.before) :].float().cpu()

    def transformer_on(self, device: torch.device) -> Any:
        """Return the transformer. It is no submodule, so that its weights stay out of the archive."""
        return _load_transformer(self.model_name, self.cache.path.name, max(self.layers), device)

    def states(self, transformer: Any, ids: Tensor, mask: Tensor) -> Tensor:
        """Return the mean of `layers` for pieces between their special tokens: (windows, length, dim)."""
        types = token_types(self.model_name, self._config, ids)
        outputs = transformer(input_ids=ids, attention_mask=mask, **types, output_hidden_states=True)
        hidden = list(outputs.hidden_states)
        if self.ends_in_output:
            hidden[-1] = outputs.last_hidden_state
        return sum(hidden[layer] for layer in self.layers) / len(self.layers)
