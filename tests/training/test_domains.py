"""Learning from other domains: AMTTL for any tagger, the screening of sources, and what `init` chooses."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model

from allennlp_multisource import api, plugin  # noqa: F401
from allennlp_multisource.cli.main import main
from allennlp_multisource.data.domain_loader import DomainBatchLoader
from allennlp_multisource.data.fields import collate, example_of, examples_in
from allennlp_multisource.data.label_batch import label_batch
from allennlp_multisource.data.readers import MultiSourceReader
from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.errors import InputError
from allennlp_multisource.experiments.plan import evaluate_jsonnet, find_config
from allennlp_multisource.training.screening import rejected_share

THREE_AND_TEXT = [
    *({"path": f"corpus:btc/{name}.conll", "domain": name, "first": 4} for name in "abe"),
    {"path": "corpus:btc/f.conll", "first": 30, "labels": False},
]
STANDARD = {"A": "B-PER", "B": "B-PER", "X": "B-LOC", "Y": "B-LOC"}
"""The tag of each word that has one. A word is a letter, which the tiny transformer reads as one piece."""


def tagger(source_model):
    instances = list(MultiSourceReader().read(THREE_AND_TEXT))
    vocab = Vocabulary.from_instances(instances)
    for instance in instances:
        instance.index_fields(vocab)
    settings = {
        "type": "connet",
        "text_field_embedder": {"token_embedders": {"tokens": {"embedding_dim": 6}}},
        "encoder": {"type": "bilstm", "hidden_size": 3},
        "dropout": 0,
        "source_model": {"type": "amttl", **source_model},
    }
    torch.manual_seed(0)
    return Model.from_params(Params(settings), vocab=vocab), instances


@pytest.mark.parametrize("target", ["e", None])
@pytest.mark.parametrize("distance", ["kl", "mmd", "cmd"])
def test_the_loss_is_the_papers_sum_with_the_raw_text_on_the_targets_side(target, distance):
    model, instances = tagger({"target": target, "adaptive_loss": distance, "transition_tie": 0.3})
    heads = model.sources
    torch.nn.init.normal_(heads.head_transitions)
    states, likelihoods = {name: [] for name in ("a", "b", "e", None)}, {name: [] for name in "abe"}
    for instance in instances:
        batch, example = collate([instance]), example_of(instance)
        encoded, labels = (
            model.encode(**batch),
            label_batch(examples_in(batch["metadata"]), model.space, "cpu"),
        )
        states[example.record.domain if example.has_training_labels else target].append(encoded.states[0])
        if example.has_training_labels:
            own = model.head.for_decoding(heads.of_sources(encoded, labels.rows, labels.sources))
            likelihoods[example.record.domain].append(own.negative_log_likelihood(labels.tags))
    moves = dict(zip(model.space.sources, heads.head_transitions, strict=True))
    moves[None] = heads.head_transitions.mean(0)
    by_source = [
        torch.cat(likelihoods[name]).mean()
        + 0.5 * heads.objective.adaptive_loss.distance(torch.cat(states[name]), torch.cat(states[target]))
        + 0.3 / 2 * (moves[name] - moves[target]).square().sum()
        for name in "abe"
        if name != target
    ]
    expected = sum(by_source) / len(by_source) + (torch.cat(likelihoods[target]).mean() if target else 0)
    assert model(**collate(instances))["loss"].item() == pytest.approx(expected.item(), rel=1e-4)


def test_the_targets_head_predicts_and_must_exist():
    model, instances = tagger({"target": "b"})
    encoded = model.encode(**collate(instances))
    own, of_b, of_a = (model.head.best_paths(encoded, name)[1].emissions for name in (None, "b", "a"))
    assert torch.allclose(own, of_b) and not torch.allclose(own, of_a)
    with pytest.raises(InputError, match="one of: a, b, e"):
        tagger({"target": "f"})


def test_raw_text_is_in_every_batch_and_makes_no_epoch_longer():
    loader = DomainBatchLoader(MultiSourceReader(), THREE_AND_TEXT, 8, target_share=0.25, target_domain="e")
    batches = [[example_of(loader.instances[index]) for index in batch] for batch in loader.plan([1], 0)]
    kinds = [
        sorted(each.record.domain if each.has_training_labels else "text" for each in batch)
        for batch in batches
    ]
    assert kinds == [["a", "a", "b", "b", "e", "e", "text", "text"]] * 2


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a domain whose words have the given tags, or raw text."""
    monkeypatch.chdir(tmp_path)

    def run(name, tags=None, count=60):
        draw = random.Random(name)
        sentences = [draw.choices("ABXYcdefghijklmnopqrstuv", k=15) for _ in range(count)]
        if tags is None:
            lines = [" ".join(words) for words in sentences]
        else:
            lines = ["".join(f"{word} {tags.get(word, 'O')}\n" for word in words) for words in sentences]
        (tmp_path / name).write_text("\n".join(lines))
        return name

    return run


def verdicts(model):
    return {name: found["verdict"] for name, found in model.metrics["sources"].items()}


GREEDY = STANDARD | dict.fromkeys("cdefghijklmnopqrstu", "B-PER")


def test_a_source_that_clashes_with_the_others_on_raw_text_is_left_out(write, tiny_transformer):
    files = [write("one.conll", STANDARD), write("two.conll", STANDARD), write("greedy.conll", GREEDY)]
    options = {"encoder": tiny_transformer, "epochs": 1, "files_are": "domains"}
    model = api.train(files, target_text=write("raw.txt"), **options)
    assert verdicts(model) == {"one": "helps", "two": "helps", "greedy": "harms"}
    # Where no source is left out, the training is exactly that of pooling.
    pooled = api.train(files[:2], target_text="raw.txt", **options)
    assert verdicts(pooled) == {"one": "helps", "two": "helps"}
    assert api.train(files[:2], **options).metrics["training_loss"] == pooled.metrics["training_loss"]


def test_the_targets_labels_overrule_the_sources_agreement(write, tiny_transformer, capsys):
    files = [write(f"{name}.conll", GREEDY) for name in ("one", "two")]
    files += [write("strict.conll", STANDARD, 300), write("mine.conll", STANDARD, 30)]
    words = ["--files-are", "domains", "--for", "mine", "--target-text", write("raw.txt"), "--epochs", "1"]
    assert main(["init", *files, *words, "--encoder", tiny_transformer, "-o", "project"]) == 0
    assert main(["train", "project/config.jsonnet", "-s", "run"]) == 0
    printed = capsys.readouterr()
    assert all(f"{name} harms" in printed.err for name in ("one", "two")) and "strict helps" in printed.err
    assert "too few labels to score on" in printed.err and "Dev:" not in printed.out
    phases = json.loads(Path("run/metrics.json").read_text())["phases"]
    assert list(phases) == ["training", "for mine", "self-training"]


def test_sources_that_each_know_other_types_are_all_kept(write, tiny_transformer):
    people, places = (
        {word: tag for word, tag in STANDARD.items() if tag == kind} for kind in ("B-PER", "B-LOC")
    )
    files = [
        write(f"{name}.conll", tags, 300) for name, tags in [("a", people), ("b", places), ("c", STANDARD)]
    ]
    model = api.train(files, tiny_transformer, epochs=1, files_are="domains", target_text=write("raw.txt"))
    assert set(verdicts(model).values()) == {"helps"}


@pytest.mark.parametrize(
    ("data", "encoder"),
    [("btc/a.conll", None), ("btc/a.conll", "fast"), ("gum/en_gum-ud-dev.conllu", "fast")],
)
def test_one_source_takes_raw_text(write, tiny_transformer, data, encoder):
    model = api.train(SAMPLES / data, encoder or tiny_transformer, epochs=1, target_text=write("raw.txt"))
    assert list(model.metrics["phases"]) == ["training", "self-training"] and all(
        model.metrics["phases"].values()
    )


@pytest.mark.parametrize("with_labels", [False, True])
def test_the_tables_method_is_the_one_that_init_writes(write, with_labels):
    files = [write("a.conll", STANDARD, 500), write("b.conll", STANDARD, 500)]
    files += [write("target.conll", STANDARD, 100), "--for", "target"] * with_labels
    assert main(["init", *files, "--files-are", "domains", "--target-text", write("raw.txt"), "-o", "."]) == 0
    written = evaluate_jsonnet(Path("config.jsonnet"))
    case = {"epochs": 7, "labels": "labels"} if with_labels else {"epochs": 8}  # about 480 steps
    row = evaluate_jsonnet(find_config("domains/entities"), **case)
    assert (row["model"], row["data_loader"]) == (written["model"], written["data_loader"])
    assert all(row["trainer"][key] == written["trainer"][key] for key in ("phases", "screening"))


def test_runs_for_different_targets_share_their_phase_on_the_sources(train, small, tmp_path, weights):
    def run(target, folder):
        config = evaluate_jsonnet(find_config("domains/entities"), labels=f"corpus:btc/{target}.conll")
        config["train_data_path"][1]["first"] = 3  # too few to change the order of the tags
        config["trainer"] |= {"screening": None, "shared_phases": folder and str(folder)}
        (path := tmp_path / "config.jsonnet").write_text(json.dumps(config))
        return train(path, small(path))

    run("e", tmp_path)
    borrowed = run("g", tmp_path)
    log = (borrowed / "out.log").read_text()
    assert "training is already done" in log.replace("self-training", "") and log.count("already done") == 1
    torch.testing.assert_close(weights(borrowed), weights(run("g", None)), rtol=0, atol=0)


def test_a_file_keeps_its_name_beside_others_that_are_named_after_their_folders(write):
    for name in ("news", "wiki"):
        Path(name).mkdir()
    files = [write(name, STANDARD) for name in ("news/train.conll", "wiki/train.conll", "mine.conll")]
    assert {each.domain for each in api.read(files, files_are="domains").records} == {"news", "wiki", "mine"}


def test_a_word_is_rejected_against_each_judges_own_mean_and_only_in_its_types():
    def chances(**by_type):
        columns = {kind: np.repeat(values, [30, 10, 40, 920]) for kind, values in by_type.items()}
        return {"O": 1 - sum(columns.values()), **columns}

    own = chances(PER=[0.9, 0.9, 0, 0], LOC=[0, 0, 0.9, 0])
    cautious, bold = chances(PER=[0.05, 0, 0, 0.001]), chances(PER=[0.1, 0.9, 0, 0.1])
    assert rejected_share(own, [cautious]) == 0.25 and rejected_share(own, [bold]) == 0.75
    assert rejected_share(own, [cautious, bold]) == 0 and rejected_share(own, []) is None


def test_the_only_source_is_kept_though_it_clashes_and_is_not_said_to_help(write, tiny_transformer):
    files = [write("greedy.conll", GREEDY), write("mine.conll", STANDARD, 30)]
    model = api.train(files, tiny_transformer, epochs=1, files_are="domains", for_domain="mine")
    assert verdicts(model) == {"greedy": "needed"}


def test_connets_second_phase_leaves_a_transformers_own_attention_alone(train, small, tmp_path, weights):
    def run(phases):
        config = evaluate_jsonnet(find_config("domains/entities"), method="connet")
        config["trainer"]["phases"] = config["trainer"]["phases"][:phases]
        (path := tmp_path / "config.jsonnet").write_text(json.dumps(config))
        return weights(train(path, small(path)))

    first, second = run(1), run(2)
    assert any(".transformer." in name and ".attention." in name for name in first)
    assert [name for name in first if not torch.equal(first[name], second[name])] == [
        "sources.attention.query"
    ]
