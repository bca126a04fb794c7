"""What a model's predictions add: its attention on each source, and labels that are likely wrong."""

from collections import Counter
from collections.abc import Sequence
from typing import Optional

from allennlp_multisource.corpus.predicted import labels_of
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.errors import InputError
from allennlp_multisource.reports.cards import make_card, text_of
from allennlp_multisource.reports.data import Attention, ModelFindings, RecordCard
from allennlp_multisource.reports.gold import score_labels, scores_of
from allennlp_multisource.runtime.results import Prediction
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

_ATTENTION_ROWS = 8


def predicted_sets(
    records: Sequence[Record], predictions: Sequence[Prediction], scheme: Scheme
) -> list[SpanSet]:
    """Each prediction's spans or classes. Raises `InputError` if the model is for another task."""
    if len(predictions) != len(records):
        raise InputError(f"there are {len(predictions):,} predictions for {len(records):,} records")
    for record, prediction in zip(records, predictions, strict=True):
        if ("probabilities" in prediction) != record.is_document:
            raise InputError(f"{record.origin}: the model gave another kind of label. Is it for this task?")
    tags = {tag for prediction in predictions for tag in prediction.get("tags", ())}
    if tags and scheme is not Scheme.PLAIN and Scheme.of(tags) is not scheme:
        raise InputError(f"the model's tags are not {scheme.value}, as the input's are. Is it for this task?")
    return [labels_of(prediction, scheme) for prediction in predictions]


def examine_model(
    records: Sequence[Record],
    consensus: Sequence[Optional[SpanSet]],
    predictions: Sequence[Prediction],
    predicted: Sequence[SpanSet],
    scheme: Scheme,
    limit: int,
) -> ModelFindings:
    """Compare a model with the consensus, and find up to `limit` records whose labels are likely wrong."""
    suspects, pairs = [], []
    for index, (agreed, own) in enumerate(zip(consensus, predicted, strict=True)):
        if agreed is None:
            continue
        pairs.append((own, agreed))
        if lacking := set(filter(agreed.saw, own.spans)).difference(agreed.spans):
            suspects.append((_confidence(predictions[index], lacking), len(lacking), index))
    suspects.sort(key=lambda suspect: (-(suspect[0] or 0.0), -suspect[1]))
    errors: list[RecordCard] = []
    for confidence, _, index in suspects[:limit]:
        errors.append(make_card(index, records[index], consensus[index], scheme, confidence))
        errors[-1].model = list(predicted[index].spans)
    scores = score_labels(scheme, pairs) or scores_of({})
    return ModelFindings(scores, _attention(records, predictions, predicted, scheme), len(suspects), errors)


def _confidence(prediction: Prediction, spans: set[TokenSpan]) -> Optional[float]:
    """The model's highest confidence in any of these spans, if it states one."""
    if "probabilities" in prediction:
        return max(float(prediction["probabilities"][span.label]) for span in spans)
    places = {(span.start, span.end) for span in spans}
    stated = [
        span for span in prediction.get("spans", ()) if (span["token_start"], span["token_end"]) in places
    ]
    return max((float(span["confidence"]) for span in stated), default=None)


def _attention(
    records: Sequence[Record], predictions: Sequence[Prediction], predicted: Sequence[SpanSet], scheme: Scheme
) -> list[Attention]:
    """Sample records that each have mostly one type, taking the types in turn, the most frequent first."""
    by_type: dict[str, list[tuple[float, int, int, list[str]]]] = {}
    distinct = {text_of(record, scheme)[0]: index for index, record in enumerate(records)}
    for index in distinct.values():
        if predictions[index].get("source_weights"):
            counts = Counter(span.label for span in predicted[index].spans)
            name, count = max(counts.items(), key=lambda entry: entry[1], default=("", 0))
            rank = (
                -count / max(counts.total(), 1),
                abs(records[index].length - 10),
            )  # pure, then short but whole
            by_type.setdefault(name, []).append(
                (*rank, index, [label for label, _ in counts.most_common() if label])
            )
    if scheme is Scheme.BIO and len(by_type) > 1:
        by_type.pop("", None)
    queues = sorted(by_type.values(), key=len, reverse=True)[:_ATTENTION_ROWS]
    return [
        Attention(
            index + 1,
            text_of(records[index], scheme)[0],
            types,
            {name: float(weight) for name, weight in predictions[index]["source_weights"].items()},
        )
        for queue in queues
        for _, _, index, types in sorted(queue)[: _ATTENTION_ROWS // len(queues)]
    ]
