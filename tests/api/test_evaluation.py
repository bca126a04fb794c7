"""A model's scores against scikit-learn's, and its errors."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, f1_score

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.runtime.schemes import Scheme
from tests.conftest import ROOT
from tests.reports.pages import rows_of

CLASSES = ["bad", "fair", "good"]


def answering(answers, scheme=Scheme.PLAIN, tags=CLASSES):
    """A model that gives these predictions, by the text."""
    space = SimpleNamespace(scheme=scheme, tags=tags)
    return SimpleNamespace(
        space=space,
        language="en",
        is_flat=True,
        tag_records=lambda records: [answers[each.text] for each in records],
    )


def classified(size=90):
    chance = np.random.default_rng(0)
    true, chances = (
        chance.choice(CLASSES, size, p=[0.1, 0.3, 0.6]).tolist(),
        chance.dirichlet([1, 2, 3], size),
    )
    given = [CLASSES[row.argmax()] for row in chances]
    rows = [{"id": f"r{n}", "text": f"={n} words", "label": label} for n, label in enumerate(true)]
    answers = {
        row["text"]: {"label": label, "probabilities": dict(zip(CLASSES, own.tolist(), strict=True))}
        for row, label, own in zip(rows, given, chances, strict=True)
    }
    return answering(answers), rows, true, given


def test_a_classifiers_scores_confusions_and_errors(tmp_path):
    model, rows, true, given = classified()
    found, wrong = api.evaluate(model, rows), [n for n in range(90) if true[n] != given[n]]
    wilson = binomtest(90 - len(wrong), 90).proportion_ci(method="wilson")
    assert [found.interval.low, found.interval.high] == pytest.approx(list(wilson), abs=1e-4)
    assert found.macro_f1 == pytest.approx(f1_score(true, given, average="macro"))
    assert found.baseline == pytest.approx(true.count("good") / 90)
    assert found.confusions_frame().to_numpy().tolist() == confusion_matrix(true, given).tolist()
    errors = found.errors_frame()
    assert sorted(errors[["id", "expected", "predicted"]].to_numpy().tolist()) == sorted(
        [f"r{n}", true[n], given[n]] for n in wrong
    )
    assert list(errors.confidence) == sorted(errors.filter(like="probability_").max(axis=1), reverse=True)

    found.save_errors(tmp_path / "errors.csv")
    saved = rows_of((tmp_path / "errors.csv").read_bytes())
    assert [row["id"] for row in saved] == list(errors.id) and saved[0]["text"].startswith("'=")
    found.save_errors(tmp_path / "errors.jsonl")
    assert list(map(json.loads, (tmp_path / "errors.jsonl").read_text().splitlines())) == found.errors


def test_judgements_from_a_queue_are_weighted():
    model, rows, true, given = classified()
    chances = np.where(np.arange(90) % 3 == 2, 0.05, 1)
    found = api.evaluate(
        model, [row | {"chance_drawn": own} for row, own in zip(rows, chances.tolist(), strict=True)]
    )
    assert found.score == pytest.approx(
        np.average(np.equal(true, np.array(given, object)), weights=1 / chances)
    )


def test_a_taggers_errors_say_which_words_and_what_kind():
    text = "Ada Quill left Holm for Wend today"
    spans = [{"token_start": 0, "token_end": 1, "label": "PER", "confidence": 0.7}]
    answer = {"tags": ["B-PER", "O", "O", "B-PER", "O", "O", "B-LOC"], "spans": spans}
    model = answering({text: answer}, Scheme.BIO, ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"])
    found = api.evaluate(model, [{"text": text, "spans": [[0, 9, "PER"], [15, 19, "LOC"], [24, 28, "LOC"]]}])
    kinds = {
        row["mistake"]: (row["expected_words"], row["predicted_words"], row["confidence"])
        for row in found.errors
    }
    assert kinds == {
        "boundary": ("Ada Quill", "Ada", 0.7),
        "type": ("Holm", "Holm", None),
        "missed": ("Wend", None, None),
        "extra": (None, "today", None),
    }
    assert set(found.confusions) == {
        ("PER", "(other edges)"),
        ("LOC", "PER"),
        ("LOC", "(none)"),
        ("(none)", "LOC"),
    }


def test_data_of_which_the_model_knows_no_label_is_refused():
    model, rows, _, _ = classified(10)
    with pytest.raises(
        api.InputError, match="knows none of these labels: it has bad, fair, good, and the data has BAD"
    ):
        api.evaluate(model, [row | {"label": "BAD" if row["label"] == "good" else "SO-SO"} for row in rows])


def test_the_command_adds_a_summary_and_writes_the_errors(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    archive = str(ROOT / "fixtures/archives/format_1/latent_truth.tar.gz")
    tokens = ["Kaia", "Torson", "flew", "from", "Elford", "."]

    def write(*tags):
        (tmp_path / "gold.conll").write_text("".join(map("{}\t{}\n".format, tokens, tags)))

    write("B-PER", "I-PER", "B-ORG", "O", "O", "O")
    assert main(["evaluate", archive, "gold.conll", "--errors", "errors.csv"]) == 0
    said = capsys.readouterr()
    assert (
        f"F1 {100 * json.loads(said.out)['score']:.1f} (95% interval" in said.err and "macro F1" in said.err
    )
    assert ("1", "flew") in [
        (row["id"], row["expected_words"]) for row in rows_of((tmp_path / "errors.csv").read_bytes())
    ]

    write("B-GENE", "O", "O", "O", "O", "O")
    assert main(["evaluate", archive, "gold.conll"]) == 1
    assert "knows none of these labels" in capsys.readouterr().err


def test_the_errors_are_those_of_the_weights_that_were_scored(tmp_path, monkeypatch, capsys):
    import torch

    monkeypatch.chdir(tmp_path)
    archive = str(ROOT / "fixtures/archives/format_1/latent_truth.tar.gz")
    weights = api.load(archive)._model.state_dict()
    torch.save({name: 0 * each if each.dim() == 2 else each for name, each in weights.items()}, "blank.th")
    (tmp_path / "gold.conll").write_text("Kaia B-PER\nTorson I-PER\nflew O\nfrom O\nElford B-LOC\n. O\n")
    found = []
    for words in ([], ["--weights-file", "blank.th"]):
        assert main(["evaluate", archive, "gold.conll", "--errors", "errors.jsonl", *words]) == 0
        found.append((tmp_path / "errors.jsonl").read_text())
    assert "Kaia Torson" not in found[0] and "Kaia Torson" in found[1]
