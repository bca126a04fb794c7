"""`evaluate --predictions-output-file` dumps each batch, with its padded ids, where people expect records."""

import json
from dataclasses import replace
from typing import Any

from allennlp.evaluation.serializers.serializers import SimpleSerializer

from allennlp_multisource.compat.wrapping import Function, around
from allennlp_multisource.corpus.writers.writing import record_to_json
from allennlp_multisource.documents.record import Record, Tags


def _line(record: Record, predicted: Tags) -> str:
    """Native JSON Lines with the model's labels. The file's own labels are under `expected`."""
    row = record_to_json(replace(record.without_labels(), tags=predicted))
    given = record_to_json(record)
    expected = next((given[key] for key in ("tags", "label", "annotations") if key in given), None)
    return json.dumps(row | {"expected": expected})


@around(SimpleSerializer, "__call__")
def _serialize(
    original: Function, self: Any, batch: Any, output_dict: Any, *others: Any, **options: Any
) -> str:
    records: list[Any] = [getattr(example, "record", None) for example in batch.get("examples", [None])]
    if not isinstance(records[0], Record) or "tags" not in output_dict:
        return original(self, batch, output_dict, *others, **options)
    return "\n".join(map(_line, records, output_dict["tags"]))
