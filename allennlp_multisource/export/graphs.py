"""A model's graphs: from its inputs to the scores of its head, for the consensus and for each domain."""

import copy
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder, TokenEmbedder
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from torch import Tensor

from allennlp_multisource.errors import InputError
from allennlp_multisource.export.inputs import Input, input_for, registered_name
from allennlp_multisource.export.recurrence import traced_states, write_scans
from allennlp_multisource.export.tracing import Function, trace
from allennlp_multisource.models.amttl import Amttl
from allennlp_multisource.models.headed import Headed
from allennlp_multisource.modules.heads.chain import chain_of
from allennlp_multisource.modules.sources.base import Encoded, SourceModel
from allennlp_multisource.modules.sources.latent_truth import LatentTruth
from allennlp_multisource.predictors.network import Inputs, TorchNetwork, as_arguments, segmenter_potentials
from allennlp_multisource.runtime.classifying import text_numbers
from allennlp_multisource.runtime.indexing import Arrays, WordIds, bag, bag_inputs, lengths_of, padded
from allennlp_multisource.runtime.network import INDEXERS_FILE, MAIN, PRIOR, WORDS, OnnxNetwork

_EXAMPLE = ["abcde", "fgh", "ijkl"]
"""Three sentences of unequal lengths, whose words are letters."""


def write_graphs(network: TorchNetwork, folder: Path) -> dict[str, Any]:
    """Write a network's graphs and their indexers to a folder, and return its manifest.

    The indexers are written first, and the example that is traced comes from reading them back. So the graphs
    take exactly the arrays that the export will give them. Raises `InputError` if a part of the model does
    not trace.
    """
    model, ids = network.model, network.feature_ids
    by_word = getattr(model, "reads_words_alone", False)
    if ids is None:
        inputs, model = _cut_inputs(network, folder)
        _write_inputs(inputs, folder)
        index = OnnxNetwork(folder, manifest=network.manifest).index
        example = index(_EXAMPLE) | {"text_numbers": text_numbers(_EXAMPLE)}
    else:
        _write_inputs({"features": Input.of(WordIds(ids, False, False))}, folder)
        example = bag_inputs([bag(dict.fromkeys(list(ids)[:size], 1.0), ids) for size in (5, 3, 4)])
    try:
        if by_word:
            example = _write_word_graph(model, index([_EXAMPLE]), folder)
        graphs_of = _of_segmenter if isinstance(model, Amttl) else _of_chain if chain_of(model) else _of_head
        graphs, domains = graphs_of(model, example)
        for name, function in graphs.items():
            trace(model, function, example, folder / f"{name}.onnx")
            write_scans(folder / f"{name}.onnx")
    except (RuntimeError, TypeError, ValueError, AssertionError) as error:
        raise refusal(network.model, error) from error
    return network.manifest | {"domains": domains, "by_word": by_word}


def refusal(model: Model, cause: object) -> InputError:
    """Return the error for a model that does not trace. It names the parts of other packages, or all."""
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


def _cut_inputs(network: TorchNetwork, folder: Path) -> tuple[dict[str, Input], Any]:
    """Split each token embedder into the part that NumPy runs and the part that goes into the graph.

    Returns the `Input` of each indexer by its name, and a copy of the model in which every embedder is
    replaced by its second part. A transformer's own graph is written to `folder` on the way.
    """
    inputs: dict[str, Input] = {}
    vocab = network.model.vocab
    in_the_copy = {id(vocab): vocab}
    for embedders in (each for each in network.model.modules() if isinstance(each, TextFieldEmbedder)):
        if not isinstance(embedders, BasicTextFieldEmbedder):
            name = registered_name(embedders, TextFieldEmbedder)
            raise InputError(f"The text field embedder {name} cannot be exported. Use 'basic'.")
        for number, (name, embedder) in enumerate(embedders._token_embedders.items()):
            if name not in inputs:
                graph = folder / f"transformer{number}.onnx"
                inputs[name] = input_for(name, network.indexers[name], embedder, vocab, graph)
            in_the_copy[id(embedder)] = inputs[name].rest_of(embedder)
    return inputs, copy.deepcopy(network.model, in_the_copy)


def _write_inputs(inputs: dict[str, Input], folder: Path) -> None:
    """Write each indexer's settings to one JSON file. A setting that is bytes gets a file of its own."""
    described = {}
    for number, (name, (kind, settings, _)) in enumerate(inputs.items()):
        files = {
            key: f"indexers.{number}.{key}" for key, value in settings.items() if isinstance(value, bytes)
        }
        for key, file in files.items():
            (folder / file).write_bytes(settings.pop(key))
        described[name] = {"kind": kind, "settings": settings, "files": files}
    (folder / INDEXERS_FILE).write_text(json.dumps(described, separators=(",", ":")), "ascii")


def _write_word_graph(model: Any, words: Arrays, folder: Path) -> Arrays:
    """Write the graph that fills a `WordTable`, and return an example of what the other graphs then read."""
    trace(
        model,
        lambda inputs: [model.gate_inputs(as_arguments(inputs)["tokens"])],
        words,
        folder / f"{WORDS}.onnx",
    )
    lengths = lengths_of(_EXAMPLE)
    table = np.zeros((4, 2 * model.encoder.get_output_dim()), np.float32)
    return {"table": table, "words": padded(1, lengths), "lengths": lengths}


Graphs = tuple[dict[str, Function], dict[str, tuple[str, int]]]
"""A model's functions by the name of their graph, and for each domain its graph and its source's id.

The functions below return this, and add to `example` whatever else those graphs read.
"""


def _of_segmenter(model: Amttl, example: Arrays) -> Graphs:
    """A graph for each domain's standard of segmentation, of which the target's is the main one."""

    def scores(domain: int, inputs: Inputs) -> Sequence[Tensor]:
        return segmenter_potentials(model, domain, inputs)[:2]

    example["gaps"] = np.zeros_like(example["text_numbers"])
    names = [MAIN, *(f"domain{number}" for number in range(1, len(model.domains)))]
    graphs: dict[str, Function] = {name: partial(scores, domain) for domain, name in enumerate(names)}
    return graphs, {domain: (name, 0) for domain, name in zip(model.domains, names, strict=True)}


def _of_head(model: Headed, example: Arrays) -> Graphs:
    """One graph, for a head that finds spans or gives classes."""
    return {MAIN: lambda inputs: [model.head.outputs(model.logits(**as_arguments(inputs)))]}, {}


def _of_chain(model: Any, example: Arrays) -> Graphs:
    """Return the graphs of a model that ends in a CRF.

    Each gives emissions and transitions, from which `runtime` decodes. The main graph is the consensus's, and
    also gives ConNet's attention. A model that can tag as any of its domains has a second graph, which takes
    the source's id as an input.
    """
    chain, sources = model.head, model.sources
    is_latent = isinstance(sources, LatentTruth)  # whose heads read the marginals of the truth

    def encode(inputs: Inputs) -> Encoded:
        if "table" in inputs:
            return Encoded(traced_states(model.encoder, inputs["table"], inputs["words"]), inputs["lengths"])
        return model.encode(**as_arguments(inputs))

    def consensus(inputs: Inputs) -> Sequence[Tensor]:
        encoded = encode(inputs)
        weights = [] if sources.attention is None else [sources.attention(*encoded)[1]]
        return [*chain.for_decoding(sources.consensus(encoded))[:2], *weights]

    def head(inputs: Inputs) -> Sequence[Tensor]:
        lengths, chosen = inputs["lengths"], inputs["sources"]
        if is_latent:
            return chain.for_decoding(sources.given_truth(inputs["marginals"], lengths, chosen))[:2]
        every_row = torch.arange(lengths.shape[0])
        return chain.for_decoding(sources.of_sources(encode(inputs), every_row, chosen))[:2]

    if chain.domain is not None or not chain.domains:
        return {MAIN: consensus}, dict.fromkeys(chain.domains, (MAIN, 0))
    graphs: dict[str, Function] = {MAIN: consensus, "head": head}
    example["sources"] = np.zeros_like(example["lengths"])
    if is_latent:
        graphs[PRIOR] = lambda inputs: sources.crf.constrain(sources.bare(encode(inputs)))[:2]
        example["marginals"] = np.ones(
            (len(_EXAMPLE), example["lengths"].max(), sources.num_tags), np.float32
        )
    return graphs, {name: ("head", model.space.sources.index(name)) for name in chain.domains}
