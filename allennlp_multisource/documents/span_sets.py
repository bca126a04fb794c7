"""One source's labels of a record, where a row of tags cannot hold them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Optional

from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme, TokenSpan


@dataclass(frozen=True, slots=True)
class SpanSet:
    """Spans of tokens that may nest, cross or have the same edges.

    A document to classify has one position, and each of its classes is a span over it. So whatever counts,
    compares or scores spans serves several classes too.

    >>> SpanSet.of_classes(["price", "delivery"]).classes
    ['delivery', 'price']
    >>> SpanSet.of([TokenSpan(0, 3, "ORG"), TokenSpan(0, 1, "LOC")]).flattened().tags(Scheme.BIO, 4)
    ['B-ORG', 'I-ORG', 'I-ORG', 'O']
    """

    spans: tuple[TokenSpan, ...] = ()
    """Sorted, and none twice."""
    unknown: frozenset[int] = frozenset()
    """The tokens about which the source says nothing."""

    @classmethod
    def of(cls, spans: Iterable[TokenSpan], unknown: Iterable[int] = ()) -> "SpanSet":
        """Return the set of some spans, which may come in any order and repeat each other."""
        return cls(tuple(sorted(set(spans))), frozenset(unknown))

    @classmethod
    def of_classes(cls, classes: Iterable[str]) -> "SpanSet":
        """Return a document's classes, each as a span over its one position."""
        return cls.of(TokenSpan(0, 1, name) for name in classes)

    @classmethod
    def of_tags(cls, tags: Sequence[Optional[str]], scheme: Scheme) -> "SpanSet":
        """Return the spans that a row of tags spells. Its `None`s are the unknown tokens."""
        unknown = [index for index, tag in enumerate(tags) if tag is None] if None in tags else ()
        return cls(tuple(scheme.spans(tags)), frozenset(unknown))

    @property
    def classes(self) -> list[str]:
        """A document's classes, sorted."""
        return [span.label for span in self.spans]

    @property
    def has_overlaps(self) -> bool:
        """Whether two spans share a token, so that no row of tags can hold them."""
        return len(self.spans) > 1 and any(one.end > other.start for one, other in pairwise(self.spans))

    def saw(self, span: TokenSpan) -> bool:
        """Whether the source saw all of a span's tokens, and so could have marked it."""
        return not self.unknown or self.unknown.isdisjoint(range(span.start, span.end))

    def only(self, labels: Collection[str]) -> "SpanSet":
        """Return the set with only the spans of these types or classes."""
        return SpanSet(tuple(span for span in self.spans if span.label in labels), self.unknown)

    def renamed(self, names: Mapping[str, str]) -> "SpanSet":
        """Return the set with new names for some labels.

        The name `O` drops a span. The name `?` drops it too, and makes its tokens unknown.
        """
        spans = [span._replace(label=names.get(span.label, span.label)) for span in self.spans]
        changed = {name for name in names.values() if name in (OUTSIDE, "?")}
        kept = [span for span in spans if span.label not in changed]
        doubted = {token for start, end, label in spans if label == "?" for token in range(start, end)}
        doubted.difference_update(*(range(span.start, span.end) for span in kept))  # those still stand
        return SpanSet.of(kept, self.unknown | doubted)

    def flattened(self, keep: str = "longest") -> "SpanSet":
        """Return the set without overlaps. The `"longest"` or `"shortest"` span wins, and then the first."""
        sign = 1 if keep == "shortest" else -1
        ranked = sorted(self.spans, key=lambda span: (sign * (span.end - span.start), span.start))
        return SpanSet.of(without_overlaps(ranked), self.unknown)

    def tags(self, scheme: Scheme, length: int) -> list[Optional[str]]:
        """Return the row of tags for a record of `length` tokens. Raises `ValueError` if spans overlap.

        A token without a plain tag is unknown, since there is no `O` among those.
        """
        if self.has_overlaps:
            raise ValueError("overlapping spans do not fit in one row of tags")
        tags: list[Optional[str]] = list(scheme.tags(self.spans, length))
        unknown = frozenset(range(length)) if scheme is Scheme.PLAIN else self.unknown
        if unknown:
            for index in unknown.difference(*(range(span.start, span.end) for span in self.spans)):
                tags[index] = None
        return tags


def without_overlaps(ranked: Iterable[TokenSpan]) -> list[TokenSpan]:
    """Take spans in the order given, and pass over each that shares a token with one already taken."""
    taken: set[int] = set()
    kept = []
    for span in ranked:
        if taken.isdisjoint(range(span.start, span.end)):
            taken.update(range(span.start, span.end))
            kept.append(span)
    return kept
