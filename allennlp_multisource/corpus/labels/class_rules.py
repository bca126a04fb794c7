"""Tell rules that give documents a class from annotators, by their labels alone.

A rule such as "a text with a link is spam" only ever gives one class. What it knows lies in its choice of
records, and it says nothing about the others. An annotator is handed records, and gives each its class.
"""

import numpy as np
from numpy import ndarray

from allennlp_multisource.corpus.guessing.thresholds import (
    FEWEST_REPEATS,
    LEAST_SURPRISE,
    NEARLY_ALL,
    RULE_COVERAGE,
    RULE_PURITY,
    RULE_STANDARD_ERRORS,
)
from allennlp_multisource.documents.labels import Labels


def look_like_class_rules(labels: Labels) -> ndarray:
    """Return a mask of the sources that behave like rules. `labels` has the sources' answers alone."""
    counts = np.zeros((len(labels.sources), len(labels.types) + 1))  # the last column lets `argmax` work
    np.add.at(counts, (labels.span_source, labels.spans.label), 1)
    is_narrow = _gives_one_class(counts)
    if not labels.exclusive:
        return _rules_among_sets(labels, counts, is_narrow)
    depth = labels.answer_counts
    records = int(np.count_nonzero(depth))
    # Where nearly all records have as many answers, they were handed out. A rule would add to that number.
    usual = np.bincount(depth[depth > 0], minlength=1).argmax()
    if usual > 1 and (depth == usual).sum() >= NEARLY_ALL * records:
        is_narrow &= labels.per_source(depth[labels.answers.record] - usual - 0.5) > 0
    is_narrow &= counts.sum(axis=1) < NEARLY_ALL * records
    return _rules_that_choose_records(labels, counts, is_narrow) | _rules_with_a_default(counts, records)


def default_class(counts: ndarray, records: int) -> int:
    """Return the class that rules give where they do not fire, such as `0` or `other`, or -1.

    `counts` holds how often each rule gave each class. A rule has a default if it answers all the `records`
    with just two classes. The default is the commoner of them, and all such rules must share it.

    >>> default_class(np.array([[0, 80, 20], [10, 90, 0]]), records=100)
    1
    """
    defaults = set(counts[_has_a_default(counts, records)].argmax(axis=1).tolist())
    return defaults.pop() if len(defaults) == 1 else -1


def _gives_one_class(counts: ndarray) -> ndarray:
    """Return a mask of the sources whose answers are all alike, but for slips."""
    return counts.max(axis=1) > RULE_PURITY * counts.sum(axis=1)


def _has_a_default(counts: ndarray, records: int) -> ndarray:
    """Return a mask of the sources that answer nearly all records, with just two classes but for slips."""
    two = np.sort(counts, axis=1)[:, -2:]
    total = two.sum(axis=1)
    return two.all(axis=1) & (total >= NEARLY_ALL * records) & (total > RULE_PURITY * counts.sum(axis=1))


def _surprises(counts: ndarray) -> ndarray:
    """Return how unlikely it is that each source's answers are all alike, as minus a log probability.

    Each answer is taken to have the source's usual class with that class's share among the other sources.
    """
    own = counts.sum(axis=1)
    share = (counts.sum(axis=0)[counts.argmax(axis=1)] - counts.max(axis=1) + 1) / (own.sum() - own + 2)
    return -(own - 1) * np.log(share)


def _are_mostly_rules(counts: ndarray, is_narrow: ndarray) -> bool:
    """Whether this is a project of rules, in which even a source that fired twice is one.

    The sources of one class must give most answers. And that nine sources in ten are rules must explain
    the answers far better than that all are people. In a crowd with a few answers each, many give one class
    by chance, but every worker who gives two speaks against it.
    """
    if 2 * counts[is_narrow].sum() <= counts.sum():
        return False
    as_rule = np.where(is_narrow, np.log(NEARLY_ALL) + _surprises(counts), -np.inf)
    return bool(np.logaddexp(as_rule, np.log(1 - NEARLY_ALL))[counts.any(axis=1)].sum() > LEAST_SURPRISE)


def _rules_that_choose_records(labels: Labels, counts: ndarray, is_narrow: ndarray) -> ndarray:
    """Return a mask of the sources that answer only some records, and always with the same class."""
    if _are_mostly_rules(counts, is_narrow):
        return is_narrow
    # Among annotators, it may be one who clicks the same button each time. Then the others give that class
    # no more often to its records than to any.
    is_rule = is_narrow & (_surprises(counts) > LEAST_SURPRISE)
    by_people = ~_gives_one_class(counts)[labels.span_source]
    record, label = labels.answers.record[labels.spans.answer[by_people]], labels.spans.label[by_people]
    for source in np.flatnonzero(is_rule):
        is_its_class = label == counts[source].argmax()
        beside = is_its_class[labels.per_record(labels.answers.source == source)[record] > 0]
        share = is_its_class.sum() / max(len(label), 1)
        error = np.sqrt(len(beside) * share * (1 - share))
        is_rule[source] = beside.sum() >= len(beside) * share + RULE_STANDARD_ERRORS * error
    return is_rule


def _rules_with_a_default(counts: ndarray, records: int) -> ndarray:
    """Return a mask of the sources that each give a class of their own, and a shared default elsewhere."""
    is_rule, default = _has_a_default(counts, records), default_class(counts, records)
    own_classes = np.delete(counts[is_rule].sum(axis=0), default) >= FEWEST_REPEATS
    return is_rule & (default >= 0 and min(own_classes.sum(), is_rule.sum()) > 1)


def _rules_among_sets(labels: Labels, counts: ndarray, is_narrow: ndarray) -> ndarray:
    """Find the rules where documents have any number of classes, and return a mask of them.

    A rule gives one class. It either answers only where it fires, or misses most of the documents to which
    some source gives that class.
    """
    poll, fired = labels.poll(), counts.sum(axis=1)
    found = np.bincount(poll.source, poll.label == counts.argmax(axis=1)[poll.source], len(fired))
    chooses = (fired == labels.per_source(None)) & (
        fired < NEARLY_ALL * np.count_nonzero(labels.answer_counts)
    )
    is_narrow = is_narrow & (chooses | (fired < RULE_COVERAGE * found))
    return is_narrow & (_are_mostly_rules(counts, is_narrow) | (_surprises(counts) > LEAST_SURPRISE))
