"""Going on from a trained model.

The archive's words and tags keep their ids and new ones follow them. So each weight grows only at
the ends of its axes, and the archive's values fill its leading block. Only the tables of words may
have other ids, so their rows are copied word by word.
"""

import logging
from collections.abc import Iterable
from typing import Any, Optional

from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from allennlp.modules import Embedding
from overrides import overrides

from allennlp_multisource.data.example import names_in
from allennlp_multisource.data.fields import FEATURE_NAMESPACE
from allennlp_multisource.data.segmentation_reader import WORD_NAMESPACE
from allennlp_multisource.data.vocabulary import RecurringVocabulary, is_recurring
from allennlp_multisource.models.archives import load_archive
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.training.context import Context
from allennlp_multisource.training.phases import Phase

logger = logging.getLogger(__name__)


def _kept_namespaces(vocab: Vocabulary) -> list[str]:
    """Return the namespaces that go on to the new model: those of text and of tags.

    Sources, domains and a segmenter's known words come from the new data alone.
    """
    return [
        name for name in vocab.get_namespaces() if not name.endswith("_labels") and name != WORD_NAMESPACE
    ]


def _tables_of_words(model: Model) -> dict[str, str]:
    """Return the names of the weights that have a row for each word or feature, each with its namespace."""
    tables = dict.fromkeys(["hidden.weight", "linear.weights.weight"], FEATURE_NAMESPACE)
    for name, module in model.named_modules():
        if isinstance(module, Embedding):
            tables[f"{name}.weight"] = module._vocab_namespace
    return tables


@Vocabulary.register("continued", constructor="from_archive_and_instances")
class ContinuedVocabulary(Vocabulary):
    """An archive's words and tags, followed by the new data's.

    If `new` is `recurring` and the archive's vocabulary was not, its words might give texts away. Then only
    those that recur in the new data are kept.

    # Parameters

    archive : the trained model
    new : how the new data's entries are chosen, such as `min_count`
    """

    @classmethod
    def from_archive_and_instances(
        cls, instances: Iterable[Instance], archive: str, new: Optional[Lazy[Vocabulary]] = None
    ) -> Vocabulary:
        """Return the vocabulary of the `archive`, extended by the one that `new` makes of the instances."""
        loaded, vocab = load_archive(archive), cls()
        old = loaded.model.vocab
        added = (new or Lazy(Vocabulary.from_instances)).construct(instances=instances)
        was_recurring = is_recurring(loaded.config.as_dict(quiet=True))
        is_revealing = isinstance(added, RecurringVocabulary) and not was_recurring
        dropped = _tables_of_words(loaded.model).values() if is_revealing else ()
        vocab._non_padded_namespaces.update(old._non_padded_namespaces)
        for namespace in _kept_namespaces(old):
            if namespace not in dropped:
                vocab.add_tokens_to_namespace(names_in(old, namespace), namespace)
        vocab.extend_from_vocab(added)
        return vocab


def _is_about_sources(name: str) -> bool:
    """Whether a weight belongs to particular sources, which the new data judges afresh."""
    return name.startswith("sources.") and not name.startswith(("sources.projection.", "sources.crf."))


def carry_over(old: Model, new: Model) -> list[str]:
    """Copy what `old` learned of text and tags into `new`, with its word lists.

    A table of words is copied word by word. Any other weight must have the old shape, or one that grew with
    the tags. Returns the names of the weights that nothing in `old` fitted.
    """
    growths, tables = set(), _tables_of_words(old)
    for namespace in set(_kept_namespaces(old.vocab)) - set(tables.values()):
        before, after = names_in(old.vocab, namespace), names_in(new.vocab, namespace)
        if after[: len(before)] != before:
            raise ConfigurationError("The phase 'carry_over' needs a vocabulary of type 'continued'.")
        growths.add((len(before), len(after)))
        growths.add((3 * len(before), 3 * len(after)))  # the span head has three outputs for each type
    trained, untouched = dict(old.named_parameters()), []
    for name, weight in new.named_parameters():
        if _is_about_sources(name):
            continue
        shape = trained.get(name, weight).shape
        sizes = list(zip(shape, weight.shape, strict=True))
        if name in tables:  # which may have any number of rows
            del sizes[0]
        if name not in trained or any(one != two and (one, two) not in growths for one, two in sizes):
            untouched.append(name)
        elif name in tables:
            old_ids, new_ids = (each.vocab.get_token_to_index_vocabulary(tables[name]) for each in (old, new))
            words = list(old_ids.keys() & new_ids.keys())
            rows = trained[name].data[[old_ids[word] for word in words]]
            weight.data[[new_ids[word] for word in words], : shape[1]] = rows.to(weight)
        else:
            weight.data[tuple(map(slice, shape))].copy_(trained[name].data)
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
        """Copy the archive's weights, and return how many words and tags are new, by namespace."""
        old, new = load_archive(self.archive).model, context.model
        if untouched := carry_over(old, new):
            logger.warning("warning: %s has no weights to fit these: %s", self.archive, ", ".join(untouched))
        added = {
            namespace: len({*names_in(new.vocab, namespace)} - {*names_in(old.vocab, namespace)})
            for namespace in sorted(_kept_namespaces(old.vocab))
        }
        logger.info("New since %s: %s", self.archive, ", ".join(f"{n:,} {kind}" for kind, n in added.items()))
        return {"new_entries": added}
