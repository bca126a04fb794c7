"""How the records that have true labels stand for a corpus.

A judging queue has two parts. Its disputes were *chosen*, so each stands for itself alone. Its other records
were *drawn* at random from the rest, and stand for the rest in equal shares. Every judgement says which it is
by its `chance_drawn`, which is 1 if it was chosen. True labels that say nothing are taken to be drawn.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy import ndarray

from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import Document

CHANCE = "chance_drawn"
"""The field of a judged record that has its chance of having been put in the queue."""
_SURELY, _MARKEDLY = 3.5, 0.3
"""A sample is no random one if its mean is off by so many standard errors, and so many deviations too."""


def chance_of(document: Document) -> float:
    """Return the chance with which a judged record was drawn, or 0 if it does not say."""
    for each in filter(None, (document, document.whole)):
        with suppress(KeyError, TypeError, ValueError):
            return float(str((each.fields or {})[CHANCE]).replace(",", "."))  # a spreadsheet may write 0,25
    return 0.0


def items_of(labels: Labels) -> ndarray:
    """Return the number of each record's item. The sentences of one text are one item."""
    if labels.task.classifies:
        return np.arange(len(labels))
    wholes = [None, *(document.whole for document in labels.documents)]
    return np.cumsum([whole is None or whole is not before for before, whole in pairwise(wholes)]) - 1


@dataclass
class Sample:
    """Which of a corpus's records have true labels, and how they came to have them.

    The masks have an entry for each record. `item` has each record's item, since the sentences of one text
    are drawn together.
    """

    population: ndarray
    """The records that a figure is about."""
    is_chosen: ndarray
    is_drawn: ndarray
    item: ndarray
    absent: float = 0
    """How many more records the population has than the corpus."""

    @classmethod
    def of(cls, truth: Labels, population: ndarray) -> "Sample":
        """Return the sample of the records that have labels in `truth`, among those of a mask."""
        is_known, is_chosen = population & (truth.answer_counts > 0), np.zeros(len(truth), bool)
        is_chosen[is_known] = [chance_of(document) >= 1 for document in truth.documents.take(is_known)]
        item = items_of(truth)
        if len(np.unique(item[is_known])) == 1:  # one text shows no variance between texts
            item = np.arange(len(truth))
        return cls(population, is_chosen, is_known & ~is_chosen, item)

    @classmethod
    def alone(cls, truth: Labels) -> "Sample":
        """Return the sample of true labels that come without their corpus, whose size their chances tell."""
        sample = cls.of(truth, truth.answer_counts > 0)
        chances = list(map(chance_of, truth.documents.take(sample.is_drawn)))
        return replace(sample, absent=sum(1 / chance - 1 for chance in chances) if all(chances) else 0)

    @classmethod
    def unweighted(cls, labels: Labels) -> "Sample":
        """Return the sample of a corpus without true labels, in which every record counts alike."""
        nothing = np.zeros(len(labels), bool)
        return cls(~nothing, nothing, nothing, items_of(labels))

    def is_random(self, records: Any = ...) -> bool:
        """Whether it speaks for the whole population: some were drawn, or nothing was left to draw from.

        With `records`, such as those of one source, it says so of that part of the sample.
        """
        return bool(self.is_drawn[records].any() or self.is_chosen[self.population].all())

    @cached_property
    def weights(self) -> ndarray:
        """What each record counts for in a score. The mean over the sample is 1, as is any other record's."""
        weights, is_known = np.ones(len(self.item)), self.is_chosen | self.is_drawn
        if self.is_drawn.any() and self.is_chosen.any():
            rest = self.population.sum() + self.absent - self.is_chosen.sum()
            weights[self.is_drawn] = rest / self.is_drawn.sum()
            weights[is_known] /= weights[is_known].mean()
        return weights

    def checked_against(self, disputed: ndarray) -> "Sample":
        """Return the sample with no record taken as drawn, if those are plainly more disputed than the rest.

        That is how the work of someone who settles disagreements looks. `disputed` has a number a record.
        """
        rest, drawn = disputed[self.population & ~self.is_chosen], disputed[self.is_drawn]
        items = len(np.unique(self.item[self.is_drawn]))
        if items and drawn.mean() - rest.mean() > 1e-9 + max(_SURELY / items**0.5, _MARKEDLY) * rest.std():
            return replace(self, is_chosen=self.is_chosen | self.is_drawn, is_drawn=self.is_drawn & False)
        return self

    def by_item(self, records: ndarray, columns: Iterable[ndarray]) -> list[ndarray]:
        """Sum some columns by item, and add the items' weights. `records` has the record of each entry."""
        _, first, item = np.unique(self.item[records], return_index=True, return_inverse=True)
        return [*(np.bincount(item, column) for column in columns), self.weights[records[first]]]
