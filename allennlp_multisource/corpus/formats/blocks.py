"""Sentences held as a row a token, which CoNLL files and spreadsheets have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.columns import UNKNOWN, Layout
from allennlp_multisource.documents.model import Annotation, Document
from allennlp_multisource.documents.record import Tags
from allennlp_multisource.documents.task import Task


class Block:
    """One sentence's columns. Those with nothing but `?` are not kept: in a crowd's file, that is most."""

    def __init__(self, lines: Sequence[int], rows: Sequence[Sequence[str]], id: Optional[str] = None) -> None:
        self.lines, self.id = lines, id
        unseen = (UNKNOWN,) * len(rows)
        self.columns = {
            index: cells for index, cells in enumerate(zip(*rows, strict=True)) if cells != unseen
        }

    def column(self, index: int) -> Sequence[str]:
        return self.columns.get(index) or (UNKNOWN,) * len(self.lines)

    def split_by(self, index: int, width: int) -> Iterator["Block"]:
        """The runs of rows that have the same cell in a column, each with that cell as its id."""
        rows = zip(self.lines, zip(*map(self.column, range(width)), strict=True), strict=True)
        for name, run in groupby(rows, key=lambda row: row[1][index]):
            lines, cells = zip(*run, strict=True)
            yield Block(lines, cells, name)


def count_cells(blocks: Sequence[Block], columns: Iterable[int]) -> dict[int, Counter[str]]:
    """How often each column holds each cell. An empty cell counts as `?`."""
    cells: dict[int, list[str]] = defaultdict(list)
    for block in blocks:
        for index, column in block.columns.items():
            cells[index].extend(column)
    rows = sum(len(block.lines) for block in blocks)
    counts: dict[int, Counter[str]] = {}
    for index in columns:
        counts[index] = Counter({UNKNOWN: rows - len(cells[index])})
        for cell, count in Counter(cells[index]).items():
            counts[index][cell.strip() or UNKNOWN] += count
        counts[index] = +counts[index]
    return counts


class _Labels(dict[str, Optional[str]]):
    """Cells as labels, each worked out and stored once."""

    def __missing__(self, cell: str) -> Optional[str]:
        self[cell] = None if cell.strip() in ("", UNKNOWN) else cell.strip()
        return self[cell]


def to_documents(blocks: Iterable[Block], layout: Layout, opened: OpenFile) -> Iterable[Document]:
    labels = _Labels()
    names: dict[int, Optional[str]] = {index: name for name, index in layout.annotators.items()}
    if "tag" in layout.roles:
        names[layout.roles["tag"]] = None
    for block in blocks:
        tokens = list(block.column(layout.roles["token"]))
        document = Document(task=Task.TAGS, tokens=tokens, id=block.id, origin=opened.at(block.lines[0]))
        opened.findings.token_lines[document.origin] = block.lines
        opened.findings.count("Empty tokens kept", tokens.count(""))
        for index, cells in block.columns.items():
            if index not in names:
                continue
            tags: Tags = list(map(labels.__getitem__, cells))
            if any(tags):
                document.set_labels(names[index], Annotation(tags=tags))
        if "domain" in layout.roles:
            document.domain = labels[block.column(layout.roles["domain"])[0]]
        yield document
