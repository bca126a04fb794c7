"""A data loader that keeps instances in memory and batches sentences of like length."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, DatasetReader, Instance, Vocabulary
from allennlp.nn.util import move_to_device
from overrides import overrides

from allennlp_multisource.data.fields import collate, example_of
from allennlp_multisource.errors import InputError

PADDED_TOKENS_PER_SENTENCE = 256
"""A batch is cut short before its padded size passes this many tokens for each place in it."""


def length_batches(order: Sequence[int], lengths: Sequence[int], size: int) -> list[list[int]]:
    """Cut `order` into batches of `size`, or of fewer where sentences are very long."""
    batches: list[list[int]] = []
    longest = 0
    for index in order:
        longest = max(longest, lengths[index])
        count = len(batches[-1]) if batches else size
        if count == size or (count + 1) * longest > size * PADDED_TOKENS_PER_SENTENCE:
            batches.append([])
            longest = lengths[index]
        batches[-1].append(index)
    return batches


@DataLoader.register("length_batches")
class LengthBatchLoader(DataLoader):
    """Batches of sentences of like length, kept in memory.

    On its own, as in `evaluate`, it keeps the file's order. The `phased` trainer takes views of it.

    # Parameters

    batch_size : sentences in a batch, for one process
    length_noise : blurs lengths before sorting, so that each epoch's batches differ
    """

    def __init__(
        self, reader: DatasetReader, data_path: Any, batch_size: int = 32, length_noise: float = 0.1
    ) -> None:
        if batch_size < 1:
            raise ConfigurationError(f"batch_size must be at least 1, not {batch_size}")
        self.reader = reader
        self.batch_size = batch_size
        self.length_noise = length_noise
        self.instances: list[Instance] = list(reader.read(data_path))
        self.device: Optional[torch.device] = None
        self.rank, self.world_size = 0, 1
        self.batches = length_batches(range(len(self.instances)), self.lengths, batch_size)

    @property
    def lengths(self) -> list[int]:
        return [example_of(instance).size for instance in self.instances]

    def view(self, instances: Sequence[Instance], rank: int = 0, world_size: int = 1) -> "LengthBatchLoader":
        """A loader of one process's share of other, indexed instances, sorted by length."""
        if 0 < len(instances) < world_size:
            raise InputError(f"{len(instances)} records cannot be shared among {world_size} processes.")
        view = copy.copy(self)
        view.instances, view.rank, view.world_size = list(instances), rank, world_size
        lengths = view.lengths
        view._share(length_batches(np.argsort(lengths, kind="stable").tolist(), lengths, view.joint_size))
        return view

    @property
    def joint_size(self) -> int:
        return self.batch_size * self.world_size

    def start_epoch(self, seed: Sequence[int], epoch: int) -> None:
        """Draw the batches of a training epoch. They depend on the arguments alone."""
        self._share(self.plan(seed, epoch))

    def plan(self, seed: Sequence[int], epoch: int) -> list[list[int]]:
        """An epoch's batches for all processes together, as places in `instances`."""
        random = np.random.default_rng([*seed, epoch])
        lengths = self.lengths
        blurred = np.array(lengths) * (1 + self.length_noise * random.uniform(-1, 1, len(lengths)))
        order = np.lexsort((random.random(len(lengths)), blurred))
        batches = length_batches(order.tolist(), lengths, self.joint_size)
        return [batches[index] for index in random.permutation(len(batches))]

    def _share(self, batches: list[list[int]]) -> None:
        """Give every process a part of every batch: AllenNLP stops all when one has none left."""
        joined: list[list[int]] = []
        for batch in batches:
            if joined and min(len(batch), len(joined[-1])) < self.world_size:
                joined[-1] = joined[-1] + batch
            else:
                joined.append(batch)
        self.batches = [batch[self.rank :: self.world_size] for batch in joined]

    @overrides(check_signature=False)
    def __len__(self) -> int:
        return len(self.batches)

    @overrides(check_signature=False)
    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.batches:
            tensors = collate([self.instances[index] for index in batch])
            on_cpu = self.device is None or self.device.type == "cpu"
            yield tensors if on_cpu else move_to_device(tensors, self.device)

    @overrides(check_signature=False)
    def iter_instances(self) -> Iterator[Instance]:
        return iter(self.instances)

    @overrides
    def index_with(self, vocab: Vocabulary) -> None:
        for instance in self.instances:
            instance.index_fields(vocab)

    @overrides
    def set_target_device(self, device: torch.device) -> None:
        self.device = device
