"""The `Corpus`, which is what reading an input gives."""

import html
from collections import Counter, UserList
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from allennlp_multisource.corpus.describing import describe
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.writers.frames import as_frame
from allennlp_multisource.corpus.writers.native import record_to_json
from allennlp_multisource.documents.export_names import ExportNames
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.names import matching
from allennlp_multisource.documents.record import Record, task_of
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import Problem
from allennlp_multisource.runtime.schemes import Scheme


class Records(UserList[Record]):
    """A list of records that is made from a table of `Labels` when it is first used.

    Until then no `Record` exists, which saves most of a large corpus's memory. From then on the list is what
    counts, so that a user's changes to it or to its records are kept.
    """

    def __init__(self, rows: Sequence[Record] = ()) -> None:
        self._rows = rows

    @cached_property
    def data(self) -> list[Record]:  # type: ignore[override]
        return list(self._rows)

    @property
    def rows(self) -> Sequence[Record]:
        """The list if it has been made, and else the table."""
        return vars(self).get("data", self._rows)

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(repr=False)
class Corpus:
    """Records with every source's labels, and what was learned while reading them."""

    records: Sequence[Record]
    """The sentences to tag or the documents to classify, in the input's order, as a list."""
    scheme: Scheme
    """The scheme of the records' tags, whichever the file used. Spans have BIO, and classes are plain."""
    format: str = "jsonl"
    notes: list[str] = field(default_factory=list)
    """How the input was understood: its own tag scheme, the reading of its columns, policies applied."""
    problems: list[Problem] = field(default_factory=list)
    export_names: dict[str, ExportNames] = field(default_factory=dict)
    """By format, the names that the input's annotation tool uses."""
    options: ReadOptions = field(default_factory=ReadOptions, repr=False, compare=False)
    """How it was read. A file of gold labels for it is read in the same way."""
    relations: int = 0
    """How many relations between spans the input holds."""
    judges: frozenset[str] = frozenset()
    """The sources whose labels are judgements that were made from an earlier report."""
    frame: Any = field(default=None, compare=False)
    """The pandas frame that it was read from, if it was."""

    def __post_init__(self) -> None:
        if isinstance(self.records, Labels):
            self.records = Records(self.records)

    @property
    def rows(self) -> Sequence[Record]:
        """The records, to be read and not changed. Going through them keeps none in memory."""
        return self.records.rows if isinstance(self.records, Records) else self.records

    @property
    def labels(self) -> Labels:
        """The labels as columns, which aggregators, reports and training work on.

        Once `records` has been used it may have been changed, so the table is then made anew from it. Keep
        the result if you need it twice.
        """
        if isinstance(self.rows, Labels):
            return self.rows
        labels = Labels.of(self.rows, self.scheme)
        return replace(labels, trusted=frozenset(matching(self.options.trusted or (), labels.sources)))

    @property
    def task(self) -> Task:
        """What the labels are: tags, spans that may overlap, one class or several."""
        return task_of(self.rows)

    @property
    def sources(self) -> list[str]:
        """The annotators, in order of first appearance."""
        if isinstance(self.rows, Labels):
            return list(self.rows.sources)
        return list(dict.fromkeys(source for record in self.rows for source in record.sources))

    def warning_counts(self) -> Counter[str]:
        """Count the warnings of each kind."""
        return Counter(problem.kind for problem in self.problems if problem.severity == "warning")

    def to_dicts(self) -> list[dict[str, Any]]:
        """Return the records as native JSON Lines holds them. `api.read` and pandas take the result."""
        rows = map(record_to_json, self.rows)
        return [
            row | {"offsets": list(map(list, row["offsets"]))} if "offsets" in row else row for row in rows
        ]

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each item, in the input's order and with its other columns.

        The labels are in `label`, `labels` or `spans`, with their `confidence` if they have one, and each
        source has a column. Classes that are numbers come back as numbers. A corpus that was read from a
        frame has that frame's index and types. A column of the input that has one of our names, and other
        values, gets `_input` after its name.
        """
        return as_frame(self.labels, self.frame, self.options.plan)

    def __repr__(self) -> str:
        unit = "document" if self.task.classifies else "sentence"
        counts = {unit: len(self.records), "source": len(self.sources)}
        parts = [f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count]
        if labels := sorted(filter(None, self.labels.count_types())):
            parts.append(f"labels {listed([label[:20] for label in labels], 6)}")
        return f"<{type(self).__name__}: {', '.join(parts)}>"

    def _details(self) -> list[str]:
        return describe(self)

    def _repr_html_(self) -> str:
        return "<pre>{}</pre>".format(html.escape("\n".join(self._details())))
