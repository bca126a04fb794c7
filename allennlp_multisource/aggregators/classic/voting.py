"""Votes that need no model of the annotators. With K_i the sources that labelled sentence i:

    token vote       z = argmax over valid z of  sum_t sum_{k in K_i} w_k [y_t^k = z_t] / sum_{k in K_i} w_k
    sequence vote    z = the y^k that agrees with the token vote on the most tokens

Lan et al. 2020, "Learning to Contextually Aggregate Multi-Source Supervision for Sequence Labeling".
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.base import Aggregator, check_number
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.poll import Poll
from allennlp_multisource.errors import InputError


class TokenVote(Aggregator):
    """Each token takes the tag with the most votes.

    Of the well-formed tag sequences, the one with the most votes in all is chosen. It needs no fitting, and
    is the baseline that any other method has to beat. Lan et al. (2020) call it MVT.

    >>> from allennlp_multisource import api
    >>> answers = {"kim": ["B-PER", "B-LOC"], "lee": ["B-PER", "O"], "max": ["O", "B-LOC"]}
    >>> api.aggregate([{"tokens": ["Ada", "Holm"], "annotations": answers}], "mvt").records[0].tags
    ['B-PER', 'B-LOC']
    """

    models_errors = False

    def _fit(self, votes: Votes) -> None:
        """Nothing is estimated but the tie rule's order of tags."""

    def _predict(self, votes: Votes) -> Consensus:
        return self.vote(votes)


class Majority(TokenVote):
    """Keeps each span or class that more than half of its voters gave, with the same edges and label.

    A span's voters are the sources that could have given it. With one label a token, this is the token vote.
    """

    counts_spans = True

    def answer(self, poll: Poll) -> tuple[ndarray, ndarray]:
        share = poll.share()
        return share, share > 0.5


class SpanUnion(Majority):
    """Keeps each span or class that any source gave. Of two that no source nests, the better supported."""

    def answer(self, poll: Poll) -> tuple[ndarray, ndarray]:
        share = poll.share()
        return share, share > 0


class SequenceVote(TokenVote):
    """Each sentence takes the labelling that agrees best with the vote.

    So the result is always one source's own answer, and never a mixture. Lan et al. (2020) call it MVS.

    >>> from allennlp_multisource import api
    >>> answers = {"kim": ["B-PER", "I-PER"], "lee": ["B-PER", "I-PER"], "max": ["B-LOC", "O"]}
    >>> api.aggregate([{"tokens": ["Ada", "Quill"], "annotations": answers}] * 20, "mvs").records[0].tags
    ['B-PER', 'I-PER']
    """

    def _predict(self, votes: Votes) -> Consensus:
        """Return, for each sentence, the answer that has the most tags in common with the token vote."""
        voted = self.vote(votes)
        positions, known = votes.label_position, votes.labels >= 0  # (labels,)
        pair = votes.label_pair

        # Among pairs that agree equally, the tie rule picks: by all their tags, then by the earliest.
        preference = np.where(known, self.preference[votes.labels], -1.0)  # (labels,)
        within = positions - votes.starts[votes.pair_sentence[pair]]
        keys = (preference / np.sqrt(within + 2), preference, votes.labels == voted.ids[positions])
        totals = [np.bincount(pair, key, len(votes.pair_source)).round(9) for key in keys]  # each (pairs,)
        order = np.lexsort((*totals, votes.pair_sentence))
        best = order[np.diff(votes.pair_sentence[order], append=-1) != 0]

        # The token vote fills what the chosen source left unknown, and decides how its faults are repaired.
        chosen = np.isin(pair, best) & known
        scores = voted.posteriors / 4
        scores[positions[chosen], votes.labels[chosen]] += 1.0
        return Consensus(votes, self._decode(votes, scores), voted.posteriors)


@dataclass(eq=False)
class WeightedVote(TokenVote):
    """The token vote with a weight for each source.

    ConNet (Lan et al. 2020) lets its sources' heads vote in this way.

    >>> from allennlp_multisource import api
    >>> rows = [{"text": "Not bad.", "annotations": {"kim": "good", "lee": "bad", "max": "bad"}}]
    >>> api.aggregate(rows, "weighted", weights={"kim": 3, "lee": 1, "max": 1}).records[0].tags
    ['good']

    # Parameters

    weights : by source; by default, its F1 against the vote
    iterations : how often that vote is taken again
    """

    weights: Optional[Mapping[str, float]] = None
    iterations: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.weights or {}, Mapping):
            raise InputError('weights must map each source to a number, as in {"kim": 2, "lee": 1}')
        for name, weight in (self.weights or {}).items():
            check_number(f"the weight of {name!r}", weight, may_be_zero=True)

    def _fit(self, votes: Votes) -> None:
        if self.weights is not None:
            if missing := [source for source in votes.sources if source not in self.weights]:
                raise InputError(f"weights has no entry for the source {missing[0]!r}")
            self.source_weights = np.array([self.weights[source] for source in votes.sources], np.float64)
            return
        self.source_weights = np.ones(len(votes.sources))
        for _ in range(self.iterations):
            correct, proposed, expected = self._predict(votes).span_counts()[:, votes.table_source]
            self.source_weights = (2 * correct + 1) / (proposed + expected + 2)

    def _predict(self, votes: Votes) -> Consensus:
        return self.vote(votes, self.source_weights)
