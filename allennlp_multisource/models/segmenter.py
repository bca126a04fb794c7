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
from allennlp_multisource.data.segmentation_reader import TARGET_NAMESPACE, WORD_NAMESPACE
from allennlp_multisource.errors import InputError
from allennlp_multisource.metrics.words import WordScorer
from allennlp_multisource.models.base import PluginModel
from allennlp_multisource.modules.segmentation.word_rules import WordRules
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.runtime.characters import fold, to_codes
from allennlp_multisource.runtime.pseudonyms import pseudonym
from allennlp_multisource.runtime.schemes import Scheme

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
        """By domain, folded. They tell which words are OOV."""
        self._vocabularies: tuple[Any, list[set[str]]] = (None, [])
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
            text, spans = _text(example), Scheme.BIES.spans(example.record.tags or [])
            words[self.domain_id(example.record.domain)].update(text[start:end] for start, end, _ in spans)
        if kept := set(names_in(self.vocab, WORD_NAMESPACE)):  # a `recurring` vocabulary has fewer
            words = [own & kept for own in words]
        self.training_words.value = list(map(sorted, words))

    def domain_id(self, domain: Optional[str]) -> int:
        """Whatever is not from a source is segmented by the target's standard."""
        name = domain if domain in self.domains else pseudonym(domain or "")
        return self.domains.index(name) if name in self.domains else TARGET

    def gaps_in(self, examples: Sequence[Example]) -> Tensor:
        """Return where the `rules` cut and join, before each character, with the shape (batch, length)."""
        texts = list(map(_text, examples))
        sizes = list(map(len, texts))
        return pad(self.rules.gaps(to_codes("".join(texts)), np.cumsum([0, *sizes[:-1]])), sizes)

    def count_words(self, examples: Sequence[Example], tags: Sequence[list[str]]) -> None:
        """Compare the predicted tags with the examples' own, for `get_metrics`."""
        if self._vocabularies[0] is not self.training_words.value:
            self._vocabularies = self.training_words.value, list(map(set, self.training_words.value))
        for example, predicted in zip(examples, tags, strict=True):
            if example.record.tags is not None:
                known = self._vocabularies[1][self.domain_id(example.record.domain)]
                self._scorer.add(_text(example), predicted, example.record.tags, known)

    @overrides(check_signature=False)
    def tallies(self) -> list[Counter[Any]]:
        return [self._scorer.counts]

    @overrides
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        metrics = {"score": self._scorer.score().f1} | self._scorer.metrics()
        if reset:
            self._scorer.counts.clear()
        return metrics


def _text(example: Example) -> str:
    return fold("".join(example.record.tokens or []))


def _domains(vocab: Vocabulary, space: LabelSpace) -> list[str]:
    """The target, and then the sources."""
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
