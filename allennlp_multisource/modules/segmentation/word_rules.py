"""Where a segmenter must cut and where it must not, whatever it has learned."""

from collections.abc import Iterable
from typing import Optional

import torch
from allennlp.common import FromParams
from numpy import ndarray

from allennlp_multisource.corpus.word_lists import read_word_list
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.runtime.gaps import forced, gaps_of
from allennlp_multisource.runtime.key_table import trie


class WordRules(torch.nn.Module, FromParams):
    """What a segmenter must keep whole.

    A URL, an e-mail address, a joined emoji, or a letter with its accents, always is. The rules bind
    decoding and take no part in the loss.

    # Parameters

    forced_words : word lists whose words come out whole; the archive keeps them
    keep_runs : keep runs of Latin letters, and numbers, whole
    encoding : of the word lists
    """

    def __init__(
        self,
        forced_words: Optional[list[str]] = None,
        keep_runs: bool = False,
        encoding: Optional[str] = None,
    ) -> None:
        super().__init__()
        self.paths = forced_words or []
        self.keep_runs = keep_runs
        self.encoding = encoding
        self.words = Stored([])

    def read_files(self) -> None:
        """Add the words of the lists `forced_words` to those that the weights hold."""
        self.force(entry.word for path in self.paths for entry in read_word_list(path, self.encoding))

    def force(self, words: Iterable[str]) -> None:
        """Add to the forced words."""
        self.words.value = forced([*self.words.value, *words])

    def gaps(self, codes: ndarray, breaks: ndarray) -> ndarray:
        """Return `FREE`, `CUT` or `JOIN` for the gap before each character.

        `codes` has the folded code points of some texts end to end, and `breaks` says where each text starts.
        """
        index = self.words.derived(lambda words: trie(words, [1] * len(words)) if words else None)
        return gaps_of(codes, breaks, self.keep_runs, index)
