"""What a word segmenter has beside its network: word lists, rules, and the scores of words."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Optional

import numpy as np
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance, Vocabulary
from allennlp.nn import RegularizerApplicator
from overrides import overrides
from torch import Tensor

from allennlp_multisource.data.example import Example, LabelSpace, names_in
from allennlp_multisource.data.fields import example_of
from allennlp_multisource.data.indexers import pad
from allennlp_multisource.data.segmentation_reader import (
    TARGET_NAMESPACE,
    WORD_NAMESPACE,
    folded_text,
    labelled_words,
)
from allennlp_multisource.errors import InputError
from allennlp_multisource.metrics.words import WordScorer
from allennlp_multisource.models.base import PluginModel
from allennlp_multisource.modules.segmentation.word_rules import WordRules
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.runtime.characters import to_codes
from allennlp_multisource.runtime.pseudonyms import pseudonym

TARGET = 0
"""The target's domain id."""


class Segmenter(PluginModel):
    """The base of a model that tags characters with B, I, E and S, by the standard of any of its domains.

    `domains` has the target first, and then the sources.
    """

    default_predictor = "word_segmenter"

    def __init__(
        self, vocab: Vocabulary, rules: Optional[WordRules], regularizer: Optional[RegularizerApplicator]
    ) -> None:
        super().__init__(vocab, regularizer)
        self.domains = _domains(vocab, self.space)
        self.rules = rules or WordRules()
        self.training_words = Stored([[] for _ in self.domains])
        """Each domain's words, folded in width and case. Scoring counts any other as out of vocabulary."""
        self._scorer = WordScorer()

    @property
    def has_files(self) -> bool:
        return super().has_files or bool(self.rules.paths)

    @overrides
    def prepare(self, instances: Sequence[Instance]) -> None:
        """Read the word lists, and note each domain's words."""
        super().prepare(instances)
        self.rules.read_files()
        words: list[set[str]] = [set() for _ in self.domains]
        for example in map(example_of, instances):
            words[self.domain_id(example.record.domain)].update(labelled_words(example))
        if kept := set(names_in(self.vocab, WORD_NAMESPACE)):  # a `recurring` vocabulary has fewer
            words = [own & kept for own in words]
        self.training_words.value = list(map(sorted, words))

    def domain_id(self, domain: Optional[str]) -> int:
        """Return a domain's place in `domains`. Text of an unknown domain is segmented as the target's is."""
        name = domain if domain in self.domains else pseudonym(domain or "")
        return self.domains.index(name) if name in self.domains else TARGET

    def gaps_in(self, examples: Sequence[Example]) -> Tensor:
        """Return where the `rules` cut and join, before each character, with the shape (batch, length)."""
        texts = list(map(folded_text, examples))
        sizes = list(map(len, texts))
        return pad(self.rules.gaps(to_codes("".join(texts)), np.cumsum([0, *sizes[:-1]])), sizes)

    def count_words(self, examples: Sequence[Example], tags: Sequence[list[str]]) -> None:
        """Compare the predicted tags with the examples' own, for `get_metrics`."""
        vocabularies = self.training_words.derived(lambda by_domain: list(map(set, by_domain)))
        for example, predicted in zip(examples, tags, strict=True):
            if example.record.tags is not None:
                known = vocabularies[self.domain_id(example.record.domain)]
                self._scorer.add(folded_text(example), predicted, example.record.tags, known)

    @overrides(check_signature=False)
    def tallies(self) -> list[Counter[Any]]:
        return [self._scorer.counts]

    @overrides
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        """Return the scores of the words since the last `reset`. `score` is their F1."""
        metrics = {"score": self._scorer.score().f1} | self._scorer.metrics()
        if reset:
            self._scorer.counts.clear()
        return metrics


def _domains(vocab: Vocabulary, space: LabelSpace) -> list[str]:
    """Return the names of the target and then of the sources. A lone domain is the target, by any name."""
    targets = names_in(vocab, TARGET_NAMESPACE)
    if not targets:
        raise ConfigurationError("The model 'amttl' needs the dataset reader 'bies_cws'.")
    if len(space.sources) == 1:
        return space.sources
    if targets[0] not in space.sources:
        raise InputError(
            f"No training data is from the target domain '{targets[0]}'. Set dataset_reader.target_domain to "
            f"one of: {', '.join(space.sources)}. Or give the target's files as {{path: ..., domain: ...}}."
        )
    return [targets[0], *sorted(set(space.sources) - {targets[0]})]
