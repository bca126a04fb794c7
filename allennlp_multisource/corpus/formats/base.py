"""What every format's parser is given, which is an `OpenFile`, and how a format describes itself."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Optional, TypeVar

from more_itertools import split_at

from allennlp_multisource.corpus.files.decoding import text_of_bytes, unify_line_ends
from allennlp_multisource.corpus.files.inputs import InputFile
from allennlp_multisource.corpus.guessing.thresholds import SAMPLE_CHARACTERS, SAMPLE_LINES
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, Unusable
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import Document

Result = TypeVar("Result")
NumberedLine = tuple[int, str]
_JOINED_MARK = re.compile("(?<=\n)\ufeff(?=\\S)")


@dataclass
class OpenFile:
    """One file being read, with the reading options and the place for notes and problems.

    Its bytes, its text and its first lines are each worked out once, however many formats look at them.
    """

    file: InputFile
    options: ReadOptions
    findings: Findings
    neighbours: Mapping[str, InputFile]
    """Every file of the input, by path."""
    source_count: int = 1
    """How many annotators or domains the input's files of this format stand for."""
    texts_by_id: Mapping[str, str] = field(default_factory=dict)
    """The texts of the input's other files, for answers that give only an id."""
    shared: dict[str, Any] = field(default_factory=dict)
    """What a format has decided for all files of the input."""
    takes_columns: bool = False
    """Whether this file is the whole input, so that a table of classes need not be made into documents."""
    labels: Optional[Labels] = None
    """What such a table gives in place of its documents."""
    _remembered: dict[Any, Any] = field(default_factory=dict, init=False)

    @cached_property
    def data(self) -> bytes:
        return self.file.read()

    @cached_property
    def verbatim(self) -> str:
        """The content, without the end-of-file mark of old Windows tools."""
        return text_of_bytes(self.data, self.file.path, self.options.encoding).rstrip("\x1a")

    @cached_property
    def text(self) -> str:
        """The content with LF line ends, and without the byte-order marks that joining files leaves."""
        text = unify_line_ends(self.verbatim)
        return _JOINED_MARK.sub("", text) if "\ufeff" in text else text

    @cached_property
    def head(self) -> list[str]:
        """The first lines that hold anything: all that is looked at to recognise a format."""
        start = self.text.lstrip("\n")[:SAMPLE_CHARACTERS]
        lines = start.split("\n")
        if len(start) == SAMPLE_CHARACTERS and len(lines) > 1:
            lines.pop()
        return [line for line in lines if line.strip(" \t")][:SAMPLE_LINES]

    def lines(self) -> list[str]:
        """Return all lines, without their ends. Raises `Unusable` for one that is longer than the limit."""
        lines, limit = self.text.split("\n"), self.options.max_line_length
        if len(longest := max(lines, key=len)) > limit:
            raise Unusable(
                "line too long",
                self.at(lines.index(longest) + 1),
                f"this line has {len(longest):,} characters, and the limit is {limit:,}. "
                "Put each record on a line of its own, or raise `max_line_length` (--max-line-length).",
            )
        return lines

    def filled_lines(self) -> Iterator[tuple[str, str]]:
        """Yield the `file:line` and the text of each line that is not blank."""
        return ((self.at(number), line) for number, line in enumerate(self.lines(), 1) if line.strip())

    def blocks(self, *separators: str) -> Iterator[list[NumberedLine]]:
        """Yield each run of lines between blank ones, or between those that begin with a separator."""
        lines = enumerate(self.lines(), 1)
        return filter(None, split_at(lines, lambda pair: pair[1].lstrip()[:1] in ("", *separators)))

    def read_beside(self, name: str) -> bytes:
        """Return another file of the same folder or archive. Raises `OSError` if there is none."""
        path = self.file.path.removesuffix(self.file.name) + name
        return self.neighbours[path].read() if path in self.neighbours else Path(path).read_bytes()

    def at(self, line: int) -> str:
        """Return `file:line`, as messages give a place."""
        return f"{self.file.path}:{line}"

    def once(self, work: Callable[["OpenFile"], Result]) -> Result:
        """Return `work(self)`, which is done only once however many formats ask for it."""
        if work not in self._remembered:
            self._remembered[work] = work(self)
        return self._remembered[work]

    def named_by(self, option: str, fields: Collection[str]) -> list[str]:
        """Return those of this file's `fields` that an option such as `label_field` names.

        The fields are remembered, so that an option which fits no file can be told what to choose from.
        """
        names = self.options.field_names(option, fields)
        self.findings.fields.setdefault(option, {}).update(dict.fromkeys(fields))
        return [name for name in names if name in fields]


@dataclass(frozen=True)
class Format:
    """A kind of file: its name for `--format`, how to recognise it, and how to parse it."""

    name: str
    recognises: Callable[[OpenFile], bool]
    """Tells from a file's first lines whether it is of this format, and reports nothing."""
    parse: Callable[[OpenFile], Iterable[Document]]
    """Returns the file's documents, with their labels as the file spells them."""
    file_per_annotator: bool = False
    """Whether labels that name no annotator belong to the one that the file is named after."""
    select: Optional[Callable[[list[InputFile], Findings], list[InputFile]]] = None
    """For a format whose folders hold other files too. Returns those to parse, if the folder is of it."""


class ParsedFile(NamedTuple):
    """A file with its documents. A large table of classes has `labels` in their place."""

    file: InputFile
    format: Format
    documents: list[Document]
    labels: Optional[Labels] = None
