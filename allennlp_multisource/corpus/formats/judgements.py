"""Tables with a row for each judgement: who gave which label to which token, span or document."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Optional

from allennlp_multisource.corpus.formats.answers import Labels, answer, gather
from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.columns import (
    LABEL_NAME,
    NO_ANNOTATOR,
    UNKNOWN,
    Layout,
    warn_of_unread,
)
from allennlp_multisource.corpus.formats.json_values import classes, whole_number
from allennlp_multisource.corpus.formats.offsets import ListedSpan, check_offsets
from allennlp_multisource.corpus.formats.sheet import Row
from allennlp_multisource.corpus.labels.spellings import usual_spellings, without_point_zero
from allennlp_multisource.documents.findings import Unusable, listed, shown
from allennlp_multisource.documents.model import Annotation, Document
from allennlp_multisource.documents.task import Task

SentenceKey = tuple[Hashable, Optional[str]]
"""What tells a sentence from the others, and its id."""


def sentence_keys(rows: list[Row], layout: Layout) -> Iterator[tuple[SentenceKey, Row]]:
    """Each token's row with its sentence: by the sentence column, where an empty cell repeats the one
    above, or else by empty rows."""
    roles = layout.roles
    columns = [roles[role] for role in ("id", "sentence") if role in roles]
    # An `id` that is new in every row numbers the rows or the tokens, not the sentences.
    if "id" in roles:
        numbers = [cell for row in rows if (cell := row.cells[roles["id"]].strip())]
        if (
            len(numbers) == sum(row.filled > 0 for row in rows)
            and all(map(str.__ne__, numbers, numbers[1:]))
            and "annotator" not in roles
        ):
            columns.remove(roles["id"])
    if not columns and "text" in roles:
        columns = [roles["text"]]
    # An id is kept as it is, unless a spreadsheet has left both `7` and `7.0`.
    cells = {row.cells[index].strip() for row in rows for index in columns}
    ids = {cell: _plain_id(cell) if _plain_id(cell) in cells else cell for cell in cells}
    names, breaks = [""] * len(columns), 0
    for row in rows:
        if not row.filled:
            breaks += 1
            continue
        names = [ids[row.cells[index].strip()] or name for index, name in zip(columns, names, strict=True)]
        yield ((tuple(names), "-".join(names) or None) if columns else (breaks, None)), row


def _plain_id(cell: str) -> str:
    """An id as it was before a spreadsheet took it for a number: `7.0` is `7`."""
    return unicodedata.normalize("NFKC", without_point_zero(cell.strip()))


def read_judgements(rows: list[Row], layout: Layout, opened: OpenFile, line: int) -> Iterable[Document]:
    roles = layout.roles
    if "tag" not in roles and len(layout.annotators) == 1:
        roles["tag"] = layout.annotators.popitem()[1]
    if "tag" not in roles or not roles.keys() & {"token", "text", "id"}:
        raise Unusable(
            "unclear columns",
            opened.at(line),
            "a row for each judgement needs a column `label`, and one of `token`, `text` or `id`. Which are "
            "they? Say so with --label-field and --text-field, or with `columns` "
            "(as in --columns text,annotator,label,_).",
        )
    warn_of_unread(list(filter(LABEL_NAME.search, layout.annotators)), opened)
    if layout.annotators:
        opened.findings.note(f"Columns not read: {listed(list(layout.annotators))}")
    opened.findings.note("Each row was read as one judgement")
    if "annotator" in roles:
        _spell_alike(rows, roles["annotator"], opened)
    if "token" in roles:
        return _tokens(rows, layout, opened)
    if "text" not in roles:
        opened.findings.note("There is no text column, so each item's id stands in for its text")
    return gather(
        _texts([row for row in rows if row.filled], layout, opened),
        opened.findings,
        by_id=_ids_repeat(rows, layout),
    )


def _spell_alike(rows: list[Row], column: int, opened: OpenFile) -> None:
    for row in rows:
        row.cells[column] = without_point_zero(row.cells[column].strip())
    usual = usual_spellings(Counter(row.cells[column] for row in rows))
    for row in rows:
        if (name := row.cells[column].strip()) in usual:
            message = f"{shown(name)} was read as {shown(usual[name])}."
            opened.findings.warn("annotator typed in another way", opened.at(row.line), message)
            row.cells[column] = usual[name]


def _cell(row: Row, layout: Layout, role: str) -> Optional[str]:
    cell = row.cells[layout.roles[role]].strip() if role in layout.roles else ""
    return None if cell in ("", UNKNOWN) else cell


def _ids_repeat(rows: list[Row], layout: Layout) -> bool:
    """Whether the ids name the items. If none repeats, they may only number the judgements."""
    ids = [name for row in rows if (name := _cell(row, layout, "id"))]
    return len(set(ids)) < len(ids)


def _annotator(row: Row, layout: Layout, opened: OpenFile) -> Optional[str]:
    name = _cell(row, layout, "annotator")
    if name is None and "annotator" in layout.roles:
        raise Unusable("no annotator", opened.at(row.line), "the annotator's cell is empty. Fill it in.")
    return None if name == NO_ANNOTATOR else name


def _texts(rows: list[Row], layout: Layout, opened: OpenFile) -> Iterator[Document]:
    """A class for a document, or a span of a text."""
    roles = layout.roles
    by_id = _ids_repeat(rows, layout)
    column, of_spans = roles["text"] if "text" in roles else roles["id"], {"start", "end"} <= roles.keys()
    groups: dict[Hashable, list[Row]] = {}
    for row in rows:
        key = row.cells[column], by_id and _cell(row, layout, "id"), _cell(row, layout, "annotator")
        groups.setdefault(key, []).append(row)
    answers = list(groups.values())  # one person's spans or classes of a text are one answer
    if not of_spans and not _repeats_are_classes(answers, layout, opened):
        answers = [[row] for row in rows]
    for first, *others in answers:
        with opened.findings.one_record():
            where, text, annotator = (
                opened.at(first.line),
                first.cells[column],
                _annotator(first, layout, opened),
            )
            if not text.strip():
                raise Unusable(
                    "empty text", where, "the text's cell is empty. Fill it in, or remove the row."
                )
            labels: Labels = classes([_cell(row, layout, "tag") for row in (first, *others)], where) or None
            if of_spans:
                marks = [mark for row in (first, *others) for mark in _span(row, layout, opened)]
                labels = check_offsets(text, marks, opened.findings)
            item = answer(text, annotator, labels, _cell(first, layout, "id"), where)
            item.domain = _cell(first, layout, "domain")
            yield item


def _repeats_are_classes(answers: list[list[Row]], layout: Layout, opened: OpenFile) -> bool:
    """Whether one person's rows about a document each add a class. A few that differ are corrections."""
    differing = [rows for rows in answers if len({_cell(row, layout, "tag") for row in rows}) > 1]
    if opened.options.repeats is None and len(differing) > max(1, len(answers) / 20):
        message = (
            f"{len(differing):,} answers have several rows with different labels. Is each row another class, "
            "or a correction? Say which with `repeats` (--repeats classes, or --repeats corrections)."
        )
        raise Unusable("corrections or classes", opened.at(differing[0][1].line), message)
    return opened.options.repeats == "classes"


def _span(row: Row, layout: Layout, opened: OpenFile) -> Iterator[ListedSpan]:
    """A row with no label says that the annotator found nothing."""
    label = row.cells[layout.roles["tag"]].strip()
    if label and (label != UNKNOWN or _cell(row, layout, "start")):
        where = opened.at(row.line)
        start, end = (whole_number(_cell(row, layout, role), f"`{role}`", where) for role in ("start", "end"))
        yield ListedSpan(start, end, label, where)


def _tokens(rows: list[Row], layout: Layout, opened: OpenFile) -> Iterable[Document]:
    sentences: dict[SentenceKey, list[Row]] = {}
    for key, row in sentence_keys(rows, layout):
        sentences.setdefault(key, []).append(row)
    records = []
    for (_, name), group in sentences.items():
        with opened.findings.one_record():
            records.append(_sentence(group, name, layout, opened))
    # With no sentence column, each annotator's copy of a sentence may be a run of rows of its own.
    return records if any(record.id for record in records) else gather(records, opened.findings)


def _sentence(rows: list[Row], id: Optional[str], layout: Layout, opened: OpenFile) -> Document:
    """Tokens are matched by their position column, or else by their order within each annotator's rows."""
    tokens: dict[int, Row] = {}
    labels: dict[str, dict[int, Optional[str]]] = {}
    seen: Counter[str] = Counter()
    column = layout.roles["token"]
    for row in rows:
        where, annotator = opened.at(row.line), _annotator(row, layout, opened) or ""
        position = seen[annotator]
        seen[annotator] += 1
        if "position" in layout.roles:
            position = whole_number(_cell(row, layout, "position"), "the position", where)
        first = tokens.setdefault(position, row)
        if first.cells[column] != row.cells[column]:
            raise Unusable(
                "tokens differ",
                where,
                f"{annotator} has {shown(row.cells[column])} where line {first.line} has "
                f"{shown(first.cells[column])}. Give every annotator a row for each token, "
                "or add a column `position` that numbers the tokens.",
            )
        if position in labels.setdefault(annotator, {}):
            opened.findings.warn(
                "repeated answer", where, f"{annotator} labelled this token twice. The later was kept."
            )
        labels[annotator][position] = _cell(row, layout, "tag")
    order = sorted(tokens)
    origin = opened.at(rows[0].line)
    opened.findings.token_lines[origin] = [tokens[position].line for position in order]
    return Document(
        task=Task.TAGS,
        tokens=[tokens[position].cells[column] for position in order],
        annotations={
            name: Annotation(tags=[tags.get(position) for position in order])
            for name, tags in labels.items()
            if any(tags.values())
        },
        domain=_cell(rows[0], layout, "domain"),
        id=id,
        origin=origin,
    )
