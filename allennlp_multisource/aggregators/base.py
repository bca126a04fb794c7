"""What all aggregators share: the interface, trusted sources, the tie rule and valid output."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Optional, TypeVar

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.opinions import Opinions
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.record import TUNING_GOLD
from allennlp_multisource.errors import InputError
from allennlp_multisource.kernels.chain_loops import FORBIDDEN
from allennlp_multisource.kernels.chains import Chains
from allennlp_multisource.kernels.constraints import Constraints
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

logger = logging.getLogger(__name__)
Self = TypeVar("Self", bound="Aggregator")

_SHARED_STATE = ("tags", "sources", "trusted", "votes_only")
_ENOUGH_OVERLAP, _MOST_OVERRULED = 0.5, 0.1

TIE = 1e-6
"""Scores closer than this are tied. It is far above the rounding that the order of sources causes."""


class Aggregator(ABC):
    """Labels in; tags, posteriors and each source's quality out.

    What `fit` learns is public, in the attributes that `fitted` names.

    # Parameters

    trusted : sources whose labels are the truth
    """

    fitted: ClassVar[tuple[str, ...]] = ()
    """The names of the arrays that `_fit` sets, which `state` saves."""

    models_errors: ClassVar[bool] = True
    """Such a method has nothing to learn from sources that never disagree, and then takes the token vote."""

    detected: ClassVar[bool] = False
    """Such a method reads the scopes itself, the inferred ones too. Others get `Opinions.plain`."""

    def __init__(self, trusted: Sequence[str] = ()) -> None:
        self.trusted = [trusted] if isinstance(trusted, str) else list(trusted)
        self.tags: list[str] = []
        self.sources: list[str] = []
        self.preference = np.zeros(0)  # (tags,) in [0, 1); the higher wins a tie
        self.votes_only = False
        self.only_given = False
        """Set before `fit` if spans that no source gave will be replaced, which a method may plan for."""
        self.summary = ""
        """After `fit`, a line for the user on what was done and why, if the method has a choice."""

    @abstractmethod
    def _fit(self, votes: Votes) -> None: ...

    @abstractmethod
    def _predict(self, votes: Votes) -> Consensus: ...

    def fit(self: Self, votes: Votes) -> Self:
        if not (votes.labels >= 0).any() and votes.coarse_labels is None:
            raise InputError("there are no annotators' labels to aggregate")
        chosen = zip(votes.sources, votes.select(self.trusted), strict=True)
        self.trusted = [name for name, trusted in chosen if trusted or name == TUNING_GOLD]
        self.tags, self.sources = list(votes.tags), list(votes.sources)
        self.preference = _preference(votes)
        self.votes_only = self.models_errors and not (_undisputed(votes) == -2).any()
        if not self.votes_only:
            self._fit(self._as_meant(votes))
        return self

    def predict(self, votes: Votes) -> Consensus:
        """The consensus under what was fitted. No sentence affects another."""
        if not self.tags:
            raise ValueError("call fit or load_state before predict")
        if (list(votes.tags), list(votes.sources)) != (self.tags, self.sources):
            raise ValueError("predict needs the tags and sources that fit was given, in the same order")
        if self.votes_only:
            return self.vote(votes)
        return replace(self._predict(self._as_meant(votes)), votes=votes)

    def _as_meant(self, votes: Votes) -> Votes:
        """The votes, read by what is known of each source's scope."""
        return votes if self.detected else Opinions(votes).plain()

    def fit_predict(self, votes: Votes) -> Consensus:
        """Also logs a warning for each reason to doubt that the method suits these votes."""
        consensus = self.fit(votes).predict(votes)
        for doubt in self._doubts(consensus):
            logger.warning("warning: %s. The default method, auto, is made for such input.", doubt)
        return consensus

    def _doubts(self, consensus: Consensus) -> Iterator[str]:
        votes = consensus.votes
        if not self.models_errors or self.votes_only:
            return
        if votes.coarse_labels is not None:
            yield "this method makes no use of labels that stand for several types"
        if votes.overlap < _ENOUGH_OVERLAP:
            yield (
                f"only {votes.overlap:.0%} of the records have several sources, which is too few for this "
                "method to learn their errors from, and it may do worse than a vote"
            )
        elif not self.trusted and (share := _overruled(consensus)) > _MOST_OVERRULED:
            yield f"this method changed {share:.0%} of the labels that no source disputed"

    def state(self) -> dict[str, Any]:
        """What was fitted, as JSON, for `load_state` of an aggregator made with the same options."""
        arrays = {name: getattr(self, name).tolist() for name in ("preference", *self.fitted)}
        return {**{name: getattr(self, name) for name in _SHARED_STATE}, **arrays}

    def load_state(self: Self, state: Mapping[str, Any]) -> Self:
        for name in _SHARED_STATE:
            setattr(self, name, state[name])
        for name in ("preference", *self.fitted):
            setattr(self, name, np.array(state[name], getattr(self, name).dtype))
        return self

    def _ruled_out(self, votes: Votes) -> Optional[ndarray]:
        """The tags that trusted sources exclude: (positions, tags), or None if nobody is trusted."""
        if not self.trusted:
            return None
        return Opinions(votes).ruled_out(votes.select(self.trusted))

    def vote(self, votes: Votes, weights: Optional[ndarray] = None) -> Consensus:
        """The token vote, with a weight for each source."""
        tally = Opinions(votes, self.detected).tally(weights)  # (positions, tags)
        posteriors = shares(tally, self._ruled_out(votes))
        scores = posteriors.copy()
        if votes.scheme is not Scheme.PLAIN:  # a token without a vote is in no entity, or is a word
            scores[~tally.any(axis=1), votes.tags.index(OUTSIDE if votes.scheme is Scheme.BIO else "S")] += (
                TIE
            )
        return Consensus(votes, self._decode(votes, scores), posteriors)

    def _decode(self, votes: Votes, scores: ndarray, transitions: Optional[ndarray] = None) -> ndarray:
        """The valid sequences with the highest sum of `scores` (positions, tags), under the tie rule."""
        scores = scores + TIE * self.preference
        if (ruled_out := self._ruled_out(votes)) is not None:
            scores[ruled_out] = FORBIDDEN / 1000  # the scheme outranks a trusted source that breaks it
        rules = Constraints.of(votes.scheme, votes.tags)
        moves = rules.transitions if transitions is None else np.minimum(rules.transitions, transitions)
        return Chains(
            with_edges(votes, scores, rules.start, rules.end), votes.starts, votes.lengths, moves
        ).viterbi()


def check_range(positive: Mapping[str, float], not_negative: Optional[Mapping[str, float]] = None) -> None:
    """Refuse options that are not numbers above 0, or of at least 0."""
    for name, value in {**positive, **(not_negative or {})}.items():
        least = "above 0" if name in positive else "of at least 0"
        if not isinstance(value, Real) or not 0 <= value < np.inf or (value == 0 and name in positive):
            raise InputError(f"{name} must be a number {least}, not {value!r}")
        if name == "iterations" and not isinstance(value, Integral):
            raise InputError(f"iterations must be a whole number, not {value!r}")


def with_edges(votes: Votes, scores: ndarray, start: ndarray, end: ndarray) -> ndarray:
    """Add `start` and `end`, each (tags,), in place to the first and last row of every sentence."""
    filled = votes.lengths > 0
    scores[votes.starts[filled]] += start
    scores[(votes.starts + votes.lengths - 1)[filled]] += end
    return scores


def shares(counts: ndarray, ruled_out: Optional[ndarray] = None) -> ndarray:
    """Rows scaled to sum to 1. A row without counts is uniform over what is not ruled out."""
    result = counts.copy() if ruled_out is None else counts * ~ruled_out
    ones = np.ones(counts.shape[1])  # a product sums short rows faster than `sum` does
    empty = result @ ones == 0
    result[empty] = 1.0 if ruled_out is None else ~ruled_out[empty]
    result /= (result @ ones)[:, None]
    return result


def _undisputed(votes: Votes) -> ndarray:
    """Each token's answer if it has only one, -1 if it has none, and -2 if its answers differ."""
    answers, some = Opinions(votes).answers, np.full(votes.size, -1)
    known = slice(None) if answers.min() >= 0 else answers >= 0
    position, answers = votes.label_position[known], answers[known]
    some[position] = answers
    some[position[some[position] != answers]] = -2
    return some


def _overruled(consensus: Consensus) -> float:
    """The share of the undisputed labels, `O` aside, that the consensus does not have."""
    given = _undisputed(Opinions(consensus.votes).plain())
    counted = given >= (1 if consensus.votes.scheme is Scheme.BIO else 0)
    return float((given != consensus.ids)[counted].sum() / max(counted.sum(), 10))


def _preference(votes: Votes) -> ndarray:
    """The tie rule: `I-` before `B-` before `O`, then the tag given more often, then the alphabet."""
    counts = np.bincount(votes.labels + 1, minlength=len(votes.tags) + 1)[1:]
    prefix = ["IBO".index(tag[0]) if votes.scheme is Scheme.BIO else 0 for tag in votes.tags]
    order = sorted(range(len(counts)), key=lambda tag: (prefix[tag], -counts[tag], votes.tags[tag]))
    return 1.0 - (np.argsort(order) + 1) / len(order)
