"""The spans with the best expected F1.

A span raises the expected F1 if its probability is above half of that F1, which is well below one half where
labels are noisy. Exact F1 and token F1 count equally, so a long span with disputed edges is still kept.

The *prices* that follow from this are the cost of a span, the cost of a token, and the true spans for each
true token. They are set once, when the model is fitted, so a sentence's spans do not depend on the others
that are decided with it.
"""

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.candidates import Candidates
from allennlp_multisource.aggregators.auto.constants import (
    CANDIDATES_HOLD,
    F1_ITERATIONS,
    FIRST_COST,
    LEAST_COST,
)
from allennlp_multisource.aggregators.base import TIE


def best_spans(
    candidates: Candidates, chosen: ndarray, preference: ndarray, prices: ndarray
) -> tuple[ndarray, ndarray]:
    """Return the indices of the candidates to keep, none of which overlap, and the kind of each.

    `chosen` has the chance of each candidate as each kind, and `preference` the tie rule's value for each
    kind.
    """
    span_cost, token_cost, spans_a_token = prices
    worth = chosen + _right_tokens(candidates, chosen) * spans_a_token + TIE * preference
    cost = span_cost + token_cost * candidates.length * spans_a_token
    kept = candidates.segments.best(worth.max(axis=1) - cost)
    return kept, worth[kept].argmax(axis=1)


def best_prices(candidates: Candidates, chosen: ndarray, preference: ndarray) -> ndarray:
    """Return the prices for `best_spans`. Each step takes the costs from the expected F1 of the last."""
    true = np.array([chosen.sum(), chosen.sum(axis=1) @ candidates.length]) + 1e-9  # spans and tokens
    prices, tokens = np.array([FIRST_COST, FIRST_COST, true[0] / true[1]]), _right_tokens(candidates, chosen)
    for _ in range(F1_ITERATIONS - 1):
        kept, kind = best_spans(candidates, chosen, preference, prices)
        right = [chosen[kept, kind].sum(), tokens[kept, kind].sum()]
        given = [len(kind), candidates.length[kept].sum()]
        half_f1 = right / (true + given)
        prices[:2] = np.maximum(CANDIDATES_HOLD * half_f1, LEAST_COST)
    return prices


def _right_tokens(candidates: Candidates, chosen: ndarray) -> ndarray:
    """How many of each candidate's tokens are expected to have each kind."""
    return candidates.tokens @ (candidates.tokens.T @ chosen)
