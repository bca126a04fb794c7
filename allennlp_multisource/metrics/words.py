"""Scores of word segmentation: SIGHAN's, and the one that the AMTTL paper reports."""

from collections.abc import Container, Sequence
from itertools import pairwise
from typing import Optional

from allennlp_multisource.metrics.spans import Score, Scorer
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

CharacterTags = Sequence[Optional[str]]


def paper_chunks(tags: CharacterTags) -> set[TokenSpan]:
    """What AMTTL's released code takes for words: each B, each S, each run of I and each run of E."""
    starts = [
        index for index, tag in enumerate(tags) if not index or tag in ("B", "S") or tag != tags[index - 1]
    ]
    return {
        TokenSpan(start, end, tag) for start, end in pairwise([*starts, len(tags)]) if (tag := tags[start])
    }


class WordScorer:
    """The taggers' `Scorer`, where a span's label begins with the unit that it is counted in."""

    def __init__(self) -> None:
        self._scorer = Scorer(Scheme.BIES)
        self.counts = self._scorer.counts

    def add(
        self, text: str, predicted: CharacterTags, expected: CharacterTags, vocabulary: Container[str] = ()
    ) -> None:
        """`text` has one character a tag. Its words that are not in `vocabulary` are OOV."""
        found, wanted = set(Scheme.BIES.spans(predicted)), set(Scheme.BIES.spans(expected))
        unseen = {span for span in wanted if text[span.start : span.end] not in vocabulary}
        for unit, *sides in (
            ("words", found, wanted),
            ("oov", found, unseen),
            ("iv", found, wanted - unseen),
            ("paper", paper_chunks(predicted), paper_chunks(expected)),
        ):
            ours, theirs = ({TokenSpan(start, end, unit + tag) for start, end, tag in side} for side in sides)
            self._scorer.add_spans(ours, theirs, expected)

    def score(self, unit: str = "words") -> Score:
        totals = [self._scorer.totals(unit + tag) for tag in ("", *"BIES")]
        return Score.from_counts(*map(sum, zip(*totals, strict=True)))

    def metrics(self) -> dict[str, float]:
        precision, recall, f1 = self.score()
        return {
            "precision-overall": precision,
            "recall-overall": recall,
            "f1-measure-overall": f1,
            "oov-rate": self.counts["expected", "oov"] / max(self.counts["expected", "words"], 1),
            "oov-recall": self.score("oov").recall,
            "iv-recall": self.score("iv").recall,
            "paper-f1": self.score("paper").f1,
        }
