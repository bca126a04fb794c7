"""Finding the phrases and token patterns of rules in records."""

import logging
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

from allennlp_multisource.documents.findings import listed, shown
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import spelled_out
from allennlp_multisource.errors import InputError
from allennlp_multisource.labelling.rule_files import Rule
from allennlp_multisource.labelling.sources import Labeller
from allennlp_multisource.labelling.texts import ready_to_label
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan
from allennlp_multisource.runtime.tokenizing import UNSPACED, blank_pipeline, sentence_starts

logger = logging.getLogger(__name__)
_LETTER = rf"[^\W{UNSPACED}]"
_LOOSE_SPACE = re.compile(rf"(?<!{_LETTER}) | (?!{_LETTER})")
_NEED_A_MODEL = {"POS", "TAG", "MORPH", "DEP", "LEMMA", "ENT_TYPE", "ENT_IOB", "ENT_ID", "ENT_KB_ID", "_"}


class _Phrases:
    """Matches whole tokens by their characters, where spaCy's matcher would need the phrase's own tokens.

    So `Coca-Cola` is found whether a file has it as one token or as three.
    """

    def __init__(self, rules: Sequence[Rule], ignore_case: bool) -> None:
        self.ignore_case = ignore_case
        self.labels: defaultdict[str, set[str]] = defaultdict(set)
        for phrase, label, _ in rules:
            if isinstance(phrase, str):
                self.labels[self._key(phrase)].add(label)
        self.keys = sorted(self.labels)
        self._last_words = {key.rpartition(" ")[2] for key in self.keys}

    def _key(self, text: str) -> str:
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
        return _LOOSE_SPACE.sub("", " ".join((text.casefold() if self.ignore_case else text).split()))

    def split_stops(self, record: Record) -> Record:
        """Split a full stop from a phrase's last word. spaCy keeps it after a capital, as in `vitamin D.`."""
        cut = {
            number
            for number, token in enumerate(record.tokens or ())
            if token.endswith(".")
            and self._key(token[:-1]) in self._last_words
            and self._key(token) not in self._last_words
        }
        if not cut:
            return record
        text, offsets = spelled_out(record)
        edges = (
            (start, end - 1, end) if number in cut else (start, end)
            for number, (start, end) in enumerate(offsets)
        )
        offsets = [piece for each in edges for piece in pairwise(each)]
        return replace(record, text=text, offsets=offsets, tokens=[text[start:end] for start, end in offsets])

    def find(self, record: Record) -> Iterator[TokenSpan]:
        text, offsets = spelled_out(record)
        for first, (start, _) in enumerate(offsets if self.keys else ()):
            for last in range(first, len(offsets)):
                key = self._key(text[start : offsets[last][1]])
                at = bisect_left(self.keys, key)
                if not key or at == len(self.keys) or not self.keys[at].startswith(key):
                    break
                yield from (TokenSpan(first, last + 1, label) for label in self.labels.get(key, ()))


class _TokenPatterns:
    def __init__(self, rules: Sequence[Rule], language: str) -> None:
        from spacy.matcher import Matcher

        self.vocab = blank_pipeline(language).vocab
        self.language, self.matcher = language, Matcher(self.vocab, validate=True)
        self.attributes: set[str] = set()
        for pattern, label, where in rules:
            tokens: Any = pattern
            self.attributes.update(name.upper() for token in tokens for name in token)
            if needed := _NEED_A_MODEL & self.attributes:
                raise InputError(
                    f"{where}: {min(needed)} needs a trained spaCy pipeline, and none is run. "
                    "Use attributes of the text itself, such as LOWER, SHAPE, LIKE_NUM or REGEX."
                )
            try:
                self.matcher.add(label, [tokens])
            except (ValueError, re.error) as error:
                raise InputError(
                    f"{where}: spaCy refuses this pattern. {' '.join(str(error).split())}"
                ) from None

    def find(self, record: Record) -> Iterator[TokenSpan]:
        from spacy.tokens import Doc

        text, offsets = spelled_out(record)
        words = [text[start:end].encode(errors="replace").decode() or " " for start, end in offsets]
        spaces = [text[end : end + 1].isspace() for _, end in offsets]
        document = Doc(self.vocab, words, spaces)
        if self.attributes & {"IS_SENT_START", "SENT_START"}:
            starts = {0, *sentence_starts(text, offsets, self.language)}
            for token in document:
                token.is_sent_start = token.i in starts
        if "NORM" in self.attributes:  # the tokenizer sets some, such as `not` for `n't`
            norms = {
                (each.idx, each.text): each.norm_
                for each in blank_pipeline(self.language).make_doc(document.text)
            }
            for token in document:
                token.norm_ = norms.get((token.idx, token.text), token.norm_)
        for label, start, end in self.matcher(document):
            yield TokenSpan(start, end, self.vocab.strings[label])


def rule_labeller(
    rules: Sequence[Rule], ignore_case: bool = False, language: str = "en", task: Task = Task.TAGS
) -> Labeller:
    """Return a labeller that gives the rules' matches in the form of a task.

    As tags, the longest of overlapping matches wins, and then the first; one with two types is left out.
    As one class, a document gets the type that all its matches share. The other tasks keep every match.
    """
    phrases = _Phrases(rules, ignore_case)
    finders = [phrases.find]
    if patterns := [rule for rule in rules if not isinstance(rule.pattern, str)]:
        finders.append(_TokenPatterns(patterns, language).find)
    if ignore_case and not phrases.keys:
        raise InputError("--ignore-case is for phrases, and these are token patterns. Use LOWER in them.")
    unclear = [shown(key) for key, labels in phrases.labels.items() if len(labels) > 1]
    if unclear and task.is_flat:
        logger.warning("warning: phrases with several types are not marked: %s", listed(unclear, 5))

    def answer(sentence: Record) -> SpanSet:
        matches = chain.from_iterable(find(sentence) for find in finders)
        spans = SpanSet.of(_longest(matches) if task.is_flat else matches)
        if not task.classifies:
            return spans
        classes = SpanSet.of_classes(spans.classes)
        is_answer = len(classes.spans) == 1 or (classes.spans and not task.is_flat)
        return classes if is_answer else SpanSet(unknown=frozenset([0]))

    def label(records: Sequence[Record]) -> list[SpanSet]:
        if task.classifies:
            records = list(map(phrases.split_stops, ready_to_label(records, Scheme.BIO, False, language)))
        return list(map(answer, records))

    scheme = Scheme.PLAIN if task.classifies else Scheme.BIO
    types = sorted({rule.label for rule in rules})
    return Labeller(label, scheme, types, task.classifies, True, task.is_flat, phrases.split_stops)


def _longest(matches: Iterator[TokenSpan]) -> list[TokenSpan]:
    labels: defaultdict[tuple[int, int], set[str]] = defaultdict(set)
    for start, end, label in matches:
        labels[start, end].add(label)
    taken: set[int] = set()
    spans = []
    for start, end in sorted(labels, key=lambda edges: (edges[0] - edges[1], edges)):
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            if len(labels[start, end]) == 1:
                spans.append(TokenSpan(start, end, *labels[start, end]))
    return spans
