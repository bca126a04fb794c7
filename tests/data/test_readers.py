from collections import Counter

import pytest
import torch
from allennlp.common import Params
from allennlp.data import Batch, DatasetReader, Vocabulary

from allennlp_multisource import plugin  # noqa: F401
from allennlp_multisource.data.example import LabelSpace, names_in
from allennlp_multisource.data.fields import collate, examples_in
from allennlp_multisource.data.label_batch import label_batch
from allennlp_multisource.errors import InputError
from allennlp_multisource.experiments.plan import evaluate_jsonnet, find_config

CROWD = "Mira B-PER ? B-ORG\nleft O ? ?\n\nOslo ? B-LOC B-LOC\n"


def reader(**options):
    return DatasetReader.from_params(Params({"type": "multisource", **options}))


def examples_of(config, key):
    config = evaluate_jsonnet(find_config(config))
    return DatasetReader.from_params(Params(config["dataset_reader"])).read_examples(config[key])


@pytest.mark.parametrize("indexer", ["words", "single_id"])
def test_a_batch_holds_the_pairs_that_exist(tmp_path, indexer):
    (tmp_path / "crowd.conll").write_text(CROWD)
    own = reader(type="multi_annotator_conll", token_indexers={"tokens": {"type": indexer}})
    batch = Batch(own.read(tmp_path / "crowd.conll"))
    vocab = Vocabulary.from_instances(batch)
    batch.index_instances(vocab)
    tags, sources = [*names_in(vocab, "labels"), None], names_in(vocab, "source_labels")
    for tensors in (batch.as_tensor_dict(), collate(batch.instances)):
        assert torch.equal(tensors["tokens"]["tokens"]["tokens"], torch.tensor([[2, 3], [4, 0]]))
        labels = label_batch(examples_in(tensors["metadata"]), LabelSpace.of(vocab), "cpu")
        found = [
            (row, sources[source], [tags[tag] for tag in given])
            for row, source, given in zip(*(each.tolist() for each in labels), strict=True)
        ]
        assert found == [
            (0, "1", ["B-PER", "O"]),
            (0, "3", ["B-ORG", None]),
            (1, "2", ["B-LOC", None]),
            (1, "3", ["B-LOC", None]),
        ]


def test_gold_tags_beside_annotations_are_not_learned_from(tmp_path):
    (tmp_path / "both.jsonl").write_text(
        '{"tokens": ["a"], "tags": ["B-GOLD"], "annotations": {"kim": ["B-X"]}}\n'
    )
    vocab = Vocabulary.from_instances(reader().read(tmp_path / "both.jsonl"))
    assert names_in(vocab, "labels") == ["O", "B-X", "I-X"]


def test_overlap_is_dropped_from_the_training_set_alone():
    assert len(examples_of("connet_amtc", "train_data_path")) == 697
    assert len(examples_of("connet_amtc", "validation_data_path")) == 150


def test_the_real_amtc_has_the_known_size(real_data, monkeypatch):
    monkeypatch.setenv("MULTISOURCE_DATA", str(real_data))
    records = [each.record for each in examples_of("connet_amtc", "train_data_path")]
    sizes = len(records), sum(each.length for each in records), sum(len(each.annotations) for each in records)
    assert sizes == (5752, 78783, 26913)
    assert len(examples_of("connet_amtc", "test_data_path")) == 3453


def test_the_splits_of_broad_twitter_are_disjoint_and_keep_the_target_apart():
    train, dev, test = (
        examples_of("connet_btc", f"{name}_data_path") for name in ("train", "validation", "test")
    )
    assert Counter(each.record.domain for each in train) == dict.fromkeys("abefgh", 49)
    assert Counter(each.record.domain for each in dev) == dict.fromkeys("abegh", 7)
    assert Counter(each.record.domain for each in test) == {"f": 14}
    origins = [each.record.origin for each in train + dev + test]
    assert len(set(origins)) == len(origins)
    assert all(each.has_training_labels == (each.record.domain != "f") for each in train + test)


def test_the_aggregated_reader_gives_one_labelling(tmp_path):
    (tmp_path / "crowd.conll").write_text("Mira B-PER B-PER B-ORG\nleft O O O\n")
    (example,) = reader(type="aggregated", method="mvt").read_examples(tmp_path / "crowd.conll")
    assert example.sources == [None] and example.answers == {None: ["B-PER", "O"]}


def test_a_changed_file_is_read_again(tmp_path):
    for word in ("Oslo", "Bergen"):
        (tmp_path / "one.conll").write_text(f"{word} B-LOC\n")
        assert reader().read_examples(tmp_path / "one.conll")[0].record.tokens == [word]


@pytest.mark.parametrize(
    ("data_path", "message"),
    [
        ({"path": "corpus:btc", "held_out": "only"}, "one of: a, b, e, f, g, h"),
        ({"path": "corpus:btc", "splt": [0, 1]}, "Unknown data option 'splt'"),
        ({"path": "corpus:btc", "split": [0.7, 0.2]}, "two rising fractions"),
        ([{"path": "corpus:btc"}, {"path": "corpus:mds"}], "different kinds of label"),
    ],
)
def test_mistakes_in_a_data_path_are_named(data_path, message):
    with pytest.raises(InputError, match=message):
        reader(held_out_domain="z").read_examples(data_path)
