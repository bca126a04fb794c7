"""A report's annotators and disputes as flat rows, for a data frame or a spreadsheet."""

from collections.abc import Iterable
from typing import Any

from allennlp_multisource.metrics.sampling import CHANCE
from allennlp_multisource.reports.data import Annotator, RecordCard, Report
from allennlp_multisource.reports.wording import mistake
from allennlp_multisource.runtime.schemes import TokenSpan

Row = dict[str, Any]


def annotator_rows(report: Report) -> list[Row]:
    """Return a row for each source. Scores are shares from 0 to 1, and `f1_basis` says what against."""
    return [_annotator(one, report) for one in report.annotators]


def _annotator(one: Annotator, report: Report) -> Row:
    """Return an annotator's row. The scores are against gold if there is any, as `f1_basis` says."""
    basis = f"{report.truth.kind} labels" if report.truth and one.gold else "agreement with the consensus"
    scores = one.gold or one.estimate
    match, interval = (scores.overall, scores.interval) if scores else (None, None)
    return {
        "name": one.name,
        "records": one.records,
        "shared_records": one.shared_records,
        "precision": match and match.precision,
        "recall": match and match.recall,
        "f1": match and match.f1,
        "f1_low": interval and interval.low,
        "f1_high": interval and interval.high,
        "f1_basis": scores and basis,
        "f1_records": scores and scores.records,
        "agreement": one.estimate and one.estimate.overall.f1,
        "coverage": one.rule and one.rule.coverage,
        "bias": one.rater and one.rater.bias,
        "correlation": one.rater and one.rater.correlation,
        "commonest_mistake": mistake(one.confusions[0]) if one.confusions else None,
        "trusted": one.trusted,
        "flag": one.flag,
    }


def dispute_rows(report: Report) -> list[Row]:
    """Return a row for each source's answer to each record in the queue, with the consensus beside it."""
    return [
        {
            "record": card.number,
            "id": card.id,
            **(card.texts or {}),
            "text": card.text,
            "doubt": card.score,
            CHANCE: card.chance,
            "consensus": spelled(card, card.consensus),
            "source": name,
            "answer": spelled(card, labelling.spans),
            "agrees": labelling.spans == card.consensus,
        }
        for card in report.relabel
        for labelling in card.labellings
        for name in labelling.names
    ]


def spelled(card: RecordCard, spans: Iterable[TokenSpan]) -> str:
    """Return some labels of a record in words, as `Ada Quill [PER]; Norburg [LOC]`, or its classes."""
    return "; ".join(
        f"{card.text[card.offsets[start][0] : card.offsets[end - 1][1]]} [{label}]".removesuffix(" []")
        if card.offsets
        else label
        for start, end, label in spans
    )
