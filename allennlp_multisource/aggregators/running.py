"""The one way from several sources' labels to their consensus, for every command, task and method.

1. `screening` checks the trusted sources, and finds annotators who always answer alike.
2. `nesting` has the method decide the outer spans, and then the inner ones.
3. `departures` compares its verdicts with the votes, and `agreed` makes them a table of their own.
"""

import logging
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Optional, Union

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.agreed import agreed_labels
from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.consensus import Verdicts
from allennlp_multisource.aggregators.departures import Departure, compare_with_votes
from allennlp_multisource.aggregators.nesting import decide
from allennlp_multisource.aggregators.registry import make_method
from allennlp_multisource.aggregators.relations import with_relations
from allennlp_multisource.aggregators.screening import screen
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.columns import rows, stacked
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.ratings import rating_scale
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.collector import collector_paused

logger = logging.getLogger(__name__)
_FOLDS, _POSITIONS_REFITTED = 4, 60_000
"""Cross-validation fits the method so many times, on the trusted records and so many further positions."""


@dataclass(eq=False, repr=False)
class Aggregation:
    """A consensus, with an account of how it was reached."""

    labels: Labels
    """The input."""
    given: Labels
    """The sources' labels after screening. Its `trusted` has the full names, and that of `tune`."""
    verdicts: Verdicts
    """On the consensus's spans, and on the others that the method gave a chance, in order."""
    method: Aggregator
    """As it was fitted."""
    constant: dict[str, str]
    """The annotators who nearly always answer alike, each with what they do."""
    set_aside: list[str]
    """Those of them who had no say, except where nobody else answered."""

    @property
    def summary(self) -> str:
        """A line on what the method did and why. It is empty if the method had no choice."""
        if self.method.summary and len(self.given.relations.head):
            return f"{self.method.summary} That is of the spans; relations were decided after them."
        return self.method.summary

    @cached_property
    def agreed(self) -> Labels:
        """The input's records in order, with the consensus as their own labels, and without their sources'.

        A record that no source labelled is as it was, and a token that none labelled is unknown.
        """
        spans = agreed_labels(self.labels, self.given, self.verdicts, self.method, self._against_votes[1])
        return with_relations(spans, self.given.set_aside(self.set_aside), self.method)

    @property
    def departures(self) -> list[Departure]:
        """Where the consensus overruled a majority or added what no source gave, in the records' order."""
        return self._against_votes[0]

    @cached_property
    def _against_votes(self) -> tuple[list[Departure], tuple[ndarray, ndarray]]:
        return compare_with_votes(self.given, self.verdicts.kept.claims)

    @property
    def of_sources(self) -> Labels:
        """`agreed`, without the labels that records had of their own. This is what is scored."""
        return self.agreed.only((self.given.answer_counts > 0)[self.agreed.answers.record])

    @property
    def probabilities(self) -> ndarray:
        """For documents, the chance of each of `given.types`: (records, types). It is 0 without a source."""
        chances = np.zeros((len(self.given), len(self.given.types)))
        chances[self.verdicts.record, self.verdicts.label] = self.verdicts.chance
        return chances

    @cached_property
    def held_out(self) -> "Aggregation":
        """The consensus as it would be if no record had its own trusted labels, by cross-validation.

        The records are dealt into folds, and each fold is decided by a method that has learned from the
        trusted labels of the others. So the result can be scored against those labels, and its errors on
        them are like its errors elsewhere. Its `given` is without them.
        """
        given, is_judged = self.given, self.given.per_record(self.given.is_trusted) > 0
        if not is_judged.any():
            return self
        sample = given.sample(given.lengths[is_judged].sum() + _POSITIONS_REFITTED)
        is_sampled = np.isin(given.documents.numbers, sample.documents.numbers)
        found = [rows(self.verdicts, np.zeros(0, int))]
        for is_tested in given.draws % _FOLDS == np.arange(_FOLDS)[:, None]:
            record = given.answers.record
            rest = given.only(np.where(is_tested[record], ~given.is_trusted, is_sampled[record]))
            if rest.answer_counts[is_tested].any():
                verdicts = _decide(copy(self.method), rest, self.set_aside)
                found.append(rows(verdicts, is_tested[verdicts.record]))
        verdicts = stacked(found)
        in_order = rows(verdicts, np.argsort(verdicts.record, kind="stable"))
        return replace(self, given=given.only(~given.is_trusted), verdicts=in_order)


@collector_paused()
def aggregate(
    labels: Labels,
    method: Union[str, Aggregator, None] = None,
    trusted: Optional[Sequence[str]] = None,
    options: Optional[Mapping[str, Any]] = None,
    *,
    only_given: bool = False,
    reading: Optional[ReadOptions] = None,
    quiet: bool = False,
) -> Aggregation:
    """Infer one labelling of each record from its sources' labels.

    Args:
        labels: The corpus's table.
        method: A name, `auto` by default, or a method that is already made.
        trusted: Names or globs of the sources whose labels are the truth. By default, the table's.
        options: The arguments of the method.
        only_given: Keep no span or class that no source gave for that record.
        reading: How the labels were read, which has the order of ratings, and says what an empty answer
            of a trusted source means.
        quiet: Log no warning about the sources, or that the method does not suit them.

    Examples:
        >>> from allennlp_multisource.documents.record import Record
        >>> from allennlp_multisource.runtime.schemes import Scheme
        >>> rows = {"kim": ["B-PER", "O"], "lee": ["B-PER", "B-LOC"], "max": ["O", "O"]}
        >>> labels = Labels.of([Record(["Ada", "Holm"], annotations=rows)], Scheme.BIO)
        >>> [agreed] = aggregate(labels, "mvt").agreed
        >>> agreed.tags, agreed.given_by
        (['B-PER', 'O'], [['kim', 'lee']])
    """
    if not isinstance(method, Aggregator):
        method = make_method(method or "auto", labels, options or {})
    wanted = [*method.trusted, *(trusted or labels.trusted)]
    reading = reading or ReadOptions()
    given, constant, harmful = screen(labels, wanted, reading)
    if not len(given.answers.record):
        raise InputError("There is nothing to aggregate: no record has labels by annotator.")
    method.trusted, method.order = sorted(given.trusted), reading.order
    has_one_class = given.task.classifies and given.exclusive
    method.scale = rating_scale(given.fine_types, reading.order) if has_one_class else None

    set_aside = harmful if method.detected else []
    verdicts = _decide(method, given, set_aside, only_given)

    result = Aggregation(labels, given, verdicts, method, constant, set_aside)
    if not quiet:
        _warn(result)
    return result


def _warn(result: Aggregation) -> None:
    """Name the annotators who always answer alike, and say if the method does not suit the labels."""
    for name, what in result.constant.items():
        effect = "which can sway the consensus"
        if name in result.set_aside:
            effect = "and was left out wherever others answered"
        logger.warning("warning: annotator %r %s, %s. See `report`.", name, what, effect)
    if result.method.doubt:
        logger.warning("%s", result.method.doubt)


def _decide(method: Aggregator, given: Labels, set_aside: list[str], only_given: bool = False) -> Verdicts:
    """Return a method's verdicts on screened labels, without those on tokens that nobody saw."""
    counted = given.set_aside(set_aside)
    verdicts = decide(method, counted if method.detected else counted.declared(), only_given)
    return rows(verdicts, given.count_within(verdicts.claims, method.sees(given)) > 0)
