"""A vocabulary that gives no training text away."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, Optional

from allennlp.data import Instance, Vocabulary

from allennlp_multisource.corpus.distinct_texts import FEWEST_TEXTS, grouped_by_text, wording
from allennlp_multisource.data.fields import example_of

_TEXTS_FOR_AN_ALPHABET = 20
"""With fewer texts than this, common letters would be lost, so every single character is kept."""


def is_recurring(config: dict[str, Any]) -> bool:
    """Whether a config's vocabulary is `recurring`, or is `continued` with such a one."""
    settings = config.get("vocabulary", {})
    return settings.get("new", settings).get("type") == "recurring"


def _without_repeats(instance: Instance, counted: set[str]) -> Instance:
    """Return an instance without those of its several texts that are `counted`, and add its others to that.

    A premise with three hypotheses is in three items, and is still one text.
    """
    own = list(map(wording, example_of(instance).texts.values()))
    repeats = [number for number, text in enumerate(own) if text in counted]
    counted.update(own)
    if not repeats:
        return instance
    return Instance({name: field.without_texts(repeats) for name, field in instance.fields.items()})


@Vocabulary.register("recurring", constructor="from_recurring_entries")
class RecurringVocabulary(Vocabulary):
    """The words, phrases and characters that at least two distinct texts have, in alphabetical order.

    AllenNLP's own vocabulary counts occurrences, and lists equally common entries in the order of their first
    use, so that a text's rare words and pairs of words can be read back from it. Here all copies of a text,
    and all sentences of a document, count once. So does a text that is in several pairs. Labels are all kept.
    It needs this plugin's readers.

    # Parameters

    max_vocab_size : by namespace, how many entries to keep of those that the most texts have
    tokens_to_add : by namespace, entries to add whatever the data has
    """

    @classmethod
    def from_recurring_entries(
        cls,
        instances: Iterable[Instance],
        max_vocab_size: Optional[dict[str, int]] = None,
        tokens_to_add: Optional[dict[str, list[str]]] = None,
    ) -> Vocabulary:
        """Count how many distinct texts have each entry, and keep those that recur."""
        instances = list(instances)
        texts = grouped_by_text([example_of(instance).record for instance in instances])
        texts_with: dict[str, Counter[str]] = defaultdict(Counter)  # by namespace, then by entry
        counted: set[str] = set()
        for text in texts:
            found: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
            for index in text:
                _without_repeats(instances[index], counted).count_vocab_items(found)
            for namespace, entries in found.items():
                texts_with[namespace].update(entries.keys())

        labels = {name: counts for name, counts in texts_with.items() if name.endswith("labels")}
        vocab = cls(labels, tokens_to_add=tokens_to_add)
        for namespace in sorted(texts_with.keys() - vocab.get_namespaces()):
            counts = texts_with[namespace]
            kept = [
                entry
                for entry in sorted(counts)
                if counts[entry] >= FEWEST_TEXTS or (len(entry) == 1 and len(texts) < _TEXTS_FOR_AN_ALPHABET)
            ]
            limit = (max_vocab_size or {}).get(namespace)
            commonest = sorted(kept, key=counts.__getitem__, reverse=True)[:limit]
            vocab.get_index_to_token_vocabulary(namespace)  # creates the namespace, though it may stay empty
            vocab.add_tokens_to_namespace(sorted(commonest), namespace)
        return vocab
