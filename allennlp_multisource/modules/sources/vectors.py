"""A vector for each source (Nguyen et al., 2017).

Crowd-Add:  U_k[t] = W h_t + b + v_k
Crowd-Cat:  U_k[t] = W [h_t; v_k] + b
"""

from typing import Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor

from allennlp_multisource.modules.crf import Potentials
from allennlp_multisource.modules.sources.base import Encoded, SourceModel

PREDICT_WITH = ("zero", "mean")


@SourceModel.register("crowd_add")
class CrowdAdd(SourceModel):
    """A vector for each source, added to the tags' scores.

    The vector takes up the source's liking for some tags. This is a baseline of Nguyen et al. (2017).

    # Parameters

    predict_with : the `zero` vector, or the `mean` of the sources'
    """

    def __init__(self, vocab: Vocabulary, input_dim: int, predict_with: str = "zero") -> None:
        super().__init__(vocab, input_dim)
        if predict_with not in PREDICT_WITH:
            raise ConfigurationError(f"predict_with is one of {PREDICT_WITH}, not '{predict_with}'")
        self.predict_with = predict_with
        self.vectors = torch.nn.Parameter(torch.zeros(self.num_sources, self.num_tags))

    def shifts(self, vectors: Tensor) -> Tensor:
        """Return what the sources' vectors add to the tags' scores."""
        return vectors

    @overrides
    def of_sources(self, encoded: Encoded, rows: Tensor, sources: Tensor) -> Potentials:
        shifts = self.shifts(self.vectors.index_select(0, sources))  # (pairs, tags)
        return self.bare(encoded).select(rows).plus(shifts[:, None])

    @overrides
    def consensus(self, encoded: Encoded) -> Potentials:
        if self.predict_with == "zero" or not self.num_sources:
            return self.bare(encoded)
        return self.bare(encoded).plus(self.shifts(self.vectors.mean(0)))


@SourceModel.register("crowd_cat")
class CrowdCat(CrowdAdd):
    """A vector for each source, joined to the encoder's output.

    The output layer then scores the tags from both. This is a baseline of Nguyen et al. (2017).

    # Parameters

    vector_dim : its size, by default one entry a tag
    """

    def __init__(
        self, vocab: Vocabulary, input_dim: int, predict_with: str = "zero", vector_dim: Optional[int] = None
    ) -> None:
        super().__init__(vocab, input_dim, predict_with)
        size = vector_dim or self.num_tags
        self.vectors = torch.nn.Parameter(torch.zeros(self.num_sources, size))
        # The columns of W that meet v_k: applied once a pair, not once a token.
        self.vector_projection = torch.nn.Linear(size, self.num_tags, bias=False)

    @overrides
    def shifts(self, vectors: Tensor) -> Tensor:
        return self.vector_projection(vectors)
