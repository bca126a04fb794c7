"""Undo what a spreadsheet does to tokens: `007` becomes `7`, `3-4` a date, and an emoji `??`."""

import math
import re
from unicodedata import normalize

from allennlp_multisource.corpus.merging.passages import Overlap
from allennlp_multisource.documents.findings import Findings, shown
from allennlp_multisource.runtime.tokenizing import tokenize

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(E[-+]?\d{1,3})?", re.I | re.A)


def restore_tokens(named: Overlap, language: str, findings: Findings) -> bool:
    """Give a row of tokens those at the place that its id names, if only a spreadsheet made them differ."""
    document, known = named.new.document, named.known
    if not document.tokens or document.text is not None:
        return False
    if not known.is_divisible or not 0 <= named.shift < len(known.characters):
        return False
    text, offsets = known.spelled
    start = known.positions[named.shift]
    if not offsets:
        text, start = text[start : start + 2 * len(named.new.spelled[0]) + 100], 0
        offsets = tokenize(text, language)
    original = [text[left:right] for left, right in offsets if left >= start][: len(document.tokens)]
    changed = [(old, new) for old, new in zip(original, document.tokens, strict=False) if old != new]
    if len(original) < len(document.tokens) or not changed or not all(_is_retyped(*pair) for pair in changed):
        return False
    old, new = changed[0]
    findings.warn(
        "token changed by a spreadsheet", document.origin, f"{shown(new)} was read as {shown(old)}."
    )
    document.tokens = original
    return True


def _is_retyped(old: str, new: str) -> bool:
    if _NUMBER.fullmatch(old) and _NUMBER.fullmatch(new):
        return math.isclose(float(old), float(new), rel_tol=1e-2 if "E" in new else 1e-12)
    if re.search(r"\d", old) and re.search(r"\d", new):
        return not (old.isalnum() and new.isalnum())
    if new in ("TRUE", "FALSE"):
        return old.upper() == new
    return normalize("NFC", old) in (normalize("NFC", new), f"'{new}") or (not old.isascii() and "?" in new)
