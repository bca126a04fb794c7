"""The three tag schemes that records use, and the spans they stand for."""

from collections.abc import Iterable, Sequence
from enum import Enum
from functools import lru_cache
from typing import NamedTuple, Optional

OUTSIDE = "O"


class TokenSpan(NamedTuple):
    """Tokens `start` to `end`, end exclusive. A segmented word has the empty label."""

    start: int
    end: int
    label: str

    def overlaps(self, other: "TokenSpan") -> bool:
        """Whether the two spans share a token."""
        return self.start < other.end and other.start < self.end


class Scheme(str, Enum):
    """How a row of tags stands for spans. Files may use other schemes, which reading turns into these."""

    BIO = "BIO"
    """Entities: `B-X`, `I-X` and `O`."""
    BIES = "BIES"
    """Word segmentation: bare `B`, `I`, `E` and `S`."""
    PLAIN = "plain"
    """Tags without structure, such as parts of speech or a document's class."""

    @classmethod
    def of(cls, tags: Iterable[str]) -> "Scheme":
        """Return the scheme that some tags belong to, once reading has given them their usual spelling."""
        distinct = set(tags)
        if distinct and distinct <= set("BIES"):
            return cls.BIES
        if all(tag == OUTSIDE or tag[:2] in ("B-", "I-") for tag in distinct):
            return cls.BIO
        return cls.PLAIN

    def spans(self, tags: Sequence[Optional[str]]) -> list[TokenSpan]:
        """Read spans as conlleval does, well-formed or not. An unknown tag ends a span.

        Each plain tag is a span of its own.
        """
        if self is Scheme.PLAIN:
            return [TokenSpan(index, index + 1, tag) for index, tag in enumerate(tags) if tag is not None]
        spans = []
        start, label = -1, ""
        for index, tag in enumerate(tags):
            if start < 0 and tag == OUTSIDE:  # by far the commonest case
                continue
            outside = tag is None or tag == OUTSIDE
            if start >= 0 and (outside or tag is None or tag[0] in "BS" or tag[2:] != label):
                spans.append(TokenSpan(start, index, label))
                start = -1
            if outside or tag is None:
                continue
            if start < 0:
                start, label = index, tag[2:]
            if tag[0] in "ES":
                spans.append(TokenSpan(start, index + 1, label))
                start = -1
        if start >= 0:
            spans.append(TokenSpan(start, len(tags), label))
        return spans

    def tags(self, spans: Iterable[TokenSpan], length: int) -> list[str]:
        """Write spans that do not overlap as well-formed tags."""
        tags = ["S" if self is Scheme.BIES else OUTSIDE] * length
        for start, end, label in spans:
            inner, first, last, only = tags_by_place(self, label)
            if end - start == 1:
                tags[start] = only
            else:
                tags[start:end] = [first, *[inner] * (end - start - 2), last]
        return tags

    def labels(self, tags: Iterable[str]) -> list[str]:
        """Return the entity types or the plain tags that some tags stand for, sorted. Words have none."""
        return sorted({span.label for tag in tags for span in self.spans([tag])} - {""})

    def allows(self, previous: Optional[str], following: Optional[str]) -> bool:
        """Whether one tag may follow another. `None` is the sentence's edge, on either side."""
        if self is Scheme.BIES:
            return (previous in ("B", "I")) == (following in ("I", "E"))
        if self is Scheme.BIO and following is not None and following.startswith("I-"):
            return previous is not None and previous != OUTSIDE and previous[2:] == following[2:]
        return True

    def complete(self, tags: Iterable[str]) -> list[str]:
        """Return every tag that the scheme has for these tags' types, in a fixed order with `O` first."""
        if self is Scheme.BIES:
            return list("BIES")
        if self is Scheme.PLAIN:
            return sorted(set(tags))
        types = sorted({tag[2:] for tag in tags if tag != OUTSIDE})
        return [OUTSIDE] + [f"{prefix}-{name}" for name in types for prefix in "BI"]


@lru_cache(maxsize=4096)
def tags_by_place(scheme: Scheme, label: str) -> list[str]:
    """Return the tags of a span's inner tokens, its first, its last, and the only token of a short one."""
    if scheme is Scheme.BIO:
        return [f"{prefix}-{label}" for prefix in "IBIB"]
    return list("IBES") if scheme is Scheme.BIES else [label] * 4
