"""Choose what to judge: the items in which an expert would mend the most errors, and a random sample.

A span of the consensus is wrong with the chance 1 - (3 confidence + weighted share of its votes) / 4, since
most methods are too sure alone. A span that the consensus lacks is right as often as it was voted for. Those
chances, summed over tokens, estimate an item's wrong tags, and make three quarters of its doubt. The rest
is its wrong spans, scaled to the same total, without which a few long spans would fill the list.

Disputes alone would make every source look worse than it is. So a third of the queue is drawn at random
from the other items, and `metrics/sampling.py` weighs the two parts.
"""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.consensus import Verdicts
from allennlp_multisource.aggregators.running import Aggregation
from allennlp_multisource.documents.columns import covered, scrambled, take_or
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.metrics.sampling import items_of
from allennlp_multisource.reports.annotators import median_of_known
from allennlp_multisource.reports.cards import make_card
from allennlp_multisource.reports.data import Annotator, RecordCard

_LEAST_DOUBT = 0.05
_LEAST_SKILL = 0.02


def fill_queue(
    labels: Labels,
    result: Aggregation,
    annotators: Sequence[Annotator],
    minority: Sequence[float],
    spreads: ndarray,
    limit: int,
) -> list[RecordCard]:
    """Return the cards of up to `limit` items. Every third is a random one, so that a judge may stop early.

    The others come in this order: the disputed first, then those whose ratings spread the most, and then by
    their doubt for each token.

    Args:
        labels: The sources' labels, without the likely spammers'.
        result: Their consensus.
        annotators: In the order of the table's sources. A better one's vote counts for more.
        minority: For each record, how far its phrases are labelled otherwise elsewhere. It is all that
            can cast doubt on a record with one source.
        spreads: The variance of each record's ratings, or zeros.
        limit: The length of the queue, at most.
    """
    item = items_of(labels)
    is_whole = labels.of_scopes(lambda scope: scope.knows is None)
    is_judged = labels.per_record(labels.is_trusted * is_whole * labels.tokens_seen) >= labels.lengths
    doubt, errors, disputes, is_open, spreads, lengths = (
        np.bincount(item, each)
        for each in (
            *_doubts(labels, result.verdicts, annotators, minority),
            (labels.answer_counts > 0) & ~is_judged,
            spreads,
            labels.lengths,
        )
    )
    first = item.searchsorted(np.arange(len(doubt) + 1))
    draws = labels.draws[first[:-1]]
    order = np.lexsort((draws, -doubt.round(4) / lengths.clip(1), -spreads.round(9), disputes == 0))
    chosen = order[((disputes > 0) | (errors >= _LEAST_DOUBT))[order]][: limit - limit // 3]

    rest = np.setdiff1d(np.flatnonzero(is_open), chosen)
    drawn = rest[_lots(draws[rest]).argsort()[: limit - len(chosen)]]
    chance = float(f"{len(drawn) / max(len(rest), 1):.3g}")

    flagged = {one.name for one in annotators if one.flag}

    def queued(item: int, chance: float) -> RecordCard:
        return make_card(result, range(first[item], first[item + 1]), flagged, round(doubt[item], 4), chance)

    queue = [queued(each, 1.0) for each in chosen]
    for number, each in enumerate(drawn):
        queue.insert(3 * number + 2 if chance < 1 else limit, queued(each, chance))
    return queue


def _lots(draws: ndarray) -> ndarray:
    """Return a random number for each item. Copies of a text have the same draw, and each its own lot."""
    return scrambled(draws, draws.argsort(kind="stable").argsort() - np.sort(draws).searchsorted(draws))


def _doubts(
    labels: Labels, verdicts: Verdicts, annotators: Sequence[Annotator], minority: Sequence[float]
) -> tuple[ndarray, ndarray, ndarray]:
    """Return each record's doubt, its wrong tags and spans together, and its pairs of opposite votes.

    The doubt is that of the module's docstring. `minority` has a further doubt for each record, which counts
    only where one source worked alone. What a trusted source has ruled on adds nothing.
    """
    poll, index = labels.poll_with(verdicts.kept.claims)
    claims, is_kept = poll.claims, index >= 0
    share, is_open = poll.share(_weights(annotators)), np.isnan(poll.ruling)
    start, end = labels.positions(claims)
    length, taken = end - start, covered(start[is_kept], end[is_kept], start, end) * labels.exclusive

    def by_record(values: ndarray) -> ndarray:
        return np.bincount(claims.record, values * is_open, len(labels))

    is_wrong = 1 - (3 * take_or(verdicts.kept.chance, index, 0) + share) / 4
    tags = by_record(np.where(is_kept, is_wrong * length, share * (length - taken)))
    is_alone = (labels.answer_counts == 1) & (labels.per_record(labels.is_trusted) == 0)
    spans = by_record(np.abs(is_kept - share)) + is_alone * np.array(minority)
    scale = tags.sum() / spans.sum() if tags.sum() > _LEAST_DOUBT and spans.any() else 1.0
    return (3 * tags + spans * scale) / 4, tags + spans, by_record(poll.count(poll.no) * poll.count(poll.yes))


def _weights(annotators: Sequence[Annotator]) -> ndarray:
    """Return the square of each source's kappa, or of a rule's precision, and the median if it has none."""
    skills = np.array([one.rule.precision if one.rule else one.kappa for one in annotators], float)
    return np.nan_to_num(skills, nan=median_of_known(skills, 1.0)).clip(_LEAST_SKILL) ** 2
