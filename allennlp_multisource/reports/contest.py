"""Every aggregator's score against gold labels, with intervals, for the terminal."""

from collections.abc import Sequence
from typing import Optional

from numpy import ndarray

from allennlp_multisource.aggregators import Votes, make_aggregator
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.record import Tags
from allennlp_multisource.errors import InputError
from allennlp_multisource.metrics.bootstrap import DRAWS, Estimate, resampled_scores
from allennlp_multisource.runtime.schemes import Scheme


def compare_methods(
    corpus: Corpus, gold: Sequence[Optional[Tags]], methods: Sequence[str], trusted: Sequence[str] = ()
) -> list[str]:
    """A table with the best method first, and a line on which of the others may be as good."""
    aggregators = {name: make_aggregator(name, trusted=trusted) for name in methods}
    scored = {at: tags for at, tags in enumerate(gold) if tags and corpus.records[at].annotations}
    if not scored:
        raise InputError(
            "No record of --gold is left to score: each is in --tune, or has no source's labels."
        )
    votes, scores = Votes.from_records(corpus.records, corpus.scheme), {}
    for name, aggregator in aggregators.items():
        tags = aggregator.fit(votes).predict(votes).tags
        scores[name] = resampled_scores(corpus.scheme, ((tags[at], true) for at, true in scored.items()))
    f1 = {name: each["exact"][2] for name, each in scores.items()}
    best, *others = ranked = sorted(f1, key=lambda name: -f1[name][0])

    rows = [(name, _columns(scores[name], corpus.scheme)) for name in ranked]
    table = [["Method", *rows[0][1]], *([name, *map(_cell, columns.values())] for name, columns in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    close = [name for name in others if Estimate.of(f1[best] - f1[name]).low <= 0]
    return [
        *("  ".join(map(str.ljust, row, widths)).rstrip() for row in table),
        "",
        f"In brackets: 95% intervals, from {DRAWS:,} draws of the {len(scored):,} records with gold labels.",
        f"{best} scores highest"
        + (f", but on so few records it cannot be told from {', '.join(close)}." if close else "."),
    ]


def _columns(scores: dict[str, ndarray], scheme: Scheme) -> dict[str, ndarray]:
    exact = dict(zip(("Precision", "Recall", "F1"), scores["exact"], strict=True))
    if scheme is Scheme.BIO:
        return {**exact, "Token F1": scores["token"][2], "Overlap F1": scores["overlap"][2]}
    return {"Accuracy": exact["F1"]} if scheme is Scheme.PLAIN else exact


def _cell(draws: ndarray) -> str:
    return "{:.2f} [{:.1f}, {:.1f}]".format(*(100 * share for share in Estimate.of(draws)))
