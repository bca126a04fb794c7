"""Group an input's files by the annotator or domain that they stand for, and tell which of the two it is."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from more_itertools import map_reduce, partition

from allennlp_multisource.corpus.files.inputs import Input, as_list
from allennlp_multisource.corpus.formats.answers import gather
from allennlp_multisource.corpus.formats.base import ParsedFile
from allennlp_multisource.corpus.guessing.asking import Unclear
from allennlp_multisource.corpus.guessing.thresholds import (
    FOUND_IN_OTHERS,
    SHARED_BY_ANNOTATORS,
    SHARED_BY_DOMAINS,
)
from allennlp_multisource.corpus.merging.merging import Merge
from allennlp_multisource.corpus.merging.repeats import content
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, Unusable, listed
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.text import Address
from allennlp_multisource.runtime.schemes import Scheme


class FileGroup:
    """The file, or the files of a folder, that stand for one annotator or domain."""

    def __init__(self, name: str, files: Sequence[ParsedFile]) -> None:
        self.name, self.files, self.path = name, files, files[0].file.path
        self.documents = [document for part in files for document in part.documents]
        self.from_tool = any(part.format.file_per_annotator for part in files)
        """Whether its format has a file for each annotator, as doccano's has."""
        self.is_shared = self.from_tool and name == "all"
        """Whether it is several people's work, as doccano's `all.jsonl` is, and so no annotator itself."""

    @property
    def annotators(self) -> set[str]:
        """The annotators who are named inside its files."""
        return {name for document in self.documents for name in document.annotations}

    def credit(self) -> None:
        """Make this group the annotator of those of its labels that name none."""
        if self.is_shared:
            return
        for document in self.documents:
            if self.from_tool or not document.annotations:  # elsewhere, tags beside annotations are gold
                document.credit(self.name)


def group_files(
    parsed: Sequence[ParsedFile], given: Input, scheme: Scheme, options: ReadOptions, findings: Findings
) -> list[FileGroup]:
    """Return a group for each annotator or domain that the files of the input `given` stand for.

    Within each file, the lines that are about one text are joined first.
    """
    for part in parsed:
        documents = _without_repeats(findings.kept(part.documents), findings)
        part.documents[:] = _with_sentences_joined(documents, Merge(scheme, options, findings))
    groups = _grouped(parsed, _group_name)
    if not isinstance(given, Mapping) and len(as_list(given)) > 1 and options.files_are != "domains":
        folders = [group for group in groups if len(group.files) > 1]
        for folder in folders:
            _join_if_annotators(folder, len(folders) == 1, Merge(scheme, options, findings))
    return groups


def _grouped(files: Sequence[ParsedFile], name_of: Callable[[ParsedFile], str]) -> list[FileGroup]:
    return [FileGroup(name, own) for name, own in map_reduce(files, name_of).items()]


def _group_name(part: ParsedFile) -> str:
    """Return the name of a file's group.

    A file that is named after the one class it holds, as `books/positive.review` is, belongs to its folder.
    """
    file, documents = part.file, part.documents
    label = file.name.partition(".")[0]
    by_class = documents and all(each.reference and each.reference.classes == {label} for each in documents)
    return file.folder if by_class and file.is_loose else file.source


def _without_repeats(documents: Sequence[Document], findings: Findings) -> list[Document]:
    """Return a file's documents, with those joined that have one id, one domain and one text."""
    keys = ((each.id, each.domain, content(each)) if each.id else id(each) for each in documents)
    kept = gather(documents, findings, keys)
    findings.count("Lines joined to an earlier one with the same id and text", len(documents) - len(kept))
    return kept


def _with_sentences_joined(documents: list[Document], merge: Merge) -> list[Document]:
    """Join each document with an id such as `report7@120` to `report7`, if the file has that too."""
    ids = {document.id for document in documents}

    def is_part_of_another(document: Document) -> bool:
        whole_id, offset = Address.of(document.id or "")
        return offset is not None and whole_id in ids

    wholes, sentences = map(list, partition(is_part_of_another, documents))
    if not sentences:
        return documents
    merge.add(wholes)
    unmatched = merge.add(sentences, corrects=True)
    merge.findings.count("Sentences joined to their whole text", len(sentences) - len(unmatched))
    return merge.documents()


def _join_if_annotators(folder: FileGroup, is_only_folder: bool, merge: Merge) -> None:
    """Merge the members of a folder that is one of several inputs, if they are annotators themselves.

    Otherwise the folder stays one annotator or domain. `merge` is an empty one to work in.
    """
    folder.path = os.path.commonpath([part.file.path for part in folder.files])

    def member_of(part: ParsedFile) -> str:
        first, *rest = PurePosixPath(part.file.path).relative_to(folder.path).parts
        if rest:
            return first
        # A format that selects its files, as brat does, has one for each document.
        return folder.name if part.format.select else part.file.stem

    members = _grouped(folder.files, member_of)
    if len(members) < 2:
        return
    for member in members:
        merge.add(member.documents)
    are_annotators = folder.from_tool and is_only_folder
    with suppress(Unusable):
        are_annotators |= annotators_or_domains(members, merge, folder.path) == "annotators"
    if are_annotators:
        for member in members:
            member.credit()
        folder.documents, folder.is_shared = merge.documents(), True


def annotators_or_domains(groups: Sequence[FileGroup], merge: Merge, where: str) -> str:
    """Return `"annotators"` if the groups in a merge share much text, and `"domains"` if hardly any.

    In between it raises `Unclear`, which asks the user.
    """
    shared, by_file = merge.shares()
    if shared >= SHARED_BY_ANNOTATORS or sorted(by_file)[1] >= FOUND_IN_OTHERS:
        return "annotators"
    names = [group.name for group in groups]
    most, name = max(zip(by_file, names, strict=True))
    if shared <= SHARED_BY_DOMAINS and most < SHARED_BY_ANNOTATORS:
        return "domains"
    raise Unclear(
        "annotators or domains",
        where,
        f"are {listed(names)} annotators of the same texts, or domains? {most:.0%} of {name} is also in "
        "another, which could be either. Say which with `files_are` (--files-are annotators or domains).",
        files_are="annotators",
    )
