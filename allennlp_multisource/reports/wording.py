"""A report's numbers and findings in words, the same on the page and in the terminal."""

from typing import Optional

from allennlp_multisource.documents.findings import listed
from allennlp_multisource.reports.data import Confusion, Interval, LabelScores, Report

NOTHING = "–"
_FEW_SHARED = 30
_DIFFERENCES = {"boundary": "boundaries", "type": "types", "missed": "misses", "extra": "extra spans"}


def percent(share: Optional[float], digits: int = 1) -> str:
    return NOTHING if share is None else f"{100 * share:.{digits}f}"


def decimal(value: Optional[float]) -> str:
    return NOTHING if value is None else f"{value:.2f}"


def interval(estimate: Optional[Interval]) -> str:
    return "" if estimate is None else f"{percent(estimate.low, 0)}–{percent(estimate.high, 0)}"


def abridged(text: str, most: int) -> str:
    """The start and end of a long text, since its edges are what is disputed."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"


def counted(count: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("ty") else noun + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def partial_credit(scores: LabelScores, digits: int = 1) -> str:
    """The measures that forgive a wrong edge, or nothing where there are no entities."""
    if scores.token_f1 is None:
        return ""
    return f"token F1 {percent(scores.token_f1, digits)}, overlap F1 {percent(scores.overlap_f1, digits)}"


def departed(overruled: int, added: int) -> str:
    """What a consensus did beyond counting the votes."""
    places, labels = counted(overruled, "place"), counted(added, "label")
    return f"overruled a majority in {places}, and added {labels} that no source gave"


def mistake(confusion: Confusion) -> str:
    if confusion.mistake == "type":
        return f"{confusion.consensus} as {confusion.given}"
    if confusion.mistake == "boundary":
        return f"{confusion.consensus or 'word'} boundary"
    return f"{confusion.mistake} {confusion.consensus or confusion.given}"


def findings(report: Report) -> list[str]:
    """What a reader should know first."""
    unit, lines = report.unit, []
    if not report.shared_records:
        cause = "There is one annotator" if len(report.annotators) == 1 else f"No {unit} has two annotators"
        unknown = "agreement" if any(one.estimate for one in report.annotators) else "agreement and quality"
        lines.append(
            f"{cause}, so {unknown} cannot be measured. Have a second person label "
            f"the {counted(len(report.relabel), unit)} chosen for relabelling, and run this again."
        )
        if phrases := [phrase.text for phrase in report.phrases[:3]]:
            lines.append(f"The same words get different labels, as with {listed(phrases)}.")
    else:
        lines += [*_on_agreement(report), *_on_disagreements(report)]
    lines += _on_scopes(report)
    if report.departures.overruled or report.departures.added:
        lines.append(f"The consensus {departed(report.departures.overruled, report.departures.added)}.")
    if names := [annotator.name for annotator in sorted(report.flagged, key=lambda one: -one.records)]:
        several = len(names) > 1
        lines.append(
            f"Annotators {listed(names)} are likely spammers."
            if several
            else f"Annotator {names[0]} is likely a spammer."
        )
    if gold := report.gold:
        line = (
            f"Against the gold labels of {counted(gold.records, unit)}, the consensus has {report.measure} "
        )
        line += f"{_scored(gold.consensus)}."
        if gold.spearman is not None:
            line += f" The estimates below match the true order with Spearman's rho {gold.spearman:.2f}."
        lines.append(line)
    if model := report.model:
        lines.append(
            f"Against the consensus, the model has {report.measure} "
            f"{_scored(model.against_consensus)}, and a label that the consensus lacks in "
            f"{counted(model.disagreements, unit)}."
        )
    return lines


def _scored(scores: LabelScores) -> str:
    lenient = partial_credit(scores)
    return percent(scores.overall.f1) + (f" ({lenient})" if lenient else "")


def _on_disagreements(report: Report) -> list[str]:
    if report.task != "entities" or not report.disagreements:
        return []
    total, parts = sum(entry.count for entry in report.disagreements), []
    for entry in (entry for entry in report.disagreements if entry.count >= total / 100):
        recurring = [f'"{abridged(each.text, 30)}"' for each in entry.phrases[:2] if each.places > 1]
        examples = f" (most often {' and '.join(recurring)})" if recurring else ""
        parts.append(f"{percent(entry.count / total, 0)}% {_DIFFERENCES[entry.mistake]}{examples}")
    return [f"Differences from the consensus: {', '.join(parts)}."]


def _on_scopes(report: Report) -> list[str]:
    lines = []
    if names := [one.name for one in report.rules]:
        lines.append(f"Judged as rules, which say nothing where they do not fire: {listed(names, 4)}.")
    if names := [one.name for one in report.people if one.knows is not None]:
        lines.append(f"Judged only on the types that they know: {listed(names, 4)}.")
    return lines


def signed(value: Optional[float]) -> str:
    return NOTHING if value is None else f"{value:+.2f}"


def _on_bias(report: Report) -> list[str]:
    """Who rates higher or lower than the others, the furthest first."""
    biases = [(one.rater.bias, one.name) for one in report.people if one.rater and one.rater.is_biased]
    lines = []
    for word, sign in (("higher", 1), ("lower", -1)):
        own = sorted((each for each in biases if sign * each[0] > 0), key=lambda each: -abs(each[0]))
        if names := [f"{name} ({signed(bias)})" for bias, name in own]:
            lines.append(f"Rating {word} than the others, on average: {listed(names, 4)}.")
    return lines


def _on_agreement(report: Report) -> list[str]:
    unit, alpha = report.unit, report.agreement.headline
    if not report.disputed:
        return [
            f"The annotators agree on every label of the {counted(report.shared_records, unit)} they share."
        ]
    # Krippendorff's own thresholds: rely on data from 0.8, draw tentative conclusions from 0.667.
    verdict = "low" if alpha is None or alpha < 0.667 else "moderate" if alpha < 0.8 else "high"
    kind = "" if report.agreement.ordinal_alpha is None else "ordinal "
    lines = [
        f"Agreement is {verdict} ({kind}alpha {decimal(alpha)}): annotators differ on "
        f"{report.disputed:,} of the {counted(report.shared_records, unit)} they share."
    ]
    if report.shared_records < _FEW_SHARED:
        lines.append(f"With so few shared {unit}s, every figure here is rough.")
    lines += _on_bias(report)
    types = sorted(
        (entry.f1, entry.name) for entry in report.agreement.types if entry.f1 is not None and entry.count
    )
    if len(types) > (2 if report.measure == "accuracy" else 1) and types[0][0] + 0.01 < types[-1][0]:
        lines.append(
            f"They agree least on {types[0][1]} (F1 {percent(types[0][0])}) "
            f"and most on {types[-1][1]} ({percent(types[-1][0])})."
        )
    if max(report.overlap) == 2 and not any(one.trusted or one.rule for one in report.annotators):
        lines.append(
            f"No {unit} has a third annotator to settle a difference, so the estimates of who is right "
            "are weak. Add one, or name someone with --trusted."
        )
    return lines
