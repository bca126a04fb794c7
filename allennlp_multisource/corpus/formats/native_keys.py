"""Which keys of a JSON file stand for the native record's, whatever they are called."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple, Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.columns import LABEL_NAME, role_of, squeezed, the_one
from allennlp_multisource.corpus.formats.entries import first_objects
from allennlp_multisource.corpus.formats.fields import Columns, all_columns, annotator_field, text_field
from allennlp_multisource.corpus.formats.json_values import is_strings
from allennlp_multisource.corpus.formats.label_columns import LAYERS, are_annotators
from allennlp_multisource.corpus.formats.shapes import Shape, shape_of

_AS_THEY_ARE = (
    "annotations",
    "features",
    "offsets",
    "id",
    "domain",
    "scope",
    "scopes",
    "confidences",
    "sources",
    "probabilities",
)
_LABELS = ("tags", "ner_tags", "labels", "spans", "label")
_CLASSES = ("sentiment", "polarity", "intent", "target", "cats")
_ENTITIES = (Shape.ENTITY_TAGS, Shape.SPANS)


class NativeKeys(NamedTuple):
    renamed: dict[str, str]
    """The native key for each of the file's that is read."""
    annotators: list[str]
    """The keys that each hold the labels of the annotator after whom they are named."""


def native_keys(opened: OpenFile) -> NativeKeys:
    columns = all_columns(opened)
    plain = {key: key.strip().lower() for key in columns}
    renamed = {key: name for key, name in plain.items() if name in _AS_THEY_ARE}
    if "id" not in renamed.values() and "custom_id" in columns:
        renamed["custom_id"] = "id"
    lists = [key for key, values in columns.items() if isinstance(values[0], list)]
    named = opened.named_by("text_field", columns)
    tokens = [key for key in lists if key in named or (not named and plain[key] in ("tokens", "words"))]
    if not tokens and not named:
        tokens = [key for key in lists if role_of(key) in ("token", "text", "sentence")][:1]
    text = text_field(opened)
    if not named:
        renamed |= {key: name for key, name in plain.items() if name in ("text", "sentence")}
    if (
        text is not None
        and text not in renamed
        and not (tokens and len(columns[text]) < len(columns[tokens[0]]))
    ):
        renamed[text] = "text"
    renamed |= dict.fromkeys(tokens, "tokens")
    if annotator := annotator_field(opened, next(iter(tokens), text)):
        renamed[annotator] = "annotator"
    labels = opened.named_by("label_field", columns)
    if labels:
        renamed = {key: name for key, name in renamed.items() if name != "annotations"}
    elif labels := _usual_labels([key for name in _LABELS for key in plain if plain[key] == name], opened):
        return NativeKeys(
            renamed | {key: _native_name(key, columns[key], bool(tokens)) for key in labels}, []
        )
    elif "annotations" not in renamed.values():
        labels = _other_labels({key: columns[key] for key in columns if key not in renamed}, tokens, opened)
    if len(labels) == 1:
        return NativeKeys(
            renamed | {labels[0]: _native_name(labels[0], columns[labels[0]], bool(tokens))}, []
        )
    return NativeKeys(renamed, labels)


def _usual_labels(keys: list[str], opened: OpenFile) -> list[str]:
    """Records may differ in their key. Where one has several, entities come before other tags or a class."""
    if len(keys) < 2:
        return keys
    keys.sort(key=lambda key: shape_of(all_columns(opened)[key]) not in _ENTITIES)
    together = [item for item in first_objects(opened, None) if item.get(keys[0]) is not None]
    return [key for key in keys if key == keys[0] or all(item.get(key) is None for item in together)]


def _other_labels(columns: Columns, tokens: list[str], opened: OpenFile) -> list[str]:
    """The labels of a file with none of the usual keys: plainly entities, or else under a telling name."""
    shapes = {key: shape_of(values) for key, values in columns.items() if not key.lower().startswith("pred")}
    entities = [key for key in shapes if shapes[key] in _ENTITIES and squeezed(key) not in LAYERS]
    if tokens:
        others = [key for key in shapes if shapes[key] is Shape.LIST]
        others = [
            key
            for key in others
            if LABEL_NAME.search(key) or squeezed(key) in LAYERS or role_of(key) == "tag"
        ]
    else:
        others = [key for key in shapes if shapes[key] and (role_of(key) == "tag" or key.lower() in _CLASSES)]
    flags = [
        key
        for key in shapes
        if shapes[key] is Shape.SCALAR and all(type(each) is int and each in (0, 1) for each in columns[key])
    ]
    lists = [key for key in shapes if shapes[key] is Shape.LIST and all(map(is_strings, columns[key]))]
    if not entities and not others and not tokens:
        if len(flags) > 1:
            return flags
        if len(lists) > 1 and are_annotators([_counted(columns[key]) for key in lists]):
            return lists
    keys = entities or others
    keys = [key for key in keys if role_of(key) == "tag"] or keys
    of_tags = all(shapes[key] is Shape.ENTITY_TAGS for key in keys)
    if (
        len(keys) > 1
        and of_tags
        and (opened.options.columns_are or are_annotators([_counted(columns[key]) for key in keys]))
    ):
        opened.findings.note(f"Keys read as annotators: {', '.join(keys)}; `label_field` overrules this")
    elif key := the_one(keys, "label", opened):
        opened.findings.note(f"The labels were taken from `{key}`; `label_field` overrules this")
    return keys


def _counted(values: Iterable[Any]) -> Counter[str]:
    return Counter(tag for tags in values if isinstance(tags, list) for tag in tags if isinstance(tag, str))


def _native_name(key: str, values: list[Any], has_tokens: bool) -> str:
    first: Optional[Any] = next((value for value in values if value), values[0])
    if isinstance(first, dict):  # of annotators, unless it is spaCy's score for each class
        return "label" if key == "cats" else "spans"
    if isinstance(first, list):
        if not first or isinstance(first[0], (list, dict)):
            return "spans"
        if has_tokens or shape_of(values) is Shape.ENTITY_TAGS:
            return "tags"
        return "labels" if key == "labels" else "label"
    words = [str(value).split() for value in values[:100]]
    return "tags" if max(map(len, words)) > 1 and shape_of(words) is Shape.ENTITY_TAGS else "label"
