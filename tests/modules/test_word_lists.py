import math
import random
from itertools import accumulate

import numpy as np
import pytest
import torch

from allennlp_multisource.data.character_indexers import CodePointIndexer
from allennlp_multisource.modules.embedders.word_lists import WordListEmbedder
from allennlp_multisource.runtime.indexing import CodeRows
from allennlp_multisource.runtime.word_matches import VALUES, Lexicon, entry_values


def segmentations(text, words):
    if not text:
        yield []
    for size in range(1, len(text) + 1):
        if size == 1 or text[:size] in words:
            yield from ([text[:size], *rest] for rest in segmentations(text[size:], words))


@pytest.mark.parametrize("seed", range(10))
def test_features_agree_with_enumeration(seed):
    chance = random.Random(seed)
    words = {
        "".join(chance.choices("甲乙丙", k=chance.randint(1, 4))): chance.randint(1, 40) for _ in range(25)
    }
    text, log_total = "".join(chance.choices("甲乙丙", k=9)), 11.0
    values = entry_values(np.exp(np.array(list(words.values())) / 4) + 1, np.ones(len(words), np.int64))
    levels = dict(zip(words, values // 64, strict=True))
    found = Lexicon(" ".join(words), values.tolist(), log_total)([text])
    features = found["rows"][0, found["places"][0]] % VALUES
    scores = {
        frozenset(accumulate(map(len, path))): sum(levels.get(word, 0) / 4 - log_total for word in path)
        for path in segmentations(text, words)
    }
    best = frozenset(np.flatnonzero(np.isin(features[:, 7] % 4, (0, 3))) + 1)
    assert scores[best] == max(scores.values())
    for place in range(9):
        starting = sum(1 << (n - 2) for n in (2, 3, 4) if place + n <= 9 and text[place : place + n] in words)
        ending = sum(
            1 << (n - 2) for n in (2, 3, 4) if n <= place + 1 and text[place + 1 - n : place + 1] in words
        )
        assert features[place, :2].tolist() == [starting, ending]
        cut, uncut = (
            max((score for cuts, score in scores.items() if (place + 1 in cuts) == side), default=-math.inf)
            for side in (True, False)
        )
        assert features[place, 11] == (
            0 if uncut == -math.inf else 1 + int(np.clip((cut - uncut) / 1.5 + 8, 0, 15))
        )


@pytest.mark.parametrize("seed", range(20))
def test_a_text_has_the_same_features_alone_as_in_a_batch_even_at_ties(seed):
    chance = random.Random(seed)
    words = ["".join(chance.choices("甲乙丙丁", k=chance.randint(1, 1 + seed % 7))) for _ in range(2 * seed)]
    frequencies = np.array([chance.choice([1, 1, 1, 30, 5000]) for _ in words])
    values = entry_values(frequencies, np.array([chance.randint(1, 63) for _ in words], np.int64)).tolist()
    lexicon = Lexicon(" ".join(words), values, chance.uniform(9, 18))
    texts = CodeRows.of(
        ["".join(chance.choices("甲乙丙丁1", k=chance.randint(1, 90))) for _ in range(1 + seed)]
    )
    together = lexicon(texts)
    for text, places in zip(texts, together["places"], strict=True):
        alone = lexicon([text])
        assert np.array_equal(together["rows"][0, places[: len(text)]], alone["rows"][0, alone["places"][0]])


def embed(embedder, *texts):
    return embedder(**CodePointIndexer().index_batch(texts, None))


def test_the_words_travel_in_the_weights(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("头痛\nＢ超 40 n\n", "utf-8")
    first, second = WordListEmbedder([str(path)]), WordListEmbedder([str(path)])
    first.prepare([])
    path.unlink()
    second.load_state_dict(first.state_dict())
    listed, reversed_, _ = embed(second, "b超", "b痛", "头痛了三天")[:, :2]
    assert torch.equal(listed, embed(first, "b超")[0])
    assert not torch.equal(listed, reversed_)


def test_no_list_at_all_still_gives_vectors():
    embedder = WordListEmbedder(embedding_dim=4)
    embedder.prepare([])
    assert embed(embedder, "头痛").shape == (1, 2, 4)
