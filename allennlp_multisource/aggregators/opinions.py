"""Votes read through their sources' scopes, so that each label is a set of permitted tags."""

from dataclasses import replace
from functools import cached_property
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.scopes import FACE_VALUE
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme


class Opinions:
    """`detected` also takes the scopes that were inferred from the labels."""

    def __init__(self, votes: Votes, detected: bool = False) -> None:
        self.votes = votes
        scopes = [votes.scopes.get(name, FACE_VALUE) for name in votes.sources]
        self.scopes = scopes if detected else [scope.declared for scope in scopes]
        self.abstains = np.array([scope.abstains for scope in self.scopes], bool)  # (sources,)

    @cached_property
    def permits(self) -> ndarray:
        """(answers, tags): an answer is one of the tags, or after them, one of the coarse tags."""
        tags = self.votes.tags
        coarse = np.array([np.isin(tags, fine) for fine in self.votes.coarse_tags]).reshape(-1, len(tags))
        return np.vstack([np.eye(len(tags)), coarse])

    @cached_property
    def answers(self) -> ndarray:
        """(labels,) index into `permits`, or -1 where unknown."""
        labels, coarse = self.votes.labels, self.votes.coarse_labels
        return labels if coarse is None else np.where(coarse >= 0, len(self.votes.tags) + coarse, labels)

    @cached_property
    def unruled(self) -> ndarray:
        """(sources, tags): the entity tags that a source's `O` leaves possible."""
        tags = self.votes.tags
        if self.votes.scheme is not Scheme.BIO:
            return np.zeros((len(self.scopes), len(tags)), bool)
        others = np.array(tags) != OUTSIDE
        rows = {scope: np.isin(tags, scope.permitted(OUTSIDE, tags)) & others for scope in set(self.scopes)}
        return np.array([rows[scope] for scope in self.scopes]).reshape(-1, len(tags))

    @property
    def knows(self) -> ndarray:
        """(sources, kinds): whether the source's `O` speaks against the entity type."""
        return ~self.unruled[:, [self.votes.tags.index(f"B-{kind}") for kind in self.votes.span_reader.kinds]]

    def approvals(self, weights: Optional[ndarray] = None) -> tuple[ndarray, ndarray]:
        """The summed `weights` of the sources that gave each tag, and of those whose scoped `O` permits it.

        Each is (positions, tags). A coarse label gives every tag that it stands for.
        """
        votes = self.votes
        given = votes.tally(weights)
        permitted = np.zeros(given.shape)
        weights = np.ones(len(votes.sources)) if weights is None else weights
        if votes.coarse_labels is not None:
            at = np.flatnonzero(votes.coarse_labels >= 0)
            fine = self.permits[self.answers[at]] * weights[votes.label_source[at], None]
            np.add.at(given, votes.label_position[at], fine)
        for row in np.unique(self.unruled[self.unruled.any(axis=1)], axis=0):
            outside = votes.tags.index(OUTSIDE)
            at = (self.unruled == row).all(axis=1)[votes.label_source] & (votes.labels == outside)
            silent = np.bincount(votes.label_position[at], weights[votes.label_source[at]], votes.size)
            given[:, outside] -= silent
            permitted[:, row | (np.arange(len(row)) == outside)] += silent[:, None]
        return given.round(9), permitted

    def tally(self, weights: Optional[ndarray] = None) -> ndarray:
        """The vote. A scoped `O` counts for itself, and for the tags it permits that another source gave."""
        if self.votes.coarse_labels is None and not self.unruled.any():
            return self.votes.tally(weights)
        given, permitted = self.approvals(weights)
        return given + permitted * ((given > 0) | (np.array(self.votes.tags) == OUTSIDE))

    def ruled_out(self, trusted: ndarray) -> ndarray:
        """The tags that the `trusted` sources, a mask, exclude: (positions, tags)."""
        given, permitted = self.approvals(trusted.astype(np.float64))
        by_given, by_all = given.any(axis=1, keepdims=True), permitted.max(axis=1, keepdims=True)
        return np.where(by_given, given == 0, permitted < by_all)

    def plain(self) -> Votes:
        """For models without scopes: a scoped `O` is unknown where it permits another's tag."""
        votes = self.votes
        if not self.unruled.any():
            return votes
        given = (votes.tally() > 0) & self.unruled.any(axis=0)  # (positions, tags)
        is_silent = votes.labels == votes.tags.index(OUTSIDE)
        at = np.flatnonzero(is_silent & given.any(axis=1).take(votes.label_position))
        permits = given[votes.label_position[at]] & self.unruled[votes.label_source[at]]
        labels = votes.labels.copy()
        labels[at[permits.any(axis=1)]] = -1
        return replace(votes, labels=labels)
