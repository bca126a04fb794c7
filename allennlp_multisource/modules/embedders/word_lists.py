"""A token embedder of what word lists say about each character."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from typing import Optional

import numpy as np
import torch
from allennlp.modules.token_embedders import TokenEmbedder
from torch import Tensor

from allennlp_multisource.corpus.word_lists import jieba_dictionary, read_word_list
from allennlp_multisource.modules.embedders.character_features import CharacterFeatures, indexer_of
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.runtime.characters import fold
from allennlp_multisource.runtime.indexing import CodeRows
from allennlp_multisource.runtime.word_matches import CLASSES, FEATURES, VALUES, Lexicon, entry_values

logger = logging.getLogger(__name__)


@TokenEmbedder.register("word_lists")
class WordListEmbedder(CharacterFeatures):
    """What word lists say about each character.

    It is the sum of a vector for each feature in `word_matches`, and reads the `code_points` indexer.
    The words are kept in the model's weights.

    # Parameters

    paths : word lists, read once in training
    jieba : add jieba's dictionary to them
    embedding_dim : the width of the vector
    default_frequency : for a word that has none in any list
    encoding : of the lists, if it is not UTF-8
    """

    def __init__(
        self,
        paths: Optional[list[str]] = None,
        jieba: bool = False,
        embedding_dim: int = 32,
        default_frequency: int = 1000,
        encoding: Optional[str] = None,
    ) -> None:
        super().__init__(paths, encoding, FEATURES, VALUES, embedding_dim)
        self.jieba = jieba
        self.default_frequency = default_frequency
        self.lexicon = Stored()

    def prepare(self, sentences: Sequence[Sequence[str]]) -> None:
        """Read the word lists into the weights. A later list overrules an earlier one's entries.

        Each word is stored with one whole number, which codes its frequency and its word class. Only the
        commonest classes get an id of their own.
        """
        entries = {each.word: each for each in read_word_list(jieba_dictionary())} if self.jieba else {}
        for path in self.paths:
            for entry in read_word_list(path, self.encoding):
                known = entries.get(entry.word, entry)
                entries[entry.word] = entry._replace(
                    frequency=entry.frequency or max(known.frequency or 0, self.default_frequency),
                    word_class=entry.word_class or known.word_class,
                )
        logger.info("The word lists hold %d words", len(entries))
        common = Counter(each.word_class for each in entries.values()).most_common(CLASSES - 2)
        class_ids = {name: number for number, (name, _) in enumerate(common, 2)}  # the rarest share 1
        frequencies = np.array([each.frequency or 1 for each in entries.values()], np.float64)
        classes = np.array([class_ids.get(each.word_class, 1) for each in entries.values()], np.int64)
        self.lexicon.value = {
            "words": fold(" ".join(entries)),
            "values": entry_values(frequencies, classes).tolist(),
            "log_total": math.log(frequencies.sum() + 1),
        }

    def indexed(self) -> Lexicon:
        """Return the stored words as the index that finds them in a text."""
        return indexer_of(self.lexicon, Lexicon)

    def forward(self, codes: Tensor, lengths: Tensor) -> Tensor:
        """Return each character's vector, given the code points, of shape (batch, length)."""
        arrays = self.indexed()(CodeRows(codes.cpu().numpy(), lengths.cpu().numpy()))
        return self.embed_distinct(*(torch.from_numpy(each).to(codes.device) for each in arrays.values()))

    def embed_distinct(self, rows: Tensor, places: Tensor) -> Tensor:
        """Return each character's vector from the arrays that a `Lexicon` gives. An export traces this."""
        vectors = self.embed(rows)[0]  # (distinct descriptions, width)
        return torch.nn.functional.embedding(places, vectors)
