"""What can be wrong with a user's input, and how it is said."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Optional

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Problem:
    """One finding. An error stops a command; a warning is something that was repaired or left out."""

    severity: Literal["error", "warning"]
    kind: str
    """A phrase shared by all problems of one sort, by which they are counted."""
    where: str
    """`file:line`, or the file alone."""
    message: str
    options: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """If the input could mean several things, the reading options that give the likeliest."""
    columns: Sequence[str] = field(default=(), compare=False)
    """If it is a table, a line for each of its columns, with a sample value."""
    questions: Sequence[str] = field(default=(), compare=False)
    """If it has several questions and none was chosen, their names."""
    call: str = field(default="data", compare=False)
    """The input and the options that it was read with, as the arguments of a call in Python."""

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"

    def advice(self, command: Optional[str]) -> list[str]:
        """Return the lines that follow the message: the table's columns, and any `command` that works."""
        lines = []
        if self.columns:
            lines += ["", "Its columns, with a value each:", *(f"  {line}" for line in self.columns)]
        if command:
            lines += ["", "This reads it in the likeliest way:", command]
        return lines


class InputError(ValueError):
    """Input that cannot be used. The message gives the place, the cause and a remedy."""

    with_flags: Optional[str] = None
    """The message for a command's user, if it has been reworded for a caller in Python."""
    problem: Optional[Problem] = None
    """The finding that it reports, if it was raised while reading."""


def printable(text: str) -> str:
    r"""`text` with every character that a terminal would obey spelled out, but for line breaks and TABs.

    >>> print(printable("kim\x1b[2J"))
    kim\x1b[2J
    """
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
