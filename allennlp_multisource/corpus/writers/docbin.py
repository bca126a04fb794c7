"""Records as spaCy documents."""

import json
import logging
from collections.abc import Sequence
from typing import Any, Optional

from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import UNSEEN
from allennlp_multisource.documents.record import Record, scheme_of
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.tokenizing import blank_pipeline

logger = logging.getLogger(__name__)
SPANS_KEY = "sc"
"""The group of spans that spaCy's `spancat` trains on."""
USER_DATA = ("id", "domain", "features", "texts", "fields")
"""What a `Doc` holds of a `Document` in its `user_data`."""


def docbin_bytes(records: Sequence[Record], language: str) -> bytes:
    """Return a DocBin with a `Doc` for each record.

    A record's own labels, or those of an only source, go where spaCy trains on them. Each annotator's spans
    are a group under their name. `language` chooses the tokenizer for documents to classify.
    """
    from spacy.tokens import DocBin

    pipeline = blank_pipeline(language)
    scheme = scheme_of(records)
    classes = sorted(Labels.of(records, scheme).count_types())
    sources = {name for record in records for name in record.sources}
    only_source = next(iter(sources)) if len(sources) == 1 else None
    documents = DocBin(store_user_data=True)
    undecided = 0
    for record in records:
        source = None if record.has_own_labels else only_source
        labels = record.span_set(scheme, source)
        undecided += labels is None and record.is_labelled
        if record.is_document:
            document = pipeline.make_doc(record.text or "")
            _classify(document, record, source, classes)
        else:
            document = _sentence(pipeline.vocab, record, labels, scheme)
        item = record.as_document()
        for name in USER_DATA:
            if value := getattr(item, name):
                document.user_data[name] = json.loads(json.dumps(value, default=str))
        documents.add(document)
    if undecided:
        logger.warning(
            "warning: %d records hold only annotators' labels, which spaCy does not train on. "
            "Use `aggregate -o OUT.spacy` for consensus labels.",
            undecided,
        )
    if scheme is Scheme.BIES and any(record.tags and record.annotations for record in records):
        logger.warning("warning: a Doc has one segmentation, so annotators' beside it were left out.")
    if empty := sum(record.tokens.count("") for record in records if record.tokens):
        logger.warning("warning: empty tokens written as a space: %d", empty)
    return documents.to_bytes()


def _classify(document: Any, record: Record, source: Optional[str], classes: Sequence[str]) -> None:
    """Store one source's classes as `cats`, and all annotators' beside them."""
    labels, asked = record.span_set(Scheme.PLAIN, source), record.scope(source).knows
    if labels is not None and not labels.unknown:
        answered = [name for name in classes if not asked or name in asked or name in labels.classes]
        document.cats = {name: float(name in labels.classes) for name in answered}
    if by_source := record.with_span_sets(Scheme.PLAIN).span_annotations:
        document.user_data["annotations"] = {name: each.classes for name, each in by_source.items()}


def _sentence(vocab: Any, record: Record, labels: Optional[SpanSet], scheme: Scheme) -> Any:
    """Return a sentence as a `Doc`, with `labels` as its entities, its group `sc`, its tags or its words.

    Each source's spans are a group under its name. Unknown tokens are marked as missing, so that spaCy does
    not learn them as outside any entity.
    """
    from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
    from spacy.tokens import Doc, Span

    words = [token or " " for token in record.tokens or ()]
    offsets = record.offsets
    spaces = [
        index + 1 < len(words)
        and (offsets[index][1] < offsets[index + 1][0] if offsets else scheme != Scheme.BIES)
        for index in range(len(words))
    ]
    document = Doc(vocab, words=words, spaces=spaces)

    def marked(span_set: SpanSet) -> list[Any]:
        return [Span(document, start, end, label) for start, end, label in span_set.spans]

    def unseen(span_set: SpanSet) -> list[Any]:
        return [Span(document, token, token + 1, UNSEEN) for token in sorted(span_set.unknown)]

    if scheme is Scheme.BIES and labels and not record.has_span_sets:
        with document.retokenize() as retokenizer:
            for word in marked(labels):
                retokenizer.merge(word)
        return document  # the annotators' words would not be made of these tokens
    for name, span_set in record.with_span_sets(scheme).span_annotations.items():
        document.spans[name] = marked(span_set) + unseen(span_set)
    if labels is None:
        return document
    if record.has_span_sets:
        document.spans[SPANS_KEY] = marked(labels) + unseen(labels)
    elif scheme is Scheme.BIO:
        document.set_ents(marked(labels), missing=unseen(labels), default="outside")
    else:
        for index, _, tag in labels.spans:
            document[index].tag_ = tag
            if tag in UNIVERSAL_TAGS:
                document[index].pos_ = tag
    return document
