"""Word lists and token patterns as a source of labels."""

import logging
from collections.abc import Sequence
from itertools import pairwise

from allennlp_multisource.documents.findings import listed, shown
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.labelling.phrases import Phrases
from allennlp_multisource.labelling.rule_files import Rule
from allennlp_multisource.labelling.sources import Labeller
from allennlp_multisource.labelling.texts import ready_to_label
from allennlp_multisource.labelling.token_patterns import TokenPatterns
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

logger = logging.getLogger(__name__)
_NO_OPINION = SpanSet(unknown=frozenset([0]))


def rule_labeller(rules: Sequence[Rule], ignore_case: bool, language: str, task: Task) -> Labeller:
    """Return a labeller that gives the rules' matches in the form of a task.

    For `Task.TAGS`, the longest of overlapping matches wins, and then the first. A match with two types is
    left out. For `Task.CLASS`, a document gets the type that all its matches share, and otherwise no opinion.
    `Task.SPANS` and `Task.CLASSES` keep every match.
    """
    phrases = Phrases([rule for rule in rules if isinstance(rule.pattern, str)], ignore_case)
    token_rules = [rule for rule in rules if not isinstance(rule.pattern, str)]
    patterns = TokenPatterns(token_rules, language) if token_rules else None
    if ignore_case and not phrases.types:
        raise InputError("--ignore-case is for phrases, and these are token patterns. Use LOWER in them.")
    unclear = [shown(phrase) for phrase, types in phrases.types.items() if len(types) > 1]
    if unclear and task.is_flat:
        logger.warning("warning: phrases with several types are not marked: %s", listed(unclear, 5))

    def find_spans(records: Sequence[Record]) -> list[SpanSet]:
        found = phrases.find(records)
        if patterns:
            found = [[*{*own, *patterns.find(record)}] for own, record in zip(found, records, strict=True)]
        return [SpanSet(tuple(_longest(spans) if task.is_flat else sorted(spans))) for spans in found]

    def find_classes(records: Sequence[Record]) -> list[SpanSet]:
        sentences = phrases.split_stops(list(ready_to_label(records, Scheme.BIO, False, language)))
        answers = (SpanSet.of_classes(each.classes) for each in find_spans(sentences))
        return [
            _NO_OPINION if not each.spans or (task.is_flat and each.has_overlaps) else each
            for each in answers
        ]

    label, scheme = (find_classes, Scheme.PLAIN) if task.classifies else (find_spans, Scheme.BIO)
    types = sorted({rule.label for rule in rules})
    return Labeller(label, scheme, types, task.classifies, True, task.is_flat, phrases.split_stops)


def _longest(matches: list[TokenSpan]) -> list[TokenSpan]:
    """Return matches sorted and without overlaps. The longest wins, and then the first.

    A winner that has two types is then left out.
    """
    matches.sort()
    for one, other in pairwise(matches):
        if one.end > other.start:
            break
    else:
        return matches
    unclear = {one[:2] for one, other in pairwise(matches) if one[:2] == other[:2]}
    return [span for span in SpanSet(tuple(matches)).flattened().spans if span[:2] not in unclear]
