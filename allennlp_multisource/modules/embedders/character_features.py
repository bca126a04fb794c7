"""What the segmenter's embedders of word lists and of raw text share."""

from collections.abc import Callable
from typing import Any, Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.modules.token_embedders import TokenEmbedder
from torch import Tensor

from allennlp_multisource.modules.stored import Stored


class CharacterFeatures(TokenEmbedder):
    """Sums a vector for each of a character's features, which come from the files that `prepare` read."""

    def __init__(
        self, paths: Optional[list[str]], encoding: Optional[str], features: int, values: int, width: int
    ) -> None:
        super().__init__()
        self.paths, self.encoding, self.features = paths or [], encoding, features
        self.embedding = torch.nn.EmbeddingBag(features * values, width, mode="sum")
        torch.nn.init.normal_(self.embedding.weight, std=0.02)

    def get_output_dim(self) -> int:
        return self.embedding.embedding_dim

    def embed(self, rows: Tensor) -> Tensor:
        """Return each character's vector, given its rows in the table, of shape (batch, length, features)."""
        return self.embedding(rows.view(-1, self.features)).view(*rows.shape[:2], self.get_output_dim())


def indexer_of(stored: Stored, kind: Callable[..., Any]) -> Any:
    """Return the `kind` of indexer from `runtime`, made from its `stored` fields, which `prepare` set."""
    if stored.value is None:
        raise ConfigurationError(
            "Word lists and word statistics need the model 'amttl' and the trainer 'phased'."
        )
    return stored.derived(lambda fields: kind(**fields))
