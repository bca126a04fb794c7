"""One run: train, score, and write `result.json`."""

import json
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Params
from allennlp.common.params import with_overrides
from allennlp.data import DataLoader, DatasetReader

from allennlp_multisource.compat.outputs import remove_run
from allennlp_multisource.data.fields import example_of, examples_in
from allennlp_multisource.data.sampled_loader import as_our_loader
from allennlp_multisource.errors import InputError
from allennlp_multisource.experiments.plan import Run
from allennlp_multisource.files import write_file
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.modules.heads.chain import chain_of
from allennlp_multisource.training.running import train_config


def _score(model: Any, loader: Any) -> dict[str, Any]:
    """Run a model over a loader's records.

    Returns its `metrics`, each record's `counts` of correct, predicted and expected spans for the test of
    significance, and, if a domain is held out, ConNet's mean `attention` on each source.
    """
    counts: list[list[int]] = []
    attention: dict[str, float] = defaultdict(float)
    attends = loader.reader.held_out_domain and chain_of(model) and model.sources.attention
    with torch.no_grad():
        for batch in loader:
            for example, tags in zip(examples_in(batch["metadata"]), model(**batch)["tags"], strict=True):
                scorer = Scorer(example.scheme)
                for expected in example.record.references:
                    scorer.add(tags, expected)
                counts.append(scorer.totals())
            if attends:
                sources, weights = model.sources.attention(*model.encode(**batch))
                for source, weight in zip(sources.tolist(), weights.sum(0).tolist(), strict=True):
                    attention[model.space.sources[source]] += weight / len(loader.instances)
    return {"metrics": model.get_metrics(reset=True), "counts": counts, "attention": attention}


def _loader(config: dict[str, Any], model: Any, split: str) -> Any:
    """Return a loader of the labelled records that a run is scored on: its `test` or its `dev` set."""
    key = {"test": "test_data_path", "dev": "validation_data_path"}[split]
    if key not in config:
        raise InputError(f"The config has no {key} to score on.")
    settings = Params(config).duplicate()
    reader = DatasetReader.from_params(
        settings.get("validation_dataset_reader", None) or settings["dataset_reader"]
    )
    loading = settings.get("validation_data_loader", None) or settings["data_loader"]
    loader = DataLoader.from_params(loading, reader=reader, data_path=config[key])
    loader.index_with(model.vocab)
    loader = as_our_loader(loader, model.vocab)
    loader.set_target_device(model.format_version.device)
    return loader.view([each for each in loader.instances if example_of(each).record.is_labelled])


def execute(run: Run, folder: Path, extra: dict[str, Any], threads: int) -> None:
    """Train a run in `folder`, or resume it, and write its scores to `result.json` there.

    `extra` holds the overrides that depend on where the run takes place, such as the device.
    """
    torch.set_num_threads(threads)
    started = time.perf_counter()
    config = with_overrides(run.config, run.overrides)
    config = with_overrides(config, extra)
    # The test set is read once, below, and not at all when scoring on dev.
    training = {
        key: value for key, value in config.items() if key not in ("test_data_path", "evaluate_on_test")
    }
    try:
        resume = json.loads((folder / "config.json").read_text("utf-8")) == training
    except (FileNotFoundError, ValueError):
        resume = False
    if not resume:
        remove_run(folder)
        (folder / "result.json").unlink(missing_ok=True)
    model: Any = train_config(training, folder, recover=resume)
    seconds = time.perf_counter() - started
    loader = _loader(config, model.eval(), run.split)
    result = _score(model, loader)
    if chain_of(model) and model.tag_bias.any():
        model.tag_bias.zero_()
        result["without_bias"] = _score(model, loader)
    device = model.format_version.device
    result |= {
        "training": json.loads((folder / "metrics.json").read_text("utf-8")),
        "seconds": round(seconds, 1),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU",
    }
    write_file(folder / "result.json", json.dumps(result))
