"""doccano's JSON Lines export: a file for each member, with spans or classes for each text."""

from collections.abc import Iterator
from typing import Any

from more_itertools import map_reduce

from allennlp_multisource.corpus.formats import json_values as values
from allennlp_multisource.corpus.formats.answers import answered
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.empty_answers import means_no_entities
from allennlp_multisource.corpus.formats.json_values import JsonObject, first_of
from allennlp_multisource.corpus.formats.offsets import check_offsets
from allennlp_multisource.corpus.formats.tool_exports import DetailsById, gather_tasks, item_of, rows_of
from allennlp_multisource.corpus.guessing.asking import the_question, warn_of_unread
from allennlp_multisource.corpus.guessing.names import hints
from allennlp_multisource.corpus.guessing.shapes import Shape, are_vectors, shape_of
from allennlp_multisource.corpus.guessing.thresholds import REPEATED, SAMPLE_CELLS
from allennlp_multisource.corpus.tables.opening import has_our_ids, table_of
from allennlp_multisource.documents.export_names import ExportNames
from allennlp_multisource.documents.model import Document

_LABELS = ("entities", "label", "labels", "cats", "annotations")
_NO_FIELDS = (*_LABELS, "id", "relations", "Comments", "comments", "annotation_approver")
"""doccano's own keys. It exports whatever else was imported with a text beside them."""
_USERS = ("user", "annotator", "worker")
"""Exports before doccano 1.3 hold all members in one file, and name the member in each label."""


def _keys_of_lists(opened: OpenFile) -> list[str]:
    """Return those of doccano's keys for labels that hold lists. An intent project has two."""
    table = table_of(opened)
    return [key for key in _LABELS if any(isinstance(cell, list) for cell in table.filled(key)[:1])]


def _names(opened: OpenFile) -> ExportNames:
    """Return the keys of the text and of the labels, which differ between versions and kinds of project."""
    table = table_of(opened)
    texts = opened.named_by("text_field", table.columns) or list(filter(table.filled, ("text", "data")))
    lists = _keys_of_lists(opened)
    labels = opened.named_by("label_field", table.columns) or opened.named_by("question", lists) or lists
    labels = [key for key in labels if any(table.columns[key])] or labels
    kind = "intent" if {"cats", "entities"} <= table.columns.keys() else ""
    return ExportNames([*texts, "text"][0], [*labels, "label"][0], kind=kind)


def _recognises(opened: OpenFile) -> bool:
    """Whether rows have a text and a list of spans or classes, and neither tokens nor an annotator."""
    table, names, options = table_of(opened), _names(opened), opened.options
    texts, lists = table.filled(names.text), table.filled(names.label)
    types = list(map(type, texts[:1] + lists[:1]))
    if table.format != "jsonl" or names.label not in _LABELS or types != [str, list]:
        return False
    is_repeated = len(set(map(str, texts))) < REPEATED * len(texts)
    people = {"annotator", "person"} if is_repeated else {"annotator"}
    if any(key in ("tokens", "words") or people & hints(key) for key in filter(table.filled, table.columns)):
        return False
    labels = _all_labels(lists)
    if any(isinstance(label, (list, dict)) for label in labels):
        return all(_is_class(each) or _is_span(each) for each in labels[:SAMPLE_CELLS])
    is_ours = names.label == "labels" and labels and values.is_strings(labels)
    has_other_layout = options.columns_are or options.annotator_field or are_vectors(lists)
    return not (is_ours or has_other_layout or shape_of(lists) is Shape.ENTITY_TAGS)


def _parse(opened: OpenFile) -> list[Document]:
    """Return a document for each row, or for each text if the labels name their members."""
    findings, table, names = opened.findings, table_of(opened), _names(opened)
    if not opened.named_by("label_field", table.columns):
        the_question([key for key in _keys_of_lists(opened) if any(table.filled(key))], opened)
    findings.export_names.setdefault("doccano", names)
    lists = table.filled(names.label)
    classifies = shape_of(lists) is Shape.LIST and all(map(_is_class, _all_labels(lists)))
    answers: list[Document] = []
    for row in rows_of(opened):
        with findings.one_record():
            answers += list(_answers(row, names, classifies, opened))
    warn_of_unread([key for key in _LABELS if key != names.label and any(table.filled(key))], opened)
    has_users = any(each.annotations for each in answers)
    return gather_tasks(answers, findings, by_id=True) if has_users else answers


def _answers(row: JsonObject, names: ExportNames, classifies: bool, opened: OpenFile) -> Iterator[Document]:
    """Yield a row's item once for each member who labelled it, or once without labels.

    doccano writes an empty list both for a text without entities and for one that nobody opened.
    `_means_no_entities` decides between the two.
    """
    data = {key: cell for key, cell in row.items() if key not in (*_NO_FIELDS, names.label)}
    text_key = "data" if data.get(names.text) is None and "data" in data else names.text
    item = item_of(row, data, opened.named_by("text_field", data) or [text_key], row.get("id"))
    labels, where = row.optional(names.label, list), row.where
    if not labels:
        # In a task of ours, an empty list is what is left when the suggestions were deleted.
        is_done = not classifies and (opened.once(has_our_ids) or _means_no_entities(where, opened))
        yield answered(item, []) if is_done else item

    # A relation names its ends by their ids. Some scripts write other keys, and count the spans instead.
    details = DetailsById(opened.findings)
    for each in row.objects("relations"):
        details.relate(each.name("from_id", "head"), each.name("to_id", "tail"), each.name("type", "label"))

    def keys_of(label: Any) -> JsonObject:
        return JsonObject(label if isinstance(label, dict) else {}, where)

    for user, own in map_reduce(labels, lambda label: keys_of(label).name(*_USERS)).items():
        if classifies:
            chosen = [label.get("label") if isinstance(label, dict) else label for label in own]
            yield answered(item, values.classes(chosen, where), user)
            continue
        spans = [
            values.mark(span, where, details.get(keys_of(span).name("id") or str(number)))
            for number, span in enumerate(own)
        ]
        # Objects with `start` are some script's, and Python counts code points.
        utf16 = not any("start" in keys_of(span) for span in own)
        yield answered(item, check_offsets(item.text or "", spans, opened.findings, utf16), user)


def _all_labels(lists: list[Any]) -> list[Any]:
    return [label for labels in lists if isinstance(labels, list) for label in labels]


def _is_class(label: Any) -> bool:
    """Whether a label is a plain name, or an old export's object that names its member."""
    return first_of(label, *_USERS) is not None if isinstance(label, dict) else not isinstance(label, list)


def _is_span(label: Any) -> bool:
    return bool(values.spans_in([label])) and not (isinstance(label, dict) and values.offset_pair(label))


def _means_no_entities(where: str, opened: OpenFile) -> bool:
    """Whether an empty list is an answer. Unless `empty_labels` says, it is one only in a single file.

    Every member's file may list every text, so among several files an empty list is no proof of work.
    """
    usual = "unseen" if opened.source_count > 1 else "no-entities"
    return means_no_entities("empty list of labels", where, opened, usual)


FORMAT = Format("doccano", _recognises, _parse, file_per_annotator=True)
