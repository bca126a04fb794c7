"""What annotators disagree about: edges, types or whether there is a span at all, and over which words.

In a boundary disagreement the phrase is not the span but the words that one side takes in and the other
leaves out. Long spans seldom recur, but "the" and "patients with" do, and a guideline can settle them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from statistics import mode
from typing import NamedTuple, Optional

import numpy as np

from allennlp_multisource.documents.columns import rows
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.reports.comparison import MISTAKES, Comparison, Differences
from allennlp_multisource.reports.data import Disagreement, DisputedPhrase
from allennlp_multisource.reports.phrases import words_at
from allennlp_multisource.runtime.schemes import Scheme

_MOST_PHRASES = 12


class _Dispute(NamedTuple):
    """One annotator's difference from the consensus over some tokens of a record."""

    record: int
    start: int
    end: int
    sides: tuple[Optional[str], Optional[str]]
    """What the consensus has, and what the annotator gave."""


def find_disagreements(comparison: Comparison, answers: np.ndarray) -> list[Disagreement]:
    """Return an entry for each kind of disagreement in the answers of a mask, the commonest first."""
    labels, differences = comparison.labels, comparison.differences
    confusions = comparison.confusions(answers)[True]
    found = []
    for number, mistake in enumerate(MISTAKES):
        if types := [each for each in confusions if each.mistake == mistake]:
            own = rows(differences, answers[differences.answer] & (differences.mistake == number))
            disputes = (_of_edges if mistake == "boundary" else _of_types)(comparison, own)
            phrases = [] if labels.task.classifies else _commonest(labels, disputes)
            found.append(Disagreement(mistake, sum(each.count for each in types), types, phrases))
    return sorted(found, key=lambda entry: -entry.count)


def _commonest(labels: Labels, disputes: Iterable[_Dispute]) -> list[DisputedPhrase]:
    """Return the phrases that are disputed in the most places, each with its commonest or shortest sides."""
    by_text, phrases = defaultdict(list), []
    for dispute in disputes:
        by_text[words_at(labels, *dispute[:3])].append(dispute)
    for text, own in sorted(by_text.items()):
        sides = mode(sorted((each.sides for each in own), key=lambda both: len(str(both))))
        phrases.append(DisputedPhrase(text, len({each[:2] for each in own}), len(own), *sides))
    return sorted(phrases, key=lambda phrase: (-phrase.places, -phrase.count))[:_MOST_PHRASES]


def _of_types(comparison: Comparison, differences: Differences) -> Iterator[_Dispute]:
    """Yield the spans that have another type, or that only one side has."""
    labels, theirs, own = comparison.labels, comparison.reference.spans, comparison.labels.spans
    for answer, _, wanted, given in zip(*differences, strict=True):
        spans, span = (own, given) if wanted < 0 else (theirs, wanted)
        sides = (
            None if wanted < 0 else labels.types[theirs.label[wanted]],
            None if given < 0 else labels.types[own.label[given]],
        )
        yield _Dispute(labels.answers.record[answer], spans.start[span], spans.end[span], sides)


def _of_edges(comparison: Comparison, differences: Differences) -> Iterator[_Dispute]:
    """Yield the words between the two sides' edges. An annotator may have cut the span into pieces."""
    labels = comparison.labels
    theirs, own = (np.column_stack(each.spans[1:3]).tolist() for each in (comparison.reference, labels))
    for (answer, _, wanted), group in groupby(zip(*differences, strict=True), lambda row: row[:3]):
        record, (start, end) = labels.answers.record[answer], theirs[wanted]
        pieces = [own[given] for *_, given in group]
        sides = (
            words_at(labels, record, start, end),
            " | ".join(words_at(labels, record, *each) for each in pieces),
        )
        gaps = [(one[1], other[0]) for one, other in pairwise([(0, start), *pieces, (end, 0)])]
        stretches = [sorted(gap) for gap in gaps if gap[0] != gap[1] and labels.scheme is Scheme.BIO]
        for at, to in stretches or [[start, end]]:
            yield _Dispute(record, at, to, sides)
