"""How far annotators agree on spans that may overlap, or on several classes.

Each type or class is a yes-or-no question about every token or document. With y_u yeses among the m_u >= 2
answers on unit u, and y among n in all, Krippendorff's alpha for the question is 1 - D_o / D_e, where

    D_o = sum_u y_u (m_u - y_u) / (m_u - 1)          D_e = y (n - y) / (n - 1)

The overall alpha sums both over the questions. Pairwise F1 is over whole spans, as for rows of tags.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.ballots import Ballot
from allennlp_multisource.reports.agreement import ratio
from allennlp_multisource.reports.data import Agreement, Pair, TypeAgreement


def measure_set_agreement(
    ballots: Sequence[Ballot], in_consensus: Counter[str]
) -> tuple[Agreement, dict[str, Optional[float]]]:
    """Return the agreement, and each source's F1 with all others together.

    `in_consensus` counts the consensus's spans of each type.
    """
    labels = sorted({*in_consensus, *(span.label for ballot in ballots for span in ballot.given)})
    shared = [ballot for ballot in ballots if len(ballot.answers) > 1]
    observed, expected = _disagreement(shared, labels)
    matches: Counter[str] = Counter()
    chances: Counter[str] = Counter()
    pairs: defaultdict[tuple[str, ...], ndarray] = defaultdict(lambda: np.zeros(3, int))
    for ballot in shared:
        both: Counter[tuple[str, ...]] = Counter()
        either: Counter[tuple[str, ...]] = Counter()
        for span, supporters in ballot.given.items():
            alike = list(combinations(sorted(supporters), 2))
            unlike = [tuple(sorted((one, other))) for one in supporters for other in ballot.opponents(span)]
            both.update(alike * 2)
            either.update(alike * 2 + unlike)
            matches[span.label] += 2 * len(alike)
            chances[span.label] += 2 * len(alike) + len(unlike)
        for pair in combinations(sorted(ballot.answers), 2):
            pairs[pair] += 1, both[pair], either[pair]

    types = [
        TypeAgreement(
            label,
            in_consensus[label],
            _alpha(observed[label], expected[label]),
            ratio(matches[label], chances[label]),
        )
        for label in sorted(labels, key=lambda label: -in_consensus[label])
    ]
    listed = [
        Pair(first, second, int(records), int(compared), ratio(same, compared))
        for (first, second), (records, same, compared) in pairs.items()
    ]
    listed.sort(key=lambda pair: (-pair.records, pair.first, pair.second))
    by_source: defaultdict[str, ndarray] = defaultdict(lambda: np.zeros(3, int))
    for names, counts in pairs.items():
        for name in names:
            by_source[name] += counts
    alpha = _alpha(sum(observed.values()), sum(expected.values()))
    agreement = Agreement(alpha, ratio(matches.total(), chances.total()), types, listed)
    return agreement, {name: ratio(counts[1], counts[2]) for name, counts in by_source.items()}


def _alpha(observed: float, expected: float) -> Optional[float]:
    return float(1 - observed / expected) if expected else None


def _disagreement(ballots: Sequence[Ballot], labels: list[str]) -> tuple[dict[str, float], dict[str, float]]:
    """Return D_o and D_e for each label."""
    observed, yeses, answers = (dict.fromkeys(labels, 0.0) for _ in range(3))
    for_every_label = 0.0
    for ballot in ballots:
        marked = {span.label for span in ballot.given}
        everyone = _answers_on(ballot, None)[1].sum()
        for_every_label += everyone
        for label in labels if ballot.scopes else marked:
            yes, total = _answers_on(ballot, label)
            observed[label] += (yes * (total - yes) / (total - 1)).sum()
            yeses[label] += yes.sum()
            answers[label] += total.sum() - everyone
    totals = {label: answers[label] + for_every_label for label in labels}
    expected = {
        label: yes * (totals[label] - yes) / max(totals[label] - 1, 1) for label, yes in yeses.items()
    }
    return observed, expected


def _answers_on(ballot: Ballot, label: Optional[str]) -> tuple[ndarray, ndarray]:
    """Return the yeses and all answers on the tokens that have two answers or more, each (tokens,)."""
    yes, total = np.zeros((2, ballot.length))
    for name, answer in ballot.answers.items():
        inside = np.zeros(ballot.length, bool)
        for span in answer.spans:
            inside[span.start : span.end] |= span.label == label
        answered = np.full(ballot.length, label is None or ballot.knows(name, label))
        answered[list(answer.unknown)] = False
        yes += inside
        total += answered | inside
    return yes[total > 1], total[total > 1]
