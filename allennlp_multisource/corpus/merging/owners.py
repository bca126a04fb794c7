"""Group an input's files by the annotator or domain that they stand for, and tell which of the two it is."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from allennlp_multisource.corpus.files.inputs import Input, InputFile, as_list
from allennlp_multisource.corpus.formats.base import Item, ParsedFile
from allennlp_multisource.corpus.merging.merging import Merge, credit, without_repeats
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, Unusable, listed
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.text import Address
from allennlp_multisource.runtime.schemes import Scheme

_SHARED_BY_DOMAINS = 0.03
_SHARED_BY_ANNOTATORS = 0.3
_FOUND_IN_OTHERS = 0.6
"""However small a file is, it is about the others' texts if they hold this share of its own."""


@dataclass(eq=False)
class Owner:
    """The file or folder that stands for one annotator or domain."""

    name: str
    path: str
    items: list[Item] = field(default_factory=list)
    from_tool: bool = False
    has_members: bool = False
    """Whether it is a folder of annotators, who have been given their labels."""

    @property
    def sources(self) -> set[str]:
        return {name for item in self.items for name in item.annotations}

    def credit(self) -> None:
        if self.has_members or (self.from_tool and self.name == "all"):  # the labels that doccano shares
            return
        for item in self.items:
            if self.from_tool or not item.annotations:  # elsewhere, tags beside annotations are gold
                credit(item, self.name)


def find_owners(
    parsed: Sequence[ParsedFile], given: Input, scheme: Scheme, options: ReadOptions, findings: Findings
) -> list[Owner]:
    parts: dict[str, list[ParsedFile]] = defaultdict(list)
    for part in parsed:
        items = _joined_lines(part.items, scheme, options, findings)
        parts[_owner(part.file, items)].append(part._replace(items=items))
    owners = [_gathered(name, own) for name, own in parts.items()]
    if not isinstance(given, Mapping) and len(as_list(given)) > 1 and options.files_are != "domains":
        folders = [owner for owner in owners if len(parts[owner.name]) > 1]
        for owner in folders:
            _join_members(owner, parts[owner.name], len(folders) == 1, scheme, Merge(options, findings))
    return owners


def _gathered(name: str, parts: Sequence[ParsedFile]) -> Owner:
    from_tool = any(part.format.file_per_annotator for part in parts)
    return Owner(name, parts[0].file.path, [item for part in parts for item in part.items], from_tool)


def _join_members(
    owner: Owner, parts: Sequence[ParsedFile], alone: bool, scheme: Scheme, merge: Merge
) -> None:
    """A folder among several inputs is one annotator or domain, unless it holds annotators itself."""
    owner.path = os.path.commonpath([part.file.path for part in parts])
    by_member: dict[str, list[ParsedFile]] = defaultdict(list)
    for part in parts:
        first, *rest = PurePosixPath(part.file.path).relative_to(owner.path).parts
        # A format that selects its files, as brat does, has one for each document.
        by_member[first if rest else owner.name if part.format.select else part.file.stem].append(part)
    if len(by_member) < 2:
        return
    members = [_gathered(name, own) for name, own in by_member.items()]
    for member in members:
        merge.add(member.items)
    owner.has_members = owner.from_tool and alone
    with suppress(Unusable):
        owner.has_members |= annotators_or_domains(list(by_member), merge, owner.path) == "annotators"
    if owner.has_members:
        for member in members:
            member.credit()
        owner.items = merge.items(scheme)


def _joined_lines(items: list[Item], scheme: Scheme, options: ReadOptions, findings: Findings) -> list[Item]:
    """One file's items, with lines that have one id and text, or are `id@offset` of another, joined."""
    items = without_repeats(items, findings)
    ids = {item.id for item in items}
    addresses = [Address.of(item.id) if item.id and "@" in item.id else None for item in items]
    is_part = [each is not None and each.start is not None and each.document in ids for each in addresses]
    if not any(is_part):
        return items
    merge = Merge(options, findings)
    merge.add([item for item, part in zip(items, is_part, strict=True) if not part])
    joined = merge.add([item for item, part in zip(items, is_part, strict=True) if part], corrects=True)
    findings.count("Sentences joined to their whole text", joined)
    return merge.items(scheme)


def annotators_or_domains(names: list[str], merge: Merge, where: str) -> str:
    shared, by_file = merge.shares()
    if shared >= _SHARED_BY_ANNOTATORS or sorted(by_file)[1] >= _FOUND_IN_OTHERS:
        return "annotators"
    most, name = max(zip(by_file, names, strict=True))
    if shared <= _SHARED_BY_DOMAINS and most < _SHARED_BY_ANNOTATORS:
        return "domains"
    raise Unusable(
        "annotators or domains",
        where,
        f"are {listed(names)} annotators of the same texts, or domains? {most:.0%} of {name} is also in "
        "another, which could be either. Say which with `files_are` (--files-are annotators or domains).",
    )


def _owner(file: InputFile, items: list[Item]) -> str:
    """A file that is named after the one class it holds (`books/positive.review`) belongs to its folder."""
    label = file.name.partition(".")[0]
    by_class = items and all(
        isinstance(item, Record) and item.is_document and item.tags == [label] for item in items
    )
    return file.folder if by_class and file.owner_is_file else file.owner
