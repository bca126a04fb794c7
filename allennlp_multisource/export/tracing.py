"""The one way into ONNX: the model's own code runs once on an example, and torch records what it does.

A few of torch's operations would be slow there, or come out wrong, so plainer ones stand in for them.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, Optional
from unittest.mock import patch

import torch
from torch import Tensor

from allennlp_multisource.runtime.indexing import Arrays

OPSET = 16
Function = Callable[[dict[str, Tensor]], Sequence[Tensor]]


def _repeat_interleave(sizes: Tensor, output_size: Optional[int] = None) -> Tensor:
    """Stand in for `torch.repeat_interleave` of one argument: each index, as often as its size says."""
    ends = sizes.cumsum(0)
    return sizes.new_zeros(sizes.sum() + 1).scatter_add(0, ends, torch.ones_like(ends)).cumsum(0)[:-1]


def _index_add(base: Tensor, dim: int, index: Tensor, values: Tensor) -> Tensor:
    """Stand in for `Tensor.index_add`, whose export goes wrong if an index occurs twice."""
    shape = [-1 if axis == dim else 1 for axis in range(values.dim())]
    return base.scatter_add(dim, index.view(shape).expand_as(values), values)


def _embedding_bag(
    ids: Tensor,
    table: Tensor,
    offsets: Optional[Tensor] = None,
    max_norm: None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Optional[Tensor] = None,
    *others: Any,
) -> Tensor:
    """Stand in for `embedding_bag` of sums or maxima, whose export is a slow loop over the bags.

    Each bag is made as long as the longest by repeating its last id, and the repeats get the weight 0.
    """
    if offsets is None:
        return reduce(torch.maximum if mode == "max" else torch.add, (table[each] for each in ids.unbind(1)))
    ends = torch.cat([offsets[1:], torch.ones_like(ids).sum(0, keepdim=True)])
    places = offsets + torch.arange((ends - offsets).max())[:, None]  # (longest, bags)
    clipped = torch.minimum(places, ends - 1)
    rows = table[ids[clipped]]
    if mode == "max":
        return rows.amax(0)
    weights = 1.0 if per_sample_weights is None else per_sample_weights[clipped]
    return (rows * (weights * (places < ends))[:, :, None]).sum(0)


def _conv2d(images: Tensor, filters: Tensor, bias: Tensor, padding: tuple[int, int]) -> Tensor:
    """Stand in for `conv2d` in `window_convolution`, whose images are one pixel high.

    It is one product of the filters with each pixel's neighbours.
    """
    rows, reach = images.permute(0, 2, 3, 1), padding[1]  # (batch, 1, length, channels)
    neighbours = torch.arange(rows.shape[2])[:, None] + torch.arange(2 * reach + 1)
    windows = torch.nn.functional.pad(rows, (0, 0, reach, reach))[:, :, neighbours]
    weights = filters.permute(0, 2, 3, 1).flatten(1)
    total = torch.addmm(bias, windows.reshape(-1, weights.shape[1]), weights.T)
    return total.view(*rows.shape[:3], -1).permute(0, 3, 1, 2)


class _Traced(torch.nn.Module):
    """A function of named tensors as the module of positional ones that torch's exporter takes."""

    def __init__(self, model: torch.nn.Module, function: Function, names: list[str]) -> None:
        super().__init__()
        self.model, self.function, self.names = model, function, names

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.function(dict(zip(self.names, tensors, strict=True))))


def trace(model: torch.nn.Module, function: Function, example: Arrays, path: Path) -> None:
    """Write `function` as a graph whose inputs may have any size. `model` holds the weights that it uses."""
    tensors = tuple(torch.tensor(array) for array in example.values())
    # The width of vectors is fixed, and the graph's optimiser gains by knowing it.
    axes = {
        name: {axis: f"{name}.{axis}" for axis in range(min(each.ndim, 2))} for name, each in example.items()
    }
    # Since 2.5 torch has a second exporter, which takes a minute where this one takes a second.
    tracer = {"dynamo": False} if torch.__version__ >= (2, 5) else {}
    with (
        warnings.catch_warnings(),
        torch.no_grad(),
        patch.object(torch, "repeat_interleave", _repeat_interleave),
        patch.object(Tensor, "index_add", _index_add),
        patch.object(torch.nn.functional, "embedding_bag", _embedding_bag),
        patch.object(torch.nn.functional, "conv2d", _conv2d),
    ):
        warnings.simplefilter("ignore")  # that a trace may not hold for other inputs, which `checking` tests
        torch.onnx.export(
            _Traced(model, function, list(example)).eval(),
            tensors,
            str(path),
            input_names=list(example),
            dynamic_axes=axes,
            opset_version=OPSET,
            **tracer,
        )
