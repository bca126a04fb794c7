"""WebAnno TSV 3, as INCEpTION exports it: a token a line, and a column for each feature of each layer.

    #T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value

    #Text=Ada Byron left
    1-1    0-3      Ada      *[1]    PER[1]
    1-2    4-9      Byron    *[1]    PER[1]
    1-3    10-14    left     _       _

A column is called `Layer.feature` here, as in `NamedEntity.value`. One of them is read as the labels.
"""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.formats.answers import answered
from allennlp_multisource.corpus.formats.base import Format, NumberedLine, OpenFile
from allennlp_multisource.corpus.formats.tool_exports import DetailsById
from allennlp_multisource.corpus.guessing.asking import the_one, warn_of_unread
from allennlp_multisource.corpus.labels.spellings import UNTYPED
from allennlp_multisource.documents.findings import Findings, Unusable, shown
from allennlp_multisource.documents.model import Annotation, Document, Span
from allennlp_multisource.documents.task import Task

_ROW = re.compile(r"(\d+-[\d.]+)\t(\d{1,12})-(\d{1,12})\t([^\t]*)\t?(.*)")
_ARROW = re.compile(r"(\d+-[\d.]+)(?:\[(\d+)_(\d+)\])?")
"""The token at a relation's head, and the numbers of the spans at both ends. A span without one has 0."""
_IN_PROJECT = re.compile(r"(?:^|/)(?:annotation|curation)/([^/]+)/[^/]+")
_STACKED = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
"""One of the values that `|` separates in a cell, and the number of its span if that has several rows."""
_LAYER = re.compile(rb"^#T_SP=[\w.]*?(\w+)(?:\||\s)", re.M)
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_GRAMMAR = ("POS", "Lemma", "MorphologicalFeatures", "SurfaceForm", "Token", "PdfPage")
_NOTHING, _NO_VALUE = "_", "*"


class _Row(NamedTuple):
    """A token's line. `start` and `end` are code points of its sentence, and `cells` are by column."""

    where: str
    name: str
    """`2-3` is the third token of the second sentence, and `2-3.1` a part of it."""
    start: int
    end: int
    cells: dict[str, str]

    def values(self, column: str) -> list[tuple[str, str]]:
        """Return each value in a cell, after the id of its span."""
        found = _STACKED.findall(self.cells.get(column, ""))
        return [(number or self.name, value) for value, number in found if value != _NOTHING]


class _Sentence(NamedTuple):
    id: Optional[str]
    text: str
    rows: list[_Row]
    start: int
    """In the document, in UTF-16 units."""


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)


def _parse(opened: OpenFile) -> Iterator[Document]:
    """Yield each sentence with its spans, or with its parts of speech if the project has nothing else.

    The header declares the layers, and so names the columns. The other features of the chosen layer, and the
    layers of relations, become the spans' details.
    """
    findings, sentences = opened.findings, []
    columns: list[str] = []
    features: list[str] = []  # the columns of the layers of spans, which come first
    for line in opened.head:
        if line.startswith(("#T_SP=", "#T_CH=", "#T_RL=")):
            layer, *names = line.strip().removesuffix("|").split("|")
            own = [f"{layer.rpartition('.')[2]}.{name}" for name in names or ["*"]]
            columns += own
            features += own if line.startswith("#T_SP=") else []
        findings.count("Layers of chains skipped", line.startswith("#T_CH="))
    for lines in opened.blocks():
        with findings.one_record():
            sentences += _sentence(lines, columns, len(features), opened)
    all_rows = [row for sentence in sentences for row in sentence.rows]
    feature = _feature(features, all_rows, opened)
    has_tags = feature.startswith("POS.")
    details = _details([] if has_tags else all_rows, columns, feature, findings)
    for id, (_, text, rows, _) in zip(_ids(sentences, opened), sentences, strict=True):
        tokens = [row for row in rows if "." not in row.name and row.start < row.end]
        document = Document(text, Task.TAGS, id=id, origin=rows[0].where)
        document.offsets = [(row.start, row.end) for row in tokens]
        document.tokens = [text[row.start : row.end] for row in tokens]
        if has_tags:
            cells = (row.cells[feature] for row in tokens)
            tags = [None if cell in (_NOTHING, _NO_VALUE) else _unescaped(cell) for cell in cells]
            yield replace(document, reference=Annotation(tags=tags))
        else:
            yield answered(document, _spans(rows, feature, details))


def _ids(sentences: list[_Sentence], opened: OpenFile) -> Iterator[Optional[str]]:
    """Yield each sentence's own id or else `document@offset`, by which writers make the document whole again.

    Outside a project the file may be named after its annotator, so the document is named after its text.
    """
    in_project = _IN_PROJECT.search(opened.file.path)
    checksum = zlib.crc32("".join(sentence.text for sentence in sentences).encode(errors="replace"))
    name, extra_units = in_project[1] if in_project else f"{checksum:08x}", 0
    for id, text, _, start in sentences:
        yield id or (f"{name}@{start - extra_units}" if len(sentences) > 1 else None)
        extra_units += sum(character > "\uffff" for character in text)


def _sentence(lines: list[NumberedLine], columns: list[str], width: int, opened: OpenFile) -> list[_Sentence]:
    """Return the sentence in a block of lines, or none if that has no tokens. A row needs `width` cells.

    The file's offsets count UTF-16 units of the document. They become code points of the sentence.
    """
    text = "\n".join(_unescaped(line[6:]) for _, line in lines if line.startswith("#Text="))
    id = next((line.partition("=")[2] for _, line in lines if line.startswith("#Sentence.id=")), None)
    units: list[int] = []
    rows = []
    for number, line in lines:
        if line.startswith("#"):
            continue
        match, where = _ROW.fullmatch(line), opened.at(number)
        if match is None or len(cells := match[5].split("\t")) < width:
            message = f"{shown(line)} is not a token's line with {width} features. Export the file again."
            raise Unusable("wrong number of columns", where, message)
        name, first, last, word, _ = match.groups()
        units = units or list(accumulate((1 + (char > "\uffff") for char in text), initial=int(first)))
        start, end = bisect_left(units, int(first)), bisect_left(units, int(last))
        if text[start:end] not in (word, _unescaped(word)):
            message = f"the sentence's text does not have {shown(word)} here. Export the file again."
            raise Unusable("wrong offsets", where, message)
        rows.append(_Row(where, name, start, end, dict(zip(columns, map(str.strip, cells), strict=False))))
    return [_Sentence(id, text, rows, units[0])] if rows else []


def _feature(features: list[str], rows: list[_Row], opened: OpenFile) -> str:
    """Return the column that holds the labels, or nothing if no span is marked.

    It is the only one with values, apart from grammar, links and identifiers. Failing that it is a layer
    whose spans have no values, and then the parts of speech. All files of the input must have the same.
    """
    values = {name: {value for row in rows for _, value in row.values(name)} for name in features}
    used = [name for name in features if values[name] - {_NO_VALUE} and ".ROLE_" not in name]
    marked = [name for name in features if values[name] and _layer(name) not in _GRAMMAR]
    own = [name for name in marked if name in used]
    own = [name for name in own if not name.endswith(".identifier")] or own
    # A file leaves out the layers in which its annotator marked nothing.
    tags = ["POS.PosValue"] if "POS.PosValue" in used and not _has_other_layers(opened) else []
    named = opened.named_by("label_field", features)
    chosen = (
        the_one(named if opened.options.label_field else own or marked[-1:] or tags, "label", opened) or ""
    )
    if chosen in own:
        the_one(dict.fromkeys([opened.shared.setdefault("feature", chosen), chosen]), "label", opened)
    if chosen:
        opened.findings.note(f"The labels were taken from `{chosen}`; `label_field` overrules this")
    unread = [name for name in used if _layer(name) != _layer(chosen)]  # the others are attributes
    warn_of_unread([name for name in unread if name in own], opened)
    if others := [name for name in unread if name not in own]:
        opened.findings.note(f"Features not read: {', '.join(others)}")
    return chosen


def _layer(column: str) -> str:
    return column.partition(".")[0]


def _has_other_layers(opened: OpenFile) -> bool:
    """Whether any file of the input has a layer of spans that is not grammar."""
    if "layers" not in opened.shared:
        starts = (file.read()[:20_000] for file in opened.neighbours.values() if ".tsv" in file.name)
        layers = _LAYER.findall(b"\n".join((opened.data, *starts)))
        opened.shared["layers"] = any(layer.decode() not in _GRAMMAR for layer in layers)
    return opened.shared["layers"]


def _details(rows: list[_Row], columns: list[str], feature: str, findings: Findings) -> DetailsById:
    """Return the other features of the labels' layer as attributes, and the relations that lie on that layer.

    A relation is written in its tail's row. Its layer has a column for each feature, and then one called
    `BT_` and the layer of its ends, which holds the heads. A link takes two columns, and is not read.
    """
    details, layer = DetailsById(findings), _layer(feature)
    for before, name in pairwise(["", *columns]):
        if ".BT_" in name and name.endswith(f".{layer}"):
            own = [each for each in columns[: columns.index(name)] if _layer(each) == _layer(name)]
            for row in rows:
                for place, (token, head, tail) in enumerate(_ARROW.findall(row.cells.get(name, ""))):
                    values = [value for each in own for _, value in row.values(each)[place : place + 1]]
                    label = "/".join(value for value in values if value != _NO_VALUE)
                    details.relate(head.lstrip("0") or token, tail.lstrip("0") or row.name, _unescaped(label))
        elif _layer(name) == layer and name != feature and ".ROLE_" not in before + name:
            for id, value in (each for row in rows for each in row.values(name)):
                if value != _NO_VALUE:
                    details[id].attributes[name.partition(".")[2]] = _unescaped(value)
    return details


def _spans(rows: list[_Row], feature: str, details: DetailsById) -> list[Span]:
    """Return a sentence's spans. Each reaches over all the rows that have its id and its value."""
    spans: dict[tuple[str, str], Span] = {}
    for row in rows:
        for id, value in row.values(feature):
            if span := spans.get((id, value)):
                spans[id, value] = replace(span, start=min(span.start, row.start), end=max(span.end, row.end))
                continue
            if value == _NO_VALUE:
                message = f"this span has no value, and was given the type {UNTYPED}."
                details.findings.warn("span without a type", row.where, message)
            label = UNTYPED if value == _NO_VALUE else _unescaped(value)
            spans[id, value] = Span(row.start, row.end, label, row.where, details=details.get(id))
    return list(spans.values())


FORMAT = Format("webanno", lambda opened: opened.head[0].startswith("#FORMAT=WebAnno TSV 3"), _parse)
