"""Fields that are made into tensors a batch at a time, whichever data loader asks.

An instance of a sentence has `tokens`, `tags` and `metadata`, as those of AllenNLP's own readers do.
"""

import json
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, Optional, Union

import torch
from allennlp.data import Batch, Field, Instance, Token, TokenIndexer, Vocabulary
from allennlp.data.fields import TextField
from allennlp.nn.util import get_mask_from_sequence_lengths
from overrides import overrides

from allennlp_multisource.data.example import (
    SAMPLE_NAMESPACE,
    SCHEME_NAMESPACE,
    SOURCE_NAMESPACE,
    TAG_NAMESPACE,
    TEXTS_NAMESPACE,
    Example,
)
from allennlp_multisource.data.indexers import BatchIndexer, Counts, pad
from allennlp_multisource.datasets.locate import SAMPLES, sampled_corpus
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.classifying import features_of
from allennlp_multisource.runtime.indexing import Sentences, bag, joined_bags, storable
from allennlp_multisource.runtime.pieces import TEXT_BREAK

FEATURE_NAMESPACE = "features"

Metadata = Sequence[dict[str, Any]]
"""For each instance of a batch, its `words` and, from our own readers, its `example`."""


class BatchedField(Field):
    """A field whose `as_tensor` gives the field itself, so that `batch_tensors` does a batch at once."""

    @overrides
    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    @overrides(check_signature=False)
    def as_tensor(self, padding_lengths: dict[str, int]) -> Any:
        return self

    def without_texts(self, numbers: Collection[int]) -> "BatchedField":
        """Return the field as if some of its item's several texts, counted from 0, were empty."""
        return self


def collate(instances: Sequence[Instance]) -> dict[str, Any]:
    """Return the tensors of a batch of our own, indexed instances, faster than AllenNLP's `Batch` would.

    A field that some instances lack is left out, as `tags` is where some have been `relabelled`.
    """
    shared = set.intersection(*(set(instance.fields) for instance in instances))
    return {
        name: field.batch_tensors([instance.fields[name] for instance in instances])
        for name, field in instances[0].fields.items()
        if name in shared
    }


class _WithMask(dict):
    """An indexer's tensors, which also give a `mask` to whoever asks for that key.

    AllenNLP's taggers ask for it, and would else guess it from tensors that need not have a row for each
    sentence. It is not among the items, since those are the arguments of the embedder.
    """

    def __init__(self, tensors: dict[str, torch.Tensor], lengths: list[int]) -> None:
        super().__init__(tensors)
        self.lengths = lengths

    def __contains__(self, key: object) -> bool:
        return key == "mask" or super().__contains__(key)

    def __missing__(self, key: str) -> torch.Tensor:
        if key != "mask":
            raise KeyError(key)
        lengths = torch.tensor(self.lengths, device=next(iter(self.values())).device)
        return get_mask_from_sequence_lengths(lengths, max(self.lengths))


class SentenceField(BatchedField):
    """A sentence's words. Its batch is what a `TextField` with the same indexers would give.

    Our own indexers get the whole batch's words at once, and any of AllenNLP's go through a `TextField`. With
    `counted` false, the words stay out of the vocabulary.
    """

    def __init__(self, words: Sequence[str], indexers: dict[str, TokenIndexer], counted: bool = True) -> None:
        self.words = words
        self.indexers = indexers
        self.counted = counted
        self._vocab: Optional[Vocabulary] = None
        stock = {name: each for name, each in indexers.items() if not isinstance(each, BatchIndexer)}
        self._stock = TextField([Token(storable(word)) for word in words], stock) if stock else None

    @overrides(check_signature=False)
    def count_vocab_items(self, counter: Counts) -> None:
        # A word that is met only in unlabelled text would get a vector that is never trained.
        if not self.counted:
            return
        for indexer in self.indexers.values():
            if isinstance(indexer, BatchIndexer):
                indexer.count_words(self.words, counter)
        if self._stock is not None:
            self._stock.count_vocab_items(counter)

    @overrides
    def without_texts(self, numbers: Collection[int]) -> BatchedField:
        text_of_word = accumulate(word == TEXT_BREAK for word in self.words)
        kept = [word for word, number in zip(self.words, text_of_word, strict=True) if number not in numbers]
        return SentenceField(kept, self.indexers, self.counted)

    @overrides
    def index(self, vocab: Vocabulary) -> None:
        self._vocab = vocab
        if self._stock is not None:
            self._stock.index(vocab)

    @overrides(check_signature=False)
    def batch_tensors(self, fields: list["SentenceField"]) -> dict[str, dict[str, torch.Tensor]]:
        """Return each indexer's tensors for the sentences of a batch, by the indexer's name.

        AllenNLP's `get_text_field_mask` needs some indexer to give a `mask`, so the first is given one if
        none does.
        """
        sentences = [field.words for field in fields]
        tensors = {
            name: indexer.index_batch(sentences, self._vocab)
            for name, indexer in self.indexers.items()
            if isinstance(indexer, BatchIndexer)
        }
        if self._stock is not None:
            tensors |= Batch([Instance({"text": field._stock}) for field in fields]).as_tensor_dict()["text"]
        if not any("mask" in each for each in tensors.values()):
            first = next(iter(tensors))
            tensors[first] = _WithMask(tensors[first], list(map(len, sentences)))
        return tensors

    def __len__(self) -> int:
        return len(self.words)

    def __str__(self) -> str:
        return " ".join(self.words)


def index_sentences(
    sentences: Sentences, indexers: dict[str, TokenIndexer], vocab: Vocabulary
) -> dict[str, dict[str, torch.Tensor]]:
    """Return each indexer's tensors for a batch. Fields are made only if one of AllenNLP's needs them."""
    if all(isinstance(indexer, BatchIndexer) for indexer in indexers.values()):
        return {name: indexer.index_batch(sentences, vocab) for name, indexer in indexers.items()}
    fields = [SentenceField(words, indexers) for words in sentences]
    for field in fields:
        field.index(vocab)
    return fields[0].batch_tensors(fields)


class FeaturesField(BatchedField):
    """A document's feature counts. The batch is a bag of (id, count) for each document.

    They are the record's own `features`, or else the words and pairs of words of its text. With `spelled`,
    the parts of words count too.
    """

    def __init__(self, example: Example, spelled: bool = False) -> None:
        self.example, self.spelled = example, spelled
        self.texts = example.own_texts
        self._bag = bag({}, {})

    @property
    def features(self) -> dict[str, float]:
        """The counts by name. They are made when needed, as they take a hundred times the text's memory."""
        given = self.example.record.features
        return features_of(self.texts, self.spelled) if given is None else given

    @overrides
    def without_texts(self, numbers: Collection[int]) -> BatchedField:
        field = copy(self)
        field.texts = ["" if number in numbers else text for number, text in enumerate(self.texts)]
        return field

    @overrides(check_signature=False)
    def count_vocab_items(self, counter: Counts) -> None:
        counts: dict[str, Any] = counter[FEATURE_NAMESPACE]
        for name, count in self.features.items():
            counts[storable(name)] += abs(count)

    @overrides
    def index(self, vocab: Vocabulary) -> None:
        self._bag = bag(self.features, vocab.get_token_to_index_vocabulary(FEATURE_NAMESPACE))

    @overrides(check_signature=False)
    def batch_tensors(self, fields: list["FeaturesField"]) -> dict[str, torch.Tensor]:
        arrays = joined_bags([field._bag for field in fields])
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    def __len__(self) -> int:
        return len(self._bag[0])


class ExampleField(BatchedField):
    """The example itself, as the `metadata` of an instance. Beside it are the `words`, as in AllenNLP's."""

    def __init__(self, example: Example) -> None:
        self.example = example

    @overrides(check_signature=False)
    def count_vocab_items(self, counter: Counts) -> None:
        """Note in the vocabulary if the record is from a generated sample, and the names of its texts."""
        origin = self.example.record.origin
        if SAMPLES.name in origin and (corpus := sampled_corpus(Path(origin))):  # the first test is quick
            counter[SAMPLE_NAMESPACE][corpus] += 1
        if self.example.texts:
            counter[TEXTS_NAMESPACE][json.dumps(list(self.example.texts))] += 1

    @overrides(check_signature=False)
    def batch_tensors(self, fields: list["ExampleField"]) -> Metadata:
        return [{"words": field.example.record.tokens, "example": field.example} for field in fields]

    def __len__(self) -> int:
        return self.example.record.length

    def __str__(self) -> str:
        """Say where the record is from. `allennlp predict` prints this above each prediction."""
        return f"as in {self.example.record.origin or 'the input'}"


@dataclass(frozen=True)
class NoSingleLabelling:
    """Stands in a batch for `tags` that no one tensor can hold.

    Our models never look at it. A model that does, such as `simple_tagger`, is told what is wrong.
    """

    reason: str

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # copying and pickling ask for such names
            raise AttributeError(name)
        raise InputError(self.reason)


class TagsField(ExampleField):
    """A record's tags for AllenNLP's own taggers. The batch is what a `SequenceLabelField` would give.

    It also counts the tags and the sources for the vocabulary. Our models take every source's tags from the
    examples themselves.
    """

    @overrides(check_signature=False)
    def count_vocab_items(self, counter: Counts) -> None:
        for source in filter(None, self.example.sources):
            counter[SOURCE_NAMESPACE][source] += 1
        if tags := self.example.tags_meant:
            counter[SCHEME_NAMESPACE][self.example.scheme.value] += 1
            for tag in self.example.scheme.complete(tags):
                counter[TAG_NAMESPACE][tag] += 1

    @overrides
    def index(self, vocab: Vocabulary) -> None:
        self._vocab = vocab

    @overrides(check_signature=False)
    def batch_tensors(self, fields: list["TagsField"]) -> Union[torch.Tensor, NoSingleLabelling, None]:
        """Return the tags' ids, of shape (batch, length), or `None` for text without labels."""
        if not any(field.example.record.is_labelled for field in fields):
            return None
        try:
            rows = [field._ids() for field in fields]
        except InputError as error:
            return NoSingleLabelling(str(error))
        return pad(list(chain.from_iterable(rows)), list(map(len, rows)))

    def _ids(self) -> list[int]:
        """Return the ids of the record's one labelling, or raise an `InputError` that says why there is none.

        Training gets only labels that may be learned from. Scoring, which runs without gradients, gets the
        labels to score against, such as gold tags or those of a held-out domain.
        """
        example, origin = self.example, self.example.record.origin
        labellings = list(example.answers.values())
        if not torch.is_grad_enabled():
            example = example.gold or example
            labellings = [example.record.answers[name] for name in example.references]
        if len(labellings) != 1:
            raise InputError(
                f"{origin}: this model takes one labelling of each sentence, and here are {len(labellings)}. "
                "The reader 'aggregated' makes one of several, and the loader 'length_batches' passes over "
                "text that has none."
            )
        ids = self._vocab.get_token_to_index_vocabulary(TAG_NAMESPACE)
        try:
            return [ids[tag] for tag in labellings[0]]
        except KeyError as error:
            found = "a token has no tag" if error.args[0] is None else f"the model has no tag {error}"
            raise InputError(f"{origin}: {found}. The model 'connet' takes such sentences.") from None


def example_of(instance: Instance) -> Example:
    """Return the example of an instance that one of our readers made."""
    return instance.fields["metadata"].example


def examples_in(metadata: Metadata) -> list[Any]:
    """Return the examples of a batch that one of our readers made."""
    return [each["example"] for each in metadata]


def relabelled(instance: Instance, example: Example) -> Instance:
    """Return an instance for our own models with the labels of `example`. The text is not indexed again."""
    changed = Instance({**instance.fields, "metadata": ExampleField(example)})
    changed.fields.pop("tags", None)
    changed.indexed = instance.indexed
    return changed


def split_by_labels(instances: Sequence[Instance]) -> tuple[list[Instance], list[Instance]]:
    """Return the instances that have labels to learn from, and the others as bare text.

    This is the one place where a held-out domain's labels are taken off, before any training sees them.
    """
    labelled, unlabelled = [], []
    for instance in instances:
        example = example_of(instance)
        if example.has_training_labels:
            labelled.append(instance)
        else:
            unlabelled.append(relabelled(instance, Example(example.record.without_labels(), example.scheme)))
    return labelled, unlabelled
