"""Argilla's records, nested or flattened: each annotator's spans, classes or rating for each question.

nested     {"fields": {"text": ...}, "responses": {"tone": [{"value": "calm", "user_id": "kim"}]}}
flattened  {"text": ..., "tone.responses": ["calm"], "tone.responses.users": ["kim"]}
"""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from allennlp_multisource.corpus.formats.answers import SpansOrClasses, answered, gather
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.json_values import JsonObject, Object, classes, is_strings, mark
from allennlp_multisource.corpus.formats.offsets import check_offsets
from allennlp_multisource.corpus.formats.tool_exports import item_of, rows_of
from allennlp_multisource.corpus.guessing.asking import the_one, the_question
from allennlp_multisource.corpus.guessing.names import role_of
from allennlp_multisource.corpus.tables.opening import first_objects
from allennlp_multisource.documents.findings import Findings, Unusable
from allennlp_multisource.documents.model import Document

_USERS = ".responses.users"
_OWN_KEYS = re.compile(r"id|status|_server_id|(inserted|updated)_at|.*\.(responses|suggestion).*")
"""Argilla's own keys in a flattened record, where the fields and the metadata lie beside them."""


def _recognises(opened: OpenFile) -> bool:
    return any(
        (isinstance(record.get("fields"), dict) and "responses" in record)
        or any(key.endswith(_USERS) for key in record)
        for record in first_objects(opened)
    )


def _parse(opened: OpenFile) -> Iterator[Document]:
    """Yield a document for each record, with the submitted responses to one question.

    The records are gone through twice: first to find the questions and the fields of text, of which the
    options may choose, and then to read the answers.
    """
    findings, records = opened.findings, []
    questions: Object = {}
    fields: Object = {}
    texts: Object = {}
    for record in rows_of(opened):
        with findings.one_record():
            responses = _responses(record)
            data, own_texts = _data(record)
            records.append((record, data, responses))
            questions |= responses
            fields |= data
            texts |= own_texts
    question = the_question(opened.named_by("label_field", questions) or questions, opened) or ""
    keys = opened.named_by("text_field", fields) or list(texts) or ["text"]
    given = [each.get("value") for *_, responses in records for each in responses.get(question, [])]
    has_spans = any(map(_is_spans, filter(None, given)))
    if has_spans:  # classes are about all fields, and spans about one
        the_one(keys, "text", opened)

    # A ranking lists every option each time, in different orders. Its first is read as the class.
    orders = set(map(tuple, filter(is_strings, given)))
    is_ranking = len(orders) > 1 and len(set(map(frozenset, orders))) == 1
    if is_ranking:
        findings.note(f"The answers to {question} are rankings, so each one's first was read as its class")

    def labels(value: Any, item: Document) -> SpansOrClasses:
        if has_spans and _is_spans(value):
            return check_offsets(item.text or "", [mark(span, item.origin) for span in value], findings)
        return classes(value[:1] if is_ranking else value, item.origin)

    for record, data, responses in records:
        with findings.one_record():
            data |= {key: "" for key in keys[1:] if data.get(key) is None}  # a field may be optional
            item, own = item_of(record, data, keys, record.get("id")), responses.get(question, [])
            if not (opened.options.unfinished or all(response.get("status") for response in own)):
                _check_submitted(record, len(own), findings)
            answers = [
                answered(item, labels(each["value"], item), each.name("user_id"))
                for each in own
                if each.get("status") not in ("draft", "discarded") and each.get("value") is not None
            ]
            findings.count("Responses skipped because they were not submitted", len(own) - len(answers))
            yield from gather([item, *answers], findings)


def _responses(record: JsonObject) -> dict[str, list[JsonObject]]:
    """Return the responses to each question that has any, with a `value`, a `user_id` and any `status`."""
    nested = JsonObject(record.optional("responses", dict), record.where, "responses.")
    for question in (key.removesuffix(_USERS) for key in record if key.endswith(_USERS)):
        columns = [record.get(f"{question}.responses{part}") or [] for part in ("", ".users", ".status")]
        if not all(isinstance(column, list) for column in columns) or len(columns[0]) != len(columns[1]):
            message = f"the responses to {question} cannot be parsed. Export the records as JSON or Parquet."
            raise Unusable("wrong JSON value", record.where, message)
        nested[question] = [
            {"value": value, "user_id": user, "status": status}
            for value, user, status in zip_longest(*columns)
        ]
    return {question: nested.objects(question) for question in nested if nested[question]}


def _data(record: JsonObject) -> tuple[Object, Object]:
    """Return a record's fields and metadata together, and those of them that may be its texts."""
    if isinstance(fields := record.get("fields"), dict):
        texts = {name: cell for name, cell in fields.items() if isinstance(cell, str)}
        return record.optional("metadata", dict) | fields, texts
    data = {key: cell for key, cell in record.items() if not _OWN_KEYS.fullmatch(key)}
    return data, {name: data[name] for name in data if role_of(name) == "text"}


def _check_submitted(record: JsonObject, responses: int, findings: Findings) -> None:
    """Refuse a record whose responses have no status, unless it is completed.

    The nested export has drafts and discarded responses too, and does not say which they are. Only the record
    has a status. It is `completed` once enough responses were submitted, and else `pending`.
    """
    remedy = "Export with `dataset.records.to_list(flatten=True)`, which has each response's status"
    if record.get("status") in ("pending", "discarded"):
        message = (
            "this record is not completed, and the export does not say which responses are drafts or were "
            f"discarded. {remedy}, or read them all as answers with --unfinished."
        )
        raise Unusable("unfinished document", record.where, message)
    if responses > 1:
        message = f"a draft beside the submitted responses would be read as an answer. {remedy}."
        findings.warn("responses without a status", record.where, message)


def _is_spans(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(span, dict) for span in value)


FORMAT = Format("argilla", _recognises, _parse)
