"""Find where the records of one file lie among those already read: by id and offset, then by text.

A record may be a known one, a stretch of one or of several in a row, or a longer text that holds some.
"""

from collections import deque
from collections.abc import Hashable, Sequence
from itertools import islice
from typing import Optional

from allennlp_multisource.corpus.merging.passages import Overlap, Passage
from allennlp_multisource.corpus.merging.places import MOST_TRIED, Places

_LONG = 20
"""Fewer characters than this can be shared by chance."""
_SPLIT_OTHERWISE = 0.1
"""A file is cut in other places if this share of what has no equal is found in, or around, other texts."""
_EXPECTED_IN_SAMPLE = 50


def find(passages: Sequence[Passage], places: Places, belongs: bool) -> list[list[Overlap]]:
    """Each passage's overlaps. No two take the same place: copies of a text are paired in order.

    `belongs` says that the file is known to be about these texts, as gold is.
    """
    search = _Search(places)
    found = [search.by_id(passage) for passage in passages]
    by_id = sum(map(bool, found))
    renamed = []
    ids = {passage.document.id for passage in passages}
    for index, passage in enumerate(passages):
        if not found[index] and (whole := search.whole(passage, found[index - 1] if index else [])):
            found[index], own, other = whole, passage.document.id, whole[0].known.document.id
            if own and other and not places.has_id(own) and other not in ids:
                renamed.append(index)
    _find_parts(passages, found, search, belongs)
    if not belongs and 10 * len(renamed) <= by_id:  # the ids are shared, so these are copies of a text
        for index in renamed:
            found[index] = []
    return found


def _find_parts(
    passages: Sequence[Passage], found: list[list[Overlap]], search: "_Search", belongs: bool
) -> None:
    """Look for what has no equal inside and around other texts, and keep it unless chance explains it."""
    left = [index for index, passage in enumerate(passages) if not found[index] and passage.is_divisible]
    characters = sum(len(passages[index].characters) for index in left)
    needed = _SPLIT_OTHERWISE * min(characters, search.places.characters)
    if not needed:
        return
    # A sample is enough to see that a large corpus is about other texts.
    step = int(len(left) * needed / characters / _EXPECTED_IN_SAMPLE)
    if step > 1 and not belongs:
        trial = _Search(search.places)
        if 2 * step * sum(_length(trial.in_part(passages[index], [])) for index in left[::step]) < needed:
            return
    evidence = 0
    for index in left:
        previous = found[index - 1] if index else []
        found[index] = overlaps = search.in_part(passages[index], previous)
        goes_on = overlaps and previous and overlaps[0].follows(previous[-1])
        if belongs or goes_on or _length(overlaps) >= _LONG:
            evidence += _length(overlaps)
    for index in left if evidence < needed else ():
        if not belongs or _length(found[index]) < _LONG:
            found[index] = []


def is_covered(passage: Passage, overlaps: Sequence[Overlap]) -> bool:
    return bool(overlaps) and _length(overlaps) == len(passage.characters)


def _length(overlaps: Sequence[Overlap]) -> int:
    return sum(overlap.length for overlap in overlaps)


class _Search:
    """The search for one file's passages, which remembers the places that they have taken."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self._taken: dict[Passage, bytearray] = {}
        self._copies: dict[Hashable, deque[Passage]] = {}
        self._last: Optional[Passage] = None

    def by_id(self, passage: Passage) -> list[Overlap]:
        """The place that the id names, or the known sentences of this document, if the text agrees."""
        inside = []
        for overlap in self.places.named(passage):
            known = overlap.known
            if overlap.shift == 0 and known.key == passage.key and self._is_whole(known):
                return self._take([overlap])
            has_offset = known.has_offset or passage.has_offset
            is_long = min(len(known.characters), len(passage.characters)) >= _LONG
            if not (passage.is_divisible and (has_offset or is_long)):  # ids can be alike by chance
                continue
            if not has_offset:  # the next sentence of the document with this id
                taken = self._taken.get(known, b"").rfind(1) + 1
                overlap = overlap._replace(shift=max(known.characters.find(passage.characters, taken), 0))
            if overlap.shift >= 0 and is_covered(passage, chain := self._chain(overlap)):
                return self._take(chain)
            if is_long and not overlap.agrees():  # the offset was counted in a text with other white space
                overlap = overlap._replace(shift=-passage.characters.find(known.characters))
            if overlap.holds_known and self._fits(overlap):
                inside.append(overlap)
        return self._by_sentences(passage, inside) if inside else []

    def whole(self, passage: Passage, previous: Sequence[Overlap]) -> list[Overlap]:
        """The same text: the copy that comes next after `previous`, or else the first that is free."""
        key = passage.key
        known = previous[-1].known.after if previous else None
        if not (known and known.key == key and self._is_whole(known)):
            copies = self._copies.get(key)
            if copies is None:
                copies = self._copies[key] = deque(self.places.alike(passage))
            while copies and not self._is_whole(copies[0]):
                copies.popleft()
            known = copies[0] if copies else None
            passage.is_guessed = any(map(self._is_whole, islice(copies, 1, MOST_TRIED)))
        return self._take([Overlap(known, passage, 0)]) if known else []

    def in_part(self, passage: Passage, previous: Sequence[Overlap]) -> list[Overlap]:
        """A stretch of known text that is this passage, or else the known passages that lie in it."""
        if previous:
            last, self._last = previous[-1], previous[-1].known
            following = Overlap(last.known, passage, last.end)
            if last.end == len(last.known.characters) and last.known.after:
                following = Overlap(last.known.after, passage, 0)
            if is_covered(passage, chain := self._chain(following)):
                return self._take(chain)
        return self._by_sentences(passage, [])

    def _by_sentences(self, passage: Passage, inside: list[Overlap]) -> list[Overlap]:
        """`inside` has the known passages that are already known to lie in this one."""
        is_named = bool(inside)
        placed = bytearray(len(passage.characters))
        for each in inside:
            placed[-each.shift : each.end - each.shift] = b"\1" * each.length
        for letter, candidates in self.places.sharing_a_sentence(passage, self._last):
            for candidate in () if placed[letter] else candidates:
                chain = self._chain(candidate)
                if is_named:  # a sentence with an offset has said which document it is from
                    chain = [each for each in chain if not each.known.has_offset]
                if not inside and is_covered(passage, chain):
                    fitting = sum(is_covered(passage, self._chain(each)) for each in candidates)
                    passage.is_guessed = fitting > 1
                    return self._take(chain)
                held = [
                    each
                    for each in chain
                    if each.holds_known and placed.find(1, -each.shift, each.end - each.shift) < 0
                ]
                if _length(held) >= _LONG:
                    for each in held:
                        placed[-each.shift : each.end - each.shift] = b"\1" * each.length
                    inside += held
                    break
        return self._take(_apart(inside))

    def _chain(self, seed: Overlap) -> list[Overlap]:
        """An overlap that fits, and those on either side for as long as the text runs on alike."""
        if not self._fits(seed):
            return []
        chain, new = deque([seed]), seed.new
        while (before := chain[0].known.before) and self._fits(
            overlap := Overlap(before, new, chain[0].shift + len(before.characters))
        ):
            chain.appendleft(overlap)
        while (after := chain[-1].known.after) and self._fits(
            overlap := Overlap(after, new, chain[-1].shift - len(chain[-1].known.characters))
        ):
            chain.append(overlap)
        return list(chain)

    def _fits(self, overlap: Overlap) -> bool:
        known = overlap.known
        is_free = self._taken.get(known, b"").find(1, overlap.start, overlap.end) < 0
        return is_free and known.is_divisible and not known.within and overlap.agrees()

    def _is_whole(self, known: Passage) -> bool:
        return known not in self._taken and not known.within

    def _take(self, overlaps: list[Overlap]) -> list[Overlap]:
        for overlap in overlaps:
            if overlap.known not in self._taken:
                self._taken[overlap.known] = bytearray(len(overlap.known.characters))
            self._taken[overlap.known][overlap.start : overlap.end] = b"\1" * overlap.length
        return overlaps


def _apart(overlaps: Sequence[Overlap]) -> list[Overlap]:
    """Known passages in the order in which they lie in the new one, and none twice or on another."""
    kept: list[Overlap] = []
    for overlap in sorted({each.known: each for each in overlaps}.values(), key=lambda each: -each.shift):
        if not kept or -overlap.shift >= kept[-1].length - kept[-1].shift:
            kept.append(overlap)
    return kept
