"""Score labels against true ones."""

from collections.abc import Collection, Iterable
from typing import Optional

from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.reports.data import LabelScores, Match
from allennlp_multisource.runtime.schemes import Scheme

Pair = tuple[SpanSet, SpanSet]
"""One record's given labels, and the expected ones."""


def score_labels(scheme: Scheme, pairs: Iterable[Pair]) -> Optional[LabelScores]:
    """Score labels on the tokens that both sides know. Returns `None` if there are no pairs."""
    scorer, count = Scorer(scheme), 0
    for given, expected in pairs:
        scorer.add_sets(given, expected)
        count += 1
    if not count:
        return None
    scores = scores_of({label: scorer.totals(label) for label in scorer.labels})
    if scheme is Scheme.BIO:
        scores.token_f1, scores.overlap_f1 = (scorer.score(measure=name).f1 for name in ("token", "overlap"))
    return scores


def within_scope(given: SpanSet, expected: SpanSet, scope: Scope, knows: Optional[Collection[str]]) -> Pair:
    """A labelling without its coarse labels, and its reference without the types that it does not know."""
    if coarse := [span for span in given.spans if span.label in dict(scope.coarse)]:
        unknown = given.unknown.union(*(range(span.start, span.end) for span in coarse))
        given = SpanSet.of(set(given.spans).difference(coarse), unknown)
    return given, expected if knows is None else expected.only(knows)


def scores_of(counts: dict[str, list[int]]) -> LabelScores:
    """From each type's correct, marked and expected spans."""
    totals = [sum(row[column] for row in counts.values()) for column in range(3)]
    return LabelScores(Match.of(*totals), {name: Match.of(*row) for name, row in counts.items() if any(row)})
