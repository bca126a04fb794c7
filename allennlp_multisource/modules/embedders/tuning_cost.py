"""What fine-tuning a transformer costs on this machine, from counting operations and timing a few."""

import time
from collections.abc import Sequence
from typing import NamedTuple, Optional

import torch

from allennlp_multisource.modules.precision import has_bfloat16

PIECES_A_WORD = 1.3
PIECES_A_STEP = 80
"""The optimiser's step takes about as long as so many pieces do."""
SHARE_OF_PEAK = {torch.float32: 0.65, torch.bfloat16: 0.25}
"""How much of a large matrix product's speed training reaches on a CPU."""
SHARE_OF_PEAK_ON_GPU = 0.25
"""This one is a guess."""


class Size(NamedTuple):
    """A transformer's layers and their width. The defaults are those of a `base` model."""

    depth: int = 12
    width: int = 768

    def operations(
        self, lengths: Sequence[int], top_layers: Optional[int], epochs: int, batch_size: int = 16
    ) -> float:
        """Return how many multiplications and additions it takes to train on texts of so many words.

        A layer has 12 width^2 weights. A trained one takes two operations a piece forward and four backward,
        in every epoch. A frozen one takes two, once.
        """
        pieces = sum(PIECES_A_WORD * length + 2 for length in lengths)
        trained = self.depth if top_layers is None else top_layers
        with_steps = pieces + PIECES_A_STEP * len(lengths) / batch_size
        return 12 * self.width**2 * (2 * (self.depth - trained) * pieces + 6 * trained * epochs * with_steps)


def operations_a_second(device: torch.device) -> float:
    """Estimate how fast training will compute on a device, by timing a large matrix product."""
    kind = torch.bfloat16 if device.type == "cpu" and has_bfloat16() else torch.float32
    square, seconds = torch.ones(1024, 1024, dtype=kind, device=device), []
    for _ in range(5):
        started = time.perf_counter()
        (square @ square)[0, 0].item()
        seconds.append(time.perf_counter() - started)
    share = SHARE_OF_PEAK[kind] if device.type == "cpu" else SHARE_OF_PEAK_ON_GPU
    return share * 2 * len(square) ** 3 / min(seconds)


def duration(seconds: float) -> str:
    """Return an estimate of time in words, such as "about 5 minutes"."""
    if seconds < 90:
        return "a minute or less"
    return f"about {seconds / 60:.0f} minutes" if seconds < 7200 else f"about {seconds / 3600:.0f} hours"
