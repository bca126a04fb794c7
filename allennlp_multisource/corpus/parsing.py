"""The first step of reading: list an input's files, tell their formats, and parse them into documents."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Optional

from allennlp_multisource.corpus.files.inception import without_project_files
from allennlp_multisource.corpus.files.inputs import Input, InputFile, as_list, list_files
from allennlp_multisource.corpus.formats.base import Format, OpenFile, ParsedFile
from allennlp_multisource.corpus.formats.empty_answers import check_finished
from allennlp_multisource.corpus.guessing.formats import choose_format, select_files
from allennlp_multisource.corpus.guessing.header import find_header
from allennlp_multisource.corpus.guessing.names import role_of
from allennlp_multisource.corpus.labels.separators import split_classes
from allennlp_multisource.corpus.merging.annotators import name_annotators
from allennlp_multisource.corpus.options import FIELD_OPTIONS, ReadOptions
from allennlp_multisource.documents.findings import Findings, listed, shown

_HAVE_CELLS = ("csv", "xlsx", "parquet", "memory")


def parse_input(
    given: Input, options: ReadOptions, findings: Findings, takes_columns: bool = False
) -> list[ParsedFile]:
    """List the files of an input, tell the format of each, and return their documents in that order.

    With `takes_columns`, an input that is one table of classes may give `Labels` in place of documents.
    """
    files = list_files(given, findings, options.max_expanded_mb)
    neighbours = {file.path: file for file in files}
    paths = set() if isinstance(given, Mapping) else set(map(str, as_list(given)))
    files, formats = _selected(without_project_files(files, options, findings), paths, options, findings)
    texts_by_id: dict[str, str] = {}
    shared: dict[str, Any] = {}
    waiting = []
    for file in files:
        opened = OpenFile(file, options, findings, neighbours, texts_by_id=texts_by_id, shared=shared)
        with findings.recovering():
            if chosen := formats.get(file.path) or _format(opened, alone=len(files) == 1):
                waiting.append((ParsedFile(file, chosen, []), opened))
    parsed = [part for part, _ in waiting]
    # Among several inputs a folder has one name, though each of its files may be another annotator's.
    sources = {(part.format.name, part.file.path if len(paths) > 1 else part.file.source) for part in parsed}
    source_counts = Counter(name for name, _ in sources)
    # A model's answers come last, since they may give only the ids of the other files' texts.
    waiting.sort(key=lambda pair: pair[0].format.name == "quoted")
    while waiting:  # each file's text is let go once it is parsed
        part, opened = waiting.pop(0)
        opened.source_count = source_counts[part.format.name]
        opened.takes_columns = takes_columns and len(neighbours) == len(paths) == 1
        with findings.recovering():
            part.documents.extend(part.format.parse(opened))
        if opened.labels:
            parsed = [part._replace(labels=opened.labels)]
        part.documents[:] = findings.kept(part.documents)
        texts_by_id |= {item.id: item.text for item in part.documents if item.id and item.text}
    # JSON has lists for several classes, so only a table's cell may hold them in one name.
    in_cells = [part for part in parsed if part.format.name in _HAVE_CELLS or options.class_separator]
    if separator := split_classes([item for part in in_cells for item in part.documents], options):
        findings.note(f"Classes in one cell were split at {separator!r}; `class_separator` overrules this")
    _check_fields(parsed, options, findings)
    if not options.empty_labels:
        check_finished(parsed, findings)
    if isinstance(given, Mapping) or options.files_are == "domains":
        return parsed
    return name_annotators(parsed, options, findings)


def _selected(
    files: list[InputFile], paths: set[str], options: ReadOptions, findings: Findings
) -> tuple[list[InputFile], dict[str, Format]]:
    """Return the files to parse, and by path the formats that their names show.

    A format such as brat picks its own files out of a folder. A data file that the user named in `paths` is
    kept beside those.
    """
    beside = {file.path: file for file in files if file.path in paths and file.is_named_as_data}
    chosen, common = select_files([file for file in files if file.path not in beside], options, findings)
    kept = beside | {file.path: file for file in chosen}
    formats = {file.path: common for file in chosen} if common else {}
    return [kept[file.path] for file in files if file.path in kept], formats


def _format(opened: OpenFile, alone: bool) -> Optional[Format]:
    """Return the file's format, or `None` for an empty file or a workbook's sheet without data.

    Either gets a warning, unless the empty file is `alone`, which is an error later.
    """
    if opened.file.among_sheets and not _has_items(opened):
        message = "this seems to be no table of labels, so this sheet was left out."
        opened.findings.warn("sheet not read", opened.file.path, message)
        return None
    chosen = choose_format(opened)
    if chosen is None and not alone:
        opened.findings.warn("empty file", opened.file.path, "the file is empty.")
    return chosen


def _has_items(opened: OpenFile) -> bool:
    """Whether a workbook's sheet holds data. One of instructions or codes is short, and names no text."""
    header = opened.once(find_header)
    names = header.names if header and header.line else []
    if opened.options.text_field:
        return bool(opened.named_by("text_field", names))
    sheets = [file.cells for file in opened.neighbours.values() if isinstance(file.cells, list)]
    is_long = 2 * len(opened.file.cells or ()) >= max(map(len, sheets))
    return bool(names) and (is_long or bool({"text", "token", "sentence"} & set(map(role_of, names))))


def _check_fields(parsed: list[ParsedFile], options: ReadOptions, findings: Findings) -> None:
    """Refuse an option such as `label_field` that names a field which no file has."""
    for option in FIELD_OPTIONS:
        known = findings.fields.get(option, {})
        missing = [name for name in options.field_names(option, known) if name not in known]
        if parsed and missing and not getattr(options, option).endswith("?"):
            remedy = f"Choose from: {listed(list(known), 20)}" if known else "Its format names none"
            message = f"`{option}` names {shown(missing[0])}, and the input has no such field. {remedy}."
            findings.error("no such field", parsed[0].file.path, message)
