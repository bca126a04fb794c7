"""Whether a fitted model does better than counting, tested without gold.

One source is hidden in each of some records. The model is fitted to what is left, and both its consensus and
the vote are scored against the hidden labels. The hidden source makes errors too, but they favour neither.
"""

from collections.abc import Callable
from typing import NamedTuple, Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.opinions import Opinions
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.runtime.schemes import Scheme

_MOST_TOKENS = 50_000
_FEWEST_SPANS = 30
_ENOUGH_TRUSTED = 60
"""With this many trusted spans, it is those that are hidden."""


class Contest(NamedTuple):
    """The F1 of the model and of the vote against hidden labels, and the standard error of the gap."""

    model: float
    vote: float
    error: float

    @classmethod
    def of(cls, model: ndarray, vote: ndarray, hidden: ndarray) -> Optional["Contest"]:
        """From each method's right and given spans by record, (2, records), and the hidden ones, (records,).

        Returns `None` if too little was hidden to tell.
        """
        if hidden.sum() < _FEWEST_SPANS:
            return None
        # A hidden source misses spans, so it may show fewer true ones than there are.
        true = hidden * max(1.0, (model[1].sum() + vote[1].sum()) / 2 / hidden.sum())
        scores, influences = [], []
        for right, given in (model, vote):
            total = given.sum() + true.sum()
            scores.append(2 * right.sum() / total)
            influences.append((2 * right - scores[-1] * (given + true)) / total)
        return cls(scores[0], scores[1], float(np.linalg.norm(influences[0] - influences[1])))

    @property
    def model_wins(self) -> bool:
        """Whether the model is ahead by more than chance explains."""
        return self.model > self.vote + self.error

    @property
    def model_loses(self) -> bool:
        """Whether the model is behind by more than chance explains."""
        return self.model < self.vote - self.error


def hold_contest(votes: Votes, trusted: ndarray, make: Callable[[], Aggregator]) -> Optional[Contest]:
    """Test the model that `make` returns. `trusted` is a mask over the sources."""
    votes = _sample(votes.labelled(), trusted)
    is_trusted = trusted[votes.pair_source]
    if 0 < is_trusted[votes.spans.sequence].sum() < _ENOUGH_TRUSTED:
        votes = votes.only_pairs(~is_trusted)  # they teach what the other sources would not confirm
    hidden = _choose_hidden(votes, trusted)  # (pairs,)
    if not hidden.any():
        return None
    is_hidden = np.repeat(hidden, votes.pair_lengths)
    truth = np.full(votes.size, -1)
    truth[votes.label_position[is_hidden]] = votes.labels[is_hidden]
    rest = votes.only_pairs(~hidden)
    if not len(rest.spans.start):  # the hidden answers had the only labels
        return None
    model = make().fit(rest)

    reader, knows = votes.span_reader, np.ones((len(votes.lengths), len(votes.span_reader.kinds)), bool)
    if votes.scheme is Scheme.BIO:
        knows[votes.pair_sentence[hidden]] = Opinions(votes, detected=True).knows[votes.pair_source[hidden]]
    wanted = reader.read(truth, votes.lengths)
    length_at, kind_at = np.zeros((2, votes.size), int)
    length_at[wanted.start], kind_at[wanted.start] = wanted.length, wanted.kind

    def counts(ids: ndarray) -> ndarray:
        given = reader.read(np.where(truth < 0, -1, ids), votes.lengths)
        right = (length_at[given.start] == given.length) & (kind_at[given.start] == given.kind)
        judged = knows[given.sequence, given.kind]
        return np.stack([np.bincount(given.sequence, each, len(votes.lengths)) for each in (right, judged)])

    hidden_spans = np.bincount(wanted.sequence, minlength=len(votes.lengths))
    return Contest.of(counts(model.predict(rest).ids), counts(model.vote(rest).ids), hidden_spans)


def _sample(votes: Votes, trusted: ndarray) -> Votes:
    """A part of a large corpus, with the records that have trusted labels or several sources first."""
    depth = np.bincount(votes.pair_sentence)
    order = np.lexsort((depth < 2, np.bincount(votes.pair_sentence, trusted[votes.pair_source]) == 0))
    kept = np.zeros(len(depth), bool)
    kept[order[np.cumsum(votes.lengths[order]) <= _MOST_TOKENS]] = True
    return votes if kept.all() or not kept.any() else votes.only_pairs(kept[votes.pair_sentence]).labelled()


def _choose_hidden(votes: Votes, trusted: ndarray) -> ndarray:
    """Return a mask over the pairs, with at most one for each record. A rule is never hidden."""
    chance, sentences = np.random.default_rng(0), len(votes.lengths)
    depth, is_trusted = np.bincount(votes.pair_sentence, minlength=sentences), trusted[votes.pair_source]
    # Half of the records with two sources keep both, or the model would have no overlap to learn from.
    spared = chance.random(sentences) < 0.5
    if is_trusted.any():
        eligible = is_trusted & ((depth > 1) & ~spared)[votes.pair_sentence]
    else:
        open_records = depth > 2 - ~spared
        eligible = (
            ~Opinions(votes, detected=True).abstains[votes.pair_source] & open_records[votes.pair_sentence]
        )
    shuffled = chance.permutation(np.flatnonzero(eligible))
    hidden = np.zeros(len(eligible), bool)
    hidden[shuffled[np.unique(votes.pair_sentence[shuffled], return_index=True)[1]]] = True
    return hidden
