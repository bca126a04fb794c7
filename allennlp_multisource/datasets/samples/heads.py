"""Samples for the heads: nested spans, one class and several classes, each by three simulated annotators."""

import json
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

from allennlp_multisource.datasets.samples.domains import OPINIONS, PRODUCTS
from allennlp_multisource.datasets.samples.english import sentence
from allennlp_multisource.files import atomic_write

MISTAKES = {"careful": 0.03, "ordinary": 0.12, "hasty": 0.3}
"""How often each annotator gets a label wrong."""
Line = dict[str, Any]


def _nested(random: Random) -> tuple[Line, Line]:
    """A sentence with its sources' labels, and with its true ones. A firm may be named after a place."""
    words, _, spans = sentence(random)
    named_after = [span for span in spans if span.label == "ORG" and span.end - span.start > 1]
    spans += [span._replace(end=span.start + 1, label="LOC") for span in named_after]
    starts = [0, *accumulate(len(word) + 1 for word in words)]
    truth = [[starts[start], starts[end] - 1, label] for start, end, label in sorted(spans)]
    given = {name: [span for span in truth if random.random() > rate] for name, rate in MISTAKES.items()}
    return {"text": " ".join(words), "annotations": given}, {"text": " ".join(words), "spans": truth}


def _remark(random: Random, product: str, opinion: str) -> str:
    return f"The {random.choice(PRODUCTS[product][0].split())} is {random.choice(OPINIONS[opinion].split())}."


def _review(random: Random) -> tuple[Line, Line]:
    product, truth = random.choice(list(PRODUCTS)), random.choice(list(OPINIONS))
    (wrong,) = set(OPINIONS) - {truth}
    text = " ".join(_remark(random, product, truth) for _ in range(3))
    given = {name: wrong if random.random() < rate else truth for name, rate in MISTAKES.items()}
    return {"text": text, "annotations": given}, {"text": text, "label": truth}


def _topics(random: Random) -> tuple[Line, Line]:
    truth = sorted(random.sample(list(PRODUCTS), random.choice((0, 1, 1, 2, 3))))
    remarks = [_remark(random, product, random.choice(list(OPINIONS))) for product in truth]
    text = " ".join([f"Order {random.randrange(10_000)} came today.", *remarks])
    given = {name: [each for each in truth if random.random() > rate] for name, rate in MISTAKES.items()}
    return {"text": text, "annotations": given}, {"text": text, "labels": truth}


def write(folder: Path) -> None:
    random = Random(4)
    makers: dict[str, Callable[[Random], tuple[Line, Line]]] = {
        "nested": _nested,
        "reviews": _review,
        "topics": _topics,
    }
    for name, make in makers.items():
        crowd, gold = [make(random)[0] for _ in range(300)], [make(random)[1] for _ in range(100)]
        for file, lines in ((f"{name}.jsonl", crowd), (f"{name}_gold.jsonl", gold)):
            with atomic_write(folder / "generated" / file) as stream:
                stream.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
