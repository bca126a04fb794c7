"""The registered predictors. Each joins a task's class from `runtime` to AllenNLP, and adds no logic."""

from collections.abc import Iterable
from typing import Optional

from allennlp.data import DatasetReader
from allennlp.models import Model
from allennlp.predictors import Predictor

from allennlp_multisource.documents.task import Task
from allennlp_multisource.predictors.base import PluginPredictor
from allennlp_multisource.predictors.inferring import InferringPredictor
from allennlp_multisource.runtime.classifying import Classifier
from allennlp_multisource.runtime.heads import SpanFinder
from allennlp_multisource.runtime.segmenting import Segmenter
from allennlp_multisource.runtime.tagging import Tagger


@Predictor.register("multisource_tagger")
class TaggerPredictor(InferringPredictor, Tagger):
    """Tags a list of `tokens`, or a `sentence`, which may be a whole document.

    It gives `words`, their `tags`, and `spans`, each with its offsets and its probability.
    """


@Predictor.register("multisource_classifier")
class ClassifierPredictor(InferringPredictor, Classifier):
    """Classifies a `text`, its `tokens`, its counts of `features`, or an item's several texts by their names.

    It gives the likeliest `label`, and the `probabilities` of all classes.
    """

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        batch_size: int = 128,
        domain: Optional[str] = None,
    ) -> None:
        super().__init__(model, dataset_reader, frozen, batch_size=batch_size, domain=domain)


@Predictor.register("headed")
class HeadedPredictor(InferringPredictor):
    """Tags a `sentence` or its `tokens`, finds their spans, or classifies a `text`, as the head does."""

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        batch_size: int = 128,
        language: Optional[str] = None,
        window: int = 400,
        domain: Optional[str] = None,
    ) -> None:
        super().__init__(model, dataset_reader, frozen, batch_size, language, window, domain)
        # AllenNLP chooses a predictor by the model's type, and here the task depends on the model's head.
        by_task = {Task.TAGS: _HeadedTagger, Task.SPANS: _HeadedSpanFinder}
        self.__class__ = by_task.get(model.head.task, _HeadedClassifier)


class _HeadedTagger(HeadedPredictor, Tagger):
    pass


class _HeadedClassifier(HeadedPredictor, Classifier):
    pass


class _HeadedSpanFinder(HeadedPredictor, SpanFinder):
    pass


@Predictor.register("word_segmenter")
class SegmenterPredictor(PluginPredictor, Segmenter):
    """Splits a `sentence`, or `tokens` which it joins, into words.

    It gives `words`, their `offsets` in the text, and one of the `tags` B, I, E and S for each character.
    """

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        batch_size: int = 4096,
        domain: Optional[str] = None,
        forced_words: Optional[Iterable[str]] = None,
        keep_runs: Optional[bool] = None,
        window: int = 400,
    ) -> None:
        super().__init__(model, dataset_reader, frozen, batch_size=batch_size, window=window)
        self.configure(domain, forced_words, keep_runs)
