"""What a document's words say about its classes, learned from the labels of other documents.

Naive Bayes over words and pairs of words is counted on all folds of the documents but one, and applied to
that one, in turn. So no document's own labels come back as evidence from its text. The odds are then scaled
to what they are worth on those held-out folds, which is nothing if the texts do not show their classes.
"""

import re
from array import array
from typing import Any
from zlib import crc32

import numpy as np
from numpy import ndarray
from scipy import sparse
from scipy.special import logit

from allennlp_multisource.aggregators.auto.constants import (
    FEWEST_DOCUMENTS,
    LONGEST_TEXT,
    MOST_DOCUMENTS,
    MOST_LEARNED_CLASSES,
    TERM_BUCKETS,
    TERM_PRIOR,
    TEXT_FOLDS,
    TEXT_TRUSTS,
)
from allennlp_multisource.documents.columns import scrambled
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.text import WORD_PATTERN, text_of

_WORD = re.compile(WORD_PATTERN)


class TextModel:
    """Each common class against the rest. With too little to learn from, it says nothing.

    `targets` has each document's chance of each class by the sources, as a dense or a sparse matrix. The
    mask `learned_from` picks the documents to learn from.
    """

    def __init__(self, labels: Labels, targets: Any, learned_from: ndarray) -> None:
        self.width, self.trust = targets.shape[1], 0.0
        if learned_from.sum() < FEWEST_DOCUMENTS:
            return
        chosen = learned_from & (labels.draws <= np.sort(labels.draws[learned_from])[:MOST_DOCUMENTS][-1])
        terms, targets = _terms(labels.take(chosen)), sparse.csr_matrix(targets[chosen])
        self.vocabulary = np.flatnonzero(terms.getnnz(axis=0) > 1)
        self.classes = np.argsort(-targets.sum(axis=0).A1.round(6), kind="stable")[:MOST_LEARNED_CLASSES]
        self.terms, self.fold = terms[:, self.vocabulary], labels.draws[chosen] % TEXT_FOLDS
        self.targets = targets[:, self.classes].toarray()
        odds, usual = self._apply(self.terms, self.fold), _log_odds(self.targets.mean(axis=0))

        def surprise(trust: float) -> float:
            scores = usual + trust * odds
            return (np.logaddexp(0, scores) - self.targets * scores).sum()

        self.trust = min(TEXT_TRUSTS, key=surprise)

    def odds(self, labels: Labels) -> ndarray:
        """Return how far each text raises the log odds of each class against the rest."""
        odds = np.zeros((len(labels), self.width))
        if not self.trust:
            return odds
        for first, part in labels.parts(MOST_DOCUMENTS):
            own = self._apply(_terms(part)[:, self.vocabulary], part.draws % TEXT_FOLDS)
            odds[first : first + len(part), self.classes] = self.trust * own
        return odds

    def _apply(self, terms: sparse.csr_matrix, fold: ndarray) -> ndarray:
        """Return each document's log odds of each class, by the counts of all folds but its own.

        The sum is divided by the root of the number of terms, since many of them say the same thing.
        """
        odds = np.zeros((len(fold), len(self.classes)))
        for number in range(TEXT_FOLDS):
            is_other = (self.fold != number)[:, None]
            counts, totals = self.terms.T @ (self.targets * is_other), self.terms.T @ is_other
            usual = counts.sum(axis=0) / max(totals.sum(), 1)
            weights = _log_odds((counts + TERM_PRIOR * usual) / (totals + TERM_PRIOR)) - _log_odds(usual)
            odds[fold == number] = terms[fold == number] @ weights
        return odds / np.sqrt(terms.getnnz(axis=1).clip(1))[:, None]


def _log_odds(chances: ndarray) -> ndarray:
    return logit(chances.clip(1e-6, 1 - 1e-6))


def _terms(labels: Labels) -> sparse.csr_matrix:
    """Return a row for each document, with a 1 at the hash of each of its words and pairs of words."""
    hashes, lengths = array("q"), []
    for document in labels.documents:
        words = _WORD.findall(text_of(document)[:LONGEST_TEXT].lower())
        hashes.extend([crc32(word.encode(errors="replace")) for word in words])
        lengths.append(len(words))
    word, row = np.array(hashes), np.repeat(np.arange(len(labels)), lengths)
    is_pair = row[1:] == row[:-1]
    columns = np.append(word, scrambled(word[:-1], word[1:])[is_pair]) % TERM_BUCKETS
    where = np.append(row, row[1:][is_pair]), columns
    return sparse.csr_matrix((np.ones(len(columns)), where), (len(labels), TERM_BUCKETS)).sign()
