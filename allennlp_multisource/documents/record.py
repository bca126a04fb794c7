"""One row of a corpus, with its tokens and every source's labels."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import attrgetter
from typing import Any, Optional, Union

from allennlp_multisource.documents.model import DetailsBySpan, Document, Evidence, Tags
from allennlp_multisource.documents.scopes import FACE_VALUE, Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.runtime.schemes import Scheme

_OF_DOCUMENT = ("tokens", "text", "offsets", "features", "id", "domain", "origin")
_evidence_of = attrgetter(*Evidence._fields)
Answer = Union[Tags, SpanSet]
"""One source's labels of one record, in either form."""
Row = tuple[Document, list[tuple[Optional[str], Scope, Answer]]]
"""One record on its way into `Labels`: its document without labels, and each source's scope and answer."""
TUNING_GOLD = "(gold)"
"""The source that holds the labels of `--tune`. It is trusted without being named."""


@dataclass
class Record:
    """One row of a corpus: a sentence to tag, or a document to classify.

    It is a view, which `Labels` makes when asked, for people, writers and models that take a record at a
    time. A document to classify has no `tokens`, and its class is shown as a row of one tag.

    The labels are in `tags` and `annotations` if rows of tags can show all of the corpus's. If any spans
    overlap, or any answer has several classes, they are in `spans` and `span_annotations` instead.
    `answers`, `sources` and `span_set` serve both.
    """

    tokens: Optional[list[str]] = None
    tags: Optional[Tags] = None
    """Labels that name no source: a corpus's only labelling, gold labels, or a consensus."""
    annotations: dict[str, Tags] = field(default_factory=dict)
    """Labels by source. A source that did not see the record is absent."""
    domain: Optional[str] = None
    id: Optional[str] = None
    text: Optional[str] = None
    offsets: Optional[list[tuple[int, int]]] = None
    """Each token's code points in `text`, end exclusive."""
    features: Optional[dict[str, float]] = None
    origin: str = field(default="", compare=False)
    """`file:line`, for messages."""
    scopes: dict[Optional[str], Scope] = field(default_factory=dict)
    """How to understand a source's labels, and under `None` the record's own, if not at face value."""
    confidences: Optional[list[float]] = None
    """The chance that each of the record's own spans is right, in the order of `span_set`."""
    document: Optional[Document] = field(default=None, compare=False, repr=False)
    """What the record was made from, without the labels."""
    spans: Optional[SpanSet] = None
    """In place of `tags`."""
    span_annotations: dict[str, SpanSet] = field(default_factory=dict)
    """In place of `annotations`."""
    given_by: Optional[list[list[str]]] = None
    """For each span of a consensus, in the same order, the sources that gave it. None did if it is empty."""
    probabilities: Optional[dict[str, float]] = None
    """For a classified document of a consensus or a model, the chance of every class."""
    score: Optional[float] = None
    """For a consensus of ratings, the estimate before it was rounded to the nearest rating of the scale."""
    details: DetailsBySpan = field(default_factory=dict, compare=False, repr=False)
    """The attributes and the relations of those spans that have any."""

    @classmethod
    def of(cls, document: Document) -> "Record":
        """Return a document's text, id and place as a record without labels."""
        record = _bare(document, document)
        record.confidences, record.given_by, record.probabilities, record.score, record.details = (
            document.evidence
        )
        return record

    @property
    def whole(self) -> Optional[Document]:
        """The text that this sentence was split from, if it was."""
        return self.document.whole if self.document else None

    def as_document(self) -> Document:
        """Return the record's document without labels, and with any changes made to the record since."""
        return replace(
            self.document or Document(),
            **{name: getattr(self, name) for name in _OF_DOCUMENT},
            task=self.task,
            annotations={},
            reference=None,
            evidence=Evidence(*_evidence_of(self)),
        )

    def as_row(self) -> Row:
        """Return the record's document and each source's answer, as `Labels.of_rows` takes them."""
        return self.as_document(), [(name, self.scope(name), given) for name, given in self.answers.items()]

    @property
    def answers(self) -> dict[Optional[str], Any]:
        """Each source's tags or `SpanSet`, by name. The record's own labels come first, as `None`."""
        answers: dict[Any, Any] = {None: self.spans or self.tags} if self.has_own_labels else {}
        return answers | self.annotations | self.span_annotations

    def scope(self, annotator: Optional[str] = None) -> Scope:
        """Return what a source's silence and coarse labels mean, or by default those of its own labels."""
        return self.scopes.get(annotator, FACE_VALUE)

    @property
    def is_document(self) -> bool:
        """Whether it is a whole text to classify, and not a sentence whose tokens get labels."""
        return self.tokens is None

    @property
    def task(self) -> Task:
        """The form in which this record shows its labels."""
        return Task.of(self.is_document, self.has_span_sets)

    @property
    def length(self) -> int:
        """The number of tags in one labelling."""
        return 1 if self.tokens is None else len(self.tokens)

    @property
    def sources(self) -> list[str]:
        """The sources that labelled this record."""
        return [*self.annotations, *self.span_annotations]

    @property
    def labellers(self) -> list[Optional[str]]:
        """The sources, after `None` if the record has labels of its own."""
        return list(self.answers)

    @property
    def has_own_labels(self) -> bool:
        """Whether it has labels that name no source."""
        return self.tags is not None or self.spans is not None

    @property
    def is_labelled(self) -> bool:
        """Whether it has any labels, of its own or from a source."""
        return bool(self.answers)

    @property
    def has_span_sets(self) -> bool:
        """Whether its labels are in `spans` and `span_annotations`, and not in rows of tags."""
        return self.spans is not None or bool(self.span_annotations)

    @property
    def has_overlaps(self) -> bool:
        """Whether any one source gave spans that overlap, or several classes."""
        return self.has_span_sets and any(each.has_overlaps for each in self.answers.values())

    @property
    def references(self) -> list[Tags]:
        """What a row of predicted tags is scored against: the record's own, or else each annotator's."""
        return list(self.annotations.values()) if self.tags is None else [self.tags]

    def span_set(self, scheme: Scheme, source: Optional[str] = None) -> Optional[SpanSet]:
        """Return a source's labels, or the record's own, as a set of spans whichever form they have.

        It is `None` if that source did not label the record.
        """
        given = self.answers.get(source)
        return given if given is None or isinstance(given, SpanSet) else SpanSet.of_tags(given, scheme)

    def set_labels(self, source: Optional[str], given: Any) -> None:
        """Store a source's `Answer`, or with `None` the record's own."""
        is_set = isinstance(given, SpanSet)
        if source is None:
            self.spans, self.tags = (given, None) if is_set else (None, given)
        else:
            (self.span_annotations if is_set else self.annotations)[source] = given

    def with_answers(self, answers: Mapping[Optional[str], Answer]) -> "Record":
        """Return a copy with these labels, by source, in place of all that the record has."""
        record = replace(self, tags=None, annotations={}, spans=None, span_annotations={})
        for source, given in answers.items():
            record.set_labels(source, given)
        return record

    def with_span_sets(self, scheme: Scheme) -> "Record":
        """Return the record with its labels in `spans` and `span_annotations`."""
        if self.has_span_sets:
            return self
        return self.with_answers({name: SpanSet.of_tags(tags, scheme) for name, tags in self.answers.items()})

    def with_tags(self, scheme: Scheme) -> "Record":
        """Return the record with its labels in `tags` and `annotations`.

        Raises `ValueError` if any source's spans overlap.
        """
        if not self.has_span_sets:
            return self
        return self.with_answers(
            {name: each.tags(scheme, self.length) for name, each in self.answers.items()}
        )

    def labelled_by(self, source: Optional[str]) -> "Record":
        """Return a copy with one source's labels as its own, and no others. `None` keeps its own."""
        if source is None:
            return self.without_sources(self.sources)
        record = replace(self.without_labels(), details=self.details_of(source, None))
        record.set_labels(None, self.answers.get(source))
        if source in self.scopes:
            record.scopes[None] = self.scopes[source]
        return record

    def details_of(self, source: Optional[str], name: Optional[str]) -> DetailsBySpan:
        """Return the `details` of one source's spans, as if the source were called `name`."""
        return {(name, *key[1:]): each for key, each in self.details.items() if key[0] == source}

    def without_sources(self, names: Collection[str]) -> "Record":
        """Return a copy without the labels of these sources."""
        return self.with_answers({name: each for name, each in self.answers.items() if name not in names})

    def without_labels(self) -> "Record":
        """Return a copy with the same text, tokens and id, and with no labels, scopes or evidence."""
        return _bare(self, self.document)


def _bare(item: Union[Record, Document], document: Optional[Document]) -> Record:
    """Return a record with the text, id and place of `item`, and no labels."""
    return Record(
        tokens=item.tokens,
        text=item.text,
        offsets=item.offsets,
        features=item.features,
        id=item.id,
        domain=item.domain,
        origin=item.origin,
        document=document,
    )


def task_of(records: Iterable[Record]) -> Task:
    """Return the task of a corpus's records, which its first labelled record shows."""
    record = Record([])
    for record in records:
        if record.is_labelled:
            break
    return record.task


def scheme_of(records: Sequence[Record]) -> Scheme:
    """Return the scheme of records that come without their corpus."""
    if any(record.is_document for record in records):
        return Scheme.PLAIN
    rows = (row for record in records for row in (record.tags or (), *record.annotations.values()))
    return Scheme.of(filter(None, chain.from_iterable(rows)))
