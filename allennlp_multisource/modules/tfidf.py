"""The encoder that reads a document as a bag of features, weighted by their counts or by tf-idf."""

from collections.abc import Sequence
from typing import Optional

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance
from allennlp.models import Model
from scipy.sparse import csr_matrix, diags, hstack
from torch import Tensor

from allennlp_multisource.data.fields import FEATURE_NAMESPACE, collate
from allennlp_multisource.errors import InputError

WEIGHTINGS = ("counts", "tfidf")


class FeatureBag:
    """One linear layer over a document's weighted features, with `width` outputs.

    If it `is_hidden`, a head reads those. Otherwise they are the classes' logits, and the model is a logistic
    regression. The weights are added to `model` under the names that archives and `trainable` patterns know:
    `hidden` and `hidden_bias` in the first case, and `linear.weights` and `linear.bias` in the second.

    A batch has the `ids` and `counts` of its documents' features end to end, and `sizes` says how many each
    document has.
    """

    def __init__(self, model: Model, width: int, is_hidden: bool, weighting: str) -> None:
        if weighting not in WEIGHTINGS:
            raise ConfigurationError(f"weighting is one of {WEIGHTINGS}, not '{weighting}'")
        if FEATURE_NAMESPACE not in model.vocab.get_namespaces():
            raise InputError(
                "A model that counts words needs documents with text or features, which the reader "
                "'consensus' gives with `bag_of_words`. To tag, use 'connet'."
            )
        size = model.vocab.get_vocab_size(FEATURE_NAMESPACE)
        self.weighting = weighting
        self.bias = torch.nn.Parameter(torch.zeros(width))
        if is_hidden:
            self.table = torch.nn.EmbeddingBag(size, width, mode="sum")
            torch.nn.init.uniform_(self.table.weight, -(size**-0.5), size**-0.5)
            self.holder = model
            model.hidden, model.hidden_bias = self.table, self.bias
        else:
            self.table = torch.nn.EmbeddingBag.from_pretrained(torch.zeros(size, width), False, mode="sum")
            self.holder = model.linear = torch.nn.Module()
            model.linear.weights, model.linear.bias = self.table, self.bias
        self.holder.register_buffer("rarity", torch.ones(size))

    @property
    def rarity(self) -> Tensor:
        """Each feature's inverse document frequency."""
        return self.holder.rarity

    def prepare(self, instances: Sequence[Instance]) -> None:
        """Count the training documents that have each feature, and set its smoothed `rarity`."""
        documents = collate(instances)["features"]["ids"].bincount(minlength=len(self.rarity))
        self.rarity.copy_(((1 + len(instances)) / (1 + documents)).log() + 1)

    def _tfidf(self, ids: Tensor, counts: Tensor) -> Tensor:
        """Return log(1 + count) times rarity. A count that a file gave may be negative, and stays so."""
        return counts.sign() * counts.abs().log1p() * self.rarity[ids]

    def __call__(
        self, ids: Tensor, counts: Tensor, sizes: Tensor, dropout: Optional[torch.nn.Module] = None
    ) -> Tensor:
        """Return each document's vector, of shape (batch, width). `dropout` drops whole features."""
        values = counts
        if self.weighting == "tfidf":
            values = self._tfidf(ids, counts)
            document_of = torch.repeat_interleave(sizes)  # (features,)
            norms = values.new_zeros(sizes.shape).index_add(0, document_of, values.square()).sqrt()
            values = values / norms.clamp(min=1e-12)[document_of]
        return self.table(ids, sizes.cumsum(0) - sizes, dropout(values) if dropout else values) + self.bias

    def matrix(self, ids: Tensor, counts: Tensor, sizes: Tensor, own: np.ndarray) -> csr_matrix:
        """Return the tf-idf rows to fit on, each of length 1, of shape (documents, features + documents).

        After the features comes a column for each document, with its value in `own`.
        """
        from sklearn.preprocessing import normalize  # slow to import, and not needed to predict

        parts = self._tfidf(ids, counts), ids, torch.cat([sizes.new_zeros(1), sizes.cumsum(0)])
        shared = csr_matrix(tuple(part.cpu().numpy() for part in parts), (len(sizes), len(self.rarity)))
        return normalize(hstack([shared, diags(own)], "csr", np.float32))
