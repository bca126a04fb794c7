"""A torch model as the `Network` that the classes of `runtime` run. Export traces the same calls."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

import torch
from allennlp.data import TokenIndexer
from allennlp.nn.util import move_to_device
from numpy import ndarray
from torch import Tensor

from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.data.fields import FEATURE_NAMESPACE, index_sentences
from allennlp_multisource.data.readers import MultiSourceReader
from allennlp_multisource.data.word_pieces import pieces_in
from allennlp_multisource.documents.task import Task
from allennlp_multisource.models.amttl import Amttl
from allennlp_multisource.modules.crf import Potentials
from allennlp_multisource.modules.embedders.frozen_transformer import FrozenTransformer
from allennlp_multisource.modules.heads.chain import Chain
from allennlp_multisource.modules.segmentation.architectures import DomainRows
from allennlp_multisource.modules.sources.base import Encoded
from allennlp_multisource.runtime.decoding import SourceWeights
from allennlp_multisource.runtime.indexing import Sentences, lengths_of
from allennlp_multisource.runtime.network import named_weights

Inputs = dict[str, Any]
"""A batch under flat names, as an ONNX graph takes it. Those with a dot are an indexer's: `tokens.ids`."""


class CrfScores(NamedTuple):
    """A CRF's answer for a batch, as the `TagScores` that `runtime` asks for."""

    path: ndarray
    potentials: Potentials
    source_weights: Sequence[SourceWeights] = ()

    def marginals(self) -> ndarray:
        return self.potentials.marginals().cpu().numpy()

    def span_probabilities(self, spans: ndarray, continuation: Sequence[int]) -> list[float]:
        return self.potentials.span_probabilities(torch.from_numpy(self.path), spans, continuation)


def as_arguments(inputs: Inputs) -> dict[str, Any]:
    """Return the inputs as a model's `encode` takes them, with the indexers' tensors under `tokens`."""
    tokens: dict[str, Inputs] = {}
    for key in filter(lambda key: "." in key, inputs):
        indexer, _, part = key.rpartition(".")
        tokens.setdefault(indexer, {})[part] = inputs[key]
    return inputs | {"tokens": tokens, "features": tokens.get("features")}


def segmenter_potentials(model: Amttl, domain: int, inputs: Inputs) -> Potentials:
    """Return a domain's scores of the ways to segment a batch that obey its `gaps`."""
    lengths, gaps = inputs["lengths"], inputs["gaps"]
    rows, places = (torch.arange(size, device=gaps.device) for size in gaps.shape)
    states = model.encode(
        as_arguments(inputs)["tokens"], places < lengths[:, None], DomainRows({domain: rows})
    )
    return model.for_decoding(domain, states, lengths, gaps)


def _about_the_task(model: Any) -> dict[str, Any]:
    """Return the part of a manifest that differs from one kind of model to another."""
    if isinstance(model, Amttl):
        rules = model.rules
        return {
            "task": "segmenter",
            "domains": model.domains,
            "forced_words": rules.words.value,
            "keep_runs": rules.keep_runs,
        }
    head = model.head
    if not isinstance(head, Chain):
        task = "document classifier" if head.task.classifies else "span finder"
        return {"task": task, "thresholds": None if head.task is Task.CLASS else head.thresholds.tolist()}
    attention = model.sources.attention
    attended = [] if attention is None else attention.attended.nonzero()[:, 0].tolist()
    return {
        "task": "classifier" if head.task.classifies else "tagger",
        "predicted_tags": head.predicted_tags,
        "domains": head.domains,
        "attended": [model.space.sources[source] for source in attended],
    }


class TorchNetwork:
    """The `Network` of an archive. `runtime.network.Network` explains its attributes and methods.

    Args:
        model: One of this package's models.
        reader: Its dataset reader, which has the token indexers and the language.
        device: The GPU's number, or -1.
    """

    words_a_batch = 32_768

    def __init__(self, model: Any, reader: MultiSourceReader, device: int) -> None:
        self.model, self.space, self.device = model, model.space, device
        self.indexers: dict[str, TokenIndexer] = reader.token_indexers
        self.pieces = pieces_in(self.indexers)
        has_features = FEATURE_NAMESPACE in model.vocab.get_namespaces()
        self.feature_ids = (
            model.vocab.get_token_to_index_vocabulary(FEATURE_NAMESPACE) if has_features else None
        )
        self.most_padding = 700 if device < 0 else math.inf
        split_above = reader.options.split_above
        self.manifest = {
            "scheme": self.space.scheme.value,
            "tags": self.space.tags,
            "predicted_tags": self.space.tags,
            "domains": [],
            "attended": [],
            "text_fields": getattr(model, "text_fields", []),
            "language": reader.options.language,
            # A model whose `split_above` was raised has learned from whole texts, and gets whole texts.
            "whole_up_to": split_above if split_above > ReadOptions.split_above else 0,
            # A GPU is faster with its own LSTM.
            "by_word": device < 0 and getattr(model, "reads_words_alone", False),
            **_about_the_task(model),
        }
        for module in model.modules():
            if isinstance(module, FrozenTransformer):
                module.cache.read_only = True  # new text is seen once, and is the user's to keep or not

    def index(self, sentences: Sentences) -> Inputs:
        tokens = index_sentences(sentences, self.indexers, self.model.vocab)
        inputs = {f"{name}.{part}": each for name, own in tokens.items() for part, each in own.items()}
        return inputs | {"lengths": lengths_of(sentences)}

    def _on_device(self, inputs: Inputs) -> Inputs:
        tensors = {
            name: torch.from_numpy(each) if isinstance(each, ndarray) else each
            for name, each in inputs.items()
        }
        return tensors if self.device < 0 else move_to_device(tensors, self.device)

    @torch.no_grad()
    def gate_inputs(self, words: list[str]) -> ndarray:
        return self.model.gate_inputs(as_arguments(self.index([words]))["tokens"]).numpy()

    def encode(self, inputs: Inputs) -> Encoded:
        """Return the encoder's states, from the indexers' arrays or from a `WordTable`."""
        tensors: dict[str, Tensor] = self._on_device(inputs)
        if "table" in tensors:
            return Encoded(
                self.model.encoder.from_table(tensors["table"], tensors["words"]), tensors["lengths"]
            )
        return self.model.encode(**as_arguments(tensors))

    @torch.no_grad()
    def tag_scores(self, inputs: Inputs, domain: Optional[str]) -> CrfScores:
        """Return the best path and the CRF's scores for a batch, with ConNet's attention if it has a say."""
        model = self.model
        if isinstance(model, Amttl):
            potentials = segmenter_potentials(model, model.domain_id(domain), self._on_device(inputs))
            return CrfScores(potentials.viterbi().cpu().numpy(), potentials)
        encoded = self.encode(inputs)
        path, potentials = model.head.best_paths(encoded, domain)
        attention = None if domain else model.sources.source_weights(encoded)
        weights = named_weights(self.manifest, attention[1]) if attention else ()
        return CrfScores(path.cpu().numpy(), potentials, weights)

    @torch.no_grad()
    def head_outputs(self, inputs: Inputs) -> ndarray:
        logits = self.model.logits(**as_arguments(self._on_device(inputs)))
        return self.model.head.outputs(logits).cpu().numpy()
