"""Label Studio's CSV and JSON-MIN exports, where a row is one annotation, put back into the form of a task.

A row mixes the task's data with the answers, and a chosen class looks like any other text.
"""

from typing import Any

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.json_values import Object, literal
from allennlp_multisource.corpus.formats.tool_exports import OUR_KEYS
from allennlp_multisource.corpus.guessing.names import SKIP, role_of
from allennlp_multisource.corpus.labels.spellings import is_address
from allennlp_multisource.corpus.tables.opening import table_of
from allennlp_multisource.corpus.tables.table import values_in

_ABOUT = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history"}
_TYPES = ("choices", "taxonomy", "rating", "ranker", "number", "datetime")


def is_row(task: Object) -> bool:
    """Whether an object is a row of CSV or JSON-MIN, and no whole task."""
    return {"annotation_id", "annotator"} <= task.keys()


def questions(opened: OpenFile) -> list[str]:
    """Return the keys that hold answers, or may hold them: all that are not plainly the user's data.

    Plainly data are the text, ids and addresses, whatever a row without an annotation has filled in, and in
    JSON-MIN the keys that come before `id`.
    """
    table = table_of(opened)
    rows, columns = table.objects, {key: cells for key in table.columns if (cells := table.filled(key))}
    keys = [key for key in columns if key not in (*_ABOUT, *OUR_KEYS, "chance_drawn")]
    regions = [key for key in keys if any(_type(part) for value in columns[key] for part in _parts(value))]
    scalars = [key for key in keys if key not in regions]
    longest = max(scalars, key=lambda key: max(len(str(value).split()) for value in columns[key]), default="")
    data = {*(opened.named_by("text_field", keys) or ["text" if "text" in keys else longest])}
    data.update(key for row in rows if not row.get("annotation_id") for key in scalars if row.get(key))
    if table.format == "jsonl":
        for order in map(list, rows):  # JSON-MIN's order is data, id, answers, annotator
            if "id" in order and "annotator" in order[order.index("id") :]:
                data.update(order[: order.index("id")])
    data.update(
        key for key in scalars if role_of(key) in (SKIP, "id", "text") or is_address(str(columns[key][0]))
    )
    named = opened.options.field_names("label_field", keys)
    return [key for key in keys if key not in data or key in regions or key in named]


def as_task(row: Object, questions: list[str]) -> Object:
    """Return a row as the full export has it: a task with its `data`, and with one annotation or none."""
    results = [
        {
            "from_name": key,
            "type": _type(part) or "choices",
            "value": part if isinstance(part, dict) else {"choices": [part]},
        }
        for key in questions
        for part in _parts(row.get(key))
    ]
    annotator = None if row.get("annotator") in ("None", "{}") else row.get("annotator")
    answered = row.get("annotation_id") or results
    return {
        "id": row.get("id"),
        "data": {key: value for key, value in row.items() if key not in _ABOUT and key not in questions},
        "annotations": [{"completed_by": annotator, "result": results}] if answered else [],
    }


def _parts(value: Any) -> list[Any]:
    """Return the answers in a cell, which may hold one, a list, or either of those as JSON."""
    if isinstance(value, str) and value.startswith(('[{"', '{"')):
        value = literal(value) or value
    return [] if value == "" else values_in(value)


def _type(part: Any) -> str:
    """Return the type of a result from its value, which has a key of that name. A bare class has none."""
    keys = part if isinstance(part, dict) else ()
    return next((key for key in keys if key.endswith("labels") or key in _TYPES), "")
