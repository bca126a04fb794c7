"""Merge several files' documents, so that each text is there once and has all its labels."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from more_itertools import unique_everseen

from allennlp_multisource.corpus.merging.index import Index
from allennlp_multisource.corpus.merging.matching import match_file
from allennlp_multisource.corpus.merging.projecting import project_labels
from allennlp_multisource.corpus.merging.texts import Text
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.model import Document
from allennlp_multisource.runtime.schemes import Scheme


class Merge:
    """The documents of several files, on their way to being one list.

    `add` matches the files one by one, and no label moves until `documents` is called. So `shares` can first
    show whether the files are about the same texts, and should be merged at all.
    """

    def __init__(self, scheme: Scheme, options: ReadOptions, findings: Findings) -> None:
        self.scheme, self.options, self.findings = scheme, options, findings
        self.files: list[list[Text]] = []
        """Apart from corrections."""
        self._index = Index()
        self._moves: list[tuple[list[Text], bool]] = []
        """In order: texts that hand their labels on, and whether those are the later labels."""

    def add(self, documents: Sequence[Document], corrects: bool = False) -> list[Document]:
        """Match a file's documents, and return those that are in no earlier file.

        A file that `corrects` is known to be about the others' texts, and has no say in their ids and order.
        """
        if corrects or len(self.files) == 1:
            self._index.rows = self._in_order()
        texts = match_file(documents, self._index, corrects, self.options.language, self.findings)
        new, covered, taken_in = [], [], []
        for text in texts:
            if text.is_covered:
                covered.append(text)
                text.document.id = None if corrects else text.document.id
                continue
            new.append(text)
            for match in text.matches:  # shorter texts, whose place this one takes
                match.known.matches = [match.reversed()]
                taken_in.append(match.known)
        self._index.add(new)
        self._moves += [(taken_in, False), (covered, True)]
        if not (corrects and self.files):
            self.files.append(texts)
        return [text.document for text in new if not text.matches]

    def shares(self) -> tuple[float, list[float]]:
        """Return the share of all texts that are in several files, and that of each file's characters."""
        shared: Counter[Text] = Counter()
        for texts, _ in self._moves:
            for match in chain.from_iterable(text.matches for text in texts):
                shared[match.known] += match.length
                shared[match.new] += match.length
        distinct = in_several = 0
        by_file = []
        for file in self.files:
            distinct += len({text.key for text in file})
            in_several += len({text.key for text in file if shared[text]})
            size = sum(len(text.characters) for text in file)
            by_file.append(sum(min(shared[text], len(text.characters)) for text in file) / max(size, 1))
        return in_several / max(distinct, 1), by_file

    def documents(self) -> list[Document]:
        """Move the labels, and return one document for each text, in the order that the files agree on."""
        self._drop_annotators_fields()
        for texts, are_later in self._moves:
            project_labels(texts, self.scheme, self.findings, overrule=are_later)
        return [text.document for text in self._in_order()]

    def _drop_annotators_fields(self) -> None:
        """Remove the fields that are each annotator's own, as their notes or their confidence are.

        Those are the ones that differ between an item's copies, in files that have the same fields.
        """
        texts = [text for file in self.files for text in file if text.document.fields]
        private: set[str] = set()
        for match in chain.from_iterable(text.matches for text in texts):
            ours, theirs = match.new.document.fields or {}, match.known.document.fields or {}
            if ours.keys() == theirs.keys():
                private.update(key for key in ours if str(ours[key]) != str(theirs[key]))
        if private:
            for document in (text.document for text in texts):
                fields = (document.fields or {}).items()
                document.fields = {key: value for key, value in fields if key not in private}

    def _in_order(self) -> list[Text]:
        """Return the texts that remain, in an order that agrees with each file's: a topological sort.

        Where the files conflict, the earlier one wins.
        """
        followers = defaultdict(list)
        waiting: Counter[int] = Counter()
        for file in self.files:
            for before, after in pairwise(unique_everseen(chain.from_iterable(map(_destinations, file)))):
                followers[before].append(after)
                waiting[after] += 1
        numbers = [text.number for text in self._index.texts if not text.is_covered]
        ready = [number for number in numbers if not waiting[number]]
        placed: dict[int, Text] = {}
        unplaced = (number for number in numbers if number not in placed)
        while len(placed) < len(numbers):
            number = heapq.heappop(ready) if ready else next(unplaced)
            placed[number] = self._index.texts[number]
            for after in followers[number]:
                waiting[after] -= 1
                if not waiting[after] and after not in placed:
                    heapq.heappush(ready, after)
        return list(placed.values())


def _destinations(text: Text) -> Iterator[int]:
    """Yield the numbers of the texts in which this one's labels end up."""
    if not text.is_covered:
        yield text.number
        return
    for match in text.matches:
        yield from _destinations(match.known)
