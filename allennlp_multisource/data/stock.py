"""AllenNLP's own readers of tagged sentences, such as `conll2003` and `sequence_tagging`, as one source.

Their instances have `tokens` and `tags`. The tags may mark entities as IOB1, BIO, BIOUL or BIOES, and become
BIO here, which is the one form that our models learn and predict.
"""

from collections.abc import Sequence
from typing import Optional

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Instance, Token
from allennlp.data.fields import TextField

from allennlp_multisource.data.example import Example, scheme_of_stock_tags, stock_example
from allennlp_multisource.data.fields import ExampleField, example_of
from allennlp_multisource.data.readers import MultiSourceReader


def _are_ours(instances: Sequence[Instance]) -> bool:
    """Whether one of our readers made the instances."""
    return not instances or isinstance(instances[0].fields.get("metadata"), ExampleField)


def _text_of(instance: Instance) -> TextField:
    """Return the field `tokens` of an instance of AllenNLP's, or raise an error that names its fields."""
    text = instance.fields.get("tokens")
    if not isinstance(text, TextField):
        raise ConfigurationError(
            f"The dataset reader gives the fields {sorted(instance.fields)}, and this plugin needs `tokens` "
            "and `tags`. The reader 'multisource' takes most formats."
        )
    return text


def _tags_of(instance: Instance) -> Optional[list[str]]:
    return instance.fields["tags"].labels if "tags" in instance.fields else None


def as_our_reader(reader: DatasetReader) -> MultiSourceReader:
    """Return our own reader as it is, and for another one of ours with the same token indexers."""
    if isinstance(reader, MultiSourceReader):
        return reader
    instance = reader.text_to_instance([Token("word")])
    reader.apply_token_indexers(instance)
    return MultiSourceReader(_text_of(instance).token_indexers)


def as_our_instances(instances: Sequence[Instance]) -> list[Instance]:
    """Return our own instances as they are, and others as our readers would have made them.

    Other instances need their token indexers. Those that are made from them are not indexed yet.
    """
    if _are_ours(instances):
        return list(instances)
    reader = MultiSourceReader(_text_of(instances[0]).token_indexers)
    return list(map(reader.example_to_instance, examples_from(instances)))


def examples_from(instances: Sequence[Instance]) -> list[Example]:
    """Return the examples of any reader's instances. For AllenNLP's, they are made of the words and tags."""
    if _are_ours(instances):
        return list(map(example_of, instances))
    scheme = scheme_of_stock_tags({tag for each in instances for tag in _tags_of(each) or ()})
    return [
        stock_example([token.text for token in _text_of(each).tokens], _tags_of(each), scheme)
        for each in instances
    ]
