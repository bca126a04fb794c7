"""The default method: a model of the sources, unless counting the votes does better."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Optional, Union, get_args

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.checking import Comparison, compare_with_vote
from allennlp_multisource.aggregators.auto.class_model import ClassModel
from allennlp_multisource.aggregators.auto.constants import FEWEST_LABELS, VOTE_PRIOR
from allennlp_multisource.aggregators.auto.rare_types import pooled, with_rare_types
from allennlp_multisource.aggregators.auto.safeguards import compare_sources, with_agreed_spans
from allennlp_multisource.aggregators.auto.set_model import SetModel
from allennlp_multisource.aggregators.auto.span_model import SpanModel
from allennlp_multisource.aggregators.auto.tag_model import TagModel
from allennlp_multisource.aggregators.auto.witness import Witness
from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.consensus import Consensus, Verdicts
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.columns import picked
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.poll import Claims, Poll
from allennlp_multisource.runtime.schemes import Scheme

Model = Union[SpanModel, ClassModel, TagModel]


@dataclass(eq=False)
class Automatic(Aggregator):
    """Weighs the sources, and the text too as far as they disagree.

    The model is `SpanModel` for entities, `ClassModel` for documents, `TagModel` for other tags, and
    `SetModel` for nested spans and several classes. It is first tested on labels that are hidden from it, and
    the vote is taken if that predicts them better. What all of a record's annotators gave is kept either way.

    >>> from allennlp_multisource.documents.record import Record
    >>> rows = {"kim": ["B-PER", "O"], "lee": ["B-PER", "O"], "max": ["O", "B-LOC"]}
    >>> votes = Votes.from_records([Record(["Ada", "left"], annotations=rows)], Scheme.BIO)
    >>> Automatic().fit_predict(votes).tags
    [['B-PER', 'O']]
    """

    witness: Optional[Witness] = field(default=None, init=False)
    model: Optional[Model] = field(default=None, init=False)
    """After `fit`, the model that holds what was learned, or `None` if the votes are counted."""

    detected = True
    partners = lesser = np.zeros((2, 0), int)
    """Pairs of sources that nearly always agree, and pairs whose first does not count against the other."""

    def decide(self, labels: Labels, only_given: bool = False) -> Verdicts:
        """Decide as any method does, but with the rarest of very many types modelled as one."""
        fewer = labels if self.witness or self.scale else pooled(labels)
        verdicts = super().decide(fewer, only_given)
        return verdicts if fewer is labels else with_rare_types(verdicts, fewer, labels)

    def answer(self, poll: Poll) -> tuple[ndarray, ndarray]:
        """Decide each claim with a `SetModel`, or by the vote if too few claims can teach one."""
        model, subject = SetModel(poll), "each class" if poll.labels.task.classifies else "each nested span"
        # Two sources that differ do not show which is right. It takes a third, or the truth.
        if can_weigh := np.sum((model.total > 2) | ~np.isnan(poll.ruling)) >= FEWEST_LABELS:
            line = f"auto weighed the sources by their skill on {subject}."
        else:
            line = f"auto counted the votes on {subject}, since {_reason(None)}."
        self.summary, self.is_calibrated = f"{self.summary} {line}".lstrip(), True
        return model.weigh() if can_weigh else model.vote()

    def fit(self, votes: Votes) -> "Automatic":
        """Forget any earlier model, and learn from these votes. `summary` then says what was done."""
        reason = "the sources never contradict each other" if votes.overlap else "no record has two sources"
        self.model, self.summary = None, f"auto kept the labels as they are, since {reason}."
        return super().fit(votes)

    def _make(self, votes: Votes) -> Model:
        """Return a new model of the kind that suits the labels."""
        witness = self.witness and replace(self.witness)  # it learns anew at each fit
        kind: Any = ClassModel if votes.table.task.classifies else TagModel
        model = (SpanModel if votes.scheme is Scheme.BIO else kind)(witness, trusted=self.trusted)
        model.order = self.order
        return model

    def _fit(self, votes: Votes) -> None:
        """Fit the model of the sources, or decide to count the votes, and set `summary` to say which.

        For tags and spans, the model and the vote are first compared on labels that are hidden from both. The
        vote is also taken if there are too few labels to fit a model on, unless there are rules or trusted
        labels.
        """

        def both(rest: Labels) -> tuple[Claims, Claims]:
            """Return the spans of a model that is fitted to the labels left, and those of their vote."""
            left = votes.on(rest)
            model = self._make(left).fit(left)
            return model.predict(left).claims, model.vote(left).claims

        model, comparison, has_too_few = self._make(votes), None, False
        if not (self.witness or votes.table.task.classifies):
            comparison = compare_with_vote(replace(votes.table, trusted=frozenset(self.trusted)), both)
            needs_model = votes.abstains.any() or self.trusted  # a vote does badly with rules and with gold
            has_too_few = len(votes.span_meaning) < FEWEST_LABELS and not needs_model
        if has_too_few or (comparison and comparison.model_loses):
            self.summary = f"auto counted the votes, since {_reason(comparison)}."
        else:
            self.model, self.summary = model.fit(votes), _account(model, votes)
        if self.witness:
            model.predict(votes)  # from which the witness learns how far it can be trusted
        elif votes.scheme is Scheme.BIO:
            self.partners, self.lesser = compare_sources(votes, votes.select(self.trusted))

    def _predict(self, votes: Votes) -> Consensus:
        consensus = self.model.predict(votes) if self.model else _with_confidences(self.vote(votes))
        if votes.scheme is not Scheme.BIO or self.witness:
            return consensus
        is_tuned = isinstance(self.model, SpanModel) and any(self.model.corrections)
        return with_agreed_spans(consensus, votes.select(self.trusted), self.partners, self.lesser, is_tuned)

    def state(self) -> dict[str, Any]:
        """Return what was fitted as JSON, with the kind of the model and its own state."""
        return super().state() | {
            "kind": type(self.model).__name__,
            "model": self.model and self.model.state(),
        }

    def load_state(self, state: Mapping[str, Any]) -> "Automatic":
        """Restore what `state` gave. That in an archive of format 2 does not name its model's kind."""
        kind = state.get("kind") or ("SpanModel" if state["spans"] else "TagModel")
        models: dict[str, Any] = {each.__name__: each for each in get_args(Model)}
        super().load_state(state).model = state["model"] and models[kind]().load_state(state["model"])
        return self


def _account(model: Model, votes: Votes) -> str:
    """Say how a model that was fitted to these votes weighed the sources."""
    unit, used = "spans" if votes.scheme is Scheme.BIO else "labels", "by their skill"
    if isinstance(model, ClassModel) and votes.abstains.all():
        used = "as rules, the narrow ones the most"
    elif isinstance(model, ClassModel):
        if len(model.values):
            used += ", and took the classes for ratings"
    elif votes.tokens is not None and model.text_weight > 0.02:
        used += f", and drew{' a little' * (model.text_weight < 0.5)} on the words' other mentions"
    line = (
        f"auto weighed the sources {used}, since {votes.overlap:.0%} of the labelled records have several "
        f"sources and they differ on about {model.disagreement:.0%} of {unit}"
    )
    if judged := np.count_nonzero(votes.table.per_record(votes.table.by(model.trusted))):
        line += f"; it learned from the trusted labels of {judged:,} record{'s' * int(judged != 1)}"
    return f"{line}."


def _reason(comparison: Optional[Comparison]) -> str:
    """Say why the votes were counted."""
    if comparison is None:
        return "there are too few labels to tell the sources apart"
    scores = f"{comparison.vote:.1%} against {comparison.model:.1%}"
    return (
        f"they predicted labels that were hidden from it better than its model of the sources did ({scores})"
    )


def _with_confidences(vote: Consensus) -> Consensus:
    """Give each span of a vote the lowest share of the votes that any of its tags has."""
    if vote.votes.scheme is Scheme.BIES:
        return vote
    depth, share = vote.votes.table.depth, picked(vote.posteriors, vote.ids)
    return replace(vote, confidences=vote.lowest((share * depth + VOTE_PRIOR) / (depth + 2 * VOTE_PRIOR)))
