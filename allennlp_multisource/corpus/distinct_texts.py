"""Which records count as one text, when we ask how many texts have a word.

A model that keeps a word which only one text had gives that text away. A name recurs in the sentences of
its document and in each annotator's copy of it, so neither occurrences nor records can be counted.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from more_itertools import map_reduce

from allennlp_multisource.documents.record import Record

FEWEST_TEXTS = 2
"""A model may store a word or a phrase if at least so many distinct texts have it."""
_NO_LETTERS = re.compile(r"[\W_]+")
_SENTENCE_ID = re.compile(r"(.*)@\d+")
"""The id that a sentence gets when a long text is split: the text's id, and an offset."""


def wording(parts: Iterable[str]) -> str:
    """Return a text's letters and digits, which copies share however they were cased, spaced or tokenised."""
    return _NO_LETTERS.sub("", "".join(parts)).casefold()


def grouped_by_text(records: Sequence[Record]) -> list[list[int]]:
    """Return the indices of the records, in one group for each distinct text.

    The sentences of a document are one text. All copies of a sentence go to the longest document that has it.

    >>> sentences = [Record(["Kim", "fell"], id="a@0"), Record(["Kim", "left"], id="a@9")]
    >>> grouped_by_text([*sentences, Record(["Lee", "left"]), Record(["kim", "fell", "."])])
    [[0, 1, 3], [2]]
    """
    wordings = [wording(each.tokens or each.text or sorted(each.features or ())) for each in records]
    documents: dict[Hashable, set[str]] = defaultdict(set)
    for index, record in enumerate(records):
        name: Hashable = (record.document and record.document.part_of) or index
        if split_from := _SENTENCE_ID.fullmatch(record.id or ""):
            name = record.domain, split_from[1]
        documents[name].add(wordings[index])
    shortest_first = sorted(documents.values(), key=lambda own: (len(own), sorted(own)))
    text_of = {letters: number for number, own in enumerate(shortest_first) for letters in own}
    return list(map_reduce(range(len(records)), lambda index: text_of[wordings[index]]).values())
