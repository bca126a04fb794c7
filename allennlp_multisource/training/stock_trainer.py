"""AllenNLP's own trainer, with our models, embedders and loaders.

That trainer only calls a model's `forward` and iterates over a loader. `phased` also lets a model read its
files and look at the training data first, and has the loader draw new batches for each epoch. These patches
make the stock trainer do both, and refuse a model that one round of gradient descent cannot train.
"""

import inspect
from functools import partial
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader
from allennlp.models import Model
from allennlp.training import GradientDescentTrainer

from allennlp_multisource.compat.amp_warnings import silence_amp_warnings
from allennlp_multisource.compat.wrapping import Function, around
from allennlp_multisource.data.fields import split_by_labels
from allennlp_multisource.data.loader import LengthBatchLoader
from allennlp_multisource.data.readers import MultiSourceReader, check_dev_reader
from allennlp_multisource.data.stock import as_our_instances, examples_from
from allennlp_multisource.models.base import PluginModel, embedders_to_prepare, prepare_embedders
from allennlp_multisource.modules.heads.chain import chain_of
from allennlp_multisource.training import processes
from allennlp_multisource.training.epochs import EpochTrainer


def _start_loader(loader: DataLoader) -> None:
    """Have our loader draw each epoch's batches, or refuse one that would give every process all the data."""
    if isinstance(loader, LengthBatchLoader):
        loader.draw_own_epochs(processes.rank(), processes.count())
    elif processes.count() > 1 and isinstance(getattr(loader, "reader", None), MultiSourceReader):
        raise ConfigurationError(
            "With this plugin's readers every process reads all the data, and this loader does not share it "
            "out. Give `data_loader` the type 'length_batches'."
        )


def _prepare_model(model: Model, loader: DataLoader) -> None:
    """Prepare one of our models, or our embedders in anyone's model, unless that has been done."""
    is_ours = isinstance(model, PluginModel)
    if (is_ours or embedders_to_prepare(model)) and not getattr(model, "is_prepared", False):
        labelled, unlabelled = split_by_labels(as_our_instances(list(loader.iter_instances())))
        prepare = model.prepare if is_ours else partial(prepare_embedders, model)
        prepare(labelled + unlabelled)


def _prepare(original: Function, trainer: Any, *arguments: Any, **options: Any) -> Any:
    """Prepare the model and the loader, and then call `original`, which makes AllenNLP's trainer.

    `trainer` is the trainer that is being made, or its class.
    """
    silence_amp_warnings()
    if not (trainer is EpochTrainer or isinstance(trainer, EpochTrainer)):  # `phased` has done all this
        given = inspect.signature(original).bind(trainer, *arguments, **options).arguments
        _prepare_model(given["model"], given["data_loader"])
        _start_loader(given["data_loader"])
    return original(trainer, *arguments, **options)


# From a config, this must come before the average of the weights takes its first copy of them.
prepare_from_config = around(GradientDescentTrainer, "from_partial_objects")(_prepare)
prepare_from_python = around(GradientDescentTrainer, "__init__")(_prepare)


@around(GradientDescentTrainer, "train")
def refuse_what_needs_phases(original: Function, trainer: GradientDescentTrainer) -> dict[str, Any]:
    """Refuse, before the first step, a model of which one phase would leave a part untrained.

    `find-lr` does not come here, so it serves such a model's first phase.
    """
    if isinstance(trainer.model, PluginModel):
        check_dev_reader(getattr(trainer._validation_data_loader, "reader", None))
    if chain := chain_of(trainer.model):
        if chain.domain is not None:
            raise ConfigurationError(
                "The model's `domain` is fitted by a phase of type 'for_domain'. Use the trainer 'phased'."
            )
        examples = examples_from(list(trainer.data_loader.iter_instances()))
        has_truth = any(None in example.sources for example in examples)
        if chain.sources.attention is not None and len(chain.space.sources) > 1 and not has_truth:
            raise ConfigurationError(
                "ConNet's attention learns in a second phase, from its heads' vote, and this trainer has one "
                "phase. Use the trainer 'phased', as connet_amtc.jsonnet does. To train without the "
                "attention, set model.source_model to {type: 'matrix', attention: false} or to 'pooled'."
            )
    return original(trainer)
