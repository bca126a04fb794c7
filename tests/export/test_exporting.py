import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.network import FORMAT_VERSION, find_export

FIXTURES = Path(__file__).parents[2] / "fixtures"
EMBEDDERS = "model.text_field_embedder.token_embedders"
ENGLISH = [" ".join(each.tokens) for each in api.read(SAMPLES / "conll2003/eng.testa").records[:20]]
CHINESE = ["".join(each.tokens) for each in api.read(SAMPLES / "forum/forum_dev.txt").records[:20]]
TEXTS = [*ENGLISH, *CHINESE, " ", "\n\n".join(ENGLISH), "the plot is superb \ud83d"]


def assert_alike(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = list(ours.values()), list(theirs.values())
    if isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    else:
        assert ours == (pytest.approx(theirs, abs=1e-3) if isinstance(theirs, float) else theirs)


def assert_answers_alike(archive, folder):
    theirs, ours = api.load(archive), api.load(folder)
    assert ours.domains == theirs.domains
    texts = [*CHINESE, " ", "".join(CHINESE * 3)] if hasattr(ours, "segment") else TEXTS
    for domain in [None, *theirs.domains[1:2]]:
        assert_alike(ours.tag(texts, domain), theirs.tag(texts, domain))
    for texts in ([], [""], ["a"], [["Kaia", "", "\r"]]):
        assert_alike(ours.tag(texts), theirs.tag(texts))


@pytest.mark.parametrize("name", ["connet", "latent_truth", "classifier", "amttl", "fast_segmenter"])
def test_an_export_answers_as_its_archive_does(exported, name):
    assert_answers_alike(*exported(name))


STOCK = {
    "dataset_reader.token_indexers": {"tokens": {"type": "single_id", "lowercase_tokens": True}},
    EMBEDDERS: {"tokens": {"type": "embedding", "embedding_dim": 8}},
}


@pytest.mark.parametrize(
    "config, changes",
    [
        ("fast_amtc", {}),
        ("connet_amtc_bert", {}),
        ("tuned_amtc", {}),
        ("best_forum_text", {f"{EMBEDDERS}.words.jieba": False}),
        ("best_mds", {"model.source_model": {"type": "heads"}}),
        (
            "domains/gum/crowd_cat",
            STOCK | {"model.encoder": {"type": "window_convolution", "hidden_size": 8}},
        ),
        ("amttl_pku_forum", {"model.architecture": "model_3", "model.encoder.hidden_size": 4}),
    ],
)
def test_every_encoder(exported, train, small, config, changes):
    assert_answers_alike(*exported(train(config, small(config) | changes)))


def test_int8_is_smaller_and_says_what_it_costs(exported, connet_run, capsys):
    dev = SAMPLES / "conll2003/eng.testa"
    folders = [exported(connet_run, *words)[1] for words in ((), ("--int8", f"--dev={dev}"))]
    line = r"F1 on --dev: ([\d.]+) for the archive, ([\d.]+) exported, so int8 costs"
    before, after = map(float, re.search(line, capsys.readouterr().out).groups())
    trained = json.loads((connet_run / "metrics.json").read_text())["best_validation_score"]
    assert before == round(100 * trained, 2) and abs(before - after) < 1
    exact, rounded = ((find_export(each) / "weights.bin").stat().st_size for each in folders)
    assert rounded < 0.7 * exact
    card = (folders[1] / "README.md").read_text("utf-8")
    assert (
        re.search(line, card) and f"{before:.2f}" in card and "Generated samples" in card and "`PER`" in card
    )


def test_int8_rounds_tables_and_transformers(exported, train, small, monkeypatch):
    monkeypatch.setattr("allennlp_multisource.export.int8._FEWEST_ROWS", 50)
    for archive in ("classifier", "latent_truth", train("tuned_amtc", small("tuned_amtc"))):
        models = list(map(api.load, exported(archive, "--int8")))
        records = [Record(text=text) for text in TEXTS[-1:] + ENGLISH]
        gaps = [
            abs(one - two).max() for one, two in zip(*(each.doubts(records) for each in models), strict=True)
        ]
        assert 1e-5 < max(gaps) < 0.1


def test_the_card_names_the_word_lists_and_no_folder(exported):
    folder = exported("fast_segmenter")[1]
    assert re.search(
        "Word list: .*pku_training_words.*non-commercial", (folder / "README.md").read_text("utf-8")
    )
    home = str(FIXTURES.parent).encode()
    assert [file.name for file in folder.rglob("*") if file.is_file() and home in file.read_bytes()] == []


def refusal(capsys, archive, folder, *words):
    assert main(["export", str(archive), "-o", str(folder), *words]) == 1
    return capsys.readouterr().err


def test_what_cannot_be_exported_is_named(train, small, tmp_path, capsys):
    assert "'bea'" in refusal(capsys, FIXTURES / "archives/format_2/heads_vote.tar.gz", tmp_path / "out")
    lemmas = {
        "dataset_reader.token_indexers.tokens": {
            "type": "single_id",
            "feature_name": "lemma_",
            "default_value": "?",
        }
    }
    run = train("domains/gum/concat", small("domains/gum/concat") | lemmas)
    assert "'single_id'" in refusal(capsys, run, tmp_path / "out")
    run = train(
        "domains/gum/concat", {"trainer.num_epochs": 1, "model.encoder": {"type": "gru", "hidden_size": 4}}
    )
    assert "since 'gru' does" in refusal(capsys, run, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_check_notices_a_graph_that_is_wrong(tmp_path, monkeypatch, capsys):
    from allennlp_multisource.modules.encoders.lstm import BiLstm

    right = BiLstm.gate_inputs
    monkeypatch.setattr(
        BiLstm, "gate_inputs", lambda *given: right(*given) * (1 + torch.jit.is_tracing() / 10)
    )
    assert "'bilstm'" in refusal(capsys, FIXTURES / "archives/format_2/connet.tar.gz", tmp_path / "out")


def test_a_second_export_replaces_only_its_own_unchanged_files(exported, tmp_path, capsys):
    archive, earlier = exported("classifier")
    folder = shutil.copytree(earlier, tmp_path / "my-model")
    for name in ("../x", "json"):
        assert "--name" in refusal(capsys, archive, folder, f"--name={name}")
    (folder / ".git").mkdir()
    mine = [
        folder / ".git/HEAD",
        folder / earlier.name / "helpers.py",
        folder / earlier.name / "model.tar.gz",
    ]
    for path in mine:
        shutil.copy(archive, path)
    assert main(["export", str(mine[-1]), "-o", str(folder)]) == 0
    assert all(path.read_bytes() == archive.read_bytes() for path in mine)
    assert {*(folder / earlier.name).iterdir()} == {*mine[1:]} and find_export(
        folder
    ).parent.name == "my_model"
    (folder / "README.md").write_text("My own card")
    assert "README.md: this is not replaced, since it has changed" in refusal(capsys, archive, folder)


def test_a_users_project_and_an_export_without_a_record_are_left_alone(exported, tmp_path, capsys):
    archive, earlier = exported("classifier")
    (tmp_path / "app/app").mkdir(parents=True)
    (tmp_path / "app/app/__init__.py").write_text("mine")
    assert "__init__.py: this is not replaced" in refusal(capsys, archive, tmp_path / "app")
    assert [file.read_text() for file in (tmp_path / "app").rglob("*.*")] == ["mine"]
    released = shutil.copytree(earlier, tmp_path / "released", ignore=shutil.ignore_patterns(".*"))
    assert "Earlier releases kept none" in refusal(capsys, archive, released)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("exports/format_*/*")), ids=lambda path: path.name)
def test_stored_exports_predict_as_they_did(folder):
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    assert_alike(api.load(folder).tag(list(expected)), list(expected.values()))


def test_this_format_has_stored_exports():
    assert list(FIXTURES.glob(f"exports/format_{FORMAT_VERSION}/*")), "run: python fixtures/exports/make.py"


def test_a_newer_or_damaged_export_is_refused(exported, tmp_path):
    model = find_export(shutil.copytree(exported("connet")[1], tmp_path / "copy"))
    (model / "weights.bin").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"weights\.bin: this file is missing or damaged"):
        api.load(tmp_path / "copy")
    (model / "export.json").write_text(json.dumps({"format": FORMAT_VERSION + 1}))
    with pytest.raises(InputError, match="Upgrade"):
        api.load(tmp_path / "copy")


@pytest.mark.parametrize("name", ["latent_truth", "classifier", "fast_segmenter"])
def test_several_threads_get_the_answers_of_one(exported, name, monkeypatch):
    monkeypatch.setattr("allennlp_multisource.runtime.indexing.Memo.LIMIT", 20)
    monkeypatch.setattr("allennlp_multisource.runtime.tokenizing._MOST_WORDS", 1500)
    alone, shared = (api.load(exported(name)[1], threads=2) for _ in range(2))
    calls = [(TEXTS[n : n + 9], [None, *alone.domains][n % (1 + len(alone.domains))]) for n in range(40)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(lambda call: shared.tag(*call), calls))
    finally:
        sys.setswitchinterval(interval)
    assert answers == [alone.tag(*call) for call in calls]


def test_the_commands_take_the_folder_without_torch(exported, tmp_path):
    (text := tmp_path / "in.txt").write_text("Kaia Torson left.\n孩子开始咳嗽\n", "utf-8")
    tagger, segmenter = exported("connet"), exported("fast_segmenter")
    script = f"""import sys
from allennlp_multisource.cli.main import main
assert main(["tag", {str(tagger[1])!r}, {str(text)!r}]) == 0
assert main(["segment", {str(segmenter[1])!r}, {str(text)!r}]) == 0
assert not {{"torch", "allennlp", "numba"}} & set(sys.modules)"""
    lines = subprocess.check_output([sys.executable, "-c", script], encoding="utf-8").splitlines()
    assert_alike(json.loads(lines[0]), api.load(tagger[0]).tag("Kaia Torson left."))
    assert lines[3:] == api.load(segmenter[0]).segment(["孩子开始咳嗽"])
