"""Answers of annotation tools, gathered so that each text is one item with everyone's labels."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Optional, Union

from allennlp_multisource.corpus.alignment import Mark, MarkedText
from allennlp_multisource.corpus.formats.base import Item
from allennlp_multisource.corpus.merging.merging import add_labels, content
from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.record import Record


def answer(
    text: str, annotator: Optional[str], labels: Union[list[Mark], str, None], id: Optional[str], where: str
) -> Item:
    """One person's spans or class for a text. With no labels it is the text alone."""
    if isinstance(labels, list):
        if annotator is None:
            return MarkedText(text, labels, id=id, origin=where)
        return MarkedText(text, annotations={annotator: labels}, id=id, origin=where)
    record = Record(text=text, id=id, origin=where)
    if labels is not None and annotator is not None:
        record.annotations[annotator] = [labels]
    elif labels is not None:
        record.tags = [labels]
    return record


def gather(answers: Iterable[Item], findings: Findings, by_id: bool = False) -> Sequence[Item]:
    """Join the answers about each text. `by_id` keeps equal texts apart if their ids differ."""
    items: dict[Hashable, Item] = {}
    for item in answers:
        key = (item.text.replace("\xa0", " ") if item.text else content(item), item.id if by_id else None)
        earlier = items.setdefault(key, item)
        if isinstance(earlier, Record) and not earlier.is_labelled:
            items[key] = item
        elif type(earlier) is not type(item) and (item.annotations or item.tags is not None):
            message = f"this text has spans and a class (see {earlier.origin}). Export each task apart."
            findings.error("documents among sentences", item.origin, message)
        elif earlier is not item:
            add_labels(earlier, item, findings)
    return list(items.values())
