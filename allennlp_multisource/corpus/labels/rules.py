"""Tell rules, whose silence is no opinion, from annotators, by their labels alone.

A rule reads everything, marks a small part of what the sources find, and marks a phrase again far more
often than that part would suggest. A lazy person is as likely to skip a phrase the second time as the first.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np
from more_itertools import map_reduce
from numpy import ndarray

from allennlp_multisource.corpus.guessing.thresholds import (
    FEWEST_REPEATS,
    FEWEST_SLIPS,
    NEARLY_ALL,
    RANDOM_CONSISTENCY,
    RULE_COVERAGE,
    RULE_MARGIN,
    SAME_MARKS,
    SAMPLE_RULE_TOKENS,
)
from allennlp_multisource.documents.columns import rows
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.runtime.spans import ranges


class _Marks:
    """The phrases that some answers mark, for testing whether their source acts like a word list.

    Attributes:
        words: The corpus's tokens, end to end.
        readers: For each token, how many of the answers cover it.
        markers: For each token, how many of them have a span on it.
    """

    def __init__(self, labels: Labels, answers: ndarray) -> None:
        own = labels.only(answers)
        record, start, end, _ = own.as_claims()
        first, lengths = own.starts[record] + start, end - start
        self.readers = np.repeat(own.answer_counts, own.lengths)
        self.markers = np.bincount(ranges(first, lengths), minlength=len(self.readers))
        self.words = tuple(word for document in own.documents for word in document.tokens or ())
        self.phrases = {at: self.words[at : at + length] for at, length in zip(first, lengths, strict=True)}
        """The words of each span, by the position of its first."""

    @cached_property
    def consistency(self) -> float:
        """The share of a marked phrase's other occurrences that are marked too. NaN if too few recur."""
        known = set(self.phrases.values())
        lengths = map_reduce(known, lambda phrase: phrase[0], len, set)
        outcomes = defaultdict(list)
        for at in np.flatnonzero(self.readers).tolist():
            for length in lengths.get(self.words[at], ()):
                if (phrase := self.words[at : at + length]) in known:
                    outcomes[phrase].append(self.markers[at])
        again = [(sum(marks) - 1) / (len(marks) - 1) for marks in outcomes.values() if len(marks) > 1]
        return sum(again) / len(again) if len(again) >= FEWEST_REPEATS else np.nan

    def agreement(self, other: "_Marks") -> float:
        """Return the F1 of two sources' marked tokens."""
        return 2 * int(self.markers @ other.markers) / max((self.markers + other.markers).sum(), 1)

    def slips(self, other: "_Marks") -> int:
        """Count the other's spans that this source passes over, though it marks that phrase elsewhere."""
        known = set(self.phrases.values())
        return sum(self.readers[at] > self.markers[at] for at, each in other.phrases.items() if each in known)


def look_like_rules(labels: Labels, declared: Collection[str]) -> ndarray:
    """Return a mask of the sources that behave like rules: they mark few phrases, but each time.

    `labels` has the sources' answers alone. Sources in `declared` are skipped, because the user has already
    said what their labels mean.
    """
    labels = labels.take(labels.answer_counts > 0).outer()
    is_undeclared = np.array([name not in declared for name in labels.sources], bool)
    is_rule = is_undeclared & _writes_unknown_for_outside(labels)
    reads_all = is_undeclared & ~is_rule & (labels.per_source(None) >= NEARLY_ALL * len(labels))
    if not reads_all.any():
        return is_rule
    sample = labels.sample(SAMPLE_RULE_TOKENS)
    tested = {source: _Marks(sample, sample.answers.source == source) for source in np.flatnonzero(reads_all)}

    # What there is to find. That is not what a few of a crowd mark, nor what someone marks at random or by
    # marking nearly everything.
    crowd = _Marks(sample, (is_undeclared & ~reads_all)[sample.answers.source])
    found = 2 * crowd.markers >= crowd.readers.clip(1)
    for marks in tested.values():
        if not marks.consistency < RULE_MARGIN and 2 * marks.markers.sum() < marks.readers.sum():
            found |= marks.markers > 0

    # A source with too few phrases to test comes last, and is a rule if most of those tested are.
    testable = [source for source, marks in tested.items() if not np.isnan(marks.consistency)]
    for source in [*testable, *tested.keys() - testable]:
        marks = tested[source]
        coverage = marks.markers.sum() / max(np.count_nonzero(found | marks.markers), 1)
        is_among_rules = source not in testable and 2 * is_rule[testable].sum() > max(len(testable), 2)
        if coverage < RULE_COVERAGE and (is_among_rules or marks.consistency - coverage >= RULE_MARGIN):
            is_rule[source] = not _has_colleagues(marks, tested.values())
    return is_rule


def _has_colleagues(marks: _Marks, everyone: Collection[_Marks]) -> bool:
    """Whether a source is one of several careful people, who find little beside one who marks too much.

    Such people agree with each other. Unlike two versions of a word list they differ by slips, or else there
    are at least three of them with the very same marks.
    """
    others = [each for each in everyone if each is not marks and marks.agreement(each) >= SAME_MARKS]
    identical = sum(marks.agreement(each) == 1 for each in others)
    return identical > 1 or any(marks.slips(each) + each.slips(marks) >= FEWEST_SLIPS for each in others)


def marks_at_random(labels: Labels, spans: ndarray) -> bool:
    """Whether the phrases of the spans in a mask hardly ever get such a span again, where they recur.

    The source that has most of those spans is tested.
    """
    source = np.bincount(labels.span_source[spans]).argmax()
    own = replace(labels, spans=rows(labels.spans, spans)).only(labels.answers.source == source)
    sample = own.take(own.answer_counts > 0).outer().sample(SAMPLE_RULE_TOKENS)
    return _Marks(sample, sample.answers.source == source).consistency < RANDOM_CONSISTENCY


def _writes_unknown_for_outside(labels: Labels) -> ndarray:
    """Return a mask of the sources that write "unknown" around their marks, and never `O`."""
    has_outside = labels.tokens_seen > labels.per_answer(labels.spans.end - labels.spans.start)
    has_unknown = labels.tokens_seen < labels.lengths[labels.answers.record]
    return (labels.per_source(has_outside) == 0) & (labels.per_source(has_unknown) >= FEWEST_REPEATS)
