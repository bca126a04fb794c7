import itertools
import json
import shutil

import pytest
import torch

from allennlp_multisource import api
from allennlp_multisource.datasets.shipped import config_folder
from allennlp_multisource.experiments.plan import Experiment, evaluate_jsonnet, shipped_tables
from allennlp_multisource.training.epochs import EpochTrainer

CONFIGS = sorted(
    str(path.relative_to(config_folder()).with_suffix("")) for path in config_folder().rglob("*.jsonnet")
)


@pytest.fixture
def losses(monkeypatch):
    """For each phase of gradient descent, the loss on a few of its batches before it and after it."""
    found, run = [], EpochTrainer.run

    def measured(trainer, *arguments, **options):
        batches = list(itertools.islice(trainer.data_loader, 3))

        @torch.no_grad()
        def loss():
            total = sum(trainer.model.eval()(**batch)["loss"].item() for batch in batches)
            trainer.model.get_metrics(reset=True)
            return total

        before, metrics = loss(), run(trainer, *arguments, **options)
        found.append((before, loss()))
        return metrics

    monkeypatch.setattr(EpochTrainer, "run", measured)
    return found


@pytest.mark.parametrize("config", CONFIGS)
def test_every_shipped_config_learns_from_its_sample_and_predicts(train, small, losses, config):
    overrides = small(config) | {"evaluate_on_test": True}
    settings = evaluate_jsonnet(config_folder() / f"{config}.jsonnet")
    if settings["model"]["type"] == "connet" and "hidden_size" in settings["model"]["encoder"]:
        overrides |= {"model.encoder.hidden_size": 8}
    if "amt/" in json.dumps(settings["train_data_path"]):
        overrides |= {"dataset_reader.max_instances": 100}
    folder = train(config, overrides)
    metrics = json.loads((folder / "metrics.json").read_text())
    assert metrics["sample_data"] is True
    if losses:
        assert losses[0][1] < 0.999 * losses[0][0], "the first phase learned nothing"
    else:  # a linear model is fitted without epochs
        assert metrics["test_score"] > 0.8
    assert all(after < 1.02 * before for before, after in losses), "a phase made the model worse"
    assert all(metrics["phases"].values()), "a phase was skipped"
    output = api.load(folder).tag("Kason left 医生")
    assert "probabilities" in output or "".join(output["words"]) == "Kasonleft医生"


@pytest.mark.parametrize("table", shipped_tables())
def test_every_shipped_table_names_configs_that_exist(table):
    plan = Experiment.load([table])
    assert len({run.key for run in plan.runs()}) >= len(plan.rows) == len({row.name for row in plan.rows})


@pytest.mark.parametrize("config", ["connet_amtc", "amttl_pku_forum", "amttl_entities"])
def test_the_papers_configs_stand_alone(config, tmp_path):
    shipped = config_folder() / f"{config}.jsonnet"
    assert evaluate_jsonnet(shutil.copy(shipped, tmp_path)) == evaluate_jsonnet(shipped)
