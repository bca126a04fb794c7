"""Find the labels that other files, such as gold files, give to a corpus's records."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.corpus import Corpus, Records
from allennlp_multisource.corpus.describing import log_findings
from allennlp_multisource.corpus.files.inputs import Input, as_list
from allennlp_multisource.corpus.labels.vetting import vet_truth
from allennlp_multisource.corpus.merging.onto_records import labels_onto
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_documents
from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.names import named
from allennlp_multisource.documents.record import TUNING_GOLD, Record, Row
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.view import View
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.collector import collector_paused
from allennlp_multisource.runtime.schemes import Scheme

logger = logging.getLogger(__name__)
_CHANCE_DRAWN = "chance_drawn"
"""The field in which a judgement from a report has its record's chance of being drawn for judging."""


class _Gold(NamedTuple):
    """The true labels that one or several files give."""

    matched: list[Optional[Record]]
    """For each of the corpus's records. Its tokens are unknown where gold covers only a part of it."""
    new: list[Record]
    """The gold on other texts, if that was asked for."""
    is_judged: bool
    """Whether it holds judgements that were made from a report."""


def read_gold_records(files: Input, corpus: Corpus, options: ReadOptions) -> list[Optional[Record]]:
    """Return each of the corpus's records with the files' labels as its own, or `None` where they have none.

    Records are matched by id or by text, and a later file corrects an earlier one. A record holds a set of
    spans if it has overlaps, or if documents have several classes.
    """
    return _read_each(files, corpus, options, keep_unmatched=False).matched


def add_tuning_gold(
    files: Input, corpus: Corpus, options: ReadOptions, keep_unmatched: bool = False
) -> list[bool]:
    """Add gold files' labels to the corpus as the source `TUNING_GOLD`, and say which records got them.

    With `keep_unmatched`, gold on other texts becomes new records, which a tagger can learn from.
    """
    matched, new, is_judged = _read_each(files, corpus, options, keep_unmatched)
    if is_judged:
        corpus.judges = corpus.judges | {TUNING_GOLD}
    gold = [*matched, *new]
    records = chain(corpus.rows, (record.without_labels() for record in new))
    labels = Labels.of_rows(map(_with_truth, records, gold), corpus.scheme)
    corpus.records = Records(replace(labels, trusted=corpus.labels.trusted | {TUNING_GOLD}))
    return [truth is not None for truth in gold]


def _with_truth(record: Record, truth: Optional[Record]) -> Row:
    """Return a record's row, with the labels of `truth` as those of the source `TUNING_GOLD`."""
    if truth is None:
        return record.as_row()
    details = {**record.details, **truth.details_of(None, TUNING_GOLD)}
    document, answers = replace(record, details=details).as_row()
    judged, [(_, scope, true)] = truth.as_row()
    if judged.fields and _CHANCE_DRAWN in judged.fields:
        document.fields = {**(document.fields or {}), _CHANCE_DRAWN: judged.fields[_CHANCE_DRAWN]}
    return document, [*answers, (TUNING_GOLD, scope, true)]


def without_learned(
    gold: Sequence[Optional[Record]], corpus: Corpus, trusted: Sequence[str]
) -> list[Optional[Record]]:
    """Return the gold without the records that have labels from `--tune` or from a trusted source.

    The consensus copies those, so a score that counted them would be too high.
    """
    labels = corpus.labels
    is_learned = labels.per_record(labels.by({TUNING_GOLD, *named(trusted, labels.sources, "--trusted")}))
    kept = [None if learned else truth for learned, truth in zip(is_learned, gold, strict=True)]
    if dropped := kept.count(None) - list(gold).count(None):
        logger.warning(
            "Records of --gold that are also in --tune or trusted, and are not scored: %s", f"{dropped:,}"
        )
    return kept


def _read_each(files: Input, corpus: Corpus, options: ReadOptions, keep_unmatched: bool) -> _Gold:
    """Read and check each file alone, and let it correct the earlier ones, as a later round does.

    Returns the truth for each record of the corpus, or `None` where no file has it, and apart from those the
    records that the corpus lacks. A later file can correct these too.
    """
    size, is_judged = len(corpus.records), False
    truths: list[Optional[Record]] = [None] * size
    for path in [files] if isinstance(files, Mapping) else as_list(files):
        gold = _read(path, corpus, options, keep_unmatched)
        corrected = 0
        for index, (earlier, later) in enumerate(zip(truths, gold.matched, strict=True)):
            if earlier and later:
                truths[index], overrules = _laid_over(earlier, later, corpus.scheme)
                corrected += overrules
            else:
                truths[index] = earlier or later
        if corrected:
            logger.warning("warning: %s corrects an earlier file's labels in %d records", path, corrected)
        truths += gold.new
        if gold.new:
            corpus = replace(corpus, records=[*corpus.rows, *(each.without_labels() for each in gold.new)])
        is_judged |= gold.is_judged
    return _Gold(truths[:size], list(filter(None, truths[size:])), is_judged)


def _laid_over(earlier: Record, later: Record, scheme: Scheme) -> tuple[Record, bool]:
    """Return one record's labels from two files, and whether the later file overrules any of them.

    The earlier labels stand on the tokens that the later file leaves unknown, and for types that it lacks.
    """
    old, new = (each.span_set(scheme) or SpanSet() for each in (earlier, later))
    knew, knows = earlier.scope().knows, later.scope().knows
    kept = {
        span
        for span in old.spans
        if new.unknown.issuperset(range(span.start, span.end)) or not (knows is None or span.label in knows)
    }
    overruled = set(old.spans).difference(kept, new.spans)
    unknown = new.unknown & old.unknown.union(*(range(span.start, span.end) for span in overruled))
    scope = replace(later.scope(), knows=None if knew is None or knows is None else knew | knows)
    both = replace(later, tags=None, spans=SpanSet.of([*kept, *new.spans], unknown), scopes={None: scope})
    both.details = {**earlier.details, **later.details}
    is_flat = not (earlier.has_span_sets or later.has_span_sets or both.has_overlaps)
    return both.with_tags(scheme) if is_flat else both, bool(overruled)


@collector_paused()
def _read(path: Input, corpus: Corpus, options: ReadOptions, keep_unmatched: bool) -> _Gold:
    # The layout of the gold file is its own; how text is decoded and tokenised is the input's.
    """Read one gold file, put its labels on the corpus's own tokens, and check them against the sources.

    With `keep_unmatched`, its texts that the corpus lacks are tokenised too, and returned as new records.
    """
    wanted = options.scheme if options.wants_characters or options.scheme == "plain" else None
    options = replace(options.for_other_file(), scheme=wanted)
    findings = Findings(True, options.skip_bad_records)
    documents, scheme, *_ = read_documents(path, options, findings, corpus.labels)
    _check_fit(path, documents, scheme, corpus, keep_unmatched)
    gold = _with_one_labelling(documents)
    given = list(corpus.rows)
    matched, left = labels_onto(given, corpus, gold, options, findings)
    found = len(gold) - len(left)

    view = View(corpus.scheme, options, findings)
    unmatched = left if keep_unmatched else []
    view.check_language(unmatched)
    new_rows = chain.from_iterable(map(view.rows, unmatched, count(len(given) + 1)))
    new = [record for record in Labels.of_rows(new_rows, corpus.scheme) if record.is_labelled]
    if options.inside_token == "split":  # the corpus's tokens can no longer be split
        view = replace(view, options=replace(options, inside_token="expand"))
    labelled = [document for document in matched if document.is_labelled]
    truths = iter(Labels.of_rows(chain.from_iterable(map(view.rows, labelled)), corpus.scheme))
    records = [_as_truth(next(truths)) if document.is_labelled else None for document in matched]
    records = vet_truth(given, records, corpus.scheme, str(path), options, findings)

    log_findings(findings.notes, findings.problems)
    if not found and not new:
        raise InputError(
            f"{path}: none of its labelled records is in the input, by id or by text. "
            "Give the input that they were taken from."
        )
    scored = sum(record is not None for record in records)
    matches = f"{found:,} of {len(documents):,} records matched, and label {scored:,} of the input's"
    logger.info("%s: %s", path, matches)
    if lost := len(documents) - (len(gold) if keep_unmatched else found):
        logger.warning("warning: gold records without labels or not in the input: %s", f"{lost:,}")
    return _Gold(records, new, bool(findings.finished))


def _check_fit(
    path: Input, documents: Sequence[Document], scheme: Scheme, corpus: Corpus, makes_records: bool
) -> None:
    """Refuse a file whose labels are of another kind than the corpus's, or are several people's.

    `makes_records` says that its unmatched texts will join the corpus.
    """
    kinds = {True: "documents to classify", False: "texts to tag"}
    if documents and corpus.records and documents[0].classifies != corpus.task.classifies:
        own, other = kinds[documents[0].classifies], kinds[corpus.task.classifies]
        raise InputError(f"{path}: it holds {own}, and the input holds {other}. Check the file.")
    has_rows = any(each.task is Task.TAGS and each.is_labelled for each in documents)
    # A few plain tags can look like another scheme, which matters only if they make records of their own.
    if has_rows and scheme is not corpus.scheme and (makes_records or corpus.scheme is not Scheme.PLAIN):
        raise InputError(f"{path}: its tags are {scheme.value}, and the input's are {corpus.scheme.value}.")
    has_own_labels = any(each.reference for each in documents)
    if not has_own_labels and any(len(each.annotations) > 1 for each in documents):
        sources = {name for each in documents for name in each.annotations}
        raise InputError(f"{path}: gold needs one label a token, and this has {len(sources)} annotators.")


def _with_one_labelling(documents: Sequence[Document]) -> list[Document]:
    """Return the documents that have labels of their own or of one annotator, with those as their own."""
    gold = []
    for document in documents:
        labels = [document.reference] if document.reference else list(document.annotations.values())
        if len(labels) == 1:
            gold.append(replace(document, reference=labels[0], annotations={}))
    return gold


def _as_truth(record: Record) -> Optional[Record]:
    """Return a record with its gold labels but no confidences or sources, or `None` if it has no labels."""
    return (
        replace(record, confidences=None, given_by=None, probabilities=None) if record.is_labelled else None
    )
