"""Read any supported input into a `Corpus`.

The steps: list the files, parse each, bring tags to one scheme, join the files as annotators or
domains, and turn character spans into tagged sentences.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Optional

from allennlp_multisource.corpus._adapter import parse_input
from allennlp_multisource.corpus.alignment import MarkedText, align, check_language, in_scheme
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.describing import log_reading
from allennlp_multisource.corpus.files.inputs import Input
from allennlp_multisource.corpus.formats.base import Item
from allennlp_multisource.corpus.labels.normalizing import labellings, normalize_tags
from allennlp_multisource.corpus.labels.scoping import apply_scopes
from allennlp_multisource.corpus.merging.joining import join_files, name_of
from allennlp_multisource.corpus.merging.overlaying import labels_by_source
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.parsing import ParsedFile
from allennlp_multisource.documents.findings import SKIPPED, Findings, Unusable, shown
from allennlp_multisource.documents.record import Record
from allennlp_multisource.runtime.collector import collector_paused
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

_DEFAULTS = ReadOptions()


def read_corpus(path: Input, options: ReadOptions = _DEFAULTS) -> Corpus:
    """Read a file, a folder, a zip, a list of those, or a mapping from annotators or domains to them.

    Raises `InputError` at the first error, and logs how the input was understood and what was repaired.
    """
    corpus = _read(path, options, Findings(True, options.skip_bad_records))
    log_reading(corpus)
    return corpus


def inspect_corpus(path: Input, options: ReadOptions = _DEFAULTS) -> Corpus:
    """Read as much as can be read, and return every problem in `Corpus.problems` instead of raising."""
    return _read(path, options, Findings(False, options.skip_bad_records))


@collector_paused()
def _read(path: Input, options: ReadOptions, findings: Findings) -> Corpus:
    parsed = parse_input(path, options, findings)
    corpus = Corpus([], Scheme.PLAIN, "+".join(dict.fromkeys(part.format.name for part in parsed)))
    with findings.recovering():
        _make_one_kind(parsed, options)
        has_spans = any(isinstance(item, MarkedText) for part in parsed for item in part.items)
        tagged = _has_tags(parsed) or not has_spans
        corpus.scheme = _settle_labels(parsed, options, findings) if tagged else Scheme.BIO
        items = join_files(parsed, path, corpus.scheme, options, findings)
        if corpus.scheme is not Scheme.BIES:
            check_language((item for item in items if isinstance(item, MarkedText)), options, findings)
        for number, item in enumerate(_with_progress(items) if has_spans else items, 1):
            _set_domain(item, options, findings)
            corpus.records += as_records(item, number, corpus.scheme, options, findings)
        if not tagged:
            corpus.scheme = normalize_tags([corpus.records], options, findings)
        elif has_spans and corpus.scheme is Scheme.BIO:  # the spans may spell a type otherwise than the tags
            normalize_tags([corpus.records], replace(options, label_map=None, scheme="BIO"), findings)
        _check_lengths(corpus.records, options, findings)
        corpus.records = findings.kept(corpus.records)
        if corpus.records:
            apply_scopes(corpus, options, findings)
    if not corpus.records and not findings.has_errors:
        bad = next((problem for problem in findings.problems if problem.kind == SKIPPED), None)
        empty = "there are no records here. Check that it is the right file."
        findings.error("empty input", name_of(path), f"every record is bad, such as {bad}" if bad else empty)
    corpus.notes, corpus.problems = findings.notes, findings.problems
    corpus.export_names = findings.export_names
    return corpus


def read_items(path: Input, options: ReadOptions, findings: Findings) -> tuple[list[Item], Optional[Scheme]]:
    """An input whose character spans are not yet put on tokens, and the scheme of its tags if it has any."""
    parsed = parse_input(path, options, findings)
    _make_one_kind(parsed, options)
    scheme = _settle_labels(parsed, options, findings)
    items = findings.kept(join_files(parsed, path, scheme, options, findings))
    return items, scheme if _has_tags(parsed) else None


def as_records(
    item: Item, number: int, scheme: Scheme, options: ReadOptions, findings: Findings
) -> list[Record]:
    """An item as records of a corpus whose tags have this scheme."""
    if isinstance(item, Record):
        return [item]
    if scheme is Scheme.BIES and not options.wants_characters:
        options = replace(options, scheme="BIES")
    records = align(item, number, options, findings)
    rows = [] if scheme is Scheme.BIO else [tags for _, _, tags in labellings(records)]
    if any(OUTSIDE in tags or (scheme is Scheme.BIES and len(tags[0] or "") > 1) for tags in rows):
        message = f"this text has entities, and other records have {scheme.value} tags. Read the two apart."
        raise Unusable("spans among other tags", item.origin, message)
    for tags in rows if scheme is Scheme.PLAIN else ():
        tags[:] = in_scheme(tags, scheme)
    return records


def _has_tags(parsed: list[ParsedFile]) -> bool:
    return any(isinstance(item, Record) and item.is_labelled for part in parsed for item in part.items)


def _settle_labels(parsed: list[ParsedFile], options: ReadOptions, findings: Findings) -> Scheme:
    """Repair and rename labels before the files are joined, since each may spell them in its own way."""
    if names := {old: new for old, new in (options.label_map or {}).items() if "|" not in new}:
        marked = (item for part in parsed for item in part.items if isinstance(item, MarkedText))
        for marks in (marks for item in marked for marks in labels_by_source(item).values()):
            findings.count(
                "Spans renamed or removed by the label map", sum(mark.label in names for mark in marks)
            )
            renamed = [mark._replace(label=names.get(mark.label, mark.label)) for mark in marks]
            marks[:] = [mark for mark in renamed if mark.label != OUTSIDE]
    tagged = [[item for item in part.items if isinstance(item, Record)] for part in parsed]
    return normalize_tags(tagged, options, findings)


def _with_progress(items: list[Item]) -> Iterable[Item]:
    """A bar on a terminal, once tokenising has taken a while."""
    from tqdm import tqdm

    return tqdm(items, "Tokenising", unit="text", delay=3, leave=False, disable=None)


def _make_one_kind(parsed: list[ParsedFile], options: ReadOptions) -> None:
    """A text with no label is a sentence to tag if the others are. Sentences and documents never mix."""
    items = (item for part in parsed for item in part.items)
    sentence = next((item for item in items if isinstance(item, MarkedText) or not item.is_document), None)
    if sentence is None and options.scheme in (None, "plain"):
        return
    for part in parsed:
        for index, item in enumerate(part.items):
            if not isinstance(item, Record) or not item.is_document:
                continue
            if item.text is not None and not item.is_labelled:
                part.items[index] = MarkedText(item.text, domain=item.domain, id=item.id, origin=item.origin)
            elif sentence is not None:
                raise Unusable(
                    "documents among sentences",
                    item.origin,
                    f"this is a document to classify, but {sentence.origin} is a sentence to tag. "
                    "Keep the two tasks in separate inputs.",
                )


def _set_domain(item: Item, options: ReadOptions, findings: Findings) -> None:
    if options.domain is not None:
        item.domain = options.domain
    elif options.domain_pattern is not None:
        match = re.search(options.domain_pattern, item.id or "")
        if match and match[1]:
            item.domain = match[1]
        else:
            cause = (
                f"does not match the id {shown(item.id)}"
                if item.id
                else "needs an id, and this record has none"
            )
            findings.bad_record("no domain", item.origin, f"`domain_pattern` {cause}. Change or unset it.")


def _check_lengths(records: list[Record], options: ReadOptions, findings: Findings) -> None:
    for record in records:
        if record.length > options.max_sentence_length and record.is_labelled:
            findings.bad_record(
                "sentence too long",
                record.origin,
                f"this sentence has {record.length:,} tokens, and the limit is "
                f"{options.max_sentence_length:,}. Are the breaks between sentences missing, or is this raw "
                "text where tags were expected? If it is right, raise `max_sentence_length`.",
            )
