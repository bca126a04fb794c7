"""What annotators disagree about: edges, types or whether there is a span at all, and over which words.

In a boundary disagreement the phrase is not the span but the words that one side takes in and the other
leaves out. Long spans seldom recur, but "the" and "patients with" do, and a guideline can settle them.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, pairwise
from statistics import mode
from typing import Optional

import numpy as np

from allennlp_multisource.aggregators import Consensus
from allennlp_multisource.reports.comparison import Comparison
from allennlp_multisource.reports.data import Confusion, Disagreement, DisputedPhrase, Mistake
from allennlp_multisource.reports.phrases import joined
from allennlp_multisource.runtime.schemes import Scheme

_MOST_PHRASES = 12
_Sides = tuple[Optional[str], Optional[str]]
"""What the consensus has, and what an annotator gave."""
Dispute = tuple[str, Hashable, _Sides]
"""A phrase, its place in the corpus, and the two sides."""


def find_disagreements(consensus: Consensus) -> list[Disagreement]:
    """An entry for each kind of disagreement that occurs, the commonest first."""
    comparison = Comparison(consensus)
    words = list(chain.from_iterable(consensus.votes.tokens or ()))
    names, found = [*consensus.votes.span_reader.kinds, None], []
    for mistake, (spans, agreed, given) in comparison.mistakes.items():
        if len(spans.start):
            kinds = Counter(zip(agreed.tolist(), given.tolist(), strict=True)).most_common()
            types = [Confusion(mistake, names[one], names[other], count) for (one, other), count in kinds]
            phrases = commonest_phrases(_disputes(comparison, mistake, words), mistake) if words else []
            found.append(Disagreement(mistake, len(spans.start), types, phrases))
    return sorted(found, key=lambda entry: -entry.count)


def commonest_phrases(disputes: Iterable[Dispute], mistake: Mistake) -> list[DisputedPhrase]:
    """The phrases that are disputed in the most places, each with a typical example."""
    pick: Callable[[list[_Sides]], _Sides] = _shortest if mistake == "boundary" else mode
    places: defaultdict[str, set[Hashable]] = defaultdict(set)
    sides: defaultdict[str, list[_Sides]] = defaultdict(list)
    for text, place, both in disputes:
        places[text].add(place)
        sides[text].append(both)
    ranked = sorted(places, key=lambda text: (-len(places[text]), -len(sides[text]), text))
    return [
        DisputedPhrase(text, len(places[text]), len(sides[text]), *pick(sides[text]))
        for text in ranked[:_MOST_PHRASES]
    ]


def _shortest(sides: list[_Sides]) -> _Sides:
    return min(sides, key=lambda both: len(str(both)))


def _disputes(comparison: Comparison, mistake: Mistake, words: list[str]) -> Iterator[Dispute]:
    votes, (spans, agreed, given) = comparison.votes, comparison.mistakes[mistake]
    names = [*votes.span_reader.kinds, None]

    def text(start: int, end: int) -> str:
        return joined(words[start:end], votes.scheme)

    starts = votes.label_position[spans.start]
    edges = zip(starts.tolist(), (starts + spans.length).tolist(), strict=True)
    if mistake != "boundary":
        for (start, end), one, other in zip(edges, agreed.tolist(), given.tolist(), strict=True):
            yield text(start, end), start, (names[one], names[other])
        return

    own = comparison.given
    own_starts = votes.label_position[own.start]
    own_edges = list(zip(own_starts.tolist(), (own_starts + own.length).tolist(), strict=True))
    firsts = np.searchsorted(own.start + own.length, spans.start, "right").tolist()
    lasts = np.searchsorted(own.start, spans.start + spans.length).tolist()
    for (start, end), first, last in zip(edges, firsts, lasts, strict=True):
        pieces = own_edges[first:last]  # the annotator's spans that overlap this one
        sides = text(start, end), " | ".join(text(at, to) for at, to in pieces)
        between = [(start, pieces[0][0]), (end, pieces[-1][1])]
        between += [(one[1], other[0]) for one, other in pairwise(pieces)]
        stretches = [sorted(ends) for ends in between if ends[0] != ends[1] and votes.scheme is Scheme.BIO]
        for at, to in stretches or [[start, end]]:
            yield text(at, to), at, sides
