"""Dropout that draws one random byte an element, several times cheaper on a CPU than torch's."""

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError


class Dropout(torch.nn.Module):
    """The rate is rounded to a multiple of 1/256."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        if not 0 <= rate < 1:
            raise ConfigurationError(f"A dropout rate is at least 0 and below 1, not {rate}")
        self.threshold = min(round(rate * 256), 255)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if not self.training or not self.threshold:
            return inputs
        if inputs.device.type != "cpu":
            return torch.nn.functional.dropout(inputs, self.threshold / 256)
        words = torch.empty(inputs.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = words.numpy().view("uint8")[: inputs.numel()] >= self.threshold
        scale = kept * np.float32(256 / (256 - self.threshold))
        return inputs * torch.from_numpy(scale).view(inputs.shape)
