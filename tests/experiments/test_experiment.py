import itertools
import json
from statistics import mean, stdev

import numpy as np
import pytest

from allennlp_multisource.cli.main import main
from allennlp_multisource.experiments.significance import paired_p_value

QUICK = ["--overrides", json.dumps({"trainer.num_epochs": 1, "model.encoder.hidden_size": 8})]


def test_seeds_by_domains_in_two_processes_and_nothing_twice(tmp_path, capsys):
    words = [
        "experiment",
        "gum",
        "--rows",
        "CONCAT",
        "ConNet",
        "--seeds",
        "1",
        "2",
        "--domains",
        "bio",
        "news",
    ]
    words += [*QUICK, "-o", str(tmp_path), "--jobs", "2"]
    assert main(words) == 0
    printed = capsys.readouterr().out
    assert (
        "| Method | Seeds | bio | news | Mean | p | Published |" in printed and "generated sample" in printed
    )
    pooled, connet = json.loads((tmp_path / "gum.json").read_text())["rows"]
    by_seed = [
        mean(
            100 * json.loads(path.read_text())["metrics"]["accuracy"]
            for path in tmp_path.glob(f"connet_gum_*_seed{seed}_*/result.json")
        )
        for seed in (1, 2)
    ]
    assert (connet["score"]["mean"], connet["score"]["deviation"]) == pytest.approx(
        (mean(by_seed), stdev(by_seed))
    )
    assert pooled["p"] is None and 0 < connet["p"] <= 1
    assert "bio" not in connet["attention"]["bio"] and sum(
        connet["attention"]["bio"].values()
    ) == pytest.approx(1)
    assert (tmp_path / "gum_attention.png").read_bytes().startswith(b"\x89PNG")

    assert main(words) == 0
    again = capsys.readouterr()
    assert again.out == printed and "8 runs, of which 8 are finished" in again.err


def test_a_simulated_crowd_is_trained_on_and_plotted(tmp_path, small):
    rows = ["Crowd-Cat, r = 1/5, 5 annotators", "ConNet, r = 1/50, 10 annotators"]
    words = ["experiment", "simulated", "--rows", *rows, "--overrides", json.dumps(small("crowd/crowd_cat"))]
    assert main([*words, "-o", str(tmp_path), "--jobs", "1"]) == 0
    (sources,) = tmp_path.glob("awv_*/vocabulary/source_labels.txt")
    assert len(sources.read_text().split()) == 10
    assert (tmp_path / "simulated.png").stat().st_size > 1000


def test_one_failed_run_does_not_stop_the_rest(tmp_path, capsys):
    words = ["experiment", "connet_mds", "connet_btc", "--domains", "f", "--seeds", "1", *QUICK]
    assert main([*words, "-o", str(tmp_path), "--jobs", "1"]) == 1
    printed = capsys.readouterr()
    assert "| connet_btc | 1 |" in printed.out and "Not run: connet_mds" in printed.out
    assert "failed: connet_mds" in printed.err


def test_the_p_value_is_close_to_that_of_all_swaps():
    first = np.array([[2, 2, 2], [1, 2, 1], [3, 3, 3], [0, 1, 1], [2, 2, 3], [1, 1, 1], [2, 2, 2]])
    second = np.array([[1, 2, 2], [1, 1, 1], [1, 3, 3], [0, 0, 1], [1, 3, 3], [1, 1, 1], [0, 1, 2]])

    def gap(swapped):
        one, two = (
            np.where(np.array(swapped)[:, None], *pair).sum(0) for pair in ((second, first), (first, second))
        )
        return abs(2 * one[0] / one[1:].sum() - 2 * two[0] / two[1:].sum())

    gaps = [gap(swapped) for swapped in itertools.product([False, True], repeat=7)]
    exact = np.mean(np.array(gaps) >= gaps[0] - 1e-12)
    assert paired_p_value([first], [second], rounds=10_000) == pytest.approx(exact, abs=0.015)
    assert paired_p_value([first], [first]) == 1
