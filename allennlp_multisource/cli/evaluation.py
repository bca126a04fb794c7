"""What our `evaluate` adds to AllenNLP's: an interval, macro F1, the confusions, and a file of the errors."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from allennlp.commands import evaluate
from allennlp.evaluation import SimpleEvaluator
from allennlp.predictors import Predictor

from allennlp_multisource import api
from allennlp_multisource.api.evaluation import ERROR_SUFFIXES, check_known, score_labels
from allennlp_multisource.compat.evaluating import predictions_in
from allennlp_multisource.compat.wrapping import Function, around, installed
from allennlp_multisource.corpus.writers.suffixes import check_suffix
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import check_outputs, show
from allennlp_multisource.models.base import PluginModel


@contextmanager
def summarised(arguments: argparse.Namespace) -> Iterator[None]:
    """Watch the batches that AllenNLP scores, and print a summary of each file afterwards.

    So the summary is of the very records and predictions that its metrics are. Only `--errors` runs the model
    a second time, for its probabilities.
    """
    errors, lines, archives = arguments.errors, list[str](), []
    check_suffix(errors, ERROR_SUFFIXES)
    check_outputs([errors], [arguments.archive_file, arguments.input_file, arguments.weights_file])

    @around(evaluate, "load_archive")
    def keep_archive(original: Function, *others: Any, **options: Any) -> Any:
        archives.append(original(*others, **options))  # with any other weights and overrides
        return archives[0]

    @around(SimpleEvaluator, "__call__")
    def watch(original: Function, evaluator: Any, model: Any, *others: Any, **options: Any) -> Any:
        pairs = []

        @around(type(model), "forward")
        def keep_predictions(forward: Function, model: Any, **batch: Any) -> Any:
            output = forward(model, **batch)
            pairs.extend(predictions_in(batch, model.make_output_human_readable(dict(output))))
            return output

        with installed([keep_predictions] if isinstance(model, PluginModel) else []):
            metrics = original(evaluator, model, *others, **options)
        if errors and (lines or not pairs):
            raise InputError("--errors takes one file of data, and one of this plugin's models.")
        if any(record.is_labelled for record, _ in pairs):
            scheme = model.space.scheme
            corpus = api.Corpus([record for record, _ in pairs], scheme)
            check_known(corpus.labels, model.space)
            predicted = [
                own if isinstance(own, SpanSet) else SpanSet.of_tags(own, scheme) for _, own in pairs
            ]
            lines.extend(["", *score_labels(corpus, predicted, "accuracy" in metrics).describe()])
            if errors:
                api.evaluate(Predictor.from_archive(archives[0]), corpus).save_errors(errors)
                lines.append(f"Wrote {errors}")
        return metrics

    with installed([keep_archive, watch]):
        yield
    show(lines, aside=True)
