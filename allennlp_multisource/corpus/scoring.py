"""Precision, recall and F1 over spans, equal to conlleval's, and accuracy over tags."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.schemes import Scheme


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def from_counts(cls, correct: float, predicted: float, expected: float) -> "Score":
        return cls(
            correct / predicted if predicted else 0.0,
            correct / expected if expected else 0.0,
            2 * correct / (predicted + expected) if predicted + expected else 0.0,
        )


class Scorer:
    """Counts matches over many sentences. A span that touches an unknown tag is left out."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        self.counts: Counter[tuple[str, str]] = Counter()
        """By (what is counted, label). Scorers are merged by adding their counts."""

    def add(self, predicted: Sequence[Optional[str]], expected: Sequence[Optional[str]]) -> None:
        counts = self.counts
        found, wanted = set(self.scheme.spans(predicted)), set(self.scheme.spans(expected))
        if None in expected:
            found = {span for span in found if None not in expected[span.start : span.end]}
        for name, spans in (("predicted", found), ("expected", wanted), ("correct", found & wanted)):
            for span in spans:
                counts[name, span.label] += 1
        matches = [tag == gold for tag, gold in zip(predicted, expected, strict=True) if gold is not None]
        counts["tags", ""] += len(matches)
        counts["correct tags", ""] += sum(matches)

    @property
    def labels(self) -> list[str]:
        return sorted({label for name, label in self.counts if name in ("predicted", "expected")})

    def totals(self, label: Optional[str] = None) -> list[int]:
        """The numbers of correct, predicted and expected spans of one label, or of all together."""
        labels = self.labels if label is None else [label]
        names = ("correct", "predicted", "expected")
        return [sum(self.counts[name, each] for each in labels) for name in names]

    def score(self, label: Optional[str] = None) -> Score:
        return Score.from_counts(*self.totals(label))

    @property
    def accuracy(self) -> float:
        return self.counts["correct tags", ""] / max(self.counts["tags", ""], 1)

    @property
    def headline(self) -> float:
        """Accuracy for plain tags, span F1 otherwise."""
        return self.accuracy if self.scheme is Scheme.PLAIN else self.score().f1
