"""A data loader whose every training batch holds every domain."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, Optional

import numpy as np
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, DatasetReader
from overrides import overrides

from allennlp_multisource.data.fields import example_of
from allennlp_multisource.data.loader import Batches, LengthBatchLoader

RAW_TEXT = "(raw text)"
"""Stands for the domain of whatever has no labels to learn from."""


@DataLoader.register("domain_batches")
class DomainBatchLoader(LengthBatchLoader):
    """Batches that each hold every domain, as AMTTL needs them.

    An epoch lasts until every domain has been seen whole; a domain that ends sooner starts again. Raw text
    has as many places in a batch as the target has, and does not make an epoch longer.
    Each domain has at least one sentence in every process's part of every batch. For scoring, it gives each
    record once, in the file's order.

    # Parameters

    target_share : the target's part of a batch; the others share the rest by size
    shuffle : false keeps the file's order when no trainer is using the loader
    target_domain : by default the reader's, if that is `bies_cws`
    """

    def __init__(
        self,
        reader: DatasetReader,
        data_path: Any,
        batch_size: int = 30,
        target_share: float = 0.2,
        length_noise: float = 0.1,
        shuffle: bool = True,
        target_domain: Optional[str] = None,
    ) -> None:
        if not 0 < target_share < 1:
            raise ConfigurationError(f"target_share is above 0 and below 1, not {target_share}")
        super().__init__(reader, data_path, batch_size, length_noise, shuffle)
        self.target_share = target_share
        self.target_domain = target_domain or getattr(reader, "target_domain", None)

    @overrides
    def plan(self, seed: Sequence[int], epoch: int) -> Batches:
        """Return an epoch's batches, each of which joins one part of every domain.

        A batch is a list of indices into `instances`. Each domain is cut into parts, and gone through again
        until it has as many as the labelled domain with the most. The parts are then paired off by length.
        """
        members: dict[Optional[str], list[int]] = defaultdict(list)
        for index, example in enumerate(map(example_of, self.instances)):
            members[example.record.domain if example.has_training_labels else RAW_TEXT].append(index)
        if len(members) < 2:
            return super().plan(seed, epoch)
        random = np.random.default_rng([*seed, epoch])
        sizes = self._sizes({domain: len(own) for domain, own in members.items()})

        def one_pass(domain: Optional[str]) -> Batches:
            """Return all of a domain's sentences in parts of like length, in random order."""
            repeats = math.ceil(self.world_size / len(members[domain]))  # so that each process gets one
            own = self._large_enough(self._of_like_length(members[domain] * repeats, sizes[domain], random))
            random.shuffle(own)
            return own

        parts = {domain: one_pass(domain) for domain in members}
        count = max(len(own) for domain, own in parts.items() if domain != RAW_TEXT)
        for domain, own in parts.items():
            while len(own) < count:
                own += one_pass(domain)
            del own[count:]
            own.sort(key=lambda part: max(self.lengths[index] for index in part))  # to pad little
        batches = [list(chain.from_iterable(each)) for each in zip(*parts.values(), strict=True)]
        random.shuffle(batches)
        return batches

    def _sizes(self, counts: dict[Optional[str], int]) -> dict[Optional[str], int]:
        """Return how many sentences of each domain a batch has, given how many each has in all.

        The target and the raw text each get `target_share` of the batch. The sources divide the rest by their
        sizes, with at least one place each.
        """
        targets = counts.keys() & {self.target_domain, RAW_TEXT}
        sizes = dict.fromkeys(targets, round(self.target_share * self.batch_size) or 1)
        sources = {domain: count for domain, count in counts.items() if domain not in targets}
        room = self.batch_size - sum(sizes.values())
        for domain, count in sources.items():
            sizes[domain] = max(round(room / sum(sources.values()) * count), 1)
        return {domain: self.world_size * size for domain, size in sizes.items()}
