"""What a model's predictions add: its attention on each source, and labels that are likely wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Optional

from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.reports.cards import make_card, text_of
from allennlp_multisource.reports.data import Attention, ModelFindings, RecordCard
from allennlp_multisource.reports.gold import TagSequence, score_labels, scores_of
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

Prediction = Mapping[str, Any]
"""What a predictor gives: `tags` and `spans`, or `label` and `probabilities`; perhaps `source_weights`."""

_ATTENTION_ROWS = 8


def predicted_tags(
    records: Sequence[Record], predictions: Sequence[Prediction], scheme: Scheme
) -> list[list[str]]:
    if len(predictions) != len(records):
        raise InputError(f"there are {len(predictions):,} predictions for {len(records):,} records")
    rows = [[each["label"]] if "label" in each else list(each["tags"]) for each in predictions]
    for record, row in zip(records, rows, strict=True):
        if len(row) != record.length:
            raise InputError(
                f"{record.origin}: the model gave {len(row)} labels for {record.length}. Is it for this task?"
            )
    if scheme is not Scheme.PLAIN and Scheme.of(tag for row in rows for tag in row) is not scheme:
        raise InputError(f"the model's tags are not {scheme.value}, as the input's are. Is it for this task?")
    return rows


def examine_model(
    records: Sequence[Record],
    consensus: Sequence[TagSequence],
    predictions: Sequence[Prediction],
    tags: Sequence[TagSequence],
    scheme: Scheme,
    limit: int,
) -> ModelFindings:
    suspects = []
    for index, (agreed, row) in enumerate(zip(consensus, tags, strict=True)):
        lacking = set(scheme.spans(row)).difference(scheme.spans(agreed))
        if lacking := {span for span in lacking if None not in agreed[span.start : span.end]}:
            suspects.append((_confidence(predictions[index], lacking), len(lacking), index))
    suspects.sort(key=lambda suspect: (-(suspect[0] or 0.0), -suspect[1]))
    errors: list[RecordCard] = []
    for confidence, _, index in suspects[:limit]:
        errors.append(make_card(index, records[index], consensus[index], scheme, confidence))
        errors[-1].model = scheme.spans(tags[index])
    scores = score_labels(scheme, zip(tags, consensus, strict=True)) or scores_of({})
    return ModelFindings(scores, _attention(records, predictions, tags, scheme), len(suspects), errors)


def _confidence(prediction: Prediction, spans: set[TokenSpan]) -> Optional[float]:
    """The model's highest confidence in any of these spans, if it states one."""
    if "label" in prediction:
        return float(prediction["probabilities"][prediction["label"]])
    places = {(span.start, span.end) for span in spans}
    stated = [
        span for span in prediction.get("spans", ()) if (span["token_start"], span["token_end"]) in places
    ]
    return max((float(span["confidence"]) for span in stated), default=None)


def _attention(
    records: Sequence[Record], predictions: Sequence[Prediction], tags: Sequence[TagSequence], scheme: Scheme
) -> list[Attention]:
    """Sample records that each have mostly one type, taking the types in turn, the most frequent first."""
    by_type: dict[str, list[tuple[float, int, int, list[str]]]] = {}
    distinct = {text_of(record, scheme)[0]: index for index, record in enumerate(records)}
    for index in distinct.values():
        if predictions[index].get("source_weights"):
            counts = Counter(span.label for span in scheme.spans(tags[index]))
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
