"""An output layer and transitions of its own for each source, or for each of three committee members."""

from collections.abc import Sequence

import torch
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor

from allennlp_multisource.data.example import SOURCE_NAMESPACE
from allennlp_multisource.data.label_batch import LabelBatch
from allennlp_multisource.modules.crf import Potentials
from allennlp_multisource.modules.sources.base import Encoded, SourceModel

COMMITTEE = ("head 1", "head 2", "head 3")


@SourceModel.register("heads")
class HeadSources(SourceModel):
    """An output layer for each source (multi-task learning).

    A head is held as its difference from the shared layer, which is no restriction. The consensus
    is the voters' mean head, until a `vote` phase has them vote.
    """

    def __init__(self, vocab: Vocabulary, input_dim: int) -> None:
        super().__init__(vocab, input_dim)
        sources, tags = self.num_sources, self.num_tags
        bound = input_dim**-0.5
        self.head_weights = torch.nn.Parameter(torch.empty(sources, input_dim, tags).uniform_(-bound, bound))
        self.head_biases = torch.nn.Parameter(torch.zeros(sources, 1, tags))
        self.head_transitions = torch.nn.Parameter(torch.zeros(sources, tags, tags))

    @property
    def _parts(self) -> tuple[Tensor, Tensor, Tensor]:
        """The weights that make up the heads, each with a first axis for the source."""
        return self.head_weights, self.head_biases, self.head_transitions

    def _with_head(
        self, encoded: Encoded, weights: Tensor, biases: Tensor, transitions: Tensor
    ) -> Potentials:
        """Return the shared scores plus those of a head, which may differ from row to row."""
        shared = self.bare(encoded).plus(encoded.states @ weights + biases)
        return shared._replace(transitions=shared.transitions + transitions)

    @overrides
    def of_sources(self, encoded: Encoded, rows: Tensor, sources: Tensor) -> Potentials:
        return self._with_head(encoded.select(rows), *(part.index_select(0, sources) for part in self._parts))

    @overrides
    def consensus(self, encoded: Encoded) -> Potentials:
        if not self.voters:
            return self.bare(encoded)
        return self._with_head(encoded, *(part[list(self.voters)].mean(0) for part in self._parts))


@SourceModel.register("tri_heads")
class TriHeads(HeadSources):
    """Three heads that each learn from every source, for tri-training.

    See Ruder and Plank (2018). Labels whose source is a head's own name, as the `tri_training`
    supervision gives them, train that head alone.

    # Parameters

    orthogonality : the weight of `||W_1^T W_2||^2`, which keeps two heads apart
    """

    def __init__(self, vocab: Vocabulary, input_dim: int, orthogonality: float = 0.01) -> None:
        members = vocab.add_tokens_to_namespace(list(COMMITTEE), SOURCE_NAMESPACE)
        super().__init__(vocab, input_dim)
        self.members = members
        self.orthogonality = orthogonality

    @property
    def voters(self) -> Sequence[int]:
        return self.members

    @property
    def heads(self) -> Sequence[str]:
        return []  # a member learns from every source

    @overrides
    def source_loss(self, encoded: Encoded, labels: LabelBatch) -> Tensor:
        """Return the summed loss of each label under each head that learns it, plus the penalty on W."""
        members = torch.tensor(self.members, device=labels.sources.device)
        own = labels.sources[:, None] == members  # (pairs, 3)
        pairs, heads = (own | ~own.any(1, keepdim=True)).nonzero(as_tuple=True)
        loss = super().source_loss(encoded, labels.where(pairs)._replace(sources=members[heads]))
        first, second = self.projection.weight.T + self.head_weights[members[:2]]  # (dim, tags) each
        return loss + self.orthogonality * len(encoded.lengths) * (first.T @ second).square().sum()
