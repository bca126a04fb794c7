"""Find the labels that another file, such as a gold file, gives to a corpus's records."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Optional

from allennlp_multisource.corpus.alignment import MarkedText, check_language
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.describing import log_reading
from allennlp_multisource.corpus.formats.base import Item
from allennlp_multisource.corpus.merging.merging import place
from allennlp_multisource.corpus.merging.overlaying import Overlay
from allennlp_multisource.corpus.merging.passages import Overlap, Passage, content
from allennlp_multisource.corpus.merging.places import Places
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import as_records, read_items
from allennlp_multisource.documents.counting import scheme_of
from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.record import TUNING_GOLD, Record, Tags
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike
from allennlp_multisource.runtime.collector import collector_paused
from allennlp_multisource.runtime.schemes import Scheme

logger = logging.getLogger(__name__)


class _Matched(NamedTuple):
    tags: list[Optional[Tags]]
    """For each record. A tag is unknown where gold covers only a part of the record."""
    left: list[Item]
    """The gold that is in no record."""


def read_gold(path: PathLike, corpus: Corpus, options: ReadOptions) -> list[Optional[Tags]]:
    """The true tags of each of the corpus's records, or `None` where the file has none."""
    return _read(path, corpus, options, keep_unmatched=False)[0]


def read_gold_records(path: PathLike, corpus: Corpus, options: ReadOptions) -> list[Optional[Record]]:
    """Each of the corpus's records with the file's labels as its own, or `None` where the file has none."""
    pairs = zip(corpus.records, read_gold(path, corpus, options), strict=True)
    return [(tags and replace(record.without_labels(), tags=tags)) or None for record, tags in pairs]


def add_tuning_gold(
    path: PathLike, corpus: Corpus, options: ReadOptions, keep_unmatched: bool = False
) -> list[bool]:
    """Add a gold file's labels to the records as the source `TUNING_GOLD`, and say which got them.

    With `keep_unmatched`, gold on other texts becomes new records, which a tagger can learn from.
    """
    gold, new = _read(path, corpus, options, keep_unmatched)
    corpus.records += [record.without_labels() for record in new]
    gold += [record.tags for record in new]
    for record, tags in zip(corpus.records, gold, strict=True):
        if tags is not None:
            record.annotations[TUNING_GOLD] = tags
    return [tags is not None for tags in gold]


def match_gold(records: Sequence[Record], gold: Sequence[Record]) -> list[Optional[Tags]]:
    """The tags that `gold` gives to each record. They are paired by id and offset, and then by text."""
    return _match(records, _labelled(gold), scheme_of(gold), ReadOptions(), Findings(strict=True)).tags


@collector_paused()
def _read(
    path: PathLike, corpus: Corpus, options: ReadOptions, keep_unmatched: bool
) -> tuple[list[Optional[Tags]], list[Record]]:
    # The layout of the gold file is its own; how text is decoded and tokenised is the input's.
    given = options.scheme if options.wants_characters or options.scheme == "plain" else None
    options = replace(options.for_other_file(), scheme=given)
    findings = Findings(True, options.skip_bad_records)
    items, scheme = read_items(path, options, findings)
    kinds = [_kind(each) for each in (items, corpus.records) if each]
    if len(set(kinds)) > 1:
        raise InputError(f"{path}: it holds {kinds[0]}, and the input holds {kinds[1]}. Check the file.")
    # A few plain tags can look like another scheme, which matters only if they make records of their own.
    if scheme and scheme is not corpus.scheme and (keep_unmatched or corpus.scheme is not Scheme.PLAIN):
        raise InputError(f"{path}: its tags are {scheme.value}, and the input's are {corpus.scheme.value}.")
    if all(item.tags is None for item in items) and any(len(item.annotations) > 1 for item in items):
        sources = {name for item in items for name in item.annotations}
        raise InputError(f"{path}: gold needs one label a token, and this has {len(sources)} annotators.")
    gold = _labelled(items)
    tags, left = _match(corpus.records, gold, corpus.scheme, options, findings)
    found = len(gold) - len(left)
    if keep_unmatched and corpus.scheme is not Scheme.BIES:
        check_language((item for item in left if isinstance(item, MarkedText)), options, findings)
    new = [
        record
        for number, item in enumerate(left if keep_unmatched else (), len(corpus.records) + 1)
        for record in as_records(item, number, corpus.scheme, options, findings)
    ]
    log_reading(Corpus([], corpus.scheme, notes=findings.notes, problems=findings.problems))
    if not found and not new:
        raise InputError(
            f"{path}: none of its labelled records is in the input, by id or by text. "
            "Give the input that they were taken from."
        )
    scored = sum(each is not None for each in tags)
    logger.info(
        "%s", f"{path}: {found:,} of {len(items):,} records matched, and label {scored:,} of the input's"
    )
    if lost := len(items) - (len(gold) if keep_unmatched else found):
        logger.warning("warning: gold records without labels or not in the input: %s", f"{lost:,}")
    return tags, new


def _kind(items: Sequence[Item]) -> str:
    return (
        "documents to classify" if isinstance(items[0], Record) and items[0].is_document else "texts to tag"
    )


def _labelled(items: Sequence[Any]) -> list[Item]:
    """The items that have one labelling, with that as their own."""
    gold = []
    for item in items:
        labels: list[Any] = list(item.annotations.values()) if item.tags is None else [item.tags]
        if len(labels) == 1:
            gold.append(replace(item, tags=labels[0], annotations={}))
    return gold


def _match(
    records: Sequence[Record], gold: Sequence[Item], scheme: Scheme, options: ReadOptions, findings: Findings
) -> _Matched:
    passages = [Passage(record.without_labels()) for record in records]
    places = Places()
    places.add(passages)
    places.number(passages)
    placed = place(gold, places, True, options, findings)
    laid_over: dict[Passage, list[Overlap]] = defaultdict(list)
    for overlap in (overlap for _, overlaps in placed for overlap in overlaps):
        laid_over[overlap.known].append(overlap)
    overlay = Overlay(scheme, options, findings)
    for known, overlaps in laid_over.items():
        item: Any = overlaps[0].new.item
        if not known.is_divisible or (overlaps[0].holds_known and content(item) == content(known.item)):
            known.item.tags = item.tags
        else:
            overlay.copy(known, overlaps)
    tags: list[Any] = [passage.item.tags for passage in passages]
    return _Matched(tags, [passage.item for passage, overlaps in placed if not overlaps])
