"""From words to a transformer's pieces, and from its states back to a vector for each word."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy import ndarray

from .batching import BatchLimit
from .indexing import Arrays, Memo, Sentences, padded, storable
from .spans import starts_of
from .tokenizing import has_unspaced
from .windows import windows

MOST_PIECES = 32
"""A word of more pieces is represented by its first ones."""
MOST_CHARACTERS = 1000
PIECES_A_BATCH = 2048
_MOST_PADDING = 8
"""Pieces that an exported transformer may waste, which is about what one more batch costs."""
TEXT_BREAK = "@@NEXT@@"
"""The word that stands between two texts of an item. No text is split into such a word."""

Pieces = tuple[ndarray, ndarray]
"""A sentence's piece ids, and how many of them each word has."""


@dataclass
class WordPieces:
    """A transformer's tokenizer, a word at a time. Training and exported models share it."""

    encode: Callable[[str], list[int]]
    """From a text to the ids of its pieces, without special tokens."""
    recase: bool
    running_text: bool
    """Whether a run of a script without spaces is given as one word, which then keeps all its pieces."""
    unknown: int
    separator: list[int]
    """The special tokens that the tokenizer puts between the texts of a pair, such as `[SEP]`."""
    size: int
    """The most pieces that the transformer reads at once, besides the special tokens around them."""

    def __post_init__(self) -> None:
        self.of = Memo(self._pieces).__getitem__
        """From a word to its pieces, of which it has at least one."""

    def _pieces(self, word: str) -> list[int]:
        """Return the ids of a word's pieces. With `recase`, a word in capitals is read in title case."""
        if word == TEXT_BREAK:
            return self.separator or [self.unknown]
        word = storable(word.title() if self.recase and len(word) > 1 and word.isupper() else word)
        if self.running_text and has_unspaced(word):
            return self.encode(word) or [self.unknown]
        return self.encode(word[:MOST_CHARACTERS])[:MOST_PIECES] or [self.unknown]

    def truncated(self, texts: list[list[str]]) -> list[list[str]]:
        """Cut the ends off an item's texts until they fit in one window, taking from the longest first.

        Only within a window can the transformer compare them. A text that needs less than its equal share of
        the room stays whole, and leaves the rest to the others.
        """
        room = self.size - len(self.of(TEXT_BREAK)) * (len(texts) - 1)
        sizes = [sum(map(len, map(self.of, words))) for words in texts]
        kept = list(texts)
        for done, number in enumerate(np.argsort(sizes, kind="stable")):
            share = min(sizes[number], room // (len(texts) - done))
            kept[number] = self._first_words(texts[number], share)
            room -= share
        return kept

    def _first_words(self, words: list[str], room: int) -> list[str]:
        """Return as many of the first words as fit into `room` pieces.

        The last of them may be cut, since it may be a whole text in a script without spaces.
        """
        for count, word in enumerate(words):
            if len(self.of(word)) > room:
                while word and len(self.of(word)) > room:
                    word = word[: len(word) * room // len(self.of(word))]
                return [*words[:count], *filter(None, [word])] or ["-"]
            room -= len(self.of(word))
        return words


def word_vectors(
    sentences: Sequence[Pieces],
    size: int,
    run: Callable[[list[list[int]]], ndarray],
    most_padding: float = PIECES_A_BATCH / 10,
) -> Iterator[ndarray]:
    """Yield each sentence's word vectors, which are the means of the states of the words' pieces.

    `run` gives the transformer's states for a batch of windows of at most `size` pieces.
    """
    places = [
        (number, window, kept)
        for number, (ids, _) in enumerate(sentences)
        for window, kept in windows(len(ids), size)
    ]
    read = [sentences[number][0][window].tolist() for number, window, _ in places]
    states = BatchLimit(PIECES_A_BATCH, PIECES_A_BATCH, most_padding).map(run, read, map(len, read))
    parts: list[list[ndarray]] = [[] for _ in sentences]
    for (number, _, kept), of_window in zip(places, states, strict=True):
        parts[number].append(of_window[kept])
    for own, (_, counts) in zip(parts, sentences, strict=True):
        if not own:
            yield np.empty((0, 0))
        else:
            yield np.add.reduceat(np.concatenate(own), starts_of(counts)) / counts[:, None]


def framed(windows: Sequence[list[int]], before: list[int], after: list[int], padding: int) -> Arrays:
    """Return a transformer's `ids` and `mask` for windows of pieces, each between the special tokens."""
    rows = [before + each + after for each in windows]
    lengths = list(map(len, rows))
    return {"ids": padded(list(chain(*rows)), lengths, padding), "mask": padded(1, lengths)}


def halved(vectors: ndarray) -> ndarray:
    """Return vectors as float16, clipped to its range. A frozen transformer's cache holds them so."""
    return vectors.clip(-65504, 65504).astype(np.float16)


@dataclass
class TransformerVectors:
    """Gives each word its vector from an exported transformer, as `vectors` (sentences, length, width).

    `before` and `after` are the special tokens around a window, `graph` names the transformer's own graph,
    and `as_float16` rounds the vectors as they were rounded in training. `WordPieces` explains the rest.
    """

    tokenizer: str
    """As `tokenizers` writes it."""
    recase: bool
    unknown: int
    padding: int
    before: list[int]
    after: list[int]
    size: int
    as_float16: bool
    graph: str
    running_text: bool = False
    """Exports before format 3 read an unspaced script a character at a time."""
    separator: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer)
        tokenizer.no_truncation()
        tokenizer.no_padding()

        def encode(text: str) -> list[int]:
            return tokenizer.encode(text, add_special_tokens=False).ids

        self.pieces = WordPieces(
            encode, self.recase, self.running_text, self.unknown, self.separator, self.size
        )

    def connect(self, run: Callable[[str, Arrays], Sequence[ndarray]]) -> None:
        """Give it the function that runs its network's graphs, before it is first called."""
        self._run = run

    def _states(self, pieces: list[list[int]]) -> ndarray:
        """Return the last layer's states for a batch of windows, from each one's first ordinary piece on."""
        inputs = framed(pieces, self.before, self.after, self.padding)
        return self._run(self.graph, inputs)[0][:, len(self.before) :]

    def __call__(self, sentences: Sentences) -> Arrays:
        pieces = [list(map(self.pieces.of, words)) for words in sentences]
        flat = [(np.array(list(chain(*own))), np.array(list(map(len, own)))) for own in pieces]
        rows = list(word_vectors(flat, self.size, self._states, _MOST_PADDING))
        vectors = np.zeros((len(rows), max(map(len, rows)), rows[0].shape[1]), np.float32)
        for row, own in zip(vectors, rows, strict=True):
            row[: len(own)] = halved(own) if self.as_float16 else own
        return {"vectors": vectors}
