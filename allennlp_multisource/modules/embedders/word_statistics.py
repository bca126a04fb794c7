"""A token embedder of what raw text says about each character."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Optional

import torch
from allennlp.modules.token_embedders import TokenEmbedder
from torch import Tensor

from allennlp_multisource.corpus.raw_sentences import raw_sentences
from allennlp_multisource.errors import InputError
from allennlp_multisource.modules.embedders.character_features import CharacterFeatures, indexer_of
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.runtime.indexing import CodeRows
from allennlp_multisource.runtime.statistics import FEATURES, VALUES, RunStatistics

logger = logging.getLogger(__name__)


@TokenEmbedder.register("word_statistics")
class WordStatisticsEmbedder(CharacterFeatures):
    """How much like a word each run of characters behaves in raw text.

    It is the sum of a vector for each measure in `runtime.statistics`, and reads the `code_points` indexer.
    The measures are kept in the model's weights.

    # Parameters

    paths : files of text, read once in training; any labels in them are ignored
    embedding_dim : the width of the vector
    most_runs : keep the measures of so many runs, the commonest
    encoding : of the files, if it is not UTF-8
    """

    def __init__(
        self,
        paths: Optional[list[str]] = None,
        embedding_dim: int = 16,
        most_runs: int = 300_000,
        encoding: Optional[str] = None,
    ) -> None:
        super().__init__(paths, encoding, FEATURES, VALUES, embedding_dim)
        self.most_runs = most_runs
        self.statistics = Stored()

    def prepare(self, sentences: Sequence[Sequence[str]]) -> None:
        """Measure the runs of characters in the files of raw text, and keep the result in the weights."""
        texts = raw_sentences(self.paths, self.encoding)
        found = RunStatistics.of(texts, self.most_runs)
        if self.paths and not found.values:
            raise InputError(
                f"{self.paths[0]}: no two characters occur together in two texts. Give more, one a line."
            )
        sizes = sum(map(len, texts)), len(found.values)
        logger.info(
            "The raw text has %s characters, with %s runs that recur", *(f"{size:,}" for size in sizes)
        )
        self.statistics.value = asdict(found)

    def indexed(self) -> RunStatistics:
        """Return the stored measures as the index that finds them in a text."""
        return indexer_of(self.statistics, RunStatistics)

    def forward(self, codes: Tensor, lengths: Tensor) -> Tensor:
        """Return each character's vector, given the code points, of shape (batch, length)."""
        rows = self.indexed()(CodeRows(codes.cpu().numpy(), lengths.cpu().numpy()))["rows"]
        return self.embed(torch.from_numpy(rows).to(codes.device))
