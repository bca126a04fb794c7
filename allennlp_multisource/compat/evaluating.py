"""AllenNLP's `evaluate` prints no scores, and writes its predictions as batches of padded ids."""

import json
from itertools import starmap
from typing import Any, Optional

from allennlp.commands import evaluate
from allennlp.evaluation.serializers.serializers import SimpleSerializer

from allennlp_multisource.compat.wrapping import Function, around
from allennlp_multisource.corpus.writers.writing import record_to_json
from allennlp_multisource.documents.record import Answer, Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.runtime.schemes import Scheme


@around(evaluate, "evaluate_from_archive")
def print_scores(original: Function, *arguments: Any, **options: Any) -> dict[str, Any]:
    """Print the metrics as JSON, which AllenNLP only logs."""
    scores = original(*arguments, **options)
    print(json.dumps(scores, indent=2))
    return scores


def predictions_in(batch: dict[str, Any], output: dict[str, Any]) -> list[tuple[Record, Answer]]:
    """Return each record of a batch with the model's labels for it, from the model's readable output.

    The list is empty unless the batch is from one of our readers, and the model gives tags or spans.
    """
    answers = output.get("tags") or output.get("span_sets") or ()
    records = [each["example"].record for each in batch.get("metadata", ()) if "example" in each]
    return [
        (record, answer if isinstance(answer, SpanSet) else answer[: record.length])
        for record, answer in zip(records, answers, strict=False)
    ]


def _line(record: Record, predicted: Answer) -> str:
    """Return a line of native JSON Lines with the model's labels, and the file's own under `expected`."""
    own = record.without_labels().with_answers({None: predicted})
    if isinstance(predicted, SpanSet) and record.task is Task.CLASS and len(predicted.spans) == 1:
        own = own.with_tags(Scheme.PLAIN)
    given = record_to_json(record)
    expected = next(
        (given[key] for key in ("tags", "spans", "label", "labels", "annotations") if key in given), None
    )
    return json.dumps(record_to_json(own) | {"expected": expected})


@around(SimpleSerializer, "__call__")
def write_predictions_as_records(
    original: Function,
    self: Any,
    batch: dict[str, Any],
    output_dict: dict[str, Any],
    data_loader: Any,
    output_postprocess_function: Optional[Function] = None,
) -> str:
    """Return a line for each record of a batch from one of our readers, and leave others to AllenNLP."""
    if output_postprocess_function is not None:  # only this makes a stock tagger name its tags
        output_dict = output_postprocess_function(output_dict)
    lines = starmap(_line, predictions_in(batch, output_dict))
    return "\n".join(lines) or original(self, batch, output_dict, data_loader)
