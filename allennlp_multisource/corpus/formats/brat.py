"""brat's standoff format: a folder for each annotator, with `.ann` files beside their `.txt`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from allennlp_multisource.corpus.alignment import Mark, MarkedText
from allennlp_multisource.corpus.decoding import decode
from allennlp_multisource.corpus.findings import Findings, Unusable, shown
from allennlp_multisource.corpus.formats.base import Format, Source
from allennlp_multisource.corpus.formats.offsets import check_offsets
from allennlp_multisource.corpus.inputs import InputFile

_RANGE = "[0-9]{1,12} +[0-9]{1,12}"
_SPAN = re.compile(rf"T\S*\s+(\S+) +({_RANGE}(?:; *{_RANGE})*)(?:\s(.*))?")
_OTHER = re.compile(r"[REAMN#][0-9]*\s|\*\s")


def _select(files: list[InputFile], findings: Findings) -> list[InputFile]:
    chosen = [file for file in files if file.path.endswith(".ann")]
    if chosen:
        read = {file.path.removesuffix(".ann") + suffix for file in chosen for suffix in (".ann", ".txt")}
        findings.count(
            "Files skipped as neither a .ann nor its .txt", sum(file.path not in read for file in files)
        )
    return [replace(file, owner=file.folder) if file.owner_is_file else file for file in chosen]


def _text(source: Source) -> str:
    """The text with its line ends as they are, since offsets count them."""
    path = source.file.path.removesuffix(".ann") + ".txt"
    if path in source.neighbours:
        return decode(source.neighbours[path].read(), path, source.options.encoding)
    if Path(path).is_file():
        return decode(Path(path).read_bytes(), path, source.options.encoding)
    raise Unusable("missing text", source.file.path, f"its text is missing. Put {Path(path).name} beside it.")


def _parse(source: Source) -> Iterator[MarkedText]:
    text = _text(source)
    marks = []
    for number, line in enumerate(source.lines, 1):
        where = source.at(number)
        if span := _SPAN.fullmatch(line.strip()):
            numbers = [int(offset) for offset in re.findall("[0-9]+", span[2])]
            pieces = sorted(zip(numbers[::2], numbers[1::2], strict=True))
            if len(pieces) == 1:
                marks.append(Mark(*pieces[0], span[1], where, span[3]))
            elif _only_space_between(text, pieces):
                marks.append(
                    Mark(pieces[0][0], pieces[-1][1], span[1], where, span[3])
                )  # brat cuts at line ends
            else:
                message = (
                    f"each of the {len(pieces)} pieces of {shown(span[3] or span[2])} was read as a span."
                )
                source.findings.warn("discontinuous span", where, message)
                marks += [Mark(start, end, span[1], where) for start, end in pieces]
        elif _OTHER.match(line.lstrip()):
            source.findings.count("Relations, events, attributes and notes skipped")
        elif line.strip():
            message = f"{shown(line)} is not a brat annotation. A span is written T1<TAB>PER 0 3<TAB>Ada."
            source.findings.error("not a brat annotation", where, message)
    if not marks:
        message = "this was read as a text with no entities. Remove the file if it was never opened."
        source.findings.warn("empty .ann file read as no-entities", source.file.path, message)
    marks = check_offsets(text, marks, source.findings)
    yield MarkedText(text, marks, id=source.file.name.removesuffix(".ann"), origin=source.at(1))


def _only_space_between(text: str, pieces: list[tuple[int, int]]) -> bool:
    return not any(text[before[1] : after[0]].strip() for before, after in pairwise(pieces))


FORMAT = Format("brat", lambda source: False, _parse, file_per_annotator=True, select=_select)
