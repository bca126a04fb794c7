"""Scores of word segmentation: SIGHAN's, and the one that the AMTTL paper reports."""

from collections.abc import Container, Sequence
from itertools import pairwise
from typing import Optional

from allennlp_multisource.metrics.spans import Score, Scorer
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

CharacterTags = Sequence[Optional[str]]


def paper_chunks(tags: CharacterTags) -> set[TokenSpan]:
    """Return what AMTTL's released code takes for words: each B, each S, each run of I and each run of E."""
    starts = [
        index for index, tag in enumerate(tags) if not index or tag in ("B", "S") or tag != tags[index - 1]
    ]
    return {
        TokenSpan(start, end, tag) for start, end in pairwise([*starts, len(tags)]) if (tag := tags[start])
    }


class WordScorer:
    """Counts the matches of segmented words over many sentences.

    It keeps four counts in one `Scorer`, by the *unit* that begins a span's label: all `words`, those that
    are out of the vocabulary (`oov`) or in it (`iv`), and the chunks that the `paper` scores.
    """

    def __init__(self) -> None:
        self._scorer = Scorer(Scheme.BIES)
        self.counts = self._scorer.counts

    def add(
        self, text: str, predicted: CharacterTags, expected: CharacterTags, vocabulary: Container[str] = ()
    ) -> None:
        """Count one sentence, whose `text` has a character for each tag. `vocabulary` has the known words."""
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
        """Return the precision, recall and F1 of one unit."""
        totals = [self._scorer.totals(unit + tag) for tag in ("", *"BIES")]
        return Score.from_counts(*map(sum, zip(*totals, strict=True)))

    def metrics(self) -> dict[str, float]:
        """Return SIGHAN's scores and the paper's F1, under the names that training reports."""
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
