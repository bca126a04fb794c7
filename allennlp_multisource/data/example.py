"""A record on its way into a model, and the tags and sources that a model knows."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Optional

import numpy as np
from allennlp.data import Vocabulary
from torch import Tensor

from allennlp_multisource.corpus.writers.writing import record_to_json
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.documents.scopes import FACE_VALUE, Scope
from allennlp_multisource.errors import InputError
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.runtime.pseudonyms import pseudonym
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

# Names that end in "labels" get neither padding nor an unknown entry from AllenNLP.
TAG_NAMESPACE = "labels"
SOURCE_NAMESPACE = "source_labels"
SCHEME_NAMESPACE = "scheme_labels"
TEXTS_NAMESPACE = "text_field_labels"
"""For a classifier of items that have several texts: the list of their names, as one entry in JSON."""
SAMPLE_NAMESPACE = "sample_labels"
"""The corpora whose generated samples a model learned from. In the vocabulary, any trainer records them."""

NO_ID = -1
"""The id of a tag that was not given, and of the source of labels that are taken as the truth."""


@dataclass(frozen=True)
class Example:
    """A record on its way into any of our models, and what a model may do with its labels.

    The head `chain` learns each of the `answers`. The other heads learn one `target`, which the reader
    `consensus` makes. All are scored against the `references`. As in a `Record`, labels are known by their
    annotator's name, and the record's own by `None`.
    """

    record: Record
    scheme: Scheme = Scheme.PLAIN
    held_out: bool = False
    """The record is from the held-out domain: its labels may be scored against, and nothing else."""
    trusted: frozenset[str] = frozenset()
    """The annotators and domains whose labels are the truth."""
    target: Optional[Record] = None
    """The record with the consensus of its sources as its own labels or, without sources, as it is."""
    words: Optional[list[str]] = None
    """A document's text as tokens, for an encoder that reads words."""
    order: Optional[list[str]] = field(default=None, kw_only=True, repr=False)
    """The user's order of the classes, if they are ratings."""
    gold: Optional["Example"] = field(default=None, kw_only=True, repr=False)
    """The example as it was read, if the reader `aggregated` has put a consensus in place of gold tags."""

    @property
    def size(self) -> int:
        """How many positions an encoder reads."""
        return len(self.words) if self.words else self.record.length

    @property
    def texts(self) -> dict[str, str]:
        """The several texts of an item to classify, by name. It is empty if there is only one."""
        document = self.record.document
        return (self.record.is_document and document and document.texts) or {}

    @property
    def own_texts(self) -> list[str]:
        """The one text of a document, or its several."""
        return list(self.texts.values()) or [self.record.text or " ".join(self.record.features or ())]

    @property
    def has_training_labels(self) -> bool:
        """Whether the record has labels that a model may learn from."""
        return self.record.is_labelled and not self.held_out

    @property
    def answers(self) -> dict[Any, Tags]:
        """The rows of tags that may be learned from: each annotator's, or else the record's own."""
        return {} if self.held_out else self.record.annotations or self.record.answers

    @property
    def sources(self) -> list[Optional[str]]:
        """For each of the `answers`, its annotator or its domain, or `None` if it is taken as the truth."""
        names = (self.record.domain if name is None else name for name in self.answers)
        return [None if name in self.trusted else name for name in names]

    @property
    def tags_meant(self) -> set[str]:
        """The tags in the `answers`, with each coarse one replaced by those that it stands for."""
        return {
            fine
            for name, tags in self.answers.items()
            for tag in filter(None, set(tags))
            for fine in self.record.scope(name).fine(tag)
        }

    @property
    def reference(self) -> Record:
        """The record to score against. Labels of its own, such as gold, come before the `target`."""
        return self.record if self.record.has_own_labels else self.target or self.record

    @property
    def references(self) -> list[Optional[str]]:
        """Whose labels in the `reference` count: its own, else the trusted annotators', else everyone's."""
        if self.reference.has_own_labels:
            return [None]
        names: list[Any] = self.record.sources
        return [name for name in names if name in self.trusted] or names

    @property
    def is_trusted(self) -> bool:
        """Whether a trusted source labelled the record."""
        return not self.trusted.isdisjoint(self.record.sources or [self.record.domain])

    @property
    def has_gold(self) -> bool:
        """Whether the `references` are the truth, and not opinions or the matches of a rule."""
        record = self.record
        is_a_consensus = self.target is not None and record.given_by is not None
        return self.is_trusted or (record.has_own_labels and not (is_a_consensus or record.scope().abstains))

    def count_matches(self, scorer: Scorer, predicted: Tags, names: Iterable[Optional[str]]) -> None:
        """Compare predicted tags with those of each named annotator, and add the counts to `scorer`.

        A predicted tag that the annotator's answer permits counts as that answer. So an entity of a type that
        they were not asked about is no error.
        """
        record = self.record
        for name in names:
            given: Any = record.tags if name is None else record.annotations[name]
            scope, found = record.scope(name), predicted
            if scope != FACE_VALUE:
                found = [
                    answer if answer and tag and scope.permitted(answer, [tag]) else tag
                    for tag, answer in zip(predicted, given, strict=True)
                ]
            scorer.add(found, given)

    def with_truth(self, tags: Sequence[Optional[str]], scope: Scope = FACE_VALUE) -> "Example":
        """Return the same text with `tags` as its only labels, which belong to no source."""
        scopes: dict[Optional[str], Scope] = {} if scope == FACE_VALUE else {None: scope}
        record = replace(self.record, tags=list(tags), annotations={}, domain=None, scopes=scopes)
        return Example(record, self.scheme)

    def with_annotations(self, annotations: dict[str, Tags]) -> "Example":
        """Return the same text with these annotators' tags as its only labels."""
        return Example(replace(self.record, tags=None, annotations=annotations, scopes={}), self.scheme)

    def with_scopes(self, change: Callable[[Scope], Scope]) -> "Example":
        """Return the example with `change` applied to every scope that is not the default."""
        if not self.record.scopes:
            return self
        scopes = {name: change(scope) for name, scope in self.record.scopes.items()}
        kept = {name: scope for name, scope in scopes.items() if scope != FACE_VALUE}
        return replace(self, record=replace(self.record, scopes=kept))

    def to_json(self) -> dict[str, Any]:
        """Called by `allennlp evaluate --predictions-output-file`, for a model that gives no `tags`."""
        return record_to_json(self.record)


@dataclass(frozen=True)
class LabelSpace:
    """The tags and the sources that a model knows, each in the order of its ids."""

    scheme: Scheme
    tags: list[str]
    sources: list[str]

    @classmethod
    def of(cls, vocab: Vocabulary) -> "LabelSpace":
        """Read them from a vocabulary. Raises `InputError` if that has no tags."""
        schemes, tags, sources = (
            names_in(vocab, namespace) for namespace in (SCHEME_NAMESPACE, TAG_NAMESPACE, SOURCE_NAMESPACE)
        )
        if not tags:
            raise InputError(
                "The training data has no labels. `allennlp-multisource check` shows its reading."
            )
        if schemes:
            return cls(Scheme(schemes[0]), tags, sources)
        scheme = scheme_of_stock_tags(tags)  # one of AllenNLP's readers made the vocabulary
        return cls(scheme, scheme.complete(tags), sources)

    @cached_property
    def tag_ids(self) -> dict[Any, int]:
        return {tag: index for index, tag in enumerate(self.tags)}

    @cached_property
    def _source_ids(self) -> dict[Optional[str], int]:
        return {source: index for index, source in enumerate(self.sources)}

    def source_id(self, name: Optional[str]) -> int:
        """Return a source's id, or `NO_ID`. An archive knows an e-mail address by its pseudonym."""
        ids = self._source_ids
        return ids[name] if name in ids else ids.get(name and pseudonym(name), NO_ID)

    def tag_names(self, path: Tensor) -> list[list[Any]]:
        """Return each sentence's tags, given their ids of shape (batch, length) with -1 at padding."""
        ids = path.cpu().numpy()
        rows = np.array(self.tags, object)[ids].tolist()
        return [row[:size] for row, size in zip(rows, (ids >= 0).sum(1).tolist(), strict=True)]


def scheme_of_stock_tags(tags: Collection[str]) -> Scheme:
    """Return the scheme of the tags of one of AllenNLP's readers. All its ways to mark entities are BIO."""
    if all(tag == OUTSIDE or re.match("[BIESLUM]-", tag) for tag in tags):
        return Scheme.BIO
    return Scheme.of(tags)


def stock_example(words: list[str], tags: Optional[list[Any]], scheme: Scheme) -> Example:
    """Return a sentence from one of AllenNLP's readers, with its entities in BIO however they were marked."""
    if tags is not None and scheme is Scheme.BIO:
        as_bioes = [{"U": "S", "L": "E"}.get(tag[0], tag[0]) + tag[1:] for tag in tags]
        tags = scheme.tags(scheme.spans(as_bioes), len(tags))
    return Example(Record(words, tags, origin=f"the sentence {' '.join(words[:8])!r}"), scheme)


def names_in(vocab: Vocabulary, namespace: str) -> list[str]:
    """Return a namespace's entries in the order of their ids, or none if the vocabulary lacks it."""
    # Looking a namespace up would create it, and AllenNLP cannot save an empty one.
    if namespace not in vocab.get_namespaces():
        return []
    return list(vocab.get_index_to_token_vocabulary(namespace).values())
