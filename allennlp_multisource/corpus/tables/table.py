"""The table that every spreadsheet, JSON file, data frame and CoNLL file becomes before it is interpreted."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, count
from typing import Any, Optional

import numpy as np
from more_itertools import chunked

from allennlp_multisource.corpus.guessing.names import UNKNOWN
from allennlp_multisource.corpus.labels.spellings import without_point_zero

Object = dict[str, Any]
Columns = dict[str, list[Any]]
Row = tuple[int, Sequence[Any]]
"""A line's number, and its cells. An empty line has none."""
_ROWS_AT_ONCE = 1_000


@dataclass(eq=False)
class Table:
    """Named columns of equal length, whose cells keep their types. An empty cell is `None`.

    Nothing here says what a column means. That is a `Plan`, which `corpus/guessing/` makes.
    """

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
        """Return the table of some rows, which are either empty or have a cell for every heading.

        Rows are turned into columns a chunk at a time, and equal cells of a chunk share one object. So a
        large table of labels takes little more memory than a pointer for each cell.
        """
        columns: list[list[Any]] = [[] for _ in headings]
        lines = array("q")
        breaks = set()
        for chunk in chunked(rows, _ROWS_AT_ONCE):
            filled = []
            for line, cells in chunk:
                if cells:
                    lines.append(line)
                    filled.append(cells)
                else:
                    breaks.add(len(lines))
            for column, cells in zip(columns, zip(*filled, strict=True), strict=bool(filled)):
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
        """Each row as a dict from the columns' names to its cells."""
        return objects_of(self.columns)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        """Return `file:line` of a row, for messages."""
        return f"{self.path}:{self.lines[row]}"

    def filled(self, column: str) -> list[Any]:
        """Return the cells of a column that are not empty. A column that the table lacks has none."""
        return [cell for cell in self.columns.get(column, ()) if cell is not None]

    def names(self, column: str) -> list[Optional[str]]:
        """Return a column of classes, tags or people's names as strings, with `None` for no value."""
        return names_of(self.columns[column])

    def joined(self, columns: Sequence[str], separator: str) -> list[Any]:
        """Return one cell for each row: its filled cells in some columns, joined as text.

        If only one is filled it keeps its type, and if none is, or `columns` is empty, the result is `None`.
        """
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
        """Return a table of the rows with these indices, in that order. It has no `breaks`."""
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
    """Return a cell as the string that names a class, a tag or a person, or `None` if it is empty or `?`.

    >>> [name_of(cell) for cell in (" good ", 1.0, "1.0", "?", float("nan"))]
    ['good', '1', '1', None, None]
    """
    name = "" if cell is None or cell != cell else without_point_zero(str(cell).strip())
    return None if name in ("", UNKNOWN) else name


def map_distinct(cells: Sequence[Any], change: Callable[[Any], Any]) -> list[Any]:
    """Return `list(map(change, cells))`, calling `change` only once for each distinct cell.

    A column of labels has few distinct cells, so this is far quicker.
    """
    try:
        return list(map({cell: change(cell) for cell in set(cells)}.get, cells))
    except TypeError:  # lists and objects cannot be looked up
        return list(map(change, cells))


def names_of(cells: Sequence[Any]) -> list[Optional[str]]:
    """Apply `name_of` to each cell."""
    return map_distinct(cells, name_of)


def encoded(cells: Iterable[Any]) -> tuple[list[Any], np.ndarray]:
    """Return the distinct cells in order of first appearance, and each cell's index there. `None` has -1.

    >>> encoded(["b", None, "a", "b"])
    (['b', 'a'], array([ 0, -1,  1,  0]))
    """
    numbers = defaultdict(count().__next__, {None: -1})
    codes = np.fromiter(map(numbers.__getitem__, cells), int)
    return list(numbers)[1:], codes


def values_in(cell: Any) -> list[Any]:
    """Return the values in a cell: a list's, or the one that it is, or none if it is empty."""
    return cell if isinstance(cell, list) else [] if cell is None else [cell]


def filled_down(cells: Iterable[Any]) -> Iterator[Any]:
    """Yield the cells with each empty one repeating the one before, which is what a merged cell means."""
    return accumulate(cells, lambda before, cell: cell or before)


def _distinct(headings: Sequence[str]) -> Iterator[str]:
    """Yield a unique name for each heading: `column 3` for an empty one, and `kim 2` for a second `kim`."""
    uses: Counter[str] = Counter()
    for number, heading in enumerate(headings, 1):
        name = f"column {number}" if heading in ("", "_") else heading
        while uses[name]:
            uses[name] += 1
            name = f"{name} {uses[name]}"
        uses[name] += 1
        yield name
