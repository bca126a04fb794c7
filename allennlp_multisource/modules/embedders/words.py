"""Word and character embedders."""

from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.modules.token_embedders import Embedding, TokenEmbedder
from overrides import overrides
from torch import Tensor
from torch.nn import functional

UNKNOWN_WORD = 1  # AllenNLP's id for it in every padded namespace


@TokenEmbedder.register("word_embedding")
class WordEmbedding(Embedding):
    """AllenNLP's `embedding`, which in training hides some words.

    That trains the unknown word's vector, and makes the tagger use spelling and context.

    # Parameters

    word_dropout : the share of words read as unknown in training
    """

    def __init__(self, word_dropout: float = 0.0, **options: Any) -> None:
        super().__init__(**options)
        self.word_dropout = word_dropout

    @overrides
    def forward(self, tokens: Tensor) -> Tensor:
        if self.training and self.word_dropout:
            dropped = torch.rand(tokens.shape, device=tokens.device) < self.word_dropout
            tokens = tokens.masked_fill(dropped, UNKNOWN_WORD)
        return super().forward(tokens)


@TokenEmbedder.register("character_cnn")
class CharacterCnn(TokenEmbedder):
    """A convolution over a word's characters, max-pooled, for the `word_characters` indexer.

    It runs once for each distinct word of a batch, on the characters that exist and no padding.

    # Parameters

    embedding_dim : the width of a character's vector
    num_filters : the width of a word's vector
    width : characters that a filter reads, an odd number
    vocab_namespace : the indexer's `namespace`
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int = 30,
        num_filters: int = 50,
        width: int = 3,
        vocab_namespace: str = "token_characters",
    ) -> None:
        super().__init__()
        if width % 2 == 0:
            raise ConfigurationError(f"character_cnn centres its filters, so width must be odd, not {width}")
        # Id 0 is learned like any other: it stands for "past the word's edge".
        self.embedding = torch.nn.Embedding(vocab.get_vocab_size(vocab_namespace), embedding_dim)
        self.filters = torch.nn.Linear(width * embedding_dim, num_filters)
        self.reach = width // 2

    @overrides
    def get_output_dim(self) -> int:
        return self.filters.out_features

    def forward(self, words: Tensor, characters: Tensor, lengths: Tensor) -> Tensor:
        """Return each word's vector, of shape (batch, length, filters).

        `characters` has those of the batch's distinct words end to end, and `lengths` how many each has.
        `words` (batch, length) says which of those words stands at each place.
        """
        size, device = characters.shape[0], characters.device  # a trace would take `len` for a constant
        word_of = torch.repeat_interleave(lengths, output_size=size)  # (characters,)
        positions = torch.arange(size, device=device)
        places = positions + self.reach * (word_of + 1)  # with a gap around each word
        gaps = self.reach * (lengths.shape[0] + 1)
        spaced = characters.new_zeros(size + gaps).scatter(0, places, characters)
        windows = spaced[places[:, None] + torch.arange(-self.reach, self.reach + 1, device=device)]
        embedded = self.embedding.weight.index_select(0, windows.view(-1)).view(size, -1)
        responses = self.filters(embedded)  # (characters, filters)
        starts = lengths.cumsum(0) - lengths
        pooled = functional.embedding_bag(positions, responses, starts, mode="max").relu()  # by word
        return pooled.index_select(0, words.view(-1)).view(*words.shape, -1)
