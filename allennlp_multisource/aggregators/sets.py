"""Methods that decide each span or class on its own, and so serve overlapping spans and several classes."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar, NamedTuple

from allennlp_multisource.aggregators.ballots import Ballot
from allennlp_multisource.documents.record import Record
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

MANY_LABELS = 60
"""Above this many types or classes, nothing is computed or written for those that a record does not have."""


class Verdict(NamedTuple):
    """What a method decided for one record. A class is `TokenSpan(0, 1, name)`."""

    kept: Collection[TokenSpan]
    chances: Mapping[TokenSpan, float]
    """Of every span or class that was considered, kept or not. Any other has the chance 0."""


class SetAggregator(ABC):
    """Records with several sources' labels in; a `Verdict` for each out.

    `running.aggregate` afterwards makes sure that trusted and unanimous labels hold, whatever the method.

    # Parameters

    trusted : sources whose labels are the truth
    """

    calibrated: ClassVar[bool] = True
    """Whether the chances are good enough to be written as the spans' confidences."""

    def __init__(self, trusted: Sequence[str] = ()) -> None:
        self.trusted = list(trusted)
        self.only_given = False
        """Set before `decide` if spans that no source gave will be dropped."""
        self.summary = ""
        """After `decide`, a line for the user on what was done and why, if the method has a choice."""

    @abstractmethod
    def decide(self, records: Sequence[Record], scheme: Scheme) -> list[Verdict]:
        """A verdict for each record. Every record has at least one source."""


class SpanVote(SetAggregator):
    """Keeps each span or class that at least half of its voters gave.

    A span's voters are the sources that could have given it. A tie keeps it, as in the token vote.

    >>> from allennlp_multisource.documents.span_sets import SpanSet
    >>> answers = {"kim": ["price", "delivery"], "lee": ["price"], "max": []}
    >>> record = Record(span_annotations={name: SpanSet.of_classes(each) for name, each in answers.items()})
    >>> [span.label for span in SpanVote().decide([record], Scheme.PLAIN)[0].kept]
    ['price']
    """

    calibrated = False

    def keeps(self, share: float) -> bool:
        """Whether a span with this share of the votes is in the consensus."""
        return share >= 0.5

    def decide(self, records: Sequence[Record], scheme: Scheme) -> list[Verdict]:
        verdicts = []
        for record in records:
            ballot = Ballot(record, scheme, declared_only=True)
            shares = {span: ballot.share(span) for span in ballot.candidates}
            verdicts.append(Verdict([span for span, share in shares.items() if self.keeps(share)], shares))
        return verdicts


class Majority(SpanVote):
    """Keeps each span or class that more than half of its voters gave, with the same edges and label."""

    def keeps(self, share: float) -> bool:
        return share > 0.5


class SpanUnion(SpanVote):
    """Keeps each span or class that any source gave. In a row of tags, the better supported of two wins."""

    def keeps(self, share: float) -> bool:
        return share > 0
