"""Scoring any model's predictions on one of the suite's test files."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.files.decoding import stream_lines
from allennlp_multisource.corpus.predicted import labels_of
from allennlp_multisource.metrics.spans import Scorer, against_gold
from allennlp_multisource.runtime.results import Prediction


def score_of(predictions: Sequence[Prediction], gold: Corpus, measure: str = "exact") -> float:
    """Micro F1 by one of the scorer's measures. With one class a document, that is the `accuracy`."""
    scorer = Scorer(gold.scheme)
    found = [labels_of(prediction, gold.scheme) for prediction in predictions]
    for given, expected in against_gold(found, gold.records, gold.scheme):
        scorer.add_sets(given, expected)
    return scorer.score(measure="exact" if measure == "accuracy" else measure).f1


def cross_entropy(predictions: Sequence[Prediction], test: Path) -> Optional[float]:
    """The mean cross-entropy of a classifier against each line's `shares`, if the file has those."""
    if "label" not in predictions[0]:
        return None
    shares = [json.loads(line).get("shares") for line in stream_lines(test)]
    if not all(shares):
        return None
    return mean(
        -sum(share * math.log(max(prediction["probabilities"][name], 1e-12)) for name, share in own.items())
        for prediction, own in zip(predictions, shares, strict=True)
    )
