"""What our models have in common: a step before training, and the version of what they store."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any, Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from allennlp.modules import TokenEmbedder
from allennlp.nn import RegularizerApplicator
from overrides import overrides

from allennlp_multisource.compat.vocabulary import keep_entries_with_vectors
from allennlp_multisource.data.example import SAMPLE_NAMESPACE, Example, LabelSpace, names_in
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.network import SAMPLE_WARNING

logger = logging.getLogger(__name__)

FORMAT_VERSION = 4
"""Of archives and checkpoints. Raising it needs a migration in `PluginModel._load_from_state_dict`."""


def embedders_to_prepare(model: Model) -> list[Any]:
    """Return those of a model's embedders that read files, or look at the training text, before training."""
    return [each for each in model.modules() if isinstance(each, TokenEmbedder) and hasattr(each, "prepare")]


def prepare_embedders(model: Model, instances: Sequence[Instance]) -> None:
    """Let each embedder read its files and see the training sentences, and mark the model as prepared."""
    sentences = [each.fields["tokens"].words for each in instances if "tokens" in each.fields]
    for embedder in embedders_to_prepare(model):
        embedder.prepare(sentences)
    model.is_prepared = True


def _refuse_to_learn_unprepared(model: "PluginModel", inputs: Any, output: dict[str, Any]) -> None:
    """A forward hook, which makes `backward` fail in a model that has not read its vectors or word lists.

    A training loop of the user's own would else learn without those files, and nothing would show it.
    """

    def refuse(gradient: torch.Tensor) -> None:
        raise ConfigurationError(
            "This model has not read its files. Call model.prepare(instances) before training it, or import "
            "allennlp_multisource.plugin, after which AllenNLP's trainer does."
        )

    if not (model.is_prepared or model.is_loaded) and output["loss"].requires_grad and model.has_files:
        output["loss"].register_hook(refuse)


class PluginModel(Model):
    """The base of our models, which reads files before training and upgrades the weights of earlier releases.

    A subclass reports a metric called `score`, by which a phase picks its best epoch. A part whose stored
    weights have changed between formats has a method `migrate`, which is called on the state before it is
    loaded.
    """

    def __init__(self, vocab: Vocabulary, regularizer: Optional[RegularizerApplicator] = None) -> None:
        super().__init__(vocab, regularizer)
        self.space = LabelSpace.of(vocab)
        self.register_buffer("format_version", torch.tensor(FORMAT_VERSION))
        self._vocabulary_sizes = {name: vocab.get_vocab_size(name) for name in vocab.get_namespaces()}
        self.is_prepared = self.is_loaded = False
        self.register_forward_hook(_refuse_to_learn_unprepared)

    @property
    def has_files(self) -> bool:
        """Whether `prepare` has vectors, word lists or the like to read."""
        return bool(embedders_to_prepare(self))

    @property
    def learned_from_samples(self) -> bool:
        """Whether generated samples were among the training data. Archives before format 4 do not say."""
        return bool(names_in(self.vocab, SAMPLE_NAMESPACE))

    @classmethod
    def _load(cls, *arguments: Any, **options: Any) -> Model:
        """Load a model, as AllenNLP does for every archive and run, and warn if it learned from samples."""
        model = super()._load(*arguments, **options)
        if model.learned_from_samples:
            logger.warning(SAMPLE_WARNING)
        return model

    def prepare(self, instances: Sequence[Instance]) -> None:
        """Take what is needed from the training data and the user's files, once, before training.

        A constructor cannot: it also runs when an archive is loaded. The result belongs in the weights.
        Both `phased` and AllenNLP's own trainer call this.
        """
        prepare_embedders(self, instances)

    def tallies(self) -> list[Counter[Any]]:
        """Return the counts behind the validation metrics, which the trainer adds up over processes."""
        return []

    def lengths_of(self, examples: Sequence[Example]) -> torch.Tensor:
        """Return how many positions each example has, on the model's device."""
        return torch.tensor([example.size for example in examples], device=self.format_version.device)

    @overrides(check_signature=False)
    def extend_embedder_vocab(self, embedding_sources_mapping: Optional[dict[str, str]] = None) -> None:
        """Grow the embeddings for `--extend-vocab`. In evaluation, only words with vectors are added."""
        if not self.training:
            keep_entries_with_vectors(self, self._vocabulary_sizes, embedding_sources_mapping or {})
        super().extend_embedder_vocab(embedding_sources_mapping)

    @overrides(check_signature=False)
    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *others: Any) -> None:
        """Refuse weights of a newer format, and let each part `migrate` those of an older one."""
        version = int(state_dict.get(f"{prefix}format_version", FORMAT_VERSION))
        if version > FORMAT_VERSION:
            raise InputError(
                f"This model was saved in format {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade allennlp-multisource."
            )
        if f"{prefix}format_version" in state_dict:  # a whole model, and not some of its weights
            self.is_loaded = True
            for name, module in self.named_modules():
                if hasattr(module, "migrate"):
                    module.migrate(state_dict, f"{prefix}{name}." if name else prefix)
        super()._load_from_state_dict(state_dict, prefix, *others)
