"""Replay `select` on the AMT crowd, beside a random choice: python -m benchmarks.selection [-o PLOT.png]

Both start from the same random 5% of the tokens. In each round the crowd's labels of the chosen sentences
are revealed, and a small tagger is trained afresh on their default consensus for a fixed number of epochs.
No gold label takes part in choosing or training. It needs the corpora `amt` and `conll2003`.
"""

import argparse
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from allennlp_multisource import api
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.selection import without_overlap
from allennlp_multisource.datasets.locate import locate, sampled_corpus
from allennlp_multisource.documents.record import Record
from allennlp_multisource.labelling.selecting import worth_labelling
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.predictors.base import PluginPredictor
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.training.running import train_config

PERCENTS = {"select": (5, 10, 15, 20, 25, 30, 40), "random": (5, 10, 20, 30, 40)}
SPLITS = {"dev": "eng.testa", "test": "eng.testb"}
Curves = dict[str, dict[int, list[float]]]
"""By way of choosing and percentage of the tokens: each seed's F1."""


def config(data: Path, seed: int) -> dict[str, Any]:
    embedders = {
        "tokens": {"type": "word_embedding", "embedding_dim": 50, "word_dropout": 0.25},
        "token_characters": {"type": "character_cnn", "embedding_dim": 20, "num_filters": 40, "width": 3},
    }
    indexers = {"tokens": {"type": "words"}, "token_characters": {"type": "word_characters"}}
    phase = {
        "name": "training",
        "optimizer": {"type": "fused_adam", "lr": 0.01},
        "grad_norm": 5,
        "moving_average": {"type": "strided", "decay": 0.98},
        "num_epochs": 12,
    }
    return {
        **dict.fromkeys(("random_seed", "numpy_seed", "pytorch_seed"), seed + 1),
        "dataset_reader": {"type": "multisource", "token_indexers": indexers},
        "train_data_path": str(data),
        "model": {
            "type": "connet",
            "text_field_embedder": {"token_embedders": embedders},
            "encoder": {"type": "bilstm", "hidden_size": 64},
            "source_model": {"type": "pooled"},
            "dropout": 0.4,
        },
        "data_loader": {"type": "length_batches", "batch_size": 32},
        "trainer": {"type": "phased", "validation_fraction": 0, "phases": [phase]},
    }


def train(revealed: list[Record], seed: int) -> PluginPredictor:
    with tempfile.TemporaryDirectory() as name:
        data, run = Path(name) / "consensus.jsonl", Path(name) / "run"
        api.write(api.aggregate(Corpus(revealed, Scheme.BIO)), data)
        train_config(config(data, seed), run)
        return api.load(run)


def f1(tagger: PluginPredictor, gold: Sequence[Record]) -> float:
    scorer = Scorer(Scheme.BIO)
    for record, prediction in zip(gold, tagger.tag_records(gold), strict=True):
        scorer.add(prediction["tags"], record.tags or [])
    return 100 * scorer.score().f1


def within(records: Iterable[Record], tokens: float) -> Iterator[Record]:
    for record in records:
        if (tokens := tokens - record.length) < 0:
            return
        yield record


def replay(crowd: dict[str, Record], gold: Sequence[Record], seed: int, curves: Curves) -> None:
    pool = [record.without_labels() for record in crowd.values()]
    shuffled = [pool[index] for index in np.random.default_rng(seed).permutation(len(pool))]
    total = sum(record.length for record in pool)
    for way, percents in PERCENTS.items():
        chosen: list[Record] = []
        order: Iterable[Record] = shuffled
        for percent in percents:
            chosen += within(order, total * percent / 100 - sum(record.length for record in chosen))
            tagger = train([crowd[record.origin] for record in chosen], seed)
            curves[way][percent].append(score := f1(tagger, gold))
            row = {"seed": seed, "way": way, "percent": percent, "sentences": len(chosen), "f1": score}
            print(json.dumps(row), flush=True)
            order = worth_labelling(pool, tagger, chosen) if way == "select" else shuffled[len(chosen) :]


def plot(curves: Curves, tokens: int) -> Figure:
    figure = Figure(figsize=(5.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for marker, (way, points) in zip("os", curves.items(), strict=True):
        scores = np.array(list(points.values()))  # (rounds, seeds)
        axes.plot(list(points), scores.mean(1), marker=marker, label=way)
        axes.fill_between(list(points), scores.min(1), scores.max(1), alpha=0.2)
    axes.axhline(np.mean(curves["random"][40]), color="grey", linestyle=":", label="random at 40%")
    axes.set(xlabel=f"Tokens labelled, in % of {tokens:,}", ylabel="F1: mean and range over seeds")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", default="selection.png", metavar="PLOT")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--split", choices=SPLITS, default="test", help="of CoNLL-2003, to score on")
    arguments = parser.parse_args()
    files = [locate(f"corpus:{name}") for name in ("amt/answers.txt", "conll2003")]
    if any(map(sampled_corpus, files)):
        parser.error("run `allennlp-multisource download` for amt and conll2003 first")
    gold = {split: api.read(files[1] / name).records for split, name in SPLITS.items()}
    records = without_overlap(api.read(files[0]).records, [*gold["dev"], *gold["test"]])
    curves: Curves = {way: {percent: [] for percent in percents} for way, percents in PERCENTS.items()}
    for seed in range(arguments.seeds):
        replay({record.origin: record for record in records}, gold[arguments.split], seed, curves)
    for way, points in curves.items():
        print(way, *(f"{percent}%: {np.mean(scores):.1f}" for percent, scores in points.items()), sep="  ")
    plot(curves, sum(record.length for record in records)).savefig(arguments.output, dpi=90)


if __name__ == "__main__":
    main()
