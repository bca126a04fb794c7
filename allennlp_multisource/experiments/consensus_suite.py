"""Every aggregator on every set of the suite: a folder of folders with `sources`, `tune` and `gold` files."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Optional

import numpy as np

from allennlp_multisource.aggregators import AGGREGATORS, Votes, make_aggregator
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.gold import add_tuning_gold, read_gold
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.datasets.locate import VARIABLE, data_folder
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.errors import InputError
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.runtime.schemes import Scheme

logger = logging.getLogger(__name__)
Peer = Callable[[Votes], Sequence[Sequence[str]]]
_MEASURES = {"pico": "token"}
"""The sets that are not scored by exact F1. Long spans have soft edges."""
_BINS = (0.0, 0.5, 0.7, 0.9, 1.0)


class _Set(NamedTuple):
    title: str
    folder: Path
    corpus: Corpus
    gold: list[Optional[Tags]]
    measure: str

    def score(self, tags: Sequence[Optional[Sequence[Optional[str]]]]) -> str:
        scorer = Scorer(self.corpus.scheme)
        for given, true in zip(tags, self.gold, strict=True):
            if given and true:
                scorer.add(given, true)
        return f"{100 * scorer.score(measure=self.measure).f1:.1f}"


def _sets(names: Sequence[str]) -> Iterator[_Set]:
    """A set in which rules are noticed comes again, with every source declared to abstain."""
    found = {path.parent.name: path.parent for path in sorted(data_folder().glob("suite/*/sources.jsonl.gz"))}
    if missing := [name for name in names or ["SET"] * (not found) if name not in found]:
        raise InputError(
            f"{data_folder() / 'suite' / missing[0]}: there is no sources.jsonl.gz here. Set {VARIABLE} to "
            "the folder that holds suite/. docs/results/suite.md says where each set comes from."
        )
    for name in names or found:
        folder = found[name]
        corpus = read_corpus(folder / "sources.jsonl.gz")
        gold = read_gold(folder / "gold.jsonl.gz", corpus, ReadOptions())
        measure = _MEASURES.get(name, "exact")
        remark = " (accuracy)" if corpus.scheme is Scheme.PLAIN else " (token F1)" * (measure == "token")
        yield _Set(f"`{name}`{remark}", folder, corpus, gold, measure)
        abstaining = sum(scope.abstains for scope in corpus.records[0].scopes.values())
        if 2 * abstaining > len(corpus.sources):
            corpus = read_corpus(folder / "sources.jsonl.gz", ReadOptions(abstains=["*"]))
            yield _Set(f"`{name}`, `--abstains '*'`", folder, corpus, gold, measure)


def _calibration(records: Sequence[Record], one: _Set) -> list[str]:
    """In each bin of confidence, its mean and the share of the spans that are right; then the mean gap."""
    confidence, right = [], []
    for record, true in zip(records, one.gold, strict=True):
        if true and record.confidences:
            wanted = set(one.corpus.scheme.spans(true))
            confidence += record.confidences
            right += [span in wanted for span in one.corpus.scheme.spans(record.tags or [])]
    bins = np.digitize(confidence, _BINS[1:-1])
    size, said, was = (np.bincount(bins, each, len(_BINS) - 1) for each in (None, confidence, right))
    cells = [f"{a / n:.0%} / {b / n:.0%}" if n >= 20 else "" for n, a, b in zip(size, said, was, strict=True)]
    return [*cells, f"{100 * np.abs(said - was).sum() / max(size.sum(), 1):.1f}"]


def _markdown(headings: Sequence[str], rows: Mapping[str, Sequence[str]]) -> str:
    lines = [
        ["Set", *headings],
        ["---", *["--:"] * len(headings)],
        *([name, *row] for name, row in rows.items()),
    ]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def consensus_tables(names: Sequence[str] = (), peers: Optional[Mapping[str, Peer]] = None) -> str:
    """Markdown: each method's F1 on the gold files, and the calibration of `auto`. `names` picks sets."""
    scores: dict[str, list[str]] = defaultdict(list)
    calibration, headings = {}, [f"`{name}`" for name in AGGREGATORS]
    for one in _sets(names):
        logger.info("Scoring %s", one.title)
        records, row = one.corpus.records, scores[one.title]
        votes = Votes.from_records(records, one.corpus.scheme)
        results = {name: make_aggregator(name).fit(votes).predict(votes) for name in AGGREGATORS}
        calibration[one.title] = _calibration(results["auto"].applied_to(records), one)
        row += [one.score(consensus.tags) for consensus in results.values()]
        copies = [replace(record, annotations=dict(record.annotations)) for record in records]
        add_tuning_gold(one.folder / "tune.jsonl.gz", replace(one.corpus, records=copies), ReadOptions())
        tuned = make_aggregator("auto").fit_predict(Votes.from_records(copies, votes.scheme))
        row.append(one.score(tuned.tags))
        calibration[one.title].append(_calibration(tuned.applied_to(copies), one)[-1])
        row += [one.score(peer(votes)) for peer in (peers or {}).values()]
    bins = [f"{low:.0%} to {high:.0%}" for low, high in pairwise(_BINS)]
    return "\n".join(
        [
            _markdown([*headings, "`auto --tune`", *(peers or {})], scores),
            "The mean confidence of `auto`'s spans / the share of them that are right, by confidence:\n",
            _markdown([*bins, "Mean gap", "With `--tune`"], calibration),
        ]
    )
