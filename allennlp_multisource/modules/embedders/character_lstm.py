"""An LSTM over a whole sentence's characters, read at the edges of words (Liu et al. 2018)."""

import torch
from allennlp.data import Vocabulary
from allennlp.modules.token_embedders import TokenEmbedder
from overrides import overrides
from torch import Tensor

from allennlp_multisource.modules.dropout import Dropout
from allennlp_multisource.modules.encoders.lstm import BiLstm


@TokenEmbedder.register("character_lstm")
class CharacterLstm(TokenEmbedder):
    """The ConNet paper's character model, for the `sentence_characters` indexer.

    A word's vector is a projection of the forward state at the space after it and the backward state at the
    space before it. So it depends on the word's spelling and on the text around it.

    # Parameters

    embedding_dim : the width of a character's vector
    hidden_size : units in each direction
    output_dim : the width of a word's vector
    dropout : on the characters' vectors, and on the states
    bfloat16 : multiply in it when training on a processor that has it
    vocab_namespace : the indexer's `namespace`
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int = 30,
        hidden_size: int = 150,
        output_dim: int = 100,
        dropout: float = 0.5,
        bfloat16: bool = False,
        vocab_namespace: str = "token_characters",
    ) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(vocab.get_vocab_size(vocab_namespace), embedding_dim)
        bound = (3 / embedding_dim) ** 0.5
        torch.nn.init.uniform_(self.embedding.weight, -bound, bound)
        self.lstm = BiLstm(embedding_dim, hidden_size, bfloat16=bfloat16)
        self.projection = torch.nn.Linear(2 * hidden_size, output_dim)
        torch.nn.init.xavier_uniform_(self.projection.weight)
        self.dropout = Dropout(dropout)

    @overrides
    def get_output_dim(self) -> int:
        return self.projection.out_features

    def forward(self, characters: Tensor, spaces: Tensor) -> Tensor:
        """Return each word's vector, of shape (batch, words, output_dim).

        `characters` has each sentence's ids, and `spaces` (batch, words + 1) the places around its words.
        """
        embedded = self.dropout(self.embedding(characters))  # (batch, characters, embedding_dim)
        states = self.lstm(embedded, characters != 0)  # (batch, characters, 2 * hidden_size)
        at_spaces = states.gather(1, spaces[:, :, None].expand(-1, -1, states.shape[2]))
        ahead, behind = at_spaces.chunk(2, 2)
        return self.projection(self.dropout(torch.cat([ahead[:, 1:], behind[:, :-1]], 2)))
