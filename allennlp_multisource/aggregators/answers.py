"""Sequence labels seen as answers to questions: "what is the span from here to there?"."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.runtime.spans import ranges, starts_of


class SpanAnswers(NamedTuple):
    """An item is a stretch of tokens that some source marked. All who saw its sentence answer it."""

    start: ndarray  # (items,) position
    length: ndarray  # (items,)
    item: ndarray  # (answers,)
    source: ndarray  # (answers,)
    answer: ndarray  # (answers,) a kind; the number of kinds for "not a span"; -1 if a token is unknown


def span_answers(votes: Votes, active: ndarray) -> SpanAnswers:
    """Everyone's answers on the spans that the `active` sources, a mask (sources,), propose."""
    spans = votes.spans
    proposed = active[votes.pair_source[spans.sequence]]
    pair, start, length, kind = (column[proposed] for column in spans)  # each (proposals,)
    width = int(votes.lengths.max(initial=0)) + 1
    keys, proposal_item = np.unique(start * width + length, return_inverse=True)
    start, length = np.divmod(keys, width)  # each (items,)

    # A sentence's items are consecutive, and each pair of that sentence answers all of them.
    first_item = np.searchsorted(start, votes.starts)[votes.pair_sentence]  # (pairs,)
    asked = np.searchsorted(start, votes.starts + votes.lengths)[votes.pair_sentence] - first_item
    item = ranges(first_item, asked)  # (answers,)
    answer = np.full(len(item), len(votes.span_reader.kinds))
    answer[(starts_of(asked) - first_item)[pair] + proposal_item] = kind

    unknown = np.concatenate([[0], np.cumsum(votes.labels < 0)])  # (labels + 1,)
    label = np.repeat(starts_of(votes.pair_lengths) - votes.starts[votes.pair_sentence], asked) + start[item]
    answer[unknown[label + length[item]] > unknown[label]] = -1
    return SpanAnswers(start, length, item, np.repeat(votes.pair_source, asked), answer)
