"""A domain's output layer and CRF over B, I, E and S.

s_t = W h_t + b
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from allennlp_multisource.kernels.chain_loops import FORBIDDEN
from allennlp_multisource.modules.crf import Crf, Potentials
from allennlp_multisource.runtime.gaps import CUT, JOIN
from allennlp_multisource.runtime.schemes import Scheme


class SegmentationHead(torch.nn.Module):
    """One domain's output layer and CRF, under which only well-formed sequences have any probability."""

    def __init__(self, input_dim: int, tags: Sequence[str]) -> None:
        super().__init__()
        self.output = torch.nn.Linear(input_dim, len(tags))
        self.crf = Crf(Scheme.BIES, tags)
        starts_word = torch.tensor([tag in "BS" for tag in tags])
        scores = torch.zeros(3, len(tags))  # by the kind of gap before a character
        scores[CUT, ~starts_word] = scores[JOIN, starts_word] = FORBIDDEN
        self.register_buffer("gap_scores", scores, persistent=False)

    def loss(self, states: Tensor, lengths: Tensor, tags: Tensor) -> Tensor:
        """Return -log P(tags) for each sentence, from its states of shape (batch, length, dim)."""
        potentials = self.crf.constrain(self.crf(self.output(states), lengths))
        return potentials.negative_log_likelihood(tags)  # (batch,)

    def for_decoding(self, emissions: Tensor, lengths: Tensor, gaps: Tensor) -> Potentials:
        """Return the scores to predict by, under which only paths that obey the `gaps` are possible."""
        fixed = torch.nn.functional.embedding(gaps, self.gap_scores)  # (batch, length, tags)
        return self.crf.constrain(self.crf(emissions, lengths)).plus(fixed)
