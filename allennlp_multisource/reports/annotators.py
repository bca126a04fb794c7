"""Each source against the consensus, on the tokens that someone else labelled too.

A likely spammer nearly always answers alike, or is far below the median annotator beyond what chance
explains: under half in Cohen's kappa plus a standard error, or under a third in the upper end of their F1's
interval. A rule is judged by where it fires, and is never called a spammer.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.reports.agreement import ratio
from allennlp_multisource.reports.comparison import Comparison
from allennlp_multisource.reports.data import Annotator, RuleScores
from allennlp_multisource.runtime.schemes import Scheme

FEWEST_LABELS = 10
"""Nobody is flagged on fewer spans, classes or ratings than this."""
_CHANCE_LEVEL = 0.2
"""A kappa or a correlation under this is hardly more than chance gives."""


def assess_annotators(
    comparison: Comparison, with_others: Sequence[Optional[float]], constant: Mapping[str, str]
) -> list[Annotator]:
    """Score each source, and flag the likely spammers. They come in the order of the table's sources.

    `with_others` has each one's pairwise F1, and `constant` says what some nearly always answer.
    """
    labels, scores = comparison.labels, comparison.scores()
    records, shared = labels.per_source(None), labels.per_source(comparison.is_compared)
    spans, confusions = labels.per_source(labels.per_answer()), comparison.confusions(labels.answers.source)
    is_rule = 2 * labels.per_source(labels.by_rule) > records
    knows = np.zeros_like(comparison.marks)  # (sources, types)
    np.logical_or.at(knows, labels.answers.source, labels.denies[labels.answers.scope])
    is_partial = (~knows & np.isin(labels.types, labels.fine_types)).any(axis=1) & (records > 0)
    knows[is_rule] = comparison.marks[is_rule]
    rules = _rule_scores(comparison, knows) if is_rule.any() else []
    annotators = [
        Annotator(
            name=name,
            records=int(records[source]),
            spans=int(spans[source]),
            shared_records=int(shared[source]),
            trusted=name in labels.trusted,
            agreement=with_others[source],
            estimate=scores.get(source),
            confusions=confusions[source],
            flag=constant.get(name),
            knows=list(compress(labels.types, knows[source])) if is_partial[source] else None,
            rule=rules[source] if is_rule[source] else None,
        )
        for source, name in enumerate(labels.sources)
    ]
    _flag_spammers(comparison, {source: annotators[source] for source in scores if not is_rule[source]})
    return annotators


def _flag_spammers(comparison: Comparison, annotators: Mapping[int, Annotator]) -> None:
    """Set the `kappa` and the `rank` of some annotators, and the `flag` of those far below the others.

    `annotators` are by their index among the sources. Someone is screened only if they had enough labels to
    find, and shared a record with two others or there are trusted labels. The rank is the low end of their
    F1's interval.
    """
    labels, (kappa, error) = comparison.labels, _kappas(comparison)
    f1 = {source: comparison.f1(source).estimate() for source in annotators}
    usual_f1 = median_of_known(each.value for each in f1.values())
    _, marked, _, expected = map(labels.per_source, comparison.counts["exact"])
    # Two annotators who differ cannot outvote each other.
    is_outvoted = (labels.per_source(labels.company > 2) > 0) | bool(labels.trusted)
    least = least_skill(kappa[list(annotators)])
    for source, one in annotators.items():
        one.kappa, one.rank = kappa[source] if np.isfinite(kappa[source]) else None, f1[source].low
        one.is_screened = bool(is_outvoted[source] and expected[source] >= FEWEST_LABELS)
        by_kappa = kappa[source] + error[source] < least
        by_f1 = f1[source].high < usual_f1 / 3
        if one.flag or one.trusted or not one.is_screened or not (by_kappa or by_f1):
            continue
        if marked[source] < expected[source] / 3:
            one.flag = "marks very little"
        elif by_kappa:
            one.flag = "rarely agrees with the others"
        else:
            one.flag = "rarely marks the same spans as the others"


def least_skill(skills: Iterable[Optional[float]]) -> float:
    """Return the kappa or the correlation under which someone is a likely spammer, from everyone's."""
    return max(_CHANCE_LEVEL, median_of_known(skills) / 2)


def median_of_known(values: Iterable[Optional[float]], default: float = 0.0) -> float:
    """Return the median of the values that are neither `None` nor NaN, or `default` if there are none."""
    known = [value for value in values if value is not None and np.isfinite(value)]
    return float(np.median(known or default))


def _kappas(comparison: Comparison) -> tuple[ndarray, ndarray]:
    """Return each source's kappa with the consensus and its standard error, which are NaN where undefined.

    Each token is asked of each type whether it has it, and in segmented text whether a word begins there.
    Cohen's kappa is 1 - observed / expected. Both count the answers that differ from the consensus's: as they
    are, and if the source had placed its labels at random.
    """
    labels = comparison.labels
    if labels.scheme is Scheme.BIES:
        comparison = Comparison(_first_tokens(labels), _first_tokens(comparison.reference), least_depth=2)
    right, given, found, wanted = comparison.counts["token"]
    wrong, seen = given - right + wanted - found, labels.tokens_seen * comparison.is_compared
    observed, tokens = labels.per_source(wrong), labels.per_source(seen).clip(1)
    own, theirs = (  # the share of tokens that have each type: (sources, types)
        comparison.by_type(side, side.length) / tokens[:, None]
        for side in (comparison.given, comparison.wanted)
    )
    expected = tokens * (own + theirs - 2 * own * theirs).sum(axis=1)
    never_varies = np.isin(theirs, (0, 1)).all(axis=1)  # nobody can beat chance against such a consensus
    expected[never_varies] = np.nan
    # The tokens of a long span go wrong together, so the error is also taken over records.
    scatter = labels.per_source((wrong - (observed / tokens)[labels.answers.source] * seen) ** 2)
    return 1 - observed / expected, np.sqrt(np.maximum(scatter, observed)) / expected


def _first_tokens(labels: Labels) -> Labels:
    """Return segmented words with each cut to its first character, which then marks where a word begins."""
    return labels.with_spans(labels.spans._replace(end=labels.spans.start + 1))


def _rule_scores(comparison: Comparison, knows: ndarray) -> list[RuleScores]:
    """Return the figures of a rule for every source. `knows` has the types that each one marks.

    Coverage is the share of the consensus's spans of those types that the rule touches. The others are shares
    of its own marks: those that the consensus has, those that another source contradicts, and those that no
    other source touches.
    """
    labels, agreed = comparison.labels, comparison.poll
    poll = labels.poll()
    is_denied = poll.count(poll.no & (poll.shared_tokens < poll.length)) > 0
    is_alone = poll.count(poll.shared_tokens > 0) == 1
    fired, right = poll.per_source(poll.yes), agreed.per_source(agreed.yes)
    conflicts, alone = (poll.per_source(poll.yes & each[poll.claim]) for each in (is_denied, is_alone))
    if labels.task.classifies:  # a rule is absent from the documents on which it does not fire
        wanted = knows @ np.bincount(agreed.claims.label, minlength=len(labels.types))
    else:
        wanted = agreed.per_source(knows[agreed.source, agreed.label])
    coverage = map(ratio, agreed.per_source(agreed.shared_tokens > 0), wanted)
    return list(map(RuleScores, coverage, *(map(ratio, each, fired) for each in (right, conflicts, alone))))
