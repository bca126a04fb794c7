"""Check character offsets, and convert those that another program counted in its own way.

We count code points. A browser counts UTF-16 units, and an editor may have changed the line ends or added a
byte-order mark since the text was labelled. Where a file repeats each span's words, those show which it was.
"""

import re
import unicodedata
from bisect import bisect_left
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
    """Return the spans in code points, if their offsets counted the things in `counting`."""
    pattern = "|".join(_PLACES[name] for name in counting)
    places = list(re.finditer(pattern, text))
    extra = list(accumulate((-1 if place[0] == "\r" else 1 for place in places), initial=0))
    counted = [place.start() + earlier for place, earlier in zip(places, extra, strict=False)]

    def move(offset: int) -> int:
        return offset - extra[bisect_left(counted, offset)]

    return [replace(mark, start=move(mark.start), end=move(mark.end)) for mark in marks]


def _readings(text: str, marks: list[Span]) -> dict[tuple[str, ...], list[Span]]:
    """Return the spans under each likely way of counting. The first way is `()`, which changes nothing."""
    has_quotes = any(mark.quote is not None for mark in marks)  # without those, only UTF-16 is likely
    choices = [("", _BOM), ("", _CRLF, _LF)] if has_quotes else []
    ways = (tuple(filter(None, way)) for way in product(*choices, ("", _UTF16)))
    return {way: _recounted(text, marks, way) if way else marks for way in ways}


def has_wide_characters(text: str) -> bool:
    """Whether a text has a character, such as an emoji, that takes two UTF-16 units."""
    return bool(re.search(_PLACES[_UTF16], text))


def _fits(text: str, mark: Span) -> bool:
    """Whether a span lies in the text, and on the words that it quotes, if it quotes any."""
    if mark.quote is None or mark.end > len(text):
        return mark.end <= len(text)
    found, quote = (unicodedata.normalize("NFC", each) for each in (text[mark.start : mark.end], mark.quote))
    return found.split() in (quote.split(), quote.replace("\\n", "\n").split())


def fitting(text: str, marks: list[Span]) -> int:
    """Return how many of the spans fit a text, under the best way of counting."""
    return max(sum(_fits(text, mark) for mark in reading) for reading in _readings(text, marks).values())


def check_offsets(text: str, marks: list[Span], findings: Findings, utf16: bool = False) -> list[Span]:
    """Return one annotator's spans in code points, by the way of counting under which most fit the text.

    Of two ways that fit equally, the one that cuts fewer words wins. `utf16` says that the tool counts UTF-16
    units, which then win a tie. Raises `Unusable` for a span that is still not on its quoted words.
    """
    length = len(text)
    misfits = [
        mark for mark in marks if (mark.quote is not None or mark.end > length) and not _fits(text, mark)
    ]
    if not misfits and not (utf16 and has_wide_characters(text)):
        return marks
    readings = _readings(text, marks)

    def merit(counting: tuple[str, ...]) -> tuple[int, int, bool]:
        moved = readings[counting]
        cuts = sum(cuts_word(text, mark.start) + cuts_word(text, mark.end) for mark in moved)
        return sum(_fits(text, mark) for mark in moved), -cuts, utf16 and counting == (_UTF16,)

    counting = max(readings, key=merit)
    changed = sum(old != new for old, new in zip(marks, readings[counting], strict=True))
    findings.count(f"Spans whose offsets counted {' and '.join(counting)}, and were converted", changed)
    if utf16 and not counting and readings[_UTF16,] != marks:
        message = "these spans fit as code points and not as UTF-16 units, and were read so."
        findings.warn("offsets in code points", marks[0].origin, message)
    return [_checked(text, mark, findings) for mark in readings[counting]]


def _checked(text: str, mark: Span, findings: Findings) -> Span:
    """Return a span that is on its quoted words, after moving it if it is one character off."""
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
    """Return where each token lies in the text. Raises `Unusable` for one that is not there."""
    try:
        return find_tokens(filter(str.strip, tokens), text)
    except LookupError as error:
        message = f"the token {shown(error.args[0])} is not in `text`. Mend it, or leave `tokens` out."
        raise Unusable("wrong offsets", where, message) from None
