"""Words that are labelled in several ways, which shows without any overlap between annotators."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Optional

from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import Tags
from allennlp_multisource.reports.data import Phrase
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme
from allennlp_multisource.runtime.tokenizing import is_unspaced

_LONGEST = 8


def joined(words: Sequence[str], scheme: Scheme) -> str:
    """Return tokens as a text. Chinese, Japanese and Thai get no spaces, except between Latin words.

    >>> joined(["我", "在", "New", "York", "住"], Scheme.BIO), joined(["in", "York"], Scheme.BIO)
    ('我在New York住', 'in York')
    """
    if scheme is Scheme.BIES:
        return "".join(words)
    if 3 * sum(map(is_unspaced, words)) <= len(words):
        return " ".join(words)
    gaps = (" " * (pair.isascii() and len(pair) > 2) for pair in map("".join, pairwise(words)))
    return "".join(map(str.__add__, words, gaps)) + words[-1]


def words_at(labels: Labels, record: int, start: int, end: int) -> str:
    """Return some tokens of a record as a text. A document to classify has none."""
    return joined((labels.documents[record].tokens or [])[start:end], labels.scheme)


def find_phrases(agreed: Labels) -> tuple[list[Phrase], list[float]]:
    """Find the phrases that a consensus labels in several ways, or leaves unmarked in some places.

    Returns them with the most evenly split first, and for each record how far its mentions are in the
    minority. The outer spans are compared. A document's phrase is its whole text, if documents have one
    class.
    """
    mentions: defaultdict[tuple[str, ...], list[tuple[int, Optional[str]]]] = defaultdict(list)
    if not agreed.exclusive:
        return [], [0.0] * len(agreed)
    rows = [
        (number, tuple(record.tokens or [record.text or ""]), record.tags)
        for number, record in enumerate(agreed.outer())
        if record.tags and (record.tokens or record.text)
    ]
    for number, tokens, tags in rows:
        for start, end, label in agreed.scheme.spans(tags):
            mentions[tokens[start:end]].append((number, label))
    first_words = {phrase[0] for phrase in mentions if agreed.scheme is not Scheme.PLAIN}
    for number, tokens, tags in rows:
        starts = [start for start, token in enumerate(tokens) if token in first_words]
        for start in starts:
            for end in _unmarked(tags, start):
                if tokens[start:end] in mentions:
                    mentions[tokens[start:end]].append((number, None))

    ranked, doubts = {}, [0.0] * len(agreed)
    for phrase, found in mentions.items():
        counts = Counter(label for _, label in found)
        if len(counts) > 1:
            most = max(counts.values())
            for number, given in found:
                doubts[number] += (most - counts[given]) / len(found)
            labels = {label: count for label, count in counts.most_common() if label is not None}
            text = joined(phrase, agreed.scheme)
            ranked[most - len(found), -len(found), phrase] = Phrase(text, labels, counts[None])
    return [ranked[key] for key in sorted(ranked)], doubts


def _unmarked(tags: Tags, start: int) -> Iterator[int]:
    """Yield the ends of the stretches from a token on that are in no entity, or are several whole words."""
    words = 0
    for end, tag in enumerate(tags[start : start + _LONGEST], start + 1):
        if tag not in ((OUTSIDE,) if tags[start] == OUTSIDE else ("B", "I", "E", "S")):
            return
        words += tag in ("E", "S")
        if tag == OUTSIDE or (words > 1 and tag in ("E", "S") and tags[start] in ("B", "S")):
            yield end
