"""Inferring true labels from a model and the annotators together, as `aggregate --model` does."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Optional, Union

import numpy as np
import torch

from allennlp_multisource.aggregators import Aggregator
from allennlp_multisource.aggregators.registry import make_guided
from allennlp_multisource.aggregators.running import aggregate
from allennlp_multisource.corpus.predicted import with_prediction
from allennlp_multisource.documents.columns import Lazy
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.errors import InputError
from allennlp_multisource.predictors.base import PluginPredictor
from allennlp_multisource.runtime.batching import BatchLimit
from allennlp_multisource.runtime.requests import Request
from allennlp_multisource.runtime.schemes import Scheme

MODEL_SOURCE = "(model)"


class InferringPredictor(PluginPredictor):
    """A predictor whose model can take part in a consensus, beside the annotators and other sources."""

    def as_witness(
        self, labels: Labels, method: str, crowd_weight: Optional[float]
    ) -> tuple[Labels, Union[str, Aggregator]]:
        """Return the labels and the method to give to `running.aggregate`, with the model in one of them.

        A CRF's scores guide `auto` or `bsc` on the outer spans. Any other head has no scores for rows of
        tags, so its model joins the table as one more source.
        """
        if hasattr(self._model.head, "scores_of_tags"):
            self._check_types(labels.of_sources())
            return self.with_own_predictions(labels), make_guided(method, self._scores, crowd_weight)
        if crowd_weight is not None:
            raise InputError(
                "--crowd-weight is for taggers. This model is weighed as any source is: leave it out."
            )
        return self._as_one_more_source(labels), method

    def _check_types(self, given: Labels) -> None:
        """Raise `InputError` at the first label that the model has no tag for, and so cannot score."""
        span, label = given.meanings
        unknown = np.flatnonzero(~np.isin(given.types, self.labels)[label])
        if len(unknown):
            document = given.documents[given.answers.record[given.spans.answer[span[unknown[0]]]]]
            tag = "B-" * (given.scheme is Scheme.BIO) + given.types[label[unknown[0]]]
            raise InputError(
                f"{document.origin}: the model does not know the tag {tag}. "
                "Train on these labels, or rename them with `label_map`."
            )

    @torch.no_grad()
    def _scores(self, documents: Lazy[Document], tags: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Return the CRF's emissions for all tokens, end to end, and its transitions for each record."""

        def run(batch: list[Request]) -> list[tuple[np.ndarray, np.ndarray]]:
            return self._model.head.scores_of_tags(self.network.encode(self.inputs(batch)), tags)

        records = list(map(Record.of, documents))
        limit = BatchLimit(self.batch_size, self.network.words_a_batch)
        scores = limit.map(run, list(map(Request.of_record, records)), (each.length for each in records))
        emissions, transitions = zip(*scores, strict=True)
        return np.concatenate(emissions), np.stack(transitions)

    def _as_one_more_source(self, labels: Labels) -> Labels:
        """Return the table with the model's predictions as the source `(model)`, on the sources' records.

        This is how a model without a CRF takes part. A record that nobody labelled gets the prediction as its
        own labels.
        """
        records = list(self.with_own_predictions(labels))
        crowd = list(compress(records, labels.of_sources().answer_counts))
        for record, prediction in zip(crowd, self.tag_records(crowd), strict=True):
            own = with_prediction(record, prediction, labels.scheme)
            record.set_labels(MODEL_SOURCE, own.answers[None])
            if own.spans:
                record.scopes[MODEL_SOURCE] = Scope(frozenset(self.labels))
        return replace(Labels.of(records, labels.scheme), trusted=labels.trusted)

    def with_own_predictions(self, labels: Labels) -> Labels:
        """Return the table with the model's labels on each record that has none at all."""
        is_empty = labels.per_record(labels.tokens_seen) == 0
        if not is_empty.any():
            return labels
        predictions = iter(self.tag_records(list(labels.take(is_empty))))
        records = (
            with_prediction(record, next(predictions), labels.scheme) if empty else record
            for record, empty in zip(labels, is_empty, strict=True)
        )
        return replace(Labels.of(records, labels.scheme), trusted=labels.trusted)

    def inferred(
        self,
        records: Sequence[Record],
        crowd_weight: Optional[float] = None,
        trusted: Sequence[str] = (),
        method: str = "auto",
    ) -> list[Record]:
        """Return the records with their true labels, from the model and their annotators together.

        A record without annotators keeps its own labels, or else gets the model's.
        """
        labels, chosen = self.as_witness(Labels.of(records, self.space.scheme), method, crowd_weight)
        has_votes = np.any(labels.of_sources().tokens_seen)
        return list(aggregate(labels, chosen, trusted).agreed if has_votes else labels)

    def infer(
        self, records: Sequence[Record], crowd_weight: Optional[float] = None, trusted: Sequence[str] = ()
    ) -> list[list[str]]:
        """Return `inferred` as each document's classes, or each sentence's outer spans as tags."""
        scheme, rows = self.space.scheme, []
        for record in self.inferred(records, crowd_weight, trusted):
            own = record.span_set(scheme) or SpanSet()
            rows.append(own.classes if self.classifies else scheme.tags(own.flattened().spans, record.length))
        return rows
