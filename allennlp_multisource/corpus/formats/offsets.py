"""Character offsets as other programs count them."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, product

from allennlp_multisource.documents.findings import Findings, Unusable, shown
from allennlp_multisource.documents.model import Document, Span
from allennlp_multisource.runtime.tokenizing import Offsets, find_tokens, is_unspaced

_UTF16, _CRLF, _LF, _BOM = "UTF-16 units", "CRLF line ends", "LF line ends", "a byte-order mark"
_PLACES = {_UTF16: "[\U00010000-\U0010ffff]", _CRLF: r"(?<!\r)\n", _LF: r"\r(?=\n)", _BOM: r"\A"}
"""Where each way of counting sees one unit more than the text has, or for LF, one less."""


def cuts_word(text: str, offset: int) -> bool:
    """Whether an offset lies within a word. Scripts without spaces, and Korean, give no sign of that."""
    return 0 < offset < len(text) and all(
        unicodedata.category(character)[0] in "LNM"
        and not (is_unspaced(character) or "가" <= character <= "힣")
        for character in text[offset - 1 : offset + 1]
    )


def _recounted(text: str, marks: list[Span], counting: tuple[str, ...]) -> list[Span]:
    """The spans in code points, if their offsets counted these things."""
    pattern = "|".join(_PLACES[name] for name in counting)
    places = list(re.finditer(pattern, text))
    extra = list(accumulate((-1 if place[0] == "\r" else 1 for place in places), initial=0))
    counted = [place.start() + earlier for place, earlier in zip(places, extra, strict=False)]

    def move(offset: int) -> int:
        return offset - extra[bisect_left(counted, offset)]

    return [replace(mark, start=move(mark.start), end=move(mark.end)) for mark in marks]


def _readings(text: str, marks: list[Span]) -> Iterator[tuple[tuple[str, ...], list[Span]]]:
    """The spans as they are, and as they would be under each other way of counting."""
    yield (), marks
    quoted = any(mark.quote is not None for mark in marks)  # without that, only UTF-16 is likely
    for choice in product(
        ["", _BOM][: 1 + quoted],
        ["", _CRLF, _LF] if quoted and "\n" in text else [""],
        ["", _UTF16][: 1 + _is_astral(text)],
    ):
        if counting := tuple(filter(None, choice)):
            yield counting, _recounted(text, marks, counting)


def _is_astral(text: str) -> bool:
    return not text.isascii() and max(text) > "\uffff"


def _fits(text: str, mark: Span) -> bool:
    if mark.quote is None or mark.end > len(text):
        return mark.end <= len(text)
    found, quote = (unicodedata.normalize("NFC", each) for each in (text[mark.start : mark.end], mark.quote))
    return found.split() in (quote.split(), quote.replace("\\n", "\n").split())


def fitting(text: str, marks: list[Span]) -> int:
    """How many of the spans fit a text, however they were counted."""
    return max(sum(_fits(text, mark) for mark in reading) for _, reading in _readings(text, marks))


def check_offsets(text: str, marks: list[Span], findings: Findings, utf16: bool = False) -> list[Span]:
    """One annotator's spans in code points, checked against the text that the file quotes for each.

    With `utf16`, the tool counts UTF-16 units. That holds unless code points cut fewer words.
    """
    if all(_fits(text, mark) for mark in marks) and not (utf16 and _is_astral(text)):
        return marks
    readings = dict(_readings(text, marks))

    def merit(counting: tuple[str, ...]) -> tuple[int, int, bool]:
        moved = readings[counting]
        cuts = sum(cuts_word(text, mark.start) + cuts_word(text, mark.end) for mark in moved)
        return sum(_fits(text, mark) for mark in moved), -cuts, utf16 and counting == (_UTF16,)

    counting = max(readings, key=merit)
    changed = sum(old != new for old, new in zip(marks, readings[counting], strict=True))
    findings.count(f"Spans whose offsets counted {' and '.join(counting)}, and were converted", changed)
    if utf16 and not counting and readings.get((_UTF16,), marks) != marks:
        message = "these spans fit as code points and not as UTF-16 units, and were read so."
        findings.warn("offsets in code points", marks[0].origin, message)
    return [_checked(text, mark, findings) for mark in readings[counting]]


def _checked(text: str, mark: Span, findings: Findings) -> Span:
    if mark.quote is None or _fits(text, mark):
        return mark
    start = text.find(mark.quote, max(mark.start - 1, 0), mark.start + len(mark.quote) + 1)
    if mark.quote and start >= 0 and abs(start + len(mark.quote) - mark.end) <= 1:
        message = f"the span {mark.start} to {mark.end} was moved to its quoted text, {shown(mark.quote)}."
        findings.warn("span off by one character", mark.origin, message)
        return replace(mark, start=start, end=start + len(mark.quote))
    raise Unusable(
        "span does not match its text",
        mark.origin,
        f"the span {mark.start} to {mark.end} should be {shown(mark.quote)}, but the text has "
        f"{shown(text[mark.start : mark.end])} there. If the text was edited after labelling, restore it or "
        "mend the span. If a language model made up the offsets, use --format quoted, which ignores them.",
    )


def set_tokens(document: Document, offsets: Offsets) -> None:
    """Give a document the tokens that lie at these places in its text. Blank ones are left out."""
    text = document.text or ""
    document.offsets = [(start, end) for start, end in offsets if text[start:end].strip()] or None
    document.tokens = [text[start:end] for start, end in document.offsets or ()] or None


def locate_tokens(tokens: list[str], text: str, where: str) -> Offsets:
    """Where each token lies in the text."""
    try:
        return find_tokens(filter(str.strip, tokens), text)
    except LookupError as error:
        message = f"the token {shown(error.args[0])} is not in `text`. Mend it, or leave `tokens` out."
        raise Unusable("wrong offsets", where, message) from None
