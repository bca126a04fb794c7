"""Label Studio's exports: tasks, each with its annotators' choices, or their spans and relations.

A task has the user's `data`, and `annotations`. An annotation is one person's list of results, and each
result answers one question of the project, which it names in `from_name`. A region is a marked span.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

from allennlp_multisource.corpus.formats import json_values as values
from allennlp_multisource.corpus.formats.answers import SpansOrClasses, answered
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.json_values import JsonObject, Object
from allennlp_multisource.corpus.formats.label_studio_rows import as_task, is_row, questions
from allennlp_multisource.corpus.formats.offsets import check_offsets, fitting
from allennlp_multisource.corpus.formats.tool_exports import (
    OUR_KEYS,
    DetailsById,
    gather_tasks,
    item_of,
    rows_of,
)
from allennlp_multisource.corpus.guessing.asking import the_one, the_question, warn_of_unread
from allennlp_multisource.corpus.guessing.names import role_of
from allennlp_multisource.corpus.labels.spellings import is_address
from allennlp_multisource.corpus.merging.repeats import content
from allennlp_multisource.corpus.tables.opening import first_objects, has_our_ids
from allennlp_multisource.corpus.tables.table import columns_of
from allennlp_multisource.documents.export_names import ExportNames
from allennlp_multisource.documents.findings import Findings, Unusable, listed, shown
from allennlp_multisource.documents.model import Details, Document, Span

_CLASSES = ("choices", "rating", "pairwise")
"""The types of result that give a document classes."""
_ONE_OF_SEVERAL = re.compile(
    r"premise|hypothesis|claim|evidence|prompt|response|question|answer|context|query|passage|.*(\d|_[ab])",
    re.I,
)
"""The names of texts that are judged together. An export names only one of them as what was labelled."""


class _ExportedTask(NamedTuple):
    row: JsonObject
    data: Object
    answers: list[tuple[str, list[JsonObject]]]
    """Each annotator with their results."""


def _recognises(opened: OpenFile) -> bool:
    return any(
        isinstance(task.get("data"), dict)
        or is_row(task)
        or (isinstance(task.get("task"), dict) and "result" in task)
        for task in first_objects(opened)
    )


def _parse(opened: OpenFile) -> list[Document]:
    """Choose the question and the text from all tasks together, and then read each task's answers.

    Returns one document for each item, with an annotation for each person. The names of the question and of
    the text are remembered, so that tasks which we write fit the same project.
    """
    findings, tasks = opened.findings, []
    for row in rows_of(opened):
        with findings.one_record():
            tasks.append(_task(row, opened))
    results = [(task.data, result) for task in tasks for _, own in task.answers for result in own]
    kind, chosen = _question([result for _, result in results], opened)
    results = [(data, result) for data, result in results if _name(result) in chosen]
    keys = _text_fields(tasks, results, kind == "labels" and bool(results), opened)
    first: Object = results[0][1] if results else {}
    label, to_name = str(first.get("from_name") or "label"), str(first.get("to_name") or "text")
    findings.export_names.setdefault("label_studio", ExportNames(keys[0], label, to_name, kind))

    answers = []
    for row, data, given in tasks:
        with findings.one_record():
            ids = [data[key] for key in ("id", "doc_id") if isinstance(data.get(key), (str, int))]
            item = item_of(
                row, data, list(data) if len(data) == 1 and not given else keys, *ids, row.get("id")
            )
            answers.append(item)
            for annotator, own in given:
                with findings.one_record():
                    answers.append(answered(item, _labels(own, kind, chosen, item, findings), annotator))
    # If one person answered two tasks with one text, they are different items.
    done = {(content(each), name, each.id or each.origin) for each in answers for name in each.annotations}
    has_repeats = len(done) > len({each[:2] for each in done})
    return gather_tasks(answers, findings, by_id=opened.once(has_our_ids) or has_repeats or not done)


def _task(row: JsonObject, opened: OpenFile) -> _ExportedTask:
    """Return a row of any kind of export as a task, without its cancelled annotations.

    The row may be a task of the JSON export, a row of JSON-MIN or CSV, or one annotation from cloud storage.
    Predictions and drafts are nobody's answer, and are not read.
    """
    findings = opened.findings
    if is_row(row):
        row = JsonObject(as_task(row, opened.once(questions)), row.where)
    elif isinstance(row.get("task"), dict):  # cloud storage gets a file for each annotation
        row = JsonObject({**row["task"], "annotations": [row]}, row.where)
    if isinstance(row.get("id"), int):  # an export is often one line
        row.where = re.sub(r"( \(record \d+\))?$", f" (task {row['id']})", row.where, count=1)
    answers = []
    unnamed = 0
    for annotation in row.objects("annotations") or row.objects("completions"):
        if values.first_of(annotation, "was_cancelled", "skipped") not in (None, False, "false"):
            findings.count("Cancelled annotations skipped")
            continue
        if isinstance(person := annotation.get("completed_by"), dict):
            person = person.get("email") or values.first_of(person, "id", "username")
        annotator = values.name(person, "`completed_by`", row.where)
        if annotator is None:
            unnamed += 1
            annotator = "unnamed" if unnamed == 1 else f"unnamed-{unnamed}"
            findings.count("Annotations with no `completed_by`, credited to `unnamed`")
        answers.append((annotator, annotation.objects("result")))
    if row.get("predictions") or row.get("drafts"):
        if answers:
            findings.count("Tasks whose predictions and drafts were skipped")
        else:
            message = "this task has only predictions or drafts, which are not read. Submit an annotation."
            findings.warn("task not submitted", row.where, message)
    return _ExportedTask(row, row.required("data", dict), answers)


def _name(result: Object) -> str:
    """Return the name of the question that a result answers."""
    return str(result.get("from_name") or result.get("type"))


def _is_attribute(result: Object) -> bool:
    """Whether a result answers a question about one span, as a control with `perRegion` asks it."""
    value = result.get("value")
    return isinstance(value, dict) and "start" in value and not str(result.get("type")).endswith("labels")


def _question(results: Sequence[Object], opened: OpenFile) -> tuple[str, list[str]]:
    """Return the type of the results to read, and the names of the questions that they answer.

    If several can be read, an option must name one. Spans of a type that cannot be read are refused, even
    beside classes.
    """
    asked = (each for each in results if each.get("type") != "relation" and not _is_attribute(each))
    types: dict[str, str] = {}
    for (name, kind), _ in Counter((_name(each), str(each.get("type"))) for each in asked).most_common():
        types.setdefault(name, kind)
    readable = {"labels", *_CLASSES}
    chosen = opened.named_by("label_field", types)
    if not chosen:
        chosen = opened.named_by("question", types)
        for wanted in ("labels", ".+labels", "|".join(_CLASSES), ".*"):
            chosen = chosen or [name for name in types if re.fullmatch(wanted, types[name])]
        if all(types[name] in readable for name in chosen):
            the_question(dict.fromkeys(name for name in [*chosen, *types] if types[name] in readable), opened)
    kinds = {types[name] for name in chosen} or {"labels"}
    if len(kinds) > 1 or not kinds <= readable:
        message = (
            f"the results of {listed(chosen)} have the type {listed(sorted(kinds))}, and only `labels` on "
            "plain text, `choices` or `rating` can be read. Choose such a question (--label-field), or "
            "convert the export to JSON Lines with `text` and `spans` or `label`."
        )
        raise Unusable("unknown format", opened.file.path, message)
    if unread := [name for name in types if name not in chosen]:
        opened.findings.note(f"The answers to {listed(chosen)} were read")
        warn_of_unread(unread, opened)
    return min(kinds), chosen


def _text_fields(
    tasks: Sequence[_ExportedTask],
    results: Sequence[tuple[Object, JsonObject]],
    has_spans: bool,
    opened: OpenFile,
) -> list[str]:
    """Return the labelled fields of `data`. Spans lie in one, and classes may be about several together.

    The export does not say which field was labelled. So unless `text_field` does, each of these signs narrows
    the choice in turn: the spans fit it, the results name it, it has several words, and it is called `text`.

    Args:
        results: The results that are read, each after the `data` of its task.
    """
    columns = {
        key: filled
        for key, cells in columns_of([task.data for task in tasks]).items()
        if key not in OUR_KEYS and (filled := [cell for cell in cells if cell is not None])
    }
    texts = {
        key: list(map(str, cells))
        for key, cells in columns.items()
        if isinstance(cells[0], str) and role_of(key) != "id"
    }
    if not tasks:
        return ["text"]
    if not texts:
        message = f"`data` holds no text, only {listed(list(columns))}. Only text projects can be read."
        raise Unusable("wrong JSON value", tasks[0].row.where, message)
    addresses = [key for key in texts if all(map(is_address, texts[key]))]
    keys = opened.named_by("text_field", texts)
    if not keys:
        fits = dict.fromkeys(texts, 0)
        if has_spans and len(texts) > 1:
            for key in texts:
                fits[key] = sum(
                    fitting(str(data.get(key) or ""), _spans(each)) for data, each in results[:100]
                )
        keys = [key for key in texts if fits[key] == max(fits.values())]
        named = [result.get("to_name") for _, result in results]
        wordy = [key for key in texts if " " in "".join(texts[key])]
        for likely in (named, wordy, texts.keys() - addresses, ["text"]):
            keys = [key for key in keys if key in likely] or keys
        together = list(filter(_ONE_OF_SEVERAL.fullmatch, wordy))
        if not has_spans and set(keys) & set(together):
            keys = together
        elif any(texts[key] != texts[keys[0]] for key in keys) and "record_texts" not in tasks[0].data:
            the_one(keys, "text", opened)
        else:
            keys = keys[:1]
    keys = keys[:1] if has_spans else keys
    if len(texts) > 1:
        quoted = listed([f"`{key}`" for key in keys])
        opened.findings.note(f"Of the fields {listed(list(texts))}, the text was taken from {quoted}")
    if keys[0] in addresses:
        message = (
            f'`{keys[0]}` holds the addresses of files and not their text, as a project with valueType="url" '
            "exports it. Put each file's text in its place, or name another field with --text-field."
        )
        raise Unusable("missing text", opened.file.path, message)
    return keys


def _value(result: JsonObject) -> JsonObject:
    return JsonObject(result.required("value", dict), result.where)


def _spans(result: JsonObject, details: Optional[Details] = None) -> list[Span]:
    """Return a span for each label of a region."""
    value = _value(result)
    place = {key: value.get(key) for key in ("start", "end", "text")}
    labels = value.optional("labels", list)
    return [values.mark(place | {"label": label}, result.where, details) for label in labels]


def _labels(
    results: list[JsonObject], kind: str, chosen: list[str], item: Document, findings: Findings
) -> SpansOrClasses:
    """Return one annotator's spans or classes: their results for the `chosen` questions, of type `kind`."""
    details = _details(results, findings) if kind == "labels" else None
    found: list[Any] = []
    for result in results:
        if _name(result) not in chosen:
            continue
        if result.get("type") != kind:
            message = f"{shown(result.get('value'))} is not of the type `{kind}`, as the other answers are."
            raise Unusable("wrong JSON value", item.origin, f"{message} Mend it.")
        if details is not None:
            spans = _spans(result, details.get(_region_id(result)))
            findings.count("Regions with no label skipped", not spans)
            found += spans
        elif kind == "choices":
            found += _value(result).required(kind, list)
        else:
            found.append(_value(result).get("selected" if kind == "pairwise" else kind))
    if details is None:
        return values.classes(found, item.origin)
    return check_offsets(item.text or "", found, findings)


def _region_id(result: JsonObject) -> str:
    """Return the id that all results about one region share. JSON-MIN and CSV give only its place."""
    return str(result.get("id") or list(map(_value(result).get, ("start", "end"))))


def _details(results: list[JsonObject], findings: Findings) -> DetailsById:
    """Return the relations and attributes among some results. An arrow with two heads is two relations."""
    details = DetailsById(findings)
    for result in results:
        if result.get("type") == "relation":
            ends, direction = (str(result.get("from_id")), str(result.get("to_id"))), result.get("direction")
            for label in result.optional("labels", list) or [None]:
                name = values.name(label, "a relation's label", result.where)
                if direction != "left":
                    details.relate(*ends, name)
                if direction in ("left", "bi"):
                    details.relate(ends[1], ends[0], name)
        elif _is_attribute(result):
            said = {key: each for key, each in result["value"].items() if key not in ("start", "end")}
            if result.get("type") != "textarea":  # whose answer is under the same key as the span's text
                said.pop("text", None)
            details[_region_id(result)].attributes[_name(result)] = values.unwrapped(
                said.get("choices", said)
            )
        if result.get("meta") and isinstance(result.get("value"), dict):
            details[_region_id(result)].attributes["meta"] = result["meta"]
    return details


FORMAT = Format("label_studio", _recognises, _parse)
