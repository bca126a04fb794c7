"""What a phase has to work with."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional, TypeVar

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.tqdm import Tqdm
from allennlp.data import Instance

from allennlp_multisource.data.fields import example_of
from allennlp_multisource.data.loader import LengthBatchLoader
from allennlp_multisource.models.base import PluginModel
from allennlp_multisource.modules.heads.chain import Chain, chain_of
from allennlp_multisource.modules.sources.base import Encoded
from allennlp_multisource.training import processes

Result = TypeVar("Result")


@dataclass
class Context:
    """The model, the data and the settings of the trainer, as one phase sees them."""

    model: PluginModel
    loader: LengthBatchLoader
    validation_loader: LengthBatchLoader
    labelled: list[Instance]
    unlabelled: list[Instance]
    """Text without labels. The held-out domain's labels have been taken off."""
    validation: list[Instance]
    seed: list[int]
    """The run's seed and the phase's number."""
    checkpoint: Path
    most_epochs: Optional[int]
    """The trainer's cap on every phase."""
    trainer_arguments: dict[str, Any]
    """Those of AllenNLP's trainer that hold for the whole run, such as the device. A phase's own win."""
    validation_is_held_out: bool = False
    """The validation data is a part of the training data, because no dev set was given."""
    initial_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    """The weights before the first phase, for `reinitialize`."""

    @property
    def chain(self) -> Chain:
        """The model's head, for a phase that needs a chain. Any other model raises an error."""
        chain = chain_of(self.model)
        if chain is None:
            raise ConfigurationError(
                "Votes, pseudo-labels and the bias on O need the head `chain`, as in 'connet'."
            )
        return chain

    @property
    def has_gold_dev(self) -> bool:
        """Whether all the validation data has true labels, and none has only annotators'."""
        return all(example_of(each).has_gold for each in self.validation)

    @property
    def target_text(self) -> list[Instance]:
        """The text to make pseudo-labels for: the target domain's if there is any, else the crowd's own."""
        return self.unlabelled or self.labelled

    @torch.no_grad()
    def map_batches(
        self, instances: Sequence[Instance], task: str, read: Callable[[dict[str, Any]], Iterable[Result]]
    ) -> list[Result]:
        """Call `read` on batches of the instances, with the model in evaluation mode and no gradients.

        `read` takes a batch's tensors and gives a result for each row, and `task` labels the progress bar.
        The processes share the batches, and each of them gets all results, in the instances' order.
        """
        self.model.eval()
        loader = self.validation_loader.view(instances)
        loader.batches = loader.batches[processes.rank() :: processes.count()]
        shown = loader if processes.rank() else Tqdm.tqdm(loader, desc=task, leave=False)
        results: dict[int, Any] = {}
        for places, batch in zip(loader.batches, shown, strict=True):
            results |= zip(places, read(batch), strict=True)
        for part in processes.gather(results):
            results |= part
        return [results[index] for index in range(len(instances))]

    def run_model(
        self, instances: Sequence[Instance], task: str, read: Callable[[Encoded], Iterable[Result]]
    ) -> list[Result]:
        """Do as `map_batches` does, where `read` takes a batch as the model has encoded it."""
        return self.map_batches(instances, task, lambda batch: read(self.model.encode(**batch)))
