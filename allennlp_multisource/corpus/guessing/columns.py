"""The evidence on one column of a table, and on how several columns go together.

A column's *traits* are all that is known of it alone: the hints in its name (see `names.py`), its `Shape`,
and what its cells show (see `Column`). The other modules choose columns by their traits.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain, islice
from random import Random
from typing import Any, Optional

from allennlp_multisource.corpus.guessing import thresholds as limit
from allennlp_multisource.corpus.guessing.evidence import (
    YES_OR_NO,
    Agreement,
    have_common_labels,
    is_number,
    is_prose,
    plain_number,
    split_tags,
)
from allennlp_multisource.corpus.guessing.names import family, hints, role_of
from allennlp_multisource.corpus.guessing.shapes import Shape, shape_of
from allennlp_multisource.corpus.labels.spellings import entity_tag, folded
from allennlp_multisource.corpus.tables.table import map_distinct, name_of, values_in


def sample_of(values: Sequence[Any]) -> Sequence[Any]:
    """Return the values if there are few, or else a random sample of them that is the same every time."""
    return values if len(values) <= limit.SAMPLE_ITEMS else Random(0).sample(values, limit.SAMPLE_ITEMS)


def _as_compared(cell: Any) -> Optional[str]:
    """Return a cell as a label, without what typing varies: case, spacing, and `1.0` for `1`."""
    name = plain_number(name_of(cell))
    return name and " ".join(folded(name).split())


class Column(str):
    """The name of a column, together with the evidence on it. `study` fills in the attributes.

    Attributes:
        all_cells: Its cell in every row.
        sample: A sample of those that are filled.
        counts: How often that sample has each label, alone or in a list.
        rows: The rows on which it is compared with other columns.
        named_role: The role that its name gives outright, if it gives one.
        family: Its name without what tells `Coder A` from `Coder B`.
        shape: Whether its cells are single values, lists, objects or entities.
        traits: Its name's hints, its shape, the keys of `shown` in `study` that hold for it, and `index` if
            it was a level of a frame's index.
    """

    def study(self, cells: list[Any]) -> "Column":
        """Gather the evidence from the column's cells, and return the column."""
        name = str(self)  # as the key of a cache, the column itself would keep its cells in memory
        self.all_cells, self.named_role, self.family = cells, role_of(name), family(name)
        self.rows: Sequence[int] = range(min(len(cells), limit.SAMPLE_ITEMS))
        self.sample = values = sample_of([cell for cell in cells if cell is not None])
        self.shape = shape_of(values)
        is_scalar = self.shape is Shape.SCALAR
        labels = chain.from_iterable(map(values_in, values))
        plain = [each for each in islice(labels, limit.SAMPLE_TOKENS) if not isinstance(each, (list, dict))]
        self.counts = counts = Counter(filter(None, map_distinct(plain, _as_compared)))
        words = [split_tags(cell) for cell in values[: limit.SAMPLE_CELLS] if is_scalar and cell != "?"]
        are_tags = limit.most(all(map(entity_tag, each)) for each in words)
        has_one_tag = are_tags and limit.most(len(each) < 2 for each in words)
        shown = {
            "prose": is_prose(values),  # several words a cell
            "worded": is_prose([self]),  # the heading is a sentence, as a survey's question is
            "few": len(counts) <= max(limit.ENOUGH, counts.total() / 2),  # unlike titles or dates
            "flag": is_scalar and counts.keys() <= YES_OR_NO.keys(),
            "numbers": all(map(is_number, counts)),
            "lists": values and isinstance(values[0], list),
            "tag": has_one_tag,  # `B-PER`
            "entities": self.shape in (Shape.ENTITY_TAGS, Shape.SPANS) or are_tags > has_one_tag,
        }
        self.traits = {*hints(name), self.shape, *filter(shown.get, shown)}
        return self

    @cached_property
    def cells(self) -> list[Optional[str]]:
        """The cells in `rows`, in the form in which they are compared."""
        return map_distinct([self.all_cells[row] for row in self.rows], _as_compared)

    def shares_labels(self, other: "Column") -> bool:
        """Whether two columns draw on one set of labels, or on one range of numbers."""
        return have_common_labels(self.counts, other.counts)

    def agreement(self, *others: "Column") -> Agreement:
        """Return this column's best agreement with any of some others. One on very few rows ranks last."""
        found = [Agreement.of(rows_of(self, other)) for other in others[: limit.MOST_COMPARED]]
        return max(found, key=lambda each: (each.rows >= limit.FEW_ROWS, each.kappa))

    def varies(self, within: Sequence["Column"]) -> bool:
        """Whether this column differs between rows that are the same in all the columns `within`."""
        return distinct(self, *within) > distinct(*within)


def having(columns: Iterable[Column], *traits: object) -> list[Column]:
    """Return the columns that have any of these traits."""
    return [column for column in columns if column.traits.intersection(traits)]


def lacking(columns: Iterable[Column], *traits: object) -> list[Column]:
    """Return the columns that have none of these traits."""
    return [column for column in columns if column.traits.isdisjoint(traits)]


def without(columns: Iterable[Column], others: Collection[str]) -> list[Column]:
    """Return the columns that are not among `others`."""
    return [column for column in columns if column not in others]


def likeliest(columns: list[Column], *tests: Callable[[Column], object]) -> list[Column]:
    """Narrow some columns down by each test in turn. A test that none of them passes is passed over."""
    for test in tests:
        columns = list(filter(test, columns)) or columns
    return columns


def rows_of(*columns: Column) -> list[tuple[Any, ...]]:
    """Return the cells of some columns, as a tuple for each sampled row."""
    return list(zip(*(column.cells for column in columns), strict=True))


def distinct(*columns: Column) -> int:
    """Count the different combinations of cells that some columns have in the sampled rows."""
    return len(set(rows_of(*columns)))


def repeats(*columns: Column) -> bool:
    """Whether many rows have the same cells in these columns as another row has."""
    return distinct(*columns) <= limit.REPEATED * len(columns[0].rows)


def tell_rows_apart(*columns: Column) -> bool:
    """Whether nearly every row has a combination of cells in these columns that no other row has."""
    return distinct(*columns) >= limit.NEARLY_ALL * len(columns[0].rows)


def alternatives(columns: list[Column]) -> list[Column]:
    """Return the first column, and any others that are filled only where it is empty.

    Those are one field under several names, as when JSON records have either `tags` or `spans`.
    """
    return columns[:1] + [
        column
        for column in columns[1:]
        if all(None in pair for pair in zip(columns[0].all_cells, column.all_cells, strict=True))
    ]
