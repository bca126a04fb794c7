"""Reading word lists and spaCy patterns."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Optional, Union

from allennlp_multisource.corpus.files.decoding import stream_lines
from allennlp_multisource.corpus.labels.spellings import usual_spellings
from allennlp_multisource.documents.findings import Unusable, shown
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike
from allennlp_multisource.runtime.tokenizing import UNSPACED

TokenPattern = list[dict[str, Any]]
Rows = dict[int, list[str]]
"""The cells of a list, by the number of their line."""

_PHRASE_HEADINGS = {"phrase", "pattern", "term", "word", "text", "name", "entity"}
_TYPE_HEADINGS = {"type", "label", "tag", "category", "class", "entity_type"}
_JSON = re.compile(r'\s*(\[\s*)*\{\s*["}]')
_COUNTED = re.compile(rf"(?:(?P<phrase>[^\t]+)\t|(?P<word>\S*[{UNSPACED}]) +)\d+(\s+[a-z]+)?")
"""A line of a segmenter's dictionary: a word, its count and perhaps its class. `Windows 10` is a phrase."""
_SPACE = re.compile(r"\s*")


class Rule(NamedTuple):
    """A phrase or one of spaCy's token patterns, with its type, and its `file:line` for messages."""

    pattern: Union[str, TokenPattern]
    label: str
    """Empty if the file gives none."""
    where: str


def read_rules(paths: Sequence[PathLike], label: Optional[str] = None) -> list[Rule]:
    """Return the rules of word lists and pattern files. Raises `InputError`, with the line, at a bad one.

    A rule that names no type gets `label`, or else its file's name without the suffix. Types that differ only
    in their spelling get the commonest one.
    """
    rules = [(rule, stem) for path in paths for stem in [_name(path).stem] for rule in _read(path)]
    if label and all(rule.label for rule, _ in rules):
        raise InputError("Every rule has its own type, so --type has no use. Rename types with --label-map.")
    labels = [rule.label or label or stem for rule, stem in rules]
    usual = usual_spellings(Counter(labels))
    return [rule._replace(label=usual.get(own, own)) for (rule, _), own in zip(rules, labels, strict=True)]


def _name(path: PathLike) -> Path:
    """Return a file's name without its folder and `.gz`."""
    return Path(Path(path).name.removesuffix(".gz"))


def _read(path: PathLike) -> list[Rule]:
    """Return one file's rules. Its suffix or its start says whether it is JSON."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file. Give a word list, or spaCy patterns as JSON Lines.")
    try:
        lines = list(stream_lines(path))
    except Unusable as error:  # whose remedy, --encoding, is for the text
        raise InputError(f"{error.problem.where}: this is not text in UTF-8. Save it as that.") from None
    text, suffix = "\n".join(lines), _name(path).suffix.lower()
    if suffix in (".json", ".jsonl") or _JSON.match(text):
        rules = [
            rule
            for value, line in _json_values(text, path)
            for rule in _patterns(value, "", f"{path}:{line}")
        ]
    else:
        rules = list(_phrases(lines, path, suffix == ".csv"))
    if not rules:
        raise InputError(f"{path}: there is no phrase or pattern here. Put one on each line.")
    return rules


def _phrases(lines: list[str], path: PathLike, is_csv: bool) -> Iterator[Rule]:
    """Yield the rules of a list that has a phrase on each line, and perhaps its type in a second column.

    A first row of headings such as `phrase` and `type` may choose among more columns.
    """
    rows = _without_counts(_rows(lines, path, is_csv))
    headings = [cell.lower() for cell in next(iter(rows.values()), ())]
    phrase_at, type_at = (
        next((index for index, heading in enumerate(headings) if heading in known), None)
        for known in (_PHRASE_HEADINGS, _TYPE_HEADINGS)
    )
    has_header = phrase_at is not None and (is_csv or type_at is not None)
    columns, width = ((phrase_at, type_at), len(headings)) if has_header else ((0, 1), 2)
    for number, cells in list(rows.items())[has_header:]:
        by_column: dict[Optional[int], str] = dict(enumerate(cells))
        phrase, label = (by_column.get(column, "") for column in columns)
        if not phrase or any(cells[width:]) or label.replace(".", "").isdecimal():
            raise InputError(
                f"{path}:{number}: expected a phrase and at most a type, not {shown(cells)}. "
                "Remove the other columns, or head the two that count `phrase` and `type`."
            )
        yield Rule(phrase, label, f"{path}:{number}")


def _rows(lines: list[str], path: PathLike, is_csv: bool) -> Rows:
    """Split lines into cells, as CSV or else at each TAB. Blank rows are left out."""
    if is_csv:
        delimiter = max(",;\t", key=next(filter(None, lines), "").count)
        ended = (f"{line}\n" for line in lines)
        reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            rows = [(reader.line_num, cells) for cells in reader]
        except csv.Error as error:
            raise InputError(
                f"{path}:{reader.line_num}: this is not CSV ({error}). Check its quotes."
            ) from None
    else:
        rows = [(number, line.rstrip().split("\t")) for number, line in enumerate(lines, 1)]
    return {number: list(map(str.strip, cells)) for number, cells in rows if "".join(cells).strip()}


def _without_counts(rows: Rows) -> Rows:
    """If the rows are a segmenter's dictionary, return its words alone, and else the rows unchanged."""
    words = {}
    for number, cells in rows.items():
        match = _COUNTED.fullmatch("\t".join(cells))
        if not match and len(cells) > 1:
            return rows
        words[number] = [match["word"] or match["phrase"]] if match else cells
    return words


def _json_values(text: str, path: PathLike) -> Iterator[tuple[Any, int]]:
    """Yield each top-level value of JSON or JSON Lines, with the number of its first line."""
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while (following := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, start = line + text.count("\n", start, following), following
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}:{error.lineno}: this is not JSON ({error.msg}). Use double quotes, and write "
                "each backslash of a regular expression twice."
            ) from None
        yield value, line


def _patterns(value: Any, label: str, where: str) -> Iterator[Rule]:
    """Yield the rules in a JSON value, which get `label` unless they have their own.

    It may be the entity ruler's `{label, pattern}`, the matcher's `{LABEL: [patterns]}`, a phrase, a list of
    tokens' attributes, or a list of any of those.
    """
    is_dict, is_list = (isinstance(value, kind) and len(value) > 0 for kind in (dict, list))
    is_tokens = is_list and all(isinstance(each, dict) and "pattern" not in each for each in value)
    if is_dict and "pattern" in value and isinstance(value.get("label", ""), str):
        yield from _patterns(value["pattern"], value.get("label", label).strip(), where)
    elif is_dict and not label and all(isinstance(each, list) for each in value.values()):
        for name, patterns in value.items():
            yield from _patterns(patterns, name, where)
    elif is_tokens or (isinstance(value, str) and value.strip()):
        yield Rule(value, label, where)
    elif is_list:
        for each in value:
            yield from _patterns(each, label, where)
    else:
        raise InputError(
            f"{where}: {shown(value)} is no pattern. Write one as in "
            '{"label": "ORG", "pattern": "Elford Bank"} or {"label": "YEAR", "pattern": [{"SHAPE": "dddd"}]}.'
        )
