"""A corpus as columns with a row for each item. Every table and frame that we write is made of these."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple, Optional

import numpy as np

from allennlp_multisource.corpus.guessing.names import annotator_heading
from allennlp_multisource.corpus.tables.items import FIELDS, TEXTS, prefixed, under
from allennlp_multisource.corpus.tables.table import Columns, columns_of, names_of
from allennlp_multisource.corpus.writers.native import documents_to_json, rounded
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.task import Task


class Items(NamedTuple):
    """The parts of a table with a row for each item, in the order in which they are written."""

    ids: list[Optional[str]]
    texts: Columns
    """`text`, or an item's several texts under their own names."""
    answers: Columns
    """The items' own labels, and then each source's. `None` is no answer."""
    evidence: Columns
    """`confidence` and `score`, if any item has one."""
    fields: Columns
    """`domain` if any item has one, and the user's other columns."""

    @classmethod
    def of(cls, about: Columns, answers: Columns) -> "Items":
        """Return the items that `about_documents` describes, with these labels."""

        def present(*names: str) -> Columns:
            return {name: about[name] for name in names if set(about.get(name, ())) - {None}}

        texts = under(TEXTS, about) or {"text": about["text"]}
        fields = beside(present("domain"), under(FIELDS, about))
        return cls(about["id"], texts, answers, present("confidence", "score"), fields)

    @property
    def columns(self) -> Columns:
        """All columns but the fields. A text that has the name of another column is renamed."""
        ours = {"id": self.ids} | self.answers | self.evidence
        names = free_names(self.texts, ours)
        return {"id": self.ids} | {free: self.texts[name] for name, free in names.items()} | ours


def about_documents(documents: Iterable[Document]) -> Columns:
    """Return a column for each thing that documents hold besides their labels, such as `id` and `text`.

    A large table of classes has those columns already, and then no document is made.
    """
    if columns := getattr(documents, "columns", None):
        return {name: documents.column(name) for name in columns}  # type: ignore[attr-defined]
    return {"id": [], "text": []} | columns_of(list(map(_about, documents)))


def _about(document: Document) -> dict[str, Any]:
    """Return one document's row of `about_documents`."""
    confidences, score = document.evidence.confidences, document.evidence.score
    return {
        "id": document.id,
        "text": document.text,
        "domain": document.domain,
        "confidence": rounded(min(confidences)) if confidences else None,
        "score": score,
        **prefixed(TEXTS, document.texts),
        **prefixed(FIELDS, document.fields),
    }


def headings(labels: Labels, own: str) -> dict[Optional[str], str]:
    """Return the heading of each source's column, after `own` for any labels of the records' own."""
    sources = labels.sources
    if all(map(str.isdecimal, sources)):  # numbered columns keep their order
        sources = sorted(sources, key=lambda name: (len(name), name))
    named: dict[Optional[str], str] = {name: annotator_heading(name) for name in sources}
    return {None: own, **named} if not sources or (labels.answers.source < 0).any() else named


def class_items(labels: Labels) -> Items:
    """Return documents to classify as items, straight from the columns and so without any `Record`."""
    classes = np.array(labels.types, object)[labels.spans.label]
    answer = labels.spans.answer
    if labels.task is Task.CLASSES:
        answer = np.arange(len(labels.answers.record))
        lists = np.split(classes, np.cumsum(labels.per_answer()))
        classes = np.fromiter(map(list, lists), object, len(answer))
    grid = np.full((len(labels.sources) + 1, len(labels)), None)  # the last row is for the own labels
    grid[labels.answers.source[answer], labels.answers.record[answer]] = classes
    by_source = dict(zip([*labels.sources, None], grid, strict=True))
    named = headings(labels, "label" if labels.task is Task.CLASS else "labels")
    answers = {heading: by_source[source].tolist() for source, heading in named.items()}
    return Items.of(about_documents(labels.documents), answers)


def whole_items(labels: Labels) -> tuple[Items, list[str]]:
    """Return a corpus as whole items, and the place in the input of each.

    A text that was split into sentences is one item, with character spans. The confidence of several spans
    or classes is the lowest of theirs.
    """
    if labels.task.classifies:
        return class_items(labels), [document.origin for document in labels.documents]
    about, answers, places = [], [], []
    named = headings(labels, "spans")
    for _, group in groupby(list(labels), lambda record: id(record.whole or record)):
        sentences = list(group)
        for whole in documents_to_json(sentences):
            given = {None: whole.get("spans"), **whole.get("annotations", {})}
            chances = [span["confidence"] for span in given[None] or () if "confidence" in span]
            own = {"id": whole.get("id"), "text": whole["text"], "confidence": min(chances, default=None)}
            about.append(_about(sentences[0].as_document()) | own)
            relations = {"relations": whole["relations"]} if "relations" in whole else {}
            answers.append({heading: given.get(source) for source, heading in named.items()} | relations)
            places.append(sentences[0].origin)
    return Items.of(columns_of(about), columns_of(answers)), places


def free_names(theirs: Mapping[Any, Sequence[Any]], ours: Columns) -> dict[Any, Any]:
    """Return a name for each of the user's columns, such that neither it nor one of ours is lost.

    A column that has the name of one of ours gets `_input` after it, unless the two hold the same.

    >>> free_names({"label": ["old"], "kim": [1], "url": ["a"]}, {"label": ["new"], "kim": ["1"]})
    {'label': 'label_input', 'kim': 'kim', 'url': 'url'}
    """
    names = {name: name for name in theirs}
    for name in names.keys() & ours.keys():
        if names_of(theirs[name]) != names_of(ours[name]):
            while names[name] in ours or names[name] in theirs:
                names[name] += "_input"
    return names


def beside(ours: Columns, theirs: Columns) -> Columns:
    """Return our columns and then the user's, under their `free_names`."""
    return ours | {free: theirs[name] for name, free in free_names(theirs, ours).items()}
