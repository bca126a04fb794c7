"""A candidate span's score: a weighted sum of what the sources and the text say about it.

    score = doubt * (all features, weighted for a noisy crowd) + (1 - doubt) * (the sources' features alone)

`doubt` grows from 0 to 1 with how often the better sources contradict the others' marks. So the text cannot
overrule careful annotators, nor labels that too few sources share for their quality to be known.
"""

from collections.abc import Mapping

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.candidates import Candidates
from allennlp_multisource.aggregators.auto.constants import (
    AGREEMENT_PRIOR,
    FRAGMENT_SCALE,
    JUDGE_POWER,
    MARKER_POWER,
    MOST_ENTITY_ODDS,
    MOST_TYPE_ODDS,
    NOISY_SPANS,
    ODDS_SCALE,
    OUTVOTED_SCALE,
    OVERLONG,
    OVERLONG_SCALE,
)
from allennlp_multisource.aggregators.auto.skills import Skills
from allennlp_multisource.aggregators.auto.text import damped

CENTRED = ("words", "phrase", "shape", "outline")
"""Half of their mean over the likely spans is taken off, since in some languages the text says little."""


def disagreement(candidates: Candidates, chosen: ndarray, independence: ndarray) -> float:
    """Return the share of marks that another source saw and did not make, weighted towards good sources.

    A mark counts by its source's precision, and an opinion on it by its source's F1. Both are taken against
    `chosen`, the chance of each candidate as each kind.
    """
    true, made = chosen.sum(axis=1), candidates.made
    right, met = candidates.marked.T @ true, candidates.read.T @ true
    precision, f1 = (right + 1) / (made + 2) * (made > 0), 2 * right / np.maximum(made + met, 1e-9)
    marker = independence * (precision / max(precision.max(), 1e-9)) ** MARKER_POWER
    judge = independence * (f1 / max(f1.max(), 1e-9)) ** JUDGE_POWER
    marks, own = candidates.support(marker), made @ (marker * judge)
    judged = candidates.touched @ judge + candidates.passed @ (judge * ~candidates.votes.abstains)
    pairs, agreeing = marks.sum(axis=1) @ judged - own, (marks * candidates.support(judge)).sum() - own
    return float(max(pairs - agreeing, 0) / (max(pairs, 0) + AGREEMENT_PRIOR))


def doubt_at(noise: float) -> float:
    """Return `doubt` of the module's formula for a share of `disagreement`."""
    return min(1.0, noise / NOISY_SPANS) ** 2


def gather(
    candidates: Candidates,
    voting: ndarray,
    skills: Skills,
    text: Mapping[str, ndarray],
    means: ndarray,
    noise: float,
) -> dict[str, ndarray]:
    """Return every feature by its name in `WEIGHTS`. Each is (candidates, kinds) or (candidates, 1).

    Args:
        candidates: The spans to score.
        voting: A mask of the sources that count, which are all but the trusted ones.
        skills: How each source marks entities.
        text: What `Text.features` gave.
        means: Those of the `CENTRED` features.
        noise: What `disagreement` gave.
    """
    evidence, support = skills.evidence(candidates, voting), candidates.support(1.0 * voting)
    entity = np.logaddexp.reduce(evidence, axis=1, keepdims=True)
    kind = np.maximum(evidence - entity, -MOST_TYPE_ODDS)
    entity = entity.clip(-MOST_ENTITY_ODDS, MOST_ENTITY_ODDS)
    overlong = np.maximum(np.log(candidates.length / OVERLONG)[:, None] - skills.log_length, 0)
    unmarked = 1.0 * ~support.any(axis=1, keepdims=True)
    shared = {
        "bias": np.ones(entity.shape),
        "odds": ODDS_SCALE * entity,
        "unmarked": unmarked,
        "given": 1.0 * (support > 0),
        "fragment": FRAGMENT_SCALE * candidates.fragments(voting)[:, None],
    }
    noisy = {
        **shared,
        "overlong": OVERLONG_SCALE * overlong * (support < 2),
        "damped odds": damped(entity),
        "damped type": damped(kind),
        **{name: text[name] - mean / 2 for name, mean in zip(CENTRED, means, strict=True)},
        **{f"unmarked {name}": text[name] * unmarked for name in ("word", "phrase")},
        **{f"{name} type": text[f"{name} type"] for name in ("word", "shape", "neighbour", "outline")},
    }
    careful = {
        **shared,
        "type": kind,
        "outvoted": OUTVOTED_SCALE * np.minimum(2 * skills.outvoted(candidates, voting), 1),
    }
    doubt = doubt_at(noise)
    return {  # each is freed as soon as it is scaled
        **{name: doubt * noisy.pop(name) for name in list(noisy)},
        **{f"careful {name}": (1 - doubt) * careful.pop(name) for name in list(careful)},
    }
