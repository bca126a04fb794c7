"""Summaries for the terminal."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Optional

from allennlp_multisource.corpus.describing import headed
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.record import TUNING_GOLD
from allennlp_multisource.errors import printable
from allennlp_multisource.reports.data import Annotator, LabelScores, Report, Share, measure_of, unit_of
from allennlp_multisource.reports.phrases import words_at
from allennlp_multisource.reports.wording import (
    abridged,
    counted,
    decimal,
    departed,
    findings,
    interval,
    mistake,
    partial_credit,
    percent,
)
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

if TYPE_CHECKING:
    from allennlp_multisource.aggregators.departures import Departure
    from allennlp_multisource.aggregators.running import Aggregation

_AT_EACH_END = 5
_LONGEST_CELL = 60
_NOUNS = {Scheme.BIO: "entity", Scheme.BIES: "word", Scheme.PLAIN: "label"}


def _flat(text: str) -> str:
    """Escape control characters, so that a user's text cannot steer the terminal or pass for our own line."""
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def aligned(rows: list[dict[str, str]]) -> list[str]:
    """Return the lines of a table, from each row's cells by heading. The first and last columns are words."""
    columns = [[heading, *(_flat(row[heading])[:_LONGEST_CELL] for row in rows)] for heading in rows[0]]
    for column in columns:
        justify = str.ljust if column in (columns[0], columns[-1]) else str.rjust
        width = max(map(len, column))
        column[:] = [justify(cell, width) for cell in column]
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def _volume(records: int, unit: str, annotations: int, annotators: int) -> str:
    work = f"{counted(annotations, 'annotation')} by {counted(annotators, 'annotator')}"
    return f"{counted(records, unit)}, {work}"


def describe_consensus(result: "Aggregation", method: str, scores: Optional[LabelScores]) -> list[str]:
    """Return the lines that say what was aggregated and how, and where the consensus left the votes.

    `scores` are against the gold labels, if there are any.
    """
    given, types, unit = result.given, result.agreed.count_types(), unit_of(result.given)
    work = given.per_source(~given.by([TUNING_GOLD]))
    found = counted(types.total(), _NOUNS[given.scheme])
    if any(types):
        found += ": " + listed([f"{name} ({count:,})" for name, count in types.most_common()])
    rows = [
        ("Input", _volume(len(given), unit, int(work.sum()), (work > 0).sum())),
        ("Method", method),
        ("Consensus", found),
    ]
    if len(given.relations.head):
        kept, raised = len(result.agreed.relations.head), len(given.relations.head)
        rows.append(("Relations", f"{kept:,}, from {raised:,} that the sources gave"))
    if kinds := Counter(each.kind for each in result.departures):
        rows.append(("Departures", f"it {departed(kinds['overruled'], kinds['added'])}"))
    for kind in kinds:
        largest = max(result.departures, key=lambda each: (each.kind == kind, len(each.overruled)))
        rows.append(("Example", _departure(largest, given)))
    if scores:
        match, measure = scores.overall, measure_of(given)
        line = f"{measure} {percent(match.f1, 2)} on {counted(scores.records, unit)}"
        if measure == "F1":
            line = f"precision {percent(match.precision, 2)}, recall {percent(match.recall, 2)}, {line}"
        rows.append(("Gold", line))
        if lenient := partial_credit(scores, 2):
            rows.append(("Lenient", lenient))
    return list(map(_flat, headed(rows)))


def _departure(departure: "Departure", labels: Labels) -> str:
    """Say where a departure is, what the consensus has there, and what the sources gave."""
    document = labels.documents[departure.record]

    def spelled(spans: Iterable[Optional[TokenSpan]]) -> str:
        parts = []
        for start, end, label in filter(None, spans):
            words = abridged(words_at(labels, departure.record, start, end), 40)
            parts.append(f'"{words}" {label}'.strip() if document.tokens else label)
        return ", ".join(parts) or "nothing"

    if departure.overruled:
        votes = f"{len(departure.overruled)} of {departure.voters} gave {spelled([departure.majority])}"
    elif departure.voters == 1:
        votes = "the only source did not give it"
    else:
        votes = f"none of {departure.voters} gave it"
    return f"{document.origin or document.id}: {spelled(departure.consensus)}, where {votes}"


def describe_report(report: Report) -> list[str]:
    """Return a report's main figures, its findings, and a table each of its annotators and its rules."""
    agreement = report.agreement
    rows = [
        ("Input", _volume(report.records, report.unit, report.annotations, len(report.annotators))),
        ("Method", report.method_summary or report.method),
    ]
    if report.shared_records:
        alpha = decimal(agreement.alpha)
        if agreement.ordinal_alpha is not None:
            alpha = (
                f"{decimal(agreement.ordinal_alpha)} ordinal, {decimal(agreement.interval_alpha)} interval, "
                f"{alpha} nominal"
            )
        rows.append(
            ("Agreement", f"Krippendorff's alpha {alpha}, pairwise {report.pairwise} {percent(agreement.f1)}")
        )
    lines = [*headed(rows), "", *findings(report)]
    tables = {
        f"Against the {report.truth and report.truth.kind} labels, the surest to be good first:": [
            _annotator_row(one, one.gold, report) for one in report.people if one.gold
        ],
        f"Agreement with the consensus of {report.method}, the surest to be high first:": [
            _annotator_row(one, one.estimate, report)
            for one in report.people
            if one.estimate and not (one.gold or one.trusted)
        ],
        f"Rules, against the consensus of {report.method}:": [_rule_row(one, report) for one in report.rules],
        "Shares of the classes, corrected by the true labels where they have an interval:": [
            _share_row(each, report.by) for each in report.shares if report.gold or report.by
        ],
    }
    for title, table in tables.items():
        if table:
            heading, *body = aligned(table)
            if (hidden := len(body) - 2 * _AT_EACH_END) > _AT_EACH_END:
                body[_AT_EACH_END:-_AT_EACH_END] = [f"({hidden:,} more)"]
            lines += ["", title, heading, *body]
    return list(map(_flat, lines))


def _annotator_row(one: Annotator, scores: LabelScores, report: Report) -> dict[str, str]:
    match = scores.overall
    cells = {"Precision": percent(match.precision), "Recall": percent(match.recall), "F1": percent(match.f1)}
    if report.measure == "accuracy":
        cells = {"Accuracy" if one.gold else "Agreement": cells["F1"]}
    if one.gold:
        cells = {"Scored on": f"{scores.records:,}", **cells, "95% interval": interval(scores.interval)}
    note = f"most often: {mistake(one.confusions[0])}" if one.confusions else ""
    note = f"likely spammer: {one.flag}" if one.flag else note
    return {"Annotator": one.name, f"{report.unit.title()}s": f"{one.records:,}", **cells, "Note": note}


def _share_row(each: Share, by: Optional[str]) -> dict[str, str]:
    name = f"{by} {each.group}: {each.label}" if by else each.label
    return {
        "Class": name,
        "In the consensus": f"{each.count:,}",
        "Share": percent(each.share),
        "95% interval": interval(each),
    }


def _rule_row(one: Annotator, report: Report) -> dict[str, str]:
    given, labels = ("Answers", "Classes") if report.task == "documents" else ("Spans", "Types")
    shares = {name.title(): percent(share) for name, share in vars(one.rule).items()}
    return {"Rule": one.name, given: f"{one.spans:,}", **shares, labels: listed(one.knows or [], 4)}
