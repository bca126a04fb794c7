"""A transformer's tokenizer, and the token indexer for `frozen_transformer` and `tuned_transformer`."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Optional

import numpy as np
import torch
from allennlp.data import Token, TokenIndexer, Vocabulary
from overrides import overrides

from allennlp_multisource.data.indexers import Counts
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.pieces import WordPieces, framed

_LONGEST_INPUT = 512
"""In pieces. Attention over more is slow on a CPU, so longer text is read in windows."""


def from_pretrained(kind: Any, model_name: str, **options: Any) -> Any:
    """Load a part of a model. The name is a folder, or a name on the hub that may end in `@revision`.

    A part that was downloaded before is loaded from the cache's folder. Given the name, `transformers` would
    ask the hub first, and for a large tokenizer it fails if the hub does not answer.
    """
    name, _, revision = (model_name, "", "") if Path(model_name).is_dir() else model_name.partition("@")
    with suppress(Exception):  # the folder may lack this part, which each class reports in its own way
        if folder := _cached_folder(name, revision or "main"):
            return kind.from_pretrained(folder, trust_remote_code=False, **options)
    try:
        return kind.from_pretrained(name, revision=revision or "main", trust_remote_code=False, **options)
    except OSError as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise InputError(
            f"{name} cannot be loaded ({cause}). It is downloaded once, so check the network. "
            "To train with no download, run `init` with --fast."
        ) from None


def _cached_folder(name: str, revision: str) -> Optional[str]:
    """Return the folder with a hub model's downloaded files, which may be the tokenizer's alone."""
    from huggingface_hub import try_to_load_from_cache
    from transformers.utils import TRANSFORMERS_CACHE

    if Path(name).is_dir():
        return None
    files = ("config.json", "tokenizer_config.json")
    found = (try_to_load_from_cache(name, file, TRANSFORMERS_CACHE, revision) for file in files)
    return next((str(Path(path).parent) for path in found if isinstance(path, str)), None)


@functools.cache
def load_tokenizer(model_name: str) -> Any:
    """Return a transformer's tokenizer from Hugging Face, which is loaded once for each process."""
    from transformers import AutoTokenizer

    # Byte-level tokenizers such as RoBERTa's must be told that each word follows a space.
    # Unless told otherwise, transformers 4.57 warns that any large tokenizer in a folder is Mistral's.
    return from_pretrained(AutoTokenizer, model_name, add_prefix_space=True, fix_mistral_regex=False)


class Frame(NamedTuple):
    """The special tokens that a transformer expects around a text, such as `[CLS]` and `[SEP]`."""

    before: list[int]
    after: list[int]
    padding: int

    def batch(self, windows: Sequence[list[int]], device: torch.device) -> list[torch.Tensor]:
        """Return the ids and the mask of windows of pieces, each of shape (windows, longest)."""
        return [torch.from_numpy(each).to(device) for each in framed(windows, *self).values()]


@functools.cache
def frame_of(model_name: str, encoded: bool = True) -> Frame:
    """Return the special tokens that a transformer's tokenizer puts around a text.

    They are read off an encoded word. Without `encoded` they are found as in release 0.1.0, whose models need
    that: it found none for ModernBERT.
    """
    tokenizer = load_tokenizer(model_name)
    bare = tokenizer.encode("a", add_special_tokens=False)
    whole = tokenizer.encode("a") if encoded else tokenizer.build_inputs_with_special_tokens(bare)
    start = next(place for place in range(len(whole) + 1) if whole[place : place + len(bare)] == bare)
    return Frame(whole[:start], whole[start + len(bare) :], tokenizer.pad_token_id or 0)


def load_config(model_name: str) -> Any:
    """Return a transformer's config from Hugging Face, without loading its weights."""
    from transformers import AutoConfig

    return from_pretrained(AutoConfig, model_name)


@functools.cache
def word_pieces(model_name: str, recase: bool = False, running_text: bool = False) -> WordPieces:
    """Return a transformer's tokenizer, with what it puts inside a pair and how much it reads at once.

    No tokenizer states the tokens between two texts, so they are read off the encoding of a pair. The size is
    the least of the model's and the tokenizer's limits, less the special tokens around a window.
    """
    tokenizer, frame = load_tokenizer(model_name), frame_of(model_name)
    encode = functools.partial(tokenizer.encode, add_special_tokens=False, verbose=False)
    pair, word = tokenizer.encode("a", "a"), encode("a")
    separator = pair[len(frame.before + word) : -len(word + frame.after)]
    positions = getattr(load_config(model_name), "max_position_embeddings", _LONGEST_INPUT)
    limits = (positions - 2, tokenizer.model_max_length, _LONGEST_INPUT)  # RoBERTa leaves two unused
    longest = min(limit for limit in limits if limit > 0)  # XLNet, which has no limit, gives -1
    size = longest - len(frame.before + frame.after)
    return WordPieces(encode, recase, running_text, tokenizer.unk_token_id or 0, separator, size)


def pieces_in(indexers: dict[str, TokenIndexer]) -> Optional[WordPieces]:
    """Return the tokenizer of the transformer that one of the indexers feeds, if any does."""
    return next((each.pieces for each in indexers.values() if isinstance(each, WordPieceIndexer)), None)


def token_types(model_name: str, config: Any, ids: torch.Tensor) -> dict[str, torch.Tensor]:
    """Return the argument that marks the second text of a pair, for a transformer that takes one.

    `ids` has the shape (windows, pieces). The type is 1 after the first separator, as the tokenizer's own
    encoding of a pair has it. A single text ends with that separator, so all its types are 0.
    """
    if getattr(config, "type_vocab_size", 0) < 2 or not _marks_pairs(model_name):
        return {}
    is_separator = (ids == word_pieces(model_name).separator[-1]).long()
    return {"token_type_ids": (is_separator.cumsum(1) > is_separator).long()}


@functools.cache
def _marks_pairs(model_name: str) -> bool:
    """Whether the tokenizer gives the second text of a pair its own token type, after a separator."""
    types = load_tokenizer(model_name)("a", "a").get("token_type_ids", ())
    return any(types) and bool(word_pieces(model_name).separator)


@TokenIndexer.register("frozen_transformer")
class WordPieceIndexer(TokenIndexer):
    """Each word's pieces, for the embedder of the same name.

    A word has at least one. It works with any dataset reader.

    # Parameters

    model_name : the embedder's `model_name`
    recase : read `HEADLINE` as `Headline`, which cased models know better
    running_text : leave it to the tokenizer to split a document in a script without spaces
    """

    def __init__(self, model_name: str, recase: bool = False, running_text: bool = False) -> None:
        super().__init__()
        self.model_name = model_name
        self.recase = recase
        self.running_text = running_text

    @property
    def pieces(self) -> WordPieces:
        return word_pieces(self.model_name, self.recase, self.running_text)

    @overrides(check_signature=False)
    def count_vocab_items(self, token: Token, counter: Counts) -> None:
        """Count nothing, since the transformer has its own vocabulary."""

    @overrides(check_signature=False)
    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, list[Any]]:
        """Return a sentence's `piece_ids`, how many of them each word has, and its `mask`."""
        of_word = self.pieces.of
        pieces = [of_word(token.text) for token in tokens]
        return {
            "piece_ids": [piece for word in pieces for piece in word],
            "piece_counts": list(map(len, pieces)),
            "mask": [True] * len(tokens),
        }

    @overrides(check_signature=False)
    def get_empty_token_list(self) -> dict[str, list[Any]]:
        return {"piece_ids": [], "piece_counts": [], "mask": []}

    @overrides(check_signature=False)
    def as_padded_tensor_dict(
        self, tokens: dict[str, Any], padding_lengths: dict[str, int]
    ) -> dict[str, Any]:
        """Pad the lists into tensors as the base class does, but several times faster."""
        padded = {
            name: np.zeros(padding_lengths[name], bool if name == "mask" else np.int64) for name in tokens
        }
        for name, values in tokens.items():
            padded[name][: len(values)] = values
        return {name: torch.from_numpy(values) for name, values in padded.items()}
