"""Every source's tags for a batch of sentences, as the tensors that our models learn from."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Optional

import numpy as np
import torch

from allennlp_multisource.data.example import NO_ID, Example, LabelSpace
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.kernels.chain_loops import FORBIDDEN
from allennlp_multisource.runtime.schemes import OUTSIDE

OTHER_TYPE_WEIGHT, UNFIRED_WEIGHT = 0.998, 0.6
"""What an entity's tag counts for, against `O` itself, under an `O` that permits it.

The first is for a type that the source does not know, and the second for a source that abstains.
At 1, a model that finds an entity in every word would fit sources that never rule one out. The first is
nearly 1, since a transformer follows even a slight lean, and learns the names that were not asked for as `O`.
"""


@lru_cache(maxsize=100_000)
def answer_weights(scope: Scope, answer: Optional[str], tags: tuple[str, ...]) -> np.ndarray:
    """Return the logarithm of each tag's weight, given one source's answer on one token.

    A tag that the answer rules out is `FORBIDDEN`. An answer that permits none of the `tags` says nothing.
    """
    permitted = np.isin(tags, scope.permitted(answer, tags) or tags)
    weight = UNFIRED_WEIGHT if scope.abstains else OTHER_TYPE_WEIGHT
    unmarked = math.log(weight) * (np.array(tags) != OUTSIDE) if answer == OUTSIDE else 0.0
    return np.where(permitted, unmarked, FORBIDDEN).astype(np.float32)


class LabelBatch(NamedTuple):
    """The (sentence, source) pairs of a batch that exist, and no others.

    `tags` holds ids, of shape (pairs, length). If a source of the batch has a scope, it holds
    `answer_weights` instead, of shape (pairs, length, tags). The CRF's likelihood takes either.
    """

    rows: torch.Tensor  # (pairs,) the sentence's place in the batch
    sources: torch.Tensor  # (pairs,)
    tags: torch.Tensor

    def where(self, chosen: torch.Tensor) -> "LabelBatch":
        """Return the pairs that a mask, or a tensor of their places, chooses."""
        return LabelBatch(self.rows[chosen], self.sources[chosen], self.tags[chosen])

    @property
    def has_scopes(self) -> bool:
        """Whether `tags` holds weights, and not ids."""
        return self.tags.dim() == 3

    @property
    def ids(self) -> torch.Tensor:
        """The one tag that each answer names, or else `NO_ID`, of shape (pairs, length)."""
        if not self.has_scopes:
            return self.tags
        return self.tags.argmax(2).masked_fill((self.tags == 0).sum(2) != 1, NO_ID)


def label_batch(examples: Sequence[Example], space: LabelSpace, device: torch.device) -> LabelBatch:
    """Number the labels that may be learned from the examples, by a model's tags and sources.

    A tag or a source that the model lacks becomes `NO_ID`, since a dev set may have new ones. In the
    training data, `Chain.prepare` refuses them.
    """
    answers = [(tags, each.record.scope(name)) for each in examples for name, tags in each.answers.items()]
    rows = np.repeat(np.arange(len(examples)), [len(example.answers) for example in examples])
    sources = np.array([space.source_id(name) for each in examples for name in each.sources], np.int64)
    lengths = np.array([example.size for example in examples])
    present = np.arange(lengths.max()) < lengths[rows, None]  # (pairs, length)
    if any(example.answers and example.record.scopes for example in examples):
        names = tuple(space.tags)
        tags = np.zeros((*present.shape, len(names)), np.float32)
        for row, (given, scope) in zip(tags, answers, strict=True):
            weights = {answer: answer_weights(scope, answer, names) for answer in set(given)}
            row[: len(given)] = [weights[answer] for answer in given]
    else:
        tags = np.full(present.shape, NO_ID, np.int64)
        tags[present] = [space.tag_ids.get(tag, NO_ID) for given, _ in answers for tag in given]
    return LabelBatch(*(torch.from_numpy(each).to(device) for each in (rows, sources, tags)))
