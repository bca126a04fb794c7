"""What a document's words say about its classes, learned from the labels of other documents.

A logistic regression over tf-idf is fitted on three quarters of the documents and applied to the fourth, in
turn. So no document's own labels come back as evidence from its text, and texts that say nothing of their
classes are found out.
"""

from collections.abc import Sequence
from typing import Optional

import numpy as np
from numpy import ndarray
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import logit

from allennlp_multisource.files.progress import progress
from allennlp_multisource.runtime.tokenizing import UNSPACED

_FOLDS = 4
_FEWEST_DOCUMENTS = 200
_MOST_CLASSES = 40
_FEWEST_EXAMPLES = 8
_LONGEST_TEXT = 2_000
_WORD = rf"[{UNSPACED}]|[^\W{UNSPACED}]+|[^\w\s]"


def text_odds(texts: Optional[Sequence[str]], targets: ndarray, learned_from: ndarray) -> Optional[ndarray]:
    """Return how far each text raises the log odds of each class, (documents, classes).

    `targets` has the chance of each class by the sources, and the mask `learned_from` the documents to fit
    to. Returns `None` if there is too little to learn from, or too many classes for that to be quick.
    """
    if texts is None or learned_from.sum() < _FEWEST_DOCUMENTS or targets.shape[1] > _MOST_CLASSES:
        return None
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    vectorizer = TfidfVectorizer(token_pattern=_WORD, ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    try:
        features = vectorizer.fit_transform([text[:_LONGEST_TEXT] for text in texts])
    except ValueError:  # no word occurs twice
        return None
    odds, fold = np.zeros(targets.shape), np.random.default_rng(0).permutation(len(texts)) % _FOLDS
    for number in progress(range(_FOLDS), "Reading the texts"):
        fitted, applied = learned_from & (fold != number), fold == number
        # Each document is an example of yes and of no, as far as the sources believe each.
        twice, answers = sparse.vstack([features[fitted]] * 2).tocsr(), np.repeat([1, 0], fitted.sum())
        for column in range(
            1 if targets.shape[1] == 2 and np.allclose(targets.sum(axis=1), 1) else targets.shape[1]
        ):
            chances = targets[fitted, column]
            if min(chances.sum(), (1 - chances).sum()) >= _FEWEST_EXAMPLES:
                weights = np.concatenate([chances, 1 - chances])
                used = weights > 0.02
                model = LogisticRegression(C=4.0, solver="liblinear", tol=0.01, intercept_scaling=5)
                model.fit(twice[used], answers[used], weights[used])
                odds[applied, column] = model.decision_function(features[applied]) - logit(chances.mean())
    return odds * _trust(odds[learned_from], targets[learned_from])


def _trust(odds: ndarray, targets: ndarray) -> float:
    """Return the factor, at most 1, by which the odds best predict the held-out labels."""
    base = logit(targets.mean(axis=0).clip(1e-6, 1 - 1e-6))

    def surprise(factor: float) -> float:
        scores = base + factor * odds
        return float((np.logaddexp(0, scores) - targets * scores).sum())

    return float(minimize_scalar(surprise, bounds=(0, 1), method="bounded").x)
