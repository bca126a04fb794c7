"""Our tagger against allennlp-models' `crf_tagger` of the same sizes, on AMTC.

Both train through `allennlp train`'s own function, with batches of 32 of like length and no
validation: once on every annotation, and once on one annotation a sentence. Times are processor
time on one thread, and neither's first epoch counts. Ours runs before the stock tagger and after
it, so that a change in the machine's speed hits both.
"""

import time
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import Any

from allennlp.common import Params
from allennlp.data import DatasetReader, Token
from allennlp.training import TrainerCallback

from allennlp_multisource import api, plugin  # noqa: F401
from allennlp_multisource.data.readers import MultiSourceReader
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.experiments.plan import evaluate_jsonnet, find_config
from allennlp_multisource.training.running import train_config
from benchmarks.common import alternate, import_stock_tagger

TRAIN, DEV, TEST = (f"corpus:conll2003/eng.{part}" for part in ("train", "testa", "testb"))
PREDICTION_BATCH = 128


@TrainerCallback.register("stopwatch")
class Stopwatch(TrainerCallback):
    """Leaves on the model the processor time at the end of each epoch."""

    def on_epoch(self, trainer: Any, *others: Any, **options: Any) -> None:
        vars(trainer.model).setdefault("epoch_ends", []).append(time.process_time())


def stock_config(train: Path) -> dict[str, Any]:
    characters = {
        "type": "character_encoding",
        "embedding": {"embedding_dim": 30, "vocab_namespace": "token_characters"},
        "encoder": {"type": "cnn", "embedding_dim": 30, "num_filters": 50, "ngram_filter_sizes": [3]},
    }
    indexers = {
        "tokens": {"type": "single_id", "lowercase_tokens": True},
        "token_characters": {"type": "characters", "min_padding_length": 3},
    }
    return {
        "dataset_reader": {"type": "conll2003", "token_indexers": indexers},
        "train_data_path": str(train),
        "model": {
            "type": "crf_tagger",
            "label_encoding": "BIO",
            "calculate_span_f1": False,
            "dropout": 0.5,
            "text_field_embedder": {
                "token_embedders": {"tokens": {"embedding_dim": 100}, "token_characters": characters}
            },
            "encoder": {"type": "lstm", "input_size": 150, "hidden_size": 150, "bidirectional": True},
        },
        "data_loader": {"batch_sampler": {"type": "bucket", "batch_size": 32, "sorting_keys": ["tokens"]}},
        "trainer": {
            "optimizer": "adam",
            "num_epochs": 2,
            "callbacks": ["stopwatch"],
            "grad_norm": 5,
            "cuda_device": -1,
            "run_confidence_checks": False,
        },
    }


def our_config(name: str, train: Any) -> dict[str, Any]:
    config = evaluate_jsonnet(find_config(name))
    del config["validation_data_path"], config["test_data_path"]
    phase = config["trainer"]["phases"][0] | {"num_epochs": 3, "callbacks": ["stopwatch"]}
    trainer = {"type": "phased", "phases": [phase], "validation_fraction": 0, "cuda_device": -1}
    return config | {"train_data_path": train, "trainer": trainer}


def write_conll(labellings: Iterable[tuple[Record, Tags]], path: Path) -> Path:
    blocks = (
        "".join(f"{word} _ _ {tag or 'O'}\n" for word, tag in zip(record.tokens or [], tags, strict=True))
        for record, tags in labellings
    )
    path.write_text("\n".join(blocks), "utf-8")
    return path


def _race(ours: dict[str, Any], stock: dict[str, Any], folder: Path) -> tuple[float, float]:
    """Return the seconds of an epoch of each."""
    runs = {"ours": ours, "stock": stock, "again": ours}
    models = [train_config(config, folder / name) for name, config in runs.items()]
    before, theirs, after = ([end - start for start, end in pairwise(each.epoch_ends)] for each in models)
    return mean(before + after), mean(theirs)


def tag_with_stock(stock: Any, sentences: list[list[str]]) -> None:
    reader = DatasetReader.from_params(Params(stock_config(Path())["dataset_reader"]))
    ordered = sorted(sentences, key=len)
    stock.eval()
    for start in range(0, len(ordered), PREDICTION_BATCH):
        batch = ordered[start : start + PREDICTION_BATCH]
        instances = [reader.text_to_instance(list(map(Token, words))) for words in batch]
        for instance in instances:
            reader.apply_token_indexers(instance)
        stock.forward_on_instances(instances)


@cache
def our_tagger(folder: Path) -> Path:
    """Train ConNet on the crowd, briefly, since its speed does not depend on how long it has learned."""
    train_config(our_config("connet_amtc_scratch", crowd_files()), folder / "connet")
    return folder / "connet" / "model.tar.gz"


@cache
def stock_tagger(folder: Path) -> Any:
    """Train the stock tagger, likewise."""
    import_stock_tagger()
    gold = ((each, each.tags or []) for each in api.read(TRAIN).records[:1000])
    return train_config(stock_config(write_conll(gold, folder / "few.conll")), folder / "few_stock")


def crowd_files() -> Any:
    return evaluate_jsonnet(find_config("connet_amtc_scratch"))["train_data_path"]


def sentences_to_tag() -> list[list[str]]:
    return [record.tokens or [] for record in api.read(TEST).records]


def predicting(folder: Path) -> dict[str, float]:
    ours, stock, sentences = api.load(our_tagger(folder)), stock_tagger(folder), sentences_to_tag()
    contenders = {"ours": lambda: ours.tag(sentences), "stock": lambda: tag_with_stock(stock, sentences)}
    seconds = alternate(contenders, rounds=5)
    return {
        "predict_vs_stock": seconds["stock"] / seconds["ours"],
        "predict_seconds": seconds["ours"],
        "stock_predict_seconds": seconds["stock"],
    }


def training(folder: Path) -> dict[str, Any]:
    import_stock_tagger()
    crowd = crowd_files()
    examples = [each for each in MultiSourceReader().read_examples(crowd) if each.has_training_labels]
    annotations = [(each.record, tags) for each in examples for tags in each.answers.values()]
    every = write_conll(annotations, folder / "every.conll")
    first = write_conll(
        ((each.record, next(iter(each.answers.values()))) for each in examples), folder / "first.conll"
    )
    epoch, stock_epoch = _race(our_config("connet_amtc_scratch", crowd), stock_config(every), folder)
    pooled = our_config("connet_amtc_scratch", str(first))
    pooled["model"]["source_model"] = "pooled"
    plain, stock_plain = _race(pooled, stock_config(first), folder / "one_label")
    return {
        "train_vs_stock": stock_epoch / epoch,
        "train_one_label_vs_stock": stock_plain / plain,
        "sentences": len(examples),
        "annotations": len(annotations),
        "one_label_epoch_seconds": plain,
        "stock_one_label_epoch_seconds": stock_plain,
        "epoch_seconds": epoch,
        "stock_epoch_seconds": stock_epoch,
    }
