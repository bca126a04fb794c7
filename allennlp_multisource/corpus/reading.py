"""Read any supported input into a `Corpus`.

There are four steps, and each happens once:

1. parse each file into documents;
2. decide the task, and one spelling of the labels;
3. join the files, as annotators or as domains;
4. make tokens and sentences, and put their labels into one table.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.corpus import Corpus, Records
from allennlp_multisource.corpus.describing import log_findings
from allennlp_multisource.corpus.files.inputs import Input
from allennlp_multisource.corpus.guessing.asking import asking_once
from allennlp_multisource.corpus.labels.normalizing import normalize_labels
from allennlp_multisource.corpus.labels.scoping import with_scopes
from allennlp_multisource.corpus.labels.tasks import unify_classes, unify_task
from allennlp_multisource.corpus.labels.vetting import vet_trusted
from allennlp_multisource.corpus.merging.joining import join_files, name_of
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.parsing import parse_input
from allennlp_multisource.documents.findings import SKIPPED, Findings, shown
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.names import matching
from allennlp_multisource.documents.ratings import rating_scale
from allennlp_multisource.documents.record import Row
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.view import View
from allennlp_multisource.errors import InputError
from allennlp_multisource.files.progress import progress
from allennlp_multisource.runtime.collector import collector_paused
from allennlp_multisource.runtime.schemes import Scheme

_DEFAULTS = ReadOptions()


class Documents(NamedTuple):
    """An input before its texts are tokenised."""

    documents: list[Document]
    scheme: Scheme
    format: str
    labels: Optional[Labels]
    """In place of documents, if the main input is one table of classes with nothing to mend."""


def read_corpus(path: Input, options: ReadOptions = _DEFAULTS) -> Corpus:
    """Read a file, a folder, a zip, a list of those, or a mapping from annotators or domains to them.

    Raises `InputError` at the first error, and logs how the input was understood and what was repaired.
    """
    corpus = _read(path, options, Findings(True, options.skip_bad_records))
    log_findings(corpus.notes, corpus.problems)
    return corpus


def inspect_corpus(path: Input, options: ReadOptions = _DEFAULTS) -> Corpus:
    """Read as much as can be read, and return every problem in `Corpus.problems` instead of raising."""
    return _read(path, options, Findings(False, options.skip_bad_records))


def read_documents(
    path: Input, options: ReadOptions, findings: Findings, main: Optional[Labels] = None
) -> Documents:
    """Parse the files, give their labels one task and one spelling, and join them: the first three steps.

    Args:
        main: The labels of the main input, if this one holds gold labels for it. Its spellings then win, and
            if it has several classes a document, so has this one.
    """
    parsed = parse_input(path, options, findings, takes_columns=main is None)
    files = [part.documents for part in parsed]
    unify_task(files, options, findings)
    scheme = normalize_labels(files, options, findings, main.count_types() if main else ())
    documents = findings.kept(join_files(parsed, path, scheme, options, findings))
    unify_classes(documents, options, findings, several=bool(main and main.task is Task.CLASSES))
    formats = "+".join(dict.fromkeys(part.format.name for part in parsed))
    return Documents(documents, scheme, formats, next((part.labels for part in parsed), None))


@asking_once
@collector_paused()
def _read(path: Input, options: ReadOptions, findings: Findings) -> Corpus:
    """Take all four steps, then give each source its scope and check the trusted ones.

    Unless `findings` is strict, an error ends up in the corpus's `problems`, beside whatever was read before
    it.
    """
    corpus = Corpus([], Scheme.PLAIN, "", options=options)
    with findings.recovering():
        documents, corpus.scheme, corpus.format, labels = read_documents(path, options, findings)
        view = View(corpus.scheme, options, findings)
        view.check_language(documents)
        labels = labels or Labels.of_rows(_rows(documents, view, options), corpus.scheme)
        corpus.scheme = labels.scheme
        if len(labels):
            labels = with_scopes(labels, options, findings)
            corpus.records = Records(labels)  # so that `check` can describe it even if the truth is refused
            corpus.relations = _count_relations(labels, name_of(path), findings)
            _check_order(labels, options)
            trusted = matching(options.trusted or (), labels.sources)
            corpus.records = Records(vet_trusted(labels, trusted, options, findings))
    if not corpus.records and not findings.has_errors:
        bad = next((problem for problem in findings.problems if problem.kind == SKIPPED), None)
        empty = "there are no records here. Check that it is the right file."
        findings.error("empty input", name_of(path), f"every record is bad, such as {bad}" if bad else empty)
    corpus.notes, corpus.problems = findings.notes, findings.problems
    corpus.export_names = findings.export_names
    corpus.judges = frozenset(findings.finished)
    corpus.options = replace(options, plan=findings.plans or None)
    return corpus


def _count_relations(labels: Labels, where: str, findings: Findings) -> int:
    """Return how many relations the table has, and warn if the files had more."""
    kept = len(labels.relations.head) if findings.relations else 0
    findings.count("Relations between spans", kept)
    if kept < findings.relations:
        message = (
            f"{findings.relations - kept:,} of {findings.relations:,} relations were left out, since an end "
            "is not among the spans that were read, or a later answer replaced theirs."
        )
        findings.warn("relation left out", where, message)
    return kept


def _check_order(labels: Labels, options: ReadOptions) -> None:
    """Refuse `--order` unless the documents have one class each, and it lists every class."""
    if options.order and labels.task is not Task.CLASS:
        raise InputError(
            "--order is for documents that have one class each, and this input has other labels."
        )
    if options.order:
        rating_scale(labels.count_types(), options.order)


def _rows(documents: list[Document], view: View, options: ReadOptions) -> Iterator[Row]:
    """Yield the rows of the documents that are not skipped as bad.

    The list is emptied as it is read, to save memory. There is a bar if tokenising takes a while.
    """
    numbers = range(1, len(documents) + 1)
    if any(document.task is Task.SPANS for document in documents):
        numbers = progress(numbers, "Tokenising", unit="text")
    documents.reverse()
    for number in numbers:
        document = documents.pop()
        _set_domain(document, options, view.findings)
        rows = view.rows(document, number)
        for sentence, answers in rows:
            if answers and len(sentence.tokens or ()) > options.max_sentence_length:
                message = (
                    f"this sentence has {len(sentence.tokens or ()):,} tokens, and the limit is "
                    f"{options.max_sentence_length:,}. Are the breaks between sentences missing, or is this "
                    "raw text where tags were expected? If it is right, raise `max_sentence_length`."
                )
                view.findings.bad_record("sentence too long", document.origin, message)
        if view.findings.kept([document]):
            yield from rows


def _set_domain(document: Document, options: ReadOptions, findings: Findings) -> None:
    """Apply the options `domain` and `domain_pattern` to a document."""
    if options.domain is not None:
        document.domain = options.domain
    elif options.domain_pattern is not None:
        match = re.search(options.domain_pattern, document.id or "")
        if match and match[1]:
            document.domain = match[1]
            return
        cause = "needs an id, and this record has none"
        if document.id:
            cause = f"does not match the id {shown(document.id)}"
        findings.bad_record("no domain", document.origin, f"`domain_pattern` {cause}. Change or unset it.")
