"""`api.train` has the choices of `init`, and its copy of the data loses nothing that training relies on."""

import json

import pandas
import pytest

from allennlp_multisource import api
from allennlp_multisource.corpus.distinct_texts import grouped_by_text
from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Record
from allennlp_multisource.project.copies import copy_of


def config_of(folder):
    return json.loads((folder / "run/config.json").read_text())


def test_any_encoder_with_its_epochs_rate_and_device(tiny_transformer, tmp_path, caplog):
    data = SAMPLES / "btc/a.conll"
    model = api.train(data, tiny_transformer, output=tmp_path, epochs=1, learning_rate=2e-3, device="cpu")
    trainer = config_of(tmp_path)["trainer"]
    assert trainer["phases"][0]["optimizer"]["parameter_groups"][0][1]["lr"] == 2e-3
    assert trainer["cuda_device"] == -1 and len(model.metrics["epoch_seconds"]) == 1
    assert model.metrics["sample_data"] and "trained on generated sample data" in caplog.text


def test_a_name_that_one_marked_document_repeats_is_not_in_the_vocabulary(tmp_path):
    names = ["Zygmunt", "Ann", "Ann"]
    documents = (
        "-DOCSTART- O\n\n" + "".join(f"{name} B-PER\nsaw O\n{number}{each} O\n\n" for each in "abc")
        for number, name in enumerate(names)
    )
    (tmp_path / "data.conll").write_text("".join(documents))
    api.train(api.read(tmp_path / "data.conll"), "fast", output=tmp_path / "project", epochs=1)
    words = (tmp_path / "project/run/vocabulary/tokens.txt").read_text().lower().split()
    assert "ann" in words and "zygmunt" not in words


def test_a_copy_has_no_id_or_field_of_the_users_and_keeps_each_text_together(tmp_path):
    records = [
        Record([word], ["O"], id=name, document=Document(fields={"phone": "555"}))
        for word, name in [("a", "patient7@0"), ("b", "patient7@2"), ("c", "patient8@0")]
    ]
    (path := tmp_path / "copy.jsonl").write_bytes(copy_of(records))
    assert "555" not in path.read_text() and "patient" not in path.read_text()
    assert grouped_by_text(api.read(path).records) == [[0, 1], [2]]


def test_gold_and_raw_text_may_be_in_memory(tmp_path):
    crowd = api.read(SAMPLES / "amt/answers.txt")
    crowd.records = crowd.records[:30]
    gold = [{"tokens": ["Ann", "sang"], "tags": ["B-PER", "O"]}]
    model = api.train(crowd, "fast", tune=gold, epochs=1)
    assert list(model.metrics["phases"]) == ["training", "experts"]
    domains = {name: SAMPLES / f"btc/{name}.conll" for name in "ab"}
    texts = ["Ann sang, too.", "Bo left."]
    api.train(domains, "fast", output=tmp_path, files_are="domains", target_text=texts, epochs=1)
    assert api.read(tmp_path / "target_text.jsonl").records[1].tokens == ["Bo", "left", "."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "tpu"}, "can train on: cpu"),
        ({"epochs": 1.5}, "whole number"),
        ({"epoch": 2}, "no option `epoch`"),
        ({"for_domain": "z"}, "has no domain 'z'"),
    ],
)
def test_a_wrong_choice_is_refused_and_leaves_the_folder_empty(tmp_path, options, message):
    with pytest.raises(api.InputError, match=message):
        api.train(api.read(SAMPLES / "btc/a.conll"), "fast", output=tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_a_frames_pairs_of_texts_reach_the_training_file_and_its_other_columns_do_not(tmp_path):
    rows = [
        {"premise": f"a cat {number}", "hypothesis": word, "label": word, "phone": f"555-{number}"}
        for number in range(15)
        for word in ("yes", "no")
    ]
    options = {"text_field": ["premise", "hypothesis"], "label_field": "label"}
    model = api.train(pandas.DataFrame(rows), "fast", output=tmp_path, **options)
    assert model.text_fields == ["premise", "hypothesis"]
    assert "555" not in (tmp_path / "train.jsonl").read_text()


def test_a_segmenter_takes_a_series_of_texts_with_gaps(tmp_path):
    texts = pandas.Series(["我头痛了", None, "头痛是感冒"])
    api.train(SAMPLES / "forum/forum_dev.txt", output=tmp_path, target_text=texts, epochs=1)
    assert "statistics" in config_of(tmp_path)["dataset_reader"]["token_indexers"]
    assert len((tmp_path / "target_text.jsonl").read_text("utf-8").splitlines()) == 2
