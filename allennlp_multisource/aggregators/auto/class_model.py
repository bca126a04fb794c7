"""The consensus on one class a document, from annotators, from rules, and from the text.

    p(z)  ~  p(z)  p(text | z)  (prod_k C_k[z, y_k])^0.7

C is each annotator's table of confusions (Dawid and Skene 1979), drawn towards the crowd's. The power allows
for annotators who err together. The class is always one that some source gave.

A rule gives one class or none, so agreeing with itself says nothing, and it has no such table. Rules vote,
each with one over the root of its firings, since a narrow rule is more often right. Their precision takes the
place of that weight where annotators or gold show it, if cross-validation finds that better. The text is not
used with rules alone: it would learn their own words, and repeat them.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Optional

import numpy as np
from numpy import ndarray
from scipy.special import softmax

from allennlp_multisource.aggregators.auto.confusions import log_confusions
from allennlp_multisource.aggregators.auto.text_classes import text_odds
from allennlp_multisource.aggregators.base import TIE, Aggregator, shares
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.opinions import Opinions
from allennlp_multisource.aggregators.tables import Observations
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.corpus.labels.class_rules import default_class

_ITERATIONS = 10
_POWER = 0.7
_PRECISION_PRIOR = 4.0
"""How many firings the usual precision is worth."""
_RULES_BESIDE_PEOPLE = 0.5


class ClassModel(Aggregator):
    """The model of `auto` for one class a document. The module's docstring has its formula.

    It takes the votes of annotators and rules, with the documents' texts, and gives each class's probability.
    `reads_text` is off when the model is fitted only to be compared with the vote.
    """

    fitted = (
        "class_shares",
        "cells",
        "counts",
        "rule_weights",
        "rule_odds",
        "rule_accuracy",
        "defaults",
        "disagreement",
    )
    detected, models_errors = True, False
    text_weight = 0.0

    def __init__(self, trusted: Sequence[str] = (), reads_text: bool = True) -> None:
        super().__init__(trusted)
        self.reads_text = reads_text
        self.class_shares = np.zeros(0)  # (classes,)
        self.cells = np.zeros(0, np.int64)  # (cells,) source * answers + answer
        self.counts = np.zeros((0, 0))  # (cells, classes)
        self.rule_weights = np.zeros(0)  # (sources,) in the rules' own vote
        self.rule_odds = np.zeros(0)  # (sources,) what a firing adds to the log odds of its class
        self.rule_accuracy = np.zeros(())  # of the rules' vote where they do not conflict
        self.defaults = np.zeros(0, np.int64)  # (sources,) the class that a rule gives when it does not fire
        self.disagreement = np.zeros(())  # the share of pairs of labels that differ

    def _fit(self, votes: Votes) -> None:
        opinions, ruled_out = Opinions(votes, detected=True), self._ruled_out(votes)
        self.defaults = _defaults(opinions)
        seen, tally = self._annotators(opinions), opinions.tally(1.0 * ~opinions.abstains)
        depth = seen.matrix.sum(axis=1).A  # (documents, 1)
        everyone = opinions.tally()
        pairs = (everyone.sum(axis=1) * (everyone.sum(axis=1) - 1)).sum()
        self.disagreement = np.array(max(pairs - (everyone * (everyone - 1)).sum(), 0) / (pairs + 20))
        self.cells, posteriors = seen.cells, shares(tally, ruled_out)
        for _ in range(_ITERATIONS):
            counts = (posteriors * (depth > 0)).sum(axis=0) + 1
            self.class_shares, self.counts = counts / counts.sum(), seen.count(posteriors * (depth > 1))
            posteriors = self._posteriors(self._evidence(opinions, seen), ruled_out)
        self._fit_rules(opinions, posteriors * (depth > 0))

    def _annotators(self, opinions: Opinions) -> Observations:
        votes = opinions.votes
        known = (opinions.answers >= 0) & ~opinions.abstains[votes.label_source]
        keys = votes.label_source * len(opinions.permits) + opinions.answers
        return Observations(votes.label_position[known], keys[known], votes.size)

    def _evidence(self, opinions: Opinions, seen: Observations) -> ndarray:
        if not len(seen.cells):
            return np.zeros((opinions.votes.size, len(self.tags)))
        known = self.cells, self.counts, self.class_shares, len(self.sources)
        return seen.evidence(log_confusions(seen.cells, opinions.permits, *known))

    def _posteriors(self, scores: ndarray, ruled_out: Optional[ndarray]) -> ndarray:
        scores = scores + np.log(self.class_shares)
        return softmax(scores if ruled_out is None else np.where(ruled_out, -np.inf, scores), axis=1)

    def _firings(self, opinions: Opinions) -> tuple[ndarray, ndarray, ndarray]:
        """The document, rule and answer of each firing."""
        votes, answers = opinions.votes, opinions.answers
        fired = (
            opinions.abstains[votes.label_source]
            & (answers >= 0)
            & (answers != self.defaults[votes.label_source])
        )
        return votes.label_position[fired], votes.label_source[fired], answers[fired]

    def _rule_tally(self, opinions: Opinions, weights: ndarray) -> ndarray:
        document, rule, answer = self._firings(opinions)
        tally = np.zeros((opinions.votes.size, len(opinions.permits)))
        np.add.at(tally, (document, answer), weights[rule])
        return tally @ opinions.permits if opinions.votes.coarse_tags else tally

    def _fit_rules(self, opinions: Opinions, truth: ndarray) -> None:
        """`truth` has the annotators' posteriors, and zeros for the documents that none of them saw."""
        document, rule, answer = self._firings(opinions)
        sources, classes = len(self.sources), len(self.tags)
        self.rule_weights = 1 / np.sqrt(np.bincount(rule, minlength=sources).clip(1))
        self.rule_accuracy = np.array(_accuracy_from_agreement(self._rule_tally(opinions, np.ones(sources))))
        right, judged = (truth[document] * opinions.permits[answer]).sum(axis=1), truth[document].sum(axis=1)
        usual = (right.sum() + _PRECISION_PRIOR * self.rule_accuracy) / (judged.sum() + _PRECISION_PRIOR)

        def log_odds(learned_from: ndarray) -> ndarray:
            hits, trials = (np.bincount(rule, each * learned_from, sources) for each in (right, judged))
            precision = ((hits + _PRECISION_PRIOR * usual) / (trials + _PRECISION_PRIOR)).clip(0.01, 0.99)
            return np.log(max(classes - 1, 1) * precision / (1 - precision)).clip(0.01)

        def hits(weights: ndarray, among: ndarray) -> float:
            best = self._rule_tally(opinions, weights).argmax(axis=1)
            return float(truth[among, best[among]].sum())

        self.rule_odds = log_odds(np.ones(len(rule)))
        if judged.any():
            folds = [np.arange(len(truth)) % 4 == number for number in range(4)]
            learned = sum(hits(np.exp(log_odds(~fold[document])), np.flatnonzero(fold)) for fold in folds)
            if learned > hits(self.rule_weights, np.arange(len(truth))) + 1:
                self.rule_weights = np.exp(self.rule_odds)

    def _predict(self, votes: Votes) -> Consensus:
        opinions, ruled_out = Opinions(votes, detected=True), self._ruled_out(votes)
        seen = self._annotators(opinions)
        depth = seen.matrix.sum(axis=1).A1
        scores = self._evidence(opinions, seen)
        is_given = opinions.tally(1.0 * ~opinions.abstains) > 0  # (documents, classes)
        is_disputed = (is_given.sum(axis=1) > 1).any()
        odds = (
            text_odds(votes.texts, self._posteriors(scores, ruled_out), depth > 0)
            if self.reads_text and is_disputed
            else None
        )
        scores = scores * np.where(depth > 1, _POWER, 1.0)[:, None] + (0 if odds is None else odds)

        fired = self._rule_tally(opinions, self.rule_weights)
        if fired.any():
            scores += _RULES_BESIDE_PEOPLE * self._rule_tally(opinions, self.rule_odds)
        posteriors = self._posteriors(scores, ruled_out)
        by_rules = self.rule_accuracy * shares(fired) + (1 - self.rule_accuracy) / len(self.tags)
        posteriors = np.where((depth > 0)[:, None], posteriors, by_rules)
        is_given = np.where((depth > 0)[:, None], is_given, fired > 0)
        is_silent = ~is_given.any(axis=1)
        if (self.defaults >= 0).any():  # rules that all give their default have agreed on it
            is_given[is_silent, self.defaults.max()] = True
        posteriors = _among_given(posteriors, is_given)
        ids = (posteriors + TIE * self.preference).argmax(axis=1)
        return Consensus(votes, ids, posteriors, posteriors[np.arange(len(ids)), ids])


def _defaults(opinions: Opinions) -> ndarray:
    """For each source, the class that it gives in place of abstaining, or -1."""
    votes = opinions.votes
    counts: dict[int, Counter[str]] = {rule: Counter() for rule in np.flatnonzero(opinions.abstains).tolist()}
    fired = opinions.abstains[votes.label_source] & (votes.labels >= 0)
    for rule, label in zip(votes.label_source[fired].tolist(), votes.labels[fired].tolist(), strict=True):
        counts[rule][votes.tags[label]] += 1
    defaults = np.full(len(votes.sources), -1)
    if (default := default_class(counts.values(), len(np.unique(votes.pair_sentence)))) is not None:
        defaults[[rule for rule, own in counts.items() if len(own) > 1]] = votes.tags.index(default)
    return defaults


def _accuracy_from_agreement(tally: ndarray) -> float:
    """Return a, if a rule knows with the chance a and else guesses: two then agree a^2 beyond chance."""
    depth, chance = tally.sum(axis=1), 1 / tally.shape[1]
    agreement = ((tally * (tally - 1)).sum() + 10 * (chance + 0.5 * (1 - chance))) / (
        (depth * (depth - 1)).sum() + 10
    )
    return float(np.sqrt(np.clip((agreement - chance) / max(1 - chance, 1e-9), 0.1, 0.9)))


def _among_given(posteriors: ndarray, is_given: ndarray) -> ndarray:
    """Lower each class that no source gave, until it is less likely than the best given one."""
    best = (posteriors * is_given).max(axis=1, keepdims=True)
    return shares(np.where(is_given | (best == 0), posteriors, np.minimum(posteriors, 0.9 * best)))
