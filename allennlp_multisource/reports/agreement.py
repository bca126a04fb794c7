"""How far annotators agree, without any model of them.

Krippendorff's alpha for nominal labels, with n_uc votes for c on unit u and m_u = sum_c n_uc >= 2:

    alpha = 1 - (n - 1) sum_u (m_u^2 - sum_c n_uc^2) / (m_u - 1)  /  (n^2 - sum_c n_c^2)

The F1 of two annotators is 2 (spans both marked) / (spans either marked), on the tokens that both labelled.
An `O` that is no opinion counts as no label.
"""

from typing import Optional

import numpy as np
from numpy import ndarray
from scipy import sparse

from allennlp_multisource.aggregators import Consensus, Votes
from allennlp_multisource.aggregators.answers import SpanAnswers, span_answers
from allennlp_multisource.reports.data import Agreement, Pair, TypeAgreement
from allennlp_multisource.reports.silence import among_annotators
from allennlp_multisource.runtime.schemes import Scheme

_MOST_PAIRS = 200_000
_BUSIEST = 200
"""With more pairs than that, only those among this many annotators are listed."""


def krippendorff_alpha(counts: ndarray) -> Optional[float]:
    """From votes by unit and label, (units, labels). `None` unless shared units have two labels."""
    counts = counts[counts.sum(axis=1) > 1]
    votes, totals = counts.sum(axis=1), counts.sum(axis=0)  # (units,), (labels,)
    expected = totals.sum() ** 2 - (totals**2).sum()
    observed = ((votes**2 - (counts**2).sum(axis=1)) / (votes - 1)).sum()
    return float(1 - (totals.sum() - 1) * observed / expected) if expected else None


def ratio(above: float, below: float) -> Optional[float]:
    return float(above / below) if below else None


def measure_agreement(consensus: Consensus) -> tuple[Agreement, list[Optional[float]]]:
    """The agreement, and each source's F1 with all others together."""
    votes = among_annotators(consensus.votes)
    kinds, tally = votes.span_reader.kinds, votes.tally()  # (positions, tags)
    answers = span_answers(votes, np.ones(len(votes.sources), bool))
    marked = (answers.answer >= 0) & (answers.answer < len(kinds))  # (answers,)

    # For each span that someone marked: how many others marked it too, and how many could have.
    item, kind = answers.item[marked], answers.answer[marked]  # each (marks,)
    _, span, alike = np.unique(item * len(kinds) + kind, return_inverse=True, return_counts=True)
    answering = np.bincount(answers.item[answers.answer >= 0], minlength=len(answers.start))
    matches = np.bincount(kind, alike[span] - 1, len(kinds))  # (kinds,)
    chances = np.bincount(kind, answering[item] - 1, len(kinds))

    agreed = np.bincount(votes.span_reader.read(consensus.ids, votes.lengths).kind, minlength=len(kinds))
    total, types = tally.sum(axis=1), []
    for number, name in enumerate(kinds):
        inside = tally[:, votes.span_reader.kind_of[:-1] == number].sum(axis=1)  # (positions,)
        alpha = krippendorff_alpha(
            tally if votes.scheme is Scheme.BIES else np.stack([inside, total - inside], 1)
        )
        types.append(TypeAgreement(name, int(agreed[number]), alpha, ratio(matches[number], chances[number])))
    types.sort(key=lambda entry: (-entry.count, entry.name))

    # A source's chances are its own spans that others saw, and the others' spans that it saw.
    known, source, count = answers.answer >= 0, answers.source[marked], len(votes.sources)
    seen = np.bincount(
        answers.source[known], np.bincount(item, None, len(answering))[answers.item[known]], count
    )
    both = np.bincount(source, 2 * (alike[span] - 1), count)  # (sources,)
    either = np.bincount(source, answering[item] - 2, count) + seen
    alpha, f1 = krippendorff_alpha(tally), ratio(matches.sum(), chances.sum())
    agreement = Agreement(alpha, f1, types, *_pairs(votes, answers, marked, span))
    return agreement, [ratio(above, below) for above, below in zip(both, either, strict=True)]


def _pairs(
    votes: Votes, answers: SpanAnswers, marked: ndarray, span: ndarray
) -> tuple[list[Pair], Optional[int]]:
    labelled, kept = votes.labelled(), np.arange(len(votes.sources))
    depth = np.bincount(labelled.pair_sentence)  # (sentences,)
    too_many = min(len(kept) * (len(kept) - 1), (depth * (depth - 1)).sum()) > 2 * _MOST_PAIRS
    if too_many:
        shared = np.bincount(labelled.pair_source, depth[labelled.pair_sentence] > 1, len(kept))
        kept = np.sort(np.argsort(-shared, kind="stable")[:_BUSIEST])

    def table(source: ndarray, column: ndarray, width: int) -> sparse.csr_matrix:
        return sparse.csr_matrix((np.ones(len(source)), (source, column)), (len(votes.sources), width))[kept]

    known, items = answers.answer >= 0, len(answers.start)
    saw = table(labelled.pair_source, labelled.pair_sentence, len(labelled.lengths))
    spans = table(answers.source[marked], span, len(span))
    visible = (
        table(answers.source[marked], answers.item[marked], items)
        @ table(answers.source[known], answers.item[known], items).T
    )
    records = sparse.triu(saw @ saw.T, 1).tocoo()  # (kept, kept), as are the products above and below
    if not records.nnz:
        return [], None
    first, second = records.row, records.col  # each (pairs of sources,)
    both = 2 * np.asarray((spans @ spans.T)[first, second]).ravel()
    either = np.asarray((visible + visible.T)[first, second]).ravel()
    rows = zip(kept[first], kept[second], records.data, both, either, strict=True)
    pairs = [
        Pair(votes.sources[one], votes.sources[other], int(count), int(below), ratio(above, below))
        for one, other, count, above, below in rows
    ]
    pairs.sort(key=lambda pair: (-pair.records, pair.first, pair.second))
    return pairs, _BUSIEST if too_many else None
