import json
import random
import shutil

import pytest

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.experiments.plan import evaluate_jsonnet
from allennlp_multisource.project.plain import plain_config


@pytest.mark.parametrize(
    ("words", "source_model"),
    [
        ("exports/label_studio.json --accurate", "pooled"),
        (f"amt/answers.txt --dev {SAMPLES}/conll2003/eng.testa", "pooled"),
        ("conll2003/eng.train", "pooled"),
        ("btc --target e", "pooled"),
        ("mds --target books", "pooled"),
        ("forum/forum_dev.txt", None),
        ("forum/forum_dev.txt --accurate", None),
        ("forum/forum_dev.txt pku/pku_test_gold.utf8 --for forum_dev", None),
    ],
)
def test_the_written_config_trains_from_any_folder(train, small, tmp_path, monkeypatch, words, source_model):
    monkeypatch.chdir(SAMPLES)
    assert main(["init", *words.split(), "-o", str(tmp_path)]) == 0
    monkeypatch.chdir(tmp_path)
    config = tmp_path / "config.jsonnet"
    assert [path.name for path in tmp_path.iterdir()] == [config.name]
    assert "import" not in config.read_text() and config.read_text().count("  // ") > 8
    assert evaluate_jsonnet(config)["vocabulary"]["type"] == "recurring"
    assert evaluate_jsonnet(config)["model"].get("source_model", {}).get("type") == source_model
    metrics = json.loads((train(config, small(config)) / "metrics.json").read_text())
    assert all(metrics["phases"].values()) and "best_validation_score" in metrics


def test_crowd_labelled_documents_of_three_classes_train_a_classifier(train, tmp_path):
    draw, topics = random.Random(0), {"sport": "goal match", "food": "soup bread", "B-movie": "alien slime"}
    rows = ["text,kim,lee,ana"]
    for number in range(150):
        topic = draw.choice(list(topics))
        labels = [topic if draw.random() < 0.8 else draw.choice(list(topics)) for _ in range(3)]
        rows.append(f"note {number % 10} on the {topics[topic]},{','.join(labels)}")
    (tmp_path / "it's mine.csv").write_text("\n".join(rows))
    assert main(["init", str(tmp_path / "it's mine.csv"), "--fast", "-o", str(tmp_path / "project")]) == 0
    model = api.load(train(tmp_path / "project/config.jsonnet"))
    assert [output["label"] for output in model.tag(list(topics.values()))] == list(topics)
    inferred = model.infer(api.read(tmp_path / "it's mine.csv").records)
    assert sum(topics[label] in row for (label,), row in zip(inferred, rows[1:], strict=True)) > 140


def test_edited_files_are_replaced_only_by_force(tmp_path, capsys):
    assert main(["init", "-o", str(tmp_path)]) == main(["init", "-o", str(tmp_path)]) == 0
    (tmp_path / "connet_amtc.jsonnet").write_text("mine")
    assert main(["init", "-o", str(tmp_path)]) == 1
    assert "--force" in capsys.readouterr().err and (tmp_path / "connet_amtc.jsonnet").read_text() == "mine"
    assert main(["init", "-o", str(tmp_path), "--force"]) == 0
    assert evaluate_jsonnet(tmp_path / "connet_amtc.jsonnet")["model"]["type"] == "connet"


@pytest.fixture
def init(tmp_path, monkeypatch):
    """Run `init` among the samples, and return the config that it wrote."""
    monkeypatch.chdir(SAMPLES)

    def run(words):
        assert main(["init", *words.split(), "-o", str(tmp_path / "project"), "--force"]) == 0
        return evaluate_jsonnet(tmp_path / "project/config.jsonnet")

    return run


@pytest.mark.parametrize("data", ["btc/a.conll", "generated/reviews.jsonl", "forum/forum_dev.txt"])
def test_any_encoder_with_the_users_epochs_and_rate(init, tiny_transformer, data):
    config = init(f"{data} --encoder {tiny_transformer} --epochs 7 --learning-rate 3e-5")
    embedders = config["model"]["text_field_embedder"]["token_embedders"].values()
    assert {"type": "tuned_transformer", "model_name": tiny_transformer, "top_layers": 2} in embedders
    phase = config["trainer"]["phases"][0]
    assert phase["num_epochs"] == 7 and phase["optimizer"]["parameter_groups"][0][1]["lr"] == 3e-5


@pytest.mark.parametrize("data", ["btc/a.conll", "generated/reviews.jsonl"])
@pytest.mark.parametrize("epochs, needed", [(3, 4000), (4, 400)])
def test_it_takes_many_labels_to_cut_a_short_schedule(init, tiny_transformer, data, epochs, needed):
    config = init(f"{data} --encoder {tiny_transformer} --epochs {epochs}")
    assert config["trainer"]["phases"][0]["spans_to_select"] == needed


@pytest.mark.parametrize("data", ["btc/a.conll", "forum/forum_dev.txt"])
def test_the_epochs_and_rate_hold_where_no_transformer_is_tuned(init, tiny_transformer, data):
    for words in ("--fast", f"--accurate --encoder {tiny_transformer}"):
        config = init(f"{data} {words} --epochs 7 --learning-rate 0.02")
        phase = config["trainer"]["phases"][0]
        assert (phase["num_epochs"], phase["optimizer"]["lr"]) == (7, 0.02)
    embedders = config["model"]["text_field_embedder"]["token_embedders"].values()
    assert max(layer for each in embedders for layer in each.get("layers", [])) == 2


def test_domains_are_pooled_unless_one_is_named(init):
    pooled, fitted = init("btc/a.conll btc/b.conll"), init("btc --for b --dev btc/h.conll")
    assert pooled["train_data_path"]["path"] == [str(SAMPLES / "btc/a.conll"), str(SAMPLES / "btc/b.conll")]
    assert pooled["model"]["source_model"] == {"type": "pooled"}
    assert not any("domains" in phase for phase in pooled["trainer"]["phases"])
    assert fitted["trainer"]["phases"][-1]["domains"] == ["b"]
    assert fitted["validation_data_path"] == {"path": str(SAMPLES / "btc/h.conll"), "domain": "b"}


@pytest.mark.parametrize(
    ("name", "content"), [("raw.txt", "Ann sang, too."), ("raw.jsonl", '{"text": "Ann sang, too."}')]
)
def test_target_text_is_read_as_sentences(init, tmp_path, name, content):
    from allennlp_multisource.data.readers import MultiSourceReader

    (tmp_path / name).write_text(content)
    path = init(f"btc --target-text {tmp_path / name}")["train_data_path"][1]
    (example,) = MultiSourceReader().read_examples(path)
    assert example.record.tokens == ["Ann", "sang", ",", "too", "."] and not example.has_training_labels


@pytest.mark.parametrize("words", ["", "--for people", "--target-text raw.txt", "--target news"])
def test_the_scopes_that_init_announces_reach_every_config(tmp_path, monkeypatch, words):
    from allennlp.common import Params
    from allennlp.data import DatasetReader

    from allennlp_multisource import plugin  # noqa: F401

    monkeypatch.chdir(tmp_path)
    corpus = api.read(SAMPLES / "conll2003/eng.train")
    records = corpus.records
    for number, (name, types) in enumerate(
        {"people": ["PER"], "places": ["LOC"], "news": ["PER", "LOC"]}.items()
    ):
        corpus.records = records[number::3]
        for record in corpus.records:
            record.tags = [tag if tag[2:] in types else "O" for tag in record.tags]
        api.write(corpus, f"data/{name}.conll")
    (tmp_path / "raw.txt").write_text("Ann left Oslo.\n")
    assert main(["init", "data", "--files-are", "domains", "--fast", *words.split(), "-o", "project"]) == 0
    config = evaluate_jsonnet(tmp_path / "project/config.jsonnet")
    examples = DatasetReader.from_params(Params(config["dataset_reader"])).read_examples(
        config["train_data_path"]
    )
    assert {each.record.scope().knows for each in examples if each.record.domain == "people"} == {
        frozenset(["PER"])
    }


def test_a_plain_config_gives_back_its_settings_whatever_users_named_things():
    names = {"local": ["it's", 'a "b"\n'], "B-PER": {}, "model": "é" * 200, "": None, "1": [[1e-5], []]}
    settings = {"train_data_path": {"path": "a\\b", "label_map": names}, "model": {"dropout": 0.1}}
    text = plain_config(settings, "A title.", "A note.")
    assert evaluate_jsonnet(SAMPLES / "project.jsonnet", text) == settings
    assert text.startswith("// A title.\n{\n") and "  // A note.\n  model: { dropout: 0.1 },\n" in text


def test_options_go_with_the_files_that_they_concern(init, tmp_path):
    (tmp_path / "crowd.conll").write_text("Ann B-PERSON B-PERSON O O\nsang O O O O\n", "utf-16")
    (tmp_path / "gold.conll").write_text("Bo B-PERSON\nsang O\n", "utf-16")
    config = init(
        f"{tmp_path}/crowd.conll --dev {tmp_path}/gold.conll --tune {tmp_path}/gold.conll --trusted kim "
        "--encoding utf-16 --columns token,kim,lee,rule,spam --label-map PERSON=PER "
        "--abstains r* --exclude spam"
    )
    assert [phase.get("name", "bias") for phase in config["trainer"]["phases"]] == [
        "training",
        "experts",
        "bias",
    ]
    shared = {"encoding": "utf-16", "label_map": {"PERSON": "PER"}}
    assert config["validation_data_path"] == {"path": str(tmp_path / "gold.conll"), **shared}
    assert config["train_data_path"] == {
        "path": str(tmp_path / "crowd.conll"),
        "format": "conll",
        "columns": ["token", "kim", "lee", "rule", "spam"],
        "plan": [{"token": "token"} | dict.fromkeys(["kim", "lee", "rule", "spam"], "source")],
        "abstains": ["r*"],
        "exclude": ["spam"],
        "trusted": ["kim"],
        "new_texts": True,
        "tune": str(tmp_path / "gold.conll"),
        **shared,
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--accurate", "--accurate would have no effect without INPUT"),
        ("--language zh", "--language would have no effect without INPUT"),
        ("forum/forum_dev.txt pku/pku_dev.txt --target pku_dev", "--target would have no effect: a word seg"),
        ("forum/forum_dev.txt --tune forum/forum_test.txt", "--tune would have no effect"),
        ("exports/label_studio.json --target-text README.md", "--target-text would have no effect: adapting"),
        ("mds --target-text README.md", "a classifier adapts to documents"),
        ("mds --vectors en_core_web_lg", "--vectors would have no effect"),
        ("forum/forum_dev.txt --vectors zh_core_web_lg", "--vectors would have no effect"),
        ("btc --vectors en_core_web_lg --accurate", "--vectors would have no effect"),
        ("btc --vectors xx_core_absent_lg", "python -m spacy download xx_core_absent_lg"),
        ("btc --fast --encoder some/model", "--encoder would have no effect"),
        ("btc --epochs 0", "--epochs must be a whole number above zero"),
        ("btc --learning-rate nan", "--learning-rate must be a number above zero"),
        ("btc --encoder btc", "is not a text encoder"),
        ("mds --epochs 2", "--epochs would have no effect"),
        ("mds --tuned", "--tuned would have no effect"),
        ("btc --tuned-layers 2", "--tuned-layers would have no effect"),
        ("mds --accurate", "--accurate would have no effect"),
        ("btc --for a --target b", "--target would have no effect"),
        ("btc/a.conll --trusted a", "--trusted would have no effect"),
        ("btc --include-package mine", "--include-package would have no effect"),
        ("btc --for z", "no domain 'z'. Its domains are: a, b, e"),
        ("btc/a.conll --domain a --for a", "no other domain has labels"),
        ("btc/a.conll --domain a --target a", "no other domain has labels"),
        ("btc --abstains *", "no source is left to say what is not an entity"),
        ("exports/label_studio.json --trusted nobody", "no annotator or domain is called 'nobody'"),
        ("btc --dev mds/books", "labels are for a classifier, and the input's are for a tagger"),
        ("btc --dev absent.conll", "absent.conll: no such file"),
        ("-", "training reads the data again"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(
    tmp_path, monkeypatch, capsys, words, message
):
    monkeypatch.chdir(SAMPLES)
    assert main(["init", *words.split(), "-o", str(tmp_path / "project")]) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "project").exists()


def test_not_even_force_writes_over_or_into_an_input(tmp_path, capsys):
    shutil.copytree(SAMPLES / "btc", tmp_path / "btc")
    assert main(["init", str(tmp_path / "btc"), "-o", str(tmp_path / "btc/project"), "--force"]) == 1
    assert "inside the input folder" in capsys.readouterr().err and not (tmp_path / "btc/project").exists()
    data = shutil.copy(SAMPLES / "btc/a.conll", tmp_path / "config.jsonnet")
    assert main(["init", str(data), "--format", "conll", "-o", str(tmp_path), "--force"]) == 1
    assert "would destroy" in capsys.readouterr().err
    assert data.read_bytes() == (SAMPLES / "btc/a.conll").read_bytes()
    assert main(["init", str(tmp_path / "btc"), "-o", str(tmp_path / "beside")]) == 0


@pytest.mark.parametrize(
    ("inner", "count", "model"), [("LOC", 20, "headed"), ("LOC", 2, "connet"), ("ORG", 20, "connet")]
)
def test_rare_nesting_gets_the_span_head_if_a_type_would_be_lost(init, tmp_path, inner, count, model):
    firms = [[start, start + 9, "ORG"] for start in range(0, 100, 10)]
    rows = [{"text": "Holm Bank " * 10 + str(number), "spans": [*firms]} for number in range(220)]
    for row in rows[:count]:
        row["spans"].append([0, 4, inner])
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert init(f"{tmp_path}/in.jsonl --fast")["model"]["type"] == model
