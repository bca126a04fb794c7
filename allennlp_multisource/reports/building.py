"""From a corpus, and perhaps gold labels and a model's predictions, to a `Report`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Any, Optional

import numpy as np

from allennlp_multisource.aggregators import Consensus, Votes, make_aggregator
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.record import TUNING_GOLD, Record, Tags
from allennlp_multisource.errors import InputError
from allennlp_multisource.reports.agreement import measure_agreement
from allennlp_multisource.reports.annotators import assess_annotators
from allennlp_multisource.reports.cards import make_card
from allennlp_multisource.reports.data import Annotator, GoldFindings, Report, Scores, Task
from allennlp_multisource.reports.disputes import find_disagreements
from allennlp_multisource.reports.doubt import count_disputed, rank_for_relabelling
from allennlp_multisource.reports.gold import TagSequence, score_labels
from allennlp_multisource.reports.habits import find_habits, set_aside
from allennlp_multisource.reports.phrases import find_phrases
from allennlp_multisource.reports.predictions import Prediction, examine_model, predicted_tags
from allennlp_multisource.reports.silence import among_annotators, within_scope
from allennlp_multisource.runtime.schemes import Scheme

UNNAMED = "labels"
"""The name of the one annotator of a corpus that names none."""
_PHRASES = 30
_LEAST_SKILL = 0.02
_TASKS: dict[Scheme, Task] = {Scheme.BIO: "entities", Scheme.BIES: "segmentation", Scheme.PLAIN: "tags"}


def build_report(
    corpus: Corpus,
    title: str = "annotations",
    method: Optional[str] = None,
    gold: Optional[Sequence[Optional[Tags]]] = None,
    predictions: Optional[Sequence[Prediction]] = None,
    limit: int = 50,
    **options: Any,
) -> Report:
    """`gold` and `predictions` have an entry a record, and change no estimate.

    `limit` bounds the records to label again, and the likely label errors. `options` go to the aggregator,
    which is `auto` unless `method` says otherwise.
    """
    records, scheme, method = _with_named_sources(corpus), corpus.scheme, method or "auto"
    votes = Votes.from_records(records, scheme)
    if not (votes.labels >= 0).any():
        raise InputError(f"{title}: there are no labels to report on. `check` shows how the input is read.")
    aggregator = make_aggregator(method, **options)
    habits = find_habits(votes, aggregator.trusted)
    labelled = _labelled(records)
    consensus, agreed = _where(labelled, aggregator.fit_predict(set_aside(votes, habits)))
    consensus = replace(consensus, votes=votes)
    agreement, with_others = measure_agreement(consensus)
    annotators = assess_annotators(consensus, with_others, aggregator.trusted, habits)

    # What to label again and what to mend in the guidelines is asked as if the flagged had not taken part.
    flagged = {annotator.name for annotator in annotators if annotator.flag}
    sound, proposed = replace(consensus, votes=set_aside(votes, flagged)), agreed
    if flagged - habits.keys():
        sound, proposed = _where(labelled, aggregator.predict(sound.votes))
    phrases, minority = find_phrases(records, proposed, scheme)
    chosen, _ = rank_for_relabelling(sound, minority, aggregator.trusted, limit, _weights(votes, annotators))

    depths = Counter(
        sum(any(tags) for name, tags in record.annotations.items() if name != TUNING_GOLD)
        for record in records
    )
    report = Report(
        title=title,
        task="documents" if records[0].is_document else _TASKS[scheme],
        scheme=scheme,
        method=method,
        records=len(records),
        tokens=sum(len(record.tokens or ()) for record in records),
        annotations=sum(depth * count for depth, count in depths.items()),
        overlap=dict(sorted(depths.items())),
        notes=[*corpus.notes, *(f"{kind}: {count:,}" for kind, count in corpus.warning_counts().items())],
        agreement=agreement,
        annotators=annotators,
        disputed=count_disputed(among_annotators(votes)),
        relabel=[make_card(at, records[at], proposed[at], scheme, doubt, flagged) for at, doubt in chosen],
        phrases=phrases[:_PHRASES],
        method_summary=aggregator.summary,
        disagreements=find_disagreements(sound),
        corpus=corpus,
    )
    if gold is not None:
        _add_gold(report, records, agreed, gold)
    if predictions is not None:
        tags = predicted_tags(records, predictions, scheme)
        report.model = examine_model(records, agreed, predictions, tags, scheme, limit)
        for annotator, scores in zip(annotators, _by_annotator(report, records, tags), strict=True):
            annotator.model = scores
    return report


def _with_named_sources(corpus: Corpus) -> list[Record]:
    if set(corpus.sources) - {TUNING_GOLD}:
        return corpus.records
    return [
        replace(record, annotations={UNNAMED: record.tags, **record.annotations}) if record.tags else record
        for record in corpus.records
    ]


def _labelled(records: Sequence[Record]) -> np.ndarray:
    """Whether anyone labelled each token: (positions,)."""
    mask: list[bool] = []
    for record in records:
        rows = record.annotations.values()
        whole = any(None not in tags for tags in rows)
        mask += [whole] * record.length if whole or not rows else map(any, zip(*rows, strict=True))
    return np.array(mask, bool)


def _where(labelled: np.ndarray, consensus: Consensus) -> tuple[Consensus, list[Tags]]:
    """The consensus and its tags, unknown where nobody gave a label and it is only a guess."""
    votes, ids = consensus.votes, np.where(labelled, consensus.ids, -1)
    names = np.array([*votes.tags, None], object)[ids]
    return Consensus(votes, ids, consensus.posteriors), [row.tolist() for row in votes.by_sentence(names)]


def _weights(votes: Votes, annotators: Sequence[Annotator]) -> np.ndarray:
    """The square of each source's kappa, or of a rule's precision, and the median where there is none."""
    skills = {one.name: one.rule.precision if one.rule else one.kappa for one in annotators}
    known = {name: max(skill, _LEAST_SKILL) for name, skill in skills.items() if skill is not None}
    usual = median(known.values() or [1.0])
    return np.array([known.get(name, usual) for name in votes.sources]) ** 2


def _by_annotator(
    report: Report, records: Sequence[Record], reference: Sequence[Optional[TagSequence]]
) -> list[Optional[Scores]]:
    """The scores of the report's annotators, each on the types that it knows, without its coarse labels."""
    knows = {one.name: one.knows for one in report.annotators}
    pairs: dict[str, list[tuple[TagSequence, TagSequence]]] = {name: [] for name in knows}
    for record, expected in zip(records, reference, strict=True):
        for name, given in record.annotations.items():
            if expected is not None and name in knows:
                pairs[name].append(within_scope(given, expected, record.scope(name), knows[name]))
    return [score_labels(report.scheme, own) for own in pairs.values()]


def _add_gold(
    report: Report, records: Sequence[Record], agreed: Sequence[Tags], gold: Sequence[Optional[Tags]]
) -> None:
    for annotator, scores in zip(report.annotators, _by_annotator(report, records, gold), strict=True):
        annotator.gold = scores
    both = [
        (one.estimate.overall.f1, one.gold.overall.f1) for one in report.people if one.estimate and one.gold
    ]
    comparable = len(both) > 2 and all(len(set(column)) > 1 for column in zip(*both, strict=True))
    if consensus := score_labels(report.scheme, zip(agreed, gold, strict=True)):
        spearman = (
            float(np.corrcoef([_ranks(column) for column in np.array(both).T])[0, 1]) if comparable else None
        )
        report.gold = GoldFindings(sum(tags is not None for tags in gold), consensus, spearman)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank. Importing SciPy's takes longer than the rest of a small report."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[which]
