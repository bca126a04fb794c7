"""The default method: a model for the task, as far as it does better than counting the votes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Optional, Union

import numpy as np

from allennlp_multisource.aggregators.auto.checking import Contest, hold_contest
from allennlp_multisource.aggregators.auto.class_model import ClassModel
from allennlp_multisource.aggregators.auto.settled import compare_sources, with_settled_spans
from allennlp_multisource.aggregators.auto.span_model import SpanModel
from allennlp_multisource.aggregators.auto.tag_model import TagModel
from allennlp_multisource.aggregators.auto.witness import Witness
from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.opinions import Opinions
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.runtime.schemes import Scheme

Model = Union[SpanModel, ClassModel, TagModel]

_FEWEST_LABELS = 30


class Automatic(Aggregator):
    """Weighs the sources, and the text too as far as they disagree.

    The model is `SpanModel` for entities, `ClassModel` for documents, and `TagModel` for other tags. It is
    first tested on labels that are hidden from it, and the vote is taken if that predicts them better. What
    all of a record's annotators gave is kept either way.

    >>> from allennlp_multisource.documents.record import Record
    >>> rows = {"kim": ["B-PER", "O"], "lee": ["B-PER", "O"], "max": ["O", "B-LOC"]}
    >>> votes = Votes.from_records([Record(["Ada", "left"], annotations=rows)], Scheme.BIO)
    >>> Automatic().fit_predict(votes).tags
    [['B-PER', 'O']]

    # Parameters

    trusted : sources whose labels are the truth
    """

    fitted = ("partners", "lesser")
    detected = True
    witness: Optional[Witness] = None

    def __init__(self, trusted: Sequence[str] = ()) -> None:
        super().__init__(trusted)
        self.model: Model = TagModel()
        """After `fit`, the model that holds what was learned."""
        self.contest: Optional[Contest] = None
        """After `fit`, how the model and the vote did on hidden labels, if there were enough."""
        self.has_too_few = False
        """After `fit`, whether there were too few labels to learn anything about the sources."""
        self.partners = np.zeros((2, 0), np.int64)  # the pairs of sources that nearly always agree
        self.lesser = np.zeros((2, 0), np.int64)  # the pairs whose first does not count against the second

    @property
    def counts_votes(self) -> bool:
        """Whether the model lost its test, or had nothing to learn from."""
        return self.has_too_few or (self.contest is not None and self.contest.model_loses)

    def fit(self, votes: Votes) -> "Automatic":
        super().fit(votes)
        self.summary = self._explain(votes)
        return self

    def _make(self, votes: Votes, for_test: bool = False) -> Model:
        if votes.scheme is Scheme.BIO:
            return SpanModel(self.trusted, self.witness)
        if votes.texts is not None and self.witness is None:
            return ClassModel(self.trusted, reads_text=not for_test)
        return TagModel(self.trusted, self.witness)

    def _fit(self, votes: Votes) -> None:
        trusted, self.model = votes.select(self.trusted), self._make(votes)
        has_rules = Opinions(votes, detected=True).abstains.any()
        only_annotators = self.witness is None and not has_rules and not trusted.any()
        self.has_too_few = only_annotators and len(votes.spans.start) < _FEWEST_LABELS
        # The text of documents is left out of the test to save time, and it changes only disputed ones.
        is_tested = self.witness is None and not (isinstance(self.model, ClassModel) and has_rules)
        self.contest = hold_contest(votes, trusted, lambda: self._make(votes, True)) if is_tested else None
        if not self.counts_votes:
            self.model.fit(votes)
        if votes.scheme is Scheme.BIO and self.witness is None:
            self.partners, self.lesser = compare_sources(votes, trusted)

    def _predict(self, votes: Votes) -> Consensus:
        consensus = _with_confidences(self.vote(votes)) if self.counts_votes else self.model.predict(votes)
        if votes.scheme is not Scheme.BIO or self.witness is not None:
            return consensus
        is_tuned = isinstance(self.model, SpanModel) and len(self.model.corrections) > 0
        return with_settled_spans(consensus, votes.select(self.trusted), self.partners, self.lesser, is_tuned)

    def _doubts(self, consensus: Consensus) -> Iterator[str]:
        return iter(())

    def state(self) -> dict[str, Any]:
        model = None if self.votes_only or self.counts_votes else self.model.state()
        verdict = {"contest": self.contest, "has_too_few": self.has_too_few}
        return {**super().state(), "kind": type(self.model).__name__, "model": model, **verdict}

    def load_state(self, state: Mapping[str, Any]) -> "Automatic":
        """Also takes the state that release 0.1.0 gave, which has no test and no partners."""
        kind = state.get("kind") or ("SpanModel" if state["spans"] else "TagModel")
        if state["model"] is not None:
            models: dict[str, type[Model]] = {
                each.__name__: each for each in (SpanModel, ClassModel, TagModel)
            }
            self.model = models[kind]().load_state(state["model"])
        self.contest = Contest(*state["contest"]) if state.get("contest") else None
        self.has_too_few = state.get("has_too_few", False)
        return super().load_state({"partners": [[], []], "lesser": [[], []], **state})

    def _explain(self, votes: Votes) -> str:
        shared = f"{votes.overlap:.0%} of the labelled records have several sources"
        if self.votes_only:
            reason = (
                "the sources never contradict each other" if votes.overlap else "no record has two sources"
            )
            return f"auto kept the labels as they are, since {reason}."
        if self.has_too_few:
            return "auto counted the votes, since there are too few labels to tell the sources apart."
        if self.contest is not None and self.counts_votes:
            return (
                "auto counted the votes, since they predicted labels that were hidden from it better than "
                f"its model of the sources did ({self.contest.vote:.1%} against {self.contest.model:.1%})."
            )
        noise, unit = float(self.model.disagreement), "spans" if votes.scheme is Scheme.BIO else "labels"
        used = "by their skill"
        if isinstance(self.model, ClassModel) and Opinions(votes, detected=True).abstains.all():
            used = "as rules, the narrow ones the most"
        elif votes.tokens is not None and (weight := self.model.text_weight) > 0.02:
            used += f", and drew{' a little' * (weight < 0.5)} on the words' other mentions"
        line = (
            f"auto weighed the sources {used}, since {shared} and they differ on about {noise:.0%} of {unit}"
        )
        if self.trusted:
            judged = len(np.unique(votes.pair_sentence[votes.select(self.trusted)[votes.pair_source]]))
            line += f"; it learned from the trusted labels of {judged:,} record{'s' * (judged != 1)}"
        return f"{line}."


def _with_confidences(vote: Consensus) -> Consensus:
    """Give each span of a vote its tags' lowest share, as if one more source had abstained half and half."""
    votes = vote.votes
    if votes.scheme is Scheme.BIES:
        return vote
    depth = votes.tally().sum(axis=1)
    chances = (vote.posteriors[np.arange(votes.size), vote.ids] * depth + 0.25) / (depth + 0.5)
    spans = votes.span_reader.read(vote.ids, votes.lengths)
    edges = np.stack([spans.start, spans.start + spans.length], axis=1).ravel()
    return replace(vote, confidences=np.minimum.reduceat(np.append(chances, 1.0), edges)[::2])


class Guided(Automatic):
    """`auto` with a trained model as a further witness, for the one set of votes that the model scored."""

    models_errors = False  # the model can disagree even with unanimous annotators

    def __init__(self, witness: Witness, trusted: Sequence[str] = ()) -> None:
        super().__init__(trusted)
        self.witness = witness
