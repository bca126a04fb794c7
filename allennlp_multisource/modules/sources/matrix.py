"""ConNet (Lan et al., 2020): a matrix for each source, and attention over the matrices.

s_k(x, y) = sum_t (U A_k)[t, y_t] + (M A_k)[y_(t-1), y_t]        (eq. 3)
A*        = sum_k q_k A_k                                        (eq. 5)
"""

from collections.abc import Iterator, Sequence
from typing import Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor

from allennlp_multisource.modules.crf import Potentials
from allennlp_multisource.modules.sources.attention import SourceAttention
from allennlp_multisource.modules.sources.base import Encoded, SourceModel

PLACES = ({"emissions", "transitions"}, {"emissions"}, {"transitions"}, {"hidden"})


@SourceModel.register("matrix")
class MatrixSources(SourceModel):
    """ConNet: a matrix for each source, and attention over them.

    A source's matrix turns the shared scores of tags into that source's, so it learns the source's habits
    while the tagger learns what they have in common. To predict, the attention mixes the matrices for each
    sentence (Lan et al. 2020).

    # Parameters

    apply_to : `emissions`, `transitions` or both; or `hidden`, the encoder's output
    attention : without it, the model predicts with no matrix
    summary : the attention reads a sentence's `ends` or its `mean`
    """

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        apply_to: Optional[list[str]] = None,
        attention: bool = True,
        summary: str = "ends",
    ) -> None:
        super().__init__(vocab, input_dim)
        self.apply_to = PLACES[0] if apply_to is None else set(apply_to)
        if self.apply_to not in PLACES:
            raise ConfigurationError(
                f"apply_to is one of {[sorted(each) for each in PLACES]}, not {apply_to}"
            )
        size = input_dim if "hidden" in self.apply_to else self.num_tags
        self.matrices = torch.nn.Parameter(torch.eye(size).repeat(self.num_sources, 1, 1))
        attends = attention and self.num_sources
        self.attention = SourceAttention(input_dim, self.num_sources, summary) if attends else None

    def _transformed(self, encoded: Encoded, rows: Optional[Tensor], matrices: Tensor) -> Potentials:
        if "hidden" in self.apply_to:
            states, lengths = encoded if rows is None else encoded.select(rows)
            return self.bare(Encoded(states @ matrices, lengths))
        bare = self.bare(encoded)
        return self._times(bare if rows is None else bare.select(rows), matrices)

    def _times(self, bare: Potentials, matrices: Tensor) -> Potentials:
        emissions, transitions, lengths = bare
        if "emissions" in self.apply_to:
            emissions = emissions @ matrices  # (pairs, length, tags)
        if "transitions" in self.apply_to:
            transitions = transitions @ matrices  # (pairs, tags, tags)
        return Potentials(emissions, transitions, lengths)

    @overrides
    def of_sources(self, encoded: Encoded, rows: Tensor, sources: Tensor) -> Potentials:
        return self._transformed(encoded, rows, self.matrices.index_select(0, sources))

    @overrides
    def of_each(self, encoded: Encoded, sources: Sequence[int]) -> Iterator[Potentials]:
        """A source's transitions are worked out once, not once a sentence."""
        if "hidden" in self.apply_to:
            return (self._transformed(encoded, None, self.matrices[source]) for source in sources)
        bare = self.bare(encoded)
        return (self._times(bare, self.matrices[source]) for source in sources)

    @overrides
    def consensus(self, encoded: Encoded) -> Potentials:
        if self.attention is None or not self.attention.is_on:
            return self.bare(encoded)
        sources, weights = self.attention(*encoded)  # weights: (batch, sources)
        mixed = weights @ self.matrices.index_select(0, sources).flatten(1)
        return self._transformed(encoded, None, mixed.view(-1, *self.matrices.shape[1:]))
