"""The registry of input formats, and the choice among them."""

from typing import Optional

from allennlp_multisource.corpus.files.inputs import InputFile
from allennlp_multisource.corpus.formats import (
    argilla,
    brat,
    conll,
    conllu,
    doccano,
    features,
    jsonl,
    label_studio,
    ontonotes,
    prodigy,
    quoted,
    segmented,
    spacy_docs,
    spreadsheet,
    text,
    webanno,
    word_pos,
    wrench,
)
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.entries import first_objects, starts_json
from allennlp_multisource.corpus.formats.sheet import NO_HEADER, is_named_as_table
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, Unusable, shown
from allennlp_multisource.errors import InputError

# The first that recognises a file reads it, so the more particular formats come first.
_MODULES = (
    brat,
    spacy_docs,
    webanno,
    wrench,
    argilla,
    label_studio,
    prodigy,
    quoted,
    doccano,
    jsonl,
    conllu,
    ontonotes,
    spreadsheet,
    features,
    word_pos,
    conll,
    segmented,
    text,
)
FORMATS: dict[str, Format] = {module.FORMAT.name: module.FORMAT for module in _MODULES}
_OTHER_NAMES = {
    "tsv": "csv",
    "json": "jsonl",
    "conll_u": "conllu",
    "labelstudio": "label_studio",
    "spacy": "docbin",
}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def format_named(name: str) -> Format:
    key = name.lower().replace("-", "_")
    try:
        return FORMATS[_OTHER_NAMES.get(key, key)]
    except KeyError:
        raise InputError(f"There is no format {name!r}. Choose from: {', '.join(sorted(FORMATS))}.") from None


def select_files(
    files: list[InputFile], options: ReadOptions, findings: Findings
) -> tuple[list[InputFile], Optional[Format]]:
    """The files to parse, and their format if it is one that is known by its files' names."""
    for candidate in [format_named(options.format)] if options.format else FORMATS.values():
        if candidate.select and (chosen := candidate.select(files, findings)):
            return chosen, candidate
    return files, None


def choose_format(opened: OpenFile) -> Optional[Format]:
    """The file's format, or `None` if it is empty."""
    named = format_named(opened.options.format) if opened.options.format else None
    for candidate in [named] if named else FORMATS.values():
        if candidate.binary and (named or candidate.recognises(opened)):
            return candidate
    if opened.data.startswith(_OLD_OFFICE):
        message = "this is an old office document. Save it as an .xlsx workbook, or as CSV."
        raise Unusable("unknown format", opened.file.path, message)
    if not opened.text or opened.text.isspace():
        return None
    if named and not (named.name == "csv" and first_objects(opened)):  # lists in cells are JSON's to read
        return named
    for candidate in FORMATS.values():
        if opened.head and candidate.recognises(opened):
            return candidate
    if opened.options.raw_text and not starts_json(opened.text[:1000].lstrip().partition("\n")[0]):
        return text.FORMAT
    raise _why_unknown(opened)


def _why_unknown(opened: OpenFile) -> Unusable:
    start = opened.text.lstrip()
    where = opened.at(opened.text.count("\n", 0, len(opened.text) - len(start)) + 1)
    first_line = shown(start[:80].partition("\n")[0])
    if start.startswith(("<?xml", "<!", "<html", "%PDF", "{\\rtf")) or "\0" in start[:1000]:
        message = "this is markup or binary data. Export CoNLL, JSON or CSV instead."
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
