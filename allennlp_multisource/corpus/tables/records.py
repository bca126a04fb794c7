"""Make documents of a reshaped table: each row's text or tokens, with its cells of tags, spans or classes."""

from collections.abc import Hashable
from typing import Any, Optional

from allennlp_multisource.corpus.formats.answers import join_answer, tagged
from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.json_values import (
    classes,
    expect,
    is_strings,
    mark,
    spans_in,
    whole_number,
)
from allennlp_multisource.corpus.formats.offsets import check_offsets, locate_tokens, set_tokens
from allennlp_multisource.corpus.formats.text import unlabelled_sentence
from allennlp_multisource.corpus.guessing.shapes import Shape
from allennlp_multisource.corpus.tables.items import document_at
from allennlp_multisource.corpus.tables.reshaping import Reshaped
from allennlp_multisource.corpus.tables.table import Object, name_of, names_of
from allennlp_multisource.documents.findings import Unusable, listed, shown
from allennlp_multisource.documents.model import Annotation, Document
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.task import Task
from allennlp_multisource.runtime.tokenizing import Offsets

Cells = dict[Optional[str], Any]
"""By source, the cell with its answer. Labels that name no source are under `None`."""
_NEEDS_TEXT = (
    "tokens take a tag each, and a class or spans go with `text`. "
    "Add the text, or name the key that holds the tags (--label-field)."
)


def documents_of_rows(rows: Reshaped) -> list[Document]:
    """Return a document for each item, in the order of their first rows. An item's rows are joined."""
    table, findings = rows.table, rows.opened.findings
    native = {name: table.columns[name] for name in rows.plan.columns("native")}
    documents: dict[Hashable, Document] = {}
    for row, key in enumerate(rows.items if rows.is_long else range(len(table))):
        with findings.one_record():
            document = _of_row(rows, row, {name: cells[row] for name, cells in native.items()})
            join_answer(documents, key, document, findings)
    if all(native.get("checked", [False])):  # saved from a report
        findings.finished |= {table.path, rows.opened.file.source}
    return list(documents.values())


def _of_row(rows: Reshaped, row: int, native: Object) -> Document:
    """Return one row's document, whose cells of labels tell whether it has spans, tags or classes.

    `native` has the row's cells under the keys that only native JSON Lines has, such as `offsets`.
    """
    table, plan, document = rows.table, rows.plan, document_at(rows.about, row)
    text, tokens = rows.texts[row], rows.tokens[row]
    where, is_json = document.origin, table.format == "jsonl"
    pairs = zip(rows.sources[row :: len(table)], rows.cells[row :: len(table)], strict=True)
    cells = {
        source: cell for source, cell in pairs if isinstance(cell, (list, dict, Annotation)) or name_of(cell)
    }
    people = (name_of(table.columns[column][row]) for column in plan.columns("annotator"))
    if None in cells and not is_json and not all(people):
        raise Unusable("no annotator", where, "the annotator's cell is empty. Fill it in.")
    if isinstance(text, (list, dict)):
        expect(text, str, "`text`", where)
    if tokens is not None or native.get("features") is not None:
        document.text = None if text is None else document.text
    elif text is None and is_json and table.objects[row].keys().isdisjoint(plan.columns("text")):
        keys = listed(list(table.objects[row])) or "no keys"
        message = (
            f"a record needs `tokens`, `text` or `features`, and this has {keys}. "
            "Name the key that holds the text (--text-field)."
        )
        raise Unusable("wrong JSON value", where, message)
    elif Shape.ENTITY_TAGS in rows.shapes and any(map(is_strings, filter(None, cells.values()))):
        tokens = (document.text or "").split()
    elif is_json and not rows.cells and plan.get("sentence") == "text":  # as AllenNLP's taggers take it
        sentence = unlabelled_sentence(document.text or "", where, rows.opened) or tagged([], None, where)
        document.task, document.tokens, document.offsets = sentence.task, sentence.tokens, sentence.offsets
        return document

    if tokens is not None:
        tokens = _tokens(tokens, where, document.text or "")
    if tokens == []:  # an empty text stays, and has no token to label
        cells = {}
    offsets = _offsets(native.get("offsets"), tokens or [], document.text, where)
    # An empty list is one of spans if other rows have spans, or if no row has any label.
    has_spans = Shape.SPANS in rows.shapes or rows.shapes == {None}
    if any(spans_in(cell) is not None for cell in cells.values() if cell or has_spans):
        _add_spans(document, tokens, offsets, cells, rows.opened)
    elif tokens is not None:
        document.task, document.tokens, document.offsets = Task.TAGS, tokens, offsets
        for source, cell in cells.items():
            document.set_labels(source, Annotation(tags=_tags(cell, len(tokens), source, where)))
    else:
        _add_classes(document, native, cells, rows.is_long)
    for source, scope in _scopes(native, where).items():
        if annotation := document.labels_of(source):
            annotation.scope = scope
    if document.reference:
        _add_consensus(native, document.reference)
    return document


def _add_spans(
    document: Document,
    tokens: Optional[list[str]],
    offsets: Optional[Offsets],
    cells: Cells,
    opened: OpenFile,
) -> None:
    """Give a document each source's character spans, and its tokens if the row has them.

    A row without a text gets one from its tokens: at their offsets if it has those, or else with spaces.
    """
    where, text, marks = document.origin, document.text, {}
    for source, cell in cells.items():
        spans = spans_in(cell)
        marks[source] = [
            mark(span, where)
            for span in expect(cell if spans is None else spans, list, "a list of spans", where)
        ]
    if text is None and tokens and offsets:
        text = ""
        for token, (start, _) in zip(tokens, offsets, strict=True):
            text += " " * min(start - len(text), 1000) + token
    elif text is None:  # unless the spans quote their text, they may count tokens
        if not all(span.quote for each in marks.values() for span in each):
            raise Unusable("wrong JSON value", where, _NEEDS_TEXT)
        text = " ".join(tokens or ())
    document.text, document.task = text, Task.SPANS
    for source, own in marks.items():
        document.set_labels(source, Annotation.of_spans(check_offsets(text, own, opened.findings)))
    if tokens is not None:
        set_tokens(document, offsets or locate_tokens(tokens, text, where))


def _add_classes(document: Document, native: Object, cells: Cells, is_long: bool) -> None:
    """Give a document each source's class or classes, and its features if the row has them.

    A list marks the corpus as one with several classes a document if it is empty, or lies where we write one
    for such a corpus. Other lists of one class do not, since tools write a lone class as a list too.
    """
    document.features = _features(native.get("features"), document.origin)
    if cells or document.text is None:
        document.task = Task.CLASS
    for source, cell in cells.items():
        if isinstance(cell, list) and (not cell or (not is_long and (source or native.get("probabilities")))):
            document.task = Task.CLASSES
        if isinstance(cell, Annotation):
            document.task = Task.CLASSES
        else:
            cell = Annotation(classes=classes(cell, document.origin))
        document.set_labels(source, cell)


def _tags(cell: Any, length: int, source: Optional[str], where: str) -> list[Optional[str]]:
    """Return a cell as a row of `length` tags, with `None` for the unknown ones, or raise `Unusable`."""
    if not isinstance(cell, list) or any(isinstance(tag, (list, dict)) for tag in cell[:1] + cell[-1:]):
        raise Unusable("wrong JSON value", where, _NEEDS_TEXT)
    if len(cell) != length:
        message = (
            f"there are {len(cell)} tags for {length} tokens{f' from {shown(source)}' if source else ''}. "
            "Give each token one, which may be ? or null if it is unknown."
        )
        raise Unusable("wrong number of tags", where, message)
    names = names_of(cell)
    return cell if names == cell else names  # a copy of each row would double the memory


def _add_consensus(item: Object, annotation: Annotation) -> None:
    """Copy a consensus's confidences, sources, probabilities and score from its record to its annotation.

    Other programs use these keys for values of their own, so each is taken only if it has our form.
    """
    confidences, sources, probabilities = map(item.get, ("confidences", "sources", "probabilities"))
    if isinstance(confidences, list) and set(map(type, confidences)) <= {int, float}:
        annotation.confidences = confidences
    if isinstance(sources, list) and all(map(is_strings, sources)):
        annotation.given_by = sources
    if isinstance(probabilities, dict) and set(map(type, probabilities.values())) <= {int, float}:
        annotation.probabilities = probabilities
        annotation.score = item["score"] if type(item.get("score")) in (int, float) else None


def _scopes(item: Object, where: str) -> dict[Optional[str], Scope]:
    """Return the scopes in a record's `scopes` by source, and that in its `scope` under `None`."""
    given = {None: item.get("scope"), **expect(item.get("scopes") or {}, dict, "`scopes`", where)}
    try:
        # Other tools use the key `scope` for a plain value of their own.
        return {source: Scope.from_json(value) for source, value in given.items() if isinstance(value, dict)}
    except ValueError as error:
        message = f'{shown(error.args[0])} is no scope. Write one as in {{"knows": ["PER", "LOC"]}}.'
        raise Unusable("wrong JSON value", where, message) from None


def _tokens(tokens: Any, where: str, text: str = "") -> list[str]:
    """Return a cell as a list of tokens. It may hold objects with a text or offsets, as spaCy writes them."""

    def word(token: Any) -> str:
        if isinstance(token, dict) and "text" not in token:
            start, end = (whole_number(token.get(key), f"a token's {key}", where) for key in ("start", "end"))
            return text[start:end]
        return expect(token["text"] if isinstance(token, dict) else token, str, "each token", where)

    return tokens if is_strings(tokens) else list(map(word, expect(tokens, list, "`tokens`", where)))


def _offsets(given: Any, tokens: list[str], text: Optional[str], where: str) -> Optional[Offsets]:
    """Return a record's `offsets` as pairs. Raises `Unusable` unless each pair gives its token."""
    if given is None:
        return None
    pairs = [
        expect(pair, list, "each of `offsets`", where) for pair in expect(given, list, "`offsets`", where)
    ]
    numbers = [[whole_number(number, "an offset", where) for number in pair] for pair in pairs]
    offsets = [(pair[0], pair[1]) for pair in numbers if len(pair) == 2 and 0 <= pair[0] <= pair[1]]
    fits = text is None or [text[start:end] for start, end in offsets] == tokens
    if not fits or not len(offsets) == len(pairs) == len(tokens):
        message = "`offsets` must give [start, end] for each token, so that text[start:end] is the token."
        raise Unusable("wrong offsets", where, message)
    return offsets


def _features(features: Any, where: str) -> Optional[dict[str, float]]:
    """Return a record's `features`, after checking that each count fits a 32-bit float."""
    if features is not None:
        for feature, count in expect(features, dict, "`features`", where).items():
            if not isinstance(count, (int, float)) or not abs(count) < 1e38:
                message = f"the count of {shown(feature)} is {shown(count)}. Give a finite number."
                raise Unusable("wrong JSON value", where, message)
    return features
