"""Samples for the heads: nested spans, one class and several classes, each by three simulated annotators."""

from random import Random
from typing import Any

from allennlp_multisource.datasets.samples.domains import OPINIONS, PRODUCTS
from allennlp_multisource.datasets.samples.english import as_lines, compact_json, sentence

MISTAKES = {"careful": 0.03, "ordinary": 0.12, "hasty": 0.3}
"""How often each annotator gets a label wrong."""
Item = tuple[str, dict[str, Any], Any]
"""A text, each annotator's labels for it, and its true labels."""


def _with_misses(random: Random, truth: list[Any]) -> dict[str, Any]:
    """Return each annotator's labels: the true ones, less those that they miss."""
    return {name: [each for each in truth if random.random() > rate] for name, rate in MISTAKES.items()}


def _nested(random: Random) -> Item:
    """Return a sentence in which a firm's name of several words begins with a place."""
    drawn = sentence(random)
    spans = drawn.spans
    named_after = [span for span in spans if span.label == "ORG" and span.end - span.start > 1]
    spans += [span._replace(end=span.start + 1, label="LOC") for span in named_after]
    truth = [[*drawn.characters(span), span.label] for span in sorted(spans)]
    return drawn.text, _with_misses(random, truth), truth


def _remark(random: Random, product: str, opinion: str) -> str:
    return f"The {random.choice(PRODUCTS[product][0].split())} is {random.choice(OPINIONS[opinion].split())}."


def _review(random: Random) -> Item:
    """Return a review with one class, positive or negative."""
    product, truth = random.choice(list(PRODUCTS)), random.choice(list(OPINIONS))
    (wrong,) = set(OPINIONS) - {truth}
    text = " ".join(_remark(random, product, truth) for _ in range(3))
    given = {name: wrong if random.random() < rate else truth for name, rate in MISTAKES.items()}
    return text, given, truth


def _topics(random: Random) -> Item:
    """Return a message about up to three products, which are its classes."""
    truth = sorted(random.sample(list(PRODUCTS), random.choice((0, 1, 1, 2, 3))))
    remarks = [_remark(random, product, random.choice(list(OPINIONS))) for product in truth]
    text = " ".join([f"Order {random.randrange(10_000)} came today.", *remarks])
    return text, _with_misses(random, truth), truth


def files() -> dict[str, str]:
    """Return, by name, each task's file of the crowd's labels, and its file of gold for other texts."""
    random, found = Random(4), {}
    tasks = [("nested", _nested, "spans"), ("reviews", _review, "label"), ("topics", _topics, "labels")]
    for name, make, key in tasks:
        items = [make(random) for _ in range(400)]
        found[name] = [{"text": text, "annotations": given} for text, given, _ in items[:300]]
        found[f"{name}_gold"] = [{"text": text, key: truth} for text, _, truth in items[300:]]
    return {f"generated/{name}.jsonl": as_lines(map(compact_json, rows)) for name, rows in found.items()}
