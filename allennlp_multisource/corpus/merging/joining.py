"""Join the files of one input, as annotators, as domains or as trusted corrections."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from allennlp_multisource.corpus.files.inputs import Input, as_list
from allennlp_multisource.corpus.formats.base import ParsedFile
from allennlp_multisource.corpus.merging.file_groups import FileGroup, annotators_or_domains, group_files
from allennlp_multisource.corpus.merging.merging import Merge
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, Unusable, listed
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.names import matching
from allennlp_multisource.runtime.schemes import Scheme


def name_of(given: Input) -> str:
    """Return an input as messages name it."""
    return listed(list(map(str, given if isinstance(given, Mapping) else as_list(given)))) or "the input"


def join_files(
    parsed: Sequence[ParsedFile], given: Input, scheme: Scheme, options: ReadOptions, findings: Findings
) -> list[Document]:
    """Return the documents of all files of the input `given`.

    Annotators' files are merged, so that each text is there once with everyone's labels. Domains' files
    follow each other. Unless `files_are` says which they are, how much text they share decides. Trusted
    files are then laid over either, as corrections.
    """
    groups = group_files(parsed, given, scheme, options, findings)
    trusted = [each for each in groups if options.trusted and _is_trusted(each, groups, options.trusted)]
    others = [each for each in groups if each not in trusted]
    has_domains = options.domain or options.domain_pattern

    merge = Merge(scheme, options, findings)
    files_are = options.files_are or ("annotators" if any(each.from_tool for each in others) else None)
    matched = []
    if files_are != "domains" and len(others) > 1:
        matched = [_count_matched(each.name, each, merge.add(each.documents)) for each in others]
        with suppress(Unusable) if has_domains else findings.recovering():
            files_are = files_are or annotators_or_domains(others, merge, name_of(given))
    elif trusted:
        files_are = files_are or "annotators"

    for group in trusted:
        _credit_trusted(group, options.trusted or (), findings)
    if files_are == "annotators":
        _credit_annotators(others, findings)
        if len(groups) > 1:
            names = [
                each.name if each.name in each.annotators else f"those in {each.name}" for each in groups
            ]
            findings.note(f"Files were read as annotators ({listed(names)}); `files_are` overrules this")
        if matched:
            findings.note(listed(matched[1:]))
    else:
        merge, is_named = Merge(scheme, options, findings), isinstance(given, Mapping)
        if (files_are or is_named or len(parsed) > 1) and not has_domains:
            _give_domains(others, is_named, findings)

    if not merge.files:
        documents = [document for group in others for document in group.documents]
        if not trusted:
            return documents
        merge.add(documents if others else trusted.pop(0).documents)
    for group in trusted:
        _add_trusted(group, merge, options, findings)
    return merge.documents()


def _count_matched(name: str, group: FileGroup, unmatched: Sequence[Document]) -> str:
    """Return the note that says how many of a group's records were found in the earlier ones."""
    return f"{name}: {len(group.documents) - len(unmatched):,} of {len(group.documents):,} records matched"


def _is_trusted(group: FileGroup, groups: Sequence[FileGroup], patterns: Sequence[str]) -> bool:
    """Whether all of a file's annotators are trusted, or else none of them is and its own name is."""
    if trusted := matching(patterns, group.annotators):
        return len(groups) > 1 and len(trusted) == len(group.annotators)
    return bool(matching(patterns, [group.name]))


def _credit_trusted(group: FileGroup, patterns: Sequence[str], findings: Findings) -> None:
    """Give all labels of a file that is trusted by its own name to one source of that name.

    A file whose annotators are trusted by their names keeps them.
    """
    annotators = sorted(group.annotators)
    if matching(patterns, annotators):
        return
    if annotators:
        findings.note(f"The labels in {group.path}, by {listed(annotators)}, were read as {group.name}'s")
    for document in group.documents:
        if answers := list(document.annotations.values()):
            if answers.count(answers[-1]) < len(answers):
                names = listed(list(document.annotations))
                message = f"{names} disagree here. Keep one answer, or trust one of them by name."
                findings.bad_record("trusted labels disagree", document.origin, message)
            document.annotations = {group.name: answers[-1]}
        document.credit(group.name)
    group.documents = findings.kept(group.documents)


def _add_trusted(group: FileGroup, merge: Merge, options: ReadOptions, findings: Findings) -> None:
    """Lay a trusted file over the others. Its texts are expected to be theirs, unless `new_texts` is set."""
    unmatched = merge.add(group.documents, corrects=True)
    findings.note(_count_matched(group.path, group, unmatched))
    if not group.documents:
        findings.error(
            "empty input", group.path, "there are no records here. Check that it is the right file."
        )
    elif options.new_texts:
        return
    elif len(unmatched) == len(group.documents):
        findings.error(
            "nothing matched",
            group.path,
            f"none of the {len(unmatched):,} trusted records is in the other files, by id or by text. "
            "Give the input that they were taken from or, if they are new texts, add --new-texts.",
        )
    else:
        for document in unmatched:
            message = "no other file has this text, so it was added as a new record."
            findings.warn("trusted record that matched none", document.origin, message)


def _credit_annotators(groups: Sequence[FileGroup], findings: Findings) -> None:
    """Name each file's labels after it. The numbered columns of several files get the file's name too."""
    numbered = [each for each in groups if each.path in findings.unnamed_columns and each.annotators]
    if len(numbered) > 1:
        for group in numbered:
            for document in group.documents:
                answers = document.annotations.items()
                document.annotations = {f"{group.name}.{column}": labels for column, labels in answers}
    for group in groups:
        group.credit()


def _give_domains(groups: Sequence[FileGroup], is_named: bool, findings: Findings) -> None:
    """Make each file the domain of its documents that name none, or of all if the user named the files."""
    for group in groups:
        documents = [document for document in group.documents if is_named or not document.domain]
        for document in documents:
            document.domain = group.name
        if documents:
            names = listed([each.name for each in groups])
            findings.note(f"Files were read as domains ({names}); `files_are` overrules this")
