"""Make the consensus of rows of tags, and measure the sources against it."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Optional

import numpy as np

from allennlp_multisource.aggregators import Aggregator, Consensus, Votes
from allennlp_multisource.aggregators.ballots import Ballot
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
from allennlp_multisource.reports.sets.annotators import add_scopes
from allennlp_multisource.reports.silence import among_annotators
from allennlp_multisource.runtime.schemes import Scheme

_LEAST_SKILL = 0.02


def assess_rows(records: Sequence[Record], scheme: Scheme, aggregator: Aggregator, limit: int) -> Assessment:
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

    # What to label again and what to mend in the guidelines is asked as if the flagged had not taken part.
    flagged = {annotator.name for annotator in annotators if annotator.flag}
    sound, proposed = replace(consensus, votes=set_aside(votes, flagged)), agreed
    if flagged - habits.keys():
        sound, proposed = _where(labelled, aggregator.predict(sound.votes))
    phrases, minority = find_phrases(records, proposed, scheme)
    chosen, _ = rank_for_relabelling(sound, minority, aggregator.trusted, limit, _weights(votes, annotators))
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
