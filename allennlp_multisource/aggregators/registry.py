"""Aggregators by name."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, Union

from numpy import ndarray

from allennlp_multisource.aggregators.auto import Automatic, Guided, Witness
from allennlp_multisource.aggregators.auto.set_model import SetModel
from allennlp_multisource.aggregators.base import Aggregator, check_range
from allennlp_multisource.aggregators.sets import MANY_LABELS, Majority, SetAggregator, SpanUnion, SpanVote
from allennlp_multisource.aggregators.tokens.bea import BayesianEntityAggregation
from allennlp_multisource.aggregators.tokens.bsc import BayesianSequenceCombination
from allennlp_multisource.aggregators.tokens.dawid_skene import DawidSkene
from allennlp_multisource.aggregators.tokens.guided import CROWD_WEIGHT, GuidedSequenceCombination
from allennlp_multisource.aggregators.tokens.hmm_crowd import HmmCrowd
from allennlp_multisource.aggregators.tokens.voting import SequenceVote, TokenVote, WeightedVote
from allennlp_multisource.documents.counting import count_labels
from allennlp_multisource.documents.record import Record, task_of
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.schemes import Scheme

Method = TypeVar("Method", bound=Union[Aggregator, SetAggregator])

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
"""The methods that work on rows of tags."""

_COUNTS: dict[str, type[SetAggregator]] = {"majority": Majority, "union": SpanUnion}
SET_AGGREGATORS: dict[Task, dict[str, type[SetAggregator]]] = {
    Task.SPANS: {"mvt": SpanVote, **_COUNTS, "auto": SetModel},
    Task.CLASSES: {"mvt": SpanVote, **_COUNTS, "auto": SetModel},
}
"""The methods for labels that a row of tags cannot hold."""

METHODS = (*_COUNTS, *AGGREGATORS)
"""The name of every method."""


def methods_for(task: Task, scheme: Scheme) -> Mapping[str, type[Union[Aggregator, SetAggregator]]]:
    """The methods that can aggregate such labels, by name."""
    if not task.is_flat:
        return SET_AGGREGATORS[task]
    return {**AGGREGATORS, **_COUNTS} if scheme is Scheme.BIO else AGGREGATORS


def make_method(
    name: str, records: Sequence[Record], scheme: Scheme, /, **options: Any
) -> Union[Aggregator, SetAggregator]:
    """The method of this name for some records.

    Raises `InputError` if it cannot take them, or the options.
    """
    task = task_of(records)
    methods = methods_for(task, scheme)
    if name == "majority" and name not in methods:  # with one label a position, that is the token vote
        name = "mvt"
    if (
        name == "auto"
        and (scheme is Scheme.BIO or task.classifies)
        and len(count_labels(records, scheme)) > MANY_LABELS
    ):
        methods = {name: SetModel}
    if name in METHODS and name not in methods:
        choice = f"Set `method` to one of {', '.join(methods)}"
        if task is Task.SPANS:
            raise InputError(
                f"{name} needs one tag a token, and these spans overlap. {choice}, "
                "or keep only the outer spans with --overlaps longest."
            )
        if task is Task.CLASSES:
            raise InputError(f"{name} needs one class a document, and these answers have several. {choice}.")
        raise InputError(
            f"{name} is for entities or several classes, and these labels are neither. {choice}."
        )
    return _make(name, methods, options)


def make_aggregator(name: str, /, **options: Any) -> Aggregator:
    """The method of this name for rows of tags. `options` are the arguments of its class."""
    return _make(name, AGGREGATORS, options)


def _make(name: str, methods: Mapping[str, type[Method]], options: Mapping[str, Any]) -> Method:
    if name not in methods:
        raise InputError(f"there is no aggregator named {name!r}; choose from: {', '.join(methods)}")
    if unknown := sorted(set(options).difference(_options_of(methods[name]))):
        takers = [other for other, method in methods.items() if unknown[0] in _options_of(method)]
        remedy = f". For that option, set `method` to {' or '.join(takers)}." if takers else ""
        accepted = ", ".join(_options_of(methods[name]))
        raise InputError(f"{name} has no option {unknown[0]!r}; its options are: {accepted}{remedy}")
    return methods[name](**options)


def _options_of(method: type) -> list[str]:
    return list(inspect.signature(method).parameters)


GUIDED = ("auto", "bsc")
"""The methods that a trained model can guide."""


def make_guided(
    name: str, emissions: ndarray, transitions: ndarray, crowd_weight: float, trusted: Sequence[str]
) -> Aggregator:
    if name not in GUIDED:
        raise InputError(f"a model can guide {' or '.join(GUIDED)}, and not {name!r}")
    if name == "bsc":
        return GuidedSequenceCombination(emissions, transitions, crowd_weight, trusted=trusted)
    check_range({}, {"crowd_weight": crowd_weight})
    return Guided(Witness(emissions, transitions, crowd_weight / CROWD_WEIGHT), trusted)
