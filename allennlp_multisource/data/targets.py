"""The reader for the heads that learn a consensus: each record keeps its labels, and gets a `target`."""

from collections import Counter
from dataclasses import replace
from typing import Any, ClassVar

from allennlp.data import DatasetReader, Instance
from overrides import overrides

from allennlp_multisource.data.consensus import consensus_of, is_aggregated
from allennlp_multisource.data.example import SCHEME_NAMESPACE, TAG_NAMESPACE, Example
from allennlp_multisource.data.fields import (
    BatchedField,
    ExampleField,
    FeaturesField,
    NoSingleLabelling,
    SentenceField,
)
from allennlp_multisource.data.indexers import Counts
from allennlp_multisource.data.readers import MultiSourceReader
from allennlp_multisource.data.word_pieces import pieces_in
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.runtime.classifying import words_of
from allennlp_multisource.runtime.schemes import Scheme

_VOTES_SHARE = 0.5
"""How much of a document's target is the annotators' votes.

The consensus alone hides how divided they were.
"""


class TargetField(ExampleField):
    """Counts a target's labels for the vocabulary. A span's type is stored as its opening tag, as `B-PER`."""

    @overrides(check_signature=False)
    def count_vocab_items(self, counter: Counts) -> None:
        target, scheme = self.example.target, self.example.scheme
        if target is not None:
            counter[SCHEME_NAMESPACE][scheme.value] += 1
            for span in (target.span_set(scheme) or SpanSet()).spans:
                for label in target.scope().fine(span.label):
                    counter[TAG_NAMESPACE][label if target.is_document else f"B-{label}"] += 1

    @overrides(check_signature=False)
    def batch_tensors(self, fields: list["TargetField"]) -> NoSingleLabelling:
        """Return what tells a stock model to use another reader. Our heads make their own tensors."""
        return NoSingleLabelling("The reader 'consensus' is for the model 'headed'. Use 'aggregated'.")


@DatasetReader.register("consensus")
class ConsensusReader(MultiSourceReader):
    """Reads any supported format for the model `headed`, with overlapping spans and several classes.

    Where records have sources, their consensus is learned, and any labels of their own are only scored
    against. Each data path is aggregated by itself, so a dev set never reaches the training labels.

    # Parameters

    method : the aggregator
    bag_of_words : give documents as counts of words, their pairs and their parts, and not as tokens
    """

    default_options: ClassVar[dict[str, Any]] = {"overlaps": "keep"}
    takes_span_sets = True

    def __init__(self, method: str = "auto", bag_of_words: bool = False, **options: Any) -> None:
        super().__init__(**{"notice_scopes": True, **options})
        self.method, self.bag_of_words = method, bag_of_words

    @overrides
    def read_examples(self, data_path: Any) -> list[Example]:
        """Return the examples at a data path, each with its `target` unless it has nothing to learn from."""
        examples = super().read_examples(data_path)
        sources = {name for each in filter(is_aggregated, examples) for name in each.record.sources}
        agreed = consensus_of(examples, self.method) if len(sources) > 1 else [None] * len(examples)
        for place, (example, consensus) in enumerate(zip(examples, agreed, strict=True)):
            target = example.record
            if consensus is not None and consensus.has_own_labels:
                target = _with_votes(consensus, example)
            elif len(sources) == 1 and target.sources:  # nothing to weigh, so its scope stays as it is
                target = target.labelled_by(*sources)
            if target.has_own_labels and not example.held_out:
                examples[place] = replace(example, target=target)
            elif example.record.is_labelled:  # without a target nothing is learned, whatever its sources said
                examples[place] = replace(example, held_out=True)
        return examples

    @overrides
    def example_to_instance(self, example: Example) -> Instance:
        """Return an instance with `tokens`, which for a document are made here, or else with `features`."""
        record = example.record
        text: dict[str, BatchedField]
        if record.is_document and self.bag_of_words:
            text = {"features": FeaturesField(example, spelled=True)}
        else:
            words = record.tokens or words_of(example.own_texts, pieces_in(self.token_indexers))
            example = replace(example, words=words)
            text = {"tokens": SentenceField(words, self.token_indexers, example.has_training_labels)}
        return Instance({**text, "tags": TargetField(example), "metadata": ExampleField(example)})


def _with_votes(agreed: Record, example: Example) -> Record:
    """Return a document's consensus with its probabilities mixed with the shares of its annotators' votes.

    With one annotator, or a trusted one, the consensus is as it was.
    """
    record = example.record
    annotators = [name for name in record.sources if record.scope(name).knows is None]
    if agreed.probabilities is None or len(annotators) < 2 or example.is_trusted:
        return agreed
    answers = (record.span_set(Scheme.PLAIN, name) or SpanSet() for name in annotators)
    votes = Counter(name for answer in answers for name in answer.classes)
    mixed = {
        name: (1 - _VOTES_SHARE) * chance + _VOTES_SHARE * votes[name] / len(annotators)
        for name, chance in agreed.probabilities.items()
    }
    return replace(agreed, probabilities=mixed)
