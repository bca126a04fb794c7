"""A data loader whose every training batch holds every domain."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, Optional

import numpy as np
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, DatasetReader
from overrides import overrides

from allennlp_multisource.data.fields import example_of
from allennlp_multisource.data.loader import Batches, LengthBatchLoader, length_batches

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
        members: dict[Optional[str], list[int]] = defaultdict(list)
        for index, example in enumerate(map(example_of, self.instances)):
            members[example.record.domain if example.is_taught else RAW_TEXT].append(index)
        if len(members) < 2:
            return super().plan(seed, epoch)
        random, lengths = np.random.default_rng([*seed, epoch]), self.lengths
        sizes = self._sizes({domain: len(own) for domain, own in members.items()})

        def one_pass(domain: Optional[str]) -> Batches:
            return self._parts(members[domain], lengths, sizes[domain], random)

        parts = {domain: one_pass(domain) for domain in members}
        count = max(len(own) for domain, own in parts.items() if domain != RAW_TEXT)
        for domain, own in parts.items():
            while len(own) < count:
                own += one_pass(domain)
            del own[count:]
            own.sort(key=lambda part: max(lengths[index] for index in part))  # like lengths meet
        batches = [list(chain.from_iterable(each)) for each in zip(*parts.values(), strict=True)]
        return [batches[index] for index in random.permutation(count)]

    def _sizes(self, counts: dict[Optional[str], int]) -> dict[Optional[str], int]:
        """Each domain's sentences in a batch, for all processes together."""
        targets = counts.keys() & {self.target_domain, RAW_TEXT}
        sizes = dict.fromkeys(targets, round(self.target_share * self.batch_size) or 1)
        sources = {domain: count for domain, count in counts.items() if domain not in targets}
        room = self.batch_size - sum(sizes.values())
        for domain, count in sources.items():
            sizes[domain] = max(round(room / sum(sources.values()) * count), 1)
        return {domain: self.world_size * size for domain, size in sizes.items()}

    def _parts(self, own: list[int], lengths: list[int], size: int, random: np.random.Generator) -> Batches:
        """One domain's sentences in parts of like length, in random order, none too small to share out."""
        own = own * -(-self.world_size // len(own))
        blurred = np.take(lengths, own) * (1 + self.length_noise * random.uniform(-1, 1, len(own)))
        order = np.take(own, np.lexsort((random.random(len(own)), blurred))).tolist()
        parts: Batches = []
        for part in length_batches(order, lengths, size):
            if parts and min(len(part), len(parts[-1])) < self.world_size:
                parts[-1] += part
            else:
                parts.append(part)
        return [parts[index] for index in random.permutation(len(parts))]
