"""Going on from a trained model.

The archive's words and tags keep their ids and new ones follow them. So each weight grows only at
the ends of its axes, and the archive's values fill its leading block.
"""

import logging
from collections.abc import Iterable
from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from overrides import overrides

from allennlp_multisource.data.example import TAG_NAMESPACE, names_in
from allennlp_multisource.models.archives import load_archive
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.training.context import Context
from allennlp_multisource.training.phases import Phase

logger = logging.getLogger(__name__)


def _kept_namespaces(vocab: Vocabulary) -> list[str]:
    """Those of text and of tags. Sources and domains are the new data's alone."""
    return [name for name in vocab.get_namespaces() if name == TAG_NAMESPACE or not name.endswith("_labels")]


@Vocabulary.register("continued", constructor="from_archive_and_instances")
class ContinuedVocabulary(Vocabulary):
    """An archive's words and tags, followed by the new data's.

    # Parameters

    archive : the trained model
    new : how the new data's entries are chosen, such as `min_count`
    """

    @classmethod
    def from_archive_and_instances(
        cls, instances: Iterable[Instance], archive: str, new: Optional[Lazy[Vocabulary]] = None
    ) -> Vocabulary:
        old, vocab = load_archive(archive).model.vocab, cls()
        vocab._non_padded_namespaces.update(old._non_padded_namespaces)
        for namespace in _kept_namespaces(old):
            vocab.add_tokens_to_namespace(names_in(old, namespace), namespace)
        vocab.extend_from_vocab((new or Lazy(Vocabulary.from_instances)).construct(instances=instances))
        return vocab


def _is_about_sources(name: str) -> bool:
    return name.startswith("sources.") and not name.startswith(("sources.projection.", "sources.crf."))


def carry_over(old: Model, new: Model) -> list[str]:
    """Copy what `old` learned of text and tags, and its word lists. Returns the weights left as they were."""
    growths = set()
    for namespace in _kept_namespaces(old.vocab):
        before, after = names_in(old.vocab, namespace), names_in(new.vocab, namespace)
        if after[: len(before)] != before:
            raise ConfigurationError("The phase 'carry_over' needs a vocabulary of type 'continued'.")
        growths.add((len(before), len(after)))
        growths.add((3 * len(before), 3 * len(after)))  # the span head has three outputs for each type
    trained, untouched = dict(old.named_parameters()), []
    for name, weight in new.named_parameters():
        if _is_about_sources(name):
            continue
        shape = trained[name].shape if name in trained else None
        if shape is None or any(
            a != b and (a, b) not in growths for a, b in zip(shape, weight.shape, strict=True)
        ):
            untouched.append(name)
        else:
            with torch.no_grad():
                weight[tuple(map(slice, shape))].copy_(trained[name])
    stored = dict(old.named_modules())
    for name, module in new.named_modules():
        # What the model itself stores comes from its training data. What a part stores comes from files.
        if isinstance(module, Stored) and "." in name and name in stored and not _is_about_sources(name):
            module.value = stored[name].value
    return untouched


@Phase.register("carry_over")
class CarryOverPhase(Phase):
    """Starts from an archive's weights, with the vocabulary `continued`.

    # Parameters

    archive : the trained model
    """

    def __init__(self, archive: str, name: str = "carrying over") -> None:
        super().__init__(name)
        self.archive = archive

    @overrides
    def run(self, context: Context) -> dict[str, Any]:
        old, new = load_archive(self.archive).model, context.model
        if untouched := carry_over(old, new):
            logger.warning("warning: %s has no weights to fit these: %s", self.archive, ", ".join(untouched))
        added = {
            namespace: len(names_in(new.vocab, namespace)) - len(names_in(old.vocab, namespace))
            for namespace in sorted(_kept_namespaces(old.vocab))
        }
        logger.info("New since %s: %s", self.archive, ", ".join(f"{n:,} {kind}" for kind, n in added.items()))
        return {"new_entries": added}
