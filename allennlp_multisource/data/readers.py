"""The dataset readers for tagging and classification."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Optional

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Instance, TokenIndexer
from overrides import overrides

from allennlp_multisource.aggregators import make_aggregator
from allennlp_multisource.corpus.options import FOR_ROWS_OF_TAGS
from allennlp_multisource.data.consensus import with_consensus
from allennlp_multisource.data.example import Example
from allennlp_multisource.data.fields import ExampleField, FeaturesField, SentenceField, TagsField
from allennlp_multisource.data.indexers import WordIndexer
from allennlp_multisource.data.paths import DataPath, with_options, without_params
from allennlp_multisource.datasets.locate import sample_notice
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError

logger = logging.getLogger(__name__)


@DatasetReader.register("multisource")
class MultiSourceReader(DatasetReader):
    """Reads any supported format.

    It takes a path, or an object with `path` and reading options, and gives one instance for each record with
    the labels of all its sources. Every other keyword is a reading option, such as `format`, `language` or
    `abstains`. `overlaps` is `longest` and `inside_token` is `expand` unless they are given.

    # Parameters

    token_indexers : how words become numbers
    held_out_domain : its labels are scored against and never learned from
    notice_scopes : believe the scopes that were detected, not only those declared
    """

    default_options: ClassVar[dict[str, Any]] = {}
    takes_span_sets = False

    def __init__(
        self,
        token_indexers: Optional[dict[str, TokenIndexer]] = None,
        held_out_domain: Optional[str] = None,
        max_instances: Optional[int] = None,
        serialization_dir: Optional[str] = None,
        notice_scopes: bool = False,
        **options: Any,
    ) -> None:
        # Every process reads everything: votes need all the text, and the loader shares out the batches.
        super().__init__(max_instances, manual_distributed_sharding=True, serialization_dir=serialization_dir)
        self._distributed_info = None
        for inherited in ("manual_distributed_sharding", "manual_multiprocess_sharding"):
            options.pop(inherited, None)
        self.token_indexers = token_indexers or {"tokens": WordIndexer()}
        self.held_out_domain = held_out_domain
        self.notice_scopes = notice_scopes
        self.options = with_options(FOR_ROWS_OF_TAGS, self.default_options | without_params(options))
        self.sampled_corpora: set[str] = set()

    def read_part(self, part: DataPath) -> list[Example]:
        """Return the examples of one part of a data path, and warn once if it is a generated sample."""
        if sampled := part.sampled_corpora() - self.sampled_corpora:
            self.sampled_corpora |= sampled
            logger.warning(sample_notice(sampled))
        return part.read(self.options, self.held_out_domain)

    def read_examples(self, data_path: Any) -> list[Example]:
        """Return an example for each record at a data path, in any of the forms that `DataPath` takes.

        Raises `InputError` if the labels are of several kinds, or of one that this reader does not take.
        """
        examples = [example for part in DataPath.parse(data_path) for example in self.read_part(part)]
        first_of_kind: dict[tuple[str, bool], str] = {}
        for example in examples:
            record = example.record
            if record.has_span_sets and not self.takes_span_sets:
                raise InputError(
                    f"{record.origin}: this model takes one tag a token, or one class. "
                    "Run `init` on this data."
                )
            if example.has_training_labels:
                first_of_kind.setdefault((example.scheme.value, record.is_document), record.origin)
        if len(first_of_kind) > 1:
            kinds = " and ".join(f"{origin} ({scheme})" for (scheme, _), origin in first_of_kind.items())
            raise InputError(f"{kinds} hold different kinds of label. One model learns one kind.")
        if self.notice_scopes:
            return examples
        return [example.with_scopes(lambda scope: scope.declared) for example in examples]

    @overrides(check_signature=False)
    def _read(self, file_path: Any) -> Iterator[Instance]:
        return map(self.example_to_instance, self.read_examples(file_path))

    def example_to_instance(self, example: Example) -> Instance:
        """Return an instance: `tags`, `metadata`, and a sentence's `tokens` or a document's `features`."""
        record = example.record
        fields = {"tags": TagsField(example), "metadata": ExampleField(example)}
        if record.tokens is None:
            return Instance({"features": FeaturesField(example), **fields})
        tokens = SentenceField(record.tokens, self.token_indexers, example.has_training_labels)
        return Instance({"tokens": tokens, **fields})

    @overrides(check_signature=False)
    def text_to_instance(self, tokens: list[str]) -> Instance:
        """Return an instance without labels for a sentence's tokens."""
        return self.example_to_instance(Example(Record(tokens=[str(token) for token in tokens])))


@DatasetReader.register("multi_annotator_conll")
class MultiAnnotatorConllReader(MultiSourceReader):
    """Reads CoNLL, with one label a token or one for each annotator."""

    default_options: ClassVar[dict[str, Any]] = {"format": "conll"}


@DatasetReader.register("aggregated")
class AggregatedReader(MultiSourceReader):
    """Replaces the annotators' labels by their consensus.

    With one labelling a sentence, it feeds AllenNLP's own taggers too. They are scored against the consensus
    of a dev set's annotators, unless it has gold tags. Our own models need a `validation_dataset_reader`.

    # Parameters

    method : the aggregator
    method_options : its options
    """

    def __init__(
        self, method: str = "mvt", method_options: Optional[dict[str, Any]] = None, **options: Any
    ) -> None:
        super().__init__(**options)
        self.aggregator = make_aggregator(method, **without_params(method_options or {}))

    @overrides
    def read_examples(self, data_path: Any) -> list[Example]:
        given = super().read_examples(data_path)
        return [
            replace(agreed, gold=example) if example.record.has_own_labels else agreed
            for example, agreed in zip(given, with_consensus(given, self.aggregator), strict=True)
        ]


def check_dev_reader(reader: Optional[DatasetReader]) -> None:
    """Refuse the reader `aggregated` for the dev set of one of our models.

    They tell gold labels from annotators' as they score, and that reader would hide which is which.
    """
    if isinstance(reader, AggregatedReader):
        raise ConfigurationError(
            "The 'aggregated' reader would rewrite the dev labels too. Add a validation_dataset_reader "
            "of type 'multisource' with the same token_indexers."
        )
