"""Records as spaCy documents."""

import logging
from collections.abc import Sequence
from typing import Any, Optional

from allennlp_multisource.documents.counting import count_tags
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.tokenizing import blank_pipeline

logger = logging.getLogger(__name__)


def docbin_bytes(records: Sequence[Record], language: str) -> bytes:
    """One `Doc` a record. A record's only labelling is what spaCy trains on; annotators are span groups."""
    from spacy.tokens import DocBin

    pipeline = blank_pipeline(language)
    tags = count_tags(records)
    scheme = Scheme.of(tags)
    single_source = len({name for record in records for name in record.annotations}) == 1
    documents = DocBin(store_user_data=True)
    undecided = 0
    for record in records:
        labels = record.tags
        if labels is None and single_source:
            labels = next(iter(record.annotations.values()), None)
        undecided += labels is None and record.is_labelled
        if record.is_document:
            document = pipeline.make_doc(record.text or "")
            if labels and labels[0] is not None:
                document.cats = {name: float(name == labels[0]) for name in sorted(tags)}
            kept = {"features": record.features, "annotations": record.annotations}
        else:
            document = _sentence(pipeline.vocab, record, labels, scheme)
            kept = {}
        for name, value in {"id": record.id, "domain": record.domain, **kept}.items():
            if value:
                document.user_data[name] = value
        documents.add(document)
    if undecided:
        logger.warning(
            "warning: %d records hold only annotators' labels, which spaCy does not train on. "
            "Use `aggregate -o OUT.spacy` for consensus labels.",
            undecided,
        )
    if empty := sum(record.tokens.count("") for record in records if record.tokens):
        logger.warning("warning: empty tokens written as a space: %d", empty)
    return documents.to_bytes()


def _sentence(vocab: Any, record: Record, labels: Optional[Tags], scheme: Scheme) -> Any:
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

    def spans(tags: Tags) -> list[Any]:
        return [Span(document, start, end, label) for start, end, label in scheme.spans(tags)]

    for name, tags in record.annotations.items():
        document.spans[name] = spans(tags)
    if labels is None:
        return document
    if scheme is Scheme.BIO:
        unknown = [document[index : index + 1] for index, tag in enumerate(labels) if tag is None]
        document.set_ents(spans(labels), missing=unknown, default="outside")
    elif scheme is Scheme.PLAIN:
        for token, tag in zip(document, labels, strict=True):
            token.tag_ = tag or ""
            if tag in UNIVERSAL_TAGS:
                token.pos_ = tag
    else:
        with document.retokenize() as retokenizer:
            for word in spans(labels):
                retokenizer.merge(word)
    return document
