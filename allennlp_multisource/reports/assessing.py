"""Make the consensus of rows of tags, and measure the sources against it."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Optional

import numpy as np

from allennlp_multisource.aggregators import Aggregator, Consensus, Votes
from allennlp_multisource.aggregators.ballots import Ballot
from allennlp_multisource.documents.ratings import Scale
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.reports.agreement import measure_agreement
from allennlp_multisource.reports.annotators import assess_annotators, in_order
from allennlp_multisource.reports.assessment import Assessment
from allennlp_multisource.reports.data import Annotator
from allennlp_multisource.reports.disputes import find_disagreements
from allennlp_multisource.reports.doubt import count_disputed, rank_for_relabelling
from allennlp_multisource.reports.habits import find_habits, set_aside
from allennlp_multisource.reports.phrases import find_phrases
from allennlp_multisource.reports.ratings import Ratings
from allennlp_multisource.reports.sets.annotators import add_scopes
from allennlp_multisource.reports.silence import among_annotators
from allennlp_multisource.runtime.schemes import Scheme

_LEAST_SKILL = 0.02


def assess_rows(
    records: Sequence[Record],
    scheme: Scheme,
    aggregator: Aggregator,
    limit: int,
    scale: Optional[Scale] = None,
) -> Assessment:
    """Assess a flat corpus. At most `limit` records are chosen to be labelled again."""
    votes = Votes.from_records(records, scheme)
    habits = find_habits(votes, aggregator.trusted)
    labelled = _labelled(records)
    consensus, agreed = _where(labelled, aggregator.fit_predict(set_aside(votes, habits)))
    consensus = replace(consensus, votes=votes)
    agreement, with_others = measure_agreement(consensus)
    annotators = assess_annotators(consensus, with_others, aggregator.trusted, habits)
    agreed_sets = _as_sets(agreed, scheme)
    if records[0].is_document and votes.scopes:  # rules for classes
        add_scopes(annotators, [Ballot(record, scheme) for record in records], agreed_sets)
        annotators = in_order(annotators)
    ratings = None if scale is None else Ratings.of(votes, scale)
    if ratings is not None:
        agreement.ordinal_alpha, agreement.interval_alpha = ratings.alphas()
        _judge_raters(annotators, ratings, habits, aggregator.trusted)

    # What to label again and what to mend in the guidelines is asked as if the flagged had not taken part.
    flagged = {annotator.name for annotator in annotators if annotator.flag}
    sound, proposed = replace(consensus, votes=set_aside(votes, flagged)), agreed
    if flagged - habits.keys():
        sound, proposed = _where(labelled, aggregator.predict(sound.votes))
    phrases, minority = find_phrases(records, proposed, scheme)
    spreads = None if scale is None else Ratings.of(sound.votes, scale).spreads()
    weights = _weights(votes, annotators)
    chosen = rank_for_relabelling(sound, minority, aggregator.trusted, limit, weights, spreads)
    return Assessment(
        agreed=agreed_sets,
        proposed=agreed_sets if proposed is agreed else _as_sets(proposed, scheme),
        agreement=agreement,
        annotators=annotators,
        disputed=count_disputed(among_annotators(votes)),
        disagreements=find_disagreements(sound),
        phrases=phrases,
        chosen=chosen,
    )


def _judge_raters(
    annotators: Sequence[Annotator], ratings: Ratings, habits: dict[str, str], trusted: Sequence[str]
) -> None:
    """Flag by how well ratings follow the others', so that being one step off makes nobody a spammer."""
    raters = ratings.raters()
    unrelated = ratings.unrelated(raters, trusted)
    for one in (one for one in annotators if not one.rule):
        one.rater = raters.get(one.name)
        one.flag = habits.get(
            one.name, "hardly follows the others' ratings" if one.name in unrelated else None
        )


def _as_sets(rows: Sequence[Tags], scheme: Scheme) -> list[Optional[SpanSet]]:
    return [SpanSet.of_tags(tags, scheme) if any(tags) else None for tags in rows]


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
