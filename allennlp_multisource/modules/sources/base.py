"""What every source model has: an output layer and a CRF that all sources share."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Optional

import torch
from allennlp.common import Registrable
from allennlp.data import Vocabulary
from torch import Tensor

from allennlp_multisource.data.example import NO_ID, Example, LabelSpace
from allennlp_multisource.data.label_batch import LabelBatch
from allennlp_multisource.modules.crf import Crf, Potentials


class Encoded(NamedTuple):
    """A batch as an encoder read it. A document is a sequence of length 1."""

    states: Tensor  # (batch, length, dim)
    lengths: Tensor  # (batch,)

    @property
    def mask(self) -> Tensor:
        """Which positions are not padding, of shape (batch, length)."""
        return torch.arange(self.states.shape[1], device=self.lengths.device) < self.lengths[:, None]

    def select(self, rows: Tensor) -> "Encoded":
        """Return the sentences at `rows`, which may name one several times."""
        return Encoded(self.states.index_select(0, rows), self.lengths[rows])


class SourceModel(torch.nn.Module, Registrable):
    """All sources are treated alike (the paper's CONCAT).

    This is the base class, registered as `pooled`. A source model turns an encoder's states into a
    distribution over tags for each source, and one to predict with.
    """

    default_implementation = "pooled"

    def __init__(self, vocab: Vocabulary, input_dim: int) -> None:
        super().__init__()
        self.space = LabelSpace.of(vocab)
        self.num_tags, self.num_sources = len(self.space.tags), len(self.space.sources)
        self.projection = torch.nn.Linear(input_dim, self.num_tags)
        self.crf = Crf(self.space.scheme, self.space.tags)
        self.attention: Any = None
        """ConNet's `SourceAttention`, which the other source models lack."""

    @property
    def voters(self) -> Sequence[int]:
        """The sources whose heads may vote."""
        return range(self.num_sources)

    @property
    def heads(self) -> Sequence[str]:
        """The sources that have a distribution of their own."""
        return self.space.sources if type(self).of_sources is not SourceModel.of_sources else []

    def prepare(self, examples: Sequence[Example]) -> None:
        """Set starting values from the training examples, before the first phase."""

    def bare(self, encoded: Encoded) -> Potentials:
        """Return the scores of the shared output layer and CRF, with no source's part and no constraints."""
        return self.crf(self.projection(encoded.states), encoded.lengths)

    def of_sources(self, encoded: Encoded, rows: Tensor, sources: Tensor) -> Potentials:
        """Return the scores by which `sources[i]` would tag sentence `rows[i]`, without constraints."""
        return self.bare(encoded).select(rows)

    def of_each(self, encoded: Encoded, sources: Sequence[int]) -> Iterator[Potentials]:
        """Yield `of_sources` for the whole batch, one source after another."""
        rows = torch.arange(len(encoded.lengths), device=encoded.lengths.device)
        return (self.of_sources(encoded, rows, torch.full_like(rows, source)) for source in sources)

    def consensus(self, encoded: Encoded) -> Potentials:
        """Return the scores to predict with, without constraints."""
        return self.bare(encoded)

    def source_weights(self, encoded: Encoded) -> Optional[tuple[list[int], Tensor]]:
        """Return the ids of the sources attended to and each sentence's weights on them, if there are any."""
        if self.attention is None:
            return None
        sources, weights = self.attention(*encoded)
        return sources.tolist(), weights

    def label_losses(self, potentials: Potentials, tags: Tensor) -> Tensor:
        """Return -log P(tags) for each row of `potentials`, under the rules of the tag scheme."""
        return self.crf.constrain(potentials).negative_log_likelihood(tags)  # (pairs,)

    def source_loss(self, encoded: Encoded, labels: LabelBatch) -> Tensor:
        """Return the summed loss of labels that come from sources: eq. 4, with the log inside the sums."""
        return self.label_losses(self.of_sources(encoded, labels.rows, labels.sources), labels.tags).sum()

    def loss(self, encoded: Encoded, labels: LabelBatch) -> Tensor:
        """Return the batch's loss, divided by its number of sentences.

        A source's labels train that source's head. Those taken as the truth train the `consensus`.
        """
        is_truth = labels.sources == NO_ID
        if not len(is_truth):  # a stock loader may give a batch of bare text, and a trainer wants a gradient
            return 0 * encoded.states.sum()
        total: Any = 0
        if not is_truth.all():
            total += self.source_loss(encoded, labels.where(~is_truth))
        if is_truth.any():
            rows, _, tags = labels.where(is_truth)
            total += self.label_losses(self.consensus(encoded).select(rows), tags).sum()
        return total / len(encoded.lengths)


SourceModel.register("pooled")(SourceModel)
