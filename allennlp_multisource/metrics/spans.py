"""Precision, recall and F1 over spans, and accuracy over tags.

exact      a span is right if its type and both edges are, as in conlleval
token      each token of a span is right if it has that type
overlap    a span is right, or found, if it shares a token with a span of its type on the other side
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Optional

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan


class Score(NamedTuple):
    """Precision, recall and their harmonic mean, each from 0 to 1."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def from_counts(cls, correct: float, predicted: float, expected: float) -> "Score":
        """Return the scores from the numbers of spans. One whose denominator is 0 is 0."""
        return cls(
            correct / predicted if predicted else 0.0,
            correct / expected if expected else 0.0,
            2 * correct / (predicted + expected) if predicted + expected else 0.0,
        )


_PARTS = {
    "exact": ("correct", "predicted", "correct", "expected"),
    "token": ("predicted tokens shared", "predicted tokens", "expected tokens shared", "expected tokens"),
    "overlap": ("predicted overlapping", "predicted", "expected overlapping", "expected"),
}
MEASURES = tuple(_PARTS)


class Scorer:
    """Counts matches over many sentences. A span that touches an unknown tag is left out."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        self.counts: Counter[tuple[str, str]] = Counter()
        """By (what is counted, label). Scorers are merged by adding their counts."""

    def add(self, predicted: Sequence[Optional[str]], expected: Sequence[Optional[str]]) -> None:
        """Count one sentence's predicted tags against its expected ones, as spans and tag by tag."""
        self.add_spans(set(self.scheme.spans(predicted)), set(self.scheme.spans(expected)), expected)
        matches = [tag == gold for tag, gold in zip(predicted, expected, strict=True) if gold is not None]
        self.counts["tags", ""] += len(matches)
        self.counts["correct tags", ""] += sum(matches)

    def add_sets(self, predicted: SpanSet, expected: SpanSet) -> None:
        """Count one record's spans, which may overlap, or one document's several classes."""
        self._add_matches(
            set(filter(expected.saw, predicted.spans)), set(filter(predicted.saw, expected.spans))
        )

    def add_spans(
        self, found: set[TokenSpan], wanted: set[TokenSpan], expected: Sequence[Optional[str]]
    ) -> None:
        """Count spans that are already read. `expected` says which tokens are unknown."""
        if None in expected:
            found = {span for span in found if None not in expected[span.start : span.end]}
        self._add_matches(found, wanted)

    def _add_matches(self, found: set[TokenSpan], wanted: set[TokenSpan]) -> None:
        for name, spans in (("predicted", found), ("expected", wanted), ("correct", found & wanted)):
            for span in spans:
                self.counts[name, span.label] += 1
        if self.scheme is Scheme.BIO:
            self._add_partial_matches(found, wanted)

    def _add_partial_matches(self, found: set[TokenSpan], wanted: set[TokenSpan]) -> None:
        """Count what the measures `token` and `overlap` need, for both sides."""
        given, true = (
            {(index, label) for start, end, label in spans for index in range(start, end)}
            for spans in (found, wanted)
        )
        for name, spans, other in (("predicted", found, true), ("expected", wanted, given)):
            for start, end, label in spans:
                shared = sum((index, label) in other for index in range(start, end))
                self.counts[f"{name} tokens", label] += end - start
                self.counts[f"{name} tokens shared", label] += shared
                self.counts[f"{name} overlapping", label] += shared > 0

    def count_record(self, is_scored: bool, has_gold: bool) -> None:
        """Count a record for `details`, and whether its labels are the truth and not opinions."""
        self.counts["records", ""] += is_scored
        self.counts["records with gold", ""] += is_scored and has_gold

    def details(self) -> dict[str, float]:
        """Return the metrics by name: the scores of all labels together and of each, and the records' count.

        For plain labels, `baseline` is the score of always giving the commonest one.
        """
        metrics = {
            name.replace(" ", "-"): float(self.counts[name, ""]) for name in ("records", "records with gold")
        }
        for label in [None, *filter(None, self.labels)]:
            names = (f"{name}-{label or 'overall'}" for name in ("precision", "recall", "f1-measure"))
            metrics |= zip(names, self.score(label), strict=True)
        if self.scheme is Scheme.BIO:
            metrics |= {f"f1-{measure}": self.score(None, measure).f1 for measure in MEASURES[1:]}
        elif self.scheme is Scheme.PLAIN and self.labels:
            commonest = max(self.counts["expected", label] for label in self.labels)
            given = self.counts["tags", ""] or self.counts["records", ""]
            metrics["baseline"] = Score.from_counts(commonest, given, self.totals()[2]).f1
        return metrics

    @property
    def labels(self) -> list[str]:
        """The types, tags or classes that were predicted or expected, sorted."""
        return sorted({label for name, label in self.counts if name in ("predicted", "expected")})

    def totals(self, label: Optional[str] = None) -> list[int]:
        """Return the numbers of correct, predicted and expected spans of one label, or of all together."""
        return self._sums(("correct", "predicted", "expected"), label)

    def _sums(self, names: Sequence[str], label: Optional[str]) -> list[int]:
        labels = self.labels if label is None else [label]
        return [sum(self.counts[name, each] for each in labels) for name in names]

    def parts(self, label: Optional[str] = None, measure: str = "exact") -> list[int]:
        """Return the numerator and the denominator of precision, and then those of recall."""
        return self._sums(_PARTS[measure if self.scheme is Scheme.BIO else "exact"], label)

    def score(self, label: Optional[str] = None, measure: str = "exact") -> Score:
        """Return the scores of one label, or of all, by one of `MEASURES`. Those differ for entities only."""
        if measure == "exact":
            return Score.from_counts(*self.totals(label))
        right, given, found, wanted = self.parts(label, measure)
        precision, recall = right / max(given, 1), found / max(wanted, 1)
        return Score(precision, recall, 2 * precision * recall / ((precision + recall) or 1))

    @property
    def accuracy(self) -> float:
        """The share of the known tags that were predicted right."""
        return self.counts["correct tags", ""] / max(self.counts["tags", ""], 1)

    @property
    def headline(self) -> float:
        """Accuracy for plain tags, span F1 otherwise."""
        return self.accuracy if self.scheme is Scheme.PLAIN else self.score().f1


def against_gold(
    labels: Sequence[Optional[SpanSet]], gold: Sequence[Optional[Record]], scheme: Scheme
) -> list[tuple[SpanSet, SpanSet]]:
    """Pair the records' labels with their gold, without any types that the gold was not asked about."""
    pairs = []
    for given, truth in zip(labels, gold, strict=True):
        if given and truth and (expected := truth.span_set(scheme)):
            knows = truth.scope().knows
            pairs.append((given.only(knows) if knows else given, expected))
    return pairs
