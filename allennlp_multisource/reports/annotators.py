"""Each source against the consensus, on the tokens that someone else labelled too.

A likely spammer has a habit, or is far below the median annotator beyond what chance explains: under half
in Cohen's kappa over tags, (p_o - p_e) / (1 - p_e), plus a standard error, or under a third in the upper
end of its F1's interval. A rule is judged by where it fires, and is never called a spammer.
"""

from collections.abc import Mapping, Sequence
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators import Consensus, Votes
from allennlp_multisource.documents.record import TUNING_GOLD
from allennlp_multisource.reports.agreement import ratio
from allennlp_multisource.reports.comparison import Comparison, count_within
from allennlp_multisource.reports.data import Annotator, Interval, LabelScores, RuleScores
from allennlp_multisource.reports.gold import scores_of
from allennlp_multisource.reports.shrinkage import shrink
from allennlp_multisource.reports.silence import known_types, meant_labels
from allennlp_multisource.runtime.schemes import Scheme

FEWEST_SPANS = 10
"""Nobody is flagged on fewer spans of the consensus than this."""
_LOWEST_KAPPA = 0.2


def assess_annotators(
    consensus: Consensus,
    with_others: Sequence[Optional[float]],
    trusted: Sequence[str],
    habits: Mapping[str, str],
) -> list[Annotator]:
    """Score each source, and flag the likely spammers. `habits` says what some always do."""
    votes, count, comparison = consensus.votes, len(consensus.votes.sources), Comparison(consensus)
    records, shared_records = (
        np.bincount(each.labelled().pair_source, minlength=count) for each in (votes, comparison.votes)
    )
    spans = np.bincount(votes.pair_source[votes.spans.sequence], minlength=count)
    judged = (shared_records > 0) & ~comparison.rules  # (sources,)
    crowd = judged & ~votes.select(trusted)
    scores, intervals, known = _scores(comparison), _intervals(comparison, crowd), known_types(votes)
    confusions, rules = comparison.confusions(), _rule_scores(votes, comparison, scores)
    kappa, error = _kappas(comparison)

    # Two annotators who differ cannot outvote each other.
    outvoted = (np.bincount(votes.label_source, comparison.depth > 2, count) > 0) | bool(trusted)
    suspect = crowd & outvoted & np.array([each.overall.expected >= FEWEST_SPANS for each in scores])
    usual_kappa = _median(kappa[judged])
    usual_f1 = _median(np.array([each.mean for each in intervals])[judged])

    def flag(source: int) -> Optional[str]:
        match = scores[source].overall
        by_tags = kappa[source] + error[source] < max(_LOWEST_KAPPA, usual_kappa / 2)
        if not (suspect[source] and (by_tags or intervals[source].high < usual_f1 / 3)):
            return None
        if votes.scheme is Scheme.BIO and match.marked < match.expected / 3:
            return "marks very little"
        return "rarely agrees with the others" if by_tags else "rarely marks the same spans as the others"

    annotators = [
        Annotator(
            name=name,
            records=int(records[source]),
            spans=int(spans[source]),
            shared_records=int(shared_records[source]),
            trusted=name in trusted,
            agreement=with_others[source],
            estimate=scores[source] if shared_records[source] else None,
            kappa=float(kappa[source]) if judged[source] and np.isfinite(kappa[source]) else None,
            confusions=confusions[source],
            flag=None if name in trusted else habits.get(name) or flag(source),
            shrunk=intervals[source] if crowd[source] else None,
            knows=known.get(name),
            rule=rules.get(source),
        )
        for source, name in enumerate(votes.sources)
        if name != TUNING_GOLD
    ]
    return in_order(annotators)


def in_order(annotators: Sequence[Annotator]) -> list[Annotator]:
    """The trusted first, then the surest to be good, and the rules last, by coverage."""
    return sorted(annotators, key=_rank)


def _rank(one: Annotator) -> tuple[bool, float, int, str]:
    if one.rule:
        return True, -(one.rule.coverage or 0), -one.spans, one.name
    return False, -one.shrunk.low if one.shrunk else -1 if one.trusted else 1, -one.records, one.name


def _median(values: ndarray) -> float:
    values = values[np.isfinite(values)]
    return float(np.median(values)) if len(values) else 0.0


def _scores(comparison: Comparison) -> list[LabelScores]:
    kinds = comparison.votes.span_reader.kinds
    scores = [scores_of(dict(zip(kinds, rows, strict=True))) for rows in comparison.span_counts().tolist()]
    if comparison.votes.scheme is Scheme.BIO:
        for each, token, overlap in zip(scores, *comparison.lenient_f1(), strict=True):
            each.token_f1, each.overlap_f1 = float(token), float(overlap)
    return scores


def _intervals(comparison: Comparison, crowd: ndarray) -> list[Interval]:
    given, wanted, pairs = comparison.given, comparison.wanted, comparison.votes.pair_source
    hits = 2 * np.bincount(comparison.correct.sequence, minlength=len(pairs))  # (pairs,)
    trials = np.bincount(np.concatenate([given.sequence, wanted.sequence]), minlength=len(pairs))
    return shrink(pairs, hits, trials, crowd)


def _kappas(comparison: Comparison) -> tuple[ndarray, ndarray]:
    """Kappa and its standard error, each (sources,), and NaN where undefined."""
    votes = comparison.votes
    known, shape = votes.labels >= 0, (len(votes.sources), len(votes.tags))
    source, label, truth = (each[known] for each in (votes.label_source, votes.labels, comparison.truth))
    given, wanted = (
        np.bincount(source * shape[1] + tags, minlength=shape[0] * shape[1]).reshape(shape)
        for tags in (label, truth)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        total = given.sum(axis=1)
        observed = np.bincount(source, label == truth, shape[0]) / total
        chance = (given * wanted).sum(axis=1) / total**2
        # The tags of a long span go wrong together, so the error is also taken over records.
        pair = np.repeat(np.arange(len(votes.pair_source)), votes.pair_lengths)[known]
        by_record = np.bincount(pair, (label == truth) - observed[source], len(votes.pair_source))
        scatter = np.bincount(votes.pair_source, by_record**2, shape[0])
        error = np.sqrt(np.maximum(scatter, total * observed * (1 - observed))) / total / (1 - chance)
        return (observed - chance) / (1 - chance), error


def _rule_scores(
    votes: Votes, comparison: Comparison, scores: Sequence[LabelScores]
) -> dict[int, RuleScores]:
    if not comparison.rules.any():
        return {}
    tally, reader = meant_labels(votes).tally(), votes.span_reader
    alike = tally @ (reader.kind_of[:-1, None] == reader.kind_of[:-1])  # (positions, tags) votes for its type
    own = reader.read(votes.labels, votes.pair_lengths)
    support = alike[votes.label_position, votes.labels]  # (labels,)
    against = tally.sum(axis=1)[votes.label_position] - support
    fired = comparison.by_source(own, np.ones(len(own.start)))
    conflicts = comparison.by_source(own, count_within(against > 0, own) > 0)
    alone = comparison.by_source(own, count_within(support > 1, own) == 0)
    found = comparison.by_source(comparison.wanted, count_within(comparison.same_kind, comparison.wanted) > 0)
    return {
        source: RuleScores(
            coverage=ratio(found[source], scores[source].overall.expected),
            precision=scores[source].overall.precision if scores[source].overall.marked else None,
            conflicts=ratio(conflicts[source], fired[source]),
            alone=ratio(alone[source], fired[source]),
        )
        for source in np.flatnonzero(comparison.rules).tolist()
    }
