"""Comparing an export with its archive: on sample text always, and on labelled text where there is some."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

import numpy as np

from allennlp_multisource.corpus.predicted import labels_of, with_prediction
from allennlp_multisource.corpus.reading import inspect_corpus
from allennlp_multisource.data.example import Example, names_in
from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Record
from allennlp_multisource.metrics.spans import Scorer, against_gold
from allennlp_multisource.runtime.results import Prediction
from allennlp_multisource.runtime.schemes import Scheme

_ODD_TEXTS = ["", "x", "Zoë's 3.5% — see https://example.org/a?b=1 😀\n\nÉTÉ 東京 " + "ab" * 30]
_LONGEST = 450
"""Characters, which a segmenter reads in several windows."""


class Agreement(NamedTuple):
    """How closely an export's answers match its archive's."""

    texts: int
    same: int
    """The texts with the same tags throughout."""
    largest_gap: float
    """Between two probabilities or source weights."""

    @property
    def is_exact(self) -> bool:
        """Whether the two are the same model.

        A few texts may have other tags with the same probabilities. Those are ties, as in a run of unknown
        characters.
        """
        return self.largest_gap < 0.01 and self.same >= 0.95 * self.texts


def sample_texts(predictor: Any) -> list[Record]:
    """Return records to compare an export and its archive on, without any of the user's data.

    They are generated sentences, random runs of the model's own vocabulary, and a few odd texts.
    """
    segments = hasattr(predictor, "segment")
    sample, space = ("forum/forum_test.txt", "") if segments else ("conll2003/eng.testb", " ")
    texts = [space.join(each.tokens or ()) for each in inspect_corpus(SAMPLES / sample).records[:40]]
    vocab, chance = predictor._model.vocab, random.Random(0)
    known = [word for name in ("tokens", "features") for word in names_in(vocab, name)[2:]]
    words = known or space.join(texts).split(" ")
    sizes = [*range(1, 21), _LONGEST]
    drawn = [space.join(chance.choices(words, k=size))[:_LONGEST] for size in sizes]
    texts += [*drawn, *_ODD_TEXTS]
    # For a model of several texts, each item has the texts before its own as its later ones.
    items = (
        {name: texts[number - place] for place, name in enumerate(predictor.text_fields)}
        for number in range(len(texts))
    )
    return [Record(text=text, document=Document(texts=item)) for text, item in zip(texts, items, strict=True)]


def _labels(prediction: Prediction) -> object:
    """Return what must be equal in two predictions: their tags, or else their spans or classes."""
    return prediction.get("tags") or labels_of(prediction, Scheme.PLAIN)


def _numbers(prediction: Prediction) -> list[float]:
    """Return what must be close in two predictions: confidences, probabilities and source weights."""
    chances = [span["confidence"] for span in prediction.get("spans", ())]
    return [
        *chances,
        *prediction.get("probabilities", {}).values(),
        *prediction.get("source_weights", {}).values(),
    ]


class Outputs(NamedTuple):
    """All that a model says about the sample texts."""

    predictions: list[Prediction]
    doubts: list[np.ndarray]

    @classmethod
    def of(cls, model: Any, texts: Sequence[Record]) -> "Outputs":
        """Run a model on all texts for the consensus, and on a few for its first and its last domain."""
        answers = cls([], [])
        domains: list[Optional[str]] = [None, *model.domains[:1], *model.domains[1:][-1:]]
        for domain in domains:
            model.domain = domain
            chosen = texts[1::10] if domain else texts
            answers.predictions.extend(model.tag_records(chosen))
            answers.doubts.extend(model.doubts(chosen))
        model.domain = None
        return answers

    def agreement(self, other: "Outputs") -> Agreement:
        """Compare these outputs with another model's for the same texts."""
        pairs = zip(self.predictions, other.predictions, strict=True)
        same = [(_numbers(one), _numbers(two)) for one, two in pairs if _labels(one) == _labels(two)]
        gaps = [np.subtract(one, two) for one, two in same]
        gaps += [one - two for one, two in zip(self.doubts, other.doubts, strict=True)]
        gap = np.abs(np.concatenate(gaps)).max(initial=0)
        return Agreement(len(self.predictions), len(same), float(gap))


def score(model: Any, examples: Sequence[Example]) -> float:
    """Return a model's F1, or its accuracy for plain tags and classes, as `evaluate` gives it, in points."""
    scheme = model.space.scheme
    scorer = Scorer(scheme)
    for example, prediction in zip(
        examples, model.tag_records([each.record for each in examples]), strict=True
    ):
        if example.target or not model.is_flat:
            for given, expected in against_gold([labels_of(prediction, scheme)], [example.reference], scheme):
                scorer.add_sets(given, expected)
            continue
        tags = with_prediction(example.record, prediction, scheme).tags or []
        example.count_matches(scorer, tags, example.references)
    return 100 * scorer.score().f1
