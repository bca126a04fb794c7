"""The WRENCH benchmark's JSON: for each id, the text, its gold label and those of the labelling functions."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Optional

from allennlp_multisource.corpus.files.inputs import InputFile
from allennlp_multisource.corpus.formats import json_values as values
from allennlp_multisource.corpus.formats.answers import tagged
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.json_values import JsonObject, Object
from allennlp_multisource.corpus.formats.tool_exports import rows_of
from allennlp_multisource.corpus.tables.opening import first_objects
from allennlp_multisource.documents.findings import Findings, Unusable, listed
from allennlp_multisource.documents.model import Annotation, Document
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

_FUNCTIONS, _CLASSES = "meta.json", "label.json"
"""The files beside the data that name the labelling functions and the classes."""
_ABSTAINED = "-1"


def _recognises(opened: OpenFile) -> bool:
    return any("weak_labels" in item and "data" in item for item in first_objects(opened))


def _select(files: list[InputFile], findings: Findings) -> list[InputFile]:
    """Return the files of data, if the folder is one of WRENCH's."""
    if not any(file.name in (_FUNCTIONS, _CLASSES) for file in files):
        return []
    return [file for file in files if file.name.endswith(".json") and b'"weak_labels"' in file.read()]


def _object_beside(name: str, opened: OpenFile) -> Object:
    """Return the JSON in a file beside the data, or nothing if there is none."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(opened.read_beside(name)))
    return {}


def _parse(opened: OpenFile) -> Iterator[Document]:
    """Yield each record, with the functions as its sources and the gold label as its reference.

    The functions' names and the classes' are in files beside this one. In a training file, a gold label is
    dropped where no function fired, since it would otherwise be the label that is learned.
    """
    findings, meta, classes = (
        opened.findings,
        _object_beside(_FUNCTIONS, opened),
        _object_beside(_CLASSES, opened),
    )
    names = list(map(str, meta.get("lf") or ()))
    findings.note("`weak_labels` were read as the sources, and `label` as gold, only to score against")
    if unused := [name for name in names if name not in (meta.get("lf_rec") or names)]:
        findings.note(f"All sources were read, also those that `lf_rec` leaves out: {listed(unused)}")
    for row in rows_of(opened):
        with findings.one_record():
            record, (gold, *answers) = _record(row, classes)
            if names and len(names) != len(answers):
                message = f"there are {len(answers)} sources here and {len(names)} in meta.json. Mend one."
                raise Unusable("wrong number of tags", row.where, message)
            for number, answer in enumerate(answers):
                if answer:
                    record.annotations[names[number] if names else str(number + 1)] = answer
            if gold and not record.annotations and opened.file.name.startswith("train"):
                findings.count(
                    "Gold labels left out, since with no source's beside them they would be learned"
                )
                gold = None
            record.id, record.reference = row.name("id"), gold
            yield record


def _record(row: JsonObject, classes: Object) -> tuple[Document, list[Optional[Annotation]]]:
    """Return a row's text or tokens, and its gold labels followed by those of each function."""
    where, gold = row.where, row.get("label")
    text, weak = row.required("data", dict).get("text"), row.required("weak_labels", list)
    if not isinstance(text, list):
        record = Document(values.expect(text, str, "`data.text`", where), Task.CLASS, origin=where)
        return record, [_class(answer, classes, where) for answer in (gold, *weak)]
    # A list holds either one token's tag from every function, or one function's spans.
    if all(map(_is_tags, weak)) and len(set(map(len, weak))) == 1:
        weak = map(list, zip(*weak, strict=True))
    record = tagged([values.expect(token, str, "each token", where) for token in text], None, where)
    return record, [_tags(answer, len(text), where) for answer in (gold, *weak)]


def _is_tags(labels: Any) -> bool:
    return isinstance(labels, list) and bool(labels) and not isinstance(labels[0], list)


def _class(label: Any, classes: Object, where: str) -> Optional[Annotation]:
    """Return the class with this number, or `None` for a function that abstained."""
    number = values.name(label, "a label", where) or _ABSTAINED
    return None if number == _ABSTAINED else Annotation(classes=frozenset([str(classes.get(number, number))]))


def _tags(labels: Any, length: int, where: str) -> Optional[Annotation]:
    """Return a row of tags, from a tag for each token or from spans of tokens whose ends are exclusive."""
    if labels is None:
        return None
    if _is_tags(values.expect(labels, list, "each source's labels", where)):
        if len(labels) != length:
            message = f"there are {len(labels)} tags for {length} tokens. Give each token one."
            raise Unusable("wrong number of tags", where, message)
        return Annotation(tags=[values.name(tag, "each tag", where) for tag in labels])
    marks = (values.mark(span, where) for span in labels)
    spans = SpanSet.of(TokenSpan(mark.start, mark.end, mark.label) for mark in marks)
    if spans.has_overlaps or not all(0 <= start < end <= length for start, end, _ in spans.spans):
        message = f"a source's spans overlap, or do not lie among the {length} tokens. Mend them."
        raise Unusable("span outside its text", where, message)
    return Annotation(tags=spans.tags(Scheme.BIO, length))


FORMAT = Format("wrench", _recognises, _parse, select=_select)
