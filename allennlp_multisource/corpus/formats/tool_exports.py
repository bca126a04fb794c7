"""What the exports of all annotation tools have in common.

A tool's task shows an item: one or several texts, and the user's other fields. Each answer to it has classes,
or spans with attributes and with relations that name their ends by some id. A format only finds those parts.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Optional

from allennlp_multisource.corpus.formats.answers import gather
from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.json_values import JsonObject, Object, expect, record_id
from allennlp_multisource.corpus.merging.repeats import content
from allennlp_multisource.corpus.tables.opening import table_of
from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.model import RELATED, TEXT_SEPARATOR, Details, Document, Relation

OUR_KEYS = ("record", "record_id", "record_texts", "doubt")
"""What we add to a task that we write for an annotation tool. The first two are always there."""
_OF_SUGGESTIONS = ("score", "pattern")
"""Prodigy puts these into `meta` for each suggestion, so they tell no two items apart."""
_VERSIONS_OF_COPIES = 1.5
"""With more tasks than this for each text, the texts were imported once for each annotator."""


def rows_of(opened: OpenFile) -> Iterator[JsonObject]:
    """Yield the rows of an export, whether that is JSON, CSV or Parquet."""
    table = table_of(opened)
    return map(JsonObject, table.objects, map(table.place, range(len(table))))


def item_of(task: JsonObject, data: Object, keys: Sequence[str], *ids: Any) -> Document:
    """Return what a task shows, as a document without labels.

    Args:
        task: The whole row, which has our `record_id` if we wrote it.
        data: The user's own keys in it. Those that are no texts become the document's fields.
        keys: Which of `data` are the texts.
        ids: Without a `record_id`, the first of these that is not `None` is the id.
    """
    is_ours = data.keys() >= set(OUR_KEYS[:2])
    if is_ours and "record_texts" in data:
        keys = str(data["record_texts"]).split(",")
    texts = {key: expect(data.get(key), str, f"`{key}`", task.where) for key in keys}
    text = TEXT_SEPARATOR.join(texts.values())
    taken = *keys, *(OUR_KEYS if is_ours else ())
    fields = {key: cell for key, cell in data.items() if key not in taken and (key, cell) != ("text", text)}
    return Document(
        text,
        id=record_id(task, task.where, *ids),
        origin=task.where,
        texts=texts if keys[1:] else None,
        fields=fields or None,
    )


def gather_tasks(answers: Sequence[Document], findings: Findings, by_id: bool) -> list[Document]:
    """Return a document for each item, with all the answers about it.

    Two tasks with one text are two items if their fields differ or, with `by_id`, if their ids do. But where
    most texts recur with other fields, each was imported once for each annotator, and is one item.
    """

    def version(document: Document) -> Hashable:
        fields = [each for each in (document.fields or {}).items() if each[0] not in _OF_SUGGESTIONS]
        return content(document), (document.id or document.origin) if by_id else repr(sorted(fields))

    texts, versions = list(map(content, answers)), list(map(version, answers))
    are_copies = not by_id and len(set(versions)) > _VERSIONS_OF_COPIES * len(set(texts))
    return gather(answers, findings, texts if are_copies else versions)


class DetailsById(defaultdict[Any, Details]):
    """The attributes and relations of some spans, by whatever id the file gives each span.

    Add those first, and then make the spans. `get` gives `None` for a span that has neither.
    """

    def __init__(self, findings: Findings) -> None:
        super().__init__(Details)
        self.findings = findings

    def relate(self, head: Hashable, tail: Hashable, label: Optional[str], *evidence: Any) -> None:
        """Add and count a relation from the span with the id `head` to that with the id `tail`.

        A consensus's relation has its confidence and its sources as `evidence`.
        """
        self[head].relations.append(Relation(label or RELATED, self[tail], *evidence))
        self.findings.relations += 1
