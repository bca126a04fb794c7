"""brat's standoff format: a folder for each annotator, with `.ann` files beside their `.txt`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Optional

from allennlp_multisource.corpus.files.decoding import text_of_bytes
from allennlp_multisource.corpus.files.inputs import InputFile
from allennlp_multisource.corpus.formats.answers import answered
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.empty_answers import means_no_entities
from allennlp_multisource.corpus.formats.offsets import check_offsets
from allennlp_multisource.corpus.formats.tool_exports import DetailsById
from allennlp_multisource.documents.findings import Findings, Unusable, shown
from allennlp_multisource.documents.model import NEXT_PIECE, Document, Span

_RANGE = "[0-9]{1,12} +[0-9]{1,12}"
_SPAN = re.compile(rf"(T\S*)\s+(\S+) +({_RANGE}(?:; *{_RANGE})*)(?:\s(.*))?")
_OTHER = re.compile(r"([REAMN#][0-9]*|\*)\s+\S")


def _select(files: list[InputFile], findings: Findings) -> list[InputFile]:
    """Return the `.ann` files, each as its folder's. Warn of any data beside them, which is not read."""
    chosen = [file for file in files if file.path.endswith(".ann")]
    if chosen:
        read = {file.path.removesuffix(".ann") + suffix for file in chosen for suffix in (".ann", ".txt")}
        others = [file for file in files if file.path not in read]
        findings.count("Files skipped as neither a .ann nor its .txt", len(others))
        for file in others:
            if file.is_named_as_data:
                message = "this lies among brat's files, and was not read. Give it as an input of its own."
                findings.warn("labels not read", file.path, message)
    return [replace(file, source=file.folder) if file.is_loose else file for file in chosen]


def _parse(opened: OpenFile) -> Iterator[Document]:
    """Yield the file's one document. A span in pieces is a span for each, with a relation to the next.

    The text is in the `.txt` file of the same name. Lines that are no spans, such as relations and
    attributes, become the details of the spans that they name.
    """
    findings, name = opened.findings, opened.file.name.removesuffix(".ann")
    with findings.one_record():
        text = _text(f"{name}.txt", opened)
        pieces: list[Span] = []
        ids, others = {}, []
        for where, line in opened.filled_lines():
            if span := _SPAN.fullmatch(line.strip()):
                ids[where] = span[1]
                pieces += _pieces(span[2], span[3], span[4], where)
            elif _OTHER.match(line.lstrip()):
                others.append(line.split())
            else:
                message = f"{shown(line)} is not a brat annotation. A span is written T1<TAB>PER 0 3<TAB>Ada."
                findings.bad_record("not a brat annotation", where, message, opened.at(1))
        item = Document(text, id=name, origin=opened.at(1))
        is_answer = opened.text.strip() or means_no_entities("empty .ann file", opened.file.path, opened)

        details, spans = _details(others, findings), []
        for where, group in groupby(check_offsets(text, pieces, findings), key=lambda span: span.origin):
            joined = _joined(text, sorted(group))
            keys = [ids[where], *((where, piece) for piece in joined[1:])]  # the first has the span's id
            for head, tail in pairwise(keys):
                details.relate(head, tail, NEXT_PIECE)
            spans += [replace(each, details=details.get(key)) for each, key in zip(joined, keys, strict=True)]
        yield answered(item, spans) if is_answer else item


def _text(name: str, opened: OpenFile) -> str:
    """Return the text in the file `name` with its line ends as they are, since offsets count them."""
    path = opened.file.path
    try:
        data = opened.read_beside(name)
    except OSError:
        raise Unusable("missing text", path, f"its text is missing. Put {name} beside it.") from None
    return text_of_bytes(data, path.removesuffix(".ann") + ".txt", opened.options.encoding)


def _details(lines: list[list[str]], findings: Findings) -> DetailsById:
    """Return what the lines that are no spans say, from their words.

    R1  Employs Arg1:T1 Arg2:T2       E1  Hiring:T3 Person:T2       *   Equiv T1 T4
    A1  Negated E1                    A2  Certainty T1 Low          #1  AnnotatorNotes T1  unsure

    An event is read as its trigger, with a relation to each of its arguments.
    """
    details = DetailsById(findings)
    triggers = {id: name.rpartition(":")[2] for id, name, *_ in lines if id[0] == "E"}
    for id, name, *rest in lines:
        named = [each.rpartition(":") for each in rest]
        ends = [triggers.get(end, end) for _, _, end in named]
        if id in triggers:
            for (role, _, _), end in zip(named, ends, strict=True):
                details.relate(triggers[id], end, role)
        elif id[0] in "R*":
            for head, tail in pairwise(ends):
                details.relate(head, tail, name)
        elif ends:
            details[ends[0]].attributes[name] = " ".join(rest[1:]) or True
    return details


def _pieces(label: str, ranges: str, quote: Optional[str], where: str) -> Iterator[Span]:
    """Yield a span for each piece of `0 4;15 18`. The file quotes their words with a space between them."""
    position = 0
    for piece in ranges.split(";"):
        start, end = map(int, piece.split())
        own = quote[position : position + end - start] if quote and ";" in ranges else quote
        yield Span(start, end, label, where, own)
        position += end - start + 1


def _joined(text: str, pieces: list[Span]) -> list[Span]:
    """Join the pieces that have only white space between them, since brat cuts a span at each line end."""
    spans = pieces[:1]
    for piece in pieces[1:]:
        if text[spans[-1].end : piece.start].strip():
            spans.append(piece)
        else:
            spans[-1] = replace(spans[-1], end=max(piece.end, spans[-1].end))
    return spans


FORMAT = Format("brat", lambda opened: False, _parse, file_per_annotator=True, select=_select)
