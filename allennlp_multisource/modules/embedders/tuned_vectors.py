"""Pretrained word vectors that are fine-tuned, as in the ConNet paper.

A word's vector is its pretrained one plus a learned change, which starts at zero. Without weight decay that
is the same as training the vector itself, and a step touches the training words alone, not all of GloVe.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Optional

import numpy as np
import torch
from allennlp.data import Vocabulary
from allennlp.modules.token_embedders import TokenEmbedder
from overrides import overrides
from torch import Tensor

from allennlp_multisource.corpus.vector_files import WordVectors, read_vectors
from allennlp_multisource.data.example import SAMPLE_NAMESPACE, names_in
from allennlp_multisource.datasets.locate import is_missing, locate
from allennlp_multisource.errors import InputError
from allennlp_multisource.modules.embedders.words import UNKNOWN_WORD
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.runtime.vectors import packed_vectors, unpacked_vectors

_UNCHANGED = 0
"""The row of `changes` that stays zero, for words that have a pretrained vector and were never trained."""
_MOST_NUMBERS = 40_000_000
"""All of GloVe 6B at a width of 100."""


class _StoredVectors(Stored):
    """Saves word vectors in their own compact form, in place of JSON."""

    @overrides(check_signature=False)
    def pack(self, value: WordVectors) -> bytes:
        return packed_vectors(*value)

    @overrides
    def unpack(self, content: bytes) -> WordVectors:
        return WordVectors(*unpacked_vectors(content, 1))


@TokenEmbedder.register("tuned_vectors")
class TunedVectors(TokenEmbedder):
    """Pretrained vectors of lower-cased words, which are fine-tuned, for the `spellings` indexer.

    Words that training never met keep their pretrained vectors, which travel in the archive.

    # Parameters

    vectors : a GloVe, word2vec or fastText text file
    embedding_dim : their width
    min_count : a word without a pretrained vector gets its own if it is this common, and is else unknown
    vocab_namespace : the indexer's `namespace`
    """

    is_tuned: Tensor

    def __init__(
        self,
        vocab: Vocabulary,
        vectors: Optional[str] = None,
        embedding_dim: int = 100,
        min_count: int = 6,
        vocab_namespace: str = "tokens",
    ) -> None:
        super().__init__()
        self.vectors, self.min_count = vectors, min_count
        self.is_for_sample = bool(names_in(vocab, SAMPLE_NAMESPACE))
        self.ids = dict(vocab.get_token_to_index_vocabulary(vocab_namespace))
        self.changes = torch.nn.Parameter(torch.zeros(len(self.ids), embedding_dim))
        self.pretrained = _StoredVectors(WordVectors({}, np.zeros((1, embedding_dim), np.float16)))
        self.register_buffer("is_tuned", torch.ones(len(self.ids), dtype=torch.bool))

    @overrides
    def get_output_dim(self) -> int:
        return self.changes.shape[1]

    def prepare(self, sentences: Sequence[Sequence[str]]) -> None:
        """Read the pretrained vectors, and give the common words that have none a random start."""
        if self.vectors is None:  # they are carried over from an archive
            return
        counts = Counter(word.lower() for word in chain.from_iterable(sentences))
        if self.is_for_sample and is_missing(self.vectors):  # trying a config needs no download
            rows, vectors = WordVectors({}, np.zeros((0, self.get_output_dim())))
        else:
            rows, vectors = read_vectors(str(locate(self.vectors)), _MOST_NUMBERS, counts)
        if vectors.shape[1] != self.get_output_dim():
            raise InputError(f"{self.vectors}: set embedding_dim to their width, {vectors.shape[1]}.")
        with_zeros_last = np.pad(vectors, ((0, 1), (0, 0))).astype(np.float16)
        self.pretrained.value = WordVectors(rows, with_zeros_last)
        bound = (3 / self.get_output_dim()) ** 0.5
        for word, number in self.ids.items():
            if word not in rows and number != _UNCHANGED:
                self.is_tuned[number] = counts[word] >= self.min_count
                self.changes.data[number].uniform_(-bound, bound)

    def forward(self, words: Tensor, spellings: list[str]) -> Tensor:
        """Return each word's vector. `words` (batch, length) has places among the distinct `spellings`.

        A word has its pretrained vector, or zeros, plus its learned change. One that training never met has
        no change if it has a vector, and else that of the unknown word.
        """
        rows, vectors = self.pretrained.value
        lowered = [word.lower() for word in spellings]
        pretrained = torch.from_numpy(vectors[[rows.get(word, -1) for word in lowered]]).to(self.changes)
        ids = words.new_tensor(
            [self.ids.get(word, _UNCHANGED if word in rows else UNKNOWN_WORD) for word in lowered]
        )
        ids = ids.where(self.is_tuned[ids], ids.new_tensor(UNKNOWN_WORD))
        distinct = pretrained + torch.nn.functional.embedding(ids, self.changes, padding_idx=_UNCHANGED)
        return torch.nn.functional.embedding(words, distinct)  # (batch, length, embedding_dim)
