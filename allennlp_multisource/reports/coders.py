"""Can a model stand in for the people? Its agreement with them, beside theirs with each other.

Both are pairwise F1, which for one class a document is the share of equal answers. They are taken on the
records that the model and at least two people labelled, and each of those counts once, however many did.
"""

import re
from collections.abc import Sequence

import numpy as np

from allennlp_multisource.documents.poll import Poll
from allennlp_multisource.documents.record import TUNING_GOLD
from allennlp_multisource.metrics.intervals import Ratio
from allennlp_multisource.metrics.sampling import Sample
from allennlp_multisource.reports.annotators import FEWEST_LABELS
from allennlp_multisource.reports.comparison import grouped
from allennlp_multisource.reports.data import Annotator, StandIn

_MODEL = re.compile(
    r"gpt|llm|llama|claude|gemini|mi[sx]tral|qwen|deepseek|davinci|falcon|vicuna|gemma.?\d|text-\w+-\d"
    r"|(?<![a-z])(model|bot|ai|auto|weak|distant|o[134]-\w+|\d+b|phi.?\d|palm|flan|grok|opus|sonnet|haiku)"
    r"(?![a-z])",
    re.IGNORECASE,
)
"""Names such as `gpt-4o`, `Llama3_70B` or `model 2`."""
_SMALL_TEAM = 8
_MARGIN = 0.05
"""A model that is surely no further than this below the people counts as their equal."""


def compare_with_people(
    poll: Poll, annotators: Sequence[Annotator], sample: Sample
) -> tuple[list[str], list[StandIn]]:
    """Return the names of the people, and how each other source compares with them, the best first.

    The people are the trusted sources if there are several, and else those that are not named like models,
    if some are. Failing both, nobody is named, and each of a small team is compared with the rest. Rules and
    likely spammers are never people. `annotators` are in the order of the poll's sources.
    """
    others = [one for one in annotators if not one.rule and one.name != TUNING_GOLD]
    people = [one.name for one in others if one.trusted]
    compared = [one.name for one in others if not one.trusted]
    if len(people) < 2:
        people = [one.name for one in others if not (one.flag or _MODEL.search(one.name))]
        compared = list(filter(_MODEL.search, compared)) or people * (len(people) <= _SMALL_TEAM)
    is_person, is_compared = (np.isin(poll.labels.sources, each)[poll.source] for each in (people, compared))

    # For each vote, what the people other than its own source say about its claim.
    yes, voters = (
        poll.count(said & is_person)[poll.claim] - (said & is_person) for said in (poll.yes, poll.has_opinion)
    )
    share, found = yes / voters.clip(1), []
    is_compared &= poll.has_opinion & (voters > 1)
    for source, votes in grouped(poll.source, is_compared).items():
        own, theirs, records = poll.yes[votes], share[votes], poll.claims.record[poll.claim[votes]]
        with_people = Ratio(*sample.by_item(records, [own * theirs, (own + theirs) / 2]))
        among = Ratio(*sample.by_item(records, [theirs * (yes[votes] - 1) / (voters[votes] - 1), theirs]))
        lead = with_people.minus(among)
        verdict = "worse" if lead.high < 0 else "as good" if lead.low > -_MARGIN else "unclear"
        if (count := len(np.unique(records))) >= FEWEST_LABELS:
            name = annotators[source].name
            found.append(StandIn(name, count, with_people.value, among.value, lead, verdict))
    found.sort(key=lambda each: -each.difference.value)
    return people if found and compared != people else [], found
