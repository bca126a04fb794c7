"""From a corpus, and perhaps gold labels and a model's predictions, to a `Report`.

There is one report for every kind of label. It takes the consensus that `aggregate` would write.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Optional

import numpy as np

from allennlp_multisource.aggregators.running import Aggregation, aggregate
from allennlp_multisource.aggregators.screening import without_idle_scopes
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.labels import OWN, Answers, Labels
from allennlp_multisource.documents.ratings import rating_scale
from allennlp_multisource.documents.record import TUNING_GOLD, Record
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.reports.agreement import measure_agreement
from allennlp_multisource.reports.annotators import assess_annotators
from allennlp_multisource.reports.cards import make_card
from allennlp_multisource.reports.coders import compare_with_people
from allennlp_multisource.reports.comparison import Comparison
from allennlp_multisource.reports.data import (
    Annotator,
    Departures,
    RecordCard,
    Report,
    Subject,
    measure_of,
    unit_of,
)
from allennlp_multisource.reports.disputes import find_disagreements
from allennlp_multisource.reports.doubt import fill_queue
from allennlp_multisource.reports.phrases import find_phrases
from allennlp_multisource.reports.predictions import examine_model
from allennlp_multisource.reports.ratings import Ratings
from allennlp_multisource.reports.relations import measure_relations
from allennlp_multisource.reports.shares import class_shares
from allennlp_multisource.reports.truth import Truth
from allennlp_multisource.runtime.collector import collector_paused
from allennlp_multisource.runtime.results import Prediction
from allennlp_multisource.runtime.schemes import Scheme

UNNAMED = "labels"
"""The name of the one annotator of a corpus that names none."""
_PHRASES, _EXAMPLES = 30, 5
_SUBJECTS: dict[Scheme, Subject] = {Scheme.BIO: "entities", Scheme.BIES: "segmentation", Scheme.PLAIN: "tags"}


@collector_paused()
def build_report(
    corpus: Corpus,
    title: str = "annotations",
    method: Optional[str] = None,
    gold: Optional[Sequence[Optional[Record]]] = None,
    predictions: Optional[Sequence[Prediction]] = None,
    limit: int = 50,
    trusted: Optional[Sequence[str]] = None,
    by: Optional[str] = None,
    **options: Any,
) -> Report:
    """Measure a corpus's sources against their consensus, and against any true labels.

    `gold`, as `read_gold_records` gives it, and `predictions` have an entry a record, and do not change the
    consensus. `limit` bounds the items to judge, and the likely label errors. `by` is a field that groups the
    classes' shares. `options` go to the aggregator, which is `auto` unless `method` says otherwise.
    """
    labels = _with_named_sources(corpus.labels)
    if not len(labels.of_sources().answers.record):
        raise InputError(f"{title}: there are no labels to report on. `check` shows how the input is read.")
    result = aggregate(labels, method, trusted, options, reading=corpus.options)
    given, agreed = without_idle_scopes(result.given), result.of_sources
    people = given.only(~given.by([TUNING_GOLD]))
    poll = people.poll()
    agreement, with_others = measure_agreement(poll, agreed.count_types())
    comparison = Comparison(given, agreed, least_depth=2)
    annotators = assess_annotators(comparison, with_others, result.constant)
    scale = rating_scale(labels.count_types(), corpus.options.order) if labels.task is Task.CLASS else None
    if scale:
        ratings = Ratings(people, scale)
        agreement.ordinal_alpha, agreement.interval_alpha = ratings.alphas()
        ratings.judge(annotators, result.constant)
    truth = Truth(given, gold or [None] * len(given)) if gold or given.trusted else None
    if truth:
        truth.score_sources(annotators, result.constant)
    coders, stand_ins = compare_with_people(poll, annotators, (truth or comparison).sample)

    # What to label again and what to mend in the guidelines is asked as if the flagged had not taken part.
    flagged = {annotator.name for annotator in annotators if annotator.flag}
    sound = given.set_aside(flagged)
    phrases, minority = find_phrases(agreed)
    spreads = Ratings(sound, scale).variances() if scale else np.zeros(len(given))
    report = Report(
        title=title,
        task="documents" if labels.task.classifies else _SUBJECTS[labels.scheme],
        scheme=labels.scheme,
        unit=unit_of(labels),
        measure=measure_of(labels),
        method=method or "auto",
        records=len(labels),
        tokens=0 if labels.task.classifies else int(labels.lengths.sum()),
        annotations=len(people.answers.record),
        overlap=Counter(sorted(people.answer_counts.tolist())),
        notes=[*corpus.notes, *(f"{kind}: {count:,}" for kind, count in corpus.warning_counts().items())],
        agreement=agreement,
        annotators=sorted((one for one in annotators if one.name != TUNING_GOLD), key=_place),
        disputed=len(np.unique(poll.claims.record[poll.claim[poll.no]])),
        relabel=fill_queue(sound, result, annotators, minority, spreads, limit),
        phrases=phrases[:_PHRASES],
        method_summary=result.summary,
        disagreements=find_disagreements(comparison, ~given.by(flagged)),
        departures=_departures(result, flagged),
        scale=scale,
        relations=measure_relations(people),
        coders=coders,
        stand_ins=stand_ins,
        by=by,
        shares=class_shares(result, truth, by) if by or labels.task.classifies else [],
        gold=truth.score_consensus(result) if truth else None,
        corpus=corpus,
        aggregation=result,
        truth=truth,
    )
    if predictions is not None:
        report.model, predicted = examine_model(result, predictions, limit)
        for source, scores in Comparison(given, predicted).scores().items():
            annotators[source].model = scores
    return report


def _with_named_sources(labels: Labels) -> Labels:
    """Return the table with the records' own labels as those of one annotator, if it has no other."""
    if set(labels.sources) - {TUNING_GOLD}:
        return labels
    record, source, scope = labels.answers
    answers = Answers(record, source + 1, np.where(source == OWN, 0, scope))
    return replace(labels, sources=[UNNAMED, *labels.sources], answers=answers)


def _departures(result: Aggregation, flagged: Collection[str]) -> Departures:
    """Count both kinds of departure. The examples are those that went against the most sources."""
    found = sorted(
        result.departures, key=lambda each: (-len(each.overruled), result.given.lengths[each.record])
    )

    def examples(kind: str) -> list[RecordCard]:
        numbers = list(dict.fromkeys(each.record for each in found if each.kind == kind))
        return [make_card(result, [number], flagged) for number in numbers[:_EXAMPLES]]

    counts = Counter(each.kind for each in found)
    return Departures(counts["overruled"], counts["added"], examples("overruled"), examples("added"))


def _place(one: Annotator) -> tuple[bool, bool, bool, float, int, str]:
    """Return the key by which the report's annotators are sorted.

    The trusted come first, then those that have scores against true labels, and then the rest, each by
    `rank`. Rules come last, by coverage.
    """
    merit = (one.rule.coverage or 0) if one.rule else one.rank
    return bool(one.rule), not one.trusted, not (one.gold or one.rule), -merit, -one.records, one.name
