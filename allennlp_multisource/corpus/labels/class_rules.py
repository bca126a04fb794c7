"""Tell rules that give documents a class from annotators, by their labels alone.

A rule such as "a text with a link is spam" only ever gives one class. What it knows lies in its choice of
records, and it says nothing about the others. An annotator is handed records, and gives each its class.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import log, sqrt
from typing import Optional

from allennlp_multisource.documents.record import Record

_SURPRISE = log(1e6)
"""Answers are not all alike by chance if that would happen once in a million times."""
_READS_ALL = 0.9
"""The share of the records from which a source is taken to have answered all of them."""
_MOST_COVERAGE = 0.45
"""A rule finds less than this share of the records to which any source gives its class."""
_FEWEST_FIRINGS = 10

_ClassesGiven = list[dict[str, list[str]]]
"""For each labelled record, the classes that each source gave."""


def look_like_class_rules(records: Sequence[Record], declared: Collection[str]) -> list[str]:
    """Return the names of the sources that behave like rules, for one class a document or several.

    Sources in `declared` are left out, because the user has already said what their labels mean.
    """
    answers = [given for given in map(_answers_of, records) if given]
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for given in answers:
        for name, classes in given.items():
            counts[name].update(classes)
    if any(record.span_annotations for record in records):
        rules = _rules_among_sets(answers, counts)
    else:
        rules = _rules_that_choose_records(answers, counts) + _rules_with_a_default(counts, len(answers))
    return [name for name in rules if name not in declared]


def default_class(counts: Iterable[Mapping[str, int]], records: int) -> Optional[str]:
    """Return the class that rules give where they do not fire, such as `0` or `other`, if there is one.

    `counts` holds how often each rule gave each class. A rule has a default if it answers all the `records`
    with just two classes. The default is the commoner of them, and all such rules must share it.

    >>> default_class([{"other": 80, "spam": 20}, {"other": 90, "ham": 10}], records=100)
    'other'
    """
    defaults = {max(sorted(own), key=own.__getitem__) for own in counts if _has_a_default(own, records)}
    return defaults.pop() if len(defaults) == 1 else None


def _has_a_default(own: Mapping[str, int], records: int) -> bool:
    return len(own) == 2 and sum(own.values()) >= _READS_ALL * records


def _answers_of(record: Record) -> dict[str, list[str]]:
    if record.span_annotations:
        return {name: each.classes for name, each in record.span_annotations.items() if not each.unknown}
    return {name: [tags[0]] for name, tags in record.annotations.items() if tags[0] is not None}


def _summed(counts: Iterable[Counter[str]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for own in counts:
        total.update(own)
    return total


def _surprise(own: Counter[str], everyone: Counter[str]) -> float:
    """How unlikely it is that a source's answers are all its one class, as minus a log probability."""
    ((label, count),) = own.items()
    share = (everyone[label] - count + 1) / (everyone.total() - count + 2)
    return -(count - 1) * log(share)


def _prevail(surprises: Mapping[str, float], counts: Mapping[str, Counter[str]]) -> bool:
    """Whether sources of one class give most answers. Then even one that fired twice is a rule."""
    given = sum(counts[name].total() for name in surprises)
    return 2 * given > sum(own.total() for own in counts.values()) and sum(surprises.values()) > _SURPRISE


def _rules_that_choose_records(answers: _ClassesGiven, counts: Mapping[str, Counter[str]]) -> list[str]:
    """The sources that answer only some records, and always with the same class."""
    everyone = _summed(counts.values())
    surprises = {
        name: _surprise(own, everyone)
        for name, own in counts.items()
        if len(own) == 1 and own.total() < _READS_ALL * len(answers)
    }
    if _prevail(surprises, counts):
        return list(surprises)

    # Among annotators, it may be one who clicks the same button each time. Then the others give that class
    # no more often to its records than to any.
    annotators = {name for name, own in counts.items() if len(own) > 1}
    usual = _summed(counts[name] for name in annotators)
    beside: dict[str, Counter[str]] = {name: Counter() for name in surprises if surprises[name] > _SURPRISE}
    for given in answers:
        for name in given.keys() & beside.keys():
            beside[name].update(given[other][0] for other in given.keys() & annotators)

    def chooses(name: str) -> bool:
        (label,) = counts[name]
        share = usual[label] / max(usual.total(), 1)
        expected = share * beside[name].total()
        return beside[name][label] >= expected + 3 * sqrt(expected * (1 - share))

    return [name for name in beside if chooses(name)]


def _rules_with_a_default(counts: Mapping[str, Counter[str]], records: int) -> list[str]:
    """The sources that each give a class of their own, and a shared default everywhere else."""
    narrow = {name: own for name, own in counts.items() if _has_a_default(own, records)}
    default = default_class(narrow.values(), records)
    fired = _summed(narrow.values())
    own_classes = [label for label, count in fired.items() if label != default and count >= _FEWEST_FIRINGS]
    return list(narrow) if default is not None and len(own_classes) > 1 else []


def _rules_among_sets(answers: _ClassesGiven, counts: Mapping[str, Counter[str]]) -> list[str]:
    """The sources that only ever give one class, and are otherwise absent or miss most of that class."""
    everyone = _summed(counts.values())
    narrow = {name: next(iter(own)) for name, own in counts.items() if len(own) == 1}
    answered: Counter[str] = Counter()
    found: Counter[str] = Counter()  # the source's records to which anyone gave its class
    for given in answers:
        classes = {label for each in given.values() for label in each}
        for name in given.keys() & narrow.keys():
            answered[name] += 1
            found[name] += narrow[name] in classes
    surprises = {
        name: _surprise(counts[name], everyone)
        for name in narrow
        if counts[name].total() == answered[name] or counts[name].total() < _MOST_COVERAGE * found[name]
    }
    if _prevail(surprises, counts):
        return list(surprises)
    return [name for name, surprise in surprises.items() if surprise > _SURPRISE]
