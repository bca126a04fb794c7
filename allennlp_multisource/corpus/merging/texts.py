"""Documents as merging compares them: by their characters other than white space.

Those are the same in every format and under every tokenizer. In this package, positions count them unless
they are called offsets.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Optional

from allennlp_multisource.corpus.merging.fingerprints import fingerprint
from allennlp_multisource.corpus.merging.repeats import content
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import Address, spelled_out, without_spaces
from allennlp_multisource.runtime.tokenizing import Offsets


class Text:
    """A document as merging sees it, with the places where it was found among those of other files.

    Args:
        record: If the document was made from a record, without the sources' answers, that record.
    """

    def __init__(self, document: Document, record: Optional[Record] = None) -> None:
        self.document, self._record = document, record
        has_text = document.tokens is None or (document.text and document.offsets)
        self.string = (document.text or "") if has_text else " ".join(document.tokens or ())
        characters = without_spaces(self.string)
        self.characters = characters or " "
        """Never empty, so that a blank document can be matched too."""
        self.key = characters if characters and not document.features else content(document)
        """Equal for the copies of a text."""
        self.parts = {name: without_spaces(part) for name, part in (document.texts or {}).items()}
        """Each of an item's several texts, by name."""
        self.whole_id, self.offset = Address.of(document.id or "")
        """The document that its id names and, for a sentence, its offset there."""
        self.matches: list[Match] = []
        """In the order of its own characters."""
        # These three are set when it is indexed.
        self.number = 0
        self.before: Optional[Text] = None
        self.after: Optional[Text] = None

    @property
    def is_sentence(self) -> bool:
        return self.offset is not None

    @property
    def is_covered(self) -> bool:
        """Whether all of it lies in other texts, which then take its labels."""
        return covers(self.matches)

    @cached_property
    def fingerprint(self) -> list[str]:
        """The hashes of its sources' answers, which tell copies of one text apart."""
        return fingerprint(self._record or self.document)

    @cached_property
    def spelled(self) -> tuple[str, Offsets]:
        """The text that offsets refer to, and those of the tokens if the labels are rows of tags."""
        if self.document.task is Task.SPANS:
            return self.document.text or "", []
        return spelled_out(self.document)

    @cached_property
    def offsets(self) -> list[int]:
        """The offset of each of `characters`."""
        return [offset for offset, character in enumerate(self.spelled[0]) if not character.isspace()]

    def position_of(self, offset: int) -> int:
        """Return how many of `characters` lie before an offset."""
        return bisect_left(self.offsets, offset) if offset > 0 else 0


class Match:
    """Two texts laid side by side, so that position `k` of `new` is position `k + shift` of `known`.

    `known` is from an earlier file, and `new` from the one being added. They overlap from `start` to `end`,
    which are positions of `known`. A match is only a proposal until `agrees` has checked it.
    """

    __slots__ = ("end", "known", "length", "new", "shift", "start")

    def __init__(self, known: Text, new: Text, shift: int = 0) -> None:
        self.known, self.new, self.shift = known, new, shift
        self.start = max(shift, 0)
        self.end = min(shift + len(new.characters), len(known.characters))
        self.length = self.end - self.start

    @property
    def holds_known(self) -> bool:
        """Whether all of the known text lies within the new one."""
        return self.length == len(self.known.characters)

    def agrees(self) -> bool:
        """Whether the two overlap, with the same characters. Documents to classify must be equal."""
        known, new, shift = self.known, self.new, self.shift
        if new.document.classifies:
            has_same_parts = known.parts == new.parts or known.parts.keys() != new.parts.keys()
            return shift == 0 and known.key == new.key and has_same_parts
        start, end = self.start, self.end
        return start < end and known.characters.startswith(new.characters[start - shift : end - shift], start)

    def reversed(self) -> "Match":
        """Return the same alignment, with the two texts in each other's roles."""
        return Match(self.new, self.known, -self.shift)

    def before(self) -> Optional["Match"]:
        """Return the same alignment with the text that precedes `known` in its file."""
        other = self.known.before
        return Match(other, self.new, self.shift + len(other.characters)) if other else None

    def after(self) -> Optional["Match"]:
        """Return the same alignment with the text that follows `known` in its file."""
        other = self.known.after
        return Match(other, self.new, self.shift - len(self.known.characters)) if other else None


def total_length(matches: Iterable[Match]) -> int:
    """Return how many characters some matches cover."""
    return sum(match.length for match in matches)


def covers(matches: Sequence[Match]) -> bool:
    """Whether the matches of one new text have all of it."""
    return bool(matches) and total_length(matches) == len(matches[0].new.characters)
