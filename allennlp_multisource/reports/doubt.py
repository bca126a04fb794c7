"""Choose the records in which an expert would mend the most errors for each token read.

    sure_t   = (3 posterior_t(z_t) + weighted share of the votes for z_t) / 4
    belief_t = (m_t sure_t + share of the word's other mentions that have z_t) / (m_t + 1)

is the belief in the consensus tag z_t, where m_t sources had an opinion. Most methods' posteriors are too
sure alone. The sum of 1 - belief estimates the wrong tags, and makes three quarters of a record's doubt.
The rest is its wrong spans, scaled to the same total, without which a few long spans would fill the list. A
span counts by its share of the votes if the consensus lacks it, and by the other votes' share if it has it.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators import Consensus, Votes
from allennlp_multisource.reports.silence import meant_labels
from allennlp_multisource.runtime.spans import Spans

_LEAST_DOUBT = 0.05


def rank_for_relabelling(
    consensus: Consensus,
    minority: Sequence[float],
    trusted: Sequence[str],
    limit: int,
    weights: Optional[ndarray] = None,
    spreads: Optional[ndarray] = None,
) -> list[tuple[int, Optional[float]]]:
    """Return up to `limit` records' indices, each with its doubt. Those that are disputed come first.

    A record that one annotator labelled is doubted as far as its mentions are in the `minority`.
    `weights` (sources,) says how much each source's vote counts. `spreads` (records,) says how far
    apart each record's ratings lie, and the widest come first.
    """
    votes, ids = meant_labels(consensus.votes), consensus.ids
    weights = np.ones(len(votes.sources)) if weights is None else weights
    positions, sentence = np.arange(votes.size), np.repeat(np.arange(len(votes.lengths)), votes.lengths)

    def by_sentence(values: ndarray) -> ndarray:
        return np.bincount(sentence, values, len(votes.lengths))

    tally, weighted = votes.tally(), votes.tally(weights)  # each (positions, tags)
    depth, total = tally.sum(axis=1), weighted.sum(axis=1)  # each (positions,), as are the next four
    posterior = consensus.posteriors[positions, ids]
    sure = (3 * posterior + np.divide(weighted[positions, ids], total, posterior.copy(), where=total > 0)) / 4
    belief = (depth * sure + _usual(votes, ids, sure)) / (depth + 1)
    unsettled = (ids >= 0) & ~votes.tally(votes.select(trusted).astype(np.float64)).any(axis=1)

    shared = consensus.votes.tally().sum(axis=1) > 1
    alone = (by_sentence(unsettled) > 0) & (by_sentence(shared) == 0)  # (sentences,), as are the next four
    tags = by_sentence((1 - belief) * unsettled)
    spans = by_sentence(_wrong_spans(votes, ids, weights, total) * unsettled) + alone * np.array(minority)
    doubt = ((3 * tags + spans * tags.sum() / spans.sum()) / 4 if spans.any() else tags).round(4)
    # Many words are rightly labelled in several ways, so their other mentions alone are no reason.
    doubted = by_sentence((1 - sure) * unsettled) + spans >= _LEAST_DOUBT

    is_disputed = by_sentence(((tally > 0).sum(axis=1) > 1) & unsettled) > 0
    doubted |= is_disputed
    by_doubt = -doubt / votes.lengths.clip(1)
    order = np.lexsort((by_doubt, np.zeros(len(doubt)) if spreads is None else -spreads, ~is_disputed))
    chosen: list[tuple[int, Optional[float]]] = [
        (int(index), float(doubt[index])) for index in order[doubted[order]][:limit]
    ]
    if not shared.any():  # a second opinion on an even sample is what makes agreement measurable
        rest = np.flatnonzero(alone & ~doubted)
        count = min(limit - len(chosen), len(rest))
        chosen += [(int(rest[step * len(rest) // count]), None) for step in range(count)]
    return chosen


def count_disputed(votes: Votes) -> int:
    """The number of records on which the labels differ."""
    differ = np.flatnonzero((votes.tally() > 0).sum(axis=1) > 1)
    return len(np.unique(np.searchsorted(votes.starts, differ, "right")))


def _usual(votes: Votes, ids: ndarray, prior: ndarray) -> ndarray:
    """The share of each word's other mentions that have its tag, with `prior` as one more: (positions,)."""
    if votes.tokens is None:
        return prior
    index: dict[str, int] = {}
    word = np.array([index.setdefault(each, len(index)) for each in chain.from_iterable(votes.tokens)])
    _, which, alike = np.unique(word * (len(votes.tags) + 1) + ids, return_inverse=True, return_counts=True)
    return (alike[which] - 1 + prior) / np.bincount(word, ids >= 0).clip(1)[word]


def _wrong_spans(votes: Votes, ids: ndarray, weights: ndarray, total: ndarray) -> ndarray:
    """The expected number of wrong or missing spans that start at each position: (positions,)."""
    shape = votes.size, int(votes.lengths.max()) + 1, len(votes.span_reader.kinds)

    def keys(spans: Spans) -> ndarray:
        return (spans.start * shape[1] + spans.length) * shape[2] + spans.kind

    agreed, given = keys(votes.span_reader.read(ids, votes.lengths)), votes.spans
    distinct, which = np.unique(np.concatenate([agreed, keys(given)]), return_inverse=True)
    start = distinct // max(shape[1] * shape[2], 1)  # (distinct spans,), as are the next two
    support = np.bincount(which[len(agreed) :], weights[votes.pair_source[given.sequence]], len(distinct))
    share = support / total[start].clip(1e-12)
    return np.bincount(start, np.where(np.isin(distinct, agreed), 1 - share, share), votes.size)
