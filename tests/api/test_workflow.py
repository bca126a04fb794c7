"""From a data frame to a model, as a notebook does it."""

import json
import logging
import os
import subprocess
import sys

import nbformat
import pytest

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.datasets.locate import SAMPLES
from tests.conftest import ROOT

TOPICS, GOLD = (SAMPLES / "generated" / f"{name}.jsonl" for name in ("reviews", "reviews_gold"))
# Runs each cell in IPython, and fails if one does or if its result has no display of its own.
RUNNER = """
import sys, nbformat
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
for cell in nbformat.read(sys.argv[1], 4).cells:
    if cell.cell_type == "code":
        outcome = shell.run_cell(cell.source)
        outcome.raise_error()
        if type(outcome.result).__module__.startswith("allennlp_multisource"):
            assert "text/html" in shell.display_formatter.format(outcome.result)[0]
"""


def test_the_notebook_runs(tmp_path):
    notebook = ROOT / "docs/notebook.ipynb"
    nbformat.validate(nbformat.read(notebook, 4))
    environment = os.environ | {"IPYTHONDIR": str(tmp_path / "ipython")}
    done = subprocess.run(
        [sys.executable, "-c", RUNNER, notebook],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    assert "<Evaluation: accuracy" in done.stdout and (tmp_path / "reviews.tar.gz").exists()


def test_nothing_is_written_or_printed_and_logging_is_left_alone(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    loggers = [logging.getLogger(name) for name in ("", "allennlp_multisource")]
    before = [(each.level, list(each.handlers), each.propagate) for each in loggers]
    corpus = api.read(TOPICS)
    report, consensus = api.report(corpus), api.aggregate(corpus)
    model = api.train(consensus, encoder="fast")
    scores = api.evaluate(model, GOLD)
    assert [(each.level, list(each.handlers), each.propagate) for each in loggers] == before
    assert list(tmp_path.iterdir()) == [] and capsys.readouterr() == ("", "")

    assert scores.records == 100 and scores.score > scores.baseline + 0.1
    assert "consensus" in api.evaluate(model, corpus).against
    assert all(len(repr(each)) < 160 for each in (corpus, report, consensus, model, scores))
    assert list(report.annotators_frame()["name"]) == [each.name for each in report.annotators]
    assert set(report.disputes_frame()["record"]) == {card.number for card in report.relabel}


def test_a_tagger_is_trained_into_a_folder_that_commands_open(tmp_path):
    corpus = api.read(SAMPLES / "exports/label_studio.json")
    model = api.train(corpus, "fast", output=tmp_path / "project")
    text = corpus.records[0].text
    assert api.load(tmp_path / "project").tag(text) == model.tag(text)
    with pytest.raises(api.InputError, match="another `output`"):
        api.train(corpus, "fast", output=tmp_path / "project")


def test_the_command_gives_what_the_function_does(tmp_path):
    assert main(["aggregate", str(TOPICS), "-o", str(tmp_path / "out.jsonl")]) == 0
    written = list(map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines()))
    assert written == api.aggregate(api.read(TOPICS)).to_dicts()
