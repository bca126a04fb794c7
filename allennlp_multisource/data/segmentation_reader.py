"""The dataset reader for word segmentation."""

from dataclasses import replace
from typing import Any, ClassVar, Optional

from allennlp.data import DatasetReader, Instance, TokenIndexer
from overrides import overrides

from allennlp_multisource.data.character_indexers import CharacterNgramIndexer
from allennlp_multisource.data.example import Example
from allennlp_multisource.data.fields import ExampleField, SentenceField, TagsField
from allennlp_multisource.data.indexers import Counts
from allennlp_multisource.data.paths import DataPath
from allennlp_multisource.data.readers import MultiSourceReader
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.characters import fold
from allennlp_multisource.runtime.indexing import storable
from allennlp_multisource.runtime.schemes import Scheme

TARGET_NAMESPACE = "target_labels"
"""Holds the target domain's name, so that a config gives it once."""
WORD_NAMESPACE = "segmented_words"
"""The training words that the model may remember, by which scoring tells new words from known ones."""


def folded_text(example: Example) -> str:
    """Return a sentence's characters as a segmenter reads them, folded in width and case."""
    return fold("".join(example.record.tokens or []))


def labelled_words(example: Example) -> list[str]:
    """Return the folded words that a model may learn from a sentence."""
    text = folded_text(example)
    return [text[start:end] for tags in example.answers.values() for start, end, _ in Scheme.BIES.spans(tags)]


class _SegmentedField(ExampleField):
    """A sentence's `metadata`, which also puts its words and the target's name into the vocabulary."""

    def __init__(self, example: Example, target_domain: str) -> None:
        super().__init__(example)
        self.target_domain = target_domain

    @overrides(check_signature=False)
    def count_vocab_items(self, counter: Counts) -> None:
        super().count_vocab_items(counter)
        counter[TARGET_NAMESPACE][self.target_domain] += 1
        for word in labelled_words(self.example):
            counter[WORD_NAMESPACE][storable(word)] += 1


def _character_tags(tag: Optional[str], size: int) -> Tags:
    """Return the tags of the `size` characters of a token that has `tag`."""
    if tag is None or size < 2:
        return [tag] * size
    return ["B" if tag in "BS" else "I", *"I" * (size - 2), "E" if tag in "ES" else "I"]


def _in_characters(record: Record) -> Record:
    """Return the record with one character a token. Some column files keep a number or a Latin word whole."""
    tokens = record.tokens or []
    if all(len(token) == 1 for token in tokens):
        return record
    pairs = zip(record.tags or [], tokens, strict=False)
    tags = [each for tag, token in pairs for each in _character_tags(tag, len(token))]
    return replace(record, tokens=list("".join(tokens)), tags=tags or None, offsets=None)


@DatasetReader.register("bies_cws")
class SegmentationReader(MultiSourceReader):
    """Reads segmented text as characters with BIES tags.

    The files of a folder or a list are domains, named after them. Indexers see characters folded in
    width and case.

    # Parameters

    target_domain : the domain to segment for, and that of a file that names none
    """

    default_options: ClassVar[dict[str, Any]] = {"scheme": "BIES"}

    def __init__(
        self,
        token_indexers: Optional[dict[str, TokenIndexer]] = None,
        target_domain: str = "target",
        **options: Any,
    ) -> None:
        super().__init__(token_indexers or {"tokens": CharacterNgramIndexer()}, **options)
        self.target_domain = target_domain

    @overrides
    def read_part(self, part: DataPath) -> list[Example]:
        """Read one part of a data path as characters. Several files are read as a domain each."""
        if part.tune or part.options.get("trusted") or self.options.trusted:
            raise InputError(
                f"{part.path}: a segmenter has no trusted sources. Leave out `trusted` and `tune`."
            )
        several = isinstance(part.path, (list, dict)) or locate(part.path).is_dir()
        if several and not self.options.files_are:
            part.options.setdefault("files_are", "domains")
        return list(map(self._checked, super().read_part(part)))

    def _checked(self, example: Example) -> Example:
        """Return the example in characters and with a domain, or refuse it unless it is segmented text."""
        record = example.record
        if record.annotations:
            raise InputError(
                f"{record.origin}: this sentence has labels by annotator, and a segmenter learns from one "
                "labelling. Merge them first with `allennlp-multisource aggregate`."
            )
        if record.is_document or (record.is_labelled and example.scheme is not Scheme.BIES):
            raise InputError(
                f"{record.origin}: this is not segmented text. Give words with spaces between them, "
                "or a character and one of B, I (or M), E and S on each line."
            )
        record = replace(_in_characters(record), domain=record.domain or self.target_domain)
        return replace(example, record=record)

    @overrides
    def example_to_instance(self, example: Example) -> Instance:
        example = replace(example, record=_in_characters(example.record))
        return Instance(
            {
                "tokens": SentenceField(
                    folded_text(example), self.token_indexers, example.has_training_labels
                ),
                "tags": TagsField(example),
                "metadata": _SegmentedField(example, self.target_domain),
            }
        )
