"""What all methods share: the interface, trusted sources, the tie rule and valid output."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Optional, TypeVar

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.consensus import Consensus, Verdicts
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.columns import stacked
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.names import named
from allennlp_multisource.documents.poll import Poll
from allennlp_multisource.documents.ratings import Scale
from allennlp_multisource.documents.record import TUNING_GOLD
from allennlp_multisource.errors import InputError
from allennlp_multisource.kernels.chain_loops import FORBIDDEN
from allennlp_multisource.kernels.chains import Chains
from allennlp_multisource.kernels.constraints import Constraints
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

logger = logging.getLogger(__name__)
Self = TypeVar("Self", bound="Aggregator")

_SHARED_STATE = ("tags", "sources", "trusted", "votes_only")
"""What a state holds besides arrays."""
_MAY_BE_ZERO = ("agreement_prior", "tolerance", "mention_weight")
"""All other options that are numbers must be above 0."""
ModelScores = Callable[[Votes], tuple[ndarray, ndarray]]
"""Gives a tagger's emissions (positions, tags) and transitions (sentences or 1, tags, tags)."""
_ENOUGH_OVERLAP, _MOST_OVERRULED = 0.5, 0.1
"""A model warns if fewer of the records have two sources, or if it changes more of the undisputed labels."""
_MOST_POSITIONS = 800_000
"""Over the root of the number of tags, this is how many tokens or documents are held at once."""
_HUGE, _HELD_IF_HUGE = 5, 0.7
"""A corpus that is so many times larger takes much memory itself, and only this share is then held."""
_ANSWERS_A_SOURCE = 200
"""A sample is made larger if it would hold fewer answers than this for each source."""
_MOST_THREADS, _PARTS_A_SAMPLE = 2, 4
"""Each thread predicts a part of the corpus at a time, which is this many times smaller than a sample."""
_DISPUTED = -2
TIE = 1e-6
"""Scores closer than this are tied. It is far above the rounding that the order of sources causes."""


@dataclass(eq=False)
class Aggregator(ABC):
    """A method of finding the consensus. Its options are the fields of a dataclass.

    `running.aggregate` calls `decide` for the spans that do not overlap, and `answer` for all others.
    `decide` uses `fit` and `predict`. What `fit` learns is public, in attributes that hold arrays.

    # Parameters

    trusted : sources whose labels are the truth
    """

    trusted: Sequence[str] = field(default=(), kw_only=True)
    model_scores: Optional[ModelScores] = field(default=None, init=False)
    """Of a trained tagger, if one guides the method."""
    order: Optional[Sequence[str]] = field(default=None, init=False)
    """The user's order of the classes, as `rating_scale` takes it."""
    scale: Optional[Scale] = field(default=None, init=False)
    """In `running.aggregate`, the value of each class if they are ratings."""

    models_errors = True
    """Such a method has nothing to learn from sources that never disagree, and then takes the token vote."""
    detected = False
    """Such a method also acts on what screening inferred. Others act only on what the user declared."""
    counts_spans = False
    """Such a method leaves every entity to `answer`, and not only the nested ones."""
    is_calibrated = False
    """After `decide`, whether the chances of its verdicts are good enough to be written as confidences."""
    doubt = ""
    """After `decide`, a reason to doubt that the method suits the labels, if there is one."""
    summary = ""
    """After `fit`, a line for the user on what was done and why, if the method has a choice."""

    def __post_init__(self) -> None:
        self.trusted = [self.trusted] if isinstance(self.trusted, str) else list(self.trusted)
        for option in fields(self):
            value = getattr(self, option.name)
            if option.type in (int, float) or (option.type == Optional[float] and value is not None):
                check_number(option.name, value, option.name in _MAY_BE_ZERO)
            if option.type is int and not isinstance(value, Integral):
                raise InputError(f"{option.name} must be a whole number, not {value!r}")

    @abstractmethod
    def _fit(self, votes: Votes) -> None:
        """Learn from the votes, and store the result in attributes that hold arrays."""

    @abstractmethod
    def _predict(self, votes: Votes) -> Consensus:
        """Return the consensus of some votes, which may be others than `_fit` had."""

    def sees(self, labels: Labels) -> ndarray:
        """Return a mask of the positions that a source labelled. A model that guides the method sees all."""
        return (labels.depth > 0) | (self.model_scores is not None)

    def decide(self, labels: Labels, only_given: bool = False) -> Verdicts:
        """Fit the method to labels that do not overlap, and return its verdicts on them.

        A large corpus is fitted on a sample and predicted in parts, so memory does not grow with it.
        """
        votes = Votes(labels)
        size = _MOST_POSITIONS / np.sqrt(len(votes.tags) or 1)
        size *= _HELD_IF_HUGE if votes.size > _HUGE * size else 1
        needed = _ANSWERS_A_SOURCE * len(votes.sources) / len(votes.pair_source) * votes.size
        self.fit(votes.on(labels.sample(max(size, needed))))

        def decide_part(part: tuple[int, Labels]) -> Verdicts:
            first, table = part
            consensus = self.predict(votes.on(table))
            if first == 0:
                self.doubt, self.is_calibrated = self._doubt(consensus), consensus.confidences is not None
            verdicts = consensus.verdicts(only_given)
            return verdicts._replace(record=verdicts.record + first)

        if votes.size <= size:
            return decide_part((0, labels))
        threads = int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or os.cpu_count() or 1)
        with ThreadPoolExecutor(1 if self.model_scores else min(threads, _MOST_THREADS)) as pool:
            return stacked(list(pool.map(decide_part, labels.parts(size / _PARTS_A_SAMPLE))))

    def answer(self, poll: Poll) -> tuple[ndarray, ndarray]:
        """Decide each claim as a yes-or-no question. Returns each one's chance, and whether it is kept.

        By default it is kept if at least half of those who have an opinion gave it.
        """
        share = poll.share()
        return share, share >= 0.5

    def fit(self: Self, votes: Votes) -> Self:
        """Learn from some votes, and return this aggregator.

        If the sources never contradict each other, a model of their errors has nothing to learn, and
        `predict` will count the votes. Raises `InputError` if there are no labels, or `trusted` names no
        source.
        """
        if not votes.table.tokens_seen.any():
            raise InputError("there are no annotators' labels to aggregate")
        self.trusted = named([*self.trusted, *{TUNING_GOLD} & {*votes.sources}], votes.sources, "--trusted")
        self.tags, self.sources = list(votes.tags), list(votes.sources)
        self.preference = _preference(votes)  # (tags,) in [0, 1); the higher wins a tie
        self.votes_only = self.models_errors and not (_undisputed(votes) == _DISPUTED).any()
        if not self.votes_only:
            self._fit(self._as_meant(votes))
        return self

    def predict(self, votes: Votes) -> Consensus:
        """Return the consensus under what was fitted, for votes with the same tags and sources."""
        if not hasattr(self, "tags"):
            raise ValueError("call fit or load_state before predict")
        if (list(votes.tags), list(votes.sources)) != (self.tags, self.sources):
            raise ValueError("predict needs the tags and sources that fit was given, in the same order")
        predict = self.vote if self.votes_only else self._predict
        return replace(predict(self._as_meant(votes)), votes=votes)

    def _as_meant(self, votes: Votes) -> Votes:
        """Return the votes with a scoped `O` as unknown, unless the method reads scopes itself."""
        if self.detected or len(votes.table.scopes) == 1 or votes.scheme is not Scheme.BIO:
            return votes
        return votes.on(votes.table.declared().at_face_value())

    def fit_predict(self, votes: Votes) -> Consensus:
        """Return the consensus of the method alone, with no screening. Any doubt about it is logged."""
        consensus = self.fit(votes).predict(votes)
        if doubt := self._doubt(consensus):
            logger.warning("%s", doubt)
        return consensus

    def _doubt(self, consensus: Consensus) -> str:
        """Return a warning if a model of the sources' errors does not suit these labels."""
        if self.votes_only or self.detected or not self.models_errors:
            return ""
        votes, given = consensus.votes, _undisputed(self._as_meant(consensus.votes))
        is_counted = (given >= 0) & (given != votes.outside)
        overruled = (given != consensus.ids)[is_counted].sum() / max(is_counted.sum(), 10)
        if votes.labels is not votes.answers:
            cause = "this method makes no use of labels that stand for several types"
        elif votes.overlap < _ENOUGH_OVERLAP:
            cause = (
                f"only {votes.overlap:.0%} of the records have several sources, which is too few "
                "for this method to learn their errors from, and it may do worse than a vote"
            )
        elif overruled > _MOST_OVERRULED and not self.trusted:
            cause = f"this method changed {overruled:.0%} of the labels that no source disputed"
        else:
            return ""
        return f"warning: {cause}. The default method, auto, is made for such input."

    def state(self) -> dict[str, Any]:
        """Return what was fitted, as JSON, for `load_state` of an aggregator with the same options."""
        arrays = {name: each.tolist() for name, each in vars(self).items() if hasattr(each, "dtype")}
        return {name: getattr(self, name) for name in _SHARED_STATE} | arrays

    def load_state(self: Self, state: Mapping[str, Any]) -> Self:
        """Restore what `state` gave, and return this aggregator."""
        for name, saved in state.items():
            dtype = None if np.size(saved) else int  # so that an empty array can serve as indices
            setattr(self, name, saved if name in _SHARED_STATE else np.array(saved, dtype))
        return self

    def _ruled_out(self, votes: Votes) -> Optional[ndarray]:
        """Return a mask of the tags that trusted sources exclude, (positions, tags), or `None` if none is.

        Where one of them gave a tag, only the tags that they gave are left. Where they were all silent, those
        are left that the most of them permit.
        """
        if not self.trusted:
            return None
        given, permitted = votes.approvals(1.0 * votes.select(self.trusted))
        by_all = permitted.max(axis=1, keepdims=True)
        return np.where(given.any(axis=1, keepdims=True), given == 0, permitted < by_all)

    def vote(self, votes: Votes, weights: Optional[ndarray] = None) -> Consensus:
        """Return the token vote, with a weight for each source.

        A scoped `O` counts for itself, and for each tag that it permits and another source gave.
        """
        given, permitted = votes.approvals(np.ones(len(votes.sources)) if weights is None else weights)
        tally = given + permitted * ((given > 0) | (np.array(votes.tags) == OUTSIDE))  # (positions, tags)
        posteriors = shares(tally, self._ruled_out(votes))
        scores = posteriors.copy()
        if votes.scheme is not Scheme.PLAIN:  # a token without a vote is in no entity, or is a word
            default = votes.tags.index(OUTSIDE if votes.scheme is Scheme.BIO else "S")
            scores[~tally.any(axis=1), default] += TIE
        return Consensus(votes, self._decode(votes, scores), posteriors)

    def _decode(self, votes: Votes, scores: ndarray, transitions: Optional[ndarray] = None) -> ndarray:
        """Return the tag at each position, from the valid sequences with the highest sum of `scores`.

        `scores` is (positions, tags). Trusted labels overrule it, and the tie rule settles equal sums.
        """
        scores = scores + TIE * self.preference
        if (ruled_out := self._ruled_out(votes)) is not None:
            scores[ruled_out] = FORBIDDEN / 1000  # the scheme outranks a trusted source that breaks it
        if votes.scheme is Scheme.PLAIN and transitions is None:
            return scores.argmax(axis=1)
        return valid_chains(votes, scores, 0.0 if transitions is None else transitions).viterbi()


def check_number(name: str, value: Any, may_be_zero: bool) -> None:
    """Refuse an option that is not a number above 0, or of at least 0."""
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf or (value == 0 and not may_be_zero):
        least = "of at least 0" if may_be_zero else "above 0"
        raise InputError(f"{name} must be a number {least}, not {value!r}")


def with_edges(votes: Votes, scores: ndarray, start: ndarray, end: ndarray) -> ndarray:
    """Add `start` and `end`, each (tags,), in place to the first and last row of every sentence."""
    filled = votes.lengths > 0
    scores[votes.starts[filled]] += start
    scores[(votes.starts + votes.lengths - 1)[filled]] += end
    return scores


def valid_chains(votes: Votes, scores: ndarray, transitions: ndarray | float) -> Chains:
    """Return the chains with these scores that are held to the scheme's rules. `scores` is changed."""
    rules = Constraints.of(votes.scheme, votes.tags)
    scores = with_edges(votes, scores, rules.start, rules.end)
    return Chains(scores, votes.starts, votes.lengths, transitions + rules.transitions)


def shares(counts: ndarray, ruled_out: Optional[ndarray] = None) -> ndarray:
    """Return the rows of `counts` scaled to sum to 1, with 0 in the cells of the mask `ruled_out`.

    A row without counts is uniform over what is not ruled out.
    """
    result = counts.copy() if ruled_out is None else counts * ~ruled_out
    ones = np.ones(counts.shape[1])  # a product sums short rows faster than `sum` does
    empty = result @ ones == 0
    result[empty] = 1.0 if ruled_out is None else ~ruled_out[empty]
    result /= (result @ ones)[:, None]
    return result


def _undisputed(votes: Votes) -> ndarray:
    """Return the answer at each position where all agree. It is -1 if there is none, or else `_DISPUTED`."""
    answers, some = votes.answers, np.full(votes.size, -1)
    known = slice(None) if answers.min(initial=0) >= 0 else answers >= 0
    position, answers = votes.label_position[known], answers[known]
    some[position] = answers
    some[position[some[position] != answers]] = _DISPUTED
    return some


def _preference(votes: Votes) -> ndarray:
    """Return a value in [0, 1) for each tag, of which the higher wins a tie.

    `I-` comes before `B-` and that before `O`, then the tag that was given more often, and then the alphabet.
    """
    counts = np.bincount(votes.labels + 1, minlength=len(votes.tags) + 1)[1:]
    prefix = ["IBO".index(tag[0]) if votes.scheme is Scheme.BIO else 0 for tag in votes.tags]
    order = sorted(range(len(counts)), key=lambda tag: (prefix[tag], -counts[tag], votes.tags[tag]))
    return 1.0 - (np.argsort(order) + 1) / len(order)
