"""Our patches change what AllenNLP needs, and nothing else in the program that imports us."""

import subprocess
import sys

import pytest
import torch
from allennlp.commands.train import TrainModel
from allennlp.training.optimizers import HuggingfaceAdamWOptimizer

from allennlp_multisource.compat.weights import load_weights
from tests.conftest import ROOT


def test_thinc_keeps_torch_after_an_export_is_loaded():
    export = next(
        file.parent
        for file in sorted(ROOT.glob("fixtures/exports/**/export.json"))
        if '"tagger"' in file.read_text()
    )
    program = f"""
from allennlp_multisource import api
api.load({str(export)!r}).tag("Ada left")
from thinc.util import has_torch
assert has_torch
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_users_safe_globals_stay(tmp_path):
    import numpy as np

    if not hasattr(torch.serialization, "safe_globals"):
        pytest.skip("this torch has no list of safe globals")
    torch.save({"a": 1}, tmp_path / "weights.th")
    with torch.serialization.safe_globals([np.dtype]):
        load_weights(tmp_path / "weights.th")
        assert np.dtype in torch.serialization.get_safe_globals()


def test_a_subclass_of_train_model_gets_its_own_class():
    class Own(TrainModel):
        pass

    assert Own.from_params.__self__ is Own


def test_adamw_takes_its_learning_rate_by_position():
    optimizer = HuggingfaceAdamWOptimizer([("weight", torch.nn.Parameter(torch.zeros(1)))], None, 0.5)
    assert optimizer.param_groups[0]["lr"] == 0.5
