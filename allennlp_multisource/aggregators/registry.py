"""The methods by name."""

import inspect
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Optional

from numpy import ndarray

from allennlp_multisource.aggregators.auto.automatic import Automatic
from allennlp_multisource.aggregators.auto.constants import CROWD_WEIGHT
from allennlp_multisource.aggregators.auto.witness import Witness
from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.classic.bea import BayesianEntityAggregation
from allennlp_multisource.aggregators.classic.bsc import BayesianSequenceCombination
from allennlp_multisource.aggregators.classic.dawid_skene import DawidSkene
from allennlp_multisource.aggregators.classic.guided import GuidedSequenceCombination
from allennlp_multisource.aggregators.classic.hmm_crowd import HmmCrowd
from allennlp_multisource.aggregators.classic.voting import (
    Majority,
    SequenceVote,
    SpanUnion,
    TokenVote,
    WeightedVote,
)
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.columns import Lazy
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.schemes import Scheme

AGGREGATORS: dict[str, type[Aggregator]] = {
    "mvt": TokenVote,
    "mvs": SequenceVote,
    "weighted": WeightedVote,
    "dawid_skene": DawidSkene,
    "hmm_crowd": HmmCrowd,
    "bea": BayesianEntityAggregation,
    "bsc": BayesianSequenceCombination,
    "auto": Automatic,
}
"""The methods that give each token a tag."""
METHODS: dict[str, type[Aggregator]] = {"majority": Majority, "union": SpanUnion, **AGGREGATORS}
GUIDED = ("auto", "bsc")
"""The methods that a trained model can guide."""


def methods_for(labels: Labels) -> list[str]:
    """Return the names of the methods that suit some labels."""
    if not labels.exclusive:
        return ["majority", "union", "mvt", "auto"]
    return list(METHODS if labels.scheme is Scheme.BIO or labels.task is Task.CLASSES else AGGREGATORS)


def make_method(name: str, labels: Labels, options: Mapping[str, Any]) -> Aggregator:
    """Return the method of this name. Raises `InputError` if it cannot take the labels or the options."""
    suitable = methods_for(labels)
    if name == "majority" and name not in suitable:  # with one label a position, that is the token vote
        name = "mvt"
    if name in METHODS and name not in suitable:
        cause = "needs one class a document, and these answers have several"
        if labels.exclusive:
            cause = "is for entities or several classes, and these labels are neither"
        raise InputError(f"{name} {cause}. Set `method` to one of {', '.join(suitable)}.")
    return _make(name, AGGREGATORS | METHODS, options)


def make_aggregator(name: str, /, **options: Any) -> Aggregator:
    """Return the method of this name for rows of tags. `options` are the arguments of its class."""
    return _make(name, AGGREGATORS, options)


def _make(name: str, methods: Mapping[str, type[Aggregator]], options: Mapping[str, Any]) -> Aggregator:
    """Return the one of `methods` with this name. If it lacks an option, the error says which has it."""
    if name not in methods:
        raise InputError(f"there is no aggregator named {name!r}; choose from: {', '.join(methods)}")
    accepted = {each: inspect.signature(method).parameters for each, method in methods.items()}
    if unknown := sorted(set(options).difference(accepted[name])):
        takers = [other for other in methods if unknown[0] in accepted[other]]
        remedy = f". For that option, set `method` to {' or '.join(takers)}." if takers else ""
        raise InputError(
            f"{name} has no option {unknown[0]!r}; its options are: {', '.join(accepted[name])}{remedy}"
        )
    return methods[name](**options)


def make_guided(
    name: str,
    run_model: Callable[[Lazy[Document], tuple[str, ...]], tuple[ndarray, ndarray]],
    crowd_weight: Optional[float] = None,
) -> Aggregator:
    """Return `auto` or `bsc` with a trained tagger's opinion beside the sources'.

    `run_model` takes documents and tags, and gives the tagger's scores as `base.ModelScores` describes them.
    `crowd_weight` is how much the sources count beside it.
    """
    if name not in GUIDED:
        raise InputError(f"a model can guide {' or '.join(GUIDED)}, and not {name!r}")
    remembered = lru_cache(maxsize=1)(run_model)

    def scores(votes: Votes) -> tuple[ndarray, ndarray]:
        return remembered(votes.table.documents, tuple(votes.tags))

    weight = CROWD_WEIGHT if crowd_weight is None else crowd_weight
    if name == "bsc":
        return GuidedSequenceCombination(scores, weight)
    method = Automatic()
    method.witness = Witness(scores, weight / CROWD_WEIGHT)
    method.model_scores, method.models_errors = scores, False  # it can disagree with unanimous annotators
    return method
