"""A language model's answers: a class, or entities quoted as strings with a type, to be found in the text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import filterfalse
from typing import Any, Optional

from allennlp_multisource.corpus.formats import json_values as values
from allennlp_multisource.corpus.formats.answers import gather
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.json_values import JsonObject, is_strings
from allennlp_multisource.corpus.formats.mentions import quoted_spans
from allennlp_multisource.corpus.formats.offsets import locate_tokens, set_tokens
from allennlp_multisource.corpus.formats.quotes import quotes
from allennlp_multisource.corpus.formats.replies import answer_in, has_failed
from allennlp_multisource.corpus.formats.reply_classes import class_question, classes_in
from allennlp_multisource.corpus.formats.tool_exports import item_of, rows_of
from allennlp_multisource.corpus.guessing.asking import the_one
from allennlp_multisource.corpus.guessing.names import ENTITY_KEYS, hints, role_of
from allennlp_multisource.corpus.guessing.shapes import Shape, shape_of
from allennlp_multisource.corpus.guessing.thresholds import SAMPLE_CELLS, most
from allennlp_multisource.corpus.labels.spellings import UNTYPED
from allennlp_multisource.corpus.merging.repeats import content
from allennlp_multisource.corpus.tables.opening import first_objects, table_of
from allennlp_multisource.documents.findings import Findings, Unusable
from allennlp_multisource.documents.model import Annotation, Document
from allennlp_multisource.documents.task import Task

_IDS = ("custom_id", "id")
_NATIVE = {"tags", "spans", "label", "annotations", "features"}
_NO_ANSWER = re.compile("prompt|^(error|tokens|words|scopes?|meta|metadata)$", re.I)
_REPLY_KEYS = ("response", "result", "message")


def _text_keys(opened: OpenFile) -> list[str]:
    """Return the keys that `text_field` names, or else the likeliest key of a text, if there is any."""
    table = table_of(opened)
    strings = [key for key in table.columns if any(isinstance(cell, str) for cell in table.filled(key)[:1])]
    named = [key for key in opened.named_by("text_field", table.columns) if key in strings]
    likely = [key for key in strings if role_of(key) == "text" or key in ("sentence", "data", "input")]
    return named or sorted(likely, key=lambda key: key.lower() != "text")[:1]


def _answer_keys(opened: OpenFile) -> list[str]:
    """Return the keys that hold a model's answers. Unless they are asked for, other labels come first.

    A key holds answers if its values quote entities, or wrap a reply as an API does. The result is empty if
    the file also has spans or tags, so that another format reads it, unless `--format quoted` or
    `--label-field` was given.
    """
    table, is_asked = table_of(opened), opened.options.format == "quoted"
    named = opened.named_by("label_field", table.columns)
    shapes = {
        key: shape_of(cells) for key, cells in table.columns.items() if key not in opened.once(_text_keys)
    }

    def holds_answers(key: str) -> bool:
        shape = shapes.get(key)
        if shape is Shape.QUOTES or (is_asked and (named or shape is Shape.SPANS)):
            return True
        if shape is Shape.OBJECT and key in _REPLY_KEYS and _is_wrapped(table.filled(key)[0]):
            return True
        return shape in (Shape.OBJECT, Shape.LIST) and _quotes_its_text(key, bool(named), opened)

    keys = list(filter(holds_answers, named or filterfalse(_NO_ANSWER.search, shapes)))
    if named or is_asked:
        return keys
    others = shapes.keys() - keys
    has_entities = any(shapes[key] in (Shape.SPANS, Shape.ENTITY_TAGS) for key in others)
    has_own_labels = others & _NATIVE and set(keys).isdisjoint(ENTITY_KEYS)
    return [] if has_entities or has_own_labels else keys


def _is_wrapped(reply: Any) -> bool:
    """Whether an object is what a model's API returns, with or without an answer."""
    with suppress(ValueError):
        return answer_in(reply) is not reply
    return True


def _quotes_its_text(key: str, is_named: bool, opened: OpenFile) -> bool:
    """Whether a field's strings are mostly in their texts, since `{"PER": ["Ada"]}` could be any object."""
    found = []
    for task in first_objects(opened, SAMPLE_CELLS):
        text = str(values.first_of(task, *opened.once(_text_keys), "tokens") or "")
        # A bare list of strings beside tokens is their tags, and one under a key like `labels` is classes.
        may_be_bare = "tokens" not in task and (key in ENTITY_KEYS or (is_named and key not in _NATIVE))
        for quote in quotes(task.get(key)) or ():
            is_entity = quote.type != UNTYPED or may_be_bare
            if is_entity and key in ENTITY_KEYS:
                return True
            if is_entity or key.isupper():
                found.append(quote.string in text or (not quote.certain and quote.type in text))
    return most(found) and (is_named or key not in ("annotations", "features"))


def _parse(opened: OpenFile) -> Iterable[Document]:
    """Return a document for each row, or for each text if the rows name their sources.

    Several keys of answers are several sources, unless each lists the strings of one type, such as `PER`.
    """
    table, keys, findings = table_of(opened), opened.once(_answer_keys), opened.findings
    if not keys:
        message = "no field holds quoted entities. Name the one with the model's answer (--label-field)."
        raise Unusable("unclear fields", opened.file.path, message)
    are_types = (len(keys) > 1 or not opened.options.label_field) and all(
        key not in (*ENTITY_KEYS, *_NATIVE) and all(map(is_strings, table.filled(key))) for key in keys
    )
    if not (opened.options.label_field or are_types):
        keys = [key for key in keys if key in ENTITY_KEYS] or keys
        the_one(keys, "label", opened)
    annotators = opened.named_by("annotator_field", table.columns)
    annotators = annotators or [key for key in table.columns if "annotator" in hints(key)]
    if len(set(map(str, table.filled("model")))) > 1:
        annotators.append("model")
    question = None if are_types else class_question(table.filled(keys[0])[:SAMPLE_CELLS], opened)
    ids = [*opened.named_by("id_field", table.columns), *_IDS]
    fields = _field_keys({*keys, *annotators, *ids, "tokens"}, bool(annotators), opened)

    documents = []
    for row in rows_of(opened):
        with findings.one_record():
            document = _item(row, row.name(*ids), fields, opened)
            document.task = Task.CLASS if question else Task.SPANS
            replies: dict[Optional[str], Any] = {key: row.get(key) for key in keys}
            if are_types or len(keys) == 1:
                source = row.name(*annotators) if annotators else None
                replies = {source: replies if are_types else replies[keys[0]]}
            for source, reply in replies.items():
                _add_labels(document, source, None if has_failed(row) else reply, question, findings)
            if not question and isinstance(tokens := row.get("tokens"), list):
                set_tokens(document, locate_tokens(list(map(str, tokens)), document.text or "", row.where))
            documents.append(document)
    if annotators:
        return gather(documents, findings, [(content(each), each.id) for each in documents])
    return documents


def _field_keys(taken: set[str], has_annotators: bool, opened: OpenFile) -> list[str]:
    """Return the keys that are not `taken`. With a row for each source, only those that go with the text."""
    table = table_of(opened)
    texts = list(map(str, table.joined(opened.once(_text_keys), "")))
    return [
        key
        for key, cells in table.columns.items()
        if key not in taken
        if not has_annotators or len(set(zip(texts, map(str, cells), strict=True))) == len(set(texts))
    ]


def _item(row: JsonObject, id: Optional[str], fields: list[str], opened: OpenFile) -> Document:
    """Return what an answer is about. Without a text of its own, it takes the one that has its id."""
    if keys := opened.once(_text_keys):
        return item_of(row, {key: row[key] for key in (*keys, *fields) if key in row}, keys, id)
    tokens = row.get("tokens")
    text = " ".join(map(str, tokens)) if isinstance(tokens, list) else opened.texts_by_id.get(id or "")
    if text is None:
        message = (
            f"this answer has no text, and no other file has a text with its id ({id}). Give each answer "
            "its `text`, name the key that holds it (--text-field), or add the file of texts to the input."
        )
        raise Unusable("missing text", row.where, message)
    return Document(text, id=id, origin=row.where)


def _add_labels(
    document: Document, source: Optional[str], reply: Any, question: Optional[str], findings: Findings
) -> None:
    """Give a document the class that a reply has under the key `question`, or without one, its entities."""
    text, where = document.text or "", document.origin
    given = classes_in(reply).get(question) if question else quoted_spans(reply, text, where, findings)
    if given is None:
        message = "this is no finished class or list of entities, so the text has no label from this source."
        findings.warn("answer not understood", where, message)
    elif question:
        document.set_labels(source, Annotation(classes=values.classes(given, where)))
    else:
        document.set_labels(source, Annotation.of_spans(given))


FORMAT = Format("quoted", lambda opened: bool(opened.once(_answer_keys)), _parse, file_per_annotator=True)
