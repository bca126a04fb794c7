"""The table that every spreadsheet, JSON file, data frame and CoNLL file becomes before it is interpreted."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, count, islice
from typing import Any, Optional

import numpy as np

from allennlp_multisource.corpus.guessing.names import UNKNOWN
from allennlp_multisource.corpus.labels.spellings import without_point_zero

Object = dict[str, Any]
Columns = dict[str, list[Any]]
Row = tuple[int, Sequence[Any]]
"""A line's number, and its cells. An empty line has none."""
_ROWS_AT_ONCE = 10_000


@dataclass(eq=False)
class Table:
    """Named columns of equal length, whose cells keep their types. An empty cell is `None`."""

    path: str
    format: str
    """What the table came from: `csv`, `jsonl`, `conll`, `xlsx`, `parquet` or `memory`."""
    columns: dict[str, list[Any]]
    lines: Sequence[Any]
    """Each row's line in the file, for messages."""
    breaks: Collection[int] = ()
    """The rows that follow an empty line. Where each row is a token, they begin a sentence."""
    index: Collection[str] = ()
    """The columns that were a data frame's index. They say what a row is about, and hold no labels."""

    @classmethod
    def of_rows(cls, path: str, format: str, headings: Sequence[str], rows: Iterable[Row]) -> "Table":
        """Return the table of rows that each have a cell for every heading.

        Equal cells share one object, so a large table of labels takes little more than a pointer a cell.
        """
        columns: list[list[Any]] = [[] for _ in headings]
        lines = array("q")
        breaks = set()

        def filled_rows() -> Iterator[Sequence[Any]]:
            for line, cells in rows:
                if cells:
                    lines.append(line)
                    yield cells
                else:
                    breaks.add(len(lines))

        remaining = filled_rows()
        while chunk := list(islice(remaining, _ROWS_AT_ONCE)):
            for column, cells in zip(columns, zip(*chunk, strict=True), strict=True):
                shared: dict[Any, Any] = {"": None}
                column.extend(map(shared.setdefault, cells, cells))
        return cls(path, format, dict(zip(_distinct(headings), columns, strict=True)), lines, breaks)

    @classmethod
    def of_objects(cls, path: str, format: str, objects: list[Object], lines: Sequence[Any] = ()) -> "Table":
        """Return the table with a row for each object, and a column for each key that any of them has."""
        table = cls(path, format, columns_of(objects), lines or range(1, len(objects) + 1))
        vars(table)["objects"] = objects  # with their own order of keys, and without those that they lack
        return table

    @cached_property
    def objects(self) -> list[Object]:
        """Each row as an object."""
        return objects_of(self.columns)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.path}:{self.lines[row]}"

    def filled(self, column: str) -> list[Any]:
        """The cells of a column that are not empty. A column that is not there has none."""
        return [cell for cell in self.columns.get(column, ()) if cell is not None]

    def names(self, column: str) -> list[Optional[str]]:
        """Each cell of a column as the name of a class, a tag or a person."""
        return names_of(self.columns[column])

    def joined(self, columns: Sequence[str], separator: str) -> list[Any]:
        """Each row's cells in some columns as one cell. A lone cell keeps its type."""
        if len(columns) < 2:
            return self.columns[columns[0]] if columns else [None] * len(self)
        rows = zip(*map(self.columns.__getitem__, columns), strict=True)
        filled = ([cell for cell in row if cell is not None] for row in rows)
        return [separator.join(map(str, cells)) if cells[1:] else next(iter(cells), None) for cells in filled]

    def put(self, column: str, cells: list[Any]) -> None:
        """Add or replace a column."""
        self.columns[column] = cells
        vars(self).pop("objects", None)

    def take(self, rows: Sequence[int]) -> "Table":
        """Return the table of some rows."""
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows], breaks=())


def columns_of(objects: Sequence[Object]) -> Columns:
    """Return a column for each key that any of some objects has, with `None` where one lacks it."""
    keys = dict.fromkeys(key for each in objects for key in each)
    return {key: [each.get(key) for each in objects] for key in keys}


def objects_of(columns: Mapping[str, Sequence[Any]]) -> list[Object]:
    """Return an object for each row of some columns. Raises `ValueError` if their lengths differ."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def name_of(cell: Any) -> Optional[str]:
    """Return a cell as a label, or `None` if it gives none.

    >>> [name_of(cell) for cell in (" good ", 1.0, "1.0", "?", float("nan"))]
    ['good', '1', '1', None, None]
    """
    name = "" if cell is None or cell != cell else without_point_zero(str(cell).strip())
    return None if name in ("", UNKNOWN) else name


def changed(cells: Sequence[Any], change: Callable[[Any], Any]) -> list[Any]:
    """Apply a function to some cells, working each distinct one out once."""
    try:
        return list(map({cell: change(cell) for cell in set(cells)}.get, cells))
    except TypeError:  # lists and objects cannot be looked up
        return list(map(change, cells))


def names_of(cells: Sequence[Any]) -> list[Optional[str]]:
    return changed(cells, name_of)


def encoded(cells: Iterable[Any]) -> tuple[list[Any], np.ndarray]:
    """Return the distinct cells in order of first appearance, and each cell's index there. `None` has -1.

    >>> encoded(["b", None, "a", "b"])
    (['b', 'a'], array([ 0, -1,  1,  0]))
    """
    numbers = defaultdict(count().__next__, {None: -1})
    codes = np.fromiter(map(numbers.__getitem__, cells), int)
    return list(numbers)[1:], codes


def as_list(cell: Any) -> list[Any]:
    """Return the values in a cell: a list's, or the one that it is, or none if it is empty."""
    return cell if isinstance(cell, list) else [] if cell is None else [cell]


def filled_down(cells: Iterable[Any]) -> Iterator[Any]:
    """Yield some cells with each empty one repeating the one before, as a merged cell is meant."""
    return accumulate(cells, lambda before, cell: cell or before)


def _distinct(headings: Sequence[str]) -> Iterator[str]:
    """Yield the headings, with a name for those that have none and a number after those that recur."""
    uses: Counter[str] = Counter()
    for number, heading in enumerate(headings, 1):
        name = f"column {number}" if heading in ("", "_") else heading
        while uses[name]:
            uses[name] += 1
            name = f"{name} {uses[name]}"
        uses[name] += 1
        yield name
