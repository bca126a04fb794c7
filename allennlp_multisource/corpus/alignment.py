"""From character spans to BIO tags on tokens, a sentence a record."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, shown
from allennlp_multisource.documents.record import Record, Tags, WholeText
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme
from allennlp_multisource.runtime.tokenizing import (
    Offsets,
    characters,
    is_unspaced,
    sentence_starts,
    tokenize,
)

UNKNOWN_STRETCH = "?"
"""The label of a span about which its source says nothing."""
WORD = "WORD"
"""The label of a segmented word, since a character span needs one."""
_LONGEST_PIECE = 500
"""Text with no sentence end is cut after this many tokens, where no span is cut."""


class Mark(NamedTuple):
    """Code points `start` to `end` of a text, end exclusive."""

    start: int
    end: int
    label: str
    where: str
    quote: Optional[str] = None
    """The marked text, if the file repeats it."""


@dataclass
class MarkedText:
    """A text with character spans. Its fields mirror `Record`'s, so that both are merged alike."""

    text: str
    tags: Optional[list[Mark]] = None
    annotations: dict[str, list[Mark]] = field(default_factory=dict)
    domain: Optional[str] = None
    id: Optional[str] = None
    offsets: Optional[Offsets] = None
    """The annotation tool's own tokens. A text that has them is not split."""
    origin: str = ""
    scopes: dict[Optional[str], Scope] = field(default_factory=dict)


def align(marked: MarkedText, number: int, options: ReadOptions, findings: Findings) -> list[Record]:
    """Tokenise a text and tag its tokens. `number` names the sentences of a text that has no id."""
    text = marked.text
    labellings: dict[Optional[str], list[Mark]] = {} if marked.tags is None else {None: marked.tags}
    labellings.update(marked.annotations.items())
    labellings = {
        name: list(trimmed(text, marks, marked.origin, findings)) for name, marks in labellings.items()
    }
    offsets = marked.offsets or _tokens(marked, options, findings)
    if not offsets:
        findings.warn("empty text", marked.origin, "the text is empty, and was left out.")
        return []
    if options.inside_token == "split":
        offsets = _split_tokens(
            text, offsets, [mark for marks in labellings.values() for mark in marks], findings
        )
    tags = {name: tag_tokens(marked, offsets, marks, options, findings) for name, marks in labellings.items()}
    labels = {mark.label for marks in labellings.values() for mark in marks}
    are_words = options.wants_characters and labels <= {WORD, UNKNOWN_STRETCH}

    cuts = [0, len(offsets)]
    if not marked.offsets and len(offsets) > options.split_above:
        cuts = _cuts(sentence_starts(text, offsets, options.language), list(tags.values()), len(offsets))
        findings.count("Long texts split into sentences, with ids of the form id@offset", len(cuts) > 2)
    if are_words:
        tags = {name: in_scheme(row, Scheme.BIES) for name, row in tags.items()}
    records = []
    whole = WholeText(marked.id, text) if len(cuts) > 2 else None
    for first, last in pairwise(cuts):
        start, end, name = 0, len(text), marked.id
        if whole:
            start, end = offsets[first][0], offsets[last - 1][1]
            name = f"{marked.id or number}@{start}"
        # A source that says nothing of a sentence did not see it.
        seen = {source: own for source, row in tags.items() if any(own := row[first:last])}
        records.append(
            Record(
                tokens=[text[left:right] for left, right in offsets[first:last]],
                tags=seen.get(None),
                annotations={source: row for source, row in seen.items() if source is not None},
                domain=marked.domain,
                id=name,
                text=text[start:end],
                offsets=[(left - start, right - start) for left, right in offsets[first:last]],
                origin=marked.origin,
                scopes=marked.scopes,
                whole=whole,
            )
        )
    return records


def check_language(texts: Iterable[MarkedText], options: ReadOptions, findings: Findings) -> None:
    """English rules take a whole Chinese clause for a token, and its spans would be lost in it."""
    if options.language != "en" or options.wants_characters:
        return
    marked = [text for text in texts if not text.offsets and (text.tags or any(text.annotations.values()))]
    unspaced = [item for item in marked if is_unspaced(item.text[:200])]
    if 5 * len(unspaced) > len(marked):
        message = (
            "this script has no spaces between words, so tokenising it as English would lose its spans. Set "
            "`language`: --language zh makes each character a token, and serves any such script."
        )
        findings.error("text in another script", unspaced[0].origin, message)


def _tokens(marked: MarkedText, options: ReadOptions, findings: Findings) -> Offsets:
    if options.wants_characters:
        return characters(marked.text)
    if options.language == "en" and is_unspaced(marked.text[:200]):
        findings.warn(
            "text in another script tokenised as English",
            marked.origin,
            "this script has no spaces between words. Set `language` (--language zh gives characters).",
        )
    findings.note(f"Text was tokenised by spaCy's blank pipeline for {options.language!r}")
    return tokenize(marked.text, options.language)


def trimmed(text: str, marks: list[Mark], origin: str, findings: Findings) -> Iterator[Mark]:
    for mark in marks:
        if not 0 <= mark.start <= mark.end <= len(text):
            findings.bad_record(
                "span outside its text",
                mark.where,
                f"the span {mark.start} to {mark.end} does not lie in a text of {len(text):,} characters. "
                "Offsets count code points from 0, end exclusive. Mend or remove the span.",
                origin,
            )
            continue
        covered = text[mark.start : mark.end]
        if mark.label == UNKNOWN_STRETCH:
            yield mark
            continue
        if not covered.strip():
            findings.warn(
                "empty span", mark.where, f"the span at {mark.start} holds no text, and was left out."
            )
            continue
        if covered != covered.strip():
            findings.warn("white space at a span's edge", mark.where, f"{shown(covered)} was trimmed.")
            start = mark.end - len(covered.lstrip())
            mark = mark._replace(start=start, end=start + len(covered.strip()))
        yield mark


def _split_tokens(text: str, offsets: Offsets, marks: list[Mark], findings: Findings) -> Offsets:
    places = {edge: mark.where for mark in marks if mark.label != UNKNOWN_STRETCH for edge in mark[:2]}
    edges = sorted(places)
    pieces: Offsets = []
    for start, end in offsets:
        inner = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        if inner:
            findings.warn(
                "span edge inside a token", places[inner[0]], f"{shown(text[start:end])} was split."
            )
        pieces.extend(pairwise([start, *inner, end]))
    return pieces


def tag_tokens(
    marked: MarkedText, offsets: Offsets, marks: list[Mark], options: ReadOptions, findings: Findings
) -> Tags:
    """One source's marks as BIO tags."""
    text = marked.text
    tags: Tags = [OUTSIDE] * len(offsets)
    for mark in marks:
        if mark.label == UNKNOWN_STRETCH:
            first = bisect_left(offsets, mark.start, key=lambda token: token[0])
            last = bisect_right(offsets, mark.end, key=lambda token: token[1])
            tags[first:last] = [None] * (last - first)
    marks = [mark for mark in marks if mark.label != UNKNOWN_STRETCH]
    sign = 1 if options.overlaps == "shortest" else -1
    for mark in sorted(marks, key=lambda mark: (sign * (mark.end - mark.start), mark.start)):
        covered = shown(text[mark.start : mark.end])
        first = bisect_right(offsets, mark.start, key=lambda token: token[1])
        last = bisect_left(offsets, mark.end, key=lambda token: token[0])
        if first >= last:
            findings.warn("empty span", mark.where, f"{covered} holds no token, and was left out.")
            continue
        new: Tags = [f"B-{mark.label}", *[f"I-{mark.label}"] * (last - first - 1)]
        if any(tag not in (OUTSIDE, None) for tag in tags[first:last]):
            overlap = f"{covered} ({mark.label}) overlaps another span of the same annotator"
            if options.overlaps == "error":
                message = f"{overlap}. Remove one, or set `overlaps`."
                findings.bad_record("overlapping span", mark.where, message, marked.origin)
            else:
                findings.warn("overlapping span", mark.where, f"{overlap}. The {options.overlaps} was kept.")
            continue
        start, end = offsets[first][0], offsets[last - 1][1]
        if start < mark.start or mark.end < end:
            left, right = offsets[first if start < mark.start else last - 1]
            outcome = f"was widened to take in {shown(text[left:right])}"
            if options.inside_token == "unknown":
                new, outcome = [None] * len(new), "was made unknown"
            findings.warn("span edge inside a token", mark.where, f"{covered} {outcome}. See `inside_token`.")
        tags[first:last] = new
    return tags


def in_scheme(tags: Tags, scheme: Scheme) -> Tags:
    """BIO tags as the plain tags or the words that their spans stand for."""
    if scheme is Scheme.PLAIN:
        return [(tag or "")[2:] or None for tag in tags]
    if scheme is Scheme.BIES:
        words = scheme.tags(Scheme.BIO.spans(tags), len(tags))
        return [tag and word for tag, word in zip(tags, words, strict=True)]
    return tags


def _cuts(starts: set[int], labellings: Iterable[Tags], length: int) -> list[int]:
    inside = {index for tags in labellings for index, tag in enumerate(tags) if tag and tag.startswith("I-")}
    cuts = [0]
    for index in range(1, length):
        if index not in inside and (index in starts or index - cuts[-1] >= _LONGEST_PIECE):
            cuts.append(index)
    return [*cuts, length]
