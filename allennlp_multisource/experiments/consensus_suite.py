"""Every aggregator on every set of the suite: a folder of folders with `sources`, `tune` and `gold` files."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.registry import METHODS, methods_for
from allennlp_multisource.aggregators.running import aggregate
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.gold import add_tuning_gold, read_gold_records
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.datasets.locate import VARIABLE, data_folder
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.experiments.markdown import markdown_table
from allennlp_multisource.metrics.spans import Scorer, against_gold
from allennlp_multisource.runtime.schemes import Scheme

logger = logging.getLogger(__name__)
Peer = Callable[[Corpus], Optional[list[SpanSet]]]
"""Another library's consensus of each record, or `None` if it cannot take the corpus."""
_BY_TOKEN = {"pico"}
"""The sets that are not scored by exact F1. Long spans have soft edges."""


class SuiteSet(NamedTuple):
    """A corpus with the gold of those records that some source labelled."""

    title: str
    folder: Path
    corpus: Corpus
    gold: list[Optional[Record]]

    def labels(self, records: Sequence[Record]) -> list[SpanSet]:
        """Return the records' own labels, such as a consensus, as sets of spans."""
        return [record.span_set(self.corpus.scheme) or SpanSet() for record in records]

    def score(self, labels: Sequence[SpanSet]) -> float:
        """Return the F1 or the accuracy of a labelling of every record, in percent."""
        measure = "token" if self.folder.name in _BY_TOKEN else "exact"
        return 100 * micro_f1(labels, self.gold, self.corpus.scheme, measure)


def micro_f1(
    labels: Sequence[SpanSet], gold: Sequence[Optional[Record]], scheme: Scheme, measure: str
) -> float:
    """Score the records that have gold, by `exact` spans or by `token`. For one class it is the accuracy."""
    scorer = Scorer(scheme)
    for given, expected in against_gold(labels, gold, scheme):
        scorer.add_sets(given, expected)
    return scorer.score(measure=measure).f1


def suite_sets(names: Sequence[str] = ()) -> Iterator[SuiteSet]:
    """Read and yield the sets of those `names`, by default all.

    A set whose sources are mostly rules for spans comes a second time, with every source declared to abstain.
    """
    found = {path.parent.name: path.parent for path in sorted(data_folder().glob("suite/*/gold.jsonl.gz"))}
    if missing := [name for name in names or ["SET"] * (not found) if name not in found]:
        raise InputError(
            f"{data_folder() / 'suite' / missing[0]}: there is no gold.jsonl.gz here. Set {VARIABLE} to "
            "the folder that holds suite/. docs/results/suite.md says where each set comes from."
        )
    for name in names or found:
        folder = found[name]
        corpus = read_corpus(folder / "sources.jsonl.gz")
        gold = read_gold_records(folder / "gold.jsonl.gz", corpus, ReadOptions())
        voters = corpus.labels.of_sources().answer_counts
        gold = [truth if count else None for count, truth in zip(voters, gold, strict=True)]
        by_accuracy = corpus.scheme is Scheme.PLAIN and corpus.task.is_flat
        remark = " (accuracy)" if by_accuracy else " (token F1)" * (name in _BY_TOKEN)
        yield SuiteSet(f"`{name}`{remark}", folder, corpus, gold)
        abstaining = sum(scope.abstains for scope in corpus.rows[0].scopes.values())
        if corpus.task is Task.TAGS and 2 * abstaining > len(corpus.sources):
            corpus = read_corpus(folder / "sources.jsonl.gz", ReadOptions(abstains=["*"]))
            yield SuiteSet(f"`{name}`, `--abstains '*'`", folder, corpus, gold)


def calibration_error(confidences: ndarray, is_right: ndarray) -> float:
    """Return the gap between confidence and accuracy in points, as a mean over ten bins of confidence."""
    bins = (10 * confidences).astype(int).clip(0, 9)
    return float(100 * np.abs(np.bincount(bins, confidences - is_right)).sum() / max(len(bins), 1))


def _errors(records: Sequence[Record], one: SuiteSet) -> list[Optional[float]]:
    """Return a consensus's calibration error and, for ratings, its mean absolute error."""
    confidences, is_right, misses = [], [], []
    for record, labels, truth in zip(records, one.labels(records), one.gold, strict=True):
        if truth and record.confidences:
            wanted = one.labels([truth])[0].spans
            confidences += record.confidences
            is_right += [span in wanted for span in labels.spans]
        if truth and record.score is not None:
            misses.append(abs(float(labels.classes[0]) - float(one.labels([truth])[0].classes[0])))
    return [
        calibration_error(np.array(confidences), np.array(is_right)),
        sum(misses) / len(misses) if misses else None,
    ]


def _markdown(
    headings: Sequence[str], rows: Mapping[str, Sequence[Optional[float]]], decimals: int = 1
) -> str:
    """Return a table with a row of figures for each set. `None` is an empty cell."""
    lines = (
        [name, *("" if each is None else f"{each:.{decimals}f}" for each in row)]
        for name, row in rows.items()
    )
    return markdown_table(["Set", *headings], lines)


def consensus_tables(names: Sequence[str] = (), peers: Optional[Mapping[str, Peer]] = None) -> str:
    """Return Markdown tables of each method's score on the gold files, and of the errors of `auto`.

    `names` picks sets, and `peers` adds other libraries' columns. A cell is empty where a method cannot take
    the set's labels.
    """
    peers, scores, calibration, misses = peers or {}, {}, {}, {}
    for one in suite_sets(names):
        logger.info("Scoring %s", one.title)
        corpus, tuned = one.corpus, replace(one.corpus)
        table = corpus.labels
        results = {name: list(aggregate(table, name, quiet=True).agreed) for name in methods_for(table)}
        add_tuning_gold(one.folder / "tune.jsonl.gz", tuned, ReadOptions())
        results["tuned"] = list(aggregate(tuned.labels, quiet=True).agreed)
        labels = [one.labels(results[name]) if name in results else None for name in (*METHODS, "tuned")]
        labels += [peer(corpus) for peer in peers.values()]
        scores[one.title] = [None if each is None else one.score(each) for each in labels]
        errors = [_errors(results[name], one) for name in ("mvt", "auto", "tuned")]
        calibration[one.title] = [each[0] for each in errors[1:]]
        if errors[0][1] is not None:
            misses[f"`{one.folder.name}`"] = [each[1] for each in errors]
    default = ["`auto`", "`auto --tune`"]
    return "\n".join(
        [
            _markdown([*(f"`{name}`" for name in METHODS), default[1], *peers], scores),
            "The calibration error, in points:\n",
            _markdown(default, calibration),
            "The mean absolute error of ratings:\n",
            _markdown(["`mvt`", *default], misses, 2),
        ]
    )
