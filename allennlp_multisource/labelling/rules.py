"""Finding the phrases and token patterns of rules in records."""

import logging
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from allennlp_multisource.documents.findings import listed, shown
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.documents.text import spelled_out
from allennlp_multisource.errors import InputError
from allennlp_multisource.labelling.rule_files import Rule
from allennlp_multisource.labelling.sources import Labeller
from allennlp_multisource.labelling.texts import ready_to_label
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan
from allennlp_multisource.runtime.tokenizing import UNSPACED, blank_pipeline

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

    def _key(self, text: str) -> str:
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
        return _LOOSE_SPACE.sub("", " ".join((text.casefold() if self.ignore_case else text).split()))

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
        self.matcher = Matcher(self.vocab, validate=True)
        for pattern, label, where in rules:
            tokens: Any = pattern
            if needed := _NEED_A_MODEL & {name.upper() for token in tokens for name in token}:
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
        for label, start, end in self.matcher(Doc(self.vocab, words, spaces)):
            yield TokenSpan(start, end, self.vocab.strings[label])


def rule_labeller(
    rules: Sequence[Rule], ignore_case: bool = False, language: str = "en", classifies: bool = False
) -> Labeller:
    """Of matches that overlap, the longest wins, and then the first. One that has two types is left out.

    If it `classifies`, a document gets the type that all its matches share.
    """
    phrases = _Phrases(rules, ignore_case)
    finders = [phrases.find]
    if patterns := [rule for rule in rules if not isinstance(rule.pattern, str)]:
        finders.append(_TokenPatterns(patterns, language).find)
    if ignore_case and not phrases.keys:
        raise InputError("--ignore-case is for phrases, and these are token patterns. Use LOWER in them.")
    if unclear := [shown(key) for key, labels in phrases.labels.items() if len(labels) > 1]:
        logger.warning("warning: phrases with several types are not marked: %s", listed(unclear, 5))

    def tags(sentence: Record) -> Tags:
        spans = _longest(chain.from_iterable(find(sentence) for find in finders))
        if not classifies:
            return [*Scheme.BIO.tags(spans, sentence.length)]
        classes = {span.label for span in spans}
        return [classes.pop() if len(classes) == 1 else None]

    def label(records: Sequence[Record]) -> list[Tags]:
        return list(
            map(tags, ready_to_label(records, Scheme.BIO, False, language) if classifies else records)
        )

    scheme = Scheme.PLAIN if classifies else Scheme.BIO
    types = sorted({rule.label for rule in rules})
    return Labeller(label, scheme, types, classifies, abstains=True)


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
