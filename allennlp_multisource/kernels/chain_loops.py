"""The compiled loops behind `kernels.chains`, which documents their arguments.

Forward-backward runs on probabilities rescaled at every position, which needs one `exp` a tag
instead of one a pair of tags. A sequence whose scores are far enough apart to underflow is
noticed before anything is lost, and is done again in log space.
"""

import numpy as np
from numpy import ndarray

from allennlp_multisource.kernels.compiled import compiled

FORBIDDEN = -1e7
"""The score of an impossible tag or move. It is finite, so that every loss and gradient is."""

# Two factors of exp(-_WIDEST_GAP) and one of _SMALLEST multiply to a normal float64.
_WIDEST_GAP = 200.0
_SMALLEST = 1e-100


@compiled
def _exponentiate(scores: ndarray, out: ndarray) -> float:
    """Set `out = exp(scores - peak)` and return the peak, or NaN where that would underflow."""
    peak = -np.inf
    for index in range(len(scores)):
        peak = max(peak, scores[index])
    if not peak > FORBIDDEN / 2:
        return np.nan
    for index in range(len(scores)):
        gap = np.float64(scores[index]) - peak
        if gap > -_WIDEST_GAP:
            out[index] = np.exp(gap)
        elif scores[index] <= FORBIDDEN / 2:
            out[index] = 0.0
        else:
            return np.nan
    return peak


@compiled
def _scaled(
    emissions: ndarray, moves: ndarray, move_peak: float, alpha: ndarray, beta: ndarray, pairs: ndarray
) -> float:
    """Run forward-backward on one sequence, with probabilities that are rescaled at each position.

    `emissions` has the shape (length, tags). `moves` is exp(transitions - `move_peak`). Afterwards `alpha`
    holds each tag's marginal, `beta` the rescaled backward probabilities, and `pairs` the expected count of
    each transition. Returns log Z, or NaN if a number got too small and log space is needed.
    """
    length, size = emissions.shape
    weights = np.empty((length, size))
    log_z = move_peak * (length - 1)
    for t in range(length):
        log_z += _exponentiate(emissions[t], weights[t])
        for j in range(size):
            alpha[t, j] = 0.0 if t else 1.0
        if t:
            for i in range(size):
                before = alpha[t - 1, i]
                for j in range(size):
                    alpha[t, j] += before * moves[i, j]
        total = 0.0
        for j in range(size):
            total += alpha[t, j] * weights[t, j]
        if not total > 0.0 or np.isnan(log_z):
            return np.nan
        log_z += np.log(total)
        scale = 1.0 / total
        for j in range(size):
            weights[t, j] *= scale
            alpha[t, j] *= weights[t, j]
            if 0.0 < alpha[t, j] < _SMALLEST:
                return np.nan

    pairs[:] = 0.0
    beta[length - 1] = 1.0
    ahead = np.empty(size)
    for t in range(length - 1, 0, -1):
        for j in range(size):
            ahead[j] = weights[t, j] * beta[t, j] if alpha[t, j] > 0.0 else 0.0
            alpha[t, j] *= beta[t, j]
        for i in range(size):
            before, total = alpha[t - 1, i], 0.0
            for j in range(size):
                total += moves[i, j] * ahead[j]
                pairs[i, j] += before * ahead[j]
            beta[t - 1, i] = total
    for i in range(size):
        alpha[0, i] *= beta[0, i]
        for j in range(size):
            pairs[i, j] *= moves[i, j]
    return log_z


@compiled
def _log_sum_exp(scores: ndarray) -> float:
    peak, total = scores.max(), 0.0
    for score in scores:
        total += np.exp(score - peak)
    return peak + np.log(total)


@compiled
def _in_log_space(
    emissions: ndarray, transitions: ndarray, alpha: ndarray, beta: ndarray, pairs: ndarray
) -> float:
    """Do what `_scaled` does, for any scores, with a log-sum-exp for every tag at every position.

    It takes the transitions' scores themselves, and leaves `beta` as logarithms.
    """
    length, size = emissions.shape
    terms = np.empty(size)
    for t in range(length):
        for j in range(size):
            alpha[t, j] = max(emissions[t, j], FORBIDDEN)
            if t:
                for i in range(size):
                    terms[i] = alpha[t - 1, i] + max(transitions[i, j], FORBIDDEN)
                alpha[t, j] += _log_sum_exp(terms)
    log_z = _log_sum_exp(alpha[length - 1])

    pairs[:] = 0.0
    beta[length - 1] = 0.0
    for t in range(length - 1, 0, -1):
        for i in range(size):
            for j in range(size):
                terms[j] = beta[t, j] + max(transitions[i, j], FORBIDDEN) + max(emissions[t, j], FORBIDDEN)
                pairs[i, j] += np.exp(alpha[t - 1, i] + terms[j] - log_z)
            beta[t - 1, i] = _log_sum_exp(terms)
    for t in range(length):
        for j in range(size):
            alpha[t, j] = np.exp(alpha[t, j] + beta[t, j] - log_z)
    return log_z


@compiled
def forward_backward(
    emissions: ndarray,
    starts: ndarray,
    lengths: ndarray,
    transitions: ndarray,
    log_z: ndarray,
    marginals: ndarray,
    moves_taken: ndarray,
    log_beta: ndarray,
) -> None:
    """Run forward-backward on every sequence, and fill the last four arrays with the results.

    They get each sequence's log Z, each tag's marginal at each position, the expected count of each
    transition, and the logarithm of the backward probabilities. `moves_taken` may be one matrix for all
    sequences or one for each. `log_beta` is skipped if it is empty.
    """
    size = emissions.shape[1]
    alpha, beta = np.empty((lengths.max(), size)), np.empty((lengths.max(), size))
    moves, pairs = np.empty((size, size)), np.empty((size, size))
    move_peak = 0.0
    for row in range(len(starts)):
        start, length = starts[row], lengths[row]
        own = transitions[row if len(transitions) > 1 else 0]
        if row == 0 or len(transitions) > 1:
            move_peak = _exponentiate(own.reshape(-1), moves.reshape(-1))
        if length == 0:
            continue
        scores = emissions[start : start + length]
        log_z[row] = _scaled(scores, moves, move_peak, alpha, beta, pairs)
        logarithms = np.isnan(log_z[row])
        if logarithms:
            log_z[row] = _in_log_space(scores, own, alpha, beta, pairs)
        total = moves_taken[row if len(moves_taken) > 1 else 0]
        for i in range(size):
            for j in range(size):
                total[i, j] += pairs[i, j]
        for t in range(length):
            for j in range(size):
                marginals[start + t, j] = alpha[t, j]
        if len(log_beta):
            for t in range(length):
                for j in range(size):
                    log_beta[start + t, j] = beta[t, j] if logarithms else np.log(beta[t, j])


@compiled
def subtract_paths(
    emissions: ndarray,
    starts: ndarray,
    lengths: ndarray,
    transitions: ndarray,
    tags: ndarray,
    log_z: ndarray,
    marginals: ndarray,
    moves_taken: ndarray,
) -> ndarray:
    """Take each fully known path's score from `log_z`, and its counts from the expected ones.

    Returns the rows that were left alone because they have an unknown tag.
    """
    partial = np.zeros(len(starts), np.bool_)
    for row in range(len(starts)):
        start, end = starts[row], starts[row] + lengths[row]
        for t in range(start, end):
            partial[row] |= tags[t] < 0
        if partial[row]:
            continue
        own = transitions[row if len(transitions) > 1 else 0]
        for t in range(start, end):
            log_z[row] -= max(emissions[t, tags[t]], FORBIDDEN)
            marginals[t, tags[t]] -= 1.0
            if t > start:
                log_z[row] -= max(own[tags[t - 1], tags[t]], FORBIDDEN)
                moves_taken[row, tags[t - 1], tags[t]] -= 1.0
    return np.flatnonzero(partial)


@compiled
def viterbi(
    emissions: ndarray, starts: ndarray, lengths: ndarray, transitions: ndarray, path: ndarray
) -> None:
    """Fill `path` with the tag ids of each sequence's best path.

    The loops run along the rows of `transitions`, which the compiler vectorises where there are many tags.
    """
    size = emissions.shape[1]
    best = np.empty((lengths.max(), size))
    for row in range(len(starts)):
        start, length = starts[row], lengths[row]
        own = transitions[row if len(transitions) > 1 else 0]
        for t in range(length):
            for j in range(size):
                best[t, j] = -np.inf if t else 0.0
            if t:
                for i in range(size):
                    before = best[t - 1, i]
                    for j in range(size):
                        score = before + own[i, j]
                        best[t, j] = score if score > best[t, j] else best[t, j]
            for j in range(size):
                best[t, j] += emissions[start + t, j]
        # Finding each predecessor again on the way back is cheaper than storing all of them.
        for t in range(length - 1, -1, -1):
            choice, top = 0, -np.inf
            for i in range(size):
                score = best[t, i] + (own[i, path[start + t + 1]] if t < length - 1 else 0.0)
                if score > top:
                    choice, top = i, score
            path[start + t] = choice


@compiled
def viterbi_for_few_tags(
    emissions: ndarray, starts: ndarray, lengths: ndarray, transitions: ndarray, path: ndarray
) -> None:
    """`viterbi` with each maximum in a register, which is faster where rows are too short to vectorise."""
    size = emissions.shape[1]
    best, previous = np.empty((lengths.max(), size)), np.empty((lengths.max(), size), np.int64)
    for row in range(len(starts)):
        start, length = starts[row], lengths[row]
        own = transitions[row if len(transitions) > 1 else 0]
        for t in range(length):
            for j in range(size):
                choice, top = 0, -np.inf if t else 0.0
                for i in range(size if t else 0):
                    score = best[t - 1, i] + own[i, j]
                    choice = i if score > top else choice
                    top = score if score > top else top
                best[t, j], previous[t, j] = top + emissions[start + t, j], choice
        last = np.argmax(best[length - 1]) if length else 0
        for t in range(length - 1, -1, -1):
            path[start + t] = last
            last = previous[t, last]
