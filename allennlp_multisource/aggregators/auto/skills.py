"""How each source marks entities, and what its marks and silences say about a candidate span.

A true span of type j is touched by source k with probability recall[k, j]. Its edges are then right with
probability exactness[k], and it is called l with probability C_k[j, l]. Besides, k invents spans of each
type at a rate of its own. A candidate's evidence is the log odds of it against no entity there:

    log density[j] + sum over k of   log(1 - recall[k, j])                           if k marked none of it
                                     log(recall[k, j] edges C_k[j, l] / invented)    for each mark in it

Every estimate is drawn towards the crowd's, and the crowd's towards a fair annotator's. So where few records
have two sources, EM has nothing to move, and the labels stand. Spans that everyone missed are counted too:
without them, a source that worked alone would seem to miss nothing.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.candidates import Candidates
from allennlp_multisource.aggregators.auto.confusions import log_confusions
from allennlp_multisource.aggregators.auto.constants import (
    COPY_POWER,
    CROWD_PRIOR,
    CROWDED,
    DECOYS,
    FAIR_EXACTNESS,
    FAIR_PRECISION,
    FAIR_RECALL,
    FEWEST_COPIED,
    INVENTION_PRIOR,
    LEAST_SENSE,
    MOST_DECOYS,
    NO_LIFT,
    SOURCE_PRIOR,
    TYPE_PRIOR,
)
from allennlp_multisource.aggregators.classic.lexicon import Strings


def _shrunk(count: ndarray, total: ndarray, prior: ndarray | float, strength: float) -> ndarray:
    """Return the rate `count / total`, drawn towards `prior` as if by `strength` more observations."""
    return (count + strength * prior) / (total + strength)


@dataclass
class Skills:
    """The parameters of the module's formula, for all sources."""

    recall: ndarray  # (sources, kinds)
    exactness: ndarray  # (sources,)
    invented: ndarray  # (sources, kinds) false spans a token
    density: ndarray  # (kinds,) true spans a token
    log_length: ndarray  # (kinds,) its mean over the true spans
    independence: ndarray  # (sources,) 1, or 1/2 for each of two sources that repeat each other
    cells: ndarray  # (cells,) of `Candidates`
    counts: ndarray  # (cells, kinds) how often each was given for a true span of each type
    most_decoys: Any = np.inf  # for each token

    @classmethod
    def assumed(cls, candidates: Candidates, voting: ndarray, words: Strings) -> "Skills":
        """Return the skills from which EM starts.

        Every source is a fair annotator, unless its marks fall on any words alike. `voting` is a mask of the
        sources that count, and `words` has the word at each position.
        """
        votes = candidates.votes
        sources, kinds = votes.knows.shape
        tokens_read = (candidates.sentences_read.T @ votes.lengths).sum()
        rate = _type_shares(candidates) * (len(candidates.cell) + 1) / tokens_read
        sense = _sense(candidates, words)[:, None]
        return cls(
            np.full((sources, kinds), FAIR_RECALL) * sense,
            np.full(sources, FAIR_EXACTNESS),
            (1 - FAIR_PRECISION * sense) * rate,
            rate * FAIR_PRECISION / FAIR_RECALL,
            np.zeros(kinds),
            _independence(candidates, voting),
            candidates.cells,
            np.zeros((len(candidates.cells), kinds)),
            np.interp(candidates.size / votes.lengths[candidates.readers > 0].sum(), CROWDED, MOST_DECOYS),
        )

    def evidence(self, candidates: Candidates, voting: ndarray) -> ndarray:
        """Return the log odds of each candidate as each kind, by the sources in the mask `voting`.

        The result has the shape (candidates, kinds), and is the module's formula in four terms: the prior,
        the `silences` of those who marked nothing, the `types` that were given, and the `marking`, which is
        what the edges say. Sources that copy each other share one voice, by `independence`.
        """
        votes, touches, weight = candidates.votes, candidates.touches, self.independence * voting
        silences = candidates.passed @ (weight[:, None] * votes.knows * np.log1p(-self.recall))
        source, answer = np.divmod(candidates.cells, len(votes.meaning))  # each (cells,)
        shares = self.density / self.density.sum()
        types = log_confusions(candidates.cells, votes.meaning, self.cells, self.counts, shares, len(weight))
        types = candidates.answered @ (weight[source, None] * (np.log(self.recall[source]) + types))

        # The longer a span, the more ways there are to draw its edges, and the more agreement on them says.
        ways = np.log(2.0 * candidates.length)
        closeness = -2 * np.log(1 / touches.of_mark + 1 / touches.of_candidate - 1)
        # A rule that knows a part of a name has no opinion on the rest.
        closeness[votes.abstains[touches.source] & (touches.of_mark == 1)] = 0.0
        exactness = self.exactness[touches.source]
        edges = np.where(
            touches.exact, np.log(exactness) + ways[touches.candidate], np.log1p(-exactness) + closeness
        )
        decoys = min(DECOYS * self.density.sum(), self.most_decoys)
        invented = np.minimum((self.invented[source] * votes.meaning[answer]).sum(axis=1) / decoys, 1.0)
        # A rule counts once, or else its stray marks would add up in favour of any long stretch.
        explained = np.sqrt(touches.of_mark) * np.where(votes.abstains[touches.source], touches.part, 1.0)
        each = touches.part * edges - explained * np.log(invented)[candidates.cell[touches.mark]]
        marking = np.bincount(touches.candidate, each * weight[touches.source], candidates.size)
        return np.log(self.density / decoys) + silences + types + (marking - ways)[:, None]

    def outvoted(self, candidates: Candidates, voting: ndarray) -> ndarray:
        """Return how far each candidate is outvoted as each kind, from 0 to 1.

        Against it are the sources that read it and marked nothing, each as far as it would have noticed such
        a span. For it are those that marked any of it.
        """
        weight = self.independence * voting
        against = candidates.passed @ (weight[:, None] * candidates.votes.knows * self.recall)
        marking = (candidates.touched @ weight)[:, None]
        return np.maximum(against - marking, 0) / (against + 1e-9)  # (candidates, kinds)

    def updated(self, candidates: Candidates, chosen: ndarray) -> "Skills":
        """Do EM's M step: return the skills that fit `chosen`, each candidate's chance as each kind.

        A source's recall is what it `found` of the true spans that it `met`, which include those expected
        where nobody marked anything. Its exactness is the share of those found with the right edges. The part
        of a mark that no true span explains counts as invented.
        """
        votes, touches, lengths = candidates.votes, candidates.touches, candidates.votes.lengths
        shares, true = _type_shares(candidates), chosen.sum(axis=1)
        unmarked = np.exp(candidates.sentences_read @ (self.independence[:, None] * np.log1p(-self.recall)))
        unmarked *= (lengths * (candidates.readers > 0))[:, None] * self.density  # (sentences, kinds)
        found = candidates.touched.T @ chosen  # (sources, kinds)
        met = found + candidates.passed.T @ chosen + candidates.sentences_read.T @ unmarked
        recall = _shrunk(found.sum(), met.sum(), FAIR_RECALL, CROWD_PRIOR)
        recall = _shrunk(found.sum(axis=1), met.sum(axis=1), recall, SOURCE_PRIOR)
        exact = candidates.marked.T @ true
        exactness = _shrunk(exact.sum(), found.sum(), FAIR_EXACTNESS, CROWD_PRIOR)

        false = (1 - np.bincount(touches.mark, true[touches.candidate], len(candidates.cell))).clip(0, 1)
        invented = np.zeros(found.shape)
        source, answer = np.divmod(candidates.cells, len(votes.meaning))
        spread = votes.meaning / votes.meaning.sum(axis=1, keepdims=True)
        np.add.at(invented, source, np.bincount(candidates.cell, false)[:, None] * spread[answer])
        tokens = candidates.sentences_read.T @ lengths  # (sources,)
        rate = (len(candidates.cell) + 1) / tokens.sum()
        usual = _shrunk(
            invented.sum(axis=0), tokens.sum(), (1 - FAIR_PRECISION) * rate * shares, INVENTION_PRIOR / rate
        )
        return Skills(
            _shrunk(found, met, recall[:, None], TYPE_PRIOR),
            _shrunk(exact, found.sum(axis=1), exactness, SOURCE_PRIOR),
            _shrunk(invented, tokens[:, None], usual, TYPE_PRIOR / usual.sum()),
            (chosen.sum(axis=0) + unmarked.sum(axis=0) + shares) / lengths[candidates.readers > 0].sum(),
            np.log(candidates.length) @ chosen / (chosen.sum(axis=0) + 1e-9),
            self.independence,
            candidates.cells,
            candidates.answered.T @ chosen,
            self.most_decoys,
        )


def _type_shares(candidates: Candidates) -> ndarray:
    """Return each kind's share of all marks."""
    votes = candidates.votes
    counts = np.bincount(votes.span_meaning, minlength=len(votes.meaning)) @ votes.meaning + 1
    return counts / counts.sum()


def _sense(candidates: Candidates, words: Strings) -> ndarray:
    """Return for each source how far its marks depend on the words, from near 0 to 1.

    It is near 0 if the words that it marks are marked elsewhere no more often than any word is. Of two
    sources that disagree, nothing else can tell which one marks at random.
    """
    marked = candidates.tokens.T @ candidates.markers  # (positions,)
    read = np.repeat(candidates.readers, candidates.votes.lengths)
    usual = marked.sum() / read.sum()
    marked, read = (np.bincount(words.ids, each)[words.ids] - each for each in (marked, read))  # elsewhere
    lift = candidates.tokens @ (_shrunk(marked, read, usual, 1.0) - usual) / candidates.length
    total, made = candidates.marked.T @ lift, candidates.made
    lifts = _shrunk(total, made, total.sum() / max(made.sum(), 1), CROWD_PRIOR)
    return (2 * (lifts + NO_LIFT) / (max(lifts.max(), 0) + NO_LIFT)).clip(LEAST_SENSE, 1.0)


def _independence(candidates: Candidates, voting: ndarray) -> ndarray:
    """Return a weight for each source, so that sources which repeat each other count as one together.

    Two sources repeat each other so far as nearly all the marks of one are the other's too.
    """
    total = candidates.made
    busy = np.flatnonzero(voting & (total >= FEWEST_COPIED))
    both, could = candidates.shared_marks(busy)  # each (busy, busy)
    copies = (both / (np.minimum(could, could.T) + 1)) ** COPY_POWER * both / total[busy, None]
    np.fill_diagonal(copies, 1.0)
    independence = np.ones(len(total))
    independence[busy] = 1 / copies.sum(axis=1)
    return independence
