"""Dropout with a config's rate checked, and with fewer random numbers on a CPU."""

import torch
from allennlp.common.checks import ConfigurationError

_LEVELS = 2**16


class Dropout(torch.nn.Dropout):
    """Dropout in which, on a CPU, each draw of 64 random bits decides four elements.

    torch's own draws a number for each element, which takes a tenth of a small tagger's training.
    """

    def __init__(self, rate: float) -> None:
        if not 0 <= rate < 1:  # torch accepts 1, with which nothing is learned
            raise ConfigurationError(f"A dropout rate is at least 0 and below 1, not {rate}")
        super().__init__(rate)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Zero each element with the chance `p` in training, and scale the others up to keep the mean."""
        if not (self.training and self.p and inputs.device.type == "cpu"):
            return super().forward(inputs)
        size = inputs.numel()
        bits = torch.empty(size // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[:size].view(inputs.shape)
        is_kept = draws >= int(self.p * _LEVELS) - _LEVELS // 2
        return inputs * is_kept.to(inputs.dtype).div_(1 - self.p)
