"""A plan while it is being made."""

from collections.abc import Iterable
from typing import Any, Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.guessing.asking import Unclear
from allennlp_multisource.corpus.guessing.columns import Column, having, sample_of, without
from allennlp_multisource.corpus.guessing.shapes import Shape
from allennlp_multisource.corpus.guessing.thresholds import NEARLY_ALL, SAMPLE_ITEMS, share
from allennlp_multisource.corpus.tables.table import Table, values_in
from allennlp_multisource.documents.findings import shown

Questions = dict[str, list[Column]]
"""The columns of each question, by its name."""
WHICH = "Name the columns of one question with --label-field, or say what they are with --columns-are."


class Guess:
    """The columns of one table, and the roles that they have been given so far.

    `roles.py` passes it to one step after another. Each looks at the columns that are still `free`, and gives
    roles to those that it recognises, or raises the question that `unclear` makes.
    """

    def __init__(self, table: Table, opened: OpenFile) -> None:
        self.table, self.opened, self.options = table, opened, opened.options
        self.columns = {name: Column(name).study(cells) for name, cells in table.columns.items()}
        for name in self.columns.keys() & table.index:
            self.columns[name].traits.add("index")
        self.roles: dict[Column, str] = {}
        self.row_count = min(len(table), SAMPLE_ITEMS)
        """The number of rows on which columns are compared."""

    def give(self, role: str, columns: Iterable[Column]) -> None:
        """Give a role to some columns, in place of any that they have."""
        self.roles.update(dict.fromkeys(columns, role))

    def given(self, *roles: str) -> list[Column]:
        """Return the columns that have one of these roles, in the order in which they first got a role."""
        return [column for column, role in self.roles.items() if role in roles]

    @property
    def item_columns(self) -> list[Column]:
        """The columns that say which item a row is about."""
        return self.given("text", "tokens") + self.given("id")

    @property
    def free(self) -> list[Column]:
        """The columns that hold anything and have no role yet."""
        return [column for column in without(self.columns.values(), self.roles) if column.sample]

    @property
    def scalars(self) -> list[Column]:
        """The free columns whose cells are single values, and not lists or objects."""
        return having(self.free, Shape.SCALAR)

    def named_as(self, role: Optional[str]) -> list[Column]:
        """Return the free columns whose heading names this role outright. `None` is for no role."""
        return [column for column in self.free if column.named_role == role]

    def sample_items(self, item: Column) -> None:
        """From now on, compare columns on all the rows of a sample of items, which the column `item` names.

        The first rows would not do: in a table that is sorted by annotator, they show no item twice.
        """
        items = list(map(str, item.all_cells))
        chosen = set(sample_of(items))
        rows = [row for row, name in enumerate(items) if name in chosen]
        self.row_count = len(rows)
        for column in self.columns.values():
            column.rows = rows
            vars(column).pop("cells", None)

    def unclear(self, message: str, **options: Any) -> Unclear:
        """Return the error that asks the user, with a sample of each column.

        `options` are the reading options for the likeliest answer, from which a whole command is printed.
        """
        width = max(map(len, self.columns), default=0)
        samples = [
            f"{name:<{width}}  {shown(column.sample[0], 60) if column.sample else '(empty)'}"
            for name, column in self.columns.items()
        ]
        return Unclear("unclear columns", f"{self.table.path}:1", message, **options).having(columns=samples)

    def quotes_text(self, column: Column) -> bool:
        """Whether nearly all the strings in a column occur in the texts of their rows, as spans would."""
        found = (
            str(each) in str(text.all_cells[row])
            for text in self.given("text")[:1]
            for row in column.rows
            for each in values_in(column.all_cells[row])
        )
        return share(found) >= NEARLY_ALL
