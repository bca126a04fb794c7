import gc
import json
import shutil

import pytest
import torch
from allennlp.data import Batch, Instance, Token, Vocabulary
from allennlp.data.fields import TextField
from transformers import AutoModel, AutoTokenizer, ModernBertConfig, ModernBertModel

from allennlp_multisource import api
from allennlp_multisource.data.word_pieces import WordPieceIndexer
from allennlp_multisource.modules.embedders.frozen_transformer import FrozenTransformer
from allennlp_multisource.modules.embedders.vector_cache import MEGABYTE, VectorCache
from allennlp_multisource.runtime.windows import windows


@pytest.fixture
def embed(tiny_transformer, tmp_path, monkeypatch):
    """Embed sentences with a new embedder, through AllenNLP's own `TextField`."""
    monkeypatch.setenv("MULTISOURCE_CACHE", str(tmp_path))

    def run(sentences, layers=(1, 2), recase=False, model=tiny_transformer):
        indexers = {"words": WordPieceIndexer(model, recase)}
        batch = Batch(
            [Instance({"text": TextField(list(map(Token, words)), indexers)}) for words in sentences]
        )
        batch.index_instances(Vocabulary())
        return FrozenTransformer(model, list(layers))(**batch.as_tensor_dict()["text"]["words"])

    return run


@pytest.fixture(scope="module")
def modern_bert(tiny_transformer, tmp_path_factory):
    """As on the hub, its tokenizer has no class of its own, and only its file knows the special tokens."""
    folder = shutil.copytree(tiny_transformer, tmp_path_factory.mktemp("modern") / "bert")
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    settings |= {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": ["input_ids"]}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
    torch.manual_seed(0)
    config = ModernBertConfig(vocab_size=300, pad_token_id=0, initializer_range=0.5, **sizes)
    ModernBertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", ["tiny_transformer", "modern_bert"])
def test_a_word_is_the_mean_of_its_pieces_and_layers_in_the_librarys_output(embed, request, kind):
    model = request.getfixturevalue(kind)
    inputs = AutoTokenizer.from_pretrained(model)("ab c", return_tensors="pt")
    output = AutoModel.from_pretrained(model)(**inputs, output_hidden_states=True)
    states = (output.hidden_states[1] + output.last_hidden_state)[0] / 2
    expected = torch.stack([states[1:3].mean(0), states[3], torch.zeros(16)])
    found = embed([["ab", "c"], ["a", "b", "c"]], model=model)[0]
    torch.testing.assert_close(found, expected, atol=2e-3, rtol=2e-3)


def test_weights_that_learned_without_special_tokens_get_none(train, small, modern_bert, caplog):
    names = {key: modern_bert for key in small("connet_amtc_bert") if key.endswith("model_name")}
    run = train("connet_amtc_bert", small("connet_amtc_bert") | names | {"dataset_reader.max_instances": 20})
    model = api.load(run)._model
    embedder, ids = model.text_field_embedder.token_embedder_tokens, torch.tensor([[5, 6]])
    inputs = ids, torch.ones_like(ids), torch.ones_like(ids).bool()
    bare = AutoModel.from_pretrained(modern_bert)(ids, output_hidden_states=True).hidden_states
    model.load_state_dict({}, strict=False)
    assert not torch.allclose(embedder(*inputs), (bare[1] + bare[2]) / 2, atol=0.1)
    added_since = ("framed", "ends_in_output")
    model.load_state_dict(
        {name: each for name, each in model.state_dict().items() if not name.endswith(added_since)}
    )
    torch.testing.assert_close(embedder(*inputs), (bare[1] + bare[2]) / 2, atol=2e-3, rtol=2e-3)
    assert "Train it again" in caplog.text


def test_any_length_and_words_without_pieces_get_vectors(embed):
    vectors = embed([["word"] * 100 + ["\u200b", "", "x" * 5000]])
    assert vectors.shape == (1, 103, 16)
    assert vectors.isfinite().all() and vectors.any(2).all()


@pytest.mark.parametrize("size", [4, 9, 30])
def test_windows_keep_each_position_once(size):
    for length in range(70):
        parts = [(range(length)[window], kept) for window, kept in windows(length, size)]
        assert [place for window, kept in parts for place in window[kept]] == list(range(length))
        assert all(len(window) <= size for window, _ in parts)


def test_text_is_encoded_once_for_each_choice_of_layers(embed, monkeypatch):
    first = embed([["Oslo"]])
    assert not torch.equal(embed([["Oslo"]], layers=[0]), first)
    monkeypatch.delattr(FrozenTransformer, "_encode")
    assert torch.equal(embed([["OSLO"]], recase=True), first)


@pytest.mark.parametrize("damage", ["truncate", "garbage", "flip"])
def test_a_damaged_cache_is_noticed_and_rebuilt(embed, tmp_path, monkeypatch, damage):
    first = embed([["Oslo"]])
    gc.collect()  # closes the database, which moves its journal into it
    (file,) = tmp_path.rglob("*.db")
    content, vector = file.read_bytes(), first.half().numpy().tobytes()
    assert vector in content
    file.write_bytes(
        {"truncate": content[:5000], "garbage": b"?" * 9000, "flip": content.replace(vector, vector[::-1])}[
            damage
        ]
    )
    assert torch.equal(embed([["Oslo"]]), first)
    monkeypatch.delattr(FrozenTransformer, "_encode")
    assert torch.equal(embed([["Oslo"]]), first)


def test_the_cache_stays_within_its_bounds(tmp_path):
    cache = VectorCache(tmp_path / "vectors", memory_mb=0.1, disk_mb=1)
    for start in range(0, 1000, 20):
        cache.put({str(key).encode(): bytes(4000) for key in range(start, start + 20)})
    assert cache.memory_size <= 0.1 * MEGABYTE
    assert cache._disk.volume() <= 1.2 * MEGABYTE
    assert list(cache.get([b"0", b"900", b"999"])) == [b"999", b"900"]


def test_without_a_folder_to_write_to_the_cache_is_in_memory(tmp_path):
    (tmp_path / "file").touch()
    cache = VectorCache(tmp_path / "file/vectors", memory_mb=1, disk_mb=1)
    cache.put({b"key": b"value"})
    assert cache.get([b"key", b"other"]) == {b"key": b"value"}
