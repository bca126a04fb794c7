"""Faster forms of Adam and of weight averaging, and the papers' learning-rate schedule."""

import inspect
from collections.abc import Iterable
from typing import Any, Optional

import torch
from allennlp.training.learning_rate_schedulers import LearningRateScheduler
from allennlp.training.moving_average import MovingAverage
from allennlp.training.optimizers import Optimizer, make_parameter_groups
from overrides import overrides

NamedParameters = list[tuple[str, torch.nn.Parameter]]


@Optimizer.register("fused_adam")
class FusedAdam(Optimizer, torch.optim.AdamW):
    """AdamW, in one pass over the weights where torch can.

    # Parameters

    parameter_groups : patterns of weights' names, each with its own settings
    lr : the learning rate
    betas : how slowly the gradient's mean and square are forgotten
    eps : added to the divisor
    weight_decay : decoupled from the gradient
    """

    def __init__(
        self,
        model_parameters: NamedParameters,
        parameter_groups: Optional[list[tuple[list[str], dict[str, Any]]]] = None,
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        fused = {"fused": True} if "fused" in inspect.signature(torch.optim.AdamW).parameters else {}
        groups = make_parameter_groups(model_parameters, parameter_groups)
        super().__init__(groups, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, **fused)


@MovingAverage.register("strided")
class StridedAverage(MovingAverage):
    """An exponential average of the weights, updated every few steps.

    # Parameters

    decay : the share of the average that a step keeps
    stride : steps between updates
    """

    def __init__(self, parameters: Iterable[Any], decay: float = 0.995, stride: int = 4) -> None:
        super().__init__(parameters)
        self.decay = decay
        self.stride = stride

    @overrides
    def apply(self, num_updates: Optional[int] = None) -> None:
        """Update the average, if the step's number `num_updates` is due."""
        step = num_updates or 0
        # The first steps all count, so that a tiny data set does not keep its starting weights.
        stride = self.stride if step > 10 * self.stride else 1
        if step % stride == 0:
            kept = min(self.decay, step / (step + 9)) ** stride
            for name, parameter in self._parameters:
                self._shadows[name].lerp_(parameter.data, 1 - kept)


@LearningRateScheduler.register("inverse_time")
class InverseTime(LearningRateScheduler):
    """The learning rate divided by 1 + decay * epoch.

    That is what ConNet's "decayed by 5% each epoch" is in its code.

    # Parameters

    decay : how fast the rate falls
    """

    def __init__(self, optimizer: torch.optim.Optimizer, decay: float = 0.05) -> None:
        self.decay = decay
        super().__init__(optimizer)

    @overrides(check_signature=False)
    def get_values(self) -> list[float]:
        return [rate / (1 + self.decay * (self.last_epoch + 1)) for rate in self.base_values]
