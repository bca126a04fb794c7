import numpy as np
import pytest
import torch

from allennlp_multisource.kernels.lstm import sigmoid, tanh
from allennlp_multisource.modules.encoders.lstm import BiLstm
from allennlp_multisource.runtime import word_table
from allennlp_multisource.runtime.indexing import padded

BATCHES = [["abca", "b"], ["cd", "dcbaabcd", "e"], ["ab"], ["fa", "f"]]


# With room for two words, c is worked out in two batches, and the others once.
@pytest.mark.parametrize(("most_words", "computed"), [(100, 6), (2, 7)])
@pytest.mark.parametrize("by_onednn", sorted({False, torch.backends.mkldnn.is_available()}))
@torch.no_grad()
def test_an_lstm_gives_from_the_table_what_it_gives_from_the_vectors(
    most_words, computed, by_onednn, monkeypatch
):
    monkeypatch.setattr(f"{BiLstm.__module__}.has_bfloat16", lambda: by_onednn)
    monkeypatch.setattr(word_table, "MOST_WORDS", most_words)
    torch.manual_seed(0)
    lstm, vectors, asked = BiLstm(7, 5, projection_size=4), torch.randn(128, 7), []

    def compute(words):
        asked.extend(words)
        return lstm.gate_inputs(vectors[None, list(map(ord, words))]).numpy()

    table, done = word_table.WordTable(compute, "".join(map("".join, BATCHES)), largest_batch=11), 0
    for sentences in BATCHES:
        lengths = np.array(list(map(len, sentences)))
        ids = padded(list(map(ord, "".join(sentences))), lengths)
        inputs = table.index(padded(done + np.arange(lengths.sum()), lengths), lengths)
        found = lstm.from_table(torch.from_numpy(inputs["table"]), torch.from_numpy(inputs["words"]))
        torch.testing.assert_close(found, lstm(vectors[ids], torch.from_numpy(ids > 0)))
        done += lengths.sum()
    assert len(asked) == computed


def test_the_kernels_tanh_and_sigmoid_are_as_exact_as_float32():
    values = np.concatenate([np.linspace(-20, 20, 2001), [word_table.CLOSED]]).astype(np.float32)
    exact = torch.from_numpy(values).double()
    np.testing.assert_allclose(list(map(tanh, values)), exact.tanh(), rtol=0, atol=3e-7)
    np.testing.assert_allclose(list(map(sigmoid, values)), exact.sigmoid(), rtol=0, atol=3e-7)
