"""Agreement on the relations between spans.

Two annotators are compared on a relation only if both marked its two ends. So these figures say how they
agree on the arrows, apart from how they agree on the spans.
"""

from dataclasses import dataclass
from functools import partial
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.relations import Questions
from allennlp_multisource.documents.columns import rows
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.reports.agreement import ratio
from allennlp_multisource.reports.phrases import words_at

_EXAMPLES = 10


@dataclass
class RelationScore:
    """The agreement on one kind of relation, or on all."""

    name: str
    count: int
    """The different relations that anyone gave."""
    shared: int
    """Those of them whose ends at least two annotators marked."""
    disputed: int
    """Those that someone who marked both ends did not give."""
    f1: Optional[float]
    """Between pairs of annotators, pooled."""


@dataclass
class DisputedRelation:
    """A relation that some gave and others did not, with the words of its ends, and its text's id."""

    place: str
    head: str
    label: str
    tail: str
    given_by: tuple[str, ...]
    denied_by: tuple[str, ...]


@dataclass
class RelationAgreement:
    """How far the annotators agree on relations: in all, and on each kind."""

    overall: RelationScore
    types: list[RelationScore]
    examples: list[DisputedRelation]
    """The most evenly split."""


def measure_relations(labels: Labels) -> Optional[RelationAgreement]:
    """Return the agreement of some sources on their relations, or `None` if they gave none.

    It has a score for all relations and for each type, and the examples on which the sources are most evenly
    split.
    """
    if not len(labels.relations.head):
        return None
    questions = Questions(labels)
    poll, names = questions.labels.poll(), questions.labels.types
    yes, no = poll.count(poll.yes), poll.count(poll.no)

    def score(name: str, chosen: ndarray) -> RelationScore:
        # Of the others who had a say on a relation that someone gave, the share who gave it too.
        agreeing, compared = (chosen @ (yes * others) for others in (yes - 1, yes + no - 1))
        count, shared, disputed = (int(each[chosen].sum()) for each in (yes > 0, yes + no > 1, no > 0))
        return RelationScore(name, count, shared, disputed, ratio(agreeing, compared))

    def example(claim: int) -> DisputedRelation:
        ends = [min(questions.markers[key].values()) for key in questions.pairs[poll.claims.record[claim]]]
        records, starts, stops, _ = rows(labels.as_claims(), np.array(ends))
        head, tail = map(partial(words_at, labels), records, starts, stops)
        document, label = labels.documents[records[0]], names[poll.claims.label[claim]]
        sides = poll.names(poll.yes)(claim), poll.names(poll.no)(claim)
        return DisputedRelation(document.id or document.origin, head, label, tail, *sides)

    most_split = np.argsort(-yes * no, kind="stable")[:_EXAMPLES]
    return RelationAgreement(
        score("all", yes > 0),
        [score(name, poll.claims.label == number) for number, name in enumerate(names)],
        [example(claim) for claim in most_split if no[claim]],
    )
