"""torch's dropout, with a config's rate checked."""

import torch
from allennlp.common.checks import ConfigurationError


class Dropout(torch.nn.Dropout):
    def __init__(self, rate: float) -> None:
        if not 0 <= rate < 1:  # torch accepts 1, with which nothing is learned
            raise ConfigurationError(f"A dropout rate is at least 0 and below 1, not {rate}")
        super().__init__(rate)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return super().forward(inputs)
