"""Put character spans on tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise
from typing import Optional

from allennlp_multisource.documents.findings import Findings, shown
from allennlp_multisource.documents.model import Annotation, Span
from allennlp_multisource.documents.record import Tags
from allennlp_multisource.documents.span_sets import SpanSet, without_overlaps
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan
from allennlp_multisource.runtime.tokenizing import Offsets

_OUTCOMES = {"error": "Remove one, or change `overlaps`.", "shortest": "The shortest was kept."}


class TokenisedText:
    """A text and its tokens' places. `origin` is its `file:line`, for messages."""

    def __init__(self, text: str, offsets: Offsets, origin: str = "") -> None:
        self.text, self.offsets, self.origin = text, offsets, origin
        self.starts, self.ends = [start for start, _ in offsets], [end for _, end in offsets]
        self._is_start, self._is_end = set(self.starts), set(self.ends)

    def touched(self, span: Span) -> TokenSpan:
        """Return the span of the tokens that share a character with a span of characters."""
        return TokenSpan(bisect_right(self.ends, span.start), bisect_left(self.starts, span.end), span.label)

    def within(self, stretch: range) -> range:
        """Return the numbers of the tokens that lie wholly in a stretch of the text."""
        return range(bisect_left(self.starts, stretch.start), bisect_right(self.ends, stretch.stop))

    def fits(self, span: Span) -> bool:
        """Whether a span is made of whole tokens. White space has already been trimmed from its edges."""
        return span.start in self._is_start and span.end in self._is_end

    def split_at(self, spans: Iterable[Span], findings: Findings) -> "TokenisedText":
        """Return the text with each token cut wherever a span begins or ends inside it."""
        edges = sorted({edge for span in spans if not self.fits(span) for edge in (span.start, span.end)})
        if not edges:
            return self
        pieces: Offsets = []
        for start, end in self.offsets:
            inner = edges[bisect_right(edges, start) : bisect_left(edges, end)]
            findings.count("Tokens split, so that a span keeps its edges", bool(inner))
            cut = pairwise([start, *inner, end])
            pieces += [piece for piece in cut if not inner or self.text[slice(*piece)].strip()]
        return TokenisedText(self.text, pieces, self.origin)

    def align(
        self, annotation: Annotation, overlaps: str, inside_token: str, findings: Findings
    ) -> tuple[list[tuple[TokenSpan, Span]], set[int]]:
        """Put a source's spans on the tokens. The two policies are those of `ViewOptions`.

        Returns the spans of tokens in order, each with the character span that it came from, and the tokens
        about which the source says nothing.
        """

        def warn(kind: str, span: Span, outcome: str) -> None:
            message = f"{shown(self.text[span.start : span.end])} {outcome}"
            if kind == "overlapping span" and overlaps == "error":
                findings.bad_record(kind, span.origin or self.origin, message, self.origin)
            else:
                findings.warn(kind, span.origin or self.origin, message)

        unknown = {token for stretch in annotation.unseen for token in self.within(stretch)}
        aligned: dict[TokenSpan, Span] = {}
        for span in annotation.spans:
            tokens = self.touched(span)
            if tokens.start >= tokens.end:
                warn("empty span", span, "holds no token, and was left out.")
            elif self.fits(span):
                aligned.setdefault(tokens, span)
            elif inside_token == "unknown":
                warn("span edge inside a token", span, "was made unknown.")
                unknown.update(range(tokens.start, tokens.end))
            else:
                warn("span edge inside a token", span, "was widened to whole tokens.")
                aligned.setdefault(tokens, span)

        # Under `keep`, only overlaps that widening has made are removed.
        has_overlaps = SpanSet(tuple(sorted(aligned))).has_overlaps
        if has_overlaps and not (overlaps == "keep" and annotation.has_overlaps):
            outcome = _OUTCOMES.get(overlaps, "The longest was kept.")
            sign = 1 if overlaps == "shortest" else -1
            ranked = sorted(
                aligned, key=lambda each: (sign * (aligned[each].end - aligned[each].start), each)
            )
            for tokens in sorted(aligned.keys() - without_overlaps(ranked)):
                cause = f"({tokens.label}) overlaps another span of the same annotator."
                warn("overlapping span", aligned.pop(tokens), f"{cause} {outcome}")
        if unknown:
            unknown.difference_update(*(range(start, end) for start, end, _ in aligned))
        return sorted(aligned.items()), unknown

    def as_row(self, annotation: Annotation, scheme: Scheme) -> Optional[Tags]:
        """Return a source's spans as a row of tags, or `None` if a row cannot hold them as they are."""
        if annotation.has_overlaps or any(span.details or not self.fits(span) for span in annotation.spans):
            return None
        unknown = (token for stretch in annotation.unseen for token in self.within(stretch))
        return SpanSet.of(map(self.touched, annotation.spans), unknown).tags(scheme, len(self.offsets))
