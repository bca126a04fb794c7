"""A text with each source's labels, stored as they were given. Every format is read into this."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple, Optional

from allennlp_multisource.documents.scopes import FACE_VALUE, Scope
from allennlp_multisource.documents.task import Task
from allennlp_multisource.runtime.tokenizing import Offsets

Tags = list[Optional[str]]
"""One tag a token. `None` is "unknown", which is not `O`."""
UNSEEN = "?"
"""In a file, the label of a stretch of text about which a source says nothing."""
WORD = "WORD"
"""The label of a segmented word, since a character span needs one."""
RELATED = "RELATED"
"""The label of a relation that was given none."""
NEXT_PIECE = "NEXT_PIECE"
"""A span in pieces is a span for each piece, and a relation with this label from each to the next."""
TEXT_SEPARATOR = "\n\n"
"""Between the several texts of one item."""


class Relation(NamedTuple):
    """An arrow from the span that holds it, its head, to another span of the same source, its tail."""

    label: str
    tail: "Details"
    confidence: Optional[float] = None
    sources: Optional[Sequence[str]] = None
    """For a relation of a consensus, the sources that gave it."""


@dataclass(eq=False, slots=True)
class Details:
    """What a source says about a span, beyond its edges and its label.

    It is also the span's identity. A span that is moved, trimmed or renamed with `dataclasses.replace` keeps
    this object, so the relations from it and to it follow, even into another sentence.
    """

    attributes: dict[str, Any] = field(default_factory=dict)
    """Such as `{"negated": True}`."""
    relations: list[Relation] = field(default_factory=list, repr=False)
    place: Optional[tuple[int, int, str]] = None
    """Once the span lies on tokens: its start and end in the whole text, and its label."""


@dataclass(slots=True, order=True, unsafe_hash=True)
class Span:
    """Code points `start` to `end` of a document's text, end exclusive.

    Change one only with `dataclasses.replace`. It is not frozen, since those take four times as long to make.
    """

    start: int
    end: int
    label: str
    origin: str = field(default="", compare=False, repr=False)
    """`file:line`, for messages."""
    quote: Optional[str] = field(default=None, compare=False, repr=False)
    """The marked text, if the file repeats it. Reading checks the offsets against it."""
    confidence: Optional[float] = field(default=None, compare=False)
    sources: Optional[Sequence[str]] = field(default=None, compare=False)
    """For a span of a consensus, the sources that gave it. Empty if it was inferred."""
    details: Optional[Details] = field(default=None, compare=False, repr=False)


@dataclass(slots=True)
class Annotation:
    """One source's work on one document. The document's `task` says which field holds it."""

    spans: tuple[Span, ...] = ()
    """They may nest, cross or have the same edges."""
    unseen: tuple[range, ...] = ()
    """The code points about which `spans` says nothing."""
    classes: frozenset[str] = frozenset()
    tags: Optional[Tags] = None
    """A tag for each of the document's tokens, if the file gave a row of tags."""
    scope: Scope = FACE_VALUE
    """What the labels mean. A source that was asked about only some classes `knows` only those."""
    confidences: Optional[list[float]] = None
    """From a consensus or a model: one for each span of `tags`, or for each class in sorted order."""
    given_by: Optional[list[list[str]]] = None
    """From a consensus: the sources of each, in the same order."""
    probabilities: Optional[dict[str, float]] = None
    """From a consensus or a model: the chance of every class."""
    score: Optional[float] = None
    """From a consensus of ratings: the estimate before it was rounded."""

    @classmethod
    def of_spans(cls, spans: Iterable[Span]) -> "Annotation":
        """Return the annotation with spans as a file lists them, where `?` labels an unseen stretch."""
        given = list(spans)
        return cls(
            spans=tuple(span for span in given if span.label != UNSEEN),
            unseen=tuple(range(span.start, span.end) for span in given if span.label == UNSEEN),
        )

    def listed_spans(self) -> list[Span]:
        """Return the spans as a file lists them: in order, with one labelled `?` for each unseen stretch."""
        return sorted([*self.spans, *(Span(each.start, each.stop, UNSEEN) for each in self.unseen)])

    @property
    def has_overlaps(self) -> bool:
        """Whether two different spans share a character."""
        spans = sorted({(span.start, span.end, span.label) for span in self.spans})
        return any(end > start for (_, end, _), (start, _, _) in pairwise(spans))


DetailsBySpan = Mapping[tuple[Optional[str], int, int, str], Details]
"""A record's `Details`, by the source, the first token, the end and the label of the span that has them."""


class Evidence(NamedTuple):
    """What is known of a record's labels, beyond what `Labels` has columns for. `Record` explains each."""

    confidences: Optional[list[float]] = None
    given_by: Optional[list[list[str]]] = None
    probabilities: Optional[dict[str, float]] = None
    score: Optional[float] = None
    details: DetailsBySpan = {}  # noqa: RUF012


_NO_EVIDENCE = Evidence()


@dataclass(slots=True)
class Document:
    """A text and its labels.

    `task` is the form in which the file gave the labels, and `None` for a bare text. `Task.TAGS` needs
    `tokens`, and `Task.SPANS` needs `text`. Whether spans overlap, or an answer has several classes, is
    found out later, so `Task.CLASSES` is only needed where the file's layout says so, as 0/1 columns do.
    """

    text: Optional[str] = None
    """`None` if the file gave only tokens or features."""
    task: Optional[Task] = None
    annotations: dict[str, Annotation] = field(default_factory=dict)
    """By source. A source that did not see the document is absent."""
    reference: Optional[Annotation] = None
    """Labels that name no source: a corpus's only labelling, gold labels, or a consensus."""
    tokens: Optional[list[str]] = None
    """Only if the file gave them. A document that has them is never split into sentences."""
    offsets: Optional[Offsets] = None
    """Where each of `tokens` lies in `text`, if the file said so."""
    features: Optional[dict[str, float]] = None
    id: Optional[str] = None
    domain: Optional[str] = None
    origin: str = field(default="", compare=False)
    """`file:line`, for messages."""
    whole: Optional["Document"] = field(default=None, compare=False, repr=False)
    """For a sentence, the text that it was split from. Its id ends in `@` and its offset there."""
    after: Optional[str] = field(default=None, compare=False, repr=False)
    """For a sentence, the white space after it, unless that is one space before the next sentence."""
    evidence: Evidence = field(default=_NO_EVIDENCE, compare=False, repr=False)
    """About its labels, once those have moved to `Labels`."""
    part_of: Optional[str] = field(default=None, compare=False, repr=False)
    """For a sentence, `file:line` of the `-DOCSTART-` or `# newdoc` that begins its document."""
    texts: Optional[dict[str, str]] = None
    """An item's several texts by name, such as a premise and a hypothesis. `text` then joins them."""
    fields: Optional[Mapping[str, Any]] = field(default=None, compare=False, repr=False)
    """The item's other columns or keys, under the user's names and with their types. No model sees them."""

    @property
    def is_labelled(self) -> bool:
        """Whether it has any labels, of its own or from a source."""
        return bool(self.reference or self.annotations)

    @property
    def classifies(self) -> bool:
        """Whether its labels are classes of the whole text."""
        return self.task is not None and self.task.classifies

    def labellings(self) -> Iterator[tuple[Optional[str], Annotation]]:
        """Yield each source's name with its annotation. The reference comes first, with `None` for a name."""
        if self.reference:
            yield None, self.reference
        yield from self.annotations.items()

    def labels_of(self, source: Optional[str]) -> Optional[Annotation]:
        """Return a source's annotation if it has one, or for `None` the reference."""
        return self.reference if source is None else self.annotations.get(source)

    def set_labels(self, source: Optional[str], annotation: Annotation) -> None:
        """Store a source's annotation, or with `None` the reference."""
        if source is None:
            self.reference = annotation
        else:
            self.annotations[source] = annotation

    def remove_labels(self, source: Optional[str]) -> None:
        """Forget a source's annotation, or with `None` the reference."""
        if source is None:
            self.reference = None
        else:
            del self.annotations[source]

    def credit(self, source: str) -> None:
        """Make the labels that name no source this source's, unless it has labels here already."""
        if self.reference is not None and source not in self.annotations:
            self.annotations[source], self.reference = self.reference, None

    def adopt(self, other: "Document") -> None:
        """Take from another copy of this item whatever this one lacks, apart from labels."""
        self.id = self.id or other.id
        self.domain = self.domain or other.domain
        self.texts = self.texts or other.texts
        if other.fields:
            self.fields = {**other.fields, **(self.fields or {})}

    def without_labels(self) -> "Document":
        """Return a copy with the same text, id and fields, and no labels or evidence for them."""
        return replace(self, annotations={}, reference=None, evidence=_NO_EVIDENCE)
