"""ConNet's tagger: any embedder and encoder, under any source model."""

from collections.abc import Sequence
from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.common.checks import check_dimensions_match
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn import InitializerApplicator, RegularizerApplicator
from overrides import overrides
from torch import Tensor

from allennlp_multisource.data.example import Example
from allennlp_multisource.data.fields import example_of
from allennlp_multisource.errors import InputError
from allennlp_multisource.models.multisource import MultiSourceModel
from allennlp_multisource.modules.dropout import Dropout
from allennlp_multisource.modules.embedders.static_vectors import StaticVectors
from allennlp_multisource.modules.embedders.words import CharacterCnn, WordEmbedding
from allennlp_multisource.modules.encoders.lstm import BiLstm
from allennlp_multisource.modules.sources.base import Encoded, SourceModel
from allennlp_multisource.modules.sources.matrix import MatrixSources


@Model.register("connet")
class ConNet(MultiSourceModel):
    """A tagger that learns from several sources.

    It takes batches of sentences with each source's tags, and gives the `loss` and, when it is not training,
    the best `tags`. A sentence is encoded once, and the `source_model` then scores each source's labels.

    With its default `source_model` this is the Consensus Network (Lan et al. 2020). The others give that
    paper's baselines, and `pooled` gives an ordinary CRF tagger.

    # Parameters

    text_field_embedder : gives each token a vector
    encoder : reads the vectors in context
    dropout : on the encoder's output
    input_dropout : on its input, where not the same as `dropout`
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
        width = text_field_embedder.get_output_dim()
        reader = encoder.construct(input_size=width, input_dim=width)
        check_dimensions_match(width, reader.get_input_dim(), "embedder output", "encoder input")
        super().__init__(
            vocab, source_model or Lazy(MatrixSources), reader.get_output_dim(), regularizer, domain
        )
        self.text_field_embedder = text_field_embedder
        self.encoder = reader
        self.input_dropout = Dropout(dropout if input_dropout is None else input_dropout)
        self.dropout = Dropout(dropout)
        if initializer is not None:
            initializer(self)

    @overrides
    def prepare(self, instances: Sequence[Instance]) -> None:
        super().prepare(instances)
        for embedder in self.text_field_embedder.children():
            if hasattr(embedder, "prepare"):
                embedder.prepare([example_of(instance).record.tokens or [] for instance in instances])

    @property
    def reads_words_alone(self) -> bool:
        """Whether `gate_inputs` can be looked up: the encoder is a BiLSTM, and no input has context."""
        kinds = {type(each) for each in self.text_field_embedder.children()}
        return type(self.encoder) is BiLstm and kinds <= {WordEmbedding, CharacterCnn, StaticVectors}

    def gate_inputs(self, tokens: dict[str, Any]) -> Tensor:
        """The rows of a `WordTable` for some words, which were indexed as one sentence."""
        return self.encoder.gate_inputs(self.text_field_embedder(tokens))

    @overrides(check_signature=False)
    def encode(self, examples: Sequence[Example], **inputs: Any) -> Encoded:
        if "tokens" not in inputs:
            raise InputError(
                f"{examples[0].record.origin}: this is a document to classify, and 'connet' tags tokens. "
                "Use the model 'connet_classifier'."
            )
        lengths = self.lengths_of(examples)  # (batch,)
        embedded = self.input_dropout(self.text_field_embedder(inputs["tokens"]))  # (batch, length, width)
        mask = torch.arange(embedded.shape[1], device=lengths.device) < lengths[:, None]  # (batch, length)
        return Encoded(self.dropout(self.encoder(embedded, mask)), lengths)
