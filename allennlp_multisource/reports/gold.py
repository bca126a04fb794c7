"""Pair a file of true labels with the input's records, and score labels against them."""

import logging
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Optional

from allennlp_multisource.corpus.files import PathLike
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.problems import InputError
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.record import Corpus, Record, Tags
from allennlp_multisource.corpus.schemes import Scheme
from allennlp_multisource.corpus.scoring import Scorer
from allennlp_multisource.reports.data import Match, Scores

logger = logging.getLogger(__name__)
Labels = Sequence[Optional[str]]


def read_gold(path: PathLike, corpus: Corpus, options: ReadOptions) -> list[Optional[Tags]]:
    """The true tags of each of the corpus's records, or `None` where the file has none."""
    # The layout of the gold file is its own; how text is decoded and tokenised is the input's.
    scheme = options.scheme if options.wants_characters or options.scheme == "plain" else None
    gold = read_corpus(
        path, replace(options, format=None, columns=None, files_are=None, scheme=scheme, domain_pattern=None)
    )
    if corpus.scheme not in (gold.scheme, Scheme.PLAIN):
        raise InputError(
            f"{path}: its tags are {gold.scheme.value}, and the input's are {corpus.scheme.value}."
        )
    if len(gold.sources) > 1 and not any(record.tags for record in gold.records):
        raise InputError(
            f"{path}: gold needs one label a token, and this has {len(gold.sources)} annotators."
        )
    matched = match_gold(corpus.records, gold.records)
    found = sum(tags is not None for tags in matched)
    if not found:
        raise InputError(
            f"{path}: none of its labelled records is in the input. Their words must be the same."
        )
    if found < len(gold.records):
        logger.warning(
            "warning: gold records without labels or not in the input: %s", f"{len(gold.records) - found:,}"
        )
    return matched


def match_gold(records: Sequence[Record], gold: Sequence[Record]) -> list[Optional[Tags]]:
    """Records are paired by their words. Those with the same words are paired in order."""
    waiting: defaultdict[Hashable, deque[Optional[Tags]]] = defaultdict(deque)
    for record in gold:
        alone = next(iter(record.annotations.values())) if len(record.annotations) == 1 else None
        waiting[_content(record)].append(record.tags or alone)
    return [queue.popleft() if (queue := waiting.get(_content(record))) else None for record in records]


def _content(record: Record) -> Hashable:
    if record.tokens is not None:
        return tuple(record.tokens)
    return record.text or frozenset((record.features or {}).items()) or record.id


def score_labels(scheme: Scheme, pairs: Iterable[tuple[Labels, Optional[Labels]]]) -> Optional[Scores]:
    """Score (given, expected) labellings on the tokens that both know, if there are any."""
    scorer = Scorer(scheme)
    for given, expected in pairs:
        if expected is not None and None in given:
            expected = [None if tag is None else wanted for tag, wanted in zip(given, expected, strict=True)]
        if expected is not None:
            scorer.add(given, expected)
    if not scorer.counts["tags", ""]:
        return None
    names = ("correct", "predicted", "expected")
    return scores_of({label: [scorer.counts[name, label] for name in names] for label in scorer.labels})


def scores_of(counts: dict[str, list[int]]) -> Scores:
    """From each type's correct, marked and expected spans."""
    totals = [sum(row[column] for row in counts.values()) for column in range(3)]
    return Scores(Match.of(*totals), {name: Match.of(*row) for name, row in counts.items() if any(row)})
