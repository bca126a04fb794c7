"""Which of a record's fields hold its text, labels and annotator, and what is left unread."""

from collections.abc import Collection, Iterable
from typing import Any, Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.columns import (
    LABEL_NAME,
    SKIP,
    role_of,
    squeezed,
    the_one,
    warn_of_unread,
)
from allennlp_multisource.corpus.formats.entries import first_objects
from allennlp_multisource.corpus.formats.json_values import Object, record_id
from allennlp_multisource.corpus.formats.label_columns import LAYERS
from allennlp_multisource.corpus.formats.shapes import ENTITY_KEYS, Shape, shape_of
from allennlp_multisource.documents.findings import Unusable, listed

Columns = dict[str, list[Any]]
"""The values of each key, without nulls."""

ENTITY_SHAPES = (Shape.ENTITY_TAGS, Shape.SPANS, Shape.QUOTES)
_REPLIES = ("response", "reply", "completion", "output")


def columns_of(objects: Iterable[Object]) -> Columns:
    columns: Columns = {}
    for item in objects:
        for key, value in item.items():
            if value is not None:
                columns.setdefault(key, []).append(value)
    return columns


def all_columns(opened: OpenFile) -> Columns:
    return opened.once(_all_columns)


def _all_columns(opened: OpenFile) -> Columns:
    return columns_of(first_objects(opened, None))


def text_field(opened: OpenFile) -> Optional[str]:
    """The key that holds the text as one string."""
    columns = all_columns(opened)
    named = opened.named_by("text_field", columns)
    keys = [key for key in named or columns if isinstance(columns[key][0], str)]
    for names in (named, ["text"], ["sentence"], ["data", "input", "passage"]):
        if found := [key for key in keys if key in names or key.strip().lower() in names]:
            return found[0]
    return the_one([key for key in keys if role_of(key) == "text"], "text", opened)


def annotator_field(opened: OpenFile, text: Optional[str]) -> Optional[str]:
    """The key that names the annotator. A `user` may be the author, unless texts are repeated."""
    columns = all_columns(opened)
    keys = [key for key in columns if role_of(key) == "annotator" or key == "annotation_agent"]
    keys = [key for key in keys if shape_of(columns[key]) is Shape.SCALAR]
    if any(squeezed(key).startswith("user") for key in keys):
        texts = list(map(str, columns.get(text or "", ())))
        keys = [key for key in keys if "user" not in key.lower() or len(set(texts)) < 0.7 * len(texts)]
    return next(iter(opened.named_by("annotator_field", columns) or keys), None)


def has_our_ids(opened: OpenFile) -> bool:
    """Whether these are tasks that we wrote, two of which may have one text."""
    return any(record_id(task, opened.at(1)) for task in first_objects(opened, 5))


def report_unread(read: Collection[Optional[str]], labelled: bool, opened: OpenFile) -> None:
    """Name the keys that were not read, with a warning for those that may hold labels."""
    within = {key.partition(".")[0] for key in read if key}
    unread = {
        key: values
        for key, values in all_columns(opened).items()
        if key not in read and key not in within and shape_of(values)
    }
    suspects = [key for key, values in unread.items() if _may_hold_labels(key, values, labelled)]
    plain = [key for key in suspects if _holds_labels(key, unread[key]) or key.lower() in _REPLIES]
    if plain and not labelled and not opened.options.label_field:
        message = (
            f"`{plain[0]}` seems to hold labels, and none could be read. Name the key that holds them "
            "(--label-field). A language model's answer must hold JSON, such as "
            '[{"text": "Ada", "type": "PER"}].'
        )
        raise Unusable("labels not read", opened.file.path, message)
    warn_of_unread(suspects, opened)
    if others := [key for key in unread if key not in suspects]:
        opened.findings.note(f"Keys not read: {listed(others)}")


def _may_hold_labels(key: str, values: list[Any], labelled: bool) -> bool:
    if labelled and squeezed(key) in LAYERS:
        return False
    if _holds_labels(key, values) or LABEL_NAME.search(key):
        return True
    return not labelled and role_of(key) not in (SKIP, "id", "domain", "annotator") and key != "meta"


def _holds_labels(key: str, values: list[Any]) -> bool:
    """Whether a field plainly holds entities, itself or somewhere within."""
    shape = shape_of(values)
    if shape is Shape.SCALAR:
        return False
    return shape in ENTITY_SHAPES or key in ENTITY_KEYS or _holds_entities(values[:100])


def _holds_entities(values: list[Any], depth: int = 3) -> bool:
    """Whether objects hold entities somewhere within."""
    objects = [
        item
        for value in values
        for item in (value if isinstance(value, list) else [value])
        if isinstance(item, dict)
    ]
    return depth > 0 and any(
        shape_of(inner) in ENTITY_SHAPES or _holds_entities(inner, depth - 1)
        for inner in columns_of(objects).values()
    )
