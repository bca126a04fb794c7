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
from allennlp_multisource.data.stock import as_our_instances, as_our_reader
from allennlp_multisource.errors import InputError

Batches = list[list[int]]
"""Each batch is a list of places among the instances."""

PADDED_TOKENS_PER_SENTENCE = 256
"""A batch is cut short before its padded size passes this many tokens for each place in it."""


def length_batches(order: Sequence[int], lengths: Sequence[int], size: int) -> Batches:
    """Cut `order` into batches of `size`, or of fewer where sentences are very long.

    `order` has indices into `lengths`. A batch ends early if, with padding, it would hold more than
    `PADDED_TOKENS_PER_SENTENCE` for each of its `size` places, which bounds its memory.
    """
    batches: Batches = []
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

    Any trainer has it draw new batches for each epoch. On its own, as in `evaluate`, it keeps the file's
    order. It also reads with AllenNLP's readers of tagged sentences, which can then use our token indexers.

    # Parameters

    batch_size : sentences in a batch, for one process
    length_noise : blurs lengths before sorting, so that each epoch's batches differ
    shuffle : true also draws batches for a training loop of your own; false keeps the order in training too
    """

    def __init__(
        self,
        reader: DatasetReader,
        data_path: Any,
        batch_size: int = 32,
        length_noise: float = 0.1,
        shuffle: Optional[bool] = None,
    ) -> None:
        if batch_size < 1:
            raise ConfigurationError(f"batch_size must be at least 1, not {batch_size}")
        reader._distributed_info = None  # every process reads everything, and the batches are shared out
        instances = list(reader.read(data_path))
        for instance in instances:
            reader.apply_token_indexers(instance)
        self.reader = as_our_reader(reader)
        self.batch_size = batch_size
        self.length_noise = length_noise
        self.shuffle = shuffle
        self.device: Optional[torch.device] = None
        self._set_instances(as_our_instances(instances), rank=0, world_size=1)
        self.batches = length_batches(range(len(self.instances)), self.lengths, batch_size)
        self._draws_own_epochs = bool(shuffle)
        self._own_epochs_drawn = 0

    def view(self, instances: Sequence[Instance], rank: int = 0, world_size: int = 1) -> "LengthBatchLoader":
        """Return a loader of one process's share of other, indexed instances.

        Its batches are sorted by length, until `start_epoch` draws those of a training epoch.
        """
        view = copy.copy(self)
        view._draws_own_epochs = False
        view._set_instances(instances, rank, world_size)
        return view

    def draw_own_epochs(self, rank: int, world_size: int) -> None:
        """Serve a trainer that never calls `start_epoch`: each pass is a new epoch of labelled records."""
        self._draws_own_epochs = True
        labelled = [each for each in self.instances if example_of(each).has_training_labels]
        self._set_instances(labelled, rank, world_size)

    def _set_instances(self, instances: Sequence[Instance], rank: int, world_size: int) -> None:
        """Serve this process's share of the instances, in batches sorted by length."""
        if 0 < len(instances) < world_size:
            raise InputError(f"{len(instances)} records cannot be shared among {world_size} processes.")
        self.instances, self.rank, self.world_size = list(instances), rank, world_size
        self.lengths = [example_of(instance).size for instance in instances]
        self.joint_size = self.batch_size * world_size
        """The sentences in a batch, for all processes together."""
        by_length = np.argsort(self.lengths, kind="stable").tolist()
        self.batches = self._share(length_batches(by_length, self.lengths, self.joint_size))

    def start_epoch(self, seed: Sequence[int], epoch: int) -> None:
        """Draw the batches of a training epoch. They depend on the arguments alone."""
        self.batches = self._share(self.plan(seed, epoch))

    def plan(self, seed: Sequence[int], epoch: int) -> Batches:
        """Return an epoch's batches for all processes together, as places in `instances`."""
        places = range(len(self.instances))
        if self.shuffle is False:
            return length_batches(places, self.lengths, self.joint_size)
        random = np.random.default_rng([*seed, epoch])
        batches = self._of_like_length(places, self.joint_size, random)
        random.shuffle(batches)
        return batches

    def _of_like_length(self, places: Sequence[int], size: int, random: np.random.Generator) -> Batches:
        """Sort some instances by their lengths, blurred by `length_noise`, and cut them into batches."""
        noise = 1 + self.length_noise * random.uniform(-1, 1, len(places))
        blurred = noise * [self.lengths[place] for place in places]
        order = np.lexsort((random.random(len(places)), blurred))  # ties are broken at random
        return length_batches([places[each] for each in order.tolist()], self.lengths, size)

    def _next_pass(self) -> Batches:
        """Return the batches that iterating would give now.

        Scoring, which runs without gradients, must see each record once, and so never gets an epoch's.
        """
        if self._draws_own_epochs and torch.is_grad_enabled():
            return self._share(self.plan([torch.initial_seed()], self._own_epochs_drawn))
        return self.batches

    def _share(self, batches: Batches) -> Batches:
        """Return this process's part of every batch."""
        return [batch[self.rank :: self.world_size] for batch in self._large_enough(batches)]

    def _large_enough(self, batches: Batches) -> Batches:
        """Join batches until each has a record for every process. AllenNLP stops all when one runs out."""
        joined: Batches = []
        for batch in batches:
            if joined and min(len(batch), len(joined[-1])) < self.world_size:
                joined[-1] = joined[-1] + batch
            else:
                joined.append(batch)
        return joined

    @overrides(check_signature=False)
    def __len__(self) -> int:
        return len(self._next_pass())

    @overrides(check_signature=False)
    def __iter__(self) -> Iterator[dict[str, Any]]:
        batches = self._next_pass()
        self._own_epochs_drawn += torch.is_grad_enabled()
        for batch in batches:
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
