"""Every aggregator's score against gold labels, with intervals, for the terminal."""

from collections.abc import Sequence
from typing import Optional

from allennlp_multisource.aggregators.registry import make_method
from allennlp_multisource.aggregators.running import aggregate
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.metrics.intervals import Estimate, Ratio
from allennlp_multisource.reports.comparison import Comparison, against_truth, as_reference
from allennlp_multisource.reports.data import measure_of
from allennlp_multisource.reports.terminal import aligned
from allennlp_multisource.reports.wording import percent
from allennlp_multisource.runtime.schemes import Scheme


def compare_methods(
    corpus: Corpus, gold: Sequence[Optional[Record]], methods: Sequence[str], trusted: Sequence[str] = ()
) -> list[str]:
    """Run each of `methods` on a corpus, and score its consensus against `gold`, which has an entry a record.

    Returns the lines of a table with the best method first, and a line on which of the others may be as good.
    """
    labels, f1, cells = corpus.labels, {}, {}
    truth = as_reference(labels, gold)
    for name, method in {name: make_method(name, labels, {}) for name in methods}.items():
        agreed = aggregate(labels, method, trusted, reading=corpus.options, quiet=True).of_sources
        comparison = against_truth(agreed, truth)
        if not comparison.answers:
            raise InputError(
                "No record of --gold is left to score: each was learned from, or has no source's labels."
            )
        f1[name], cells[name] = comparison.f1(0), _cells(comparison)
    best, *others = ranked = sorted(f1, key=lambda name: -f1[name].value)
    close = ", ".join(name for name in others if f1[best].minus(f1[name]).low <= 0)
    return [
        *aligned([{"Method": name, **cells[name]} for name in ranked]),
        "",
        f"In brackets: 95% intervals, from the {len(comparison.answers[0]):,} records with gold labels.",
        f"{best} scores highest"
        + (f", but on so few records it cannot be told from {close}." if close else "."),
    ]


def _cells(comparison: Comparison) -> dict[str, str]:
    """Return one method's scores with their intervals, by heading."""
    labels, (right, given, found, wanted, weight) = comparison.labels, comparison.by_item(0)
    scores = {
        "Precision": Ratio(right, given, weight),
        "Recall": Ratio(found, wanted, weight),
        "F1": comparison.f1(0),
    }
    if labels.scheme is Scheme.BIO:
        scores |= {"Token F1": comparison.f1(0, "token"), "Overlap F1": comparison.f1(0, "overlap")}
    elif measure_of(labels) == "accuracy":
        scores = {"Accuracy": scores["F1"]}
    return {heading: _cell(score.estimate()) for heading, score in scores.items()}


def _cell(score: Estimate) -> str:
    return f"{percent(score.value, 2)} [{percent(score.low)}, {percent(score.high)}]"
