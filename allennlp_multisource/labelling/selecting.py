"""Choosing the text whose labels would teach a model most, for the tokens that someone has to read.

    worth(text) = sum over its different words w of doubt(w) weight(w) / (tokens + OVERHEAD)
    weight(w)   = sqrt(1 + the doubts of all the pool's mentions of w) * REPEAT ** (chosen texts with w)

A word's doubt is the chance that the model tags it wrongly. The weight prefers a lesson that holds for
many mentions to a freak, and one that the texts chosen so far do not teach. A document to classify has
one label, and so is one such word however long it is. Its length is no cost, or fragments would be chosen.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise

import numpy as np
from numpy import ndarray

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.labelling.duplicates import SeenTexts, words_of
from allennlp_multisource.runtime.model import TextModel
from allennlp_multisource.runtime.requests import whole_text
from allennlp_multisource.runtime.schemes import Scheme

OVERHEAD = 5
"""What it costs to take up one more text, in tokens."""
REPEAT = 0.5

_NUMBER = re.compile(r"\d+")


def was_labelled(record: Record) -> bool:
    """Whether a person or a model has labelled any of a record.

    Text that only rules have labelled is still worth a person's time.
    """
    answers = ((name, record.span_set(Scheme.PLAIN, name) or SpanSet()) for name in record.labellers)
    return any(
        len(own.unknown) < record.length and not record.scope(name).declared.abstains for name, own in answers
    )


def items_of(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Yield the sentences of each text that reading has split, and every other record alone."""
    for _, sentences in groupby(records, lambda record: id(record.whole or record)):
        yield list(sentences)


def worth_labelling(
    pool: Sequence[Record], model: TextModel, labelled: Iterable[Record] = ()
) -> Iterator[Record]:
    """Yield the pool's texts, the best first, but for those much like a labelled or an earlier one.

    The records are in the form that `texts.ready_to_label` gives. The sentences of one text are valued
    together, and come together.
    """
    seen = SeenTexts()
    for record in labelled:
        seen.add(whole_text(record))
    items = [item for item in items_of(pool) if any(words_of(whole_text(record)) for record in item)]
    texts = [" ".join(map(whole_text, item)) for item in items]
    by_record = iter(model.doubts([record for item in items for record in item]))
    doubts = [np.concatenate(list(islice(by_record, len(item)))) for item in items]
    units = [[unit for record in item for unit in _units(record, model.space.scheme)] for item in items]
    for index in _by_worth(units, doubts, lambda index: texts[index] in seen):
        seen.add(texts[index])
        yield from items[index]


def tokens_in(record: Record) -> int:
    """Return how many tokens an annotator has to read in a record."""
    return len(record.tokens or words_of(whole_text(record)))


def _units(record: Record, scheme: Scheme) -> list[str]:
    """Return what a model learns about in a record, with one entry for each of its doubts.

    That is its words, or for a segmenter each character with the one before it, or for a classifier its text.
    """
    if record.tokens is None:
        return [whole_text(record)]
    tokens = [_NUMBER.sub("0", token) for token in record.tokens]
    return list(map("".join, pairwise(["", *tokens]))) if scheme is Scheme.BIES else tokens


def _by_worth(
    texts: Sequence[list[str]],
    doubts: Sequence[ndarray],
    is_seen: Callable[[int], bool],
) -> Iterator[int]:
    """Yield the numbers of the unseen texts, by the formula at the top. `texts` are their words.

    `doubts` has a number for each of those words. The best text comes first, and each choice lowers the
    weight of its words for the later ones.
    """
    totals: defaultdict[str, float] = defaultdict(float)
    highest: list[dict[str, float]] = []  # by text: each word's greatest doubt there
    for words, own in zip(texts, doubts, strict=True):
        mentions = sorted(zip(own.tolist(), words, strict=True))
        highest.append({word: doubt for doubt, word in mentions})
        for doubt, word in mentions:
            totals[word] += doubt
    weights = {word: (1 + total) ** 0.5 for word, total in totals.items()}

    def entry(index: int) -> tuple[float, int]:
        lessons = sum(doubt * weights[word] for word, doubt in highest[index].items())
        return -lessons / (len(texts[index]) + OVERHEAD), index

    # Worth only falls as texts are chosen, so a text that stays on top when it is valued again is the best.
    queue = sorted(map(entry, range(len(texts))))
    while queue:
        _, index = heapq.heappop(queue)
        if queue and (current := entry(index)) > queue[0]:
            heapq.heappush(queue, current)
        elif not is_seen(index):
            yield index
            for word in highest[index]:
                weights[word] *= REPEAT
