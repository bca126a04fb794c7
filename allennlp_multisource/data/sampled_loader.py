"""AllenNLP's own data loader, with its batch sampler, in the form that the `phased` trainer works with."""

import random
from collections.abc import Sequence
from itertools import chain

from allennlp.common.checks import ConfigurationError
from allennlp.common.util import lazy_groups_of
from allennlp.data import DataLoader, Vocabulary
from allennlp.data.data_loaders import MultiProcessDataLoader
from overrides import overrides

from allennlp_multisource.data.loader import Batches, LengthBatchLoader


class SampledLoader(LengthBatchLoader):
    """Draws the batches that a stock loader would, from whichever instances a phase learns from."""

    def __init__(self, stock: MultiProcessDataLoader) -> None:
        self.sampler = stock.batch_sampler
        size = stock.batch_size or self.sampler.get_batch_size() or 32  # `max_tokens_sampler` has no size
        super().__init__(stock.reader, stock.data_path, size)
        self.shuffle = stock.shuffle

    @overrides
    def plan(self, seed: Sequence[int], epoch: int) -> Batches:
        """Return the sampler's batches for an epoch, with one for each process joined into one."""
        random.seed(repr([*seed, epoch]))  # AllenNLP's samplers draw from Python's global generator
        if self.sampler is not None:
            batches = self.sampler.get_batch_indices(self.instances)
        else:
            order = list(range(len(self.instances)))
            if self.shuffle:
                random.shuffle(order)
            batches = lazy_groups_of(order, self.batch_size)
        return [list(chain(*one_each)) for one_each in lazy_groups_of(batches, self.world_size)]


def as_our_loader(loader: DataLoader, vocab: Vocabulary) -> LengthBatchLoader:
    """Return our own loader as it is, and for AllenNLP's default loader an indexed `SampledLoader`."""
    if isinstance(loader, LengthBatchLoader):
        return loader
    if not isinstance(loader, MultiProcessDataLoader) or loader.batches_per_epoch or loader.drop_last:
        raise ConfigurationError(
            "The 'phased' trainer takes the data loaders 'length_batches' and 'domain_batches', and "
            "AllenNLP's default one without `batches_per_epoch` or `drop_last`."
        )
    own = SampledLoader(loader)
    own.index_with(vocab)
    return own
