"""ConNet, the Consensus Network (Lan et al. 2020): one tagger, seen through a matrix for each source.

A source is an annotator or a domain. Equations have the paper's numbers.

**The tagger** (`ConNet`) is a BiLSTM under a CRF. It gives a score U[t, j] to each tag j at each token t,
and a score M[i, j] to tag j after tag i:

    s(x, y)  = sum_t U[t, y_t] + M[y_(t-1), y_t]                             (1)
    P(y | x) = exp s(x, y) / sum_y' exp s(x, y')                             (2)

**Decoupling** is the first phase of training. Each source k has a matrix A_k of tags by tags
(`MatrixSources`), which turns the shared scores into that source's. We call the result the source's *head*.
Every head learns its own source's labels, so each matrix takes up its source's biases, and the tagger what
the sources have in common:

    s_k(x, y) = sum_t (U A_k)[t, y_t] + (M A_k)[y_(t-1), y_t]                (3)
    loss      = - sum_k sum_i log P_k(y_i^k | x_i)                           (4)

**Aggregation** is the second phase. An attention (`SourceAttention`) reads a sentence's embedding h, and
mixes the matrices into one, with which the model predicts as in eq. 3:

    A* = sum_k q_k A_k                                                       (5)
    q  = softmax(Q h)                                                        (6)

No true labels exist to train Q on. So every head tags the target text, which for a crowd is the training text
itself. The heads vote on each token, each weighted by its F1 on its own source's training labels, and the
model with A* learns the outcome. Any other aggregator may take the vote's place.

`training_config/connet_amtc.jsonnet` sets out both phases. Eq. 2 is computed in `modules/crf.py`, the sum of
eq. 4 in `SourceModel.loss`, and the vote in `training/voting.py`.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn import InitializerApplicator, RegularizerApplicator
from overrides import overrides
from torch import Tensor

from allennlp_multisource.models.headed import Headed
from allennlp_multisource.modules.crf import Potentials
from allennlp_multisource.modules.embedders.static_vectors import StaticVectors
from allennlp_multisource.modules.embedders.words import CharacterCnn, WordEmbedding
from allennlp_multisource.modules.encoders.lstm import BiLstm
from allennlp_multisource.modules.heads.chain import Chain
from allennlp_multisource.modules.sources.base import Encoded, SourceModel

PLACES = ({"emissions", "transitions"}, {"emissions"}, {"transitions"}, {"hidden"})
"""What a source's matrix may multiply: U and M, as in eq. 3; one of them; or the encoder's states."""
SUMMARIES = ("ends", "mean")
"""The ways to make a sentence's embedding h of its tokens' states."""


@Model.register("connet")
class ConNet(Headed):
    """A tagger that learns from several sources.

    It is `headed` with the head `chain`: a sentence is encoded once, and the `source_model` then scores each
    source's labels. With its default `source_model` this is the Consensus Network (Lan et al. 2020). The
    others give that paper's baselines, and `pooled` gives an ordinary CRF tagger.

    # Parameters

    source_model : how the sources' labels enter the loss
    domain : the one domain that a `for_domain` phase fits the model to
    """

    default_predictor = "multisource_tagger"

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        encoder: Lazy[Seq2SeqEncoder],
        source_model: Optional[Lazy[SourceModel]] = None,
        dropout: float = 0.5,
        input_dropout: Optional[float] = None,
        initializer: Optional[InitializerApplicator] = None,
        regularizer: Optional[RegularizerApplicator] = None,
        domain: Optional[str] = None,
    ) -> None:
        head = Lazy(Chain, source_model=source_model or Lazy(MatrixSources), domain=domain)
        super().__init__(vocab, head, text_field_embedder, encoder, dropout, input_dropout, regularizer)
        if initializer is not None:
            initializer(self)

    @property
    def reads_words_alone(self) -> bool:
        """Whether the encoder is a BiLSTM whose input for a word does not depend on the words around it.

        Prediction then works out each distinct word's `gate_inputs` once, and looks them up.
        """
        kinds = {type(each) for each in self.text_field_embedder.children()}
        return type(self.encoder) is BiLstm and kinds <= {WordEmbedding, CharacterCnn, StaticVectors}

    def gate_inputs(self, tokens: dict[str, Any]) -> Tensor:
        """Return what each word adds to the LSTM's gates, for words that were indexed as one sentence."""
        return self.encoder.gate_inputs(self.text_field_embedder(tokens))


@SourceModel.register("matrix")
class MatrixSources(SourceModel):
    """ConNet: a matrix for each source, and attention over them.

    A source's matrix turns the shared scores of tags into that source's, so it learns the source's biases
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
        # Each starts as the identity, so that every head starts as the shared tagger.
        self.matrices = torch.nn.Parameter(torch.eye(size).repeat(self.num_sources, 1, 1))
        if attention and self.num_sources:
            self.attention = SourceAttention(input_dim, self.num_sources, summary)

    def _shared(self, encoded: Encoded) -> Any:
        """Return what the matrices multiply: the shared scores U and M, or else the encoder's states."""
        return encoded if "hidden" in self.apply_to else self.bare(encoded)

    def _times(self, shared: Any, matrices: Tensor) -> Potentials:
        """Return U A and M A, as in eq. 3, with one matrix for all rows or one for each."""
        if "hidden" in self.apply_to:
            return self.bare(Encoded(shared.states @ matrices, shared.lengths))
        emissions, transitions, lengths = shared
        if "emissions" in self.apply_to:
            emissions = emissions @ matrices  # (pairs, length, tags)
        if "transitions" in self.apply_to:
            transitions = transitions @ matrices  # (pairs, tags, tags)
        return Potentials(emissions, transitions, lengths)

    @overrides
    def of_sources(self, encoded: Encoded, rows: Tensor, sources: Tensor) -> Potentials:
        """Return the scores that the head of `sources[i]` gives to sentence `rows[i]`."""
        return self._times(self._shared(encoded).select(rows), self.matrices.index_select(0, sources))

    @overrides
    def of_each(self, encoded: Encoded, sources: Sequence[int]) -> Iterator[Potentials]:
        """Give each source's scores for the whole batch. M A_k is worked out once, not once a sentence."""
        shared = self._shared(encoded)
        return (self._times(shared, self.matrices[source]) for source in sources)

    @overrides
    def consensus(self, encoded: Encoded) -> Potentials:
        """Return the scores to predict with: eq. 3 with each sentence's own mixed matrix A*."""
        if self.attention is None or not self.attention.is_on:
            return self.bare(encoded)
        sources, weights = self.attention(*encoded)  # weights: (batch, sources)
        mixed = weights @ self.matrices.index_select(0, sources).flatten(1)  # eq. 5
        return self._times(self._shared(encoded), mixed.view(-1, *self.matrices.shape[1:]))


class SourceAttention(torch.nn.Module):
    """Eq. 6: each sentence's weights on the sources, q = softmax(Q h). Q starts at 0, so q starts uniform.

    With `summary="ends"`, h is the first half of the last state and the second half of the first: what each
    direction of a BiLSTM holds when it has read the whole sentence. With `"mean"` it is the mean state.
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
        """From now on attend to these sources alone, which are those that voted."""
        self.attended.fill_(False)
        self.attended[list(sources)] = True

    def forward(self, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Return the ids of the sources attended to, and their weights, of shape (batch, those sources)."""
        batch, length, dim = states.shape
        if self.summary == "ends":
            ends = torch.arange(batch, device=states.device) * length + lengths - 1
            last = states.reshape(-1, dim).index_select(0, ends)  # (batch, dim)
            sentences = torch.cat([last[:, : dim // 2], states[:, 0, dim // 2 :]], 1)
        else:
            sentences = (states * Encoded(states, lengths).mask[:, :, None]).sum(1) / lengths[:, None]
        sources = self.attended.nonzero()[:, 0]
        return sources, (sentences @ self.query.index_select(0, sources).T).softmax(1)
