"""Project labels from texts onto those that they match, whatever the form and the tokens of each."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Optional

from more_itertools import chunked

from allennlp_multisource.corpus.merging.repeats import add_labels, content, laid_over, with_character_spans
from allennlp_multisource.corpus.merging.texts import Match, Text
from allennlp_multisource.documents.aligning import TokenisedText
from allennlp_multisource.documents.findings import Findings, shown
from allennlp_multisource.documents.model import UNSEEN, Annotation, Document, Span
from allennlp_multisource.documents.task import Task
from allennlp_multisource.runtime.schemes import Scheme


def project_labels(texts: Iterable[Text], scheme: Scheme, findings: Findings, overrule: bool = True) -> None:
    """Give the labels of one file's texts to the `known` side of their matches.

    A source's labels are unknown wherever the file does not cover such a text. Where the source has labelled
    that already, the file's labels win if `overrule`. Rows of tags, wherever they are, have the one `scheme`.
    """
    covering: dict[tuple[Text, Optional[str]], list[Match]] = defaultdict(list)
    spans: dict[tuple[Text, Optional[str]], list[Span]] = defaultdict(list)
    for text in texts:
        document, first = text.document, text.matches[0].known.document
        is_copy = text.matches[0].known.key == text.key
        is_identical = is_copy and content(first) == content(document)
        if is_copy and not is_identical and first.task is document.task:
            findings.count("Texts matched in spite of other tokens or white space")
        if is_identical or document.classifies:
            add_labels(first, document, findings)
            continue
        # An id names one text, while the other fields also hold for the texts that overlap it.
        shared = document if is_copy else Document(domain=document.domain, fields=document.fields)
        for match in text.matches:
            match.known.document.adopt(shared)
        for source, annotation in with_character_spans(document, scheme).labellings():
            for match in text.matches:
                covering[match.known, source].append(match)
            for target, span in _projected(_by_position(text, annotation), text.matches, findings):
                spans[target, source].append(span)

    for (target, source), matches in covering.items():
        document = matches[-1].new.document
        labels = Annotation.of_spans([*spans[target, source], *_gaps(matches)])
        labels.scope = dict(document.labellings())[source].scope
        if target.document.labels_of(source):
            own = dict(with_character_spans(target.document, scheme).labellings())[source]
            own = replace(Annotation.of_spans(_by_position(target, own)), scope=own.scope)
            both = laid_over(own, labels) if overrule else laid_over(labels, own)
            if _unseen(own) + _unseen(labels) - _unseen(both) < len(target.characters):
                message = f"{source or 'the file'} labelled some of this again. The later labels were kept."
                findings.warn("repeated answer", document.origin, message)
            labels = both
        _store(target, source, labels, scheme)


def _by_position(text: Text, annotation: Annotation) -> Iterator[Span]:
    """Yield a source's labels as spans over the text's `characters`, with `?` for what is unknown."""
    for span in annotation.listed_spans():
        start, end = text.position_of(span.start), text.position_of(span.end)
        if start < end:
            yield replace(span, start=start, end=end)


def _projected(
    spans: Iterable[Span], matches: list[Match], findings: Findings
) -> Iterator[tuple[Text, Span]]:
    """Yield each part of a text's spans that lies in one of its matches, at the known text's positions.

    `matches` are in the order of the text's own characters, and each one's `shift` leads from those to the
    known text's. A span that runs past a match's end is cut there, with a warning.
    """
    starts = [match.start - match.shift for match in matches]
    ends = [match.end - match.shift for match in matches]
    for span in spans:
        for match in matches[bisect_right(ends, span.start) : bisect_left(starts, span.end)]:
            start, end = span.start + match.shift, span.end + match.shift
            if start >= match.start and end > match.end and span.label != UNSEEN:
                message = f"the {shown(span.label)} span runs past a record's end, and was cut there."
                findings.warn("span cut in two", span.origin or match.new.document.origin, message)
            yield match.known, replace(span, start=max(start, match.start), end=min(end, match.end))


def _gaps(matches: list[Match]) -> list[Span]:
    """Return an unknown span for each stretch of a known text that none of its matches covers."""
    edges = sorted(chain.from_iterable((match.start, match.end) for match in matches))
    gaps = chunked([0, *edges, len(matches[0].known.characters)], 2)
    return [Span(start, end, UNSEEN) for start, end in gaps if start < end]


def _unseen(annotation: Annotation) -> int:
    """Return how many characters an answer says nothing about."""
    return sum(map(len, annotation.unseen))


def _store(target: Text, source: Optional[str], labels: Annotation, scheme: Scheme) -> None:
    """Store spans that are given by position. A document keeps its rows of tags if a row can hold them."""
    document, offsets = target.document, target.offsets
    spans = Annotation.of_spans(
        replace(span, start=offsets[span.start], end=offsets[span.end - 1] + 1)
        for span in labels.listed_spans()
    )
    if document.task is Task.TAGS:
        row = TokenisedText(*target.spelled).as_row(spans, scheme)
        if row is not None:
            if any(row):
                document.set_labels(source, Annotation(tags=row, scope=labels.scope))
            return
        document = target.document = with_character_spans(document, scheme)
    document.set_labels(source, replace(spans, scope=labels.scope))
