"""Exported taggers, with --int8, against their archives and their peers on CoNLL's test set.

Times are processor time on one thread. They do not depend on how long a model has learned, so each is
trained briefly. Run as a program, this gives the F1 of spaCy's `ner` trained in full on our consensus:

    python -m benchmarks.exported
"""

import os
import random
import resource
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import spacy
from spacy.cli.init_config import init_config
from spacy.tokens import Doc
from spacy.training import Example

from allennlp_multisource import api, plugin  # noqa: F401
from allennlp_multisource.data.readers import AggregatedReader
from allennlp_multisource.documents.record import Record
from allennlp_multisource.experiments.plan import evaluate_jsonnet, find_config
from allennlp_multisource.export.exporting import export
from allennlp_multisource.files import OutputFolder
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan
from allennlp_multisource.training.running import train_config
from benchmarks.common import alternate
from benchmarks.tagging import (
    DEV,
    TEST,
    TRAIN,
    crowd_files,
    our_config,
    our_tagger,
    sentences_to_tag,
    stock_tagger,
    tag_with_stock,
)

TRANSFORMER_SENTENCES = 250


class SpacyNer:
    """What `spacy init config --pipeline ner --optimize efficiency` sets up, optimiser included."""

    def __init__(self, records: Sequence[Record]) -> None:
        spacy.util.fix_random_seed(0)
        config = init_config(lang="en", pipeline=["ner"], optimize="efficiency", silent=True)
        self.nlp = spacy.util.load_model_from_config(config, auto_fill=True)
        training = self.nlp.config.interpolate()["training"]
        self.training = spacy.registry.resolve(
            {key: training[key] for key in ("optimizer", "batcher", "dropout")}
        )
        self.examples = [Example(self._doc(each), self._doc(each, each.tags)) for each in records]
        self.nlp.initialize(lambda: self.examples, sgd=self.training["optimizer"])

    def _doc(self, record: Record, tags: Any = None) -> Doc:
        return Doc(self.nlp.vocab, words=record.tokens, ents=tags)

    def train_epoch(self) -> None:
        random.shuffle(self.examples)
        for batch in self.training["batcher"](self.examples):
            self.nlp.update(batch, drop=self.training["dropout"], sgd=self.training["optimizer"])
            self.training["optimizer"].step_schedules()

    def f1(self, records: Sequence[Record]) -> float:
        scorer = Scorer(Scheme.BIO)
        for record, document in zip(records, self.nlp.pipe(map(self._doc, records)), strict=True):
            spans = [TokenSpan(each.start, each.end, each.label_) for each in document.ents]
            scorer.add(Scheme.BIO.tags(spans, len(document)), record.tags or [])
        return 100 * scorer.headline


@cache
def _exported(archive: Path) -> Path:
    folder = archive.parent.with_name(f"{archive.parent.name}_exported")
    export(archive, OutputFolder(folder, "export"), "tagger_to_time", int8=True)
    return folder


def _command_seconds(model: Path) -> float:
    command = [sys.executable, "-m", "allennlp_multisource", "tag", str(model)]
    one_thread = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        command, input=b"Kaia Torson joined Elford Bank.", env=one_thread, capture_output=True, check=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def against_stock(folder: Path) -> dict[str, float]:
    ours, stock = api.load(_exported(our_tagger(folder)), threads=1), stock_tagger(folder)
    sentences = sentences_to_tag()
    contenders = {"ours": lambda: ours.tag(sentences), "stock": lambda: tag_with_stock(stock, sentences)}
    seconds = alternate(contenders, rounds=5)
    return {
        "exported_vs_stock": seconds["stock"] / seconds["ours"],
        "exported_seconds": seconds["ours"],
        "exported_stock_seconds": seconds["stock"],
    }


def against_spacy(folder: Path) -> dict[str, float]:
    ours, peer = api.load(_exported(our_tagger(folder)), threads=1), SpacyNer(api.read(TRAIN).records[:1000])
    peer.train_epoch()
    texts = list(map(" ".join, sentences_to_tag()))
    seconds = alternate({"ours": lambda: ours.tag(texts), "spacy": lambda: list(peer.nlp.pipe(texts))}, 3)
    return {
        "exported_vs_spacy": seconds["spacy"] / seconds["ours"],
        "exported_text_seconds": seconds["ours"],
        "spacy_text_seconds": seconds["spacy"],
    }


def starting(folder: Path) -> dict[str, float]:
    """The whole command `tag` on one sentence."""
    archive = our_tagger(folder)
    rounds = [(_command_seconds(_exported(archive)), _command_seconds(archive)) for _ in range(3)]
    start, archive_start = map(median, zip(*rounds, strict=True))
    return {
        "exported_start_vs_archive": archive_start / start,
        "exported_start_seconds": start,
        "archive_start_seconds": archive_start,
    }


def frozen_transformer(folder: Path) -> dict[str, float]:
    config, sentences = our_config("connet_amtc_bert", crowd_files()), sentences_to_tag()
    config["dataset_reader"]["max_instances"] = 32
    config["model"]["text_field_embedder"]["token_embedders"]["tokens"] |= {"disk_mb": 0}
    train_config(config, folder / "bert")
    archive = folder / "bert" / "model.tar.gz"
    theirs, ours = api.load(archive), api.load(_exported(archive), threads=1)
    chosen = sentences[:: -(-len(sentences) // TRANSFORMER_SENTENCES)]
    seconds = alternate({"ours": lambda: ours.tag(chosen), "archive": lambda: theirs.tag(chosen)}, rounds=2)
    return {
        "exported_transformer_vs_archive": seconds["archive"] / seconds["ours"],
        "exported_transformer_seconds": seconds["ours"],
        "archive_transformer_seconds": seconds["archive"],
    }


def main(epochs: int = 12) -> None:
    """The epoch is chosen on the gold dev set, as `fast_amtc`'s is."""
    crowd = evaluate_jsonnet(find_config("fast_amtc"))["train_data_path"]
    peer = SpacyNer([each.record for each in AggregatedReader("auto").read_examples(crowd)])
    dev, test, best = api.read(DEV).records, api.read(TEST).records, (-1.0, b"")
    for epoch in range(1, epochs + 1):
        peer.train_epoch()
        best = max(best, (score := peer.f1(dev), peer.nlp.to_bytes()))
        print(f"epoch {epoch}: dev F1 {score:.2f}", flush=True)
    peer.nlp.from_bytes(best[1])
    print(f"spaCy {spacy.__version__}: dev F1 {best[0]:.2f}, test F1 {peer.f1(test):.2f}")


if __name__ == "__main__":
    main()
