"""Find in a text the entities that a language model's answer quotes without offsets."""

import re
from collections import defaultdict
from typing import Any, Optional
from unicodedata import normalize

from allennlp_multisource.corpus.formats.offsets import cuts_word
from allennlp_multisource.corpus.formats.quotes import Quote, quotes
from allennlp_multisource.documents.findings import Findings, shown
from allennlp_multisource.documents.model import Span

_LOOSE = {"'": "['’‘]", "’": "['’‘]", '"': '["“”]', "-": "[-‐‑–]"}


def quoted_spans(reply: Any, text: str, where: str, findings: Findings) -> Optional[list[Span]]:
    """Return a span for every mention of each string in a reply, or `None` if that lists no entities.

    Longer strings go first, and a string is nested in a longer one only if it occurs nowhere else. A string
    that is listed once for each of its mentions takes its types in order.
    """
    entities = quotes(reply)
    if entities is None:
        return None
    types = defaultdict(list)
    for quote in entities:
        string, kind = (part.strip() for part in _the_right_way_round(quote, text))
        if string and kind and kind != "O":
            types[string].append(kind)
    spans = []
    taken = bytearray(len(text))
    for string in sorted(types, key=len, reverse=True):
        places, kinds = _mentions(string, text, findings), types[string]
        if not places:
            message = f"{shown(string)} is not in the text as whole words, and was left out."
            findings.warn("invented string", where, message)
            continue
        free = [(start, end) for start, end in places if not any(taken[start:end])] or places
        findings.count("Repeats of a quoted string in its text, also marked", len(free) - 1)
        findings.count("Repeats of a string in an answer, beyond those in its text", len(kinds[len(free) :]))
        for number, (start, end) in enumerate(free):
            taken[start:end] = b"\1" * (end - start)
            own = [kinds[number]] if len(kinds) == len(free) else dict.fromkeys(kinds)
            spans += [Span(start, end, kind, origin=where) for kind in own]
    # Pairs such as {"mood": "calm"} of which no part is in the text are no entities at all.
    return spans if spans or any(quote.certain for quote in entities) or not entities else None


def _the_right_way_round(quote: Quote, text: str) -> tuple[str, str]:
    """Return a quote's string and type. In doubt the string is the one in the text, or not in capitals."""

    def likelihood(part: str) -> tuple[bool, bool, bool]:
        return part in text, not part.isupper(), part.casefold() in text.casefold()

    swapped = not quote.certain and likelihood(quote.type) > likelihood(quote.string)
    return (quote.type, quote.string) if swapped else (quote.string, quote.type)


def _mentions(string: str, text: str, findings: Findings) -> list[tuple[int, int]]:
    """Return where a string is as whole words: exactly, or else with other case, spacing and quote marks."""
    pieces = re.findall(r"\w+|\S", string)
    loose = r"(?i)" + r"\s*".join(_LOOSE.get(piece) or re.escape(piece) for piece in pieces)
    exact = "|".join(map(re.escape, (string, *(normalize(form, string) for form in ("NFC", "NFD")))))
    for pattern in (exact, loose):
        places = [match.span() for match in re.finditer(pattern, text)]
        if places := [place for place in places if not any(cuts_word(text, edge) for edge in place)]:
            findings.count("Quoted strings found with other letter case or spacing", pattern is loose)
            return places
    return []
