"""ConNet's attention over sources (eq. 6): q = softmax(Q h), with h the sentence's embedding."""

from collections.abc import Sequence

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor

SUMMARIES = ("ends", "mean")


class SourceAttention(torch.nn.Module):
    """Uniform until trained.

    With `summary="ends"`, h is the first half of the last state and the second half of the first:
    what each direction of a BiLSTM holds when it has read the whole sentence.
    """

    def __init__(self, input_dim: int, num_sources: int, summary: str = "ends") -> None:
        super().__init__()
        if summary not in SUMMARIES:
            raise ConfigurationError(f"summary is one of {SUMMARIES}, not '{summary}'")
        self.summary = summary
        self.is_on = True
        """A `decoupling` phase turns it off while it lasts."""
        self.query = torch.nn.Parameter(torch.zeros(num_sources, input_dim))
        self.register_buffer("attended", torch.ones(num_sources, dtype=torch.bool))

    def restrict(self, sources: Sequence[int]) -> None:
        self.attended.fill_(False)
        self.attended[list(sources)] = True

    def forward(self, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The ids of the sources attended to, and weights of shape (batch, those sources)."""
        batch, length, dim = states.shape
        if self.summary == "ends":
            ends = torch.arange(batch, device=states.device) * length + lengths - 1
            last = states.reshape(-1, dim).index_select(0, ends)  # (batch, dim)
            sentences = torch.cat([last[:, : dim // 2], states[:, 0, dim // 2 :]], 1)
        else:
            mask = torch.arange(length, device=states.device) < lengths[:, None]  # (batch, length)
            sentences = (states * mask[:, :, None]).sum(1) / lengths[:, None]
        sources = self.attended.nonzero()[:, 0]
        return sources, (sentences @ self.query.index_select(0, sources).T).softmax(1)
