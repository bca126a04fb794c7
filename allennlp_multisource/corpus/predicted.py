"""A model's answers as records, which can be written in any format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, Optional

from allennlp_multisource.documents.aligning import TokenisedText
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.view import spans_among, split_sentences
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.batching import chunks
from allennlp_multisource.runtime.model import TextModel
from allennlp_multisource.runtime.requests import whole_text
from allennlp_multisource.runtime.results import Prediction
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan
from allennlp_multisource.runtime.tagging import Splitting
from allennlp_multisource.runtime.tokenizing import characters, find_tokens


def labels_of(prediction: Prediction, scheme: Scheme) -> SpanSet:
    """Return the spans or the classes in any model's prediction."""
    if "probabilities" in prediction:
        return SpanSet.of_classes([prediction["label"]] if "label" in prediction else prediction["labels"])
    if "tags" in prediction:
        return SpanSet.of_tags(prediction["tags"], scheme)
    return SpanSet.of(map(_token_span, prediction["spans"]))


def _token_span(span: Mapping[str, Any]) -> TokenSpan:
    return TokenSpan(span["token_start"], span["token_end"], span["label"])


def predicted_sets(
    records: Sequence[Record], predictions: Sequence[Prediction], scheme: Scheme
) -> list[SpanSet]:
    """Return each prediction's spans or classes. Raises `InputError` if the model is for another task."""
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
    """Return the record with a prediction as its only labels, in the form that the model gives."""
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
    """Return a document with its predicted classes, and with the probability of each as its confidence."""
    record = with_prediction(as_one_text(record), prediction, Scheme.PLAIN)
    classes = labels_of(prediction, Scheme.PLAIN).classes
    record.confidences = [prediction["probabilities"][name] for name in classes]
    return record


def _sentences(
    record: Record, number: int, prediction: Prediction, splitting: Optional[Splitting]
) -> Iterator[Record]:
    """Yield a tagged text's sentences. Given tokens are one. `number` stands in for a missing id."""
    words, whole = prediction["words"], record.without_labels().as_document()
    if record.tokens is None and splitting:
        text = record.text or ""
        offsets = find_tokens(words, text)
        sentences = split_sentences(
            whole, TokenisedText(text, offsets), splitting.cuts(text, offsets), number
        )
    else:
        whole.tokens = words
        sentences = iter([(range(len(words)), whole)])
    chances = sorted((_token_span(span), span["confidence"]) for span in prediction["spans"])
    for tokens, document in sentences:
        sentence, own = Record.of(document), spans_among(chances, tokens)
        sentence.confidences = list(own.values()) or None
        if "tags" in prediction:
            sentence.tags = [*prediction["tags"][tokens.start : tokens.stop]]
        else:
            sentence.spans = SpanSet.of(own)
        yield sentence
