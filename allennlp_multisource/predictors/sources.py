"""What the tagger's and the classifier's predictors share: the sources' weights, and inferring true labels."""

from typing import Optional

from allennlp_multisource.modules.sources.base import Encoded
from allennlp_multisource.predictors.base import Json, PluginPredictor


class SourcePredictor(PluginPredictor):
    def source_weights(self, encoded: Encoded) -> list[Optional[dict[str, float]]]:
        attention = self._model.sources.source_weights(encoded)
        if attention is None:
            return [None] * len(encoded.lengths)
        names = [self._model.space.sources[source] for source in attention[0]]
        return [dict(zip(names, weights, strict=True)) for weights in attention[1].tolist()]

    def with_weights(self, output: Json, weights: Optional[dict[str, float]]) -> Json:
        if weights is not None or self._model.sources.attention is not None:
            output["source_weights"] = weights or {}
        return output
