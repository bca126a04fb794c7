"""Token indexers for text whose tokens are single characters."""

from collections.abc import Sequence
from typing import Optional

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import TokenIndexer, Vocabulary
from numpy import ndarray
from overrides import overrides

from allennlp_multisource.corpus.characters import decode, encode
from allennlp_multisource.data.indexers import BatchIndexer, Counts, Sentences
from allennlp_multisource.data.key_table import CODE_BITS, key_table, look_up

_PADDING = " "
_MERGED = np.arange(128, dtype=np.int32)
_MERGED[ord("0") : ord("9") + 1] = ord("0")
_MERGED[ord("a") : ord("z") + 1] = ord("a")


def code_matrix(sentences: Sentences, margin: int = 0) -> ndarray:
    """Code points of shape (batch, longest + margin), padded with spaces."""
    width = max(map(len, sentences)) + margin
    texts = [each if isinstance(each, str) else "".join(each) for each in sentences]
    codes = encode("".join([text.ljust(width, _PADDING) for text in texts]))
    if len(codes) != width * len(sentences):
        raise ConfigurationError("This token indexer reads single characters. Use the reader 'bies_cws'.")
    return codes.reshape(len(sentences), width)


@TokenIndexer.register("character_ngrams")
class CharacterNgramIndexer(BatchIndexer):
    """The id of the `size` characters that start at each position, for an `embedding` or a `word_embedding`.

    `merge_alphanumerics` reads every ASCII digit as 0 and every ASCII letter as a.
    """

    def __init__(self, size: int = 1, namespace: str = "tokens", merge_alphanumerics: bool = True) -> None:
        super().__init__()
        if not 1 <= size <= 3:
            raise ConfigurationError(f"character_ngrams has a size of 1, 2 or 3, not {size}")
        self.size = size
        self.namespace = namespace
        self.merge_alphanumerics = merge_alphanumerics
        self._vocab: Optional[Vocabulary] = None
        self._table = np.empty(0)

    def _codes(self, sentences: Sentences) -> ndarray:
        codes = code_matrix(sentences, self.size - 1)
        if not self.merge_alphanumerics:
            return codes
        return np.where(codes < len(_MERGED), _MERGED.take(codes, mode="clip"), codes)

    def _keys(self, codes: ndarray) -> ndarray:
        """One number for each run of `size` in each row."""
        count = codes.shape[1] - self.size + 1
        keys = codes[:, :count].astype(np.int64)
        for shift in range(1, self.size):
            keys = (keys << CODE_BITS) | codes[:, shift : shift + count]
        return keys.reshape(-1)

    @overrides
    def count_words(self, words: Sequence[str], counter: Counts) -> None:
        text, counts = decode(self._codes([words])), counter[self.namespace]
        for start in range(len(words)):
            if (ngram := text[start : start + self.size]).isprintable():  # vocabulary files lose others
                counts[ngram] += 1

    @overrides
    def index_batch(self, sentences: Sentences, vocab: Vocabulary) -> dict[str, torch.Tensor]:
        if vocab is not self._vocab:
            every = vocab.get_token_to_index_vocabulary(self.namespace)
            ids = {ngram: index for ngram, index in every.items() if len(ngram) == self.size}
            keys = self._keys(encode("".join(ids)).reshape(-1, self.size))
            self._vocab, self._table = vocab, key_table(keys, np.array(list(ids.values()), np.int64))
        unknown = vocab.get_token_index(vocab._oov_token, self.namespace)
        found = look_up(self._table, self._keys(self._codes(sentences)), unknown).reshape(len(sentences), -1)
        found *= np.arange(found.shape[1]) < np.fromiter(map(len, sentences), np.int64)[:, None]
        return {"tokens": torch.from_numpy(found)}


@TokenIndexer.register("code_points")
class CodePointIndexer(BatchIndexer):
    """The characters themselves, for the `word_lists` embedder."""

    @overrides
    def count_words(self, words: Sequence[str], counter: Counts) -> None:
        """There is no vocabulary."""

    @overrides
    def index_batch(self, sentences: Sentences, vocab: Vocabulary) -> dict[str, torch.Tensor]:
        return {
            "codes": torch.from_numpy(code_matrix(sentences).copy()),
            "lengths": torch.from_numpy(np.fromiter(map(len, sentences), np.int64)),
        }
