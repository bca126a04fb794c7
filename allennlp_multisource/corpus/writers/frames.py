"""A corpus as a pandas frame that lines up with the one that it was read from."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Optional

from allennlp_multisource.corpus.files.in_memory import columns_of_frame, with_named_index_as_columns
from allennlp_multisource.corpus.guessing.plan import LABEL_ROLES, Plan
from allennlp_multisource.corpus.writers.items import beside, free_names, whole_items
from allennlp_multisource.documents.labels import Labels


def as_frame(labels: Labels, frame: Any, plans: Optional[list[dict[str, str]]]) -> Any:
    """Return a pandas frame with a row for each item, as `Corpus.to_frame` describes it.

    Args:
        frame: The frame that the labels were read from, whose index and columns are kept, or `None`.
        plans: The roles that reading gave to that frame's columns.
    """
    import pandas

    items, places = whole_items(labels)
    plan = Plan(plans[0] if plans else {})
    given = [] if frame is None else frame.filter(plan.columns(*LABEL_ROLES)).items()
    are_texts = any(pandas.api.types.infer_dtype(cells) == "string" for _, cells in given)
    values = typed_classes(labels.types) if labels.task.classifies and not are_texts else {}

    ours = {name: _typed(cells, values) if values else cells for name, cells in items.answers.items()}
    ours |= items.evidence
    if not labels.sources and "confidence" not in items.fields:  # a plain vote gives none
        ours.setdefault("confidence", [float("nan")] * len(places))
    if frame is None or plan.columns("token", "item"):
        table = pandas.DataFrame(beside(items.columns | ours, items.fields))
        return table if any(items.ids) else table.drop(columns="id")

    # A frame with a row for each judgement keeps only what is about the items, and if it shrinks, no index.
    rows = [int(place.rpartition(":")[2]) - 1 for place in places]
    about_items = [*plan.columns("id", "text", "tokens", "domain"), *items.fields]
    if len(rows) < len(frame) and plan.columns("annotator", "question", "start"):
        frame = with_named_index_as_columns(frame).filter(about_items).iloc[rows].reset_index(drop=True)
    else:
        frame = (frame.filter(about_items) if plan.columns("annotator") else frame).iloc[rows]
    names = free_names(columns_of_frame(frame), items.answers | items.evidence)
    return frame.rename(columns=names).assign(**ours)


def _typed(cells: list[Any], values: dict[str, Any]) -> Any:
    """Return a column of classes as their values. With gaps, a plain list would turn integers into floats."""
    import pandas

    if any(isinstance(cell, list) for cell in cells):
        return [cell and list(map(values.get, cell)) for cell in cells]
    typed = list(map(values.get, cells))
    return pandas.array(typed) if None in typed else typed


def typed_classes(classes: Sequence[str]) -> dict[str, Any]:
    """Return the number or truth value that each class spells, or nothing unless all of them spell one.

    >>> typed_classes(["-1", "2.5"]), typed_classes(["False"]), typed_classes(["1", "007"])
    ({'-1': -1, '2.5': 2.5}, {'False': False}, {})
    """
    with suppress(ValueError):
        values = {name: json.loads(name.lower()) for name in classes}
        if all(
            isinstance(each, (int, float)) and str(each).lower() == name.lower()
            for name, each in values.items()
        ):
            return values
    return {}
