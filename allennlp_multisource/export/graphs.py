"""A model's graphs: from its inputs to the scores of its head, for the consensus and for each domain."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder, TokenEmbedder
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from torch import Tensor

from allennlp_multisource.data.fields import FEATURE_NAMESPACE
from allennlp_multisource.errors import InputError
from allennlp_multisource.export.inputs import Input, input_for, registered_name
from allennlp_multisource.export.recurrence import traced_states, write_scans
from allennlp_multisource.export.tracing import Function, trace
from allennlp_multisource.models.amttl import Amttl
from allennlp_multisource.models.classifier import ConNetClassifier
from allennlp_multisource.models.connet import ConNet
from allennlp_multisource.models.headed import Headed
from allennlp_multisource.modules.crf import Potentials
from allennlp_multisource.modules.segmentation.architectures import DomainRows
from allennlp_multisource.modules.sources.base import Encoded, SourceModel
from allennlp_multisource.modules.sources.latent_truth import LatentTruth
from allennlp_multisource.runtime.exported import MAIN, PRIOR, WORDS
from allennlp_multisource.runtime.indexing import Arrays, WordIds, bag, joined_bags
from allennlp_multisource.runtime.network import INDEXERS_FILE, Network
from allennlp_multisource.runtime.word_table import WordTable

TASKS = {ConNet: "tagger", ConNetClassifier: "classifier", Amttl: "segmenter"}
_EXAMPLE = ["abcde", "fgh", "ijkl"]
Tensors = dict[str, Tensor]


def task_of(model: Model) -> str:
    if isinstance(model, Headed):
        return "document classifier" if model.head.task.classifies else "span finder"
    task = next((task for kind, task in TASKS.items() if isinstance(model, kind)), None)
    if task is None:
        raise InputError(
            f"The model {registered_name(model, Model)} cannot be exported. "
            "'connet', 'connet_classifier', 'headed' and 'amttl' can."
        )
    if task != "segmenter" and model.vote.value is not None:
        raise InputError(
            f"A model whose heads vote ('{model.vote.value['method']}', from a `vote` phase) cannot be "
            "exported. Train it without that phase, or teach a model that has none with `distil`."
        )
    return task


def write_graphs(model: Any, indexers: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Write the graphs and their indexers, and return what the manifest must say about them."""
    with ExitStack() as patches:
        if isinstance(model, ConNetClassifier) or hasattr(model, "linear"):
            ids = model.vocab.get_token_to_index_vocabulary(FEATURE_NAMESPACE)
            _write_inputs({"features": Input.of(WordIds(ids, False, False))}, folder)
            bags = joined_bags([bag(dict.fromkeys(list(ids)[:size], 1.0), ids) for size in (5, 3, 4)])
            example = {f"features.{name}": array for name, array in bags.items()}
            example["lengths"] = np.ones(len(_EXAMPLE), np.int64)
        else:
            _write_inputs(_cut_inputs(model, indexers, folder, patches), folder)
            example = Network(folder).index(_EXAMPLE) | {
                "lengths": np.array([len(each) for each in _EXAMPLE])
            }
        try:
            write = (
                _segmenter if isinstance(model, Amttl) else _headed if isinstance(model, Headed) else _sources
            )
            return write(model, example, folder)
        except (RuntimeError, TypeError, ValueError, AssertionError) as error:
            raise refusal(model, error) from error


def refusal(model: Model, cause: object) -> InputError:
    """It names the parts that are from other packages, or failing that, all."""
    parts = [
        (type(module).__module__.startswith("allennlp_multisource."), registered_name(module, base))
        for module in model.modules()
        for base in (TokenEmbedder, Seq2SeqEncoder, SourceModel)
        if isinstance(module, base)
    ]
    names = dict.fromkeys([name for ours, name in parts if not ours] or [name for _, name in parts])
    return InputError(
        f"This model cannot be exported, since {' or '.join(names)} does not carry over to ONNX. Use this "
        "package's own parts, such as the encoder 'bilstm', or teach a model that has them with `distil`. "
        f"The cause: {' '.join(str(cause).split())[:300]}"
    )


def _cut_inputs(model: Model, indexers: dict[str, Any], folder: Path, patches: ExitStack) -> dict[str, Input]:
    inputs: dict[str, Input] = {}
    for embedders in (module for module in model.modules() if isinstance(module, TextFieldEmbedder)):
        if not isinstance(embedders, BasicTextFieldEmbedder):
            name = registered_name(embedders, TextFieldEmbedder)
            raise InputError(f"The text field embedder {name} cannot be exported. Use 'basic'.")
        for number, (name, embedder) in enumerate(embedders._token_embedders.items()):
            if name not in inputs:
                graph = folder / f"transformer{number}.onnx"
                inputs[name] = input_for(name, indexers[name], embedder, model.vocab, graph)
            if forward := inputs[name].forward:
                patches.enter_context(patch.object(embedder, "forward", forward(embedder)))
    return inputs


def _write_inputs(inputs: dict[str, Input], folder: Path) -> None:
    described = {}
    for number, (name, (kind, settings, _)) in enumerate(inputs.items()):
        files = {
            key: f"indexers.{number}.{key}" for key, value in settings.items() if isinstance(value, bytes)
        }
        for key, file in files.items():
            (folder / file).write_bytes(settings.pop(key))
        described[name] = {"kind": kind, "settings": settings, "files": files}
    (folder / INDEXERS_FILE).write_text(json.dumps(described, separators=(",", ":")), "ascii")


def _nested(inputs: Tensors) -> dict[str, Tensors]:
    nested: dict[str, Tensors] = {}
    for key, tensor in inputs.items():
        if "." in key:
            name, _, part = key.rpartition(".")
            nested.setdefault(name, {})[part] = tensor
    return nested


def _segmenter(model: Amttl, example: Arrays, folder: Path) -> dict[str, Any]:
    def scores(domain: int, inputs: Tensors) -> Sequence[Tensor]:
        lengths, gaps = inputs["lengths"], inputs["gaps"]
        mask = torch.arange(gaps.shape[1]) < lengths[:, None]
        states = model.encode(_nested(inputs), mask, DomainRows({domain: torch.arange(gaps.shape[0])}))
        return model.obeying(domain, states, lengths, gaps)[:2]

    example = example | {"gaps": np.zeros((len(_EXAMPLE), len(_EXAMPLE[0])), np.int64)}
    graphs = [MAIN, *(f"domain{number}" for number in range(1, len(model.domains)))]
    for domain, graph in enumerate(graphs):
        trace(model, partial(scores, domain), example, folder / f"{graph}.onnx")
    return {
        "domains": {name: [graph, 0] for name, graph in zip(model.domains, graphs, strict=True)},
        "attended": [],
        "forced_words": model.rules.words.value,
        "keep_runs": model.rules.keep_runs,
    }


def _headed(model: Headed, example: Arrays, folder: Path) -> dict[str, Any]:
    def outputs(inputs: Tensors) -> Sequence[Tensor]:
        nested = _nested(inputs)
        with patch.object(model, "lengths_of", lambda _: inputs["lengths"]):
            return [model.head.published(model.logits([], tokens=nested, features=nested.get("features")))]

    trace(model, outputs, example, folder / f"{MAIN}.onnx")
    return {"domains": {}, "attended": [], "thresholds": model.thresholds}


def _sources(model: Any, example: Arrays, folder: Path) -> dict[str, Any]:
    sources, names = model.sources, model.space.sources
    by_word = getattr(model, "reads_words_alone", False)
    if by_word:
        example = _write_word_graph(model, folder)

    def encode(inputs: Tensors) -> Encoded:
        if isinstance(model, ConNetClassifier):
            return model.encode([], **_nested(inputs))
        if by_word:
            return Encoded(traced_states(model.encoder, inputs["table"], inputs["words"]), inputs["lengths"])
        with patch.object(model, "lengths_of", lambda _: inputs["lengths"]):
            return model.encode([], tokens=_nested(inputs))

    def consensus(inputs: Tensors) -> Sequence[Tensor]:
        encoded = encode(inputs)
        weights = [] if sources.attention is None else [sources.attention(*encoded)[1]]
        return [*model._final(sources.consensus(encoded))[:2], *weights]

    def head(inputs: Tensors) -> Sequence[Tensor]:
        rows = torch.arange(inputs["lengths"].shape[0])
        with patch.object(Potentials, "marginals", lambda _: inputs["marginals"]):
            return model.head_potentials(encode(inputs), rows, inputs["sources"])[:2]

    graphs: dict[str, Function] = {MAIN: consensus}
    domains = {
        name: [MAIN, 0] if name == model.domain else ["head", names.index(name)] for name in model.domains
    }
    if model.domain is None and domains:
        graphs["head"] = head
        example = example | {"sources": np.zeros_like(example["lengths"])}
        if isinstance(sources, LatentTruth):  # its heads read the marginals of the truth
            graphs[PRIOR] = lambda inputs: sources.crf.constrain(sources.bare(encode(inputs)))[:2]
            shape = len(_EXAMPLE), example["lengths"].max(), sources.num_tags
            example["marginals"] = np.ones(shape, np.float32)
    for graph, function in graphs.items():
        trace(model, function, example, folder / f"{graph}.onnx")
        write_scans(folder / f"{graph}.onnx")
    attended = [] if sources.attention is None else sources.attention.attended.nonzero()[:, 0].tolist()
    return {"domains": domains, "attended": [names[source] for source in attended], "by_word": by_word}


def _write_word_graph(model: ConNet, folder: Path) -> Arrays:
    """Write the graph that fills a `WordTable`, and return an example of what the other graphs then read."""
    network = Network(folder)
    trace(
        model,
        lambda inputs: [model.gate_inputs(_nested(inputs))],
        network.index([_EXAMPLE]),
        folder / f"{WORDS}.onnx",
    )
    width = 2 * model.encoder.get_output_dim()
    table, words = WordTable(lambda new: np.zeros((len(new), 2, width))).look_up(_EXAMPLE)
    return {"table": table, "words": words, "lengths": np.count_nonzero(words, 1)}
