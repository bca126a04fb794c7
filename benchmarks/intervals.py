"""How often the report's 95% intervals hold the true figure, on the suite's sets of classes.

python -m benchmarks.intervals [SET ...] [--draws N]

The sets are folders of `$MULTISOURCE_DATA/suite`, cut to the records that have gold and some source's label,
so that every true figure is known. The first table gives the report each set's `tune` file. The second draws
true labels again and again, at random or as the judging queue does, and gives them as `--gold`.
`ppi-python` gets the same probabilities as our shares, if it is installed.
"""

import argparse
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Optional

import numpy as np

from allennlp_multisource import api
from allennlp_multisource.corpus.gold import read_gold_records
from allennlp_multisource.datasets.locate import data_folder
from allennlp_multisource.documents.record import Record
from allennlp_multisource.metrics.sampling import CHANCE
from allennlp_multisource.reports.comparison import Comparison, as_reference, score
from allennlp_multisource.reports.shares import class_shares
from allennlp_multisource.reports.truth import Truth
from benchmarks.common import use_peers

SETS = (
    *("css_stance", "css_humor", "css_figurative", "css_politeness", "cebab_mixed", "framing_mixed"),
    *("cebab_stars", "summeval_consistency", "summeval_relevance", "llmbar", "llmjudge", "web", "adult"),
    *("bird", "dog", "face", "music", "product", "zencrowd_us", "chemprot"),
)
MOST_DRAWN = 150
"""The true labels of one draw: so many, or a quarter of the records."""


class Known:
    """A set whose every record has gold, with the true figures."""

    def __init__(self, name: str) -> None:
        folder = data_folder() / "suite" / name
        corpus, self.tune = api.read(folder / "sources.jsonl.gz"), folder / "tune.jsonl.gz"
        gold = read_gold_records([self.tune, folder / "gold.jsonl.gz"], corpus, corpus.options)
        kept = np.array(list(map(bool, gold))) & (corpus.labels.of_sources().answer_counts > 0)
        self.corpus = replace(corpus, records=corpus.labels.take(kept))
        self.gold = [truth for truth, is_kept in zip(gold, kept, strict=True) if truth and is_kept]
        self.classes = np.array([(truth.tags or [])[0] for truth in self.gold])
        labels = self.corpus.labels.of_sources()
        self.truth = as_reference(labels, self.gold)
        scores = Comparison(labels, self.truth).scores()
        self.scores = {labels.sources[source]: own.overall.f1 for source, own in scores.items()}

    def share(self, label: str) -> float:
        return float(np.mean(self.classes == label))

    def accuracy(self, labels: Any) -> float:
        scores = score(labels, self.truth)
        return scores.overall.f1 if scores else 0.0


def holds(interval: Any, value: float) -> bool:
    return bool(interval.low - 1e-9 <= value <= interval.high + 1e-9)


def with_tune(known: Known, plain: api.AnnotationReport) -> dict[str, Any]:
    """Return the figures of a report with `tune`. A list says which intervals held; a number is in points."""
    report = api.report(known.corpus, tune=known.tune)
    assert report.truth and report.gold
    result, is_judged, shares = report.aggregation, report.truth.sample.is_drawn, report.shares_frame()
    names = [each.label for each in report.shares]
    classes, counted = (
        np.equal.outer(known.classes, names) * 1.0,
        {each.label: each.share for each in plain.shares},
    )

    def miss(found: Any) -> float:
        return 50 * np.abs(found - classes.mean(axis=0)).sum()

    scored = [(one.gold.interval, known.scores[one.name]) for one in report.annotators if one.gold]
    figures = {
        "Sources held": [holds(*pair) for pair in scored],
        "Consensus held": [
            holds(report.gold.consensus.interval, known.accuracy(result.of_sources.only(~is_judged)))
        ],
        "Shares held": list(map(holds, report.shares, classes.mean(axis=0))),
        "Miss": miss(shares.share),
        "Miss of the gold alone": miss(classes[is_judged].mean(axis=0)),
        "Miss of the count": miss([counted.get(name, 0) for name in names]),
        "Width": 100 * (shares.high - shares.low).mean(),
    }
    if find_spec("ppi_py"):
        from ppi_py import ppi_mean_ci

        chances = result.held_out.probabilities @ np.equal.outer(result.given.types, names)
        low, high = ppi_mean_ci(classes[is_judged], chances[is_judged], chances[~is_judged], alpha=0.05)
        figures |= {
            "`ppi-python`: held": list((low <= classes.mean(axis=0)) & (classes.mean(axis=0) <= high)),
            "Its miss": miss((low + high) / 2),
            "Its width": 100 * (high.clip(0, 1) - low.clip(0, 1)).mean(),
            "Largest gap": 100 * np.abs((low + high) / 2 - shares.share).max(),
        }
    return figures


def designs(
    plain: api.AnnotationReport, chance: np.random.Generator
) -> Iterator[tuple[str, dict[int, float]]]:
    """Yield ways to choose the records to judge, each with every chosen record's chance of being drawn."""
    size, cards = plain.records, plain.relabel
    yield "At random", dict.fromkeys(chance.choice(size, len(cards), replace=False).tolist(), 0.0)
    rest = np.setdiff1d(np.arange(size), [card.number - 1 for card in cards if card.chance == 1])
    others = iter(chance.permutation(rest).tolist())
    queue = [(card.number - 1 if card.chance == 1 else next(others), card.chance) for card in cards]
    yield "The queue", dict(queue)
    yield "Its first half", dict(queue[: len(queue) // 2])


def redrawn(known: Known, plain: api.AnnotationReport, draws: int) -> Iterator[tuple[str, str, list[Any]]]:
    """Yield a design, a heading, and which intervals of one draw held, or a figure's error in points."""
    result, chance = plain.aggregation, np.random.default_rng(0)
    accuracy = known.accuracy(result.of_sources)
    for _ in range(draws):
        for design, chances in designs(plain, chance):
            gold: list[Optional[Record]] = [None] * plain.records
            for index, own in chances.items():
                document = replace(known.gold[index].as_document(), fields={CHANCE: own})
                gold[index] = replace(known.gold[index], document=document)
            truth = Truth(result.given, gold)
            found = truth.score_consensus(result)
            assert found
            if not found.consensus.interval:
                yield design, "Taken for disputes", [True]
                continue
            scores = Comparison(truth.others, truth.labels, sample=truth.sample).scores()
            names, shares = result.given.sources, class_shares(result, truth, None)
            yield (
                design,
                "Sources held",
                [holds(own.interval, known.scores[names[at]]) for at, own in scores.items() if own.interval],
            )
            yield design, "Consensus held", [holds(found.consensus.interval, accuracy)]
            yield design, "Shares held", [holds(each, known.share(each.label)) for each in shares]
            yield design, "Bias of the consensus's score", [100 * (found.consensus.overall.f1 - accuracy)]
            unweighted = known.accuracy(result.of_sources.only(np.array(list(map(bool, gold)))))
            yield design, "Without weights", [100 * (unweighted - accuracy)]
            yield design, "Taken for disputes", [False]


def print_table(corner: str, rows: dict[str, dict[str, Any]]) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, list) and not isinstance(value[0], float):
            return f"{sum(value)} of {len(value)}" if corner == "Set" else f"{np.mean(value):.1%}"
        return f"{np.mean(value):.1f}"

    headings = list(next(iter(rows.values())))
    print(f"| {' | '.join([corner, *headings])} |\n|---{'|--:' * len(headings)}|")
    for name, row in rows.items():
        print(f"| {' | '.join([name, *(cell(row[heading]) for heading in headings)])} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", default=SETS, metavar="SET")
    parser.add_argument("--draws", type=int, default=25)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    use_peers()
    by_set, by_design = {}, defaultdict[str, Any](lambda: defaultdict(list))
    for name in arguments.sets:
        known = Known(name)
        plain = api.report(known.corpus, limit=min(MOST_DRAWN, len(known.gold) // 4))
        by_set[f"`{name}`"] = with_tune(known, plain)
        for design, heading, values in redrawn(known, plain, arguments.draws):
            by_design[design][heading] += values
    rows = list(by_set.values())
    by_set["All, or the mean"] = {
        heading: np.hstack([row[heading] for row in rows]).tolist() for heading in rows[0]
    }
    print_table("Set", by_set)
    if by_design:
        print_table("True labels", by_design)


if __name__ == "__main__":
    main()
