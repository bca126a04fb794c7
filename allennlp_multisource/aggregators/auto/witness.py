"""A trained model as a witness beside the sources.

    added odds = trust * (the model's damped log odds - their regression on the labels and on `auto`)

The model has learned from these very labels, so what it only repeats of them is taken out. `trust` falls as
the model agrees less with the sources than the truth would, so that a weak one changes little.
"""

from dataclasses import dataclass
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.candidates import Candidates
from allennlp_multisource.aggregators.auto.constants import LIKELY, WITNESS_TRUST
from allennlp_multisource.aggregators.auto.text import damped
from allennlp_multisource.aggregators.base import ModelScores, shares, valid_chains
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.columns import picked
from allennlp_multisource.kernels.chains import Chains


@dataclass
class Witness:
    """A model's scores, and a factor on the sources' scores beside them."""

    scores: ModelScores
    crowd_factor: float = 1.0
    learned: Optional[tuple[float, ndarray]] = None
    """`trust` and the regression's slopes, from the first labels that it meets: those of fitting."""

    def chains(self, votes: Votes) -> Chains:
        """Return the model's distribution over the valid tag sequences of the votes' sentences."""
        emissions, transitions = self.scores(votes)
        return valid_chains(votes, emissions.astype(np.float64), transitions)

    def spans(self, votes: Votes) -> ndarray:
        """Return the start, length and kind of each span that the model predicts: (3, spans)."""
        return np.stack(votes.span_reader.read(self.chains(votes).viterbi(), votes.lengths)[1:])

    def on_spans(self, candidates: Candidates, chosen: ndarray) -> ndarray:
        """Return what the model adds to the score of each candidate as each kind.

        `chosen` has their chances by the sources and the text alone.
        """
        start, length, kind = self.spans(candidates.votes)
        right = chosen[candidates.index(start, length), kind].sum()
        agreement = 2 * right / (len(start) + chosen.sum() + 1e-9)
        of_truth = (chosen**2).sum() / (chosen.sum() + 1e-9)
        readers = candidates.read.sum(axis=1).A.clip(1)
        votes = candidates.support(np.ones(len(candidates.votes.sources))) / readers
        return self._added_odds(self.span_odds(candidates), votes, chosen, agreement / (of_truth + 1e-9))

    def on_tags(self, votes: Votes, posteriors: ndarray) -> ndarray:
        """Return what the model adds to the score of each tag at each position.

        `posteriors` has their chances without it. Its agreement with those counts as far as it beats chance.
        """
        own, usual = self.chains(votes).forward_backward().tags, posteriors.mean(axis=0)
        agreement = picked(posteriors, own.argmax(axis=1)).mean() - usual @ usual
        of_truth = (posteriors**2).sum() / votes.size - usual @ usual
        odds = np.log(own + 1e-6) - np.log(np.maximum(1 - own, 0) + 1e-6)
        return self._added_odds(odds, shares(votes.tally()), posteriors, agreement / (of_truth + 1e-9))

    def _added_odds(self, odds: ndarray, votes: ndarray, believed: ndarray, quality: float) -> ndarray:
        """Return the module's formula for the model's `odds`.

        `votes` has the shares of the sources, and `believed` the chances without the model. `quality` is the
        model's agreement as a share of the truth's. The regression counts an entry more the less sure it is.
        """
        said, weight = damped(odds), believed * (1 - believed) + 1e-3
        columns = [np.ones_like(said), votes, votes > 0, votes > 0.5, believed, believed > LIKELY]
        if self.learned is None:
            products = np.array(
                [[np.vdot(weight * one, other) for other in (*columns, said)] for one in columns]
            )
            slopes = np.linalg.lstsq(products[:, :-1], products[:, -1], rcond=1e-9)[0]
            self.learned = WITNESS_TRUST * np.clip(quality, 0.01, 1) ** 2, slopes
        trust, slopes = self.learned
        repeated = sum(slope * column for slope, column in zip(slopes, columns, strict=True))
        return trust * (said - min(self.crowd_factor, 1) * repeated)

    def span_odds(self, candidates: Candidates) -> ndarray:
        """Return the model's log odds of each candidate as each kind.

        That is the score of the tags with that candidate as the only span, less the score of all `O`.
        """
        votes, length = candidates.votes, candidates.length[:, None]
        out, first, inner = votes.outside, votes.tags_with("B"), votes.tags_with("I")
        emissions, transitions = self.scores(votes)
        gains = emissions - emissions[:, [out]]
        odds = candidates.tokens @ gains[:, inner] + (gains[:, first] - gains[:, inner])[candidates.start]
        sentence = candidates.sentence
        matrix = sentence % len(transitions)

        def move(before: list[int], after: list[int]) -> ndarray:
            return (transitions[:, before, after] - transitions[:, [out], [out]])[matrix]

        opens = candidates.start == votes.starts[sentence]
        closes = candidates.start + candidates.length == (votes.starts + votes.lengths)[sentence]
        odds += (length > 1) * (move(first, inner) + (length - 2) * move(inner, inner))
        leaving = np.where(length > 1, move(inner, [out]), move(first, [out]))
        return odds + ~opens[:, None] * move([out], first) + ~closes[:, None] * leaving
