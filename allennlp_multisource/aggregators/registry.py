"""Aggregators by name."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any

from numpy import ndarray

from allennlp_multisource.aggregators.auto import Automatic, Guided, Witness
from allennlp_multisource.aggregators.base import Aggregator, check_range
from allennlp_multisource.aggregators.tokens.bea import BayesianEntityAggregation
from allennlp_multisource.aggregators.tokens.bsc import BayesianSequenceCombination
from allennlp_multisource.aggregators.tokens.dawid_skene import DawidSkene
from allennlp_multisource.aggregators.tokens.guided import CROWD_WEIGHT, GuidedSequenceCombination
from allennlp_multisource.aggregators.tokens.hmm_crowd import HmmCrowd
from allennlp_multisource.aggregators.tokens.voting import SequenceVote, TokenVote, WeightedVote
from allennlp_multisource.errors import InputError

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


def default_method(options: Iterable[str]) -> str:
    """`auto`, or `bsc` if one of the `options` is bsc's alone."""
    accepted = {name: inspect.signature(AGGREGATORS[name]).parameters.keys() for name in ("auto", "bsc")}
    return "bsc" if (accepted["bsc"] - accepted["auto"]) & set(options) else "auto"


def make_aggregator(name: str, /, **options: Any) -> Aggregator:
    if name not in AGGREGATORS:
        raise InputError(f"there is no aggregator named {name!r}; choose from: {', '.join(AGGREGATORS)}")
    accepted = inspect.signature(AGGREGATORS[name]).parameters
    if unknown := sorted(set(options).difference(accepted)):
        raise InputError(f"{name} has no option {unknown[0]!r}; its options are: {', '.join(accepted)}")
    return AGGREGATORS[name](**options)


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
