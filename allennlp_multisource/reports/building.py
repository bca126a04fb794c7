"""From a corpus, and perhaps gold labels and a model's predictions, to a `Report`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Optional

import numpy as np

from allennlp_multisource.aggregators import Votes
from allennlp_multisource.aggregators.registry import make_method
from allennlp_multisource.aggregators.running import has_votes
from allennlp_multisource.aggregators.sets import SetAggregator
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.counting import count_labels
from allennlp_multisource.documents.ratings import rating_scale
from allennlp_multisource.documents.record import TUNING_GOLD, Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.metrics.spans import against_gold
from allennlp_multisource.reports.assessing import assess_rows
from allennlp_multisource.reports.cards import make_card
from allennlp_multisource.reports.data import GoldFindings, LabelScores, Report, Subject
from allennlp_multisource.reports.departures import examine_departures
from allennlp_multisource.reports.gold import score_labels, within_scope
from allennlp_multisource.reports.predictions import examine_model, predicted_sets
from allennlp_multisource.reports.ratings import Ratings
from allennlp_multisource.reports.sets.assessing import assess_sets
from allennlp_multisource.runtime.results import Prediction
from allennlp_multisource.runtime.schemes import Scheme

UNNAMED = "labels"
"""The name of the one annotator of a corpus that names none."""
_PHRASES = 30
_SUBJECTS: dict[Scheme, Subject] = {Scheme.BIO: "entities", Scheme.BIES: "segmentation", Scheme.PLAIN: "tags"}


def build_report(
    corpus: Corpus,
    title: str = "annotations",
    method: Optional[str] = None,
    gold: Optional[Sequence[Optional[Record]]] = None,
    predictions: Optional[Sequence[Prediction]] = None,
    limit: int = 50,
    **options: Any,
) -> Report:
    """Measure a corpus's sources against their consensus.

    `gold`, as `read_gold_records` gives it, and `predictions` have an entry a record, and change no estimate.
    `limit` bounds the records to label again, and the likely label errors. `options` go to the aggregator,
    which is `auto` unless `method` says otherwise.
    """
    records, scheme, method = _with_named_sources(corpus), corpus.scheme, method or "auto"
    if not any(map(has_votes, records)):
        raise InputError(f"{title}: there are no labels to report on. `check` shows how the input is read.")
    aggregator = make_method(method, records, scheme, **options)
    scale = None
    if corpus.task is Task.CLASS:
        scale = rating_scale(count_labels(records, scheme), corpus.options.order)
    if isinstance(aggregator, SetAggregator):
        found = assess_sets(records, scheme, aggregator, limit)
    else:
        found = assess_rows(records, scheme, aggregator, limit, scale)

    if scale and isinstance(aggregator, SetAggregator):  # very many ratings
        ratings = Ratings.of(Votes.from_records(records, scheme), scale)
        found.agreement.ordinal_alpha, found.agreement.interval_alpha = ratings.alphas()

    flagged = {annotator.name for annotator in found.annotators if annotator.flag}
    depths = Counter(map(_count_annotators, records))
    report = Report(
        title=title,
        task="documents" if records[0].is_document else _SUBJECTS[scheme],
        scheme=scheme,
        method=method,
        records=len(records),
        tokens=sum(len(record.tokens or ()) for record in records),
        annotations=sum(depth * count for depth, count in depths.items()),
        overlap=dict(sorted(depths.items())),
        notes=[*corpus.notes, *(f"{kind}: {count:,}" for kind, count in corpus.warning_counts().items())],
        agreement=found.agreement,
        annotators=found.annotators,
        disputed=found.disputed,
        relabel=[
            make_card(index, records[index], found.proposed[index], scheme, doubt, flagged)
            for index, doubt in found.chosen
        ],
        phrases=found.phrases[:_PHRASES],
        method_summary=aggregator.summary,
        disagreements=found.disagreements,
        departures=examine_departures(records, found.agreed, scheme, aggregator.trusted),
        several_classes=corpus.task is Task.CLASSES,
        scale=scale,
        corpus=corpus,
    )
    if gold is not None:
        _add_gold(report, records, found.agreed, gold)
    if predictions is not None:
        predicted = predicted_sets(records, predictions, scheme)
        report.model = examine_model(records, found.agreed, predictions, predicted, scheme, limit)
        for annotator, scores in zip(
            found.annotators, _by_annotator(report, records, predicted), strict=True
        ):
            annotator.model = scores
    return report


def _with_named_sources(corpus: Corpus) -> list[Record]:
    if set(corpus.sources) - {TUNING_GOLD}:
        return corpus.records
    records = []
    for record in corpus.records:
        if record.spans is not None:
            record = replace(record, span_annotations={UNNAMED: record.spans, **record.span_annotations})
        elif record.tags is not None:
            record = replace(record, annotations={UNNAMED: record.tags, **record.annotations})
        records.append(record)
    return records


def _count_annotators(record: Record) -> int:
    names = [name for name, tags in record.annotations.items() if any(tags)] or record.span_annotations
    return sum(name != TUNING_GOLD for name in names)


def _by_annotator(
    report: Report, records: Sequence[Record], reference: Sequence[Optional[SpanSet]]
) -> list[Optional[LabelScores]]:
    """The scores of the report's annotators, each on the types that it knows, without its coarse labels."""
    knows = {one.name: one.knows for one in report.annotators}
    pairs: dict[str, list[tuple[SpanSet, SpanSet]]] = {name: [] for name in knows}
    for record, expected in zip(records, reference, strict=True):
        for name in record.sources if expected else ():
            if expected and name in knows and (given := record.span_set(report.scheme, name)):
                pairs[name].append(within_scope(given, expected, record.scope(name), knows[name]))
    return [score_labels(report.scheme, own) for own in pairs.values()]


def _add_gold(
    report: Report,
    records: Sequence[Record],
    agreed: Sequence[Optional[SpanSet]],
    gold: Sequence[Optional[Record]],
) -> None:
    truth = [record.span_set(report.scheme) if record else None for record in gold]
    for annotator, scores in zip(report.annotators, _by_annotator(report, records, truth), strict=True):
        annotator.gold = scores
    both = [
        (one.estimate.overall.f1, one.gold.overall.f1) for one in report.people if one.estimate and one.gold
    ]
    spearman = None
    if len(both) > 2 and all(len(set(column)) > 1 for column in zip(*both, strict=True)):
        spearman = float(np.corrcoef([_ranks(column) for column in np.array(both).T])[0, 1])
    pairs = against_gold(agreed, gold, report.scheme)
    if consensus := score_labels(report.scheme, pairs):
        report.gold = GoldFindings(len(pairs), consensus, spearman)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank. Importing SciPy's takes longer than the rest of a small report."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[which]
