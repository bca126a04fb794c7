"""Find where the records of one file lie among those already read.

A record may be a known text, a stretch of one or of several in a row, or a longer text that holds some. Three
passes look for it: by id and offset, by its whole text, and by its sentences. Each pass only proposes
alignments. `_Search.place` checks them, and sees that no two records of a file take the same characters.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Optional

from allennlp_multisource.corpus.guessing.thresholds import CUT_OTHERWISE, LONG_TEXT, MOST_PLACES
from allennlp_multisource.corpus.merging.index import Index
from allennlp_multisource.corpus.merging.retyped import restore_tokens
from allennlp_multisource.corpus.merging.texts import Match, Text, covers, total_length
from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.model import Document


def match_file(
    documents: Sequence[Document], index: Index, corrects: bool, language: str, findings: Findings
) -> list[Text]:
    """Return a file's documents as texts with their `matches` in the index.

    `corrects` says that the file is known to be about the indexed texts, as gold is. Others must show it.
    """
    texts = list(map(Text, documents))
    if not index.texts:
        return texts
    for number, text in enumerate(texts):
        if (corrects or text.is_sentence) and restore_tokens(text, index, language, findings):
            texts[number] = Text(text.document)

    search = _Search(index, corrects, findings)
    by_id = _one_pass(texts, search.by_id)
    by_text = _one_pass(texts, search.by_text)
    unmatched = sum(len(text.characters) for text in texts if not text.matches)
    by_sentence = _one_pass(texts, search.by_sentence)

    # Any two corpora share a few sentences. That does not show that they are one, cut in different places.
    if search.evidence < CUT_OTHERWISE * min(unmatched, index.size):
        for text, matches in by_sentence.items():
            if not corrects or total_length(matches) < LONG_TEXT:
                text.matches = by_id.get(text, [])
    # Between files that use the same ids, two ids are two items, even with one text.
    ids = {text.whole_id for text in texts}
    with_other_id = [
        text
        for text, [match] in by_text.items()
        if text.whole_id and text.whole_id not in index.by_whole_id
        if match.known.whole_id and match.known.whole_id not in ids
    ]
    if not corrects and len(with_other_id) <= len(by_id):
        for text in with_other_id:
            text.matches = []
    return texts


def _one_pass(
    texts: Sequence[Text], find: Callable[[Text, Optional[Match]], list[Match]]
) -> dict[Text, list[Match]]:
    """Add to each text's matches what one pass finds for it, and return that.

    `find` is also given the place that would continue the last match, since files mostly keep their order.
    """
    found = {}
    last: Optional[Match] = None
    for text in texts:
        if not text.is_covered:
            following = Match(last.known, text, last.end) if last else None
            if following and not following.length:
                following = following.after()
            if matches := find(text, following):
                found[text] = matches
                text.matches = sorted(text.matches + matches, key=lambda match: -match.shift)
        last = text.matches[-1] if text.matches else last
    return found


class _Search:
    """The search for one file's texts in the index. It remembers the characters that they have taken.

    Each `by_` method is one pass. It gets a text, and the match that would continue the last one found, and
    returns the text's new matches.
    """

    def __init__(self, index: Index, corrects: bool, findings: Findings) -> None:
        self.index, self.corrects, self.findings = index, corrects, findings
        self.evidence = 0
        """How many characters were found by sentence in a way that chance hardly explains."""
        self._taken: dict[Text, bytearray] = {}
        self._untried: dict[Hashable, Iterator[Text]] = {}

    def by_id(self, new: Text, _: Optional[Match]) -> list[Match]:
        # Ids can be alike by chance, so a short text must be equal or have an offset.
        """Take the place that a text's id names, if the characters there agree."""
        exact = (
            match
            for match in self.index.named_by(new)
            if match.known.key == new.key or match.known.is_sentence or new.is_sentence
        )
        # There may be no offset, or it may have been counted in a text with other white space.
        nearby = (
            _one_within_the_other(match.known, new)
            for match in self.index.named_by(new)
            if min(len(match.known.characters), len(new.characters)) >= LONG_TEXT
        )
        return self.place(chain(exact, nearby), is_named=True) if new.whole_id else []

    def by_text(self, new: Text, following: Optional[Match]) -> list[Match]:
        """Take the copy of the text that comes next, or else the first that is free."""
        if following and following.known.key == new.key and (matches := self.place([following])):
            return matches
        copies = self.index.copies.get(new.key, [])
        untried = self._untried.setdefault((new.key, *new.parts.values()), iter(copies))
        matches = self.place(Match(known, new) for known in untried)
        self._warn_of_others(Match(known, new) for known in copies[-MOST_PLACES:])
        return matches

    def by_sentence(self, new: Text, following: Optional[Match]) -> list[Match]:
        """Take the place that continues the last match, or else one where a sentence of the text lies."""
        if new.document.classifies:
            return []
        proposed = self.index.sharing_a_sentence(new, following.known.number if following else 0)
        matches = self.place(chain([following] if following else [], proposed))
        goes_on = following in matches
        if self.corrects or goes_on or total_length(matches) >= LONG_TEXT:
            self.evidence += total_length(matches)
        if not goes_on:
            self._warn_of_others(proposed)
        return matches

    def _warn_of_others(self, proposed: Iterable[Match]) -> None:
        """Warn if a correction, which has just been placed, would also fit in one of these places."""
        if self.corrects and (other := next(filter(covers, map(self._run, proposed)), None)):
            message = (
                "the input has this text several times, and no id says which. They were paired in order."
            )
            self.findings.warn("text in several places", other[0].new.document.origin, message)

    def place(self, proposed: Iterable[Match], is_named: bool = False) -> list[Match]:
        """Return and take the matches of the first proposed place that has all of the new text.

        Failing that, take the known texts that the new one holds. Those count if an id names them
        (`is_named`), or else if they are long enough together with their neighbours.
        """
        held = []
        for proposal in proposed:
            run = self._run(proposal)
            if covers(run):
                self._take(run)
                return run
            inside = [match for match in run if match.holds_known and (match is proposal or not is_named)]
            if is_named or total_length(inside) >= LONG_TEXT:
                self._take([*inside, *map(Match.reversed, inside)])
                held += inside
        return held

    def _run(self, match: Match) -> list[Match]:
        """Return a match that fits, with those on either side for as long as the text runs on alike."""
        if not self._fits(match):
            return []
        run = deque([match])
        while run[0].shift < 0 and (before := run[0].before()) and self._fits(before):
            run.appendleft(before)
        while (after := run[-1].after()) and self._fits(after):
            run.append(after)
        return list(run)

    def _fits(self, match: Match) -> bool:
        """Whether a match agrees, and no other record of the file has taken its characters."""
        if not match.agrees() or match.known.is_covered:  # then a longer text has taken it in
            return False
        return self._is_free(match) and (match.new not in self._taken or self._is_free(match.reversed()))

    def _is_free(self, match: Match) -> bool:
        return match.known not in self._taken or self._taken[match.known].find(1, match.start, match.end) < 0

    def _take(self, matches: Iterable[Match]) -> None:
        for match in matches:
            taken = self._taken.get(match.known) or bytearray(len(match.known.characters))
            taken[match.start : match.end] = b"\1" * match.length
            self._taken[match.known] = taken


def _one_within_the_other(known: Text, new: Text) -> Match:
    """Return the alignment under which the shorter of two texts is first found in the longer."""
    position = known.characters.find(new.characters)
    return Match(known, new, position if position >= 0 else -new.characters.find(known.characters))
