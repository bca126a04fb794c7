"""A token embedder of pretrained word vectors, which are never trained and travel in the archive."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.modules.token_embedders import TokenEmbedder
from overrides import overrides
from torch import Tensor

from allennlp_multisource.corpus.vector_files import read_vectors
from allennlp_multisource.data.example import names_in
from allennlp_multisource.errors import InputError
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.runtime.indexing import word_form
from allennlp_multisource.runtime.vectors import VectorTable

logger = logging.getLogger(__name__)

NUMBERS_A_MEGABYTE = 2_000_000


class _StoredTable(Stored):
    """Saves a `VectorTable` in its own compact form, in place of JSON."""

    @overrides(check_signature=False)
    def pack(self, value: Optional[VectorTable]) -> bytes:
        return b"-" if value is None else value.to_bytes()

    @overrides
    def unpack(self, content: bytes) -> Optional[VectorTable]:
        return None if content == b"-" else VectorTable.from_bytes(content)


@TokenEmbedder.register("static_vectors")
class StaticVectors(TokenEmbedder):
    """Pretrained word vectors, for the `spellings` indexer.

    They are kept in the model's weights, with those of words that training never met.

    # Parameters

    vectors : a spaCy pipeline's name or folder, or a GloVe, word2vec or fastText text file
    embedding_dim : at least the vectors' width; narrower ones are filled up with zeros
    table_mb : keep the first vectors that fit in this, and those of the vocabulary's words
    word_dropout : the share of words that get no vector in training
    """

    def __init__(
        self,
        vectors: Optional[str] = None,
        embedding_dim: int = 300,
        table_mb: float = 75,
        word_dropout: float = 0.0,
        vocab: Optional[Vocabulary] = None,
    ) -> None:
        super().__init__()
        self.vectors = vectors
        self.embedding_dim = embedding_dim
        self.table_mb = table_mb
        self.word_dropout = word_dropout
        self.table = _StoredTable()
        self._vocabulary = set(names_in(vocab, "tokens") if vocab else ())

    @overrides
    def get_output_dim(self) -> int:
        return self.embedding_dim

    def prepare(self, sentences: Sequence[Sequence[str]]) -> None:
        """Read the vectors into the table, and warn if they cover few of the training text's words.

        The table keeps the file's first vectors, which are the commonest words', up to `table_mb`. It also
        keeps those of the training words, in any of three cases, wherever they lie in the file.
        """
        if self.vectors is None:  # they are carried over from an archive
            return
        counts = Counter(word for word in chain.from_iterable(sentences) if any(map(str.isalpha, word)))
        # A vector that is kept for one text's sake would give its word away, so the vocabulary decides.
        known = list(counts)
        if self._vocabulary:
            known = [word for word in known if word_form(word, True, True) in self._vocabulary]
        wanted = {form for word in known for form in (word, word.title(), word.lower())}
        rows, vectors = read_vectors(self.vectors, int(self.table_mb * NUMBERS_A_MEGABYTE), wanted)
        size, width = vectors.shape
        if width > self.embedding_dim:
            raise InputError(
                f"{self.vectors}: these vectors are wider than expected. Set embedding_dim to {width}."
            )
        self.table.value = table = VectorTable.of(rows, vectors)
        share = sum(count for word, count in counts.items() if word in table) / max(counts.total(), 1)
        logger.info(
            "%s: %s vectors, for %.1f%% of the training text's words", self.vectors, f"{size:,}", 100 * share
        )
        if share < 0.5:
            logger.warning("warning: most words have no vector in %s. Is it for this language?", self.vectors)

    def forward(self, words: Tensor, spellings: list[str]) -> Tensor:
        """Return each word's vector. `words` (batch, length) has places among the distinct `spellings`."""
        if self.table.value is None:
            raise ConfigurationError(
                "The 'static_vectors' embedder has read no `vectors`. A trainer has it do so before training."
            )
        distinct = torch.from_numpy(self.table.value.look_up(spellings, self.embedding_dim)).to(words.device)
        embedded = torch.nn.functional.embedding(words, distinct)  # (batch, length, embedding_dim)
        if self.training and self.word_dropout:
            embedded *= torch.rand(*words.shape, 1, device=words.device) >= self.word_dropout
        return embedded
