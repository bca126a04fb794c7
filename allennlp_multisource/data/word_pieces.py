"""The token indexer for the `frozen_transformer` embedder."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from allennlp.data import Token, TokenIndexer, Vocabulary
from overrides import overrides

from allennlp_multisource.data.indexers import Counts
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.pieces import MOST_CHARACTERS, MOST_PIECES, recased


def from_pretrained(kind: Any, model_name: str, **options: Any) -> Any:
    """Load a part of a model. The name is a folder, or a name on the hub that may end in `@revision`."""
    name, _, revision = (model_name, "", "") if Path(model_name).is_dir() else model_name.partition("@")
    try:
        return kind.from_pretrained(name, revision=revision or "main", trust_remote_code=False, **options)
    except OSError as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise InputError(
            f"{name} cannot be loaded ({cause}). It is downloaded once, so check the network. "
            "To train with no download, run `init` with --fast."
        ) from None


@functools.cache
def load_tokenizer(model_name: str) -> Any:
    from transformers import AutoTokenizer

    # Byte-level tokenizers such as RoBERTa's must be told that each word follows a space.
    return from_pretrained(AutoTokenizer, model_name, add_prefix_space=True)


class Frame(NamedTuple):
    """The special tokens that a transformer expects around a text, such as `[CLS]` and `[SEP]`."""

    before: list[int]
    after: list[int]

    def around(self, pieces: list[int]) -> list[int]:
        return self.before + pieces + self.after


@functools.cache
def frame_of(model_name: str, encoded: bool = True) -> Frame:
    """Taken from a real encoding. Without `encoded`, as in 0.1.0, which found none for ModernBERT."""
    tokenizer = load_tokenizer(model_name)
    bare = tokenizer.encode("a", add_special_tokens=False)
    whole = tokenizer.encode("a") if encoded else tokenizer.build_inputs_with_special_tokens(bare)
    start = next(place for place in range(len(whole) + 1) if whole[place : place + len(bare)] == bare)
    return Frame(whole[:start], whole[start + len(bare) :])


def window_of(model_name: str, config: Any) -> int:
    """The most pieces of text that the transformer reads at once."""
    positions = getattr(config, "max_position_embeddings", 512) - 2
    return min(load_tokenizer(model_name).model_max_length, positions, 512) - len(
        frame_of(model_name).around([])
    )


@functools.lru_cache(maxsize=100_000)
def _pieces(model_name: str, word: str) -> tuple[int, ...]:
    tokenizer = load_tokenizer(model_name)
    pieces = tokenizer.encode(word[:MOST_CHARACTERS], add_special_tokens=False, verbose=False)
    return tuple(pieces[:MOST_PIECES]) or (tokenizer.unk_token_id or 0,)


@TokenIndexer.register("frozen_transformer")
class WordPieceIndexer(TokenIndexer):
    """Each word's pieces, for the embedder of the same name.

    A word has at least one. It works with any dataset reader.

    # Parameters

    model_name : the embedder's `model_name`
    recase : read `HEADLINE` as `Headline`, which cased models know better
    """

    def __init__(self, model_name: str, recase: bool = False) -> None:
        super().__init__()
        self.model_name = model_name
        self.recase = recase

    @overrides(check_signature=False)
    def count_vocab_items(self, token: Token, counter: Counts) -> None:
        """The transformer has its own vocabulary."""

    @overrides(check_signature=False)
    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, list[Any]]:
        words = [token.text for token in tokens]
        if self.recase:
            words = list(map(recased, words))
        pieces = [_pieces(self.model_name, word) for word in words]
        return {
            "piece_ids": [piece for word in pieces for piece in word],
            "piece_counts": list(map(len, pieces)),
            "mask": [True] * len(words),
        }

    @overrides(check_signature=False)
    def get_empty_token_list(self) -> dict[str, list[Any]]:
        return {"piece_ids": [], "piece_counts": [], "mask": []}

    @overrides(check_signature=False)
    def as_padded_tensor_dict(
        self, tokens: dict[str, Any], padding_lengths: dict[str, int]
    ) -> dict[str, Any]:
        """As the base class does, several times faster."""
        padded = {
            name: np.zeros(padding_lengths[name], bool if name == "mask" else np.int64) for name in tokens
        }
        for name, values in tokens.items():
            padded[name][: len(values)] = values
        return {name: torch.from_numpy(values) for name, values in padded.items()}
