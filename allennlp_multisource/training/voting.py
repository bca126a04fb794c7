"""ConNet's vote: the sources' heads each tag the text, and an aggregator decides."""

import logging
import math
from collections import Counter, defaultdict
from typing import Any, Optional

from allennlp.common import FromParams
from allennlp.common.util import lazy_groups_of
from allennlp.data import Instance

from allennlp_multisource.aggregators import make_aggregator
from allennlp_multisource.data.fields import example_of, examples_in
from allennlp_multisource.data.paths import without_params
from allennlp_multisource.documents.record import Tags
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.training.context import Context

logger = logging.getLogger(__name__)

RECORDS_AT_ONCE = 8000
"""A vote is fitted on at most this many records, evenly spread, and counted this many at a time."""


def own_predictions(context: Context) -> list[dict[str, Tags]]:
    """Return, for each labelled sentence, what the heads of the sources that labelled it predict."""

    def read(batch: dict[str, Any]) -> list[dict[str, Tags]]:
        return context.chain.tags_by_source(context.model.encode(**batch), examples_in(batch["metadata"]))

    return context.map_batches(context.labelled, "scoring each source's head", read)


def training_fit(context: Context) -> dict[str, float]:
    """Return, by source, how well its head predicts the source's own training labels.

    The measure is F1, or accuracy for plain tags. No gold is used.
    """
    scorers: dict[str, Scorer] = defaultdict(lambda: Scorer(context.chain.space.scheme))
    for example, predictions in zip(map(example_of, context.labelled), own_predictions(context), strict=True):
        for source, tags in predictions.items():
            annotator = source if example.record.annotations else None  # a domain's are the record's own
            example.count_matches(scorers[source], tags, [annotator])
    return {source: scorer.headline for source, scorer in scorers.items()}


class HeadVote(FromParams):
    """A vote among the sources' heads, by any aggregator.

    # Parameters

    method : the aggregator
    options : its options
    max_voters : only this many heads vote: those that fit their training labels best
    weight_power : `weighted` weighs a head by that fit to this power
    """

    def __init__(
        self,
        method: str = "weighted",
        options: Optional[dict[str, Any]] = None,
        max_voters: int = 64,
        weight_power: float = 1.0,
    ) -> None:
        self.method = method
        self.options = without_params(options or {})
        self.max_voters = max_voters
        self.weight_power = weight_power
        make_aggregator(method, **self.options)  # a wrong name fails now, not after the first phase

    def hold(self, context: Context, text: list[Instance]) -> tuple[dict[str, Any], list[list[str]]]:
        """Have the heads tag `text`, and fit the aggregator on their answers.

        Returns the vote as a model stores it, and each instance's voted tags. The former has the aggregator's
        `method`, `options` and fitted `state`, and the ids of the `voters`.
        """
        chain = context.chain
        voters, options = self._voters(context)
        task = f"decoding with {len(voters)} heads"
        paths = context.run_model(text, task, lambda each: chain.voters_paths(each, voters))
        spread = paths[:: math.ceil(len(paths) / RECORDS_AT_ONCE)]
        aggregator = make_aggregator(self.method, **options).fit(chain.as_votes(spread, voters))
        tags = []
        for part in lazy_groups_of(paths, RECORDS_AT_ONCE):
            tags += aggregator.predict(chain.as_votes(part, voters)).tags
        vote = {"method": self.method, "options": options, "state": aggregator.state(), "voters": voters}
        return vote, tags

    def _voters(self, context: Context) -> tuple[list[int], dict[str, Any]]:
        """Return the ids of the sources whose heads vote, and the aggregator's options with their weights.

        A head's fit is its F1 on its own source's training labels. It is measured only if the vote is
        weighted or there are more than `max_voters` heads.
        """
        names, voters = context.chain.space.sources, list(context.chain.sources.voters)
        is_weighted, are_too_many = self.method == "weighted", len(voters) > self.max_voters
        fit = defaultdict(float, training_fit(context) if is_weighted or are_too_many else {})
        if are_too_many:
            logger.info("%d of the %d sources vote (max_voters)", self.max_voters, len(voters))
            answers = Counter(source for each in context.labelled for source in example_of(each).sources)
            # Ten imagined failures keep a perfect fit on three sentences from winning a place.
            merit = [fit[name] * answers[name] / (answers[name] + 10) for name in names]
            voters = sorted(sorted(voters, key=merit.__getitem__, reverse=True)[: self.max_voters])
        if not is_weighted:
            return voters, self.options
        weights = {names[each]: max(fit[names[each]], 1e-3) ** self.weight_power for each in voters}
        return voters, {"weights": weights} | self.options
