"""The classifier's predictor."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Optional

import numpy as np
from allennlp.predictors import Predictor
from numpy import ndarray
from overrides import overrides

from allennlp_multisource.documents.record import Record
from allennlp_multisource.predictors.sources import SourcePredictor
from allennlp_multisource.runtime.results import Prediction


@Predictor.register("multisource_classifier")
class ClassifierPredictor(SourcePredictor):
    """Classifies a `text`, its `tokens`, or its counts of `features`.

    It gives the likeliest `label`, and the `probabilities` of all classes.
    """

    classifies = True

    @overrides
    def _predict(self, records: Sequence[Record], domain: Optional[str]) -> list[Prediction]:
        documents = [each if each.tokens is None else Record(text=" ".join(each.tokens)) for each in records]
        return self.run_model(documents, partial(self._classify_batch, domain))

    @overrides
    def _doubt(self, records: Sequence[Record], domain: Optional[str]) -> list[ndarray]:
        outputs = self._predict(records, domain)
        return [np.array([1 - max(output["probabilities"].values())]) for output in outputs]

    def _classify_batch(self, domain: Optional[str], batch: dict[str, Any]) -> list[Prediction]:
        model = self._model
        encoded = model.encode(**batch)
        path, potentials = model.best_paths(encoded, domain)
        probabilities = potentials.marginals()[:, 0].tolist()  # (batch, classes)
        outputs: list[Prediction] = [
            {"label": label, "probabilities": dict(zip(model.space.tags, own, strict=True))}
            for (label,), own in zip(model.tag_names(path), probabilities, strict=True)
        ]
        if domain is None and model.sources.attention is not None:
            for output, weights in zip(outputs, self.source_weights(encoded), strict=True):
                output["source_weights"] = weights or {}
        return outputs
