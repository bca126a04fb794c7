import json
import shutil

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Batch, Instance, Token, Vocabulary
from allennlp.data.fields import TextField
from transformers import AutoConfig, AutoModel

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.data.word_pieces import WordPieceIndexer
from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.errors import InputError
from allennlp_multisource.experiments.plan import evaluate_jsonnet
from allennlp_multisource.modules.embedders import tuning_cost
from allennlp_multisource.modules.embedders.frozen_transformer import FrozenTransformer
from allennlp_multisource.modules.embedders.packed_layers import Packing, layers_of
from allennlp_multisource.modules.embedders.tuned_transformer import TunedTransformer
from allennlp_multisource.project.encoders import within_budget
from allennlp_multisource.training.epochs import EpochTrainer

TOKENS = "model.text_field_embedder.token_embedders.tokens"
FEW = {"dataset_reader.max_instances": 40}


@pytest.fixture
def batch(tiny_transformer):
    sentences = [["ab", "c"], [f"word{number}" for number in range(20)], ["x"]]  # the second needs windows
    indexers = {"words": WordPieceIndexer(tiny_transformer)}
    batch = Batch([Instance({"text": TextField(list(map(Token, words)), indexers)}) for words in sentences])
    batch.index_instances(Vocabulary())
    return batch.as_tensor_dict()["text"]["words"]


def test_before_training_it_gives_the_frozen_transformers_vectors(tiny_transformer, batch):
    found = TunedTransformer(tiny_transformer, 1).eval()(**batch)
    torch.testing.assert_close(found, FrozenTransformer(tiny_transformer)(**batch), atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("top", [1, None])
def test_just_the_chosen_layers_get_gradients_and_are_stored(tiny_transformer, batch, top, bfloat16):
    embedder, kinds = TunedTransformer(tiny_transformer, top, bfloat16).train(), []
    last = embedder.transformer.encoder.layer[1]
    last.output.dense.register_forward_hook(lambda module, inputs, output: kinds.append(output.dtype))
    embedder(**batch)[..., 0].square().sum().backward()
    embedder.eval()(**batch)
    assert kinds == [torch.bfloat16 if bfloat16 else torch.float32, torch.float32]
    trained = {name for name, weight in embedder.named_parameters() if weight.grad is not None}
    every = {f"transformer.{name}" for name in AutoModel.from_pretrained(tiny_transformer).state_dict()}
    assert trained == {name for name in every if ("layer.1." in name if top else "pooler" not in name)}
    assert set(embedder.state_dict()) - {"checksum"} == trained


def test_more_layers_than_there_are_is_refused(tiny_transformer):
    with pytest.raises(ConfigurationError, match="from 1 to 2"):
        TunedTransformer(tiny_transformer, 3)


def test_the_archive_holds_the_changed_weights_and_notices_another_base(
    train, small, tiny_transformer, tmp_path
):
    base = str(shutil.copytree(tiny_transformer, tmp_path / "base"))
    overrides = small("tuned_amtc") | FEW | {f"{TOKENS}.model_name": base}
    run = train("tuned_amtc", overrides)
    assert "an epoch" in (run / "out.log").read_text("utf-8")
    tuned, original = (
        api.load(run)._model.text_field_embedder.token_embedder_tokens,
        AutoModel.from_pretrained(base),
    )
    pairs = zip(tuned.transformer.encoder.layer, original.encoder.layer, strict=True)
    assert [torch.equal(own.output.dense.weight, was.output.dense.weight) for own, was in pairs] == [
        True,
        False,
    ]
    torch.nn.init.normal_(original.encoder.layer[0].output.dense.weight)
    original.save_pretrained(base)
    with pytest.raises(InputError, match="no longer the transformer"):
        api.load(run)


@pytest.mark.parametrize(
    "words", ["amt/answers.txt", "btc --target e --tuned-layers all", "forum/forum_dev.txt --tuned-layers 1"]
)
def test_init_says_how_long_it_takes_and_a_later_round_goes_on_tuning(train, small, tmp_path, capsys, words):
    name, *options = words.split()
    command, config = (
        ["init", str(SAMPLES / name), "-o", str(tmp_path), "--force"],
        tmp_path / "config.jsonnet",
    )
    assert main([*command, "--tuned", *options]) == 0
    assert "Training should take" in capsys.readouterr().err
    first = evaluate_jsonnet(config)
    top = {"all": "null", "1": "1"}.get(words.split()[-1], "8")
    assert f'"top_layers": {top}' in json.dumps(first)
    run = train(config, small(config) | {"data_loader.batch_size": 64, "dataset_reader.max_instances": 150})
    assert all(json.loads((run / "metrics.json").read_text())["phases"].values())
    assert main([*command, "--from", str(run)]) == 0
    optimizer = first["trainer"]["phases"][0]["optimizer"]
    assert optimizer["parameter_groups"][0][1]["lr"] == 5e-5
    optimizer["parameter_groups"][0][1]["lr"] = 1e-4  # the archive's transformer is the tiny one
    assert evaluate_jsonnet(config)["trainer"]["phases"][1]["optimizer"] == optimizer


def test_a_stopped_run_ends_as_an_unbroken_one_does(train, small, weights, tmp_path, monkeypatch):
    overrides = small("tuned_amtc") | FEW | {"trainer.num_epochs": 2, "trainer.phases.1.num_epochs": 2}
    validate = EpochTrainer._validate
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(EpochTrainer, "_validate", lambda own, epoch: 1 / 0 if epoch else validate(own, epoch))
        train("tuned_amtc", overrides, tmp_path)
    recovered = train("tuned_amtc", overrides, tmp_path, recover=True)
    torch.testing.assert_close(weights(recovered), weights(train("tuned_amtc", overrides)), rtol=0, atol=0)


def test_the_estimate_counts_six_operations_for_each_trained_weight_and_piece():
    operations = tuning_cost.Size().operations([70], None, epochs=1)
    assert operations == pytest.approx(98 * 6 * 85e6, rel=0.01)  # BERT's layers have 85 million weights


def test_more_text_gets_fewer_epochs_and_then_fewer_layers():
    plans = [within_budget(tuning_cost.Size(6), [20] * count, 16) for count in (100, 2000, 5000, 50_000)]
    assert plans == [(6, 20), (6, 4), (5, 2), (3, 1)]


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_packed_layers_give_what_the_transformer_itself_does(kind):
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
    transformer = AutoModel.from_config(AutoConfig.for_model(kind, vocab_size=50, **sizes)).eval()
    ids, present = torch.randint(2, 50, (3, 7)), torch.arange(7) < torch.tensor([[7], [2], [5]])
    found = Packing(present, 2).run(layers_of(transformer), transformer.embeddings(ids)[present])
    torch.testing.assert_close(found, transformer(ids, present).last_hidden_state[present])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("use_amp", [False, True])
def test_on_a_gpu(train, small, use_amp):
    run = train(
        "tuned_amtc", small("tuned_amtc") | FEW | {"trainer.cuda_device": 0, "trainer.use_amp": use_amp}
    )
    assert api.load(run, cuda_device=0).tag("Kason left")["tags"] == api.load(run).tag("Kason left")["tags"]
