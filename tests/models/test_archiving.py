import json
import shutil
import tarfile
import zlib

import pytest
import torch
from transformers import AutoModel

from allennlp_multisource import api
from allennlp_multisource.data import word_pieces
from allennlp_multisource.data.fields import example_of
from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.errors import InputError
from allennlp_multisource.models.archives import load_archive, with_run_config
from allennlp_multisource.modules.embedders import pretrained

NAMES = [f"{name}@example.org" for name in ("kim", "lee", "ana", "max", "bo", "cy")]


@pytest.mark.parametrize("last_phase", [{"type": "vote", "vote": {"method": "weighted"}}, {"name": "again"}])
def test_an_archive_holds_no_address_and_no_folder_and_still_knows_its_sources(train, tmp_path, last_phase):
    data = {"path": shutil.copy(SAMPLES / "amt/answers.txt", tmp_path), "columns": ["token", *NAMES]}
    overrides = {"train_data_path": data | {"exclude": NAMES[-1:]}, "trainer.phases.1": last_phase}
    overrides |= {"trainer.num_epochs": 1, "model.encoder.hidden_size": 8, "dataset_reader.max_instances": 80}
    run = train("connet_amt", overrides)
    with tarfile.open(run / "model.tar.gz") as archive:
        content = b"".join(archive.extractfile(each).read() for each in archive if each.isfile())
    loaded = load_archive(run)
    content += zlib.decompress(loaded.model.vote.get_extra_state().numpy().tobytes())
    assert b"@example.org" not in content and str(tmp_path).encode() not in content

    assert api.load(run).tag("Kason left", domain=NAMES[0])["words"] == ["Kason", "left"]
    (instance, *_) = loaded.dataset_reader.read(data | {"exclude": NAMES[-1:]})
    assert min(map(loaded.model.space.source_id, example_of(instance).sources)) >= 0
    assert with_run_config(loaded, run).config["train_data_path"]["path"] == data["path"]


def test_a_frozen_transformer_whose_weights_changed_is_refused(train, small, tiny_transformer, tmp_path):
    base = str(shutil.copytree(tiny_transformer, tmp_path / "base"))
    name = "model.text_field_embedder.token_embedders.tokens.model_name"
    run = train("crowd/concat", small("crowd/concat") | {name: base, "dataset_reader.max_instances": 30})
    assert api.load(run).tag("Kason left")
    changed = AutoModel.from_pretrained(base)
    torch.nn.init.normal_(changed.encoder.layer[0].output.dense.weight)
    changed.save_pretrained(base)
    with pytest.raises(InputError, match="no longer the transformer"):
        api.load(run)


class Hub:
    """Stands in for a class of `transformers`, and answers with what it was asked for."""

    @staticmethod
    def from_pretrained(name, revision, **options):
        if name == "absent":
            raise OSError("We couldn't connect.\nCheck your connection.")
        return type("Config", (), {"_commit_hash": "abc123", "asked": json.dumps([name, revision])})


def test_a_name_on_the_hub_is_pinned_to_its_revision_and_loaded_at_it(monkeypatch, tmp_path):
    monkeypatch.setattr(pretrained, "load_config", lambda name: word_pieces.from_pretrained(Hub, name))
    assert pretrained.pinned("org/model") == "org/model@abc123"
    assert pretrained.load_config("org/model@abc123").asked == '["org/model", "abc123"]'
    assert pretrained.pinned(str(tmp_path)) == str(tmp_path)


def test_without_a_network_the_error_names_the_way_to_do_without():
    with pytest.raises(InputError, match=r"absent cannot be loaded \(We couldn't connect\).*--fast"):
        word_pieces.from_pretrained(Hub, "absent")
