"""Where each of a model's inputs is cut: NumPy's part goes to `runtime`, and torch's into the graph."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Optional

import numpy as np
import torch
from allennlp.data import TokenIndexer, Vocabulary
from allennlp.data.token_indexers import SingleIdTokenIndexer
from allennlp.modules import TokenEmbedder
from torch import Tensor

from allennlp_multisource.data.indexers import BatchIndexer
from allennlp_multisource.data.word_pieces import WordPieceIndexer, load_tokenizer
from allennlp_multisource.errors import InputError
from allennlp_multisource.export.tracing import trace
from allennlp_multisource.modules.embedders.frozen_transformer import FrozenTransformer
from allennlp_multisource.modules.embedders.static_vectors import StaticVectors
from allennlp_multisource.modules.embedders.tuned_transformer import TunedTransformer
from allennlp_multisource.modules.embedders.word_lists import WordListEmbedder
from allennlp_multisource.modules.embedders.word_statistics import WordStatisticsEmbedder
from allennlp_multisource.runtime.indexing import WordIds
from allennlp_multisource.runtime.network import INDEXERS
from allennlp_multisource.runtime.pieces import TransformerVectors


class Input(NamedTuple):
    """One input of a model: the indexer that an export runs in NumPy, and what is left for the graph."""

    kind: str
    """A key of `INDEXERS`."""
    settings: dict[str, Any]
    rest: Optional[Callable[..., Tensor]] = None
    """If the embedder does some of NumPy's work: what is left, given the embedder and the arrays."""

    @classmethod
    def of(cls, indexer: Any, rest: Optional[Callable[..., Tensor]] = None) -> "Input":
        """Describe an indexer of `runtime` by its dataclass's fields, from which an export makes it again."""
        kind = next(name for name, each in INDEXERS.items() if type(indexer) is each)
        return cls(kind, {field.name: getattr(indexer, field.name) for field in fields(indexer)}, rest)

    def rest_of(self, embedder: TokenEmbedder) -> torch.nn.Module:
        """Return the part of an embedder that goes into the graph."""
        return embedder if self.rest is None else _Rest(embedder, self.rest)


class _Rest(torch.nn.Module):
    """Takes an embedder's place while tracing, and runs only the part of it that belongs in the graph."""

    def __init__(self, embedder: TokenEmbedder, rest: Callable[..., Tensor]) -> None:
        super().__init__()
        self.embedder, self.forward = embedder, partial(rest, embedder)


def _given(embedder: TokenEmbedder, vectors: Tensor) -> Tensor:
    """The rest of an embedder whose vectors `runtime` works out whole."""
    return vectors


def input_for(
    name: str, indexer: TokenIndexer, embedder: TokenEmbedder, vocab: Vocabulary, graph: Path
) -> Input:
    """Return how an indexer and its embedder are exported, or raise an `InputError` if they cannot be.

    A transformer runs as a graph of its own, which is written to `graph`.
    """
    if isinstance(embedder, StaticVectors):
        settings = {"table": embedder.table.value.to_bytes(), "width": embedder.get_output_dim()}
        return Input("static_vectors", settings, _given)
    if isinstance(embedder, WordListEmbedder):
        return Input.of(embedder.indexed(), WordListEmbedder.embed_distinct)
    if isinstance(embedder, WordStatisticsEmbedder):
        return Input.of(embedder.indexed(), WordStatisticsEmbedder.embed)
    if isinstance(embedder, (FrozenTransformer, TunedTransformer)) and isinstance(indexer, WordPieceIndexer):
        return Input.of(_transformer(indexer, embedder, graph), _given)
    if type(indexer) is SingleIdTokenIndexer and _is_plain(indexer):
        ids = vocab.get_token_to_index_vocabulary(indexer.namespace)
        return Input.of(WordIds(ids, indexer.lowercase_tokens, zero_digits=False))
    if isinstance(indexer, BatchIndexer) and "for_vocabulary" in vars(type(indexer)):
        return Input.of(indexer.for_vocabulary(vocab))
    kind = registered_name(indexer, TokenIndexer)
    raise InputError(
        f"The input '{name}' cannot be exported: its token indexer is {kind}. "
        "Train with this package's own indexers, or teach a model that has them with `distil`."
    )


def registered_name(part: object, base: Any) -> str:
    """Return, in quotes, the name that a config gives a part, or else its class's name."""
    names = (name for name, (kind, _) in base._registry[base].items() if kind is type(part))
    return f"'{next(names, type(part).__name__)}'"


def _is_plain(indexer: SingleIdTokenIndexer) -> bool:
    """Whether AllenNLP's indexer only looks up each token's text, as `WordIds` does."""
    extras = indexer._start_tokens or indexer._end_tokens or indexer._token_min_padding_length
    return indexer.namespace is not None and indexer._feature_name == "text" and not extras


def _transformer(indexer: WordPieceIndexer, embedder: Any, graph: Path) -> TransformerVectors:
    """Trace a transformer into the file `graph`, and return the indexer that runs it in an export."""
    tokenizer = load_tokenizer(indexer.model_name)
    if not tokenizer.is_fast:
        raise InputError(
            f"{indexer.model_name} cannot be exported: the `tokenizers` library does not have its tokenizer."
        )
    is_frozen = isinstance(embedder, FrozenTransformer)
    transformer = embedder.transformer_on(torch.device("cpu")) if is_frozen else embedder.transformer
    example = {"ids": np.arange(10).reshape(2, 5), "mask": np.tri(2, 5, 3, dtype=np.int64)}
    trace(transformer, lambda inputs: [embedder.states(transformer, **inputs)], example, graph)
    return TransformerVectors(
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        recase=indexer.recase,
        unknown=indexer.pieces.unknown,
        **embedder._frame._asdict(),
        size=indexer.pieces.size,
        as_float16=is_frozen,
        graph=graph.stem,
        running_text=indexer.running_text,
        separator=indexer.pieces.separator,
    )
