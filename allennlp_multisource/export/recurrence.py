"""A BiLSTM that reads a `WordTable`, as two `Scan` nodes. ONNX's own LSTM cannot be given its gates' inputs.

torch cannot trace a loop, so it records a placeholder for each direction, which `write_scans` replaces.
"""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnx.helper import make_node
from torch import Tensor

from allennlp_multisource.modules.encoders.lstm import BiLstm

_PLACEHOLDER = "Recurrence"
_STEP = """
step (float[batch, units] state, float[batch, units] cell, int64[batch] rows)
    => (float[batch, units] new_state, float[batch, units] new_cell, float[batch, units] output) {
    given = Gather(table, rows)
    gates = Gemm(state, weights, given)
    enter_sum, forget_sum, candidate_sum, leave_sum = Split<axis = 1>(gates)
    enter = Sigmoid(enter_sum)
    forget = Sigmoid(forget_sum)
    candidate = Tanh(candidate_sum)
    leave = Sigmoid(leave_sum)
    kept = Mul(forget, cell)
    added = Mul(enter, candidate)
    new_cell = Add(kept, added)
    squashed = Tanh(new_cell)
    new_state = Mul(leave, squashed)
    output = Identity(new_state)
}
"""


class _Recurrence(torch.autograd.Function):
    """One direction of the LSTM, which a trace records as a single placeholder node."""

    @staticmethod
    def forward(
        context: Any, zeros: Tensor, rows: Tensor, table: Tensor, weights: Tensor, back: int
    ) -> Tensor:
        return zeros.expand(len(rows), -1, -1).clone()  # only the shape matters

    @staticmethod
    def symbolic(graph: Any, zeros: Any, rows: Any, table: Any, weights: Any, back: int) -> Any:
        states = graph.op(f"placeholder::{_PLACEHOLDER}", zeros, rows, table, weights, back_i=back)
        return states.setType(table.type().with_sizes([None, None, None]))


def traced_states(encoder: BiLstm, table: Tensor, words: Tensor) -> Tensor:
    """Stand in for `encoder.from_table` in a trace. The result has its shape, and no meaningful values."""
    zeros = table.new_zeros(words.shape[0], encoder.directions[0].hidden_size)
    halves = [
        _Recurrence.apply(zeros, 2 * words.T + back, table, lstm.weight_hh_l0.T, back)
        for back, lstm in enumerate(encoder.directions)
    ]
    return torch.cat(halves, 2).transpose(0, 1)


def write_scans(path: Path) -> None:
    """Replace each placeholder in a graph's file by a `Scan` that repeats the LSTM's step.

    The placeholder's one attribute says whether its direction is backward. A graph without any stays as it
    is.
    """
    model = onnx.load(path)
    for node in (each for each in model.graph.node if each.op_type == _PLACEHOLDER):
        (zeros, rows, table, weights), (states,), back = node.input, node.output, [node.attribute[0].i]
        step = onnx.parser.parse_graph(_STEP)
        step.node[0].input[0], step.node[1].input[1] = table, weights
        directions = {"scan_input_directions": back, "scan_output_directions": back}
        outputs = [f"{states}.last", f"{states}.cell", states]
        node.CopyFrom(
            make_node("Scan", [zeros, zeros, rows], outputs, body=step, num_scan_inputs=1, **directions)
        )
    for opset in [each for each in model.opset_import if each.domain == "placeholder"]:
        model.opset_import.remove(opset)
    onnx.save(model, path)
