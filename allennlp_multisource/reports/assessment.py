"""What is measured on a corpus, whether its labels are rows of tags or sets of spans."""

from typing import NamedTuple, Optional

from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.reports.data import Agreement, Annotator, Disagreement, Phrase


class Assessment(NamedTuple):
    agreed: list[Optional[SpanSet]]
    """The consensus of each record, or `None` if nobody labelled it."""
    proposed: list[Optional[SpanSet]]
    """The labels to suggest to whoever labels a record again."""
    agreement: Agreement
    annotators: list[Annotator]
    disputed: int
    """The number of records on which the annotators differ."""
    disagreements: list[Disagreement]
    phrases: list[Phrase]
    chosen: list[tuple[int, Optional[float]]]
    """The indices of the records to label again, each with its doubt."""
