"""OntoNotes `*_conll` files: named entities in brackets, with the genre as the domain."""

import re
from collections.abc import Iterator

from allennlp_multisource.corpus.files.inputs import InputFile
from allennlp_multisource.corpus.formats.answers import tagged
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.documents.findings import Findings, Unusable, shown
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Tags
from allennlp_multisource.runtime.schemes import OUTSIDE

_WORD, _POS, _ENTITY = 3, 4, 10
_BRACKET = re.compile(r"(?:\(([^()*]+))?\*?(\))?")


def _select(files: list[InputFile], findings: Findings) -> list[InputFile]:
    """Return the files of gold parses, and those of automatic parses for documents that have no gold one.

    The release also holds skeletons without words, which are left out.
    """
    paths = {file.path for file in files}
    chosen = [
        file
        for file in files
        if re.search(r"(gold|auto)(_parse)?_conll(\.gz)?$", file.path)
        and not ("auto_conll" in file.name and file.path.replace("auto_conll", "gold_conll") in paths)
    ]
    findings.count("Files skipped beside the gold *_conll ones", len(files) - len(chosen) if chosen else 0)
    return chosen


def _recognises(opened: OpenFile) -> bool:
    cells = next((line.split() for line in opened.head if not line.startswith("#")), [])
    return (
        len(cells) > _ENTITY and (cells[1] + cells[2]).isdigit() and bool(_BRACKET.fullmatch(cells[_ENTITY]))
    )


def _parse(opened: OpenFile) -> Iterator[Document]:
    """Yield each sentence with its entities or, under the plain scheme, with its parts of speech."""
    for count, lines in enumerate(opened.blocks("#"), 1):
        with opened.findings.one_record():
            rows = {opened.at(number): _cells(line, opened.at(number)) for number, line in lines}
            tags: Tags = (
                [row[_POS] for row in rows.values()] if opened.options.scheme == "plain" else _entities(rows)
            )
            origin, (document, part, *_) = next(iter(rows.items()))
            sentence = tagged([row[_WORD] for row in rows.values()], tags, origin)
            sentence.domain, sentence.id = document.partition("/")[0], f"{document}:{part}:{count}"
            yield sentence


def _cells(line: str, where: str) -> list[str]:
    """Return a line's columns. Raises `Unusable` if some are missing, or if the words are blanked out."""
    cells = re.split("[ \t]+", line.strip())
    if len(cells) <= _ENTITY:
        message = (
            f"this line has {len(cells)} columns, and OntoNotes has its entities in the eleventh. Mend it."
        )
        raise Unusable("wrong number of columns", where, message)
    if cells[_WORD] == "[WORD]":
        message = (
            "this is a skeleton with no words. Fill it from the licensed release with skeleton2conll.sh."
        )
        raise Unusable("no words", where, message)
    return cells


def _entities(rows: dict[str, list[str]]) -> Tags:
    """Return BIO tags for the brackets in a sentence's rows, which are given by their places."""
    tags: Tags = []
    label = None
    for where, row in rows.items():
        bracket = _BRACKET.fullmatch(row[_ENTITY])
        if bracket is None or (bracket[1] and label) or (bracket[2] and not (bracket[1] or label)):
            message = (
                f"{shown(row[_ENTITY])} does not fit here. Entities are written (PERSON), or (ORG* ... *)."
            )
            raise Unusable("unbalanced brackets", where, message)
        tags.append(f"B-{bracket[1]}" if bracket[1] else f"I-{label}" if label else OUTSIDE)
        label = None if bracket[2] else bracket[1] or label
    if label:
        raise Unusable("unbalanced brackets", where, f"({label}* is never closed. End it with *).")
    return tags


FORMAT = Format("ontonotes", _recognises, _parse, select=_select)
