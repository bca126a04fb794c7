"""Simulated annotators as in the ConNet paper: CRFs, each trained on one fold of a gold corpus.

A CRF that has seen 1/`folds` of the corpus makes mistakes that depend on the text, as people do.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray
from scipy import optimize
from sklearn.preprocessing import OneHotEncoder
from tqdm import tqdm

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.kernels.chains import Chains
from allennlp_multisource.kernels.constraints import Constraints
from allennlp_multisource.runtime.characters import word_shape

PENALTY = 0.1
ITERATIONS = 40


def _features(records: Sequence[Record]) -> Any:
    """Return a sparse matrix of shape (tokens, features): each word, its ends, shape and neighbours."""
    rows = []
    for record in records:
        words = ["", *(word.lower() for word in record.tokens or []), ""]
        shapes = ["", *map(word_shape, record.tokens or []), ""]
        for at in range(1, len(words) - 1):
            rows.append(
                ["", words[at][:3], words[at][-3:], *words[at - 1 : at + 2], *shapes[at - 1 : at + 2]]
            )
    return OneHotEncoder().fit_transform(np.array(rows, object))


def _fit(features: Any, lengths: ndarray, tags: ndarray, size: int) -> tuple[ndarray, ndarray]:
    """Fit a CRF by L-BFGS, with L2. Returns weights (features, tags) and transitions (tags, tags)."""
    starts = lengths.cumsum() - lengths

    def loss(flat: ndarray) -> tuple[float, ndarray]:
        weights = flat.reshape(-1, size)
        chains = Chains(features @ weights[size:], starts, lengths, weights[:size])
        result = chains.negative_log_likelihood(tags)
        gradient = np.vstack([result.moves.sum(0), features.T @ result.tags]) + PENALTY * weights
        return result.value.sum() + PENALTY / 2 * np.square(flat).sum(), gradient.ravel()

    start = np.zeros((size + features.shape[1]) * size)
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS})
    weights = found.x.reshape(-1, size)
    return weights[size:], weights[:size]


def simulate(
    corpus: Corpus, folds: int, annotators: int, coverage: float = 1.0, seed: int = 0
) -> list[Record]:
    """Return the corpus's sentences with simulated annotators' labels in place of the gold ones.

    Each annotator labels a random share `coverage` of the sentences, and each sentence gets at least one.
    """
    records = corpus.records
    if wrong := next((each for each in records if each.tags is None or each.is_document), None):
        raise InputError(f"{wrong.origin}: a simulation starts from sentences with one gold tag a token.")
    if not 1 <= annotators <= folds <= len(records) or not 0 < coverage <= 1:
        raise InputError(
            f"Each annotator needs a fold, and each fold one of the {len(records)} sentences: "
            "choose 1 <= annotators <= folds <= sentences, and a coverage above 0 and at most 1."
        )
    names = corpus.scheme.complete(tag for each in records for tag in each.tags or [] if tag is not None)
    ids: dict[Any, int] = {name: index for index, name in enumerate(names)}
    tags = np.array([ids.get(tag, -1) for record in records for tag in record.tags or []])
    lengths = np.array([record.length for record in records])
    starts = lengths.cumsum() - lengths
    features, rules = _features(records), Constraints.of(corpus.scheme, names)
    random = np.random.default_rng(seed)
    fold_of = random.permutation(len(records)) % folds
    sees = random.random((len(records), annotators)) < coverage
    sees[~sees.any(1), random.integers(annotators, size=int((~sees.any(1)).sum()))] = True

    simulated = [replace(record, tags=None, annotations={}) for record in records]
    for fold in tqdm(range(annotators), "annotators", disable=None, leave=False):
        in_fold = np.repeat(fold_of == fold, lengths)  # (tokens,)
        known = features[:, np.unique(features[in_fold].indices)]
        weights, transitions = _fit(known[in_fold], lengths[fold_of == fold], tags[in_fold], len(names))
        emissions = known @ weights  # (tokens, tags)
        emissions[starts] += rules.start
        emissions[starts + lengths - 1] += rules.end
        path = Chains(emissions, starts, lengths, transitions + rules.transitions).viterbi().tolist()
        for index in np.flatnonzero(sees[:, fold]):
            own = path[starts[index] : starts[index] + lengths[index]]
            simulated[index].annotations[f"simulated-{fold + 1}"] = [names[tag] for tag in own]
    return simulated
