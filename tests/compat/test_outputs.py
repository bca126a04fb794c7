import json
import shutil
from pathlib import Path

import pytest

from allennlp_multisource.cli.main import main


@pytest.mark.parametrize("folder", [".", "..", "lib", "data"])
def test_force_deletes_nothing_but_a_run(train_project, contents, capsys, folder):
    shutil.copytree("half_done", "data")
    shutil.copy("data.jsonl", "data")
    before = contents("..")
    assert train_project("-s", folder, "--force", changes={"train_data_path.path": "data/data.jsonl"}) == 1
    assert "--force would delete" in capsys.readouterr().err and contents("..") == before


def test_force_replaces_a_run_even_from_its_own_config(train_project):
    assert main(["train", "half_done/config.json", "-s", "half_done", "--force", "--dry-run"]) == 0
    assert Path("half_done/config.json").exists() and not Path("half_done/phase_1").exists()


def test_force_leaves_what_the_user_put_in_a_run(train_project):
    mine = [
        Path("half_done", name) for name in ("notes.txt", "best_so_far.tar.gz", ".git/HEAD", "phase_1/why")
    ]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    assert train_project("-s", "half_done", "--force", "--dry-run") == 0
    assert [path.read_text() for path in mine] == ["mine"] * 4 and not list(Path("half_done").rglob("*.th"))


def test_force_does_not_replace_a_config_that_no_run_wrote(train_project, capsys):
    Path("new").mkdir()
    shutil.copy("half_done/config.json", "new")
    assert main(["train", "new/config.json", "-s", "new", "--force"]) == 1
    assert "--force would delete" in capsys.readouterr().err


def test_a_run_is_not_written_among_its_data(train_project, capsys):
    assert train_project("-s", "lib/run", changes={"train_data_path": "lib"}) == 1
    assert "inside the input folder" in capsys.readouterr().err and not Path("lib/run").exists()


@pytest.mark.parametrize(
    "words",
    [
        "evaluate tiny.tar.gz in.jsonl --output-file in.jsonl",
        "evaluate tiny.tar.gz in.jsonl --predictions-output-file tiny.tar.gz",
        "evaluate tiny.tar.gz in.jsonl --output-file out --predictions-output-file out",
        "predict tiny.tar.gz in.jsonl --output-file in.jsonl",
        "predict tiny.tar.gz in.jsonl --output-file tiny.tar.gz",
    ],
)
def test_an_output_is_not_an_input(tiny_archive, tmp_path, monkeypatch, contents, words):
    monkeypatch.chdir(tmp_path)
    Path("in.jsonl").write_text('{"tokens": ["Kaia"], "tags": ["B-PER"]}\n')
    before = contents(".")
    assert main(words.split()) == 1
    assert contents(".") == before


def test_a_dash_is_standard_output(tiny_archive, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("in.jsonl").write_text('{"sentence": "Kaia left"}\n')
    assert main(["predict", "tiny.tar.gz", "in.jsonl", "--output-file", "-", "--silent"]) == 0
    assert json.loads(capsys.readouterr().out)["words"] == ["Kaia", "left"] and not Path("-").exists()
