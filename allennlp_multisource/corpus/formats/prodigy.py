"""Prodigy's `db-out`: an answer a line."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Optional

from allennlp_multisource.corpus.formats import json_values as values
from allennlp_multisource.corpus.formats.answers import Labels
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.json_values import Object
from allennlp_multisource.corpus.formats.offsets import check_offsets, set_tokens
from allennlp_multisource.corpus.formats.tasks import Regions, answered, gathered, item, read_answers
from allennlp_multisource.corpus.guessing.asking import warn_of_unread
from allennlp_multisource.corpus.tables.opening import first_objects, has_our_ids, table_of
from allennlp_multisource.documents.export_names import ExportNames
from allennlp_multisource.documents.findings import Unusable
from allennlp_multisource.documents.model import UNSEEN, Details, Document, Span
from allennlp_multisource.documents.scopes import FACE_VALUE, Scope
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import letters_of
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


def _parse(opened: OpenFile) -> Iterable[Document]:
    outside_meta = frozenset(key for key in table_of(opened).columns if not _OWN_KEYS.fullmatch(key))
    opened.findings.export_names.setdefault("prodigy", ExportNames(outside_meta=outside_meta))

    def read(task: Object, where: str) -> Iterator[Document]:
        """Yield the task's answer and, if it is a review, each annotator's version that was reviewed."""
        meta = task["meta"] if isinstance(task.get("meta"), dict) else {}
        data = meta | {key: task[key] for key in task if key in outside_meta or key == "text"}
        id = values.record_id(task, where, task.get("id"), task.get("_input_hash"))
        asked = item(data, opened.named_by("text_field", data) or ["text"], id, where)
        is_review = task.get("_view_id") == "review"
        yield _answer({**task, "_view_id": task.get("view_id")} if is_review else task, asked, opened)
        for version in values.objects(task.get("versions"), "`versions`", where):
            for session in values.expect(version.get("sessions", []), list, "`sessions`", where):
                yield _answer({**version, "_annotator_id": session, "_session_id": None}, asked, opened)

    keys = [key for key in ("spans", "accept") if any(table_of(opened).filled(key))]
    chosen = opened.named_by("label_field", [*opened.once(_yes_or_no_questions), *keys])
    items = gathered(read_answers(opened, read), opened.findings, by_id=opened.once(has_our_ids))
    for annotation in (each for document in items for _, each in document.labellings()):
        if annotation.scope.knows == set(opened.once(_asked)):
            annotation.scope = FACE_VALUE
    if not chosen and len(keys) > 1:
        warn_of_unread(["accept" if any(each.task is Task.SPANS for each in items) else "spans"], opened)
    return items


def _is_yes_or_no(task: Object) -> bool:
    bare = not task.keys() & {"spans", "accept", "tokens"}
    return task.get("label") is not None and (task.get("_view_id") == "classification" or bare)


def _yes_or_no_questions(opened: OpenFile) -> list[str]:
    """The classes that were put to the annotators.

    There are none if each text was only ever accepted with one class, which is then its class.
    """
    tasks = list(filter(_is_yes_or_no, table_of(opened).objects))
    asked = {(str(task.get("text")), str(task.get("_annotator_id")), str(task["label"])) for task in tasks}
    is_asked_twice = len(asked) > len({each[:2] for each in asked})
    rejected = any(str(task.get("answer")).lower() == "reject" for task in tasks)
    return list(dict.fromkeys(str(task["label"]) for task in tasks)) if rejected or is_asked_twice else []


def _asked(opened: OpenFile) -> list[str]:
    """The yes-or-no questions to read."""
    questions = opened.once(_yes_or_no_questions)
    return [name for name in opened.options.field_names("label_field") if name in questions] or questions


def _answer(task: Object, asked: Document, opened: OpenFile) -> Document:
    """Return an item with the labels of one line. It has none if the line is no answer."""
    where, findings = asked.origin, opened.findings
    has_verdicts = "answer" in table_of(opened).columns or not _SIGNS.isdisjoint(task)
    verdict = (
        (values.name(task.get("answer"), "`answer`", where) or "missing").lower()
        if has_verdicts
        else "accept"
    )
    questions, named = opened.once(_asked), opened.options.field_names("label_field")
    is_yes_or_no, unlabelled = _is_yes_or_no(task), answered(asked, None, None)
    if questions and is_yes_or_no and str(task["label"]) not in questions:
        findings.count("Answers about other classes than `label_field` skipped")
        return unlabelled
    if verdict not in _VERDICTS:
        message = f"the answer is {verdict}, and not accept, reject or ignore, so its labels were not read."
        findings.warn("task not answered", where, message)
        return unlabelled
    if verdict != "accept" and not (verdict == "reject" and is_yes_or_no):
        findings.count(f"Tasks skipped because their answer is {verdict}")
        return unlabelled

    names = [values.name(task.get(key), f"`{key}`", where) for key in ("_annotator_id", "_session_id")]
    annotator = next((name for name in names if name and not _TIMESTAMP.fullmatch(name)), None)
    tokens = _token_offsets(task, asked.text or "", where)
    of_choices = "accept" in task and (task.get("_view_id") == "choice" or "spans" not in task)
    is_one_pass = len(questions) > 1 and is_yes_or_no  # of several, each about one class
    labels: Labels
    if is_one_pass:
        labels = values.classes(task["label"] if verdict == "accept" else [], where)
    elif "accept" in named or (of_choices and "spans" not in named):
        labels = values.classes(task.get("accept", []), where)
    elif is_yes_or_no or ("spans" not in task and "label" in task and not tokens):
        label = values.name(task["label"], "`label`", where)
        labels = values.classes(label if verdict == "accept" else f"NOT_{label}", where)
    else:
        labels = _spans(task, tokens, asked.text or "", where, opened)
    document = answered(asked, annotator, labels)
    if document.task is Task.SPANS:
        set_tokens(document, tokens)
    elif is_one_pass or (
        isinstance(config := task.get("config"), dict) and config.get("choice_style") == "multiple"
    ):
        document.task = Task.CLASSES
    for _, annotation in document.labellings() if is_one_pass else ():
        annotation.scope = Scope(values.classes(task["label"], where))
    return document


def _token_offsets(task: Object, text: str, where: str) -> Offsets:
    """Where the tool's tokens lie. Their own offsets are not used, since a browser may have counted them."""
    tokens = values.objects(task.get("tokens"), "`tokens`", where)
    words = [values.expect(token.get("text"), str, "a token's `text`", where) for token in tokens]
    with suppress(LookupError):  # word pieces, which are not the text's own
        if letters_of(text).startswith(letters_of("".join(words))):
            return find_tokens(words, text)
    return []


def _spans(task: Object, tokens: Offsets, text: str, where: str, opened: OpenFile) -> list[Span]:
    """Return the accepted spans of one line, with the relations between them."""
    spans = values.objects(task.get("spans"), "`spans`", where)
    kept = [span for span in spans if span.get("answer", "accept") == "accept"]
    opened.findings.count("Spans skipped because they were not accepted", len(spans) - len(kept))
    regions = Regions(opened.findings, where)
    for relation in values.objects(task.get("relations"), "`relations`", where):
        head, tail = (_end(relation, side, kept) for side in ("head", "child"))
        regions.relate(head, tail, relation.get("label"))
    labels = [
        _mark(span, regions.get(number), tokens, text, where, opened) for number, span in enumerate(kept)
    ]
    if task.get("_view_id") == "ner":  # only the suggested spans were judged
        edges = [0, *(edge for span in sorted(labels) for edge in (span.start, span.end)), len(text)]
        labels += [Span(start, end, UNSEEN) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return labels


def _end(relation: Object, side: str, spans: list[Object]) -> Optional[int]:
    """Return the index of the span at one end of a relation, which repeats it or names one of its tokens."""
    given, token = relation.get(f"{side}_span"), relation.get(side)
    for number, span in enumerate(spans):
        if isinstance(given, dict):
            if all(given.get(key) in (span.get(key), None) for key in ("start", "end", "label")):
                return number
        elif token is not None and token in (span.get("token_start"), span.get("token_end")):
            return number
    return None


def _mark(
    span: Object, details: Optional[Details], tokens: Offsets, text: str, where: str, opened: OpenFile
) -> Span:
    if tokens and "token_start" in span and "token_end" in span:
        first, last = (
            values.whole_number(span[key], f"`{key}`", where) for key in ("token_start", "token_end")
        )
        if 0 <= first <= last < len(tokens):  # `token_end` is inclusive
            by_tokens = values.mark(
                {**span, "start": tokens[first][0], "end": tokens[last][1]}, where, details
            )
            # Characters decide where they are given, unless they may have been counted in UTF-16 units.
            if "start" not in span or max(text[: by_tokens.end], default="") > "\uffff":
                return by_tokens
        elif "start" not in span:
            message = f"tokens {first} to {last} do not lie among {len(tokens)}. `token_end` is inclusive."
            raise Unusable("span outside its text", where, message)
    return check_offsets(text, [values.mark(span, where, details)], opened.findings)[0]


FORMAT = Format("prodigy", _recognises, _parse, file_per_annotator=True)
