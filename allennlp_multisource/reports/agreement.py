"""How far annotators agree, without any model of them.

Krippendorff's alpha is 1 - D_o / D_e. Both are the `disagreement` of some votes: D_o within each unit that
has two votes or more, and D_e among all of those votes together. A unit is a token or a document.

One type's alpha takes a vote for 1 if it gives the unit that type, and else for 0. The overall alpha sums D_o
and D_e over such questions: one for each class, or for each tag together with those of any inner spans.

The F1 of two annotators is 2 (spans both marked) / (spans either marked), where both have an opinion.
"""

from collections import Counter
from typing import Any, Optional

import numpy as np
from numpy import ndarray
from scipy import sparse

from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.columns import scrambled
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.poll import Poll
from allennlp_multisource.reports.data import Agreement, Pair, TypeAgreement
from allennlp_multisource.runtime.spans import ranges

BUSIEST = 400
"""Pairs are listed among so many annotators, those who share the most records."""


def ratio(above: float, below: float) -> Optional[float]:
    """Return `above / below`, or `None` if there is nothing to divide by."""
    return float(above / below) if below else None


def disagreement(count: Any, total: Any, squares: Any) -> Any:
    """Return the squared differences of all pairs of votes, summed and divided by their `count` less one.

    The votes are numbers, given by their `total` and the sum of their `squares`.
    """
    return (count * squares - total**2) / np.maximum(count - 1, 1)


def alpha(observed: float, expected: float) -> Optional[float]:
    """Return Krippendorff's alpha from D_o and D_e, or `None` if all votes are the same."""
    return ratio(expected - observed, expected)


def measure_agreement(poll: Poll, in_consensus: Counter[str]) -> tuple[Agreement, list[Optional[float]]]:
    """Return the agreement in a poll on all given spans, and each source's F1 with all others together.

    `in_consensus` counts the consensus's spans of each type.
    """
    labels = poll.labels
    yes, voters = poll.count(poll.yes), poll.count(poll.has_opinion)
    matches, chances = (
        np.bincount(poll.claims.label, yes * (each - 1), len(labels.types)) for each in (yes, voters)
    )
    overall, by_type = _of_tokens(labels) if labels.exclusive else [_of_classes(poll, yes, voters)] * 2
    overall_alpha = alpha(*overall.sum(axis=0))
    # A segmented word has no type, and every character is in one.
    types = [
        TypeAgreement(name, in_consensus[name], alpha(*parts) if name else overall_alpha, f1)
        for name, parts, f1 in zip(labels.types, by_type, map(ratio, matches, chances), strict=True)
        if name in labels.fine_types or in_consensus[name]
    ]
    types.sort(key=lambda entry: -entry.count)

    # A source's chances are its own spans that others had an opinion on, and theirs that it had one on.
    others_yes, others = yes[poll.claim] - poll.yes, voters[poll.claim] - poll.has_opinion
    both = poll.per_source(2 * poll.yes * others_yes)
    either = poll.per_source(poll.yes * others + poll.has_opinion * others_yes)
    agreement = Agreement(overall_alpha, ratio(matches.sum(), chances.sum()), types, _pairs(poll))
    return agreement, list(map(ratio, both, either))


def _yes_or_no(question: ndarray, yes: ndarray, voters: ndarray, in_all: ndarray) -> ndarray:
    """Return D_o and D_e for each question, with the shape (questions, 2).

    The first three arguments have an entry for each unit and question to which someone said yes. `in_all` has
    each question's number of votes, on the units where nobody did too.
    """
    observed, yeses = (
        np.bincount(question, each, len(in_all)) for each in (disagreement(voters, yes, yes), yes)
    )
    return np.column_stack([observed, disagreement(in_all, yeses, yeses)])


def _of_classes(poll: Poll, yes: ndarray, voters: ndarray) -> ndarray:
    """Return D_o and D_e for each class, where documents have several."""
    labels, label, is_shared = poll.labels, poll.claims.label, voters > 1
    shared = np.bincount(labels.answers.scope, labels.company > 1, len(labels.scopes))
    # Those who know a class vote on it in every shared document. The poll has the exact number for some.
    assumed = poll.count(poll.knows & (labels.company[poll.answer] > 1))
    correction = np.bincount(label, voters * is_shared - assumed, len(labels.types))
    return _yes_or_no(label, yes * is_shared, voters, shared @ labels.denies + correction)


def _of_tokens(labels: Labels) -> list[ndarray]:
    """Return D_o and D_e for each set of tags, and for each type. A document of one class is one token.

    Only tokens on which at least two sources have an opinion count. A token's set of tags is its outer tag
    together with those of the spans nested there.
    """
    labels = labels.at_face_value()
    votes, length = Votes(labels.outer()), labels.spans.end - labels.spans.start
    cell, span = ranges(labels.span_cells[0], length), np.repeat(np.arange(len(length)), length)
    label = labels.spans.label[span]
    position, tags = votes.label_position, votes.labels.copy()  # each has an entry a cell
    counts = (tags >= 0) & ~votes.abstains[votes.label_source]
    counts[cell] = tags[cell] >= 0  # a rule has an opinion where it fires
    depth = np.bincount(position, counts)
    counts &= depth[position] > 1
    inner_tags = scrambled(label, cell == labels.span_cells[0][span]) >> 8
    np.add.at(tags, cell, inner_tags * labels.is_inner[span])  # now each set of tags has a number of its own

    def ask(positions: ndarray, answers: ndarray, questions: int) -> ndarray:
        yes = _table(positions, answers, len(depth), questions).tocoo()
        return _yes_or_no(yes.col, yes.data, depth[yes.row], np.full(questions, counts.sum()))

    distinct, tag_set = np.unique(tags[counts], return_inverse=True)
    cell, label = _table(cell, label, len(tags), len(labels.types)).multiply(counts[:, None]).nonzero()
    return [ask(position[counts], tag_set, len(distinct)), ask(position[cell], label, len(labels.types))]


def _table(row: ndarray, column: ndarray, *shape: int) -> sparse.csr_matrix:
    """Count how often each row comes with each column."""
    return sparse.csr_matrix((np.ones(len(row)), (row, column)), shape)


def _pairs(poll: Poll) -> list[Pair]:
    """Return the pairs of annotators who share a record, those who share the most first.

    Each has the number of records in common, the number of spans compared, and their F1. Only the `BUSIEST`
    annotators are paired, since the pairs grow with the square of their number.
    """
    labels = poll.labels
    kept = np.sort(np.argsort(-labels.per_source(labels.company > 1), kind="stable")[:BUSIEST])
    saw = _table(labels.answers.source, labels.answers.record, len(labels.sources), len(labels))[kept]
    gave, judged = (
        _table(poll.source[said], poll.claim[said], len(labels.sources), len(poll.claims.record))[kept]
        for said in (poll.yes, poll.has_opinion)
    )
    records, both, either = (  # each (kept, kept)
        each.toarray() for each in (saw @ saw.T, 2 * gave @ gave.T, gave @ judged.T + judged @ gave.T)
    )
    names = np.array(labels.sources, object)[kept]
    pairs = []
    for at in zip(*np.triu(records, 1).nonzero(), strict=True):
        f1 = ratio(both[at], either[at])
        pairs.append(Pair(names[at[0]], names[at[1]], int(records[at]), int(either[at]), f1))
    return sorted(pairs, key=lambda pair: -pair.records)
