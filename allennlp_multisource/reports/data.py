"""A report as plain data. Its JSON form has these fields; `None` is "cannot be told from this input"."""

from dataclasses import dataclass, field
from math import ceil
from typing import TYPE_CHECKING, Any, Literal, Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.metrics.intervals import Estimate
from allennlp_multisource.metrics.spans import Score
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

if TYPE_CHECKING:
    from allennlp_multisource.aggregators.running import Aggregation
    from allennlp_multisource.reports.relations import RelationAgreement
    from allennlp_multisource.reports.truth import Truth

Subject = Literal["entities", "tags", "segmentation", "documents"]
Mistake = Literal["type", "boundary", "missed", "extra"]


@dataclass
class Match:
    """Some labels scored against a reference. For plain tags, each label is a span of its own.

    Where records have weights, so have the counts.
    """

    precision: float
    recall: float
    f1: float
    marked: int
    expected: int

    @classmethod
    def of(cls, correct: float, marked: float, expected: float) -> "Match":
        return cls(*Score.from_counts(correct, marked, expected), ceil(marked), ceil(expected))


@dataclass
class LabelScores:
    """One labelling's scores against a reference, over all types and for each, on so many `records`."""

    overall: Match
    by_type: dict[str, Match]
    records: int = 0
    interval: Optional[Estimate] = None
    """Of the overall F1, if the records are a random sample. There is none against the consensus."""
    token_f1: Optional[float] = None
    """For entities: each token of a span counts by itself."""
    overlap_f1: Optional[float] = None
    """For entities: a span counts if it shares a token with one of its type."""


@dataclass
class TypeAgreement:
    """How far the annotators agree on one type or class: Krippendorff's alpha, and their pairwise F1."""

    name: str
    count: int
    """In the consensus."""
    alpha: Optional[float]
    f1: Optional[float]


@dataclass
class Pair:
    """The agreement of two annotators."""

    first: str
    second: str
    records: int
    """That both labelled."""
    spans: int
    """That either marked there, counted once for each."""
    f1: Optional[float]


@dataclass
class Agreement:
    """How far the annotators agree: in all, on each type, and in pairs."""

    alpha: Optional[float]
    """Krippendorff's, for labels without an order."""
    f1: Optional[float]
    """Over the spans of all pairs together."""
    types: list[TypeAgreement]
    pairs: list[Pair]
    """Among the `agreement.BUSIEST` annotators."""
    ordinal_alpha: Optional[float] = None
    """For ratings: by how far apart two ratings are in rank."""
    interval_alpha: Optional[float] = None
    """For ratings: by how far apart their values are."""

    @property
    def headline(self) -> Optional[float]:
        """The alpha that suits the labels."""
        return self.alpha if self.ordinal_alpha is None else self.ordinal_alpha


@dataclass
class Confusion:
    """How often one kind of mistake was made, with the type on each side. A side with none has `None`."""

    mistake: Mistake
    consensus: Optional[str]
    given: Optional[str]
    count: int


@dataclass
class RuleScores:
    """The figures of a rule, which is judged by where it fires."""

    coverage: Optional[float]
    """The share of the consensus's entities of its types on which it fires."""
    precision: Optional[float]
    """The share of its spans that the consensus has."""
    conflicts: Optional[float]
    """The share of its spans in which another source gives another type, or an `O` that it means."""
    alone: Optional[float]
    """The share of its spans that no other source supports."""


@dataclass
class Rater:
    """An annotator's ratings against the mean of the others' for the same documents."""

    bias: float
    """The mean difference. Above 0, they rate higher."""
    correlation: Optional[float]
    is_biased: bool
    """Whether the bias is too large to be chance, and large enough to matter."""


@dataclass
class Annotator:
    """One source's work, and its scores against the others, the consensus and any true labels."""

    name: str
    records: int
    spans: int
    shared_records: int
    """Records that someone else labelled too. The estimates rest on these alone."""
    trusted: bool
    agreement: Optional[float]
    """Pairwise F1 with all others together."""
    estimate: Optional[LabelScores]
    """Agreement with the consensus, which is not accuracy."""
    confusions: list[Confusion]
    """Against the true labels if it has `gold`, and else against the consensus."""
    flag: Optional[str]
    """Why this is likely a spammer."""
    is_screened: bool = False
    """Whether there was enough shared work to test for that."""
    gold: Optional[LabelScores] = None
    """Against the true labels: those of gold files and of trusted sources."""
    model: Optional[LabelScores] = None
    kappa: Optional[float] = None
    """Cohen's, with the consensus."""
    rank: float = -1.0
    """What the report is sorted by: the F1, less as much as could be luck."""
    knows: Optional[list[str]] = None
    """The only types on which it is judged, if not all."""
    rule: Optional[RuleScores] = None
    """For a source whose `O` is no opinion."""
    rater: Optional[Rater] = None


@dataclass
class Labelling:
    """The annotators who gave a record exactly these labels."""

    names: list[str]
    spans: list[TokenSpan]
    unknown: list[int] = field(default_factory=list)
    flagged: bool = False
    """Whether they are likely spammers."""
    knows: Optional[list[str]] = None
    """The types that their `O` rules out, if not all."""


@dataclass
class RecordCard:
    """A record with its consensus and each of its labellings."""

    number: int
    """The record's place in the input, from 1."""
    id: Optional[str]
    origin: str
    text: str
    tokens: Optional[list[str]]
    offsets: Optional[list[tuple[int, int]]]
    score: Optional[float]
    """The expected number of errors, in tags; for a likely label error, the model's confidence."""
    consensus: list[TokenSpan]
    labellings: list[Labelling]
    records: int
    """How many records it spans, if it is a whole text that was split into sentences."""
    texts: Optional[dict[str, str]]
    """An item's several texts by name, which `text` joins."""
    chance: float
    """In the queue, its chance of being there. That is 1 unless it was drawn at random."""
    model: Optional[list[TokenSpan]] = None


@dataclass
class DisputedPhrase:
    """Words on which annotators differ from the consensus, in so many `places`."""

    text: str
    places: int
    count: int
    """Labellings that differ from the consensus in those places."""
    consensus: Optional[str]
    given: Optional[str]
    """The commonest two types. For a boundary, the words of a short example, with `|` between spans."""


@dataclass
class Disagreement:
    """One way in which annotators differ from the consensus. Likely spammers are left out."""

    mistake: Mistake
    count: int
    types: list[Confusion]
    phrases: list[DisputedPhrase]


@dataclass
class Phrase:
    """Words that the consensus labels in several ways."""

    text: str
    labels: dict[str, int]
    unmarked: int
    """Mentions in no entity; for segmentation, those cut into several words."""


@dataclass
class Attention:
    """The weight that a model gave each source on one text, in which it found these `types`."""

    text: str
    types: list[str]
    weights: dict[str, float]


@dataclass
class ModelFindings:
    """A model beside the consensus. `label_errors` are the records on which it is surest that they differ."""

    against_consensus: LabelScores
    attention: list[Attention]
    disagreements: int
    """Records in which the model has a label that the consensus lacks."""
    label_errors: list[RecordCard]


@dataclass
class GoldFindings:
    """The consensus against true labels that it did not copy."""

    records: int
    consensus: LabelScores
    kind: str
    """`gold`, or else `trusted`, which includes `--tune` and is scored by cross-validation."""
    chosen: int
    """How many of the records were not drawn at random."""
    to_halve: int
    """How many more random records would halve the interval. It is 0 if there is none."""


@dataclass
class Share:
    """How common a class is in a group, which is `None` for the whole corpus."""

    group: Any
    label: str
    share: float
    low: Optional[float]
    high: Optional[float]
    """The 95% interval, if true labels correct the share."""
    count: int
    """In the consensus."""


@dataclass
class StandIn:
    """A source's agreement with the people, beside theirs with each other on the same records."""

    name: str
    records: int
    with_people: float
    among_people: float
    difference: Estimate
    verdict: str
    """`as good`, `worse` or `unclear`."""


@dataclass
class Departures:
    """The places where the consensus is not what counting the votes gives."""

    overruled: int
    """A majority of the sources said otherwise."""
    added: int
    """No source gave the consensus's span or class."""
    overruled_examples: list[RecordCard]
    added_examples: list[RecordCard]


@dataclass
class Report:
    """All that a report says. The page, the terminal's summary and the JSON are drawn from this."""

    title: str
    task: Subject
    scheme: Scheme
    unit: str
    """See `unit_of`."""
    measure: str
    """See `measure_of`."""
    method: str
    records: int
    tokens: int
    annotations: int
    overlap: dict[int, int]
    """The number of records by how many annotators labelled them."""
    notes: list[str]
    agreement: Agreement
    annotators: list[Annotator]
    """The trusted first, and then by `rank`. Rules come last, by coverage."""
    disputed: int
    """Records on which annotators differ."""
    relabel: list[RecordCard]
    phrases: list[Phrase]
    method_summary: str
    """What the aggregator did and why, if it had a choice."""
    disagreements: list[Disagreement]
    departures: Departures
    scale: Optional[dict[str, float]]
    """For ratings: each one's value, the lowest first."""
    relations: Optional["RelationAgreement"]
    coders: list[str]
    """The sources that are taken for people, if the others can be compared with them."""
    stand_ins: list[StandIn]
    """The others against the `coders`. If there are none, each annotator of a small team against the rest."""
    by: Optional[str]
    """The field by which the `shares` are grouped."""
    shares: list[Share]
    gold: Optional[GoldFindings]
    corpus: Corpus = field(repr=False, compare=False)
    """The input, which the JSON leaves out, as it does the next two."""
    aggregation: "Aggregation" = field(repr=False, compare=False)
    truth: Optional["Truth"] = field(repr=False, compare=False)
    model: Optional[ModelFindings] = None

    @property
    def people(self) -> list[Annotator]:
        """The sources that are not rules."""
        return [annotator for annotator in self.annotators if not annotator.rule]

    @property
    def rules(self) -> list[Annotator]:
        """The sources whose silence is no opinion."""
        return [annotator for annotator in self.annotators if annotator.rule]

    @property
    def shared_records(self) -> int:
        """How many records have several annotators."""
        return sum(count for annotators, count in self.overlap.items() if annotators > 1)

    @property
    def flagged(self) -> list[Annotator]:
        """The likely spammers."""
        return [annotator for annotator in self.annotators if annotator.flag]

    @property
    def pairwise(self) -> str:
        """What the `measure` is called between annotators, of whom neither is known to be right."""
        return self.measure.replace("accuracy", "agreement")

    @property
    def unscreened(self) -> list[Annotator]:
        """The annotators who share too little work with others for the test for spammers."""
        return [one for one in self.people if not (one.is_screened or one.flag or one.trusted)]


def unit_of(labels: Labels) -> str:
    """Return what a record is called."""
    return "document" if labels.task.classifies else "sentence"


def measure_of(labels: Labels) -> str:
    """Return what `Match.f1` over all types is called. With one label a position, it is the accuracy."""
    return "accuracy" if labels.scheme is Scheme.PLAIN and labels.task.is_flat else "F1"
