import numpy as np
import pytest
import torch

from allennlp_multisource.modules.encoders.lstm import BiLstm
from allennlp_multisource.runtime import word_table
from allennlp_multisource.runtime.indexing import padded

BATCHES = [["abca", "b"], ["cd", "dcbaabcd", "e"], ["ab"], ["fa", "f"]]


@pytest.mark.parametrize(("most_words", "computed"), [(100, 6), (5, 11)])
@torch.no_grad()
def test_an_lstm_gives_from_the_table_what_it_gives_from_the_vectors(most_words, computed, monkeypatch):
    monkeypatch.setattr(word_table, "MOST_WORDS", most_words)
    torch.manual_seed(0)
    lstm, vectors, asked = BiLstm(7, 5, projection_size=4), torch.randn(128, 7), []

    def compute(words):
        asked.extend(words)
        return lstm.gate_inputs(vectors[None, list(map(ord, words))]).numpy()

    table = word_table.WordTable(compute)
    for sentences in BATCHES:
        ids = padded(np.array(list(map(ord, "".join(sentences)))), list(map(len, sentences)))
        found = lstm.from_table(*map(torch.from_numpy, table.look_up(sentences)))
        torch.testing.assert_close(found, lstm(vectors[ids], torch.from_numpy(ids > 0)))
    assert len(asked) == computed
