"""From a document, or an item's several texts, to a classifier's inputs, and from its outputs to classes.

Training makes a document's words and features with these same functions.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, pairwise
from typing import Optional

import numpy as np
from numpy import ndarray

from ..errors import InputError
from .batching import BatchLimit
from .indexing import Arrays, Sentences, bag, bag_inputs, padded
from .model import TextModel
from .pieces import TEXT_BREAK, WordPieces
from .requests import BETWEEN_TEXTS, Request, whole_text
from .results import Prediction
from .tokenizing import document_words

_CHARACTERS_A_BATCH = 10_000
_COUNTED_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:'\w+)?|[!?]")
_OVERLAP_STEPS = 10


def texts_of(request: Request, names: Sequence[str]) -> Sequence[str]:
    """Return a request's texts in the order of `names`, or without names as one text.

    Texts that have those names are found by them, and others count by their place. One string will do for
    several if blank lines divide it into as many.
    """
    if not names or not whole_text(request).strip():
        return [whole_text(request)] * max(len(names), 1)
    texts = request.texts or whole_text(request).split(BETWEEN_TEXTS)
    if isinstance(texts, Mapping):
        texts = [texts[name] for name in (names if texts.keys() >= set(names) else texts)]
    if len(texts) != len(names):
        raise InputError(
            f"This model reads {len(names)} texts an item, and was given {len(texts)}. Name their columns, "
            f"as in --text-field '{','.join(names)}'. In Python, a tuple or a dict holds them."
        )
    return texts


def words_of(texts: Sequence[str], pieces: Optional[WordPieces]) -> list[str]:
    """Return the words that an encoder reads: those of each text, with `TEXT_BREAK` between two texts.

    With a transformer's `pieces`, several texts are shortened until it can read them all at once. One text
    stays whole, since it can be read in windows.
    """
    parts = [document_words(text, pieces is not None and pieces.running_text) for text in texts]
    if pieces is not None and len(parts) > 1:
        parts = pieces.truncated(parts)
    return [word for part in parts for word in (TEXT_BREAK, *part)][1:]


def text_numbers(documents: Sentences) -> ndarray:
    """Return which of its item's texts each word belongs to, from 1, with 0 at padding: (items, words)."""
    lengths = list(map(len, documents))
    breaks = padded([word == TEXT_BREAK for word in chain.from_iterable(documents)], lengths)
    return (1 + breaks.cumsum(1)) * padded(1, lengths)


def features_of(texts: Sequence[str], spelled: bool) -> dict[str, float]:
    """Count an item's lower-cased words and pairs of neighbours, named as in the `feature:count` format.

    With `spelled`, each run of three or four characters within a word counts too, after a `#`. The runs let
    a linear model see through endings, compounds and misspellings.

    The features of a later text start with its number, so that a word may mean something else there. A
    linear model cannot compare two texts by itself, so it is also told which words of a text the one before
    it lacks, and how much of it that one has.

    >>> sorted(features_of(["Kim left", "Lee left"], spelled=False))[:7]
    ['2:lee', '2:lee_left', '2:left', '2:new:lee', '2:overlap:0', '2:overlap:1', '2:overlap:2']
    """
    features: dict[str, float] = {}
    earlier: set[str] = set()
    for number, text in enumerate(map(str.lower, texts), 1):
        words = _COUNTED_WORD.findall(text)
        runs = chain.from_iterable(map(_runs_in, text.split())) if spelled else ()
        counts = Counter(chain(words, map("_".join, pairwise(words)), runs))
        if number == 1:
            features.update(counts)
        else:
            counts.update(_differences(words, earlier))
            features.update({f"{number}:{name}": count for name, count in counts.items()})
        earlier = set(words)
    return features


@lru_cache(maxsize=100_000)
def _runs_in(word: str) -> list[str]:
    """Return a word's character trigrams and four-grams. A space stands for each of its edges."""
    edged = f" {word} "
    return [f"#{edged[start : start + size]}" for size in (3, 4) for start in range(len(edged) - size + 1)]


def _differences(words: list[str], earlier: set[str]) -> Counter[str]:
    """Count the features that compare a text's `words` with those of the text before it.

    There is one for each new word, and one for each tenth of the text that is not new. The latter count as
    often as the text has words, or tf-idf would drown them in the other features.
    """
    new = [f"new:{word}" for word in words if word not in earlier]
    steps = _OVERLAP_STEPS * (len(words) - len(new)) // max(len(words), 1)
    return Counter(new + [f"overlap:{step}" for step in range(steps + 1)] * len(words))


class Classifier(TextModel):
    """Gives a document its likeliest `label` or all its `labels`, and the `probabilities` of all classes."""

    classifies = True

    @property
    def is_flat(self) -> bool:  # type: ignore[override]
        """Whether a document gets one class. A head that gives several has a threshold for each."""
        return self.network.manifest.get("thresholds") is None

    @property
    def _has_sources(self) -> bool:
        """Whether it is ConNet's classifier, which takes a document for a sentence of one tag."""
        return self.network.manifest["task"] == "classifier"

    def inputs(self, requests: Sequence[Request]) -> Arrays:
        """Return the network's inputs for a batch: words for an encoder, or else counts of features."""
        ids = self.network.feature_ids
        if ids is None:
            documents = [words_of(texts_of(each, self.text_fields), self.network.pieces) for each in requests]
            return self.network.index(documents) | {"text_numbers": text_numbers(documents)}
        return bag_inputs([bag(self._features(request), ids) for request in requests])

    def _features(self, request: Request) -> dict[str, float]:
        """Return the counts that a request brings, or else those of its text."""
        if request.features is not None:
            return request.features
        return features_of(texts_of(request, self.text_fields), spelled=not self._has_sources)

    def _predict(self, requests: Sequence[Request], domain: Optional[str]) -> list[Prediction]:
        run = partial(self._by_sources, domain) if self._has_sources else self._by_head
        sizes = (len(whole_text(request)) for request in requests)
        return BatchLimit(self.batch_size, _CHARACTERS_A_BATCH).map(run, requests, sizes)

    def _by_head(self, requests: Sequence[Request]) -> list[Prediction]:
        """Classify a batch with a head that gives the classes' probabilities itself."""
        chances = self.network.head_outputs(self.inputs(requests))  # (documents, classes)
        return list(map(self._prediction, chances, chances.argmax(1)))

    def _by_sources(self, domain: Optional[str], requests: Sequence[Request]) -> list[Prediction]:
        """Classify a batch with ConNet, whose CRF has one position, and add its attention on the sources."""
        scores = self.network.tag_scores(self.inputs(requests), domain)
        predictions = list(map(self._prediction, scores.marginals()[:, 0], scores.path[:, 0]))
        for prediction, weights in zip(predictions, scores.source_weights, strict=False):
            prediction["source_weights"] = weights
        return predictions

    def _prediction(self, chances: ndarray, best: int) -> Prediction:
        """Return the answer for one document, from the probability of each class.

        It has the class `best` or, from a head with thresholds, every class that is above its own.
        """
        classes = self.space.tags
        probabilities = dict(zip(classes, chances.tolist(), strict=True))
        if self.is_flat:
            return {"label": classes[best], "probabilities": probabilities}
        chosen = np.flatnonzero(chances > self.network.manifest["thresholds"])
        return {"labels": sorted(classes[number] for number in chosen), "probabilities": probabilities}

    def _doubt(self, requests: Sequence[Request], domain: Optional[str]) -> list[ndarray]:
        """Return one number a document: the chance that its class is wrong, or the expected errors."""
        rows = [list(each["probabilities"].values()) for each in self._predict(requests, domain)]
        chances = np.array(rows)  # (documents, classes)
        doubts = 1 - chances.max(1) if self.is_flat else np.minimum(chances, 1 - chances).sum(1)
        return list(doubts[:, None])
