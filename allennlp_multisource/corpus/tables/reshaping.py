"""Reshape a table of texts, by its plan, to the one form that all have: an item, a source and a value.

| The table has                       | The source is                                        |
|-------------------------------------|------------------------------------------------------|
| a column for each annotator         | the column's name                                    |
| a row for each judgement            | in another column, or in one for each label's column |
| an object of labels in each row     | the key                                              |
| a row for each annotator            | in a column, once the table is turned on its side    |
| a column or a row for each class    | as above, and the cells of one answer are joined     |
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain, cycle, islice, pairwise, repeat, zip_longest
from typing import Any, Optional

from more_itertools import map_reduce

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.json_values import whole_number
from allennlp_multisource.corpus.guessing.asking import Unclear, the_question
from allennlp_multisource.corpus.guessing.evidence import YES_OR_NO, plain_number, split_tags
from allennlp_multisource.corpus.guessing.names import ESCAPE, UNKNOWN
from allennlp_multisource.corpus.guessing.plan import Plan
from allennlp_multisource.corpus.guessing.scales import no_answers
from allennlp_multisource.corpus.guessing.shapes import Shape, are_vectors, shape_of
from allennlp_multisource.corpus.guessing.thresholds import MOST_VOTES, RARE, SAMPLE_CELLS
from allennlp_multisource.corpus.merging.repeats import report_repeat
from allennlp_multisource.corpus.tables.annotators import annotators_of, rejected_rows
from allennlp_multisource.corpus.tables.items import FIELDS, TEXTS, as_ids, field_columns, prefixed
from allennlp_multisource.corpus.tables.table import (
    Columns,
    Table,
    columns_of,
    encoded,
    map_distinct,
    name_of,
    objects_of,
    values_in,
)
from allennlp_multisource.documents.findings import Unusable, shown
from allennlp_multisource.documents.model import TEXT_SEPARATOR, Annotation, Span
from allennlp_multisource.documents.scopes import Scope


class Reshaped:
    """A table of texts, as the item that each row is about and the answers that it gives.

    Attributes:
        texts, tokens, ids: Each row's, or `None`.
        cells: The columns of labels, end to end, so row `r` of `n` has `cells[r::n]`. `None` is no answer.
        sources: The source of each of `cells`, or `None` for labels that name none.
        shapes: The shapes of the columns of labels.
        is_long: Whether an item may have several rows.
        has_classes: Whether each answer is the name of one class.
    """

    def __init__(self, table: Table, plan: Plan, opened: OpenFile) -> None:
        if plan.columns("item"):
            table, plan = _on_its_side(table, plan)
        self.table, self.plan, self.opened = table, plan, opened
        self._text_columns = opened.named_by("text_field", plan.columns("text")) or plan.columns("text")
        self.texts = table.joined(self._text_columns, TEXT_SEPARATOR)
        self.tokens = table.joined(plan.columns("tokens"), " ")
        self.ids = as_ids(table.joined(plan.columns("id"), "-"))
        if not (plan.columns("text", "tokens") or "features" in plan):
            self.texts = self.ids if plan.columns("id") else list(range(1, len(table) + 1))
        elif plan.columns("text") and not plan.columns("tokens"):
            opened.findings.count("Rows with an empty text, kept", self.texts.count(None))
        self.is_long = len(plan.columns("annotator")) == 1 or bool(plan.columns("question"))
        self.cells: list[Any] = []
        self.sources: list[Optional[str]] = []
        self.shapes: set[Optional[Shape]] = set()
        self._add_rows()
        self._add_columns()
        self._add_objects()
        self._leave_out()
        self._split_tags()
        kinds = set(map(type, self.cells)) - {type(None)}
        self.has_classes = bool(kinds) and kinds.isdisjoint((list, dict, Annotation))
        if self.has_classes:
            self._name_classes()
        may_repeat = plan.columns("start") or (self.has_classes and plan.columns("annotator", "id"))
        if may_repeat and len(self.cells) == len(table):
            self._join_repeats()

    @cached_property
    def items(self) -> list[int]:
        """The number of each row's item, counted from 0 in order of first appearance.

        Rows are about one item if they have the same id and text. For classes, the text's spacing is ignored.
        """
        texts = list(map(str, self.tokens if self.plan.columns("tokens") else self.texts))
        labels = map(self.table.columns.__getitem__, self.plan.columns("label"))
        if not self.plan.columns("start") and set(map(shape_of, labels)) <= {Shape.SCALAR}:
            texts = map_distinct(texts, lambda text: " ".join(text.split()))
        return encoded(zip(self.ids, texts, strict=True))[1].tolist()

    @cached_property
    def about(self) -> Table:
        """A table of each row's `text`, `id` and `domain`, and of its item's several texts and fields."""
        table, names = self.table, self._text_columns
        # Unless the user named them, columns of texts that take turns are JSON's names for one text.
        are_several = names[1:] and (
            self.opened.options.text_field or sum(map(len, map(table.filled, names))) > len(table)
        )
        texts = {name: map_distinct(table.columns[name], _as_text) for name in names if are_several}
        columns = {
            "text": list(map(_as_text, self.texts)),
            "id": self.ids,
            "domain": as_ids(table.joined(self.plan.columns("domain"), " ")),
            **prefixed(TEXTS, texts),
            **prefixed(FIELDS, field_columns(table, self.plan, self.items if self.is_long else None)),
        }
        return replace(table, columns=columns)

    def _add(self, sources: Iterable[Optional[str]], cells: list[Any]) -> None:
        """Append one column of labels, with the source of each of its cells."""
        self.sources += islice(sources, len(cells))
        self.cells += cells
        self.shapes.add(shape_of(cells))

    def _add_rows(self) -> None:
        """Add the columns of labels whose source is named in another column, or that have no source."""
        table, plan = self.table, self.plan
        labels = [table.columns[name] for name in plan.columns("label")]
        if plan.columns("start"):
            labels = [list(map(self._span, range(len(table)), cells)) for cells in labels]
        if plan.columns("class"):
            labels = [self._ticked(self._columns_with("class", 0))]
        people = [annotators_of(table, name, self.items, self.opened) for name in plan.columns("annotator")]
        for sources, cells in zip(cycle(people or [repeat(None)]), labels):
            self._add(sources, cells)

    def _add_columns(self) -> None:
        """Add the columns that are each one source's. Counts of votes become answers by numbered sources."""
        columns = self._columns_with("source", 1) | self._columns_with("level", 1)
        if counts := self._columns_with("count", 0):
            columns = _by_place([self._votes(row, counts) for row in range(len(self.table))], 1)
        for name, cells in columns.items():
            self._add(repeat(name.removeprefix(ESCAPE)), cells)

    def _add_objects(self) -> None:
        """Add the labels whose source is their key, as in `{"kim": "good"}`.

        The first pair of each row makes one column, the second another, and so on. A crowd of thousands thus
        takes only as many columns as an item has answers.
        """
        for name in self.plan.columns("answers"):
            rows = []
            for row, cell in enumerate(self.table.columns[name]):
                rows.append(cell.items() if isinstance(cell, dict) else ())
                if cell and not isinstance(cell, dict):
                    message = f'`{name}` is {shown(cell)}. Give labels by annotator: {{"kim": "good"}}.'
                    self.opened.findings.bad_record("wrong JSON value", self.table.place(row), message)
            for pairs in zip_longest(*rows, fillvalue=("", None)):
                self._add((source.strip() for source, _ in pairs), [cell for _, cell in pairs])

    def _columns_with(self, role: str, first: int) -> Columns:
        """Return the columns that have a role, by name.

        If there is only one and its cells are vectors, it is split into a column for each key or place. The
        places are numbered from `first`.
        """
        columns = {name: self.table.columns[name] for name in self.plan.columns(role)}
        if len(columns) == 1 and not self.plan.columns("tokens"):
            [cells] = columns.values()
            if shape_of(cells) in (Shape.LIST, Shape.OBJECT) and (
                self.opened.options.columns_are or are_vectors(cells)
            ):
                return _by_place(cells, first)
        return columns

    def _span(self, row: int, label: Any) -> list[Span]:
        """Return the span that a row gives. A row without a label has none: its annotator found nothing."""
        where = self.table.place(row)
        start, end = (self.table.columns[self.plan.columns(role)[0]][row] for role in ("start", "end"))
        with self.opened.findings.one_record():
            if name_of(label) or (label == UNKNOWN and name_of(start)):
                edges = whole_number(start, "`start`", where), whole_number(end, "`end`", where)
                return [Span(*edges, name_of(label) or UNKNOWN, where)]
        return []

    def _votes(self, row: int, counts: Columns) -> list[str]:
        """Return one row's votes as a list of classes, from a column of counts for each class."""
        where = self.table.place(row)
        votes = Counter(
            {label: whole_number(cells[row] or 0, "a count", where) for label, cells in counts.items()}
        )
        if votes.total() > MOST_VOTES:
            message = f"{votes.total():,} is no count of votes. Choose columns with --label-field."
            raise Unusable("unclear columns", where, message)
        return list(votes.elements())

    def _ticked(self, columns: Columns) -> list[Optional[Annotation]]:
        """Return each row's classes, from a column of yes and no for each class.

        Where the table has only ticks, an empty cell is a no. Where it also says no, an empty cell is no
        opinion, so the answer's scope leaves that class out.
        """
        rows = [
            {label: YES_OR_NO.get(name.lower()) for label, cell in row.items() if (name := name_of(cell))}
            for row in objects_of(columns)
        ]
        are_ticks = all(all(row.values()) for row in rows)
        answers: list[Optional[Annotation]] = []
        for number, row in enumerate(rows):
            if odd := [label for label, is_chosen in row.items() if is_chosen is None]:
                message = f"{odd[0]} is not 1 or 0 here. Choose columns with --label-field."
                self.opened.findings.bad_record("unclear columns", self.table.place(number), message)
            scope = Scope() if are_ticks or len(row) == len(columns) else Scope(frozenset(row))
            answer = Annotation(classes=frozenset(filter(row.get, row)), scope=scope)
            answers.append(answer if row or are_ticks else None)
        return answers

    def _leave_out(self) -> None:
        """Empty the answers that were rejected, or that are to another question. Their items stay."""
        rows = rejected_rows(self.table, self.plan, self.opened)
        for questions in map(self.table.names, self.plan.columns("question")):
            chosen = the_question(dict.fromkeys(filter(None, questions)), self.opened)
            rows.update(row for row, question in enumerate(questions) if question != chosen)
        for row in rows:
            for index in range(row, len(self.cells), len(self.table)):
                self.cells[index] = None

    def _split_tags(self) -> None:
        """Turn the cells into lists if each holds a whole sentence's tags, as `B-PER O` does."""
        sample = islice(filter(None, self.cells), SAMPLE_CELLS)
        words = [split_tags(cell) for cell in sample if isinstance(cell, str)]
        if any(each[1:] for each in words) and shape_of(words) is Shape.ENTITY_TAGS:
            self.cells = [
                name_of(cell) and split_tags(cell) if isinstance(cell, str) else cell for cell in self.cells
            ]
            self.shapes.add(Shape.ENTITY_TAGS)

    def _name_classes(self) -> None:
        """Turn each cell into the name of its class, or into `None` if it means no answer, as `NA` may.

        `no_answers` decides which names mean that, from how each source uses them. In native records every
        name is a class.
        """
        if self.plan.columns("tokens"):  # a document to classify may be given as a list of its words
            pairs = zip(self.texts, self.tokens, strict=True)
            self.texts = [text or " ".join(map(str, values_in(words))) for text, words in pairs]
            self.tokens = [None] * len(self.table)
        # Labels in an object by annotator are native records, whether they come from a file or from Python.
        is_json = self.table.format == "jsonl" or self.plan.columns("answers")
        is_native = is_json and not self.plan.columns("source", "annotator") and -1 not in self.cells
        self.cells = map_distinct(
            self.cells, _as_in_json if is_json else lambda cell: plain_number(name_of(cell))
        )
        by_source: dict[Optional[str], Counter[str]] = defaultdict(Counter)
        for (source, cell), uses in Counter(zip(self.sources, self.cells, strict=True)).items():
            if cell and (source or len(self.cells) == len(self.table)):
                by_source[source][cell] += uses
        if not is_native and (blank := no_answers(by_source, self.opened)):
            self.cells = map_distinct(self.cells, lambda cell: None if cell in blank else cell)

    def _join_repeats(self) -> None:
        """Leave one answer for each item and source, where a source has several rows about an item.

        Rows of spans are joined. For classes, `repeats` says whether the rows are further classes,
        corrections or other people's answers. Without it they are corrections if few differ, and else the
        user is asked.
        """
        sources, cells, place = self.sources, self.cells, self.table.place
        meaning = "classes" if self.plan.columns("start") else self.opened.options.repeats
        keys = list(zip(self.items, sources, strict=True))
        if not meaning and len(set(keys)) == len(keys):
            return
        groups = map_reduce((row for row, cell in enumerate(cells) if cell is not None), keys.__getitem__)
        differing = [rows for rows in groups.values() if any(cells[row] != cells[rows[0]] for row in rows)]
        if not meaning and len(differing) > max(1, RARE * len(groups)):
            message = (
                f"{len(differing):,} answers have several rows with different labels. Is each row another "
                "class, a correction, or another person's? Say which with `repeats` (--repeats classes, "
                "--repeats corrections or --repeats annotators), or name who answered with --annotator-field."
            )
            likeliest = "classes" if self.is_long else "annotators"
            raise Unclear("corrections or classes", place(differing[0][1]), message, repeats=likeliest)
        for rows in groups.values():
            if meaning == "annotators":
                for number, row in enumerate(rows, 1):
                    sources[row] = str(number)
                continue
            if meaning == "classes":
                cells[rows[-1]] = list(chain.from_iterable(values_in(cells[row]) for row in rows))
            for earlier, later in pairwise(rows):
                if meaning != "classes":
                    is_same = cells[earlier] == cells[later]
                    report_repeat(is_same, sources[later], place(earlier), place(later), self.opened.findings)
                cells[earlier] = None
        self.is_long = True
        self.has_classes &= meaning != "classes"


def _as_text(cell: Any) -> str:
    return "" if cell is None else str(cell)


def _as_in_json(cell: Any) -> Optional[str]:
    """Return a cell as the name of a class, with a truth value spelled as JSON spells it."""
    return name_of(str(cell).lower() if isinstance(cell, bool) else cell)


def _by_place(cells: list[Any], first: int) -> Columns:
    """Return a column for each key of some objects, or for each place in some lists, named by its number."""
    objects: list[Any] = [
        cell if isinstance(cell, dict) else dict(enumerate(values_in(cell), first)) for cell in cells
    ]
    return {str(key): column for key, column in columns_of(objects).items()}


def _on_its_side(table: Table, plan: Plan) -> tuple[Table, Plan]:
    """Return a table with a row for each annotator as one with a row for each judgement."""
    items, who = plan.columns("item"), plan.columns("annotator")
    names = table.columns[who[0]] if who else list(range(1, len(table) + 1))
    columns = {
        "text": [item for item in items for _ in names],
        "annotator": names * len(items),
        "label": [cell for item in items for cell in table.columns[item]],
    }
    turned = replace(table, columns=columns, lines=[*table.lines] * len(items))
    return turned, Plan({role: role for role in columns})
