"""Each source against the consensus, on the records that someone else labelled too.

A likely spammer's F1, at the upper end of its interval, is under half of the median annotator's.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import median
from typing import Optional

import numpy as np

from allennlp_multisource.aggregators.ballots import Ballot
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.reports.agreement import ratio
from allennlp_multisource.reports.annotators import FEWEST_SPANS, in_order
from allennlp_multisource.reports.data import Annotator, RuleScores
from allennlp_multisource.reports.gold import score_labels
from allennlp_multisource.reports.sets.comparison import Work, count_confusions
from allennlp_multisource.reports.shrinkage import shrink
from allennlp_multisource.runtime.schemes import Scheme


def assess_set_annotators(
    ballots: Sequence[Ballot],
    agreed: Sequence[Optional[SpanSet]],
    works: Sequence[Work],
    with_others: Mapping[str, Optional[float]],
    trusted: Collection[str],
    scheme: Scheme,
) -> list[Annotator]:
    """Return the trusted first, then the surest to be good, and the rules last."""
    records = Counter(name for ballot in ballots for name in ballot.answers)
    spans = Counter(name for ballot in ballots for names in ballot.given.values() for name in names)
    own: defaultdict[str, list[Work]] = defaultdict(list)
    for work in works:
        own[work.source].append(work)
    annotators = [
        Annotator(
            name=name,
            records=records[name],
            spans=spans[name],
            shared_records=len(own[name]),
            trusted=name in trusted,
            agreement=with_others.get(name),
            estimate=score_labels(scheme, ((work.given, work.expected) for work in own[name])),
            kappa=None,
            confusions=count_confusions(own[name]),
            flag=None,
        )
        for name in records
    ]
    add_scopes(annotators, ballots, agreed)
    _add_intervals(annotators, works)
    if trusted or any(len(ballot.answers) > 2 for ballot in ballots):  # two cannot outvote each other
        _flag_spammers(annotators)
    return in_order(annotators)


def add_scopes(
    annotators: Sequence[Annotator], ballots: Sequence[Ballot], agreed: Sequence[Optional[SpanSet]]
) -> None:
    """Give each source with a scope the labels that it knows, and each rule its scores."""
    knows: defaultdict[str, set[str]] = defaultdict(set)
    rules: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for ballot, consensus in zip(ballots, agreed, strict=True):
        for name, scope in ballot.scopes.items():
            knows[name].update(scope.knows or ())
            for span in ballot.answers[name].spans if scope.abstains else ():
                knows[name].add(span.label)
                rules[name]["fired"] += 1
                rules[name]["right"] += consensus is not None and span in consensus.spans
                rules[name]["conflicts"] += bool(ballot.opponents(span))
                rules[name]["alone"] += len(ballot.supporters(span)) < 2
    in_consensus = Counter(span.label for consensus in agreed if consensus for span in consensus.spans)
    for one in annotators:
        one.knows = sorted(knows[one.name]) or None
        if counts := rules.get(one.name):
            coverage = ratio(counts["right"], sum(in_consensus[label] for label in knows[one.name]))
            shares = (ratio(counts[name], counts["fired"]) for name in ("right", "conflicts", "alone"))
            one.rule, one.flag, one.shrunk = RuleScores(coverage, *shares), None, None


def _add_intervals(annotators: Sequence[Annotator], works: Sequence[Work]) -> None:
    numbers = {one.name: number for number, one in enumerate(annotators)}
    source = np.array([numbers[work.source] for work in works], int)
    hits = np.array([2 * len(set(work.given.spans).intersection(work.expected.spans)) for work in works])
    trials = np.array([len(work.given.spans) + len(work.expected.spans) for work in works])
    crowd = np.array([bool(one.shared_records) and not one.rule and not one.trusted for one in annotators])
    for one, interval, counts in zip(annotators, shrink(source, hits, trials, crowd), crowd, strict=True):
        one.shrunk = interval if counts else None


def _flag_spammers(annotators: Sequence[Annotator]) -> None:
    usual = median([one.shrunk.mean for one in annotators if one.shrunk] or [0.0])
    for one in annotators:
        match = one.estimate and one.estimate.overall
        if one.shrunk and match and match.expected >= FEWEST_SPANS and one.shrunk.high < usual / 2:
            one.flag = (
                "marks very little" if match.marked < match.expected / 3 else "rarely agrees with the others"
            )
