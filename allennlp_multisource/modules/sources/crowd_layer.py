"""The crowd layer, CL-MW (Rodrigues and Pereira, 2018). There is no CRF.

p_t = softmax(W h_t)        P_k(y_t) = softmax(p_t W_k)
"""

import torch
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor

from allennlp_multisource.modules.crf import Potentials
from allennlp_multisource.modules.sources.base import Encoded, SourceModel


@SourceModel.register("crowd_layer")
class CrowdLayer(SourceModel):
    """A matrix for each source over the tags' probabilities (CL-MW).

    This is the crowd layer of Rodrigues and Pereira (2018). Tokens are independent in training, and the rules
    of the tagging scheme apply only when decoding.
    """

    def __init__(self, vocab: Vocabulary, input_dim: int) -> None:
        super().__init__(vocab, input_dim)
        self.matrices = torch.nn.Parameter(torch.eye(self.num_tags).repeat(self.num_sources, 1, 1))

    @overrides
    def bare(self, encoded: Encoded) -> Potentials:
        no_transitions = torch.zeros_like(self.crf.transitions)
        return Potentials(self.projection(encoded.states), no_transitions, encoded.lengths)

    @overrides
    def of_sources(self, encoded: Encoded, rows: Tensor, sources: Tensor) -> Potentials:
        bare = self.bare(encoded).select(rows)
        return bare._replace(emissions=bare.emissions.softmax(2) @ self.matrices.index_select(0, sources))

    @overrides
    def label_losses(self, potentials: Potentials, tags: Tensor) -> Tensor:
        """Return each row's loss without the scheme's rules, so that its tokens are independent."""
        return potentials.negative_log_likelihood(tags)
