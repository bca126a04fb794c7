"""spaCy's DocBin: documents with entities, groups of spans, tags or classes."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Optional

from allennlp_multisource.corpus.files.unpacking import too_large
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.json_values import classes
from allennlp_multisource.corpus.formats.segmented import segmentation
from allennlp_multisource.corpus.guessing.asking import the_question, warn_of_unread
from allennlp_multisource.corpus.labels.spellings import UNTYPED
from allennlp_multisource.documents.findings import Unusable, shown
from allennlp_multisource.documents.model import UNSEEN, Annotation, Document, Span
from allennlp_multisource.documents.task import Task

_TAGS = ("tag", "pos")
_OWN_GROUPS = ("sc", "ruler")
"""spaCy's names for a group of spans. Any other group is an annotator's."""


def _recognises(opened: OpenFile) -> bool:
    """Whether the file is compressed MessagePack that begins as a DocBin does."""
    with suppress(zlib.error):
        return b"\xa5attrs" in zlib.decompressobj().decompress(opened.data[:1000], 40)
    return False


def _docs(opened: OpenFile) -> list[Any]:
    """Return the file's `Doc`s, after unpacking it a megabyte at a time to see that it is not too large."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    limit_mb, stream, rest = opened.options.max_expanded_mb, zlib.decompressobj(), opened.data
    try:
        for _ in range(limit_mb):
            stream.decompress(rest, 10**6)
            if not (rest := stream.unconsumed_tail):
                return list(DocBin(store_user_data=True).from_bytes(opened.data).get_docs(Vocab()))
    except (zlib.error, ValueError, LookupError, TypeError) as error:
        message = f"this is no DocBin, or it is damaged ({shown(str(error), 80)}). Save it again."
        raise Unusable("damaged file", opened.file.path, message) from None
    raise too_large(opened.file.path, limit_mb)


def _layers(docs: list[Any], opened: OpenFile) -> dict[Optional[str], str]:
    """Return what to read for each source: a group of spans, or under `None` also `ents`, `cats` or tags.

    Unless an option chooses, whatever has labels comes before the tags and the empty entities that a
    pipeline leaves beside them. Classes beside spans are a question of their own.
    """
    groups = list(dict.fromkeys(name for doc in docs for name in doc.spans))
    labelled = [name for name in ("ents", "cats") if any(getattr(doc, name) for doc in docs)]
    labelled += [name for name in groups if name in _OWN_GROUPS]
    attributes = {"ents": "ENT_IOB", "tag": "TAG", "pos": "POS"}
    others = [name for name, key in attributes.items() if any(doc.has_annotation(key) for doc in docs)]
    chosen = opened.named_by("label_field", labelled + others + groups)
    chosen = chosen or opened.named_by("question", labelled)
    if not chosen and "cats" in labelled:
        the_question(labelled, opened)
    layers: dict[Optional[str], str] = {name: name for name in groups if not (chosen or name in _OWN_GROUPS)}
    if ranked := chosen + labelled + [name for name in others if not (layers and name in _TAGS)]:
        opened.findings.note(f"The documents' `{ranked[0]}` were read as the labels")
        warn_of_unread(labelled[1:], opened)
        layers = {None: ranked[0], **layers}
    return layers


def _parse(opened: OpenFile) -> Iterator[Document]:
    """Yield a document for each `Doc`, with the id, domain, texts and fields that our writer stores."""
    docs = _docs(opened)
    layers, all_classes = _layers(docs, opened), {name for doc in docs for name in doc.cats}
    for number, doc in enumerate(docs, 1):
        where, about = f"{opened.file.path} (document {number})", doc.user_data
        tokens = [token for token in doc if not token.text.isspace()]
        words = [token.text for token in tokens]
        if layers.get(None) == "cats" or "annotations" in about or "features" in about:
            record = Document(doc.text, Task.CLASS, features=about.get("features"), origin=where)
            if set(doc.cats.values()) == {0} and len(all_classes) > 1:  # none of them applies
                record.task, record.reference = Task.CLASSES, Annotation()
            elif doc.cats:
                record.reference = Annotation(classes=classes(dict(doc.cats), where))
            for name, given in about.get("annotations", {}).items():
                record.annotations[name] = Annotation(classes=classes(list(given), where))
        elif opened.options.wants_characters and tokens:
            record = segmentation(words, where)
        else:
            task = Task.TAGS if layers.get(None) in _TAGS else Task.SPANS
            record = Document(doc.text, task, tokens=words, offsets=list(map(_place, tokens)), origin=where)
            for source, layer in layers.items():
                if labels := _labels(doc, tokens, layer, where):
                    record.set_labels(source, labels)
        record.id, record.domain = (str(about[key]) if key in about else None for key in ("id", "domain"))
        record.texts, record.fields = (
            each if isinstance(each := about.get(key), dict) else None for key in ("texts", "fields")
        )
        yield record


def _place(token: Any) -> tuple[int, int]:
    return token.idx, token.idx + len(token)


def _labels(doc: Any, tokens: list[Any], layer: str, where: str) -> Optional[Annotation]:
    """Return the parts of speech as a row of tags, or the entities or a group as character spans."""
    if layer in _TAGS:
        tags = [getattr(token, f"{layer}_") or None for token in tokens]
        return Annotation(tags=tags) if any(tags) else None
    if layer == "ents" and doc.has_annotation("ENT_IOB"):
        given, unseen = doc.ents, [Span(*_place(token), UNSEEN) for token in doc if not token.ent_iob]
    elif layer in doc.spans:
        given, unseen = doc.spans[layer], []
    else:
        return None
    spans = [Span(span.start_char, span.end_char, span.label_ or UNTYPED, where) for span in given]
    return Annotation.of_spans(spans + unseen)


FORMAT = Format("docbin", _recognises, _parse)
