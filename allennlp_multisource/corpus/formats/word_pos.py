"""`word_POS`, `word/POS` or `word|POS|entity` items, a sentence a line."""

import re
from collections.abc import Iterator

from allennlp_multisource.corpus.formats.answers import tagged
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.segmented import segmentation
from allennlp_multisource.corpus.guessing.thresholds import FITTING_ITEMS, share
from allennlp_multisource.corpus.labels.spellings import entity_tag, is_structured
from allennlp_multisource.documents.findings import shown
from allennlp_multisource.documents.model import Document
from allennlp_multisource.runtime.tokenizing import is_unspaced

_TAG = "[!-.0-^`-{}~]+"
_ITEMS = {  # the first of those that fit equally is taken
    **{re.compile(rf"(.+){mark}{_TAG}{mark}(O|[BIESLU]-{_TAG})"): mark[-1] for mark in ("_", "/", r"\|")},
    **{re.compile(rf"(.+){mark}({_TAG})"): mark[-1] for mark in ("_", "/", r"\|")},
}
# The People's Daily corpus begins a line with its id, and brackets compounds: [a/ns b/n]nt.
_MARKUP = re.compile(
    r"^\d{8}-\d\d-\d{3}-\d{3}/m\s|(?<!\S)\[(?=[^\s/]+/[^\[]*?\w\]/?[a-z])|(?<=[a-z])\]/?[a-z]+(?!\S)"
)


def _sample(opened: OpenFile) -> list[str]:
    """Return the file's first items, apart from any that are too long to be words."""
    return [item for item in " ".join(opened.head).split()[:2000] if len(item) < 200]


def _pattern(opened: OpenFile) -> re.Pattern[str]:
    """Return the pattern that fits most of the file's first items."""
    items = _sample(opened)
    return max(_ITEMS, key=lambda pattern: share(map(pattern.fullmatch, items)))


def _recognises(opened: OpenFile) -> bool:
    items, pattern = _sample(opened), opened.once(_pattern)
    is_table = _ITEMS[pattern] == "|" and len(items) <= len(opened.head)
    return not is_table and share(map(pattern.fullmatch, items)) > FITTING_ITEMS


def _parse(opened: OpenFile) -> Iterator[Document]:
    """Yield each line as a sentence with its tags.

    A script without spaces is read as segmentation, unless its tags already are that, or are entities.
    """
    pattern = opened.once(_pattern)
    sample = list(filter(None, map(pattern.fullmatch, _sample(opened))))
    unspaced = is_unspaced("".join(match[1] for match in sample))
    has_scheme = all(is_structured(match[2]) for match in sample) and (
        all(len(match[1]) == 1 for match in sample) or any(entity_tag(match[2]) for match in sample)
    )
    as_characters = opened.options.wants_characters
    if unspaced:
        as_characters = not has_scheme and (as_characters or opened.options.scheme is None)
    if as_characters:
        opened.findings.note("The words were read as segmentation; set `scheme` to plain for their POS tags")
    for where, line in opened.filled_lines():
        if unspaced and _ITEMS[pattern] == "/":
            line, removed = _MARKUP.subn("", line)
            opened.findings.count("Line ids and brackets around compounds skipped", removed)
        words, tags = [], []
        for item in line.split():
            if match := pattern.fullmatch(item):
                words.append(match[1])
                tags.append(match[2])
            else:
                message = f"{shown(item)} has no tag. Write each word as word{_ITEMS[pattern]}TAG."
                opened.findings.bad_record("word without a tag", where, message)
        if words:
            yield segmentation(words, where) if as_characters else tagged(words, tags, where)


FORMAT = Format("word_pos", _recognises, _parse)
