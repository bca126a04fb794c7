"""Scopes, trusted sources and a target domain, from a file to the loss, the dev score and the archive."""

import json
import math
import random

import _jsonnet
import pytest
import torch
from allennlp.common import Params
from allennlp.data import DatasetReader, Vocabulary

from allennlp_multisource import api, plugin  # noqa: F401
from allennlp_multisource.aggregators import make_aggregator
from allennlp_multisource.data.consensus import with_consensus
from allennlp_multisource.data.example import Example, LabelSpace, names_in
from allennlp_multisource.data.fields import example_of
from allennlp_multisource.data.label_batch import OTHER_TYPE_WEIGHT, UNFIRED_WEIGHT, label_batch
from allennlp_multisource.datasets.shipped import config_folder
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.errors import InputError
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.models.headed import Headed
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.training.running import train_config
from allennlp_multisource.training.supervision import InferredSupervision

NAMES = {"PER": ["Mira", "Kason", "Ada"], "LOC": ["Oslo", "Elford", "Lima"]}
TEXT = "Ada saw Lima today"
ENCODER = """lib.encoders.scratch {
  model+: { encoder+: { hidden_size: 8 }, dropout: 0 },
  training+: { num_epochs: 4, optimizer+: { lr: 0.03 } },
  batch_size: 8,
}"""


def sentences(count, **types_by_source):
    """Sentences with a person and a place, of which each source marks its own types."""
    draw = random.Random(str(types_by_source))
    for number in range(count):
        first, second = draw.sample(list(NAMES), 2)
        words = [draw.choice(NAMES[first]), "saw", draw.choice(NAMES[second]), "today", str(number)]
        kinds = [first, None, second, None, None]
        yield (
            words,
            {
                source: [f"B-{kind}" if kind in types else "O" for kind in kinds]
                for source, types in types_by_source.items()
            },
        )


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def crowd(path, count=60, **types_by_source):
    return write(
        path, ({"tokens": words, "annotations": by} for words, by in sentences(count, **types_by_source))
    )


@pytest.fixture
def corpora(tmp_path):
    rows = [
        {"tokens": words, "tags": by[domain], "domain": domain}
        for domain, types in (("people", ["PER"]), ("places", ["LOC"]))
        for words, by in sentences(40, **{domain: types})
    ]
    return write(tmp_path / "corpora.jsonl", rows)


@pytest.fixture
def fit(tmp_path):
    def run(data, method, overrides=None, name="run"):
        snippet = f"""local lib = import 'lib/multisource.libsonnet';
            lib.config({{ train: {json.dumps(data)} }}, {ENCODER}, lib.methods.{method})"""
        config = json.loads(_jsonnet.evaluate_snippet(str(config_folder() / "test.jsonnet"), snippet))
        train_config(config, tmp_path / name, overrides)
        return api.load(tmp_path / name), json.loads((tmp_path / name / "metrics.json").read_text())

    return run


def reader(**options):
    return DatasetReader.from_params(Params({"type": "multisource", **options}))


def test_a_batch_weighs_the_tags_that_each_answer_permits(tmp_path):
    given = {"all": ["B-cat", "B-dog"], "cats": ["O", None], "rule": ["O", "B-dog"], "vague": ["B-PET", "O"]}
    path = write(tmp_path / "one.jsonl", [{"tokens": ["a", "b"], "annotations": given}])
    options = {"knows": {"cats": ["cat"]}, "abstains": ["rule"], "label_map": {"vague:PET": "cat|dog"}}
    instances = list(reader(**options).read(path))
    vocab = Vocabulary.from_instances(instances)
    instances[0].index_fields(vocab)
    assert names_in(vocab, "labels") == ["O", "B-cat", "I-cat", "B-dog", "I-dog"]
    labels = label_batch(list(map(example_of, instances)), LabelSpace.of(vocab), "cpu")
    other, unfired = OTHER_TYPE_WEIGHT, UNFIRED_WEIGHT
    expected = [
        [[0, 1, 0, 0, 0], [0, 0, 0, 1, 0]],
        [[1, 0, 0, other, other], [1, 1, 1, 1, 1]],
        [[1, unfired, unfired, unfired, unfired], [0, 0, 0, 1, 0]],
        [[0, 1, 0, 1, 0], [1, 0, 0, 0, 0]],
    ]
    torch.testing.assert_close(labels.tags.exp(), torch.tensor(expected))


def test_noticed_scopes_count_only_when_asked_for(corpora):
    assert not any(each.record.scopes for each in reader().read_examples(corpora))
    assert reader(notice_scopes=True).read_examples(corpora)[0].record.scope().knows == {"PER"}


def test_a_prediction_is_scored_in_the_sources_own_terms():
    scope = Scope(frozenset({"PER"}), (("PER", ("actor", "poet")),))
    given, found, expected = ["B-PER", "O", "O", "B-PER", None], Scorer(Scheme.BIO), Scorer(Scheme.BIO)
    example = Example(Record(list("abcde"), annotations={"news": given}, scopes={"news": scope}))
    example.count_matches(found, ["B-poet", "B-LOC", "B-actor", "B-LOC", "B-LOC"], ["news"])
    expected.add(["B-PER", "O", "B-actor", "B-LOC", "B-LOC"], given)
    assert found.counts == expected.counts and found.totals() == [1, 3, 2]


def test_corpora_that_each_mark_one_type_teach_both(fit, corpora):
    model, metrics = fit(corpora, "pooled")
    assert model.tag(TEXT)["tags"] == ["B-PER", "O", "B-LOC", "O"]
    assert metrics["best_validation_score"] == metrics["best_validation_f1-token"] == 1
    assert "validation_against" not in metrics
    with pytest.raises(InputError, match="--for DOMAIN"):
        model.tag(TEXT, "people")


def test_sources_that_never_rule_an_entity_out_still_teach_o(fit, corpora):
    model, metrics = fit({"path": corpora, "abstains": ["*"]}, "pooled")
    assert model.tag(TEXT)["tags"] == ["B-PER", "O", "B-LOC", "O"]
    assert "validation_against" in metrics


def test_a_model_for_one_domain_predicts_its_types_alone(fit, corpora):
    model, metrics = fit(corpora, "for_domain('places')")
    assert model.tag(TEXT)["tags"] == model.tag(TEXT, "places")["tags"] == ["O", "O", "B-LOC", "O"]
    assert model.predicted_tags == ["O", "B-LOC", "I-LOC"]
    assert "best_validation_recall-PER" not in metrics["phases"]["for places"]
    with pytest.raises(InputError, match="It has: places"):
        model.tag(TEXT, "people")


def test_a_domain_selects_its_head(fit, corpora):
    model, _ = fit(corpora, "concat { source_model: { type: 'heads' } }")
    assert model.tag(TEXT, "people")["tags"] == ["B-PER", "O", "O", "O"]
    assert model.tag(TEXT, "places")["tags"] == ["O", "O", "B-LOC", "O"]


def test_the_consensus_claims_only_what_someone_could_have_said(tmp_path):
    rows = [
        {"tokens": ["Ada", "Lima", "left"], "annotations": {"kim": ["B-PER", "O", None]}},
        {"tokens": ["Ada", "Oslo"], "annotations": {"kim": ["B-PER", "O"], "lee": ["B-PER", "O"]}},
    ]
    examples = reader(knows={"kim": ["PER"]}).read_examples(write(tmp_path / "two.jsonl", rows))
    agreed = with_consensus(examples, make_aggregator("mvt"))
    assert [(each.sources, each.answers, each.record.scope()) for each in agreed] == [
        ([None], {None: ["B-PER", "O", None]}, Scope(frozenset({"PER"}))),
        ([None], {None: ["B-PER", "O"]}, Scope()),
    ]


@pytest.mark.parametrize("method", ["auto", "consensus('mvt')"])
def test_a_trusted_source_outvotes_the_crowd(fit, tmp_path, method):
    data = crowd(tmp_path / "crowd.jsonl", kim=["PER", "LOC"], lee=["PER", "LOC"], expert=["PER"])
    model, metrics = fit({"path": data, "trusted": ["ex*"], "knows": {"expert": ["PER", "LOC"]}}, method)
    assert model.tag(TEXT)["tags"] == ["B-PER", "O", "O", "O"]
    assert "validation_against" not in metrics


def test_a_phase_learns_the_labels_that_the_model_so_far_helps_to_infer(fit, tmp_path, monkeypatch):
    careful = {"lee": NAMES, "ana": NAMES}
    rows = [
        {"tokens": words, "annotations": by}
        for types in (["PER"], ["PER", "LOC"])  # kim misses half of the places
        for words, by in sentences(40, kim=types, **careful)
    ]
    missed = {"tokens": TEXT.split(), "annotations": {"kim": ["B-PER", "O", "O", "O"]}}
    data = write(tmp_path / "crowd.jsonl", [*rows, missed])
    instances, seen = InferredSupervision.instances, []
    monkeypatch.setattr(
        InferredSupervision, "instances", lambda *given: seen.extend(instances(*given)) or list(seen)
    )
    phases = {"0.num_epochs": 8, "1.optimizer.lr": 0, "1.supervision.method": "bsc"}
    overrides = {f"trainer.phases.{key}": value for key, value in phases.items()}
    model, _ = fit(data, "inferred", overrides | {"trainer.validation_fraction": 0})
    learned = [example_of(each).record.tags for each in seen]
    assert learned == [each.tags for each in model.inferred(api.read(data).records, method="bsc")]
    assert learned[-1] == ["B-PER", "O", "B-LOC", "O"]


def test_gold_on_other_text_is_learned_and_held_out_labels_are_not(fit, tmp_path, monkeypatch):
    data = crowd(tmp_path / "crowd.jsonl", kim=["PER", "LOC"], lee=["PER", "LOC"])
    rows = [
        {"tokens": ["Acme", "saw", "Lima", str(n)], "tags": ["B-ORG", "O", "B-LOC", "O"]} for n in range(20)
    ]
    prepare, seen = Headed.prepare, []
    monkeypatch.setattr(Headed, "prepare", lambda self, given: seen.extend(given) or prepare(self, given))
    model, metrics = fit(
        {"path": data, "tune": write(tmp_path / "gold.jsonl", rows)}, "with_experts(lib.methods.auto)"
    )
    assert model.tag("Acme saw Lima today")["tags"] == ["B-ORG", "O", "B-LOC", "O"]
    trusted = sum(example_of(each).is_trusted for each in seen)
    assert (len(seen) - trusted, trusted) == (54, 20)
    assert metrics["validation_against"] == "the annotators' consensus"
    assert "validation_score" not in metrics["phases"]["experts"]


@pytest.mark.parametrize("method", ["crowd", "connet()", "crf_ma"])
def test_the_papers_models_take_scopes_and_trusted_sources(fit, tmp_path, method):
    data = crowd(tmp_path / "crowd.jsonl", 30, people=["PER"], rule=["LOC"], expert=["PER", "LOC"])
    options = {"path": data, "trusted": ["expert"], "abstains": ["rule"], "knows": {"people": ["PER"]}}
    model, metrics = fit(options, method)
    assert model.space.sources == ["people", "rule"] and math.isfinite(metrics["training_loss"])
    assert model.tag(TEXT)["tags"] == ["B-PER", "O", "B-LOC", "O"]


@pytest.mark.parametrize("stock_trainer", [False, True])
@pytest.mark.parametrize(
    ("sources", "message"), [({"ana": ["PER"]}, "source 'ana'"), ({"kim": ["LOC"]}, "tag 'B-LOC'")]
)
def test_a_reused_vocabulary_must_have_every_source_and_tag(fit, tmp_path, sources, message, stock_trainer):
    Vocabulary.from_instances(reader().read(crowd(tmp_path / "old.jsonl", kim=["PER"]))).save_to_files(
        tmp_path / "vocabulary"
    )
    overrides = {
        "vocabulary": {"type": "from_files", "directory": str(tmp_path / "vocabulary")},
        "dataset_reader.token_indexers": {"tokens": {"type": "words"}},
        "model.text_field_embedder.token_embedders": {"tokens": {"embedding_dim": 4}},
    }
    if stock_trainer:
        overrides["trainer"] = {"optimizer": "adam", "num_epochs": 1}
    with pytest.raises(InputError, match=rf"new\.jsonl:\d+: the vocabulary has no {message}"):
        fit(crowd(tmp_path / "new.jsonl", **sources), "decoupled()", overrides)
