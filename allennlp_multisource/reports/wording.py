"""A report's numbers and findings in words, the same on the page and in the terminal."""

from collections.abc import Iterator
from typing import Optional, Union

from allennlp_multisource.documents.findings import listed
from allennlp_multisource.metrics.intervals import Estimate
from allennlp_multisource.reports.data import Confusion, LabelScores, Report, Share

NOTHING = "–"
_FEW_SHARED = 30
_DIFFERENCES = {"boundary": "boundaries", "type": "types", "missed": "misses", "extra": "extra spans"}
_VERDICTS = {
    "as good": "It does about as well as another of them would, or better.",
    "worse": "It does worse than another of them would.",
    "unclear": "It takes more shared {}s to tell whether it does as well as another of them would.",
}


def decimal(value: Optional[float], form: str = ".2f") -> str:
    """Format a number, or return a dash for one that cannot be told."""
    return NOTHING if value is None else format(value, form)


def percent(share: Optional[float], digits: int = 1) -> str:
    """Format a share from 0 to 1 in percent, without the sign."""
    return decimal(share, f".{digits}%").rstrip("%")


def interval(estimate: Union[Estimate, Share, None]) -> str:
    """Format an interval in percent, as `61.2 to 70.4`, or return a dash if there is none."""
    if estimate is None or estimate.low is None:
        return NOTHING
    return f"{percent(estimate.low)} to {percent(estimate.high)}"


def abridged(text: str, most: int) -> str:
    """Return the start and end of a long text, since its edges are what is disputed."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, which is in the plural unless the number is 1."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s".replace("tys", "ties")


def partial_credit(scores: LabelScores, digits: int = 1) -> str:
    """Return the measures that forgive a wrong edge, or nothing where there are no entities."""
    if scores.token_f1 is None:
        return ""
    return f"token F1 {percent(scores.token_f1, digits)}, overlap F1 {percent(scores.overlap_f1, digits)}"


def departed(overruled: int, added: int) -> str:
    """Say what a consensus did beyond counting the votes."""
    places, labels = counted(overruled, "place"), counted(added, "label")
    return f"overruled a majority in {places}, and added {labels} that no source gave"


def mistake(confusion: Confusion) -> str:
    """Name a kind of mistake in a few words, such as `ORG as LOC` or `missed PER`."""
    if confusion.mistake == "type":
        return f"{confusion.consensus} as {confusion.given}"
    if confusion.mistake == "boundary":
        return f"{confusion.consensus or 'word'} boundary"
    return f"{confusion.mistake} {confusion.consensus or confusion.given}"


def findings(report: Report) -> list[str]:
    """Return what a reader should know first, in sentences."""
    topics = [_on_agreement, _on_relations, _on_disagreements] if report.shared_records else [_on_no_overlap]
    return [
        line for topic in (_on_truth, _on_coders, *topics, _on_sources, _on_scores) for line in topic(report)
    ]


def _on_no_overlap(report: Report) -> Iterator[str]:
    cause = (
        "There is one annotator" if len(report.annotators) == 1 else f"No {report.unit} has two annotators"
    )
    yield (
        f"{cause}, so agreement cannot be measured. Have a second person label "
        f"the {counted(len(report.relabel), report.unit)} chosen for relabelling, and run this again."
    )
    if phrases := [phrase.text for phrase in report.phrases[:3]]:
        yield f"The same words get different labels, as with {listed(phrases)}."


def _on_agreement(report: Report) -> Iterator[str]:
    """Yield sentences on how far the annotators agree, who rates high or low, and on which types."""
    alpha, shared = report.agreement.headline, counted(report.shared_records, report.unit)
    if not report.disputed:
        kind = "span" if report.relations else "label"
        yield f"The annotators agree on every {kind} of the {shared} they share."
        return
    # Krippendorff's own thresholds: rely on data from 0.8, draw tentative conclusions from 0.667.
    verdict = "low" if alpha is None or alpha < 0.667 else "moderate" if alpha < 0.8 else "high"
    yield (
        f"Agreement is {verdict} ({'ordinal ' if report.scale else ''}alpha {decimal(alpha)}): annotators "
        f"differ on {report.disputed:,} of the {shared} they share."
    )
    if report.shared_records < _FEW_SHARED:
        yield f"With so few shared {report.unit}s, every figure here is rough."
    biases = [(one.rater.bias, one.name) for one in report.people if one.rater and one.rater.is_biased]
    for word, sign in ("higher", 1), ("lower", -1):
        if names := [f"{name} ({bias:+.2f})" for bias, name in sorted(biases)[::-sign] if sign * bias > 0]:
            yield f"Rating {word} than the others, on average: {listed(names, 4)}."
    types = [
        (entry.f1, entry.name) for entry in report.agreement.types if entry.f1 is not None and entry.count
    ]
    if len(types) > (2 if report.measure == "accuracy" else 1):
        (low, least), (high, most) = min(types), max(types)
        if high - low > 0.01:
            yield f"They agree least on {least} (F1 {percent(low)}) and most on {most} ({percent(high)})."


def _on_relations(report: Report) -> Iterator[str]:
    if report.relations and (score := report.relations.overall).shared:
        yield (
            f"On relations their pairwise F1 is {percent(score.f1)}: they differ on {score.disputed:,} of "
            f"the {counted(score.shared, 'relation')} whose ends several of them marked."
        )


def _on_disagreements(report: Report) -> Iterator[str]:
    total, parts = sum(entry.count for entry in report.disagreements), []
    for entry in report.disagreements:
        recurring = " and ".join(
            f'"{abridged(each.text, 30)}"' for each in entry.phrases[:2] if each.places > 1
        )
        if entry.count >= total / 100:
            examples = recurring and f" (most often {recurring})"
            parts.append(f"{entry.count / total:.0%} {_DIFFERENCES[entry.mistake]}{examples}")
    if parts and report.task == "entities":
        yield f"Differences from the consensus: {', '.join(parts)}."


def _on_sources(report: Report) -> Iterator[str]:
    if names := [one.name for one in report.rules]:
        yield f"Judged as rules, which say nothing where they do not fire: {listed(names, 4)}."
    if names := [one.name for one in report.people if one.knows is not None]:
        yield f"Judged only on the types that they know: {listed(names, 4)}."
    if (departures := report.departures).overruled or departures.added:
        yield f"The consensus {departed(departures.overruled, departures.added)}."
    if names := [one.name for one in sorted(report.flagged, key=lambda one: -one.records)]:
        form = "Annotators {} are likely spammers." if names[1:] else "Annotator {} is likely a spammer."
        yield form.format(listed(names))
    if report.shared_records and (names := [one.name for one in report.unscreened]):
        yield (
            f"The test for spammers could not be run on {listed(names, 4)}: it takes ten labels, and a third "
            "annotator or a trusted one to settle differences."
        )


def _scored(scores: LabelScores, report: Report) -> str:
    """Return a score in words, with its interval and the lenient measures if it has those."""
    remarks = [f"95% interval {interval(scores.interval)}" * bool(scores.interval), partial_credit(scores)]
    remark = "; ".join(filter(None, remarks))
    return f"{report.measure} {percent(scores.overall.f1)}" + (remark and f" ({remark})")


def _on_truth(report: Report) -> Iterator[str]:
    if not (gold := report.gold):
        return
    yield (
        f"Against the {gold.kind} labels of {counted(gold.records, report.unit)}, the consensus has "
        f"{_scored(gold.consensus, report)}{', by cross-validation' * (gold.kind == 'trusted')}."
    )
    if not gold.consensus.interval:
        yield (
            f"Those {report.unit}s are disputed ones and no random sample, so scores on them are too low for "
            "the whole, and nothing has an interval. Judge this report's queue, which has a random part."
        )
    elif 0 < gold.chosen < gold.records:
        yield (
            f"{gold.chosen:,} of them were chosen as disputes, and stand for themselves alone. "
            f"The {gold.records - gold.chosen:,} that were drawn at random stand for the rest."
        )
    if gold.to_halve and gold.records < report.records:
        more = counted(gold.to_halve, f"more {report.unit}")
        yield f"True labels for about {more}, drawn at random, would halve the intervals."


def _on_coders(report: Report) -> Iterator[str]:
    if not report.coders:
        return
    for each in report.stand_ins[:3]:
        yield (
            f"{each.name} agrees with the people ({listed(report.coders, 4)}) at "
            f"{percent(each.with_people)}, and they with each other at {percent(each.among_people)}: "
            f"a difference of {100 * each.difference.value:+.1f} (95% interval {interval(each.difference)}). "
            + _VERDICTS[each.verdict].format(report.unit)
        )


def _on_scores(report: Report) -> Iterator[str]:
    if report.shared_records and not report.gold:
        yield "With no true labels, the sources' scores are agreement with the consensus, and not accuracy."
        if sum(2 * one.records > report.records for one in report.annotators) > 1:
            yield (
                "Their order cannot be trusted either: the same few sources label most records, and errors "
                "that they share, as LLMs do, count as agreement. Judge some records to find out."
            )
    if model := report.model:
        yield (
            f"Against the consensus, the model has {_scored(model.against_consensus, report)}, and a label "
            f"that the consensus lacks in {counted(model.disagreements, report.unit)}."
        )
