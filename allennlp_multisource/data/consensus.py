"""The consensus that training learns from, which is the one that `aggregate` writes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Optional, Union

from allennlp_multisource.aggregators import Aggregator
from allennlp_multisource.aggregators.running import aggregate
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.data.example import Example
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.record import Record


def is_aggregated(example: Example) -> bool:
    """Whether an example has annotators' labels that a consensus may be made of."""
    return bool(example.record.sources) and not example.held_out


def labels_of(examples: Sequence[Example]) -> Labels:
    """Return the table of the annotators' labels in some examples, which all have one scheme."""
    labels = Labels.of((example.record for example in examples), examples[0].scheme).of_sources()
    trusted = frozenset().union(*{example.trusted for example in examples})
    return replace(labels, trusted=trusted.intersection(labels.sources))  # they were checked when read


def consensus_of(examples: Sequence[Example], method: Union[str, Aggregator]) -> list[Optional[Record]]:
    """Return each example's record with the consensus as its labels, or `None` if it has no annotators."""
    crowd = list(filter(is_aggregated, examples))
    reading = ReadOptions(order=crowd[0].order if crowd else None)
    agreed = iter(aggregate(labels_of(crowd), method, reading=reading).agreed if crowd else ())
    return [next(agreed) if is_aggregated(example) else None for example in examples]


def with_consensus(examples: Sequence[Example], method: Union[str, Aggregator]) -> list[Example]:
    """Return the examples with the consensus as their truth. Those without annotators are as they were."""
    return [
        example.with_truth(agreed.tags or [None] * agreed.length, agreed.scope()) if agreed else example
        for example, agreed in zip(examples, consensus_of(examples, method), strict=True)
    ]
