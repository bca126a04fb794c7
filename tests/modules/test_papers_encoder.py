"""The ConNet paper's character LSTM."""

import torch
from allennlp.data import Vocabulary

from allennlp_multisource.data.indexers import SentenceCharacterIndexer
from allennlp_multisource.modules.embedders.character_lstm import CharacterLstm


@torch.no_grad()
def test_a_word_is_read_in_its_sentence_whatever_else_is_in_the_batch():
    torch.manual_seed(0)
    vocab = Vocabulary()
    vocab.add_tokens_to_namespace(list("abc "), "token_characters")
    embedder = CharacterLstm(vocab, embedding_dim=3, hidden_size=4, output_dim=5).eval()

    def embed(*sentences):
        return embedder(**SentenceCharacterIndexer().index_batch([each.split() for each in sentences], vocab))

    together = embed("ab c", "cc abcabc a", "ab a")
    torch.testing.assert_close(together[0, :2], embed("ab c")[0])
    assert not torch.allclose(together[0, 0], together[2, 0])
