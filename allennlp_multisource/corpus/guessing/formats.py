"""The registry of input formats, and the choice among them."""

import re
from dataclasses import replace
from typing import Optional

from allennlp_multisource.corpus.files.inputs import InputFile
from allennlp_multisource.corpus.formats import (
    argilla,
    brat,
    conll,
    conllu,
    doccano,
    fasttext,
    features,
    label_studio,
    native,
    ontonotes,
    prodigy,
    pubtator,
    quoted,
    segmented,
    spacy_docs,
    text,
    webanno,
    word_pos,
    wrench,
)
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.guessing.header import NO_HEADER, find_header, is_named_as_table
from allennlp_multisource.corpus.guessing.names import role_of
from allennlp_multisource.corpus.guessing.thresholds import SAMPLE_CHARACTERS, most
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.tables.json_rows import starts_json
from allennlp_multisource.corpus.tables.opening import is_typed, table_of
from allennlp_multisource.corpus.tables.reading import read_table
from allennlp_multisource.documents.findings import Findings, Unusable, shown
from allennlp_multisource.errors import InputError


def _is_sheet(opened: OpenFile) -> bool:
    """Whether a text file is CSV or the like, and not JSON, CoNLL or `word|TAG`, which may look so."""
    is_other = conll.COLUMNS_COMMENT.match(opened.head[0]) or most(map(starts_json, opened.head))
    header = None if is_other else opened.once(find_header)
    if header is None or (not header.line and header.separator == "|" and word_pos.FORMAT.recognises(opened)):
        return False
    roles = set(map(role_of, header.names))
    if opened.options.raw_text and not is_named_as_table(opened):
        return header.line == 1 and (None not in roles or bool(opened.options.text_field))
    # Tokens and tags between TABs are CoNLL, unless a header or `columns` makes them more.
    return header.separator != "\t" or bool(header.line or roles & {"text", "sentence", "id", "annotator"})


JSON = Format("jsonl", lambda opened: starts_json(opened.text), read_table)
SHEET = Format("csv", _is_sheet, read_table)
# In each list the first that recognises a file reads it, so the more particular formats come first.
_EXPORTS = [module.FORMAT for module in (wrench, argilla, label_studio, prodigy, quoted, doccano)]
"""Tables that an annotation tool or a model wrote, whose fields have fixed meanings."""
_FILES = [
    *(module.FORMAT for module in (brat, spacy_docs, webanno)),
    JSON,
    *(module.FORMAT for module in (conllu, ontonotes, fasttext, pubtator)),
    SHEET,
    *(module.FORMAT for module in (features, word_pos, conll, segmented, text)),
]
FORMATS = {each.name: each for each in _FILES + _EXPORTS}
_OTHER_NAMES = dict.fromkeys(("tsv", "xlsx", "parquet", "memory"), "csv") | {
    "json": "jsonl",
    "conll_u": "conllu",
    "labelstudio": "label_studio",
    "spacy": "docbin",
}
_FOREIGN = re.compile(
    r"\s*(<\?xml|<!(doctype|--)|<html|<\w.*</[\w:.-]+>\s*\Z"  # or any text between two tags
    r"|%PDF|\{\\rtf|(%[^\n]*\n\s*)*@relation\s)",
    re.I | re.S,
)
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def format_named(name: str) -> Format:
    """Return the format that `--format` names, under any of its spellings, or raise `InputError`."""
    key = name.lower().replace("-", "_")
    try:
        return FORMATS[_OTHER_NAMES.get(key, key)]
    except KeyError:
        raise InputError(f"There is no format {name!r}. Choose from: {', '.join(sorted(FORMATS))}.") from None


def select_files(
    files: list[InputFile], options: ReadOptions, findings: Findings
) -> tuple[list[InputFile], Optional[Format]]:
    """Return the files to parse, with their format if their names show it, as brat's `.ann` and `.txt` do."""
    for candidate in [format_named(options.format)] if options.format else FORMATS.values():
        if candidate.select and (chosen := candidate.select(files, findings)):
            return chosen, candidate
    return files, None


def choose_format(opened: OpenFile) -> Optional[Format]:
    """Return the file's format, or `None` if it is empty. Raises `Unusable` if none fits.

    A table is parsed here, since its columns tell whether an annotation tool or a model wrote it.
    """
    named = format_named(opened.options.format) if opened.options.format else None
    chosen = (named or SHEET) if is_typed(opened) else _by_content(opened, named)
    if is_typed(opened) and chosen not in (JSON, SHEET, *_EXPORTS):
        message = f"this is a table, and not {opened.options.format}. Leave --format out."
        raise Unusable("unknown format", opened.file.path, message)
    if chosen not in (JSON, SHEET):
        return chosen
    table = replace(SHEET, name=table_of(opened).format)
    if native.native_keys(opened):
        return replace(table, parse=native.parse)
    return table if named else next((each for each in _EXPORTS if each.recognises(opened)), table)


def _by_content(opened: OpenFile, named: Optional[Format]) -> Optional[Format]:
    """Return the `named` format, or else the first that recognises the file. An empty file has `None`."""
    if named is spacy_docs.FORMAT or (not named and spacy_docs.FORMAT.recognises(opened)):
        return spacy_docs.FORMAT
    if opened.data.startswith(_OLD_OFFICE):
        message = "this is an old office document. Save it as an .xlsx workbook, or as CSV."
        raise Unusable("unknown format", opened.file.path, message)
    if not opened.text or opened.text.isspace():
        return None
    candidates = _FILES if opened.head and not _is_foreign(opened) else []
    found = named or next((each for each in candidates if each.recognises(opened)), None)
    if not (found or opened.options.raw_text):
        raise _why_unknown(opened)
    return found or text.FORMAT


def _is_foreign(opened: OpenFile) -> bool:
    """Whether a file is XML, HTML, PDF, RTF or Weka's ARFF, whose lines could pass for a table or tags."""
    return bool(_FOREIGN.match(opened.text[:SAMPLE_CHARACTERS] + opened.text[-100:]))


def _why_unknown(opened: OpenFile) -> Unusable:
    """Return the error for a file that no format recognises, with the remedy for what it most resembles."""
    start = opened.text.lstrip()
    where = opened.at(opened.text.count("\n", 0, len(opened.text) - len(start)) + 1)
    first_line = shown(start[:80].partition("\n")[0])
    if _is_foreign(opened) or "\0" in start[:1000]:
        message = "this is markup, ARFF or binary data. Export CoNLL, JSON or CSV instead."
    elif any(map(starts_json, opened.head[:5])):
        message = f"{first_line} is not JSON, but what follows is. Remove all that is around the JSON."
    elif is_named_as_table(opened):
        message = f"{NO_HEADER} The first line is {first_line}."
    else:
        message = (
            f"this looks like raw text where tags were expected ({first_line}). Is it text to label? Use "
            "the `tag` or `segment` command, or read it without labels with --format text. Is it labelled? "
            "Give a table a header such as token,tag, or name the format with --format: "
            f"{', '.join(sorted(FORMATS))}."
        )
    return Unusable("unknown format", where, message)
