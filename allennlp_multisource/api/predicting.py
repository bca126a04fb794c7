"""Running a model on data, with its answers as a corpus."""

from dataclasses import fields, replace
from typing import Any

from allennlp_multisource.api.arguments import python_errors
from allennlp_multisource.api.models import as_model, texts_as_table
from allennlp_multisource.api.reading import as_corpus
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.predicted import predicted_records
from allennlp_multisource.runtime.schemes import Scheme


@python_errors()
def predict(model: Any, data: Any, **options: Any) -> Corpus:
    """Label every item with a model.

    Args:
        model: As `train` or `load` gives it, or the path of an archive or an export.
        data: A corpus, anything that `read` takes, or texts in a list or a pandas column. It needs no labels.
        **options: As for `read`, such as `text_field`. A model of several texts looks for those of training.

    Returns:
        The items in order, each with its other fields, and with the model's labels and confidences in place
        of any that it had. `to_frame()` lines up with a data frame that was given, and `write` saves them.
    """
    model = as_model(model)
    scheme = model.space.scheme
    # No column is read as labels, so each row of a table is an item, and keeps all its cells.
    reading = {"raw_text": True, "label_field": "none", "annotator_field": "none", "language": model.language}
    if model.text_fields:
        reading["text_field"] = [f"{name}?" for name in model.text_fields]
    if scheme is Scheme.BIES:
        reading["scheme"] = scheme.value
    corpus = as_corpus(texts_as_table(data), "data", **reading | options)
    kept: dict[str, Any] = {each.name: getattr(corpus, each.name) for each in fields(Corpus)}
    return replace(Corpus(**kept), records=list(predicted_records(model, corpus.rows)), scheme=scheme)
