"""Prodigy's `db-out`: a line for each answer, with the task that was shown and the verdict on it."""

import re
from contextlib import suppress
from typing import Optional

from more_itertools import chunked

from allennlp_multisource.corpus.formats import json_values as values
from allennlp_multisource.corpus.formats.answers import answered
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.json_values import JsonObject, Object
from allennlp_multisource.corpus.formats.offsets import check_offsets, has_wide_characters, set_tokens
from allennlp_multisource.corpus.formats.tool_exports import DetailsById, gather_tasks, item_of, rows_of
from allennlp_multisource.corpus.guessing.asking import the_question, warn_of_unread
from allennlp_multisource.corpus.tables.opening import first_objects, has_our_ids, table_of
from allennlp_multisource.documents.export_names import ExportNames
from allennlp_multisource.documents.findings import Findings, Unusable
from allennlp_multisource.documents.model import UNSEEN, Details, Document, Span
from allennlp_multisource.documents.scopes import FACE_VALUE, Scope
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import without_spaces
from allennlp_multisource.runtime.tokenizing import Offsets, find_tokens

_SIGNS = {"_input_hash", "_task_hash", "_annotator_id", "_session_id", "_view_id"}
_VERDICTS = ("accept", "reject", "ignore")
_OWN_KEYS = re.compile(
    "_.*|text|meta|tokens|spans|relations|label|options|accept|answer|config|versions|view_id|sessions|default"
    "|flagged|score|priority"
)
"""Prodigy's own keys. It passes any other through, as it does `meta`."""
_TIMESTAMP = re.compile(r"(.*-)?\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")
"""What a session is called when no one gave a name."""


def _recognises(opened: OpenFile) -> bool:
    table = table_of(opened)
    return table.format == "jsonl" and (
        any(_SIGNS & task.keys() or task.get("answer") in _VERDICTS for task in first_objects(opened))
        or "'child':" in str(next(filter(None, table.filled("relations")), ""))
    )


def _parse(opened: OpenFile) -> list[Document]:
    """Return each item with its answers. A review is an answer, and so is each version that was reviewed.

    A task with a class and a verdict is a yes-or-no question, so its annotator's scope is only the classes
    that they were asked about.
    """
    table, findings = table_of(opened), opened.findings
    outside_meta = frozenset(key for key in table.columns if not _OWN_KEYS.fullmatch(key))
    findings.export_names.setdefault("prodigy", ExportNames(outside_meta=outside_meta))
    keys = [key for key in ("spans", "accept") if any(table.filled(key))]
    questions = _yes_or_no_questions(table.objects)
    chosen = opened.named_by("label_field", questions + keys) or opened.named_by("question", keys)
    if not chosen and len(keys) > 1 and any(map(_asks_both, table.objects)):
        the_question(keys, opened)
    questions = [name for name in chosen if name in questions] or questions

    answers = []
    for task in rows_of(opened):
        with findings.one_record():
            meta = task["meta"] if isinstance(task.get("meta"), dict) else {}
            data = meta | {key: task[key] for key in task if key in outside_meta or key == "text"}
            texts = opened.named_by("text_field", data) or ["text"]
            item = item_of(task, data, texts, task.get("id"), task.get("_input_hash"))
            if task.get("_view_id") == "review":
                task["_view_id"] = task.get("view_id")
            versions = [
                JsonObject({**version, "_annotator_id": session, "_session_id": None}, task.where)
                for version in task.objects("versions")
                for session in version.optional("sessions", list)
            ]
            answers += [_answer(each, item, questions, chosen, opened) for each in (task, *versions)]

    items = gather_tasks(answers, findings, by_id=opened.once(has_our_ids))
    for document in items:
        for _, annotation in document.labellings():
            if annotation.scope.knows == set(questions):  # they were asked about every class
                annotation.scope = FACE_VALUE
    if len(keys) > 1:
        warn_of_unread(["accept" if any(each.task is Task.SPANS for each in items) else "spans"], opened)
    return items


def _asks_both(task: Object) -> bool:
    """Whether a task asked for spans and for classes. In the view `choice`, spans are only highlights."""
    return "spans" in task and "accept" in task and task.get("_view_id") != "choice"


def _is_yes_or_no(task: Object) -> bool:
    """Whether a task showed one class, to be accepted or rejected."""
    is_bare = task.keys().isdisjoint(("spans", "accept", "tokens"))
    return task.get("label") is not None and (task.get("_view_id") == "classification" or is_bare)


def _yes_or_no_questions(tasks: list[Object]) -> list[str]:
    """Return the classes that were put to the annotators one at a time.

    There are none if each text was only ever accepted with one class, which is then its class.
    """
    tasks = list(filter(_is_yes_or_no, tasks))
    asked = {(str(task.get("text")), str(task.get("_annotator_id")), str(task["label"])) for task in tasks}
    is_asked_twice = len(asked) > len({each[:2] for each in asked})
    rejected = any(str(task.get("answer")).lower() == "reject" for task in tasks)
    return list(dict.fromkeys(str(task["label"]) for task in tasks)) if rejected or is_asked_twice else []


def _answer(
    task: JsonObject, item: Document, questions: list[str], chosen: list[str], opened: OpenFile
) -> Document:
    """Return a copy of an item with the labels of one line. It has none if the line is no answer.

    Args:
        questions: The yes-or-no questions to read.
        chosen: What an option names, which may be `spans` or `accept` if the lines have both.
    """
    where, findings, is_yes_or_no = task.where, opened.findings, _is_yes_or_no(task)
    has_verdicts = "answer" in table_of(opened).columns or _SIGNS & task.keys()
    verdict = (task.name("answer") or "missing").lower() if has_verdicts else "accept"
    if questions and is_yes_or_no and str(task["label"]) not in questions:
        findings.count("Answers about other classes than `label_field` skipped")
        return item.without_labels()
    if verdict not in _VERDICTS:
        message = f"the answer is {verdict}, and not accept, reject or ignore, so its labels were not read."
        findings.warn("task not answered", where, message)
        return item.without_labels()
    if verdict == "ignore" or (verdict == "reject" and not is_yes_or_no):
        findings.count(f"Tasks skipped because their answer is {verdict}")
        return item.without_labels()

    names = filter(None, map(task.name, ("_annotator_id", "_session_id")))
    annotator = next((name for name in names if not _TIMESTAMP.fullmatch(name)), None)
    if is_yes_or_no and len(questions) > 1:  # one of several passes, which each ask about one class
        asked = values.classes(task["label"], where)
        document = answered(item, asked if verdict == "accept" else frozenset(), annotator)
        document.task = Task.CLASSES
        for _, annotation in document.labellings():
            annotation.scope = Scope(asked)
        return document

    tokens = _token_offsets(task, item.text or "")
    has_choices = "accept" in task and (task.get("_view_id") == "choice" or "spans" not in task)
    if "accept" in chosen or (has_choices and "spans" not in chosen):
        given = task.get("accept")
    elif is_yes_or_no or ("spans" not in task and "label" in task and not tokens):
        given = task.name("label") if verdict == "accept" else f"NOT_{task.name('label')}"
    else:
        document = answered(item, _spans(task, tokens, item.text or "", findings), annotator)
        set_tokens(document, tokens)
        return document
    document = answered(item, values.classes(given, where), annotator)
    if isinstance(config := task.get("config"), dict) and config.get("choice_style") == "multiple":
        document.task = Task.CLASSES
    return document


def _token_offsets(task: JsonObject, text: str) -> Offsets:
    """Return where the tool's tokens lie. Their own offsets are not used: a browser may have counted them."""
    words = [token.required("text", str) for token in task.objects("tokens")]
    with suppress(LookupError):  # word pieces, which are not the text's own
        if without_spaces(text).startswith(without_spaces("".join(words))):
            return find_tokens(words, text)
    return []


def _spans(task: JsonObject, tokens: Offsets, text: str, findings: Findings) -> list[Span]:
    """Return the accepted spans of one line, with the relations between them."""
    given = task.objects("spans")
    kept = [span for span in given if span.get("answer", "accept") == "accept"]
    findings.count("Spans skipped because they were not accepted", len(given) - len(kept))
    details = DetailsById(findings)
    for relation in task.objects("relations"):
        details.relate(_end(relation, "head", kept), _end(relation, "child", kept), relation.name("label"))
    spans = [_span(span, details.get(number), tokens, text, findings) for number, span in enumerate(kept)]
    if task.get("_view_id") == "ner":  # only the suggested spans were judged, and not what lies between
        edges = [edge for span in sorted(spans) for edge in (span.start, span.end)]
        spans += [Span(start, end, UNSEEN) for start, end in chunked([0, *edges, len(text)], 2)]
    return spans


def _end(relation: Object, side: str, spans: list[JsonObject]) -> Optional[int]:
    """Return the index of the span at one end of a relation, which repeats it or names one of its tokens."""
    given, token = relation.get(f"{side}_span"), relation.get(side)
    for number, span in enumerate(spans):
        if isinstance(given, dict):
            if all(given.get(key) in (span.get(key), None) for key in ("start", "end", "label")):
                return number
        elif token is not None and token in (span.get("token_start"), span.get("token_end")):
            return number
    return None


def _span(
    span: JsonObject, details: Optional[Details], tokens: Offsets, text: str, findings: Findings
) -> Span:
    """Return a span by its characters, or by its tokens if those are all it has or are more reliable.

    They are after an emoji, where the browser's offsets may count UTF-16 units. `token_end` is inclusive.
    """
    where, keys = span.where, ("token_start", "token_end")
    if tokens and span.keys() >= set(keys):
        first, last = (values.whole_number(span[key], f"`{key}`", where) for key in keys)
        if 0 <= first <= last < len(tokens):
            start, end = tokens[first][0], tokens[last][1]
            if "start" not in span or has_wide_characters(text[:end]):
                return values.mark({**span, "start": start, "end": end}, where, details)
        elif "start" not in span:
            message = f"tokens {first} to {last} do not lie among {len(tokens)}. `token_end` is inclusive."
            raise Unusable("span outside its text", where, message)
    return check_offsets(text, [values.mark(span, where, details)], findings)[0]


FORMAT = Format("prodigy", _recognises, _parse, file_per_annotator=True)
