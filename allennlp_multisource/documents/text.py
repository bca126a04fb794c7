"""A text, its tokens' places in it, and the ids that say where a sentence lies in a longer text."""

import re
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple, Optional, Union

from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Record
from allennlp_multisource.runtime.requests import whole_text
from allennlp_multisource.runtime.tokenizing import UNSPACED, Offsets, find_tokens, is_unspaced

WORD_PATTERN = rf"[{UNSPACED}]|[^\W{UNSPACED}]+|[^\w\s]"
"""A word, a mark, or one character of a script that is written without spaces."""
_SENTENCE_ID = re.compile(r"(.+)@([0-9]{1,12})", re.S)


class Address(NamedTuple):
    """What an id says: `report7@120` begins at code point 120 of `report7`."""

    document: str
    start: Optional[int]

    @classmethod
    def of(cls, id: str) -> "Address":
        """Split an id into that of its whole text and an offset, which is `None` if the id has none."""
        found = _SENTENCE_ID.fullmatch(id)
        return cls(found[1], int(found[2])) if found else cls(id, None)


def text_of(document: Document) -> str:
    """Return a document's tokens with spaces between them, or its `whole_text` if it has none.

    So a sentence has the same form whether its file gave the text beside the tokens or not.
    """
    return " ".join(document.tokens or ()) or whole_text(document)


def without_spaces(text: str) -> str:
    """Return a text without its white space, which is the same however it is cut into tokens."""
    return "".join(text.split())


def spelled_out(record: Union[Record, Document]) -> tuple[str, Offsets]:
    """Return the text and each token's place in it. Tokens that came without their text are joined.

    A document to classify has no tokens, and its whole text counts as one.
    """
    text, tokens = record.text, record.tokens
    if tokens is None:
        return text or "", [(0, len(text or ""))]
    if text is not None and record.offsets is not None:
        return text, record.offsets
    if text is not None and without_spaces(text) == without_spaces("".join(tokens)):
        with suppress(LookupError):
            return text, find_tokens(map(str.strip, tokens), text)
    gap = "" if is_unspaced("".join(tokens)) and all(len(token) == 1 for token in tokens) else " "
    starts = accumulate((len(token) + len(gap) for token in tokens), initial=0)
    offsets = [(start, start + len(token)) for token, start in zip(tokens, starts, strict=False)]
    return gap.join(tokens), offsets
