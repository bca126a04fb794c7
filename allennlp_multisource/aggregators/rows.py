"""From a method's rows of tags to verdicts on spans, with `only_given` applied on the way."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.ballots import Ballot
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.sets import Verdict
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme, TokenSpan

_LEAST_CHANCE = 5e-5
_GAP = -1e3
"""The score of a token that is left without a plain tag or a word. Any span that fits there is better."""


def verdicts_of(consensus: Consensus, are_documents: bool) -> Iterator[Verdict]:
    """Each record's spans. Their chances are the confidences, or for a document those of every class."""
    votes = consensus.votes
    found, labels = votes.span_reader.read(consensus.ids, votes.lengths), votes.span_reader.kinds
    starts = found.start - votes.starts[found.sequence]
    columns = starts.tolist(), (starts + found.length).tolist(), [labels[kind] for kind in found.kind]
    confidences = [] if consensus.confidences is None else consensus.confidences.tolist()
    cuts = np.searchsorted(found.sequence, np.arange(len(votes.lengths) + 1)).tolist()
    for number, (first, last) in enumerate(pairwise(cuts)):
        kept = list(map(TokenSpan, *(column[first:last] for column in columns)))
        if are_documents:
            chances = consensus.posteriors[number]
            likely = np.flatnonzero(chances >= _LEAST_CHANCE).tolist()
            yield Verdict(kept, {TokenSpan(0, 1, votes.tags[tag]): float(chances[tag]) for tag in likely})
        else:
            yield Verdict(kept, dict(zip(kept, confidences[first:last], strict=False)))


def among_given(verdict: Verdict, ballot: Ballot, votes: Votes, posteriors: ndarray) -> Verdict:
    """The verdict with each span that no source gave replaced by the likeliest ones that some source did.

    `posteriors` is the record's, (tokens, tags). The rest of the record stays as it is, unless a word of a
    segmentation has to change so that its neighbour can.
    """
    sound = [span for span in verdict.kept if ballot.supporters(span)]
    if len(sound) == len(verdict.kept):
        return verdict
    scheme, length = votes.scheme, len(posteriors)
    column = {tag: number for number, tag in enumerate(votes.tags)}
    scores = posteriors.copy()
    settled = np.ones(length, bool)
    for start, end, _ in set(verdict.kept).difference(sound):
        settled[start:end] = False
    for position, tag in enumerate(scheme.tags(verdict.kept, length)):
        if settled[position] and tag in column:
            scores[position, column[tag]] += length

    def cells(span: TokenSpan) -> tuple[range, list[int]]:
        tags = scheme.tags([TokenSpan(0, span.end - span.start, span.label)], span.end - span.start)
        return range(span.start, span.end), [column[tag] for tag in tags]

    gaps = scores[:, column[OUTSIDE]] if scheme is Scheme.BIO else np.full(length, _GAP * length)
    kept = _best_cover({span: scores[cells(span)].sum() for span in {*ballot.candidates, *sound}}, gaps)
    # A replacement is at most as likely as its least likely tag, or as the span that it replaces is wrong.
    chances = dict(verdict.chances)
    for span in set(kept).difference(chances):
        rivals = [
            chances.get(each, 0.0) for each in verdict.kept if each.start < span.end and span.start < each.end
        ]
        chances[span] = min(float(posteriors[cells(span)].min()), 1 - max(rivals, default=0.0))
    return Verdict(kept, chances)


def _best_cover(scores: dict[TokenSpan, float], gaps: ndarray) -> Collection[TokenSpan]:
    """The spans without overlap whose `scores`, with the `gaps` of the tokens between them, sum highest."""
    ending_at = defaultdict(list)
    for span in sorted(scores):
        ending_at[span.end].append(span)
    totals, last_span = [0.0], {}
    for end, gap in enumerate(gaps.tolist(), 1):
        best = totals[-1] + gap
        for span in ending_at[end]:
            if totals[span.start] + scores[span] > best:
                best, last_span[end] = totals[span.start] + scores[span], span
        totals.append(best)
    kept, end = [], len(gaps)
    while end:
        if end in last_span:
            kept.append(last_span[end])
        end = last_span[end].start if end in last_span else end - 1
    return kept[::-1]
