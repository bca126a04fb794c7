"""Read any table: tidy it, make its plan, and reshape it into documents."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.guessing.names import hinted, hints
from allennlp_multisource.corpus.guessing.roles import plan_for
from allennlp_multisource.corpus.guessing.scales import without_totals
from allennlp_multisource.corpus.guessing.shapes import Shape, are_vectors, shape_of
from allennlp_multisource.corpus.guessing.thresholds import SAMPLE_CELLS, most
from allennlp_multisource.corpus.tables.checked_rows import only_checked
from allennlp_multisource.corpus.tables.class_columns import class_labels
from allennlp_multisource.corpus.tables.opening import table_of
from allennlp_multisource.corpus.tables.records import documents_of_rows
from allennlp_multisource.corpus.tables.reshaping import Reshaped
from allennlp_multisource.corpus.tables.table import Object, Table, columns_of, objects_of, values_in
from allennlp_multisource.corpus.tables.tokens import join_levels, sentences_of
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.task import Task


def read_table(opened: OpenFile) -> Iterable[Document]:
    """Return the documents of a file that is a table of no particular tool.

    First the rows that hold no data are dropped, and answers that a cell lists get a row each.
    """
    table = without_totals(only_checked(table_of(opened), opened), opened)
    declared = bool(opened.options.columns) and table.format in ("csv", "xlsx")
    return documents_of(_with_a_row_an_answer(table), opened, declared)


def documents_of(table: Table, opened: OpenFile, declared: bool) -> Iterable[Document]:
    """Plan a table's columns, and return its documents.

    `declared` says that the user or the file named the columns, so that those without a role are annotators.
    A table of classes may leave its `Labels` in `opened.labels` instead, and then gives no documents.
    """
    if not len(table):
        return []
    plan = plan_for(table, opened, declared)
    if plan.columns("token"):
        documents = sentences_of(table, plan, opened)
    else:
        rows = Reshaped(table, plan, opened)
        opened.labels = class_labels(rows) if opened.takes_columns else None
        documents = [] if opened.labels else documents_of_rows(rows)
    for document in documents:
        if document.task is Task.TAGS and "level" in plan.values():
            with opened.findings.one_record():
                join_levels(document)
    return documents


def _with_a_row_an_answer(table: Table) -> Table:
    """Return the table with a row for each judgement, if a cell lists an item's answers and who gave them.

    They may be a list of objects, an object of lists, or lists in two columns, as `"kim,lee"` beside `"1,0"`.
    Any other table is returned as it is.
    """
    for name, cells in table.columns.items():
        values = list(islice(filter(None, cells), SAMPLE_CELLS))
        if _lists_answers(name, values):
            return _unnested(table, [name], cells)
        parts = list(map(_parts, values))
        if "annotator" in hints(name) and most(each[1:] for each in parts) and not are_vectors(parts):
            columns = {other: list(map(_parts, each)) for other, each in table.columns.items()}
            sizes = list(map(len, columns[name]))
            beside = {other: lists for other, lists in columns.items() if list(map(len, lists)) == sizes}
            if len(beside) > 1 and "tokens" not in beside:
                return _unnested(table, list(beside), objects_of(beside))
    return table


def _lists_answers(name: str, values: list[Any]) -> bool:
    """Whether the cells of the column `name` list objects that are each one annotator's answer."""
    keys = {key for value in values for answer in _answers_in(value) for key in answer}
    if not keys or shape_of(values) in (Shape.SPANS, Shape.QUOTES):
        return False
    if isinstance(values[0], dict):  # but `{"rater_1": [...], "rater_2": [...]}` has labels by annotator
        return name != "annotations" and len(keys) > 1 and hinted(keys, "annotator")
    return hinted([name, *keys], "person") or bool(re.search("annotations|ratings|judge?ments", name))


def _answers_in(cell: Any) -> list[Object]:
    """Return the objects that a cell lists, as `[{"a": 1}, {"a": 2}]` and `{"a": [1, 2]}` both do."""
    if not isinstance(cell, dict):
        return [each for each in values_in(cell) if isinstance(each, dict)]
    with suppress(ValueError):
        return objects_of(cell) if set(map(type, cell.values())) == {list} else []
    return []


def _parts(cell: Any) -> list[Any]:
    """Return the values in a cell that is a list, or a string with commas."""
    return cell.split(",") if isinstance(cell, str) else values_in(cell)


def _unnested(table: Table, columns: list[str], cells: list[Any]) -> Table:
    """Return a table with a row for each answer in `cells`. The answers' keys take the place of `columns`.

    An item without an id gets its row's number, and an annotator without a name gets their answer's.
    """
    numbered = [
        (row, number, answer)
        for row, cell in enumerate(cells)
        for number, answer in enumerate(_answers_in(cell) or [{}], 1)
    ]
    rows, numbers, answers = map(list, zip(*numbered, strict=True))
    spread, given = table.take(rows), columns_of(answers)
    kept = {name: each for name, each in spread.columns.items() if name not in columns}
    spread.columns = kept | ({} if hinted(kept, "id") else {"id": [row + 1 for row in rows]})
    if not hinted(given, "person"):
        spread.columns["annotator"] = numbers
    for key, each in given.items():  # an answer's own `id` or `text` is not its item's
        is_taken = key in [*kept, "id"] and "label" not in hints(key)
        spread.columns[f"{columns[0]}.{key}" if is_taken else key] = each
    return spread
