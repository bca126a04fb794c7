"""Records with suggested labels, as a file that an annotation tool imports.

A task is a whole text with its item's other fields, unless only some of its sentences are given. It carries
`record_id`, by which its corrected labels find their place again.
"""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Optional, Union

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.writers.binary_tables import xlsx_bytes
from allennlp_multisource.corpus.writers.native import Object, avoiding
from allennlp_multisource.corpus.writers.tables import csv_bytes, table_rows
from allennlp_multisource.documents.export_names import ExportNames
from allennlp_multisource.documents.model import RELATED, Document, Span
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.restoring import by_text, joined
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import Address
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.tokenizing import Offsets


class Target(NamedTuple):
    """A program that tasks can be written for: what people call it, and the suffix of its files."""

    tool: str
    suffix: str


TOOLS = {
    "label_studio": Target("Label Studio", ".json"),
    "doccano": Target("doccano", ".jsonl"),
    "prodigy": Target("Prodigy", ".jsonl"),
    "csv": Target("a spreadsheet", ".csv"),
    "xlsx": Target("Excel", ".xlsx"),
}


@dataclass
class Suggestion:
    """A record that someone is to label or to correct."""

    record: Record
    """Its own labels are the suggestion. A spreadsheet shows those of its sources too."""
    number: int
    """The record's position in its input, from 1. It stands in for a missing id."""
    about: Mapping[str, Union[str, float]] = field(default_factory=dict)
    """More to show beside the text, with the same keys in every task."""


class _ToolTask(NamedTuple):
    """One text, with what every tool needs of it."""

    document: Document
    text: str
    data: Object
    """What we add, the user's fields, and each of several texts."""
    answers: Mapping[Optional[str], Sequence[Span]]
    """The suggestion under `None`, or else the answers of several sources. A class is a span too."""


def choose_tool(input_format: str, suffix: str = "") -> str:
    """Return the tool that the input came from, unless the output's suffix says otherwise, or else `csv`."""
    fitting = [name for name, target in TOOLS.items() if target.suffix == suffix.lower()]
    used = [name for name in input_format.split("+") if name in (fitting or TOOLS)]
    return [*used, *fitting, "csv"][0]


def tasks_file(
    suggestions: Sequence[Suggestion], tool: str, corpus: Corpus, made_by: str = "allennlp-multisource"
) -> bytes:
    """Return the file that one of `TOOLS` imports.

    Args:
        corpus: The input that the suggestions are from. It has the tag scheme, the classes, and the names
            that the tool's project gives to things.
        made_by: The name under which Label Studio shows the suggestions.
    """
    if tool in ("csv", "xlsx"):
        records = [replace(each.record, confidences=None, domain=None) for each in suggestions]
        rows = table_rows(records, [each.number for each in suggestions], for_judge=True)
        return xlsx_bytes(rows) if tool == "xlsx" else b"".join(csv_bytes(rows))
    tasks, names = list(_tasks(suggestions, corpus)), corpus.export_names.get(tool, ExportNames())
    if tool == "label_studio":
        objects = [_label_studio(task, names, made_by) for task in tasks]
        return f"{json.dumps(objects, indent=1, default=str)}\n".encode()
    lines = _doccano(tasks, names) if tool == "doccano" else _prodigy(tasks, names, corpus)
    return "".join(json.dumps(line, default=str) + "\n" for line in lines).encode()


def _tasks(suggestions: Sequence[Suggestion], corpus: Corpus) -> Iterator[_ToolTask]:
    """Yield a task for each text. Its suggestion is its own labels, or those of an only source.

    Where several sources have answered and there is no consensus, the task has each one's answer under its
    name.
    """
    records = [each.record for each in suggestions]
    names_sources = any(len(record.sources) > 1 and not record.has_own_labels for record in records)
    position = 0
    for sentences in by_text(records):
        first, document = suggestions[position], joined(sentences, corpus.scheme)
        position += len(sentences)
        id = document.id or Address.of(first.record.id or str(first.number)).document
        data = {"record": first.number, **first.about, **(document.fields or {}), "record_id": id}
        if document.texts:
            data |= {**document.texts, "record_texts": ",".join(document.texts)}
        answers = {source: each.spans for source, each in document.labellings()}
        if document.reference or not (names_sources and answers):
            answers = {None: next(iter(answers.values()), ())}
        yield _ToolTask(document, document.text or "", data, answers)


def _classes(spans: Sequence[Span]) -> list[str]:
    return [span.label for span in spans]


def _attributes(span: Span) -> Object:
    return span.details.attributes if span.details else {}


def _relations(spans: Sequence[Span]) -> list[tuple[int, int, str]]:
    """Return the index of the head, that of the tail and the label, for each relation among some spans."""
    numbers = {span.details: number for number, span in enumerate(spans) if span.details}
    return [
        (head, numbers[tail], label)
        for details, head in numbers.items()
        for label, tail, *_ in details.relations
        if tail in numbers
    ]


def _label_studio(task: _ToolTask, names: ExportNames, made_by: str) -> Object:
    """Return a task for Label Studio. A suggestion is a prediction, and a source's answer an annotation.

    `names` has what the project calls its text and its control. `made_by` is shown as the prediction's model.
    A span's attributes are further results with the span's id, and its relations come last.
    """

    def result(kind: str, value: Object, control: str = names.label) -> Object:
        return {"from_name": control, "to_name": names.to_name, "type": kind, "value": value}

    def of_classes(classes: list[str]) -> Object:
        if names.kind == "rating" and classes[0].isdecimal():
            return result("rating", {"rating": int(classes[0])})
        if names.kind == "pairwise":
            return result("pairwise", {"selected": classes[0]})
        return result("choices", {"choices": classes})

    def of_spans(spans: Sequence[Span]) -> Iterator[Object]:
        for number, span in enumerate(spans):
            region = {"id": f"s{number}"}
            place = {"start": span.start, "end": span.end, "text": task.text[span.start : span.end]}
            attributes = dict(_attributes(span))
            meta = {"meta": attributes.pop("meta")} if "meta" in attributes else {}
            yield region | result("labels", place | {"labels": [span.label]}) | meta
            for name, said in attributes.items():
                if not (said and isinstance(said, dict)):  # else it has the key of its control's type
                    said = {"choices": list(map(str, said if isinstance(said, list) else [said]))}
                kind = next(iter(said))
                yield region | result("textarea" if kind == "text" else kind, place | said, name)
        arrows: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for head, tail, label in _relations(spans):
            arrows[f"s{head}", f"s{tail}"] += [] if label == RELATED else [label]
        for (start, end), labels in arrows.items():
            yield {"from_id": start, "to_id": end, "type": "relation", "direction": "right", "labels": labels}

    shown = {} if names.text in (task.document.texts or ()) else {names.text: task.text}
    row: Object = {"data": shown | avoiding(shown, task.data)}
    for source, spans in task.answers.items():
        results = [of_classes(_classes(spans))] if spans and task.document.classifies else [*of_spans(spans)]
        if source is None:
            row["predictions"] = [{"model_version": made_by, "result": results}]
        else:
            user = int(source) if source.isdecimal() else {"email": source}
            row.setdefault("annotations", []).append({"completed_by": user, "result": results})
    return row


def _doccano(tasks: list[_ToolTask], names: ExportNames) -> Iterator[Object]:
    """Yield a line for each task. Spans are objects with ids if any has details, or the project's were.

    doccano counts offsets in UTF-16 units. It has no place for several sources, which raise an `InputError`.
    """
    if any(None not in task.answers for task in tasks):
        raise InputError("A task for doccano holds one set of labels. Use `aggregate` first.")
    as_objects = names.label == "entities" or any(
        span.details for task in tasks for span in task.answers[None]
    )
    for document, text, data, answers in tasks:
        spans = answers[None]
        line: Object = {names.text: text}
        given: list[Any] = _classes(spans)
        if not document.classifies:
            given = [[_utf16(text, span.start), _utf16(text, span.end), span.label] for span in spans]
        if names.kind == "intent":  # doccano refuses a file for such a project that lacks either key
            line |= {"cats": [], "entities": [], "cats" if document.classifies else "entities": given}
        elif document.classifies or not as_objects:
            line["label" if names.label == "entities" else names.label] = given
        else:
            line["entities"] = [
                _attributes(spans[number])
                | {"id": number, "start_offset": start, "end_offset": end, "label": label}
                for number, (start, end, label) in enumerate(given)
            ]
            line["relations"] = [
                {"id": number, "from_id": head, "to_id": tail, "type": label}
                for number, (head, tail, label) in enumerate(_relations(spans))
            ]
        yield line | avoiding(line, data)


def _utf16(text: str, offset: int) -> int:
    """Return an offset as a browser counts it, in UTF-16 units."""
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


def _prodigy(tasks: list[_ToolTask], names: ExportNames, corpus: Corpus) -> Iterator[Object]:
    """Yield a line for each task, or for each source's answer to it. Every class is offered as an option."""
    classes = {span.label for task in tasks for spans in task.answers.values() for span in spans}
    classes.update(corpus.labels.count_types())
    choice: Object = {"options": [{"id": name, "text": name} for name in sorted(classes)]}
    if Task.CLASSES in (corpus.task, *(task.document.task for task in tasks)):
        choice["config"] = {"choice_style": "multiple"}
    for document, text, data, answers in tasks:
        item = {key: data.pop(key) for key in list(data) if key in names.outside_meta}
        for source, spans in answers.items():
            if document.classifies:
                labels = choice | {"accept": _classes(spans)}
            else:
                labels = _prodigy_spans(spans, text, document.offsets or [])
            who = {"_annotator_id": source, "answer": "accept"} if source else {}
            yield {"text": text, "meta": data} | item | labels | who


def _prodigy_spans(spans: Sequence[Span], text: str, offsets: Offsets) -> Object:
    """Return the keys `tokens` and `spans`, and any `relations`. Prodigy's `token_end` is inclusive."""
    tokens = [
        {
            "text": text[start:end],
            "start": start,
            "end": end,
            "id": index,
            "ws": text[end : end + 1].isspace(),
        }
        for index, (start, end) in enumerate(offsets)
    ]
    marked = [
        {
            "start": span.start,
            "end": span.end,
            "token_start": bisect_left(offsets, (span.start,)),
            "token_end": bisect_left(offsets, (span.end,)) - 1,
            "label": span.label,
        }
        for span in spans
    ]
    relations = [
        {
            "head": marked[head]["token_end"],
            "child": marked[tail]["token_end"],
            "head_span": marked[head],
            "child_span": marked[tail],
            "label": label,
        }
        for head, tail, label in _relations(spans)
    ]
    listed = [_attributes(span) | place for span, place in zip(spans, marked, strict=True)]
    return {"tokens": tokens, "spans": listed} | ({"relations": relations} if relations else {})
