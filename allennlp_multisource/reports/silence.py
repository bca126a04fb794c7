"""What a source's labels really say, once its scope is taken into account.

A rule's `O` is no opinion. Nor is the `O` of a source that knows only some types, on an entity of another.
"""

from dataclasses import replace
from itertools import compress

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators import Votes
from allennlp_multisource.aggregators.opinions import Opinions
from allennlp_multisource.documents.record import TUNING_GOLD
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme


def known_types(votes: Votes) -> dict[str, list[str]]:
    """The types on which each source with a scope is judged. A rule's are those that it marks.

    Someone who marks nothing at all is not excused by a scope that was only detected.
    """
    if not votes.scopes or votes.scheme is not Scheme.BIO:
        return {}
    kinds, opinions, known = votes.span_reader.kinds, Opinions(votes, detected=True), {}
    marks = np.zeros((len(votes.sources), len(kinds)), bool)
    marks[votes.pair_source[votes.spans.sequence], votes.spans.kind] = True
    for name, scope, knows, marked in zip(votes.sources, opinions.scopes, opinions.knows, marks, strict=True):
        if scope.knows is not None and (marked.any() or scope.coarse or not scope.detected):
            known[name] = list(compress(kinds, marked if scope.abstains else knows))
    return known


def rules_of(votes: Votes) -> list[str]:
    """The sources that say nothing where they do not fire."""
    return [name for name in known_types(votes) if votes.scopes[name].abstains]


def foreign_tags(votes: Votes) -> ndarray:
    """The tags of the types that each source does not know: (sources, tags)."""
    known, foreign = known_types(votes), np.zeros((len(votes.sources), len(votes.tags)), bool)
    for row, name in zip(foreign, votes.sources, strict=True):
        if name in known:
            row[:] = [tag != OUTSIDE and tag[2:] not in known[name] for tag in votes.tags]
    return foreign


def meant_labels(votes: Votes) -> Votes:
    """The votes without a rule's `O`, or an `O` where someone marked a type that its source lacks."""
    if not known_types(votes):
        return votes
    marked = (votes.tally() > 0) & (votes.span_reader.kind_of[:-1] >= 0)  # (positions, tags)
    outside, labels = votes.labels == votes.tags.index(OUTSIDE), votes.labels.copy()  # each (labels,)
    asked = np.flatnonzero(outside & (marked.sum(axis=1) > 0)[votes.label_position])
    foreign = marked[votes.label_position[asked]] & foreign_tags(votes)[votes.label_source[asked]]
    labels[asked[foreign.any(axis=1)]] = -1
    labels[outside & votes.select(rules_of(votes))[votes.label_source]] = -1
    return replace(votes, labels=labels)


def among_annotators(votes: Votes) -> Votes:
    """The `meant_labels`, without the gold labels that were given to learn from."""
    if TUNING_GOLD in votes.sources:
        gold = votes.select([TUNING_GOLD])[votes.label_source]
        votes = replace(votes, labels=np.where(gold, -1, votes.labels))
    return meant_labels(votes)
