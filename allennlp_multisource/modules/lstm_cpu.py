"""A bidirectional LSTM's forward and backward passes for the CPU.

    i, f, o = sigmoid(.)    g = tanh(.)    c_t = f c_(t-1) + i g    h_t = o tanh(c_t)

Tokens are packed time step by time step, longest sentence first, so padding costs nothing. The
two directions are the two items of one batched matrix product, which gives each a core of its
own, and all of a step's other arithmetic is one compiled loop.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy import ndarray
from numpy.polynomial import Polynomial
from torch import Tensor

from allennlp_multisource.chain.compiled import compiled


def _tanh_fraction(terms: int = 16) -> tuple[tuple[np.float32, ...], ...]:
    """Lambert's tanh x = x / (1 + x^2 / (3 + x^2 / (5 + ...))) as x P(x^2) / Q(x^2), highest power first."""
    above, below = Polynomial([2 * terms - 1]), Polynomial([1])
    for odd in range(2 * terms - 3, 0, -2):
        above, below = odd * above + Polynomial([0, 1]) * below, above
    return tuple(tuple((each.coef[::-1] / above.coef[0]).astype(np.float32)) for each in (below, above))


# Unlike the library's tanh, a ratio of polynomials vectorises. It is as exact as float32 up to the limit.
_ABOVE, _BELOW = _tanh_fraction()
_ZERO, _HALF, _ONE, _LIMIT = (np.float32(each) for each in (0, 0.5, 1, 8.5))


@compiled
def _tanh(values: ndarray) -> None:
    for index in range(len(values)):
        x = values[index]
        x = _LIMIT if x > _LIMIT else x
        x = -_LIMIT if x < -_LIMIT else x
        square, above, below = x * x, _ZERO, _ZERO
        for coefficient in _ABOVE:
            above = above * square + coefficient
        for coefficient in _BELOW:
            below = below * square + coefficient
        values[index] = x * above / below


@compiled
def _step(
    gates: ndarray,
    cells: ndarray,
    squashed: ndarray,
    before: ndarray,
    output: ndarray,
    bias: ndarray,
    recurrent: ndarray,
    places: ndarray,
    bounds: ndarray,
    t: int,
) -> None:
    """Turn step `t`'s `gates` into activations, and write c, tanh(c) and h."""
    size, start, end = cells.shape[2], bounds[t], bounds[t + 1]
    scale = np.full(4 * size, _HALF)  # sigmoid(x) = (1 + tanh(x / 2)) / 2
    scale[2 * size : 3 * size] = _ONE
    for way in range(2):
        for token in range(start, end):
            own, remembered, offset = gates[way, token], recurrent[way, token - start], bias[way]
            for unit in range(4 * size):
                own[unit] = (own[unit] + remembered[unit] + offset[unit]) * scale[unit]
        _tanh(gates[way, start:end].reshape(-1))
        for token in range(start, end):
            own, cell, copy = gates[way, token], cells[way, token], squashed[way, token]
            admit, keep, new = own[:size], own[size : 2 * size], own[2 * size : 3 * size]
            for unit in range(size):
                cell[unit] = (_HALF * admit[unit] + _HALF) * new[unit]
            if t:
                previous = cells[way, token - start + bounds[t - 1]]
                for unit in range(size):
                    cell[unit] += (_HALF * keep[unit] + _HALF) * previous[unit]
            for unit in range(size):
                copy[unit] = cell[unit]
        _tanh(squashed[way, start:end].reshape(-1))
        for token in range(start, end):
            show, shown, state = (
                gates[way, token, 3 * size :],
                squashed[way, token],
                output[places[way, token], way],
            )
            for unit in range(size):
                state[unit] = (_HALF * show[unit] + _HALF) * shown[unit]
            if token - start + end < bounds[t + 2]:  # the sentence goes on
                following = before[way, token - start + end]
                for unit in range(size):
                    following[unit] = state[unit]


@compiled
def _step_back(
    gates: ndarray,
    cells: ndarray,
    squashed: ndarray,
    of_cells: ndarray,
    result: ndarray,
    of_bias: ndarray,
    of_output: ndarray,
    of_states: ndarray,
    places: ndarray,
    bounds: ndarray,
    t: int,
) -> None:
    """Write the gradient of step `t`'s gates to `result`. `of_states` and `of_cells` come from step t + 1."""
    size, start = cells.shape[2], bounds[t]
    nothing, quarter = np.zeros(size, np.float32), _HALF * _HALF
    for way in range(2):
        for token in range(start, bounds[t + 1]):
            own, out, shown = gates[way, token], result[way, token], squashed[way, token]
            admit, keep, new, show = (
                own[:size],
                own[size : 2 * size],
                own[2 * size : 3 * size],
                own[3 * size :],
            )
            of_admit, of_keep, of_new, of_show = (
                out[:size],
                out[size : 2 * size],
                out[2 * size : 3 * size],
                out[3 * size :],
            )
            of_state = of_states[way, token - start] if token - start < of_states.shape[1] else nothing
            of_cell, total_bias = of_cells[way, token - start], of_bias[way]
            above = of_output[places[way, token], way]
            previous = cells[way, token - start + bounds[t - 1]] if t else nothing
            for unit in range(size):
                total = of_state[unit] + above[unit]
                of_show[unit] = total * shown[unit] * quarter * (_ONE - show[unit] * show[unit])
                of_cell[unit] += total * (_HALF * show[unit] + _HALF) * (_ONE - shown[unit] * shown[unit])
            for unit in range(size):
                of_admit[unit] = of_cell[unit] * new[unit] * quarter * (_ONE - admit[unit] * admit[unit])
                of_new[unit] = of_cell[unit] * (_HALF * admit[unit] + _HALF) * (_ONE - new[unit] * new[unit])
            for unit in range(size):
                of_keep[unit] = of_cell[unit] * previous[unit] * quarter * (_ONE - keep[unit] * keep[unit])
                of_cell[unit] *= _HALF * keep[unit] + _HALF
            for unit in range(4 * size):
                total_bias[unit] += out[unit]


class Packing(NamedTuple):
    places: ndarray  # (2, tokens) for each direction, a packed token's place in the flattened batch
    bounds: ndarray  # (steps + 2,) where each step starts; the end is there twice

    @classmethod
    def of(cls, lengths: ndarray, padded_length: int) -> "Packing":
        order = np.argsort(-lengths, kind="stable")
        steps, ranks = np.nonzero(np.arange(lengths.max())[:, None] < lengths[order])
        rows = order[ranks]
        places = rows * padded_length + np.stack([steps, lengths[rows] - 1 - steps])
        return cls(places, np.searchsorted(steps, np.arange(lengths.max() + 2)))

    @property
    def steps(self) -> list[tuple[int, tuple[int, int]]]:
        return list(enumerate(pairwise(self.bounds[:-1].tolist())))


class BidirectionalLstm(torch.autograd.Function):
    """Takes float32 inputs (batch, length, dim), lengths, and two one-way LSTMs' parameters."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, lengths: Tensor, *weights: Tensor) -> Tensor:
        batch, length, dim = inputs.shape
        size = weights[1].shape[1]
        packing = Packing.of(lengths.numpy(), length)
        places = torch.from_numpy(packing.places).view(-1)
        input_weights = torch.stack(weights[0::4])  # (2, 4 * size, dim)
        state_weights = torch.stack(weights[1::4])  # (2, 4 * size, size)
        bias = torch.stack([weights[2] + weights[3], weights[6] + weights[7]])  # (2, 4 * size)
        packed = inputs.reshape(-1, dim).index_select(0, places).view(2, -1, dim)  # (2, tokens, dim)
        gates = torch.bmm(packed, input_weights.transpose(1, 2))  # (2, tokens, 4 * size)
        cells, squashed, before = torch.empty(3, 2, packed.shape[1], size)  # `before` holds h_(t-1)
        output = torch.zeros(batch, length, 2 * size)
        recurrent = state_weights.transpose(1, 2).contiguous()
        arrays = [each.numpy() for each in (gates, cells, squashed, before, output.view(-1, 2, size), bias)]
        remembered = torch.zeros(2, batch, 4 * size)
        for t, (start, end) in packing.steps:
            if t:
                remembered = torch.bmm(before.narrow(1, start, end - start), recurrent)
            _step(*arrays, remembered.numpy(), *packing, t)
        ctx.saved = packing, packed, input_weights, state_weights, before, arrays[:3]
        return output

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, of_output: Tensor) -> tuple[Any, ...]:
        """Here and in `_step_back`, `of_x` is the gradient of x."""
        packing, packed, input_weights, state_weights, before, saved = ctx.saved
        batch, length, _ = of_output.shape
        size, first = before.shape[2], int(packing.bounds[1])
        of_output = of_output.contiguous().view(-1, 2, size)
        of_gates, of_bias = torch.empty(saved[0].shape), torch.zeros(2, 4 * size)
        of_states, of_cells = torch.empty(2, 0, size), torch.zeros(2, batch, size)
        arrays = saved + [each.numpy() for each in (of_cells, of_gates, of_bias, of_output)]
        for t, (start, end) in reversed(packing.steps):
            _step_back(*arrays, of_states.numpy(), *packing, t)
            if t:
                of_states = torch.bmm(of_gates.narrow(1, start, end - start), state_weights)
        of_inputs = None
        if ctx.needs_input_grad[0]:
            of_packed = torch.bmm(of_gates, input_weights).flatten(0, 1)  # (2 * tokens, dim)
            of_inputs = torch.zeros(batch, length, packed.shape[2])
            of_inputs.flatten(0, 1).index_add_(0, torch.from_numpy(packing.places).view(-1), of_packed)
        by_gate = of_gates.transpose(1, 2)  # (2, 4 * size, tokens)
        of_state_weights = torch.bmm(by_gate[:, :, first:], before[:, first:])
        parts = torch.bmm(by_gate, packed), of_state_weights, of_bias, of_bias.clone()
        return of_inputs, None, *(part[way] for way in range(2) for part in parts)
