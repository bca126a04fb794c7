"""Rounding a graph's large weights to bytes.

ONNX Runtime's own tool gives a whole table one scale, and a whole batch of inputs one. A transformer has a
few tokens of huge values, which then blur all others: here each row has a scale, which halves the error.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from numpy import ndarray
from onnx import NodeProto, numpy_helper
from onnx.helper import get_attribute_value, make_graph, make_node, make_opsetid

from allennlp_multisource.runtime.network import WORDS

_FEWEST_ROWS = 4096
"""A smaller table saves little, and is read faster as it is."""
_LEVELS = 63
"""On each side of 0, in a product. With 127, the sums overflow on a processor without VNNI."""
_DOMAIN = "com.microsoft"


def quantise(path: Path) -> bool:
    """Round a graph's large tables, and its encoder's matrices, in the graph's file.

    Weights that no node reads afterwards are dropped. Returns whether anything was rounded.
    """
    model = onnx.load(path)
    graph, rounding = model.graph, _Rounding(model.graph, path.stem)
    nodes = [new for node in graph.node for new in rounding.replace(node)]
    steps = [step for node in nodes for each in node.attribute for step in each.g.node]
    read = {name for node in (*nodes, *steps) for name in node.input} | {each.name for each in graph.output}
    weights = [each for each in (*graph.initializer, *rounding.made.values()) if each.name in read]
    graph.CopyFrom(make_graph(nodes, graph.name, graph.input, graph.output, weights))
    model.opset_import.append(make_opsetid(_DOMAIN, 1))
    onnx.save(model, path)
    return bool(rounding.made)


class _Rounding:
    """Replaces a graph's nodes by ones that read bytes, and collects the new weights in `made`."""

    def __init__(self, graph: onnx.GraphProto, name: str) -> None:
        self.name = name
        self.weights = {each.name: each for each in graph.initializer if each.data_type == each.FLOAT}
        self.made: dict[str, onnx.TensorProto] = {}
        self.scaled: set[str] = set()

    def replace(self, node: NodeProto) -> Iterator[NodeProto]:
        """Return the nodes that take a node's place: ones that read bytes if that pays, and else itself."""
        shapes = [list(self.weights[name].dims) if name in self.weights else [] for name in node.input]
        # The layers that give the tags' scores are small, and an error there goes straight into the answer.
        encodes = self.name.startswith(("transformer", WORDS)) or "/encoder/" in node.name
        if node.op_type == "MatMul" and encodes and len(shapes[1]) == 2:
            return self._product(node)
        if node.op_type == "LSTM" and shapes[1] and shapes[2]:
            return self._lstm(node)
        if node.op_type == "Scan":
            return self._scan(node)
        by_rows = node.op_type == "Gather" and not any(axis.i for axis in node.attribute)
        if by_rows and len(shapes[0]) == 2 and shapes[0][0] >= _FEWEST_ROWS:
            return self._table(node)
        return iter([node])

    def _constant(self, name: str, values: ndarray) -> str:
        """Add a weight to the graph, and return its name."""
        self.made[name] = numpy_helper.from_array(values, name)
        return name

    def _rounded(self, name: str, levels: int, axis: int) -> tuple[ndarray, ndarray]:
        """Round a weight to whole numbers from -`levels` to `levels`.

        Returns those as bytes, and the scales that restore the values: one for each vector along `axis`.
        """
        values = numpy_helper.to_array(self.weights[name])
        scales = np.abs(values).max(axis, keepdims=True).clip(1e-30) / np.float32(levels)
        return np.rint(values / scales).astype(np.int8), scales

    def _matrix(self, name: str) -> tuple[str, str]:
        """Round the right-hand side of a product. Returns the names of its bytes and its columns' scales."""
        columns, scales = self._rounded(name, _LEVELS, 0)
        return self._constant(f"{name}.bytes", columns), self._constant(f"{name}.scales", scales[0])

    def _table(self, node: NodeProto) -> Iterator[NodeProto]:
        """Look rows of an embedding table up as bytes, and multiply each by its own scale."""
        (name, ids), (out,) = node.input, node.output
        rows, scales = self._rounded(name, 127, 1)
        yield make_node("Gather", [self._constant(f"{name}.rows", rows), ids], [f"{out}.bytes"])
        yield make_node("Gather", [self._constant(f"{name}.row_scales", scales), ids], [f"{out}.scales"])
        yield make_node("Cast", [f"{out}.bytes"], [f"{out}.levels"], to=onnx.TensorProto.FLOAT)
        yield make_node("Mul", [f"{out}.levels", f"{out}.scales"], [out])

    def _product(self, node: NodeProto) -> Iterator[NodeProto]:
        """Multiply by a matrix of bytes.

        ONNX Runtime rounds the inputs with one scale for the whole batch. So each token's vector is first
        divided by its own largest value, and the result is multiplied by that again.
        """
        (given, name), (out,) = node.input, node.output
        weights = self._matrix(name)
        if self.name == WORDS:  # whose vectors are alike in size, so that one scale will do
            yield make_node("DynamicQuantizeMatMul", [given, *weights], [out], domain=_DOMAIN)
            return
        if given not in self.scaled:
            self.scaled.add(given)
            least = self._constant("least", np.array(1e-30, np.float32))
            yield make_node("Abs", [given], [f"{given}.sizes"])
            yield make_node("ReduceMax", [f"{given}.sizes"], [f"{given}.largest"], axes=[-1])
            yield make_node("Max", [f"{given}.largest", least], [f"{given}.scale"])
            yield make_node("Div", [given, f"{given}.scale"], [f"{given}.scaled"])
        yield make_node(
            "DynamicQuantizeMatMul", [f"{given}.scaled", *weights], [f"{out}.raw"], domain=_DOMAIN
        )
        yield make_node("Mul", [f"{out}.raw", f"{given}.scale"], [out])

    def _scan(self, node: NodeProto) -> Iterator[NodeProto]:
        """Round the recurrent product in a step of `recurrence`'s LSTM.

        Its state lies between -1 and 1, so one fixed scale serves.
        """
        steps = next(each.g for each in node.attribute if each.name == "body").node
        place = [step.op_type for step in steps].index("Gemm")
        (state, name, given), (out,) = steps[place].input, steps[place].output
        weights, scales = self._matrix(name)
        scale = self._constant("state.scale", np.array(1 / 127, np.float32))
        zero = self._constant("state.zero", np.array(128, np.uint8))
        factors = ["state.bytes", weights, scale, scales, zero]
        steps[place].CopyFrom(make_node("Add", [given, "recurrent"], [out]))
        steps.insert(place, make_node("MatMulIntegerToFloat", factors, ["recurrent"], domain=_DOMAIN))
        steps.insert(place, make_node("QuantizeLinear", [state, scale, zero], ["state.bytes"]))
        yield node

    def _lstm(self, node: NodeProto) -> Iterator[NodeProto]:
        """Replace ONNX's own LSTM by ONNX Runtime's for bytes, which takes its two matrices transposed."""
        inputs = [*node.input, *[""] * (8 - len(node.input))]
        for place, name in enumerate(node.input[1:3], 1):
            rows, scales = self._rounded(name, _LEVELS, 2)  # (directions, gates' units, inputs)
            inputs[place] = self._constant(f"{name}.bytes", rows.swapaxes(1, 2))
            inputs.append(self._constant(f"{name}.scales", scales[:, :, 0]))
            inputs.append(self._constant(f"{name}.zeros", np.zeros(scales.shape[:2], np.int8)))
        settings = {each.name: get_attribute_value(each) for each in node.attribute}
        yield make_node("DynamicQuantizeLSTM", inputs, node.output, domain=_DOMAIN, **settings)
