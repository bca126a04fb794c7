"""The one model behind every tagger and classifier: an encoder, which knows nothing of labels, under a head.

| Model               | Encoder                             | Head                                   |
|---------------------|-------------------------------------|----------------------------------------|
| `headed`            | either of those below               | `chain`, `spans`, `class` or `classes` |
| `connet`            | any embedder and encoder            | `chain`                                |
| `connet_classifier` | a hidden layer over a bag of words  | `chain`, over a sequence of length 1   |

The last two are subclasses that choose the head, and have the defaults of ConNet's paper.
"""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.common.checks import check_dimensions_match
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.modules.seq2seq_encoders import PassThroughEncoder
from allennlp.nn import Activation, RegularizerApplicator
from allennlp.nn.util import get_text_field_mask
from torch import Tensor

from allennlp_multisource.data.example import (
    TAG_NAMESPACE,
    TEXTS_NAMESPACE,
    Example,
    names_in,
    stock_example,
)
from allennlp_multisource.data.fields import Metadata, example_of, examples_in
from allennlp_multisource.errors import InputError
from allennlp_multisource.models.base import PluginModel
from allennlp_multisource.modules.dropout import Dropout
from allennlp_multisource.modules.heads.base import Head
from allennlp_multisource.modules.sources.base import Encoded
from allennlp_multisource.modules.tfidf import FeatureBag
from allennlp_multisource.runtime.schemes import Scheme


def encoder_over(embedder: TextFieldEmbedder, encoder: Lazy[Seq2SeqEncoder]) -> Seq2SeqEncoder:
    """Make an encoder whose input size, which a config may leave out, is the embedder's output size."""
    width = embedder.get_output_dim()
    made = encoder.construct(input_size=width, input_dim=width)
    check_dimensions_match(width, made.get_input_dim(), "embedder output", "encoder input")
    return made


@Model.register("headed")
class Headed(PluginModel):
    """Any encoder under any head: for tags, overlapping spans, one class or several classes.

    It takes batches of texts with their labels, and gives the `loss`. When it is not training, it also gives
    each text's `tags` under the head `chain`, and its `span_sets` under the others.

    Without a `text_field_embedder` it reads a document as a bag of features. Without a `hidden_dim` too, it
    is a logistic regression, which the phase `linear` fits.

    # Parameters

    head : `chain`; or `spans`, `class` or `classes`, which learn from the reader `consensus`
    text_field_embedder : gives each token a vector
    encoder : reads the vectors in context
    dropout : on the encoder's output
    input_dropout : on its input, where not the same as `dropout`
    hidden_dim : units in a hidden layer over the bag of features
    activation : applied to that layer, if given
    weighting : of the features: `counts`, or `tfidf`, which is log(1 + count) times the inverse document
        frequency, scaled to unit length
    """

    default_predictor = "headed"

    def __init__(
        self,
        vocab: Vocabulary,
        head: Lazy[Head],
        text_field_embedder: Optional[TextFieldEmbedder] = None,
        encoder: Optional[Lazy[Seq2SeqEncoder]] = None,
        dropout: float = 0.1,
        input_dropout: Optional[float] = None,
        regularizer: Optional[RegularizerApplicator] = None,
        hidden_dim: int = 0,
        activation: Optional[Activation] = None,
        weighting: str = "tfidf",
    ) -> None:
        super().__init__(vocab, regularizer)
        self.text_fields: list[str] = json.loads(next(iter(names_in(vocab, TEXTS_NAMESPACE)), "[]"))
        """The names of an item's several texts, in order, for a classifier that learned from such items."""
        self.reads_bags = text_field_embedder is None
        labels = [tag[2:] if self.space.scheme is Scheme.BIO else tag for tag in self.space.tags]
        # A seed's results depend on the order in which the parts are made, and a checkpoint on the order in
        # which they are assigned. A chain assigns its own as it is made.
        reader, width, text_count = None, hidden_dim, 1  # a bag's features say which text they are from
        if not self.reads_bags:
            reader = encoder_over(text_field_embedder, encoder or Lazy(PassThroughEncoder))
            width, text_count = reader.get_output_dim(), len(self.text_fields) or 1
        made = head.construct(model=self, labels=labels, input_dim=width, text_count=text_count)
        if self.reads_bags:
            self.bag = FeatureBag(self, width or len(labels), bool(width), weighting)
            self.activation = activation or torch.nn.Identity()
        self.text_field_embedder: Any = text_field_embedder
        self.encoder: Any = reader
        self.head = made
        if not width:  # a logistic regression has no dropout
            dropout = input_dropout = 0
        self.input_dropout = Dropout(dropout if input_dropout is None else input_dropout)
        self.dropout = Dropout(dropout)

    def prepare(self, instances: Sequence[Instance]) -> None:
        """Let the head, and then the encoder, see the training data."""
        self.head.prepare(list(map(example_of, instances)))
        super().prepare(instances)
        if self.reads_bags:
            self.bag.prepare(instances)

    def encode(self, metadata: Metadata = (), **inputs: Any) -> Encoded:
        """Return a state for each word, or one for each bag of features. It never looks at the labels.

        It takes the arguments of `forward`. Prediction, which has no `metadata`, gives the `lengths`.
        """
        if ("features" if self.reads_bags else "tokens") not in inputs:
            given = "a sentence to tag" if self.reads_bags else "a document"
            wanted = "connet" if self.reads_bags else "connet_classifier"
            raise InputError(
                f"{examples_in(metadata)[0].record.origin}: this is {given}, which this model cannot read. "
                f"Use the model '{wanted}'."
            )
        if self.reads_bags:
            lengths = torch.ones_like(inputs["features"]["sizes"])
            states = self.activation(self.bag(**inputs["features"], dropout=self.input_dropout))[:, None]
        else:
            lengths = self.lengths_of(examples_in(metadata)) if metadata else inputs["lengths"]
            embedded = self.input_dropout(self.text_field_embedder(inputs["tokens"]))
            states = self.encoder(embedded, Encoded(embedded, lengths).mask)
        return Encoded(self.dropout(states), lengths)  # states: (batch, length, dim)

    def logits(self, metadata: Metadata = (), **inputs: Any) -> Tensor:
        """Return the logits of a head for spans or classes. It takes the arguments of `encode`."""
        encoded = self.encode(metadata, **inputs)
        return self.head.logits(encoded, examples_in(metadata), inputs.get("text_numbers"))

    def forward(
        self, metadata: Optional[Metadata] = None, tags: Optional[Tensor] = None, **inputs: Any
    ) -> dict[str, Any]:
        """Return the batch's `loss` and, outside training, each text's predicted labels.

        `inputs` has the text, as `tokens` or as `features`. From our readers, every source's labels come with
        the examples in `metadata`. From AllenNLP's, the ids in `tags` are the one source's.
        """
        if not (metadata and "example" in metadata[0]):
            metadata = self._with_examples(metadata, tags, inputs["tokens"])
        examples = examples_in(metadata)
        for example in examples:
            self._check_texts(example)
        return self.head.run(self.encode(metadata, **inputs), examples)

    def _with_examples(self, metadata: Optional[Metadata], tags: Optional[Tensor], tokens: Any) -> Metadata:
        """For a batch from one of AllenNLP's readers, return the metadata that ours would have given."""
        if metadata is None:  # a reader that does not pass on the words, of which only the number is needed
            metadata = [{"words": [""] * size} for size in get_text_field_mask(tokens).sum(1).tolist()]
        names, made = names_in(self.vocab, TAG_NAMESPACE), []
        for row, each in enumerate(metadata):
            own = None if tags is None else [names[tag] for tag in tags[row, : len(each["words"])].tolist()]
            made.append({"example": stock_example(each["words"], own, self.space.scheme)})
        return made

    def _check_texts(self, example: Example) -> None:
        """Refuse an item with more or fewer texts than the model reads, or with those in another order."""
        names, own = list(example.texts), self.text_fields
        if len(names) != len(own) or (names != own and set(names) == set(own)):
            raise InputError(
                f"{example.record.origin}: the model reads {', '.join(own) or 'one text'}, and this item "
                f"has {', '.join(names) or 'one text'}. Name the model's columns with `text_field`."
            )

    def tallies(self) -> list[Counter[Any]]:
        return self.head.tallies()

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        """Return the head's scores on what was predicted since the last `reset`. Training has none."""
        if self.training:
            return {}
        metrics = self.head.metrics()
        if reset:  # each label's scores would crowd the progress bar, so they come at the end alone
            metrics |= self.head.scorer.details()
            for tally in self.tallies():
                tally.clear()
        return metrics
