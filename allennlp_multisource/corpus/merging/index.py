"""An index of the texts that have been read, which proposes matches by id, by text or by sentence."""

import re
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from allennlp_multisource.corpus.guessing.thresholds import MOST_PLACES, SENTENCE_OPENING
from allennlp_multisource.corpus.merging.fingerprints import FINGERPRINTED_ID
from allennlp_multisource.corpus.merging.texts import Match, Text
from allennlp_multisource.documents.text import without_spaces

_SENTENCE = re.compile(r"\w[^.!?…。！？।؟\n]*")
_ROW_NUMBER = re.compile(r"(?:.*#)?([0-9]{1,12})", re.S)


class Index:
    """The texts of the earlier files. Each look-up takes about constant time, and only proposes matches."""

    def __init__(self) -> None:
        self.texts: list[Text] = []
        self.size = 0
        """In characters."""
        self.rows: Sequence[Text] = ()
        """The texts in the order in which we write them, where a row's number stands for a missing id."""
        self.copies: dict[Hashable, list[Text]] = defaultdict(list)
        """By `Text.key`."""
        self.by_whole_id: dict[str, list[Text]] = defaultdict(list)
        """A document or its sentences, in the order of their offsets."""
        self._by_id: dict[str, list[Text]] = defaultdict(list)
        self._by_sentence: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._searchable = 0

    def add(self, texts: Sequence[Text]) -> None:
        """Add texts that follow each other in a file."""
        for before, after in pairwise(texts):
            before.after, after.before = after, before
        for text in texts:
            text.number = len(self.texts)
            self.texts.append(text)
            self.size += len(text.characters)
            self.copies[text.key].append(text)
            if text.document.id:
                self._by_id[text.document.id].append(text)
                insort(self.by_whole_id[text.whole_id], text, key=_offset)

    def named_by(self, new: Text) -> Iterator[Match]:
        """Yield the places that a text's id may name, the likeliest first.

        The id may hold a fingerprint, be a known text's id, name an offset in a known document, or be the
        number of a row that had no id.
        """
        id = new.document.id or ""
        if judged := FINGERPRINTED_ID.fullmatch(id):
            yield from self._ranked_copies(new, *judged.groups())
        for known in self._by_id.get(id, [])[:MOST_PLACES]:
            yield Match(known, new)
        # Other parts of the same document: the last two that begin before this one, and those inside it.
        parts, start = self.by_whole_id.get(new.whole_id, []), _offset(new)
        first = bisect_right(parts, start, key=_offset)
        last = bisect_left(parts, start + len(new.string), first, key=_offset)
        for known in parts[max(first - 2, 0) : last]:
            distance = start - _offset(known)
            yield Match(known, new, known.position_of(distance) - new.position_of(-distance))
        row = _ROW_NUMBER.fullmatch(new.whole_id)
        if row and not parts and 0 < int(row[1]) <= len(self.rows):
            known = self.rows[int(row[1]) - 1]
            if not known.document.id or "#" in new.whole_id:
                yield Match(known, new, known.position_of(start))

    def _ranked_copies(self, new: Text, fingerprint: str, place: str) -> list[Match]:
        """Return a text's copies: first those with the most of the same answers, then the one at `place`."""
        marks = set(fingerprint.split("-"))

        def likeness(known: Text) -> tuple[int, bool]:
            is_in_place = place == (known.document.id or str(known.number + 1))
            return len(marks.intersection(known.fingerprint)), is_in_place

        copies = [known for known in self.copies[new.key] if known.is_sentence == new.is_sentence]
        return [Match(known, new) for known in sorted(copies, key=likeness, reverse=True)]

    def sharing_a_sentence(self, new: Text, number: int) -> Iterator[Match]:
        """Yield the alignments that put a sentence of `new` on an equal one, the rarest sentence first.

        Of a sentence's places, those from the text with this `number` onwards come first.
        """
        for text in self.texts[self._searchable :]:  # most inputs never get here
            for key, position in _sentences(text):
                self._by_sentence[key].append((text.number, position))
        self._searchable = len(self.texts)
        hits = [(self._by_sentence.get(key, []), position) for key, position in _sentences(new)]
        for places, position in sorted(hits, key=lambda hit: len(hit[0])):
            first = bisect_left(places, (number,))
            for known, at in places[first : first + MOST_PLACES] + places[: min(first, MOST_PLACES)]:
                yield Match(self.texts[known], new, at - position)


def _offset(text: Text) -> int:
    return text.offset or 0


def _sentences(text: Text) -> Iterator[tuple[str, int]]:
    """Yield two keys for each sentence, with its position: all of it, and how it begins.

    The second still finds it in a file that ends the sentence elsewhere.
    """
    position = 0
    for sentence in map(without_spaces, _SENTENCE.findall(text.string)):
        position = text.characters.find(sentence, position)
        yield sentence, position
        if position + SENTENCE_OPENING <= len(text.characters):
            yield text.characters[position : position + SENTENCE_OPENING], position
        position += len(sentence)
