"""What the tagger's and the classifier's predictors share: source weights, and inferring true labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Optional, cast

import numpy as np

from allennlp_multisource.aggregators import Votes
from allennlp_multisource.aggregators.registry import make_guided
from allennlp_multisource.aggregators.tokens.guided import CROWD_WEIGHT
from allennlp_multisource.data.example import Example
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.modules.sources.base import Encoded
from allennlp_multisource.predictors.base import PluginPredictor


class SourcePredictor(PluginPredictor):
    def source_weights(self, encoded: Encoded) -> list[Optional[dict[str, float]]]:
        attention = self._model.sources.source_weights(encoded)
        if attention is None:
            return [None] * len(encoded.lengths)
        names = [self._model.space.sources[source] for source in attention[0]]
        return [dict(zip(names, weights, strict=True)) for weights in attention[1].tolist()]

    def infer(
        self, records: Sequence[Record], crowd_weight: Optional[float] = None, trusted: Sequence[str] = ()
    ) -> list[list[str]]:
        """The tags of `inferred`."""
        return [cast(list[str], record.tags) for record in self.inferred(records, crowd_weight, trusted)]

    def inferred(
        self,
        records: Sequence[Record],
        crowd_weight: Optional[float] = None,
        trusted: Sequence[str] = (),
        method: str = "auto",
    ) -> list[Record]:
        """The records with their true tags, from the model and their annotators together, by `auto` or `bsc`.

        A record without annotators keeps its own `tags`, or else gets the model's.
        """
        results = [replace(record.without_labels(), tags=record.tags) for record in records]
        crowd = {
            index: each for index, each in enumerate(records) if any(map(any, each.annotations.values()))
        }
        if crowd:
            votes, emissions, transitions = self.crowd_and_scores(list(crowd.values()))
            weight = CROWD_WEIGHT if crowd_weight is None else crowd_weight
            consensus = make_guided(method, emissions, transitions, weight, trusted).fit_predict(votes)
            for index, record in zip(crowd, consensus.applied_to(list(crowd.values())), strict=True):
                results[index] = record
        rest = [record for record in results if record.tags is None]
        for record, output in zip(rest, self.tag_records(rest), strict=True):
            record.tags = list(output["tags"] if "tags" in output else [output["label"]])
        return results

    def crowd_and_scores(self, records: Sequence[Record]) -> tuple[Votes, np.ndarray, np.ndarray]:
        """The records' votes, and the model's emission and transition scores for the tags in them."""
        model = self._model
        known = set(model.predicted_tags)
        for record in records:
            given = {tag for answers in Example(record).answers for tag in answers.tags_meant}
            if unknown := given - known:
                raise InputError(
                    f"{record.origin}: the model does not know the tag {min(unknown)}. "
                    "Train on these labels, or rename them with `label_map`."
                )
        votes = Votes.from_records(records, model.space.scheme)
        scores = self.run_model(
            records, lambda batch: model.scores_of_tags(model.encode(**batch), votes.tags)
        )
        emissions, transitions = zip(*scores, strict=True)
        return votes, np.concatenate(emissions), np.stack(transitions)
