"""The default model against Hugging Face's own way to fine-tune and to serve the same transformer.

Both learn from the same sentences of CoNLL-2003 for the same epochs, and are scored on its dev set. The
`Trainer` is set up as in the token classification example of `transformers`: batches of 8, padded to the
longest, a rate of 5e-5, and a label on each word's first piece. Times are processor time on one thread, and
include loading the model and tokenising.
"""

import random
import time
from pathlib import Path
from typing import Any

from allennlp_multisource import api, plugin  # noqa: F401
from allennlp_multisource.documents.record import Record
from allennlp_multisource.experiments.plan import evaluate_jsonnet
from allennlp_multisource.export.exporting import export
from allennlp_multisource.files import OutputFolder
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.project import Choices, config_for, write_project
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.training.running import train_config
from benchmarks.common import alternate

TRAINING_SENTENCES, SCORED_SENTENCES, SERVED_SENTENCES, EPOCHS = 800, 1000, 256, 3
FEW_SENTENCES = 48
BATCH_SIZES = (1, 8, 32)
IGNORED = -100


def _sample(address: str, size: int) -> list[Record]:
    records = api.read(address).records
    return random.Random(0).sample(records, min(size, len(records)))


def _f1(predicted: list[list[str]], gold: list[Record]) -> float:
    scorer = Scorer(Scheme.BIO)
    for tags, record in zip(predicted, gold, strict=True):
        scorer.add(tags, record.tags or [])
    return 100 * scorer.headline


def _default_config(records: list[Record], folder: Path) -> dict[str, Any]:
    """What `init` writes, with the peer's number of epochs and, as it has, no dev set."""
    api.write(api.Corpus(records, Scheme.BIO), path := folder / "tuning.jsonl")
    write_project(folder / "project", config_for(api.read(path), Choices([path], api.ReadOptions())))
    config = evaluate_jsonnet(folder / "project" / "config.jsonnet")
    phase = config["trainer"]["phases"][0] | {"num_epochs": EPOCHS}
    trainer = {"type": "phased", "phases": [phase], "validation_fraction": 0, "cuda_device": -1}
    return config | {"train_data_path": str(path), "trainer": trainer}


class Peer:
    """The same transformer, fine-tuned by `Trainer`."""

    def __init__(self, name: str, records: list[Record], folder: Path) -> None:
        import transformers

        transformers.set_seed(0)
        self.tags = sorted({tag for record in records for tag in record.tags or []})
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True)
        self.model = transformers.AutoModelForTokenClassification.from_pretrained(
            name, id2label=dict(enumerate(self.tags))
        )
        settings = {"save_strategy": "no", "report_to": "none", "disable_tqdm": True, "use_cpu": True}
        self.trainer = transformers.Trainer(
            self.model,
            transformers.TrainingArguments(str(folder), num_train_epochs=EPOCHS, **settings),
            transformers.DataCollatorForTokenClassification(self.tokenizer),
            list(map(self._encoded, records)),
        )
        self.trainer.train()

    def _encoded(self, record: Record) -> dict[str, Any]:
        pieces = self.tokenizer(record.tokens, is_split_into_words=True, truncation=True)
        words, tags = pieces.word_ids(), record.tags or []
        labels = [
            IGNORED if word in (None, before) else self.tags.index(tags[word])
            for before, word in zip([None, *words], words, strict=False)
        ]
        return {**pieces, "labels": labels}

    def tag(self, records: list[Record]) -> list[list[str]]:
        scores, labels, _ = self.trainer.predict(list(map(self._encoded, records)))
        rows = zip(scores.argmax(2), labels != IGNORED, strict=True)
        return [[self.tags[tag] for tag in row[is_first]] for row, is_first in rows]


def _train_both(sentences: int, folder: Path) -> tuple[Peer, float, float]:
    """Train ours in `folder`, export it, and train the peer. Returns the peer, our seconds, and its."""
    folder.mkdir()
    training = _sample("corpus:conll2003/eng.train", sentences)
    config = _default_config(training, folder)
    name = config["model"]["text_field_embedder"]["token_embedders"]["tokens"]["model_name"]
    started = time.process_time()
    train_config(config, folder / "tuned")
    between = time.process_time()
    peer = Peer(name, training, folder / "trainer")
    ended = time.process_time()
    export(folder / "tuned", OutputFolder(folder / "served", "export"), "tagger_to_time", int8=True)
    return peer, between - started, ended - between


def tuning(folder: Path) -> dict[str, float]:
    peer, ours_seconds, peer_seconds = _train_both(TRAINING_SENTENCES, folder := folder / "tuning")
    dev = _sample("corpus:conll2003/eng.testa", SCORED_SENTENCES)
    archive, light = api.load(folder / "tuned"), api.load(folder / "served", threads=1)
    return {
        "tune_vs_trainer": peer_seconds / ours_seconds,
        "tune_seconds": ours_seconds,
        "trainer_seconds": peer_seconds,
        "tune_f1": _f1([each["tags"] for each in archive.tag_records(dev)], dev),
        "tune_exported_f1": _f1([each["tags"] for each in light.tag_records(dev)], dev),
        "trainer_f1": _f1(peer.tag(dev), dev),
    }


def serving(folder: Path) -> dict[str, float]:
    """Both learn from few sentences, but enough that the pipeline does not find an entity at every word."""
    from transformers import pipeline

    peer, *_ = _train_both(FEW_SENTENCES, folder := folder / "serving")
    light = api.load(folder / "served", threads=1)
    served = pipeline("ner", peer.model, tokenizer=peer.tokenizer, aggregation_strategy="simple", device=-1)
    dev = _sample("corpus:conll2003/eng.testa", SCORED_SENTENCES)
    texts = [" ".join(record.tokens or []) for record in dev[:SERVED_SENTENCES]]
    contenders = {str(size): lambda size=size: served(texts, batch_size=size) for size in BATCH_SIZES}
    seconds = alternate({"ours": lambda: light.tag(texts), **contenders}, rounds=1)
    exported_seconds, best_size = seconds.pop("ours"), min(seconds, key=seconds.__getitem__)
    return {
        "exported_vs_pipeline": seconds[best_size] / exported_seconds,
        "exported_default_seconds": exported_seconds,
        "pipeline_seconds": seconds[best_size],
        "pipeline_batch_size": int(best_size),
    }
