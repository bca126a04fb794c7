import json
import math
from itertools import product

import numpy as np
import pytest
import torch
from allennlp.common.checks import ConfigurationError

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.datasets.shipped import config_folder
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.experiments.plan import evaluate_jsonnet
from allennlp_multisource.modules.heads import spans as span_head
from allennlp_multisource.modules.heads.classes import ClassesHead
from allennlp_multisource.modules.heads.spans import SpanHead
from allennlp_multisource.runtime.heads import best_spans, span_chances
from allennlp_multisource.runtime.schemes import TokenSpan

DATA = SAMPLES / "generated"
CPU = torch.device("cpu")
TYPES = ["A", "B"]


def by_enumeration(outputs, first, last, kind):
    """A span's logit, from the formula in `runtime.heads`."""

    def log_chance(word, place):
        return -math.log1p(math.exp(-outputs[word][3 * kind + place]))

    inside = sum(log_chance(word, 2) for word in range(first, last + 1))
    pair = sum(one * two for one, two in zip(outputs[first][6:8], outputs[last][8:], strict=True))
    return log_chance(first, 0) + log_chance(last, 1) + inside + pair + 2


def test_torch_and_numpy_give_each_span_the_chance_of_the_formula():
    outputs = torch.randn(1, 5, 10, generator=torch.Generator().manual_seed(0)) + 1
    logits, chances = SpanHead(TYPES, 4, 2).span_logits(outputs)[0], span_chances(outputs[0].numpy(), TYPES)
    assert len(chances) > 15
    for (start, end, label), chance in chances.items():
        expected = by_enumeration(outputs[0].tolist(), start, end - 1, TYPES.index(label))
        assert float(logits[TYPES.index(label), start, end - 1]) == pytest.approx(expected, abs=1e-4)
        assert chance == pytest.approx(1 / (1 + math.exp(-expected)), abs=1e-4)


def test_spans_may_nest_and_only_those_of_one_type_may_not_cross():
    spans = [TokenSpan(0, 3, "A"), TokenSpan(1, 2, "A"), TokenSpan(2, 4, "B"), TokenSpan(2, 4, "A")]
    assert best_spans(dict(zip(spans, (0.9, 0.8, 0.7, 0.6), strict=True)), 0.5) == spans[:3]


def test_the_search_for_crossing_spans_agrees_with_comparing_every_two():
    chance = np.random.default_rng(0)
    spans = [
        TokenSpan(start, end, label) for start in range(9) for end in range(start + 1, 10) for label in TYPES
    ]
    for _ in range(20):
        chances, kept = dict(zip(spans, chance.uniform(size=len(spans)), strict=True)), []
        for span in sorted((each for each in spans if chances[each] > 0.6), key=chances.get, reverse=True):
            pairs = (sorted((span, other)) for other in kept if other.label == span.label)
            if not any(left.start < right.start < left.end < right.end for left, right in pairs):
                kept.append(span)
        assert best_spans(chances, 0.6) == sorted(kept)


def gradient(head, record, width):
    outputs = torch.zeros(1, record.length, width, requires_grad=True)
    head.loss(outputs, head.targets([record], CPU)).backward()
    return outputs.grad[0]


def test_unknown_words_and_types_that_nobody_was_asked_about_teach_nothing():
    labels = SpanSet.of([TokenSpan(0, 2, "A")], frozenset([3]))
    record = Record(list("wxyz"), spans=labels, scopes={None: Scope(frozenset("A"))})
    found = gradient(SpanHead(TYPES, 4, 2), record, 10)
    assert found[:3, :3].all() and not found[3].abs().max() > 1e-6 and not found[:, 3:6].any()

    document = Record(text="x", spans=SpanSet.of_classes([]), scopes={None: Scope(frozenset("A"))})
    head, logits = ClassesHead(TYPES, 0), torch.zeros(1, 2, requires_grad=True)
    head.loss(logits, head.targets([document], CPU)).backward()
    assert logits.grad.tolist() == [[0.5, 0]]


@pytest.mark.parametrize(("true_above", "lowest", "highest"), [(None, 0.3, 0.42), (0.6, 0.59, 0.61)])
def test_the_threshold_is_half_the_f1_unless_another_is_clearly_better(true_above, lowest, highest):
    chance = np.random.default_rng(0)
    chances = chance.uniform(0.01, 0.99, (49, 2))  # too few records for a temperature
    chances = chances if true_above is None else 0.5 + chances / 5
    is_true = chances > (true_above or chance.uniform(size=chances.shape))
    records = [Record(text="x", spans=SpanSet.of_classes(np.array(TYPES)[row].tolist())) for row in is_true]
    head = ClassesHead(TYPES, 0)
    head.calibrate(torch.tensor(chances).float().logit(), records)
    assert lowest < head.thresholds[0] == head.thresholds[1] < highest


def test_a_long_sentence_is_scored_in_blocks_that_miss_no_short_span(monkeypatch):
    record = Record(list("abcdefghi"), spans=SpanSet.of([TokenSpan(2, 5, "A"), TokenSpan(7, 9, "B")]))
    head, outputs = SpanHead(TYPES, 4, 2), torch.full((1, 9, 10), -4.0, dtype=torch.float64)
    outputs[..., 6:] = 0
    whole = head.loss(outputs, head.targets([record], CPU))
    monkeypatch.setattr(span_head, "_BLOCK", 3)
    assert float(head.loss(outputs, head.targets([record], CPU))) == pytest.approx(float(whole), rel=1e-4)


@pytest.fixture(scope="module")
def project(train, tmp_path_factory):
    """The run of `init --fast` on one of the generated samples."""
    runs = {}

    def run(name):
        if name not in runs:
            folder = tmp_path_factory.mktemp(name)
            assert main(["init", str(DATA / f"{name}.jsonl"), "--fast", "-o", str(folder)]) == 0
            smaller = {"trainer.num_epochs": 8, "model.encoder.hidden_size": 32} if name == "nested" else {}
            runs[name] = train(folder / "config.jsonnet", smaller)
        return runs[name]

    return run


@pytest.mark.parametrize(("name", "head"), [("nested", "spans"), ("reviews", "class"), ("topics", "classes")])
def test_each_head_goes_through_every_command(project, train, name, head, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run, crowd, gold = project(name), str(DATA / f"{name}.jsonl"), str(DATA / f"{name}_gold.jsonl")
    archive = str(run / "model.tar.gz")
    assert json.loads((run / "config.json").read_text())["model"]["head"] == head

    assert main(["evaluate", archive, gold, "--output-file", "scores.json"]) == 0
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["score"] > 0.75 and scores["records"] == scores["records-with-gold"] == 100

    texts = [record.text for record in api.read(gold).records]
    (tmp_path / "pool.txt").write_text("\n".join(texts))
    assert (
        main(
            ["select", "pool.txt", "--model", archive, "-n", "5", "--allow-training-text", "-o", "batch.json"]
        )
        == 0
    )
    assert len(json.loads((tmp_path / "batch.json").read_text())) == 5
    assert main(["aggregate", crowd, "--model", archive, "-o", "consensus.jsonl"]) == 0
    assert api.read("consensus.jsonl").task.value == head

    assert main(["export", archive, "-o", "shipped"]) == 0
    assert "over 30 records" in (tmp_path / "shipped/README.md").read_text()
    theirs, ours = (api.load(each).tag(texts) for each in (archive, "shipped"))
    for one, two in zip(theirs, ours, strict=True):
        assert one.keys() == two.keys()
        assert one.get("probabilities", {}) == pytest.approx(two.get("probabilities", {}), abs=1e-3)
        assert [span["text"] for span in one.get("spans", [])] == [
            span["text"] for span in two.get("spans", [])
        ]

    assert main(["init", crowd, "--from", archive, "-o", "next"]) == 0
    continued = train(tmp_path / "next/config.jsonnet", {"trainer.num_epochs": 1})
    assert json.loads((continued / "metrics.json").read_text())["best_validation_score"] > 0.6


def test_nested_spans_are_found_in_a_text_of_any_length(project):
    spans = api.load(project("nested")).tag("Kaia Torson joined Elford Bank in Norburg . " * 100)["spans"]
    assert [(span["text"], span["label"]) for span in spans[1:3]] == [
        ("Elford", "LOC"),
        ("Elford Bank", "ORG"),
    ]
    assert len(spans) == 400


def test_a_classifier_learns_how_divided_the_annotators_were(train, tmp_path):
    votes = {"sure": "aaaaa", "split": "aaabb", "other": "bbbbb"}
    lines = [
        {
            "text": f"{word} {number}",
            "annotations": dict(zip(np.roll(list("vwxyz"), number), row, strict=True)),
        }
        for number in range(60)
        for word, row in votes.items()
    ]
    (tmp_path / "votes.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert main(["init", str(tmp_path / "votes.jsonl"), "--fast", "-o", str(tmp_path / "project")]) == 0
    sure, split = api.load(train(tmp_path / "project/config.jsonnet")).tag(["sure 1", "split 1"])
    assert 0.55 < split["probabilities"]["a"] < 0.85 < sure["probabilities"]["a"]


@pytest.mark.parametrize(
    ("name", "option"), [("reviews", ""), *product(["nested", "topics"], ["", "--accurate", "--vectors"])]
)
def test_any_encoder_goes_under_a_head_and_teaches_a_fast_model(
    train, small, tiny_vectors, tmp_path, monkeypatch, name, option
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("allennlp_multisource.project.distilling.TOKENS_TO_READ", 1)
    lines = (DATA / f"{name}.jsonl").read_text().splitlines()[:60]
    (tmp_path / "data.jsonl").write_text("\n".join(lines))
    words = {"": [], "--accurate": [option], "--vectors": [option, tiny_vectors]}[option]
    assert main(["init", "data.jsonl", *words, "-o", "project"]) == 0
    config = tmp_path / "project/config.jsonnet"
    kind = {"": "tuned_transformer", "--accurate": "frozen_transformer", "--vectors": "static_vectors"}[
        option
    ]
    assert kind in json.dumps(evaluate_jsonnet(config))
    run = train(config, small(config))
    assert main(["export", str(run), "-o", "shipped"]) == 0  # which checks it against the archive
    if not option:
        (tmp_path / "text.txt").write_text("\n".join(json.loads(line)["text"] + " Again." for line in lines))
        assert main(["distil", str(run), "text.txt", "-o", "student"]) == 0
        assert api.load("student").tag("Kason left").keys() == api.load(run).tag("Kason left").keys()
        assert "transformer" not in (tmp_path / "student/config.json").read_text()


def test_a_head_fitted_to_a_domain_gives_only_that_domains_labels(train, small, tmp_path):
    for domain, labels in (("home", "ab"), ("away", "cd")):
        lines = [{"text": f"{label} {n}", "label": label} for n in range(15) for label in labels]
        (tmp_path / f"{domain}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    files, config = map(str, sorted(tmp_path.iterdir())), tmp_path / "project/config.jsonnet"
    assert main(["init", *files, "--files-are", "domains", "--for", "home", "-o", str(config.parent)]) == 0
    chances = api.load(train(config, small(config))).tag("c 1")["probabilities"]
    assert chances["a"] + chances["b"] == pytest.approx(1)


def test_dev_records_that_are_training_data_are_left_out_and_counted(train, tmp_path):
    lines = (DATA / "topics_gold.jsonl").read_text().splitlines()
    (tmp_path / "train.jsonl").write_text("\n".join(lines[:70]))
    (tmp_path / "dev.jsonl").write_text("\n".join(lines[60:]))
    words = [str(tmp_path / "train.jsonl"), "--dev", str(tmp_path / "dev.jsonl"), "--fast"]
    assert main(["init", *words, "-o", str(tmp_path / "project")]) == 0
    run = train(tmp_path / "project/config.jsonnet")
    assert json.loads((run / "metrics.json").read_text())["best_validation_records"] == 30
    assert "also training data: 10" in (run / "out.log").read_text()


@pytest.mark.parametrize(
    ("config", "sizes", "data"),
    [
        ("connet_amtc_scratch", {"encoder": {"type": "bilstm", "hidden_size": 4}}, "corpus:amt/answers.txt"),
        ("connet_mds", {"hidden_dim": 4, "weighting": "counts"}, str(DATA / "reviews.jsonl")),
    ],
)
def test_the_papers_models_are_the_model_headed_with_a_chain(train, weights, config, sizes, data, tmp_path):
    settings = evaluate_jsonnet(config_folder() / f"{config}.jsonnet")["model"] | sizes
    headed = settings | {"type": "headed"}
    headed["head"] = {"type": "chain", "source_model": headed.pop("source_model")}
    quick = {"trainer.num_epochs": 1, "train_data_path": {"path": data, "first": 40}}
    quick |= {"validation_data_path": None, "test_data_path": None}
    one, two = (train(config, quick | {"model": model}) for model in (settings, headed))
    torch.testing.assert_close(weights(two), weights(one), rtol=0, atol=0)
    assert {"sources.matrices", "tag_bias", "vote._extra_state"} <= weights(two).keys()
    assert api.load(two).tag("Kason left") == api.load(one).tag("Kason left")
    assert main(["export", str(two), "-o", str(tmp_path / "shipped")]) == 0
    assert main(["init", data, "--from", str(two / "model.tar.gz"), "-o", str(tmp_path / "next")]) == 0
    continued = api.load(train(tmp_path / "next/config.jsonnet", {"trainer.num_epochs": 1}))
    assert continued.labels == api.load(two).labels


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"model.head": "chain"}, "needs a `text_field_embedder` or a `hidden_dim`"),
        ({"model.head": "chain", "model.hidden_dim": 2}, "takes the reader 'multisource'"),
        ({"model.hidden_dim": 2}, "fits a logistic regression"),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(train, overrides, message):
    with pytest.raises(ConfigurationError, match=message):
        train("heads/class", overrides | {"dataset_reader.max_instances": 30})
