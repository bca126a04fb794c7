"""Arrange a report's data into the grids that the page draws. Only a readable part of a large one is kept."""

from collections import Counter
from typing import Literal, NamedTuple, Optional

from allennlp_multisource.reports.data import Annotator, Attention, Report
from allennlp_multisource.reports.wording import percent

MOST_ANNOTATORS = 48
MOST_TYPES = 20


class Cell(NamedTuple):
    """One square of a heatmap: its value, the text of its tooltip, and the records that it rests on."""

    value: Optional[float]
    tip: str = ""
    records: Optional[int] = None


class Heatmap(NamedTuple):
    """A grid of values between 0 and `top`, with names for its rows and columns."""

    rows: list[str]
    columns: list[str]
    cells: dict[tuple[str, str], Cell]
    """By row and column. One that is absent is drawn empty."""
    top: float = 1.0
    """The value of the darkest colour."""


def _busiest(report: Report) -> list[Annotator]:
    """Return the annotators with the most shared records, in the report's order."""
    shared = Counter({one.name: one.shared_records for one in report.annotators})
    kept = dict(shared.most_common(MOST_ANNOTATORS))
    return [one for one in report.annotators if one.name in kept]


def pair_heatmap(report: Report) -> Heatmap:
    """Return the F1 of each two annotators."""
    names, cells = [one.name for one in _busiest(report) if one.shared_records], {}
    for pair in report.agreement.pairs:
        cells[pair.first, pair.second] = cells[pair.second, pair.first] = Cell(pair.f1, records=pair.records)
    return Heatmap(names, names, cells)


def type_heatmap(report: Report, reference: Literal["estimate", "gold", "model"]) -> Heatmap:
    """Return each annotator's F1 by type. `reference` is a field of `Annotator`."""
    rated = {
        one.name: scores for one in _busiest(report) if not one.rule and (scores := getattr(one, reference))
    }
    cells = {
        (label, name): Cell(
            match.f1,
            f"precision {percent(match.precision)}, recall {percent(match.recall)} of {match.expected:,}",
        )
        for name, scores in rated.items()
        for label, match in scores.by_type.items()
    }
    return Heatmap([entry.name for entry in report.agreement.types[:MOST_TYPES]], list(rated), cells)


def attention_heatmap(samples: list[Attention]) -> Heatmap:
    """Return the model's attention on each sample, for the sources that get the most of it."""
    rows = {str(number): Counter(sample.weights) for number, sample in enumerate(samples, 1)}
    cells = {(row, name): Cell(weight) for row, own in rows.items() for name, weight in own.items()}
    heaviest = dict(sum(rows.values(), Counter[str]()).most_common(MOST_ANNOTATORS))
    return Heatmap(list(rows), sorted(heaviest), cells, max(cells.values())[0] or 1.0)
