"""Annotators who give one tag whatever the text. Against one other, a model takes them to be right."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from allennlp_multisource.aggregators import Votes
from allennlp_multisource.documents.record import TUNING_GOLD
from allennlp_multisource.reports.silence import meant_labels, rules_of
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

_FEWEST_OCCASIONS = 10
_RARELY = 0.1


def find_habits(votes: Votes, trusted: Collection[str]) -> dict[str, str]:
    """Those who leave their favourite tag a tenth as often as all the others on a token do together.

    A rule has no habit, and a source that knows some types is not blamed for passing over the others.
    """
    exempt = {TUNING_GOLD, *compress(votes.sources, votes.select(trusted)), *rules_of(votes)}
    votes = meant_labels(votes)
    known, shape = votes.labels >= 0, (len(votes.sources), len(votes.tags))
    source, label, position = (
        each[known] for each in (votes.label_source, votes.labels, votes.label_position)
    )
    favourite = (
        np.bincount(source * shape[1] + label, minlength=shape[0] * shape[1]).reshape(shape).argmax(axis=1)
    )
    tally = votes.tally()  # (positions, tags)
    shared, usual = (tally.sum(axis=1) > 1)[position], label == favourite[source]  # each (known labels,)
    others_leave = tally[position, favourite[source]] == usual  # the only vote for it, if any, is its own
    own, occasions = (np.bincount(source, shared & leaves, shape[0]) for leaves in (~usual, others_leave))
    # One long span is one occasion.
    follows = (
        np.roll(others_leave, 1) & (np.diff(position, prepend=-2) == 1) & ~np.isin(position, votes.starts)
    )
    stretches = np.bincount(source, shared & others_leave & ~follows, shape[0])
    habits = {}
    for number in np.flatnonzero((stretches >= _FEWEST_OCCASIONS) & (own < _RARELY * occasions)):
        tag = votes.tags[favourite[number]]
        idle = votes.scheme is Scheme.BIO and tag == OUTSIDE
        habits[votes.sources[number]] = "marks almost nothing" if idle else f"nearly always answers {tag}"
    return {name: habit for name, habit in habits.items() if name not in exempt}


def set_aside(votes: Votes, names: Collection[str]) -> Votes:
    """The votes without these sources' labels, but for tokens that nobody else labelled."""
    if not names:
        return votes
    aside = votes.select(names)  # (sources,)
    covered = votes.tally((~aside).astype(np.float64)).sum(axis=1) > 0  # (positions,)
    gone = aside[votes.label_source] & covered[votes.label_position]  # (labels,)
    coarse = None if votes.coarse_labels is None else np.where(gone, -1, votes.coarse_labels)
    return replace(votes, labels=np.where(gone, -1, votes.labels), coarse_labels=coarse)
