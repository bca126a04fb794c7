"""Examples whose annotators' labels are replaced by an aggregator's consensus."""

from collections.abc import Sequence

from allennlp_multisource.aggregators import Aggregator, Votes
from allennlp_multisource.data.example import Example
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import FACE_VALUE, Scope


def is_aggregated(example: Example) -> bool:
    return bool(example.record.annotations) and not example.held_out


def with_consensus(examples: Sequence[Example], aggregator: Aggregator) -> list[Example]:
    """Fit the aggregator to the examples. Those without annotators come back as they are."""
    results = list(examples)
    crowd = {index: each for index, each in enumerate(examples) if is_aggregated(each)}
    if not crowd:
        return results
    votes = Votes.from_records([each.record for each in crowd.values()], examples[min(crowd)].scheme)
    trusted = {name for each in crowd.values() for name in each.trusted.intersection(each.record.annotations)}
    aggregator.trusted = sorted(trusted.union(aggregator.trusted))
    for (index, example), tags in zip(crowd.items(), aggregator.fit_predict(votes).tags, strict=True):
        answered = (any(given) for given in zip(*example.record.annotations.values(), strict=True))
        known = [tag if is_answered else None for tag, is_answered in zip(tags, answered, strict=True)]
        results[index] = example.with_truth(known, _joint_scope(example.record))
    return results


def _joint_scope(record: Record) -> Scope:
    """The consensus cannot rule out a type that none of the record's annotators knows.

    Where rules abstain, the aggregator has already weighed what their silence is worth.
    """
    scopes = [record.scope(name) for name in record.annotations]
    if not all(scope.knows for scope in scopes):
        return FACE_VALUE
    return Scope(
        frozenset(fine for scope in scopes for name in scope.knows or () for fine in scope.fine(name))
    )
