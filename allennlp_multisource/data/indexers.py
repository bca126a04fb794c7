"""Token indexers that turn a whole batch of words into tensors at once."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any, Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.data.vocabulary import DEFAULT_OOV_TOKEN
from overrides import overrides

from allennlp_multisource.runtime.indexing import (
    CharacterIds,
    Indexer,
    Sentences,
    WordIds,
    padded,
    spelling,
    word_form,
)

Counts = dict[str, dict[str, int]]


class BatchIndexer(TokenIndexer):
    """An indexer that `SentenceField` calls once a batch, with no `Token` objects in between."""

    _made: Optional[tuple[Vocabulary, Indexer]] = None

    def count_words(self, words: Sequence[str], counter: Counts) -> None:
        """Count one sentence's vocabulary items."""
        raise NotImplementedError

    def for_vocabulary(self, vocab: Vocabulary) -> Indexer:
        """Return the indexer of `runtime` that does the work, here and in an exported model."""
        raise NotImplementedError

    def index_batch(self, sentences: Sentences, vocab: Vocabulary) -> dict[str, torch.Tensor]:
        """Return the sentences as the tensors that the matching embedder's `forward` takes, by name."""
        if self._made is None or self._made[0] is not vocab:
            self._made = vocab, self.for_vocabulary(vocab)
        return {name: torch.from_numpy(array) for name, array in self._made[1](sentences).items()}

    @overrides(check_signature=False)
    def count_vocab_items(self, token: Token, counter: Counts) -> None:
        raise ConfigurationError(
            f"{type(self).__name__} works a batch at a time. With one of AllenNLP's dataset readers, give "
            "`data_loader` the type 'length_batches', or use AllenNLP's token indexers."
        )


def pad(values: Any, lengths: Sequence[int], fill: int = 0) -> torch.Tensor:
    """Return rows of the given lengths, which lie end to end in `values`, as a matrix padded with `fill`."""
    return torch.from_numpy(padded(values, lengths, fill))


@TokenIndexer.register("words")
class WordIndexer(BatchIndexer):
    """One id a word, for an `embedding` or a `word_embedding`.

    # Parameters

    namespace : the part of the vocabulary that holds the ids
    lowercase : ignore case
    zero_digits : read every digit as 0
    """

    def __init__(self, namespace: str = "tokens", lowercase: bool = True, zero_digits: bool = True) -> None:
        super().__init__()
        self.namespace = namespace
        self.lowercase = lowercase
        self.zero_digits = zero_digits

    @overrides
    def count_words(self, words: Sequence[str], counter: Counts) -> None:
        counts = counter[self.namespace]
        for word in words:
            counts[word_form(word, self.lowercase, self.zero_digits)] += 1

    @overrides
    def for_vocabulary(self, vocab: Vocabulary) -> Indexer:
        return WordIds(vocab.get_token_to_index_vocabulary(self.namespace), self.lowercase, self.zero_digits)


@TokenIndexer.register("word_characters")
class WordCharacterIndexer(BatchIndexer):
    """Each distinct word's characters, for a `character_cnn`.

    # Parameters

    namespace : the part of the vocabulary that holds the ids
    max_characters : a longer word is represented by its two ends
    """

    def __init__(self, namespace: str = "token_characters", max_characters: int = 40) -> None:
        super().__init__()
        self.namespace = namespace
        self.max_characters = max_characters

    @overrides
    def count_words(self, words: Sequence[str], counter: Counts) -> None:
        counts = counter[self.namespace]
        for character in "".join(spelling(word, self.max_characters) for word in words):
            counts[character] += 1

    @overrides
    def for_vocabulary(self, vocab: Vocabulary) -> Indexer:
        return CharacterIds(vocab.get_token_to_index_vocabulary(self.namespace), self.max_characters)


@TokenIndexer.register("sentence_characters")
class SentenceCharacterIndexer(WordCharacterIndexer):
    """A whole sentence's characters, with a space around each word, for a `character_lstm`."""

    @overrides
    def count_words(self, words: Sequence[str], counter: Counts) -> None:
        super().count_words([*words, " "], counter)

    @overrides
    def index_batch(self, sentences: Sentences, vocab: Vocabulary) -> dict[str, torch.Tensor]:
        """Return each sentence's `characters`, and the places of the `spaces` around its words.

        They have the shapes (batch, characters) and (batch, words + 1). Word `i` lies between the spaces `i`
        and `i + 1`.
        """
        ids = vocab.get_token_to_index_vocabulary(self.namespace)
        unknown = ids[DEFAULT_OOV_TOKEN]
        spelled = [[spelling(word, self.max_characters) for word in words] for words in sentences]
        texts = [f" {' '.join(words)} " for words in spelled]
        characters = [ids.get(character, unknown) for character in "".join(texts)]
        spaces = [accumulate((len(word) + 1 for word in words), initial=0) for words in spelled]
        return {
            "characters": pad(characters, list(map(len, texts))),
            "spaces": pad(list(chain.from_iterable(spaces)), [len(words) + 1 for words in spelled]),
        }
