"""What fine-tuning a transformer costs on this machine, from counting operations and timing a few."""

import time
from collections.abc import Sequence
from typing import Optional

import torch

from allennlp_multisource.modules.precision import has_bfloat16

PIECES_A_WORD = 1.4
SHARE_OF_PEAK = {"cpu": 0.63, "cuda": 0.25}
"""How much of a large matrix product's speed training reaches: measured on a CPU, guessed for a GPU."""


def _operations_a_second(device: torch.device) -> float:
    kind = torch.bfloat16 if device.type == "cpu" and has_bfloat16() else torch.float32
    square, seconds = torch.ones(1024, 1024, dtype=kind, device=device), []
    for _ in range(5):
        started = time.perf_counter()
        (square @ square)[0, 0].item()
        seconds.append(time.perf_counter() - started)
    return SHARE_OF_PEAK["cpu" if device.type == "cpu" else "cuda"] * 2 * len(square) ** 3 / min(seconds)


def epoch_seconds(
    lengths: Sequence[int], device: torch.device, layers: Optional[int], depth: int = 12, width: int = 768
) -> float:
    """For sentences of so many words. The default sizes are those of a `base` transformer."""
    pieces = sum(PIECES_A_WORD * length + 2 for length in lengths)
    # A layer has 12 width^2 weights. Each takes two operations forward, and four backward if it is trained.
    operations = pieces * 12 * width**2 * (2 * depth + 4 * (depth if layers is None else layers))
    return operations / _operations_a_second(device)


def duration(seconds: float) -> str:
    if seconds < 90:
        return "a minute or less"
    return f"about {seconds / 60:.0f} minutes" if seconds < 7200 else f"about {seconds / 3600:.0f} hours"
