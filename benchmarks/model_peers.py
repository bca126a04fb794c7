"""What a user would train instead, on the same consensus: python -m benchmarks.model_peers [SET ...]

Classes go to scikit-learn's logistic regression over the tf-idf of words and of runs of characters, flat
spans to spaCy's `ner`, and nested spans to its `spancat`.
spaCy has its default CPU config, and its epoch is chosen on a held-out tenth, as ours is.
"""

import argparse
import logging
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from spacy.cli.init_config import init_config
from spacy.tokens import Doc, Span
from spacy.training import Example

from allennlp_multisource import api
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.documents.record import Record
from allennlp_multisource.experiments.tagger_suite import ROWS, cross_entropy, derived_file
from allennlp_multisource.runtime.schemes import Scheme

SETS = ["polarity", "offensive", "brighter_deu", "noisebench", "oei", "crossner", "genia", "germeval"]
"""Rows of `experiment suite --taggers`, whose files are used."""
EPOCHS, FEWEST_SENTENCES, LONGEST_SPAN = 8, 5000, 8
"""A small corpus gets more epochs, until spaCy has seen so many sentences."""


def _f1(given: list[set[Any]], expected: list[set[Any]]) -> float:
    right = sum(len(one & other) for one, other in zip(given, expected, strict=True))
    return 200 * right / (sum(map(len, given)) + sum(map(len, expected)))


def _labels(record: Record, scheme: Scheme) -> set[Any]:
    labels = record.span_set(scheme)
    return {tuple(span) for span in labels.spans} if labels else set()


def with_scikit_learn(consensus: api.Corpus, gold: api.Corpus, test: str) -> str:
    records = [record for record in consensus.records if record.has_own_labels]
    texts, test_texts = ([record.text for record in each] for each in (records, gold.records))
    classes, expected = ([_labels(one, Scheme.PLAIN) for one in each] for each in (records, gold.records))
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True),
    )
    regression = LogisticRegression(C=3, max_iter=1000)
    if not consensus.task.is_flat:
        columns = MultiLabelBinarizer()
        regression.class_weight = "balanced"  # without which it gives a rare class to hardly any document
        model = make_pipeline(features, OneVsRestClassifier(regression)).fit(
            texts, columns.fit_transform(classes)
        )
        given = [set(map(tuple, each)) for each in columns.inverse_transform(model.predict(test_texts))]
        return f"scikit-learn, micro F1 {_f1(given, expected):.1f}"
    model = make_pipeline(features, regression).fit(texts, [min(each)[2] for each in classes])
    accuracy = 100 * np.mean(model.predict(test_texts) == [min(each)[2] for each in expected])
    chances = [
        {"label": "", "probabilities": dict(zip(model.classes_, row, strict=True))}
        for row in model.predict_proba(test_texts)
    ]
    return f"scikit-learn, accuracy {accuracy:.1f}, cross-entropy {cross_entropy(chances, locate(test))}"


def with_spacy(consensus: api.Corpus, gold: api.Corpus, language: str) -> str:
    spacy.util.fix_random_seed(0)
    component = "ner" if consensus.task.is_flat else "spancat"
    config = init_config(lang=language, pipeline=[component], optimize="efficiency", silent=True)
    if component == "spancat":
        config["components"][component]["suggester"]["sizes"] = list(range(1, LONGEST_SPAN + 1))
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    settings = nlp.config.interpolate()["training"]
    training = spacy.registry.resolve({key: settings[key] for key in ("optimizer", "batcher", "dropout")})

    def example(record: Record) -> Example:
        answer = Doc(nlp.vocab, record.tokens)
        answer.spans["sc"] = spans = [Span(answer, *each) for each in _labels(record, Scheme.BIO)]
        if component == "ner":
            answer.ents = spans
        return Example(Doc(nlp.vocab, record.tokens), answer)

    def score(records: list[Record]) -> float:
        tagged = nlp.pipe((Doc(nlp.vocab, each.tokens) for each in records), batch_size=64)
        given = [
            {(span.start, span.end, span.label_) for span in doc.spans.get("sc", doc.ents)} for doc in tagged
        ]
        return _f1(given, [_labels(each, Scheme.BIO) for each in records])

    records = random.sample(consensus.records, len(consensus.records))
    dev, examples = records[: len(records) // 10], list(map(example, records[len(records) // 10 :]))
    nlp.initialize(lambda: examples, sgd=training["optimizer"])
    best = (-1.0, b"")
    for _ in range(max(EPOCHS, FEWEST_SENTENCES // len(examples))):
        random.shuffle(examples)
        for batch in training["batcher"](examples):
            nlp.update(batch, drop=training["dropout"], sgd=training["optimizer"])
            training["optimizer"].step_schedules()
        best = max(best, (score(dev), nlp.to_bytes()))
    nlp.from_bytes(best[1])
    return f"spaCy's {component}, F1 {score(gold.records):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS, metavar="SET", help=", ".join(SETS))
    logging.disable(logging.WARNING)
    for name in parser.parse_args().sets:
        train, _, language = ROWS[name].model.strip().partition(" --language ")
        test, language = ROWS[name].test, language or "en"
        with tempfile.TemporaryDirectory() as folder:
            corpus, gold = (
                api.read(derived_file(address, Path(folder)), language=language) for address in (train, test)
            )
        consensus, started = api.aggregate(corpus) if corpus.sources else corpus, time.process_time()
        if corpus.task.classifies:
            result = with_scikit_learn(consensus, gold, test)
        else:
            result = with_spacy(consensus, gold, language)
        print(f"{name}: {result}, {time.process_time() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()
