"""A model's answers as records, which can be written in any format."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, pairwise
from typing import Optional

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.batching import chunks
from allennlp_multisource.runtime.model import TextModel
from allennlp_multisource.runtime.requests import whole_text
from allennlp_multisource.runtime.results import Prediction
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan
from allennlp_multisource.runtime.tagging import Splitting
from allennlp_multisource.runtime.tokenizing import characters, find_tokens


def labels_of(prediction: Prediction, scheme: Scheme) -> SpanSet:
    """The spans or the classes in any model's prediction."""
    if "probabilities" in prediction:
        return SpanSet.of_classes([prediction["label"]] if "label" in prediction else prediction["labels"])
    if "tags" in prediction:
        return SpanSet.of_tags(prediction["tags"], scheme)
    return SpanSet.of(
        TokenSpan(span["token_start"], span["token_end"], span["label"]) for span in prediction["spans"]
    )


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


def with_prediction(record: Record, prediction: Prediction, scheme: Scheme) -> Record:
    """The record with a prediction as its only labels, in the form that the model gives."""
    record = record.without_labels()
    record.probabilities = prediction.get("probabilities")
    if "tags" in prediction:
        record.tags = [*prediction["tags"]]
    elif "label" in prediction:
        record.tags = [prediction["label"]]
    else:
        record.spans = labels_of(prediction, scheme)
    return record


def as_one_text(record: Record) -> Record:
    """Return a record as a classifier takes it: without labels, and with its text in place of any tokens."""
    record = record.without_labels()
    if not record.is_document:
        record.text, record.tokens, record.offsets = whole_text(record), None, None
    return record


def predicted_records(model: TextModel, records: Iterable[Record]) -> Iterator[Record]:
    """Yield every record in order, with the model's labels and their confidences in place of its own labels.

    A tagger splits raw text into sentences. Those are named as reading names them, `id@offset`, and share
    the `whole` text, so that a writer can put them together again.
    """
    numbers = count(1)
    for chunk in chunks(records):
        for record, prediction, number in zip(chunk, model.tag_records(chunk), numbers, strict=False):
            if model.classifies:
                yield _classified(record, prediction)
            elif "offsets" in prediction:  # a segmenter tags characters, whatever tokens it was given
                text = record.text or "".join(record.tokens or ())
                record = replace(record, text=text, tokens=[*"".join(text.split())], offsets=characters(text))
                yield with_prediction(record, prediction, Scheme.BIES)
            else:
                yield from _sentences(record, number, prediction, getattr(model, "splitting", None))


def _classified(record: Record, prediction: Prediction) -> Record:
    record = with_prediction(as_one_text(record), prediction, Scheme.PLAIN)
    classes = labels_of(prediction, Scheme.PLAIN).classes
    record.confidences = [prediction["probabilities"][name] for name in classes]
    return record


def _sentences(
    record: Record, number: int, prediction: Prediction, splitting: Optional[Splitting]
) -> Iterator[Record]:
    """Yield a tagged text's sentences. Given tokens are one. `number` stands in for a missing id."""
    text, words, cuts = record.text or "", prediction["words"], []
    offsets = record.offsets or []
    if record.tokens is None and splitting:
        offsets = find_tokens(words, text)
        cuts = splitting.cuts(text, offsets)
    chances = {
        TokenSpan(span["token_start"], span["token_end"], span["label"]): span["confidence"]
        for span in prediction["spans"]
    }
    spans, whole = sorted(chances), record.as_document() if cuts else None
    for first, last in pairwise([0, *cuts, len(words)]):
        sentence = record.without_labels()
        sentence.tokens, sentence.offsets = words[first:last], offsets or None
        if whole:
            start, end = offsets[first][0], offsets[last - 1][1]
            sentence.id, sentence.text = f"{record.id or number}@{start}", text[start:end]
            sentence.offsets = [(left - start, right - start) for left, right in offsets[first:last]]
            sentence.document = replace(whole, whole=whole, texts=None)
        own = spans[bisect_left(spans, (first,)) : bisect_left(spans, (last,))]
        sentence.confidences = [chances[span] for span in own] or None
        if "tags" in prediction:
            sentence.tags = [*prediction["tags"][first:last]]
        else:
            sentence.spans = SpanSet.of(
                TokenSpan(left - first, right - first, kind) for left, right, kind in own
            )
        yield sentence
