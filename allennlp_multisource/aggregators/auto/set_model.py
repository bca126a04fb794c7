"""The consensus on nested spans, or on several classes a document.

Every span or class that a source gave is a yes-or-no question of its own, answered as Dawid and Skene (1979)
would. Source k says yes to a true one of label j with the chance r[k, j], and to a false one with f[k, j]:

    log odds = 0.7 (prior[j] + sum over k of   log(r / f)               if k gave it
                                               log((1 - r) / (1 - f))   if k could have, and did not)

Each rate is drawn towards the source's own over all labels, and that towards the crowd's. The false questions
include those that nobody raised: the other classes of a document, or a fixed number of stretches a true span.
For classes, the text adds its own log odds. Those are kept that give the best expected F1.
"""

import numpy as np
from numpy import ndarray
from scipy import sparse
from scipy.special import expit, logit

from allennlp_multisource.aggregators.auto.constants import (
    EVIDENCE_POWER,
    F1_ITERATIONS,
    FEWEST_CHANCES_TO_NEST,
    LABEL_RATE_PRIOR,
    QUESTION_ITERATIONS,
    RATE_RANGE,
    RULE_ODDS,
    SOURCE_RATE_PRIOR,
    UNMARKED_DECOYS,
    VOTE_PRIOR,
)
from allennlp_multisource.aggregators.auto.text_model import TextModel
from allennlp_multisource.corpus.labels.rules import marks_at_random
from allennlp_multisource.documents.poll import Poll


class SetModel:
    """The model for the claims of one poll. `vote` and `weigh` return their chances, and which to keep."""

    def __init__(self, poll: Poll) -> None:
        self.poll, self.labels = poll, poll.labels
        is_rule = self.labels.by_rule[poll.answer]
        is_trusted = self.labels.is_trusted[poll.answer]
        self.is_counted = (poll.yes | (poll.no & ~_not_asked_to_nest(poll))) & ~is_rule & ~is_trusted
        """For each vote, whether it is an annotator's opinion."""
        self.rules = poll.count(poll.yes & is_rule)
        self.yes, self.total = (poll.count(self.is_counted & said) + self.rules for said in (poll.yes, True))

    def vote(self) -> tuple[ndarray, ndarray]:
        """Keep what at least half of those with an opinion gave."""
        return (self.yes + 2 * VOTE_PRIOR) / (self.total + 4 * VOTE_PRIOR), 2 * self.yes >= self.total

    def weigh(self) -> tuple[ndarray, ndarray]:
        """Return each claim's chance of being true, and a mask of the claims to keep.

        A claim raises the expected F1 if its chance is above half of that F1. The F1 depends on what is kept,
        so the two are worked out in turn a few times.
        """
        labels, (record, _, _, label), odds = self.labels, self.poll.claims, self._odds()
        chances = self._chances(EVIDENCE_POWER * odds)
        if labels.task.classifies and (self.yes < self.total).any():
            targets = sparse.csr_matrix((chances, (record, label)), (len(labels), len(labels.types)))
            is_complete = labels.per_record(labels.of_scopes(lambda scope: scope.knows is None)) > 0
            by_text = TextModel(labels, targets, is_complete).odds(labels)[record, label]
            chances = self._chances(EVIDENCE_POWER * (odds + by_text))
        is_kept = chances > 0.5
        for _ in range(F1_ITERATIONS):
            is_kept = chances > chances[is_kept].sum() / (is_kept.sum() + chances.sum() + 1e-9)
        return chances, is_kept

    def _chances(self, odds: ndarray) -> ndarray:
        """Add the rules and the trusted sources to the annotators' log odds. What only rules gave stands."""
        odds = np.where(self.total > self.rules, odds, 0.0) + RULE_ODDS * np.sqrt(self.rules)
        return np.where(np.isnan(self.poll.ruling), expit(odds), self.poll.ruling)

    def _odds(self) -> ndarray:
        """Return each claim's log odds by the annotators alone, from EM that starts at the vote.

        The M step estimates r and f of the module's formula, here `recall` and `invention`, for each source
        and label. The E step sums their evidence. A claim that a trusted source has ruled on starts at that
        ruling.
        """
        poll, labels, width = self.poll, self.labels, len(self.labels.types)
        claim, is_yes = poll.claim[self.is_counted], poll.yes[self.is_counted]
        # A cell is a source with a label.
        cells, cell = np.unique((poll.source * width + poll.label)[self.is_counted], return_inverse=True)
        source, label = np.divmod(cells, width)
        teaches = ((self.total > 1) | ~np.isnan(poll.ruling))[claim]  # alone, it would only confirm itself
        shared_records = labels.per_source(labels.company > 1)

        def rate(weights: ndarray, unraised: ndarray | float) -> ndarray:
            """How often each vote's source says yes to its label, among questions with these weights."""
            said, met = np.bincount(cell, weights * is_yes), np.bincount(cell, weights) + unraised
            crowd = (said.sum() + 0.5) / (met.sum() + 1)
            own, usual = (
                ((np.bincount(group, said) + prior * crowd) / (np.bincount(group, met) + prior))[group]
                for group, prior in ((source, SOURCE_RATE_PRIOR), (label, LABEL_RATE_PRIOR))
            )
            expected = expit(logit(own) + logit(usual) - logit(crowd))
            return ((said + LABEL_RATE_PRIOR * expected) / (met + LABEL_RATE_PRIOR))[cell].clip(*RATE_RANGE)

        chances = np.where(np.isnan(poll.ruling), self.yes / self.total.clip(1), poll.ruling)
        odds = np.zeros(len(chances))
        if not len(cell):
            return odds
        for _ in range(QUESTION_ITERATIONS):
            true, spans = chances[claim] * teaches, np.bincount(poll.claims.label, chances) + 0.5
            if labels.task.classifies:
                unraised = (shared_records[source] - np.bincount(cell, teaches)).clip(0)
                others = np.count_nonzero(labels.answer_counts) - spans + 1
            else:
                unraised = UNMARKED_DECOYS * np.bincount(cell, true)
                others = UNMARKED_DECOYS * spans + np.bincount(poll.claims.label, 1 - chances)
            invention = rate(teaches - true, unraised)
            recall = np.maximum(rate(true, 0.0), invention)  # no source is believed the other way round
            evidence = np.log(np.where(is_yes, recall / invention, (1 - recall) / (1 - invention)))
            odds = np.log(spans / others)[poll.claims.label] + np.bincount(claim, evidence, len(odds))
            chances = self._chances(odds)
        return odds


def _not_asked_to_nest(poll: Poll) -> ndarray:
    """Return a mask of the votes on nested spans by sources that were evidently told to mark flat ones.

    Such a source never nests, though it had several chances to. That excuses nothing if the others' inner
    spans are marked at random.
    """
    labels = poll.labels
    would_nest = poll.is_nested[poll.claim] & poll.touches & ~poll.yes & (not labels.task.classifies)
    chances = labels.per_source(np.bincount(poll.answer, would_nest, len(labels.answers.record)) > 0)
    nested = labels.per_source(labels.per_answer(labels.is_nested))
    is_flat = (chances >= FEWEST_CHANCES_TO_NEST) & (nested == 0)
    if not is_flat.any() or marks_at_random(labels, labels.is_inner):
        return np.zeros_like(would_nest)
    return would_nest & is_flat[poll.source]
