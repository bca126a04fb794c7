"""The apostrophe that keeps a spreadsheet from running a cell as a formula."""

import re

_NEEDS_GUARD = re.compile(r"(?![-+]([0-9]*\.)?[0-9]+([eE][-+]?[0-9]+)?\Z)'*(\s*[-=+@＝＋－＠]|[\t\r\n])")


def guarded(cell: str) -> str:
    """Return a cell for CSV, with an apostrophe before it if a spreadsheet would run it as a formula.

    A cell that only looks guarded is guarded too, so that `unguarded` loses nothing. A plain number cannot be
    a formula, and stays a number for any program that reads the file.

    >>> guarded("=1+1"), guarded("'-"), guarded("'s"), guarded("-1"), guarded("-1+A1")
    ("'=1+1", "''-", "'s", '-1', "'-1+A1")
    """
    if cell[:1].isalnum():  # nearly every cell, and far quicker to test
        return cell
    return f"'{cell}" if _NEEDS_GUARD.match(cell) else cell


def unguarded(cell: str) -> str:
    """The inverse of `guarded`."""
    return cell[1:] if cell[:1] == "'" and _NEEDS_GUARD.match(cell) else cell
