"""What is learned and what goes wrong during one reading."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Optional, Protocol, TypeVar

from allennlp_multisource.documents.export_names import ExportNames
from allennlp_multisource.errors import InputError, Problem

SKIPPED = "bad record skipped"


class _HasOrigin(Protocol):
    origin: str


Placed = TypeVar("Placed", bound=_HasOrigin)


class Unusable(InputError):
    """An error after which the line, record or file at hand is given up."""

    problem: Problem

    def __init__(self, kind: str, where: str, message: str) -> None:
        super().__init__(kind, where, message)
        self.problem = Problem("error", kind, where, message)

    def __str__(self) -> str:
        return str(self.problem)


class Findings:
    """Collects what reading has to tell the user.

    A *note* says how the input was understood. A *warning* is about one place that was read all the same, and
    an *error* about one that could not be.

    Args:
        strict: Raise the first error. Otherwise reading goes on, so that `check` can list them all.
        skip_bad_records: Leave out a record that has an error, with a warning.
    """

    def __init__(self, strict: bool, skip_bad_records: bool = False) -> None:
        self.strict, self.skip_bad_records = strict, skip_bad_records
        self.export_names: dict[str, ExportNames] = {}
        """By format: the names in the first export of each annotation tool."""
        self.relations = 0
        """How many relations between spans the files have."""
        self.unnamed_columns: set[str] = set()
        """The files whose annotators are known only by the numbers of their columns."""
        self.finished: set[str] = set()
        """The files, by path and by source, that say of each record that someone checked it."""
        self.fields: dict[str, dict[str, None]] = {}
        """For each option that names a field, the fields that it could have named."""
        self.plans: list[dict[str, str]] = []
        """For each kind of table that was read, the role of each of its columns."""
        self._skipped: set[str] = set()
        self._near_bad_line: dict[str, str] = {}
        """For the place of each line beside a skipped one, the place of that."""
        self._first_spoiled: dict[str, str] = {}
        """For each skipped line, the origin of the first sentence that was left out for it."""
        self.problems: list[Problem] = []
        self.token_lines: dict[str, Sequence[int]] = {}
        """For formats with a token a line: the lines of the record at each origin."""
        self._notes: dict[str, int] = {}

    @property
    def notes(self) -> list[str]:
        """The notes in the order in which they came, each with its count if it has one."""
        return [f"{text}: {count:,}" if count else text for text, count in self._notes.items()]

    @property
    def has_errors(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)

    def note(self, text: str) -> None:
        """Say how the input was understood. A note is given once, however many files share it."""
        self._notes.setdefault(text, 0)

    def count(self, text: str, number: int = 1) -> None:
        """Count something that is left out as a matter of course, such as a comment."""
        if number:
            self._notes[text] = self._notes.get(text, 0) + number

    def warn(self, kind: str, where: str, message: str) -> None:
        """Report a problem at `where`, a `file:line`, that reading can go on from. `kind` groups its like."""
        self.problems.append(Problem("warning", kind, where, message))

    def error(self, kind: str, where: str, message: str) -> None:
        """Report a problem that makes the input unusable. If `strict`, it is raised as `Unusable`."""
        if self.strict:
            raise Unusable(kind, where, message)
        self.problems.append(Problem("error", kind, where, message))

    def bad_record(self, kind: str, where: str, message: str, origin: Optional[str] = None) -> None:
        """Report an error in one record. With `skip_bad_records` it is a warning, and `kept` drops it.

        `origin` is the place at which the record begins, if that is not `where`.
        """
        if not self.skip_bad_records:
            self.error(kind, where, message)
        elif (origin or where) not in self._skipped:
            self._skipped.add(origin or where)
            self.warn(SKIPPED, where, message)

    def bad_line(self, kind: str, where: str, message: str, beside: Iterable[int]) -> None:
        """Report a line that cannot be read, as `bad_record` does.

        Where a line is a token, it may belong to the sentence on either side. So the sentences that have the
        lines `beside` are left out too.
        """
        self.bad_record(kind, where, message)
        if self.skip_bad_records:
            self._near_bad_line.update((f"{where.rpartition(':')[0]}:{line}", where) for line in beside)

    def kept(self, records: Iterable[Placed]) -> list[Placed]:
        """Return the records that were not skipped as bad."""
        if not (self._skipped or self._near_bad_line):
            return list(records)
        return [record for record in records if not self._is_bad(record.origin)]

    def _is_bad(self, origin: str) -> bool:
        """Whether the record at `origin` was skipped, or has a line beside one that could not be read."""
        file = origin.rpartition(":")[0]
        for line in self.token_lines.get(origin, ()):
            if lost := self._near_bad_line.get(f"{file}:{line}"):
                first = self._first_spoiled.setdefault(lost, origin)
                if first != origin:  # the first was counted with the line
                    self.bad_record(SKIPPED, origin, f"the bad line at {lost} may belong to this sentence.")
                return True
        return origin in self._skipped

    @contextmanager
    def one_record(self) -> Iterator[None]:
        """Treat an `Unusable` that is raised within as the error of one record, as `bad_record` does."""
        try:
            yield
        except Unusable as error:
            if self.skip_bad_records:
                self.warn(SKIPPED, error.problem.where, error.problem.message)
            else:
                self.error(error.problem.kind, error.problem.where, error.problem.message)

    @contextmanager
    def recovering(self) -> Iterator[None]:
        """Give up only the enclosed work if it raises `Unusable`, unless strict."""
        try:
            yield
        except Unusable as error:
            if self.strict:
                raise
            self.problems.append(error.problem)

    def place(self, origin: str, token: int) -> str:
        """Return the `file:line` of one token of the record at `origin`, or else `origin` itself."""
        lines = self.token_lines.get(origin, ())
        return f"{origin.rpartition(':')[0]}:{lines[token]}" if token < len(lines) else origin


def shown(value: object, width: int = 40) -> str:
    """Return a user's value in quotes, cut to `width` characters for a message."""
    text = repr(value)
    return text if len(text) <= width else f"{text[: width - 3]}..."


def listed(names: Sequence[str], most: int = 8) -> str:
    """Join some names with commas for a message. Beyond the first `most`, they are only counted."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
