"""From what a user names (files, folders, archives) to the files to read, each with whom it belongs to."""

import io
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import Any, Union

from allennlp_multisource.corpus.files.decoding import STANDARD_INPUT
from allennlp_multisource.corpus.files.in_memory import MemoryFile
from allennlp_multisource.corpus.files.memory import SAMPLE_BYTES, check_memory
from allennlp_multisource.corpus.files.unpacking import Members, Unpacker
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.tables.binary import sheets_of
from allennlp_multisource.corpus.tables.table import Row, Table
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.documents.findings import Findings, Unusable
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike

File = Union[PathLike, MemoryFile]
Paths = Union[File, Sequence[File]]
Input = Union[Paths, Mapping[str, Paths]]

_NOT_DATA = re.compile(
    r"(licen[cs]e|readme|copying|notice)([-_.].*)?|manifest\.tsv|thumbs\.db|desktop\.ini|~\$.*|.*~|.*\.md"
    r"|(dataset_info|dataset_dict|state)\.json",  # beside a Hugging Face data set
    re.I,
)
_DATA = re.compile(r".*\.(jsonl?|ndjson|[ct]sv|conllu?|xlsx|parquet|spacy)(\.gz)?", re.I)
_CONTAINER = re.compile(r"\.(zip|tar|tar\.(gz|bz2|xz)|tgz|xlsx|xlsm)$", re.I)
_DEEPEST = 3
"""Archives within archives."""


@dataclass(frozen=True)
class InputFile:
    """One file to read, which may lie in a folder, an archive or a workbook, or be a table in memory."""

    path: str
    """As messages show it. A member of a zip is `export.zip/member`, and a sheet `book.xlsx/Sheet1`."""
    read: Callable[[], bytes]
    source: str
    """The annotator or domain that the file stands for, if it stands for one."""
    folder: str
    """The name of the folder or archive that holds it."""
    is_loose: bool = True
    """Whether `source` is only the file's own name, rather than a folder's or one that the user gave."""
    among_sheets: bool = False
    """Whether this is one of a workbook's several sheets, some of which may be for people to read."""
    cells: Union[Table, list[Row], None] = None
    """In place of bytes, a table that is in memory or the rows of a workbook's sheet."""

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def stem(self) -> str:
        """The name without its suffix, and without that of any compression."""
        return _stem(self.name)

    @property
    def is_named_as_data(self) -> bool:
        """Whether its suffix is that of a format which holds labels, such as `.jsonl` or `.csv`."""
        return bool(_DATA.fullmatch(self.path))


def list_files(
    given: Input, findings: Findings, limit_mb: int = ReadOptions.max_expanded_mb
) -> list[InputFile]:
    """Return every file of an input, in a fixed order, each with the name of its annotator or domain.

    That name is the key of a mapping, or else that of the folder or archive among several inputs, or of the
    subfolder within one input, or the file's own. `limit_mb` bounds how far compressed files may expand.
    """
    expand = _Lister(findings, Unpacker(limit_mb)).expand
    if isinstance(given, Mapping):
        return [
            replace(file, source=str(name), is_loose=False)
            for name, paths in given.items()
            for path in as_list(paths)
            for file in expand(path)
        ]
    paths = as_list(given)
    if len(paths) == 1:
        return _tell_apart(expand(paths[0]))
    files: list[InputFile] = []
    seen: set[str] = set()
    for path in paths:
        for file in expand(path):
            if (place := os.path.realpath(file.path)) in seen:
                raise InputError(f"{file.path}: this file was given twice. Name each input once.")
            seen.add(place)
            whole = _folder_name(Path(str(path)))
            files.append(file if file.path == str(path) else replace(file, source=whole, is_loose=False))
    return _tell_apart(files)


def as_list(paths: Paths) -> list[File]:
    """Return one path, or several, as a list."""
    return [paths] if isinstance(paths, (str, os.PathLike, MemoryFile)) else list(paths)


def _stem(name: str) -> str:
    return PurePosixPath(re.sub(r"\.(gz|bz2|xz)$", "", name)).stem


def _folder_name(path: Path) -> str:
    """Return a folder's or an archive's name, also if it was given as `.` or `..`."""
    return _CONTAINER.sub("", Path(os.path.normpath(path.absolute())).name)


def _tell_apart(files: list[InputFile]) -> list[InputFile]:
    """Rename the files that have one stem by what differs: their folders, their suffixes or their paths.

    Examples are `kim/ner.txt` with `lee/ner.txt`, and `eng.train` with `eng.testa`.
    """
    stems = Counter(file.source for file in files if file.is_loose)
    for attribute in ("folder", "name", "path"):
        renamed = [
            replace(file, source=getattr(file, attribute))
            if file.is_loose and stems[file.source] > 1
            else file
            for file in files
        ]
        if len({file.source for file in renamed if file.is_loose}) == stems.total():
            return renamed
    return files


@dataclass
class _Lister:
    """Lists the files in folders, archives and workbooks, all within one limit on their unpacked size."""

    findings: Findings
    unpacker: Unpacker

    def expand(self, given: File) -> list[InputFile]:
        """Return the files at a path, which may also be `-` or a data set's address."""
        with self.findings.recovering():
            if isinstance(given, MemoryFile):
                if isinstance(given.content, Table):
                    return [InputFile(given.name, bytes, given.name, "", cells=given.content)]
                return [InputFile(given.name, partial(bytes, given.content), given.name, "")]
            path = locate(given)
            if str(given) == "-":
                return self._opened(
                    InputFile(STANDARD_INPUT, partial(_drained, sys.stdin.buffer), "stdin", ""), 0
                )
            if os.path.isdir(path):  # noqa: PTH112, since Path.is_dir raises for a name that is too long
                return self._listed(str(given), _folder_name(path), dict(_walk(path)), 0)
            read = partial(_read_file, path, str(given))
            return self._opened(InputFile(str(given), read, _stem(path.name), _folder_name(path.parent)), 0)
        return []

    def _opened(self, file: InputFile, depth: int) -> list[InputFile]:
        """Return a file itself, or those that it holds. `depth` counts the archives around it.

        Compression is taken off first. A workbook gives its sheets, and a zip or a tar its members, less
        those that macOS adds.
        """
        data = self.unpacker.expanded(file.path, file.read)
        members = self.unpacker.members(file.path, data)
        if members is None:
            check_memory(file.path, data[:SAMPLE_BYTES], len(data))  # now that it is unpacked
            return [replace(file, read=lambda: data)]
        if "xl/workbook.xml" in members:
            return _sheets(file, data)
        if members.keys() & {"[Content_Types].xml", "mimetype"}:
            message = "this office document is no Excel workbook. Save the sheet as .xlsx or as CSV."
            raise Unusable("unknown format", file.path, message)
        path, name = file.path, file.source
        members = {
            "/".join(parts): read
            for member, read in members.items()
            if (parts := PurePosixPath(member.lstrip("/")).parts)
            and parts[0] != "__MACOSX"
            and not parts[-1].startswith("._")
        }
        while len(tops := {member.partition("/")[:2] for member in members}) == 1 and min(tops)[1]:
            name = min(tops)[0]  # an archive of one folder stands for that folder
            path, members = f"{path}/{name}", {key.partition("/")[2]: read for key, read in members.items()}
        return self._listed(path, name, members, depth + 1)

    def _listed(self, root: str, root_name: str, members: Members, depth: int) -> list[InputFile]:
        """Return the data files among the members of a folder or an archive, and within those members.

        They come in natural order, so `2` is before `10`. A file's source is the first folder under `root`,
        or its own name if it lies there loose. Raises `Unusable` if there are none.
        """
        files = []
        for member in sorted(members, key=lambda member: list(map(_natural, member.split("/")))):
            parts, path = member.split("/"), f"{root.rstrip('/')}/{member}"
            loose = len(parts) == 1
            source, folder = (_stem(member), root_name) if loose else (parts[0], parts[-2])
            file = InputFile(path, members[member], source, folder, loose)
            if any(part.startswith(".") for part in parts) or _NOT_DATA.fullmatch(parts[-1]):
                self.findings.count("Hidden files, licences and READMEs skipped")
            elif _CONTAINER.search(member) and depth < _DEEPEST:
                files += [
                    inner if inner.path == path else replace(inner, source=source, is_loose=False)
                    for inner in self._opened(file, depth)
                ]
            else:
                files.append(replace(file, read=partial(self.unpacker.expanded, path, file.read)))
        if not files:
            raise Unusable("empty input", root, "there are no data files here. Check the path.")
        return files


def _sheets(workbook: InputFile, data: bytes) -> list[InputFile]:
    """Return a file for each sheet of a workbook, as if it were a folder. A single sheet is the workbook."""
    sheets = sheets_of(workbook.path, data)
    if len(sheets) < 2:
        return [replace(workbook, read=bytes, cells=next(iter(sheets.values()), None))]
    return [
        InputFile(f"{workbook.path}/{name}", bytes, name, workbook.stem, among_sheets=True, cells=rows)
        for name, rows in sheets.items()
    ]


def _walk(root: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Yield each file below a folder, with how to read it. Links are followed, but not in circles."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        visited.add(Path(folder).resolve())
        subfolders[:] = [
            name for name in subfolders if name[0] != "." and Path(folder, name).resolve() not in visited
        ]
        for path in (Path(folder, name) for name in names):
            yield path.relative_to(root).as_posix(), partial(_read_file, path, str(path))


def _read_file(path: Path, where: str) -> bytes:
    """Return a file's bytes, unless its start and its size show that reading it would exhaust the memory."""
    try:
        with io.BufferedReader(io.FileIO(path), SAMPLE_BYTES) as stream:
            check_memory(where, stream.peek(SAMPLE_BYTES), path.stat().st_size)
            return stream.read()
    except Unusable:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Unusable("unreadable file", where, f"{cause}. Check the path.") from None


@lru_cache(maxsize=1)
def _drained(stream: Any) -> bytes:
    """Return all of standard input. It is kept, since an input is read again for each of its questions."""
    return stream.read()


def _natural(name: str) -> str:
    """Return a key that sorts `2` before `10`."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(12), name)
