"""Prodigy's `db-out`: an answer a line."""

import re
from collections.abc import Iterable
from typing import Optional

from allennlp_multisource.corpus.formats import json_values as values
from allennlp_multisource.corpus.formats.answers import Labels, answer, gather
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.columns import the_one, warn_of_unread
from allennlp_multisource.corpus.formats.entries import convert_objects, first_objects
from allennlp_multisource.corpus.formats.fields import all_columns, has_our_ids
from allennlp_multisource.corpus.formats.json_values import Object
from allennlp_multisource.corpus.formats.offsets import check_offsets, set_tokens
from allennlp_multisource.documents.findings import Unusable
from allennlp_multisource.documents.model import Document, Span
from allennlp_multisource.documents.task import Task
from allennlp_multisource.runtime.tokenizing import Offsets

_SIGNS = {"_input_hash", "_task_hash", "_annotator_id", "_session_id", "_view_id"}
_TIMESTAMP = re.compile(r"(.*-)?\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")
"""What a session is called when no one gave a name."""


def _recognises(opened: OpenFile) -> bool:
    return any(
        _SIGNS & task.keys() or task.get("answer") in ("accept", "reject", "ignore")
        for task in first_objects(opened, 5)
    )


def _parse(opened: OpenFile) -> Iterable[Document]:
    answers = convert_objects(opened, lambda task, where: _answer(task, where, opened))
    questions = opened.once(_yes_or_no_questions)
    if chosen := opened.named_by("label_field", [*questions, *opened.once(_label_keys)]):
        questions = [question for question in questions if question in chosen]
    the_one(questions, "label", opened)
    items = gather(filter(None, answers), opened.findings, by_id=has_our_ids(opened))
    if not chosen and len(opened.once(_label_keys)) > 1:
        warn_of_unread(["accept" if any(item.task is Task.SPANS for item in items) else "spans"], opened)
    return items


def _label_keys(opened: OpenFile) -> list[str]:
    return [key for key in ("spans", "accept") if any(all_columns(opened).get(key, ()))]


def _is_yes_or_no(task: Object) -> bool:
    bare = "_view_id" not in task and not task.keys() & {"spans", "accept", "tokens"}
    return task.get("label") is not None and (task.get("_view_id") == "classification" or bare)


def _yes_or_no_questions(opened: OpenFile) -> list[str]:
    """The classes that were put to the annotators. If none was ever rejected, each answer names a class."""
    tasks = list(filter(_is_yes_or_no, first_objects(opened, None)))
    rejected = any(str(task.get("answer")).lower() == "reject" for task in tasks)
    return list(dict.fromkeys(str(task["label"]) for task in tasks)) if rejected else []


def _answer(task: Object, where: str, opened: OpenFile) -> Optional[Document]:
    verdict = (values.name(task.get("answer"), "`answer`", where) or "missing").lower()
    questions, named = opened.once(_yes_or_no_questions), opened.options.field_names("label_field")
    if len(questions) > 1 and _is_yes_or_no(task) and str(task["label"]) not in named:
        opened.findings.count("Answers about other classes than `label_field` skipped")
        return None
    if verdict not in ("accept", "reject", "ignore"):
        message = f"the answer is {verdict}, and not accept, reject or ignore, so the task was left out."
        opened.findings.warn("task not answered", where, message)
        return None
    if verdict != "accept" and not (verdict == "reject" and _is_yes_or_no(task)):
        opened.findings.count(f"Tasks skipped because their answer is {verdict}")
        return None
    text = values.expect(task.get("text"), str, "`text`", where)
    names = [values.name(task.get(key), f"`{key}`", where) for key in ("_annotator_id", "_session_id")]
    annotator = next((name for name in names if name and not _TIMESTAMP.fullmatch(name)), None)
    id = values.record_id(task, where, task.get("id"), task.get("_input_hash"))
    tokens = _token_offsets(task, text, where)
    of_choices = "accept" in task and (task.get("_view_id") == "choice" or "spans" not in task)
    labels: Labels
    if "accept" in named or (of_choices and "spans" not in named):
        labels = values.classes(task.get("accept", []), where)
    elif _is_yes_or_no(task) or ("spans" not in task and "label" in task and not tokens):
        label = values.name(task["label"], "`label`", where)
        labels = values.classes(label if verdict == "accept" else f"NOT_{label}", where)
    else:
        if task.get("_view_id") == "ner":
            message = "only the suggested spans were judged here, but the rest of the text was read as O."
            opened.findings.warn("yes-or-no answer read as complete", where, message)
        spans = values.objects(task.get("spans"), "`spans`", where)
        kept = [span for span in spans if span.get("answer", "accept") == "accept"]
        opened.findings.count("Spans skipped because they were not accepted", len(spans) - len(kept))
        labels = [mark for span in kept for mark in _mark(span, tokens, text, where, opened)]
    item = answer(text, annotator, labels, id, where)
    opened.findings.relations += len(values.objects(task.get("relations"), "`relations`", where))
    if item.task is Task.SPANS:
        set_tokens(item, tokens)
    return item


def _token_offsets(task: Object, text: str, where: str) -> Offsets:
    """Where the tool's tokens lie. Their own offsets are not used, since a browser may have counted them."""
    offsets, end = [], 0
    for token in values.objects(task.get("tokens"), "`tokens`", where):
        word = values.expect(token.get("text"), str, "a token's `text`", where)
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():  # word pieces, which are not the text's own
            return []
        end = start + len(word)
        offsets.append((start, end))
    return offsets


def _mark(span: Object, tokens: Offsets, text: str, where: str, opened: OpenFile) -> list[Span]:
    if tokens and "token_start" in span and "token_end" in span:
        first, last = (
            values.whole_number(span[key], f"`{key}`", where) for key in ("token_start", "token_end")
        )
        if 0 <= first <= last < len(tokens):  # `token_end` is inclusive
            by_tokens = values.mark({**span, "start": tokens[first][0], "end": tokens[last][1]}, where)
            # Characters decide where they are given, unless they may have been counted in UTF-16 units.
            if "start" not in span or max(text[: by_tokens.end], default="") > "\uffff":
                return [by_tokens.span()]
        elif "start" not in span:
            message = f"tokens {first} to {last} do not lie among {len(tokens)}. `token_end` is inclusive."
            raise Unusable("span outside its text", where, message)
    return check_offsets(text, [values.mark(span, where)], opened.findings)


FORMAT = Format("prodigy", _recognises, _parse, file_per_annotator=True)
