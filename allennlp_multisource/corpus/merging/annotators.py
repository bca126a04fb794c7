"""Find the files that are named after their annotator, though their place or their content says otherwise."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from more_itertools import map_reduce

from allennlp_multisource.corpus.files.inception import DOCUMENT_FOLDER
from allennlp_multisource.corpus.formats.base import ParsedFile
from allennlp_multisource.corpus.guessing.thresholds import SHARED_BY_ANNOTATORS
from allennlp_multisource.corpus.merging.repeats import content
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, listed


def name_annotators(parsed: list[ParsedFile], options: ReadOptions, findings: Findings) -> list[ParsedFile]:
    """Return the files, with those marked that stand for the annotator whom they are named after.

    There are two such cases. INCEpTION has a folder for each document, with a file for each annotator. And
    annotators who each run a Label Studio of their own all have the same number in their exports.
    """
    unnamed = [
        part
        for part in parsed
        if not (part.format.select or any(each.annotations for each in part.documents))
    ]
    if not _has_folder_per_document(unnamed):
        unnamed = [part for part in unnamed if re.fullmatch(DOCUMENT_FOLDER, part.file.folder, re.I)]
    if paths := {part.file.path for part in unnamed}:
        findings.note("Each folder was read as a document, and each file in it as an annotator")
        parsed = [_credited(part, part.file.stem) if part.file.path in paths else part for part in parsed]

    exports = [part for part in parsed if part.format.name == "label_studio"]
    has_several = len({part.file.source for part in parsed}) > 1
    names = _own_installs(exports, parsed, options) if exports and has_several else []
    if names:
        findings.note(f"Label Studio exports with one user were credited to their files: {listed(names)}")
    for part in exports:
        for document in part.documents:
            if part.file.source in names and document.annotations:
                document.annotations = {part.file.source: document.annotations.popitem()[1]}
    return [_credited(part, part.file.source) if part.file.source in names else part for part in parsed]


def _credited(part: ParsedFile, name: str) -> ParsedFile:
    """Return a file whose labels belong to the annotator `name`, unless they name another."""
    file = replace(part.file, source=name, is_loose=False)
    return part._replace(file=file, format=replace(part.format, file_per_annotator=True))


def _has_folder_per_document(parsed: Sequence[ParsedFile]) -> bool:
    """Whether the files of one folder share their texts, far more than do the files of one name."""

    def shared(group: Callable[[ParsedFile], str]) -> float:
        copies = Counter((group(part), key) for part in parsed for key in set(map(content, part.documents)))
        return sum(count for count in copies.values() if count > 1) / max(copies.total(), 1)

    folders, names = {part.file.folder for part in parsed}, {part.file.stem for part in parsed}
    if len(folders) < 2 or len(names) in (1, len(parsed)):
        return False
    in_folder = shared(lambda part: part.file.folder)
    return in_folder >= SHARED_BY_ANNOTATORS and in_folder > 2 * shared(lambda part: part.file.stem)


def _own_installs(
    exports: Sequence[ParsedFile], parsed: Sequence[ParsedFile], options: ReadOptions
) -> list[str]:
    """Return the names of the Label Studio exports whose one user's number does not identify a person.

    Everyone is user 1 in an installation of their own. That shows if the number answers one text in two
    exports, or is also a name in a file of another format.
    """
    answers = {
        (part.file.source, user, content(document))
        for part in exports
        for document in part.documents
        for user in document.annotations
    }
    ambiguous = {user for (user, _), count in Counter(answer[1:] for answer in answers).items() if count > 1}
    for part in parsed:
        if part.format.name != "label_studio":
            ambiguous.update(*(document.annotations for document in part.documents))
    users = map_reduce(answers, lambda answer: answer[0], lambda answer: answer[1], set)
    return sorted(
        name
        for name, (user, *more) in users.items()
        if not more and "@" not in user
        if user in ambiguous or options.files_are == "annotators" or name in (options.trusted or ())
    )
