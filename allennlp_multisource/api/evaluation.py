"""Scoring a model on labelled data."""

import html
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Optional

import numpy as np

from allennlp_multisource.api.arguments import python_errors
from allennlp_multisource.api.consensus import aggregate
from allennlp_multisource.api.models import as_model
from allennlp_multisource.api.reading import as_corpus
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.predicted import predicted_sets
from allennlp_multisource.corpus.writers.native import json_lines
from allennlp_multisource.corpus.writers.suffixes import check_suffix, open_output, output_format
from allennlp_multisource.corpus.writers.tables import csv_bytes
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike
from allennlp_multisource.files.progress import progress
from allennlp_multisource.metrics.intervals import Estimate
from allennlp_multisource.metrics.sampling import Sample
from allennlp_multisource.metrics.spans import Score
from allennlp_multisource.reports.cards import with_text
from allennlp_multisource.reports.comparison import MISTAKES, Comparison, as_one_source, as_reference
from allennlp_multisource.reports.data import Match, measure_of
from allennlp_multisource.reports.phrases import joined
from allennlp_multisource.reports.predictions import confidence_in
from allennlp_multisource.reports.terminal import aligned
from allennlp_multisource.reports.wording import counted, interval, percent
from allennlp_multisource.runtime.results import Prediction
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

_ERROR_COLUMNS = ("id", "text", "mistake", "expected", "predicted", "confidence")
ERROR_SUFFIXES = (".csv", ".jsonl", ".gz")
_RECORDS_AT_ONCE = 256
_WIDEST_TABLE = 12
"""The terminal shows the confusions among so many labels."""
_NONE, _OTHER_EDGES = "(none)", "(other edges)"


@dataclass(repr=False)
class Evaluation:
    """A model's scores, as shares from 0 to 1."""

    measure: str
    """What `score` is: `accuracy` for one class or plain tags, and else `F1`."""
    precision: float
    recall: float
    f1: float
    interval: Estimate
    """Of the `score`: its `low` and `high` hold the score on more such data 95 times in 100."""
    records: int
    """How many were scored."""
    against: str
    """What their labels were: `the given labels`, or `the sources' consensus`, which is not the truth."""
    by_label: dict[str, Match]
    baseline: Optional[float]
    """For classes and plain tags, the score of always giving the commonest one."""
    confusions: Counter[tuple[str, str]]
    """How often each expected label met each predicted one, `(none)`, or a span with `(other edges)`."""
    errors: list[dict[str, Any]] = field(default_factory=list)
    """The rows of `errors_frame`."""

    @property
    def score(self) -> float:
        """The headline figure. With one label a position, micro F1 is the accuracy."""
        return self.f1

    @property
    def accuracy(self) -> Optional[float]:
        """The share of right labels for one class or plain tags, and otherwise `None`."""
        return self.f1 if self.measure == "accuracy" else None

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the labels that were expected or predicted, so a rare one counts as much as any."""
        return fmean([match.f1 for match in self.by_label.values()] or [0])

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row for each label, and its precision, recall, F1 and counts."""
        import pandas

        return pandas.DataFrame([{"label": label, **vars(match)} for label, match in self.by_label.items()])

    def confusions_frame(self) -> Any:
        """A pandas data frame of counts, with expected labels as rows and predicted ones as columns."""
        import pandas

        table = pandas.DataFrame.from_dict(self._confusion_rows(self.by_label), orient="index")
        return table.rename_axis(index="expected", columns="predicted")

    def errors_frame(self) -> Any:
        """A pandas data frame with a row for each wrong class or span, the model's surest first.

        It has the record's `id` and `text`, the kind of `mistake`, what was `expected` and `predicted`, the
        model's `confidence`, and the probability of every class or else the spans' words.
        """
        import pandas

        return pandas.DataFrame(self.errors, columns=self._error_columns)

    @python_errors()
    def save_errors(self, path: PathLike) -> None:
        """Write the rows of `errors_frame` as CSV, or as JSON Lines if the name ends in `.jsonl`."""
        check_suffix(path, ERROR_SUFFIXES)
        headings = self._error_columns
        table = csv_bytes([headings, *(list(map(row.get, headings)) for row in self.errors)])
        with open_output(path) as stream:
            stream.writelines(json_lines(self.errors) if output_format(path) == "jsonl" else table)

    @property
    def _error_columns(self) -> list[str]:
        """The usual ones are there even if the model made no error."""
        return list(dict.fromkeys(key for row in self.errors for key in row) or _ERROR_COLUMNS)

    def _confusion_rows(self, labels: Collection[str]) -> dict[str, dict[str, int]]:
        """Return the counts for each expected label, by predicted label, among `labels`."""
        expected = {name for name, _ in self.confusions}
        predicted = {name for _, name in self.confusions}
        rows = [*labels, *(name for name in (_OTHER_EDGES, _NONE) if name in expected)]
        columns = [*labels, *(name for name in (_OTHER_EDGES, _NONE) if name in predicted)]
        return {row: {column: self.confusions[row, column] for column in columns} for row in rows}

    def describe(self) -> list[str]:
        """Return the lines that the command prints: the scores, and the commonest labels' confusions."""
        commonest = sorted(self.by_label, key=lambda label: -self.by_label[label].expected)[:_WIDEST_TABLE]
        rows = [
            {
                "Expected \\ predicted": label or "words",
                **{name or "words": f"{count:,}" for name, count in own.items()},
            }
            | {" F1": percent(self.by_label[label].f1 if label in self.by_label else None)}
            for label, own in self._confusion_rows(sorted(commonest)).items()
        ]
        return [str(self), f"macro F1 {percent(self.macro_f1)}", *(aligned(rows) if rows else ())]

    def __str__(self) -> str:
        score = f"{self.measure} {percent(self.score)} (95% interval {interval(self.interval)})"
        baseline = "" if self.baseline is None else f"; the commonest label scores {percent(self.baseline)}"
        return f"{score} on {counted(self.records, 'record')}, against {self.against}{baseline}"

    def __repr__(self) -> str:
        return f"<Evaluation: {self}>"

    def _repr_html_(self) -> str:
        return "<pre>{}</pre>".format(html.escape("\n".join(self.describe())))


@python_errors()
def evaluate(model: Any, corpus: Corpus) -> Evaluation:
    """Score a model on labelled records.

    Args:
        model: As `train` or `load` gives it, or its path.
        corpus: Gold labels, as `read` gives them or in any form that it takes. Records that have only
            annotators' labels are scored against their consensus, and the result says so. Those from a
            judging queue are weighted by how they were drawn.

    Raises:
        InputError: If the model knows none of the labels.
    """
    model = as_model(model)
    scheme = "BIES" if model.space.scheme is Scheme.BIES else None
    corpus = as_corpus(corpus, language=model.language, scheme=scheme)
    check_known(corpus.labels, model.space)
    records = corpus.records
    starts = progress(range(0, len(records), _RECORDS_AT_ONCE), "Scoring")
    predictions = [
        each for start in starts for each in model.tag_records(records[start : start + _RECORDS_AT_ONCE])
    ]
    return score_labels(
        corpus, predicted_sets(records, predictions, corpus.scheme), model.is_flat, predictions
    )


def check_known(labels: Labels, space: Any) -> None:
    """Refuse labels of which a model knows none, since it could only score 0. `space` is the model's."""
    known = sorted({label for tag in space.tags for _, _, label in space.scheme.spans([tag])})
    if labels.fine_types and set(known).isdisjoint(labels.fine_types):
        raise InputError(
            f"The model knows none of these labels: it has {listed(known)}, and the data has "
            f"{listed(labels.fine_types)}. Is it for this task? If so, rename the data's labels."
        )


def score_labels(
    corpus: Corpus, predicted: Sequence[SpanSet], is_flat: bool, predictions: Sequence[Prediction] = ()
) -> Evaluation:
    """Score the labels that a model gave each record of a corpus.

    `is_flat` says that the model gives one label a position, so that F1 can be called accuracy. Its whole
    `predictions` add the list of errors.
    """
    labels = corpus.labels  # which is made anew from the records each time
    truth, against = _references(corpus, labels)
    given = as_one_source(as_reference(truth, [Record(spans=own) for own in predicted]))
    comparison = Comparison(given, truth, sample=Sample.alone(truth))
    scores, (*_, wanted, weight) = comparison.scores()[0], comparison.by_item(0)
    match, measure = scores.overall, measure_of(labels) if is_flat else "F1"
    baseline = None
    if corpus.scheme is Scheme.PLAIN:
        commonest = comparison.by_type(comparison.wanted).max(initial=0)
        guesses = weight @ wanted if measure == "accuracy" else truth.lengths[truth.answers.record].sum()
        baseline = Score.from_counts(commonest, guesses, weight @ wanted).f1
    types = np.array(comparison.labels.types, object)
    confusions = Counter(
        (name, name) for name in types[comparison.wanted.label[comparison.wanted.is_correct]]
    )
    for each in comparison.confusions(given.answers.source)[0]:
        missing = _OTHER_EDGES if each.mistake == "boundary" else _NONE
        expected = _NONE if each.consensus is None else each.consensus
        found = missing if each.given is None else each.given
        confusions[expected, found] += each.count
    errors = _errors(comparison, predictions) if predictions else ()
    return Evaluation(
        measure=measure,
        precision=match.precision,
        recall=match.recall,
        f1=match.f1,
        interval=comparison.f1(0).estimate(),
        records=scores.records,
        against=against,
        by_label=scores.by_type,
        baseline=baseline,
        confusions=confusions,
        errors=sorted(errors, key=lambda row: -(row["confidence"] or 0)),
    )


def _errors(comparison: Comparison, predictions: Sequence[Prediction]) -> Iterator[dict[str, Any]]:
    """Yield a row for each difference between the model's labels and the true ones.

    A row has the record's id and text, the kind of mistake, the expected and the predicted label with their
    words, and the model's confidence. The model has one answer for every record, so an answer's number is
    also its record's.
    """
    given, truth = comparison.labels, comparison.reference
    for number, mistake, *pair in np.column_stack(comparison.differences).tolist():
        record, prediction = with_text(Record.of(truth.documents[number]), truth.scheme), predictions[number]
        texts = record.as_document().texts or {"text": record.text or ""}
        row: dict[str, Any] = {**texts, "mistake": MISTAKES[mistake]}
        for name, labels, index in zip(("expected", "predicted"), (truth, given), pair, strict=True):
            span = None
            if index >= 0:
                _, start, end, label, _ = (column.item(index) for column in labels.spans)
                span = TokenSpan(start, end, labels.types[label])
            row[name] = span and span.label
            if record.tokens:
                row[f"{name}_words"] = span and joined(record.tokens[span.start : span.end], truth.scheme)
        chances = {
            f"probability_{name}": chance for name, chance in prediction.get("probabilities", {}).items()
        }
        confidence = span and confidence_in(prediction, {span})
        yield {"id": record.id or str(number + 1), **row, "confidence": confidence, **chances}


def _references(corpus: Corpus, labels: Labels) -> tuple[Labels, str]:
    """Return a table with the labels to score against as each record's own, and what those are."""
    records = [record if record.has_own_labels else None for record in corpus.records]
    is_consensus = any(record.given_by is not None for record in corpus.records)
    if any(record.sources and not record.has_own_labels for record in corpus.records):
        records = [own or agreed for own, agreed in zip(records, aggregate(corpus).records, strict=True)]
        is_consensus = len(labels.sources) > 1
    truth = as_reference(labels, [record and record.labelled_by(None) for record in records])
    if not len(truth.answers.record):
        raise InputError("`corpus` has no labels to score against.")
    truth = replace(truth, documents=labels.documents)
    return truth, "the sources' consensus" if is_consensus else "the given labels"
