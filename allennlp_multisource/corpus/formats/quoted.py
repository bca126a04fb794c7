"""A language model's answers: entities quoted as strings with a type, to be found in the text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Optional
from unicodedata import normalize

from allennlp_multisource.corpus.formats import json_values as values
from allennlp_multisource.corpus.formats.answers import answer, gather
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.columns import the_one
from allennlp_multisource.corpus.formats.entries import convert_objects, first_objects
from allennlp_multisource.corpus.formats.fields import all_columns, annotator_field, report_unread, text_field
from allennlp_multisource.corpus.formats.json_values import Object, is_strings
from allennlp_multisource.corpus.formats.offsets import cuts_word, locate_tokens, set_tokens
from allennlp_multisource.corpus.formats.replies import has_failed
from allennlp_multisource.corpus.formats.shapes import ENTITY_KEYS, Quote, Shape, quotes, shape_of
from allennlp_multisource.corpus.labels.spellings import UNTYPED
from allennlp_multisource.documents.findings import Findings, Unusable, shown
from allennlp_multisource.documents.model import Document, Span
from allennlp_multisource.documents.task import Task

_IDS = ("custom_id", "id")
_NATIVE = {"tags", "spans", "label", "annotations", "features"}
_NO_ANSWER = re.compile("prompt|^(error|tokens|words|scopes?|meta|metadata)$", re.I)
_LOOSE = {"'": "['’‘]", "’": "['’‘]", '"': '["“”]', "-": "[-‐‑–]"}


def _answer_keys(opened: OpenFile) -> list[str]:
    """The keys that hold quoted entities. Unless they are asked for, any other labels come first."""
    columns, text = all_columns(opened), text_field(opened)
    named = opened.named_by("label_field", columns)
    keys = []
    for key in named or (key for key in columns if key != text and not _NO_ANSWER.search(key)):
        shape = shape_of(columns[key])
        plainly = shape is Shape.QUOTES or (shape is Shape.SPANS and opened.options.format)
        if plainly or (shape in (Shape.OBJECT, Shape.LIST) and _quotes_its_text(key, bool(named), opened)):
            keys.append(key)
    if not keys or named or opened.options.format:
        return keys
    others = {key: shape_of(columns[key]) for key in columns if key not in keys}
    labelled = {Shape.SPANS, Shape.ENTITY_TAGS} & set(others.values())
    return [] if labelled or (_NATIVE & others.keys() and not set(keys) & set(ENTITY_KEYS)) else keys


def _quotes_its_text(key: str, named: bool, opened: OpenFile) -> bool:
    """For a field whose form alone does not tell: `{"PER": ["Ada"]}` could be any object."""
    text_key = text_field(opened)
    found = []
    for task in first_objects(opened):
        text = str(task.get(text_key or "tokens") or "")
        for quote in quotes(task.get(key)) or ():
            if key in ENTITY_KEYS and not (quote.type == UNTYPED and "tokens" in task):
                return True
            if (
                quote.type != UNTYPED
                or (named and key not in _NATIVE and "tokens" not in task)
                or key.isupper()
            ):
                found.append(quote.string in text or quote.type in text or (not text and "custom_id" in task))
    return 2 * sum(found) > len(found) and (named or key not in ("annotations", "features"))


def _parse(opened: OpenFile) -> Iterable[Document]:
    columns, keys, text_key = all_columns(opened), opened.once(_answer_keys), text_field(opened)
    if not keys:
        message = "no field holds quoted entities. Name the one with the model's answer (--label-field)."
        raise Unusable("unclear fields", opened.file.path, message)
    of_types = all(key not in ENTITY_KEYS and all(map(is_strings, columns[key])) for key in keys)
    if not opened.options.label_field and not of_types:
        keys = [key for key in keys if key in ENTITY_KEYS] or keys
        the_one(keys, "label", opened)
    by_model = len(set(map(str, columns.get("model", ())))) > 1
    annotator = annotator_field(opened, text_key) or ("model" if by_model else None)

    def read(task: Object, where: str) -> Iterator[Document]:
        id = values.name(values.first_of(task, *_IDS), "`id`", where)
        text = _text(task, text_key, id, where, opened)
        replies: dict[Optional[str], Any] = {key: task.get(key) for key in keys}  # several sources'
        if of_types or len(keys) == 1:
            name = values.name(task.get(annotator or ""), "the annotator", where)
            replies = {name: replies if of_types else replies[keys[0]]}
        for name, reply in replies.items():
            item = answer(
                text,
                name,
                _marks(None if has_failed(task) else reply, text, where, opened.findings),
                id,
                where,
            )
            if item.task is Task.SPANS and isinstance(task.get("tokens"), list):
                set_tokens(item, locate_tokens(list(map(str, task["tokens"])), text, where))
            yield item

    items = [item for items in convert_objects(opened, lambda *entry: list(read(*entry))) for item in items]
    report_unread([*keys, *_IDS, text_key, annotator, "tokens"], True, opened)
    named = any(item.annotations for item in items)
    return gather(items, opened.findings, by_id=True) if named else items


def _text(task: Object, key: Optional[str], id: Optional[str], where: str, opened: OpenFile) -> str:
    if key is not None:
        return values.expect(task.get(key), str, f"`{key}`", where)
    if isinstance(task.get("tokens"), list):
        return " ".join(map(str, task["tokens"]))
    if id is None or id not in opened.texts_by_id:
        message = (
            f"this answer has no text, and no other file has a text with its id ({id}). Give each answer "
            "its `text`, name the key that holds it (--text-field), or add the file of texts to the input."
        )
        raise Unusable("missing text", where, message)
    return opened.texts_by_id[id]


def _marks(reply: Any, text: str, where: str, findings: Findings) -> Optional[list[Span]]:
    """Every whole-word mention of each string. One lies within a longer entity only if it is nowhere else."""
    entities = quotes(reply)
    if entities is None:
        message = "this is no finished list of entities, so the text has no labels from this source."
        findings.warn("answer not understood", where, message)
        return None
    types: dict[str, list[str]] = {}
    for quote in entities:
        string, kind = (part.strip() for part in _the_right_way_round(quote, text))
        if string and kind and kind != "O":
            types.setdefault(string, []).append(kind)
    marks: list[Span] = []
    taken = bytearray(len(text))
    for string in sorted(types, key=len, reverse=True):
        places = _mentions(string, text, findings)
        free = [(start, end) for start, end in places if not any(taken[start:end])] or places
        kinds = types[string]
        if not places:
            message = f"{shown(string)} is not in the text as whole words, and was left out."
            findings.warn("invented string", where, message)
        findings.count("Repeats of a quoted string in its text, also marked", max(len(free) - 1, 0))
        findings.count(
            "Repeats of a string in an answer, beyond those in its text",
            max(len(kinds) - len(free), 0) if free else 0,
        )
        for number, (start, end) in enumerate(free):
            taken[start:end] = b"\1" * (end - start)
            own = [kinds[number]] if len(kinds) == len(free) else dict.fromkeys(kinds)
            marks += [Span(start, end, kind, origin=where) for kind in own]
    return marks


def _the_right_way_round(quote: Quote, text: str) -> tuple[str, str]:
    """Of a pair in doubt, the string is the part that is in the text, or failing that, not in capitals."""

    def merit(part: str) -> tuple[bool, bool, bool]:
        return part in text, not part.isupper(), part.casefold() in text.casefold()

    swapped = not quote.certain and merit(quote.type) > merit(quote.string)
    return (quote.type, quote.string) if swapped else (quote.string, quote.type)


def _mentions(string: str, text: str, findings: Findings) -> list[tuple[int, int]]:
    """Where a string is as whole words: exactly, or else with other letter case, spacing and quote marks."""
    pieces = re.findall(r"\w+|\S", string)
    loose = r"(?i)" + r"\s*".join(_LOOSE.get(piece) or re.escape(piece) for piece in pieces)
    exact = "|".join(map(re.escape, (string, *(normalize(form, string) for form in ("NFC", "NFD")))))
    for pattern in (exact, loose):
        places = [match.span() for match in re.finditer(pattern, text)]
        if places := [place for place in places if not any(cuts_word(text, edge) for edge in place)]:
            findings.count("Quoted strings found with other letter case or spacing", pattern is loose)
            return places
    return []


FORMAT = Format("quoted", lambda opened: bool(opened.once(_answer_keys)), _parse, file_per_annotator=True)
