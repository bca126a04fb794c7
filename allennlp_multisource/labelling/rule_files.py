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

_PHRASE_HEADINGS = {"phrase", "pattern", "term", "word", "text", "name", "entity"}
_TYPE_HEADINGS = {"type", "label", "tag", "category", "class", "entity_type"}
_JSON = re.compile(r'\s*(\[\s*)*\{\s*["}]')
_COUNTED = re.compile(rf"(?:(?P<phrase>[^\t]+)\t|(?P<word>\S*[{UNSPACED}]) +)\d+(\s+[a-z]+)?")
"""A line of a segmenter's dictionary: a word, its count and perhaps its class. `Windows 10` is a phrase."""
_SPACE = re.compile(r"\s*")


class Rule(NamedTuple):
    pattern: Union[str, TokenPattern]
    label: str
    """Empty if the file gives none."""
    where: str


def read_rules(paths: Sequence[PathLike], label: Optional[str] = None) -> list[Rule]:
    """A rule that names no type has `label`, or else its file's name without the suffix."""
    rules = [(rule, stem) for path in paths for stem in [_name(path).stem] for rule in _read(path)]
    if label and all(rule.label for rule, _ in rules):
        raise InputError("Every rule has its own type, so --type has no use. Rename types with --label-map.")
    labels = [rule.label or label or stem for rule, stem in rules]
    usual = usual_spellings(Counter(labels))
    return [rule._replace(label=usual.get(own, own)) for (rule, _), own in zip(rules, labels, strict=True)]


def _name(path: PathLike) -> Path:
    return Path(Path(path).name.removesuffix(".gz"))


def _read(path: PathLike) -> list[Rule]:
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
    if is_csv:
        first = next(filter(None, lines), "")
        reader = csv.reader(
            (f"{line}\n" for line in lines),
            delimiter=max(",;\t", key=first.count),
            skipinitialspace=True,
            strict=True,
        )
        try:
            rows = [(reader.line_num, cells) for cells in reader]
        except csv.Error as error:
            raise InputError(
                f"{path}:{reader.line_num}: this is not CSV ({error}). Check its quotes."
            ) from None
    else:
        rows = [(number, line.rstrip().split("\t")) for number, line in enumerate(lines, 1)]
    rows = [(number, [cell.strip() for cell in cells]) for number, cells in rows if "".join(cells).strip()]
    counted = [_COUNTED.fullmatch("\t".join(cells)) for _, cells in rows]
    if any(counted) and all(
        match or len(cells) == 1 for match, (_, cells) in zip(counted, rows, strict=True)
    ):
        rows = [
            (number, [match["word"] or match["phrase"]] if match else cells)
            for match, (number, cells) in zip(counted, rows, strict=True)
        ]
    headings = [cell.lower() for cell in rows[0][1]] if rows else []
    phrase_at, type_at = (
        next((index for index, heading in enumerate(headings) if heading in known), None)
        for known in (_PHRASE_HEADINGS, _TYPE_HEADINGS)
    )
    has_header = phrase_at is not None and (is_csv or type_at is not None)
    for number, cells in rows[has_header:]:
        by_column: dict[Optional[int], str] = dict(enumerate(cells))
        phrase, label = (by_column.get(at, "") for at in ((phrase_at, type_at) if has_header else (0, 1)))
        if (
            not phrase
            or any(cells[len(headings) if has_header else 2 :])
            or label.replace(".", "").isdecimal()
        ):
            raise InputError(
                f"{path}:{number}: expected a phrase and at most a type, not {shown(cells)}. "
                "Remove the other columns, or head the two that count `phrase` and `type`."
            )
        yield Rule(phrase, label, f"{path}:{number}")


def _json_values(text: str, path: PathLike) -> Iterator[tuple[Any, int]]:
    """Each value of JSON or JSON Lines, with its first line."""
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
    """The entity ruler's `{label, pattern}`, the matcher's `{LABEL: [patterns]}`, or lists of patterns."""
    if isinstance(value, dict) and "pattern" in value and isinstance(value.get("label", ""), str):
        yield from _patterns(value["pattern"], value.get("label", label).strip(), where)
    elif (
        isinstance(value, dict)
        and value
        and not label
        and all(isinstance(each, list) for each in value.values())
    ):
        for name, patterns in value.items():
            yield from _patterns(patterns, name, where)
    elif (isinstance(value, str) and value.strip()) or (
        isinstance(value, list)
        and value
        and all(isinstance(each, dict) and "pattern" not in each for each in value)
    ):
        yield Rule(value, label, where)
    elif isinstance(value, list) and value:
        for each in value:
            yield from _patterns(each, label, where)
    else:
        raise InputError(
            f"{where}: {shown(value)} is no pattern. Write one as in "
            '{"label": "ORG", "pattern": "Elford Bank"} or {"label": "YEAR", "pattern": [{"SHAPE": "dddd"}]}.'
        )
