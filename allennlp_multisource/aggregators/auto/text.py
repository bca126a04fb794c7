"""What the text says about a candidate span, learned from the likely truth at all other places.

Each of these gives two features: the log odds ratio of an entity, and that of each type (`... type`).

    word        the candidate's words, on average; `words` is their sum, damped
    shape       their capitals and digits
    phrase      the same words together
    neighbour   the word before and the word after
    outline     the shapes of those two
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.candidates import Candidates
from allennlp_multisource.aggregators.auto.constants import EDGE_PRIOR
from allennlp_multisource.aggregators.classic.lexicon import Lexicon, Strings, Words
from allennlp_multisource.kernels.segments import Marginals


class Mentions(NamedTuple):
    """What was counted in the corpus. The counts have a column for each type, and a last for no entity."""

    words: Lexicon
    phrases: Lexicon
    surroundings: Lexicon


def damped(log_odds: ndarray) -> ndarray:
    """Return small log odds as they are, and large ones by their logarithm.

    Much evidence only repeats itself, as when a word is mentioned a hundred times.
    """
    return 2 * np.arcsinh(log_odds / 2)


def _with_rest(mass: ndarray) -> ndarray:
    """Add a column for no entity, which brings each row of chances up to 1."""
    return np.column_stack([mass, np.maximum(1 - mass @ np.ones(mass.shape[1]), 0)])


def _split(ratios: ndarray, base: ndarray) -> tuple[ndarray, ndarray]:
    """Return the log odds ratio of an entity, and that of each type given an entity.

    `ratios` has p(j | string) / p(j) for each place, and `base` is proportional to p(j).
    """
    entity = ratios[:, :-1] @ (base[:-1] / base[:-1].sum())
    return np.log(entity / ratios[:, -1])[:, None], np.log(ratios[:, :-1] / entity[:, None])


class _Side(NamedTuple):
    """The starts or the ends of the candidates. Each edge counts once, however many share it."""

    edge_of: ndarray  # (candidates,)
    drawn: ndarray  # (edges, 1) whether a source drew it
    strings: dict[str, Strings]


class Text:
    """The words in and around some candidates. `phrase` is each one's, or "" if it is too long to recur."""

    def __init__(self, candidates: Candidates, words: Words, phrase: Strings) -> None:
        self.candidates, self.words, self.phrase = candidates, words, phrase
        self.can_recur = np.array(list(map(bool, phrase.names)), bool)[phrase.ids]
        self.sides = [
            self._side("before", candidates.start, -1),
            self._side("after", candidates.start + candidates.length, 0),
        ]

    def _side(self, side: str, edge: ndarray, step: int) -> _Side:
        """Return the words and shapes that lie `step` from each `edge`. Beyond a sentence is "nothing"."""
        edges, edge_of = np.unique(edge, return_inverse=True)
        strings = {}
        for name, (names, ids) in (("neighbour", self.words.lower), ("outline", self.words.shapes)):
            ids = np.where(self.words.opens[edges], len(names), ids.take(edges + step, mode="clip"))
            beside = Strings([*names, "nothing"], ids).used()
            strings[name] = beside.renamed(f"{each} {side}" for each in beside.names)
        drawn = np.bincount(edge_of, self.candidates.markers) > 0
        return _Side(edge_of, drawn[:, None], strings)

    def _masses(self, truth: Marginals) -> tuple[ndarray, ndarray, list[ndarray]]:
        """Return what each token, each candidate's phrase and each side's edges add to the counts."""
        at_edges = [Strings([""] * len(side.drawn), side.edge_of).sums(truth.chosen) for side in self.sides]
        return (
            _with_rest(self.candidates.tokens.T @ truth.chosen),
            np.column_stack([truth.chosen, truth.empty]) * self.can_recur[:, None],
            [_with_rest(mass) * side.drawn for mass, side in zip(at_edges, self.sides, strict=True)],
        )

    def mentions(self, truth: Marginals) -> Mentions:
        """Count the likely `truth` by word, by phrase and by surroundings."""
        inside, whole, at_edges = self._masses(truth)
        sides = zip(self.sides, at_edges, strict=True)
        return Mentions(
            self.words.count(inside),
            Lexicon.of((self.phrase, whole)),
            Lexicon.of(*((each, mass) for side, mass in sides for each in side.strings.values())),
        )

    def features(self, mentions: Mentions, truth: Marginals) -> dict[str, ndarray]:
        """Return the module's features by name. Each is (candidates, kinds) or (candidates, 1).

        What a place's own `truth` added to `mentions` is taken out, so that no label confirms itself.
        """
        inside, whole, at_edges = self._masses(truth)
        candidates, features = self.candidates, {}
        length, base = candidates.length[:, None], mentions.words.counts.sum(axis=0) + 1
        by_token = self.words.evidence(mentions.words, inside)
        for name, ratios in zip(("word", "shape"), by_token, strict=True):
            mean = np.exp(candidates.tokens @ np.log(ratios) / length)
            features[name], features[f"{name} type"] = _split(mean, base)
        features["words"] = damped(features["word"] * length)

        prior = np.append(base[:-1] / base[:-1].sum(), 1) / 2
        others = np.maximum(mentions.phrases.at(self.phrase) - whole, 0)
        features["phrase"], features["phrase type"] = _split(others / prior + 1, prior)

        prior = mentions.surroundings.counts.sum(axis=0) + 1
        prior *= EDGE_PRIOR / prior.sum()
        for side, mass in zip(self.sides, at_edges, strict=True):
            for name, each in side.strings.items():
                others = np.maximum(mentions.surroundings.at(each) - mass, 0)
                entity, kind = _split(others / prior + 1, prior)
                features[name] = features.get(name, 0) + entity[side.edge_of]
                features[f"{name} type"] = features.get(f"{name} type", 0) + kind[side.edge_of]
        return features
