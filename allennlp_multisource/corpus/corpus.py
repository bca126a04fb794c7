"""What reading an input gives."""

from collections import Counter
from dataclasses import dataclass, field

from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.export_names import ExportNames
from allennlp_multisource.documents.record import Record, task_of
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import Problem
from allennlp_multisource.runtime.schemes import Scheme


@dataclass
class Corpus:
    """Records, and what was learned while reading them."""

    records: list[Record]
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
    """How many relations between spans the input holds. They are not read."""

    @property
    def task(self) -> Task:
        return task_of(self.records)

    @property
    def sources(self) -> list[str]:
        """The annotators, in order of first appearance."""
        return list(dict.fromkeys(name for record in self.records for name in record.sources))

    def warning_counts(self) -> Counter[str]:
        return Counter(problem.kind for problem in self.problems if problem.severity == "warning")
