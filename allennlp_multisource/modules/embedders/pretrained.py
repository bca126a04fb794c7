"""Loading a pretrained transformer, and noticing when it is no longer the one that a model learned from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from allennlp_multisource.data.word_pieces import from_pretrained, load_config
from allennlp_multisource.errors import InputError


def pinned(model_name: str) -> str:
    """Return a name on the hub as `name@revision`, with the commit that it stands for now.

    A folder stays as it is.
    """
    commit = getattr(load_config(model_name), "_commit_hash", None)
    if not commit or Path(model_name).is_dir():
        return model_name
    return f"{model_name.partition('@')[0]}@{commit}"


def load_transformer(model_name: str) -> Any:
    """Return a pretrained transformer's encoder in float32, from a folder or from the hub."""
    from transformers import AutoModel

    transformer = from_pretrained(AutoModel, model_name)
    if transformer.config.is_encoder_decoder:  # as T5 and BART are; the decoder only writes text
        transformer = transformer.get_encoder()
    transformer.pooler = None  # nothing reads it, and some models come without its weights
    return transformer.float()


def checksum_of(weights: Iterable[Tensor]) -> Tensor:
    """Return the sum of the weights' absolute values, which tells one transformer from another."""
    total = sum(weight.detach().abs().sum(-1).double().sum().item() for weight in weights)
    return torch.tensor(total, dtype=torch.float64)


def check_unchanged(model_name: str, stored: Tensor, found: Tensor) -> None:
    """Raise an `InputError` if two checksums differ. What was learned on one transformer needs that one."""
    if not torch.allclose(stored.cpu(), found.cpu(), rtol=1e-6):
        raise InputError(
            f"{model_name} is no longer the transformer that this model was trained on. "
            "Restore the earlier one, or train again."
        )
