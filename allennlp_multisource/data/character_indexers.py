"""Token indexers for text whose tokens are single characters."""

from collections.abc import Sequence

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import TokenIndexer, Vocabulary
from overrides import overrides

from allennlp_multisource.data.indexers import BatchIndexer, Counts
from allennlp_multisource.runtime.indexing import MERGED, PADDING, CodeRows, Indexer, NgramIds, Sentences


@TokenIndexer.register("character_ngrams")
class CharacterNgramIndexer(BatchIndexer):
    """The id of the few characters that start at each position.

    It feeds an `embedding` or a `word_embedding`.

    # Parameters

    size : how many characters, from 1 to 3
    namespace : the part of the vocabulary that holds the ids
    merge_alphanumerics : read ASCII digits as 0 and ASCII letters as a
    """

    def __init__(self, size: int = 1, namespace: str = "tokens", merge_alphanumerics: bool = True) -> None:
        super().__init__()
        if not 1 <= size <= 3:
            raise ConfigurationError(f"character_ngrams has a size of 1, 2 or 3, not {size}")
        self.size = size
        self.namespace = namespace
        self.merge_alphanumerics = merge_alphanumerics

    @overrides
    def count_words(self, words: Sequence[str], counter: Counts) -> None:
        """Count the n-gram that starts at each character. Those at the sentence's end are padded."""
        text, counts = "".join(words) + PADDING * self.size, counter[self.namespace]
        if self.merge_alphanumerics:
            text = text.translate(MERGED)
        for start in range(len(words)):
            if (ngram := text[start : start + self.size]).isprintable():  # vocabulary files lose others
                counts[ngram] += 1

    @overrides
    def for_vocabulary(self, vocab: Vocabulary) -> Indexer:
        ids = vocab.get_token_to_index_vocabulary(self.namespace)
        return NgramIds(ids, self.size, self.merge_alphanumerics)


@TokenIndexer.register("code_points")
class CodePointIndexer(BatchIndexer):
    """The characters themselves, for the `word_lists` embedder."""

    @overrides
    def count_words(self, words: Sequence[str], counter: Counts) -> None:
        """There is no vocabulary."""

    @overrides
    def index_batch(self, sentences: Sentences, vocab: Vocabulary) -> dict[str, torch.Tensor]:
        rows = CodeRows.of(sentences)
        return {"codes": torch.from_numpy(rows.codes), "lengths": torch.from_numpy(rows.lengths)}
