"""The transformers that `init` chooses among, by how their tokenizers fare on the user's text."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.indexing import storable
from allennlp_multisource.runtime.tokenizing import document_words

logger = logging.getLogger(__name__)


class Transformer(NamedTuple):
    """A pretrained model: its name, its download's size, its number of layers and their width."""

    name: str
    megabytes: int
    depth: int = 12
    width: int = 768


def named_transformer(name: str) -> Transformer:
    """Return the sizes of a model on the Hugging Face hub or in a folder. Only its config is downloaded."""
    from allennlp_multisource.modules.embedders.pretrained import load_config

    folder = Path(name).expanduser()
    name = str(folder.resolve()) if folder.is_dir() else name
    try:
        config = load_config(name)
        return Transformer(name, 0, config.num_hidden_layers, config.hidden_size)
    except (ValueError, AttributeError):
        raise InputError(f"--encoder: {name} is not a text encoder that `transformers` can load.") from None


class Candidates(NamedTuple):
    """The transformers for one purpose, by the language of the text."""

    english: Transformer
    others: list[Transformer]
    """In order of preference."""
    chinese: Sequence[Transformer] = ()
    """Preferred to the others for text that is known to be Chinese."""


_DISTILROBERTA = Transformer("distilbert/distilroberta-base", 330, depth=6)
_MINILM = Transformer("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 470, width=384)
_XLM_ROBERTA = Transformer("FacebookAI/xlm-roberta-base", 1120)
_CHINESE = Transformer("google-bert/bert-base-chinese", 410)
SMALL = Candidates(
    _DISTILROBERTA, [Transformer("distilbert/distilbert-base-multilingual-cased", 540, depth=6), _MINILM]
)
SMALL_FOR_DOCUMENTS = Candidates(_DISTILROBERTA, [_MINILM])
FROZEN = Candidates(
    Transformer("google-bert/bert-base-cased", 440),
    [Transformer("google-bert/bert-base-multilingual-cased", 710), _XLM_ROBERTA],
    [_CHINESE],
)
TUNED = Candidates(Transformer("FacebookAI/roberta-base", 500), [_XLM_ROBERTA], [_CHINESE])

MOST_UNKNOWN = 0.1
"""The share of a text's letters that a tokenizer may read as unknown, if it knows the script."""
MOST_PIECES_FOR_ENGLISH = 1.15
"""On English, an English tokenizer needs at most so many times the pieces of a multilingual one."""
_SAMPLED_RECORDS, _WORDS_A_RECORD = 300, 100


class Fit(NamedTuple):
    """How a tokenizer fares on some words."""

    pieces: int
    unknown: float
    """The share of the letters that lie in unknown pieces."""


def fit_of(model_name: str, words: list[str]) -> Fit:
    """Tokenise the words with a model's tokenizer, which is downloaded if need be, and say how it fared."""
    from allennlp_multisource.data.word_pieces import load_tokenizer
    from allennlp_multisource.modules.embedders.pretrained import load_config

    load_config(model_name)  # without a network this gives up after one file, where a tokenizer tries many
    tokenizer = load_tokenizer(model_name)
    encoded = tokenizer(words, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    unknown = [
        word[start:end]
        for word, ids, offsets in zip(words, encoded["input_ids"], encoded["offset_mapping"], strict=True)
        for piece, (start, end) in zip(ids, offsets, strict=True)
        if piece == tokenizer.unk_token_id
    ]
    return Fit(sum(map(len, encoded["input_ids"])), len(_letters(unknown)) / max(len(_letters(words)), 1))


def _letters(words: list[str]) -> list[str]:
    return list(filter(str.isalpha, "".join(words)))


def _sample(corpus: Corpus) -> list[str]:
    """Return the words of a sample of records, as a model will get them. The records' order plays no part."""
    texts = sorted(
        (record.tokens or document_words(record.text or "", running_text=True))[:_WORDS_A_RECORD]
        for record in corpus.records
    )
    drawn = random.Random(0).sample(texts, min(len(texts), _SAMPLED_RECORDS))
    return [storable(word) for words in drawn for word in words]


def choose(candidates: Candidates, corpus: Corpus, language: str) -> Transformer:
    """Return the first candidate whose tokenizer knows the corpus's script, or the English one for English.

    `en` is the default `language`, so it proves nothing. Any other rules the English model out. Only
    tokenizers are downloaded. Raises an `InputError` if none fits.
    """
    words = _sample(corpus)
    others = [*candidates.chinese, *candidates.others] if language == "zh" else candidates.others
    try:
        for other in others:
            fit = fit_of(other.name, words)
            if fit.unknown <= MOST_UNKNOWN:
                return (
                    candidates.english if language == "en" and _is_english(candidates, words, fit) else other
                )
    except InputError as error:
        return _unchecked(candidates.english if language == "en" else others[0], words, language, error)
    names = " and ".join(each.name for each in others)
    raise InputError(
        f"No pretrained model here knows this text's script: {names} would read its words as unknown. "
        "Add --fast, which learns from your data alone."
    )


def _is_english(candidates: Candidates, words: list[str], multilingual: Fit) -> bool:
    """Whether the English tokenizer knows the words, and needs few more pieces than the multilingual one."""
    fit = fit_of(candidates.english.name, words)
    return fit.unknown <= MOST_UNKNOWN and fit.pieces <= MOST_PIECES_FOR_ENGLISH * multilingual.pieces


def _unchecked(guess: Transformer, words: list[str], language: str, error: InputError) -> Transformer:
    """Return the `guess` with a warning, when the tokenizers could not be downloaded to check it.

    So a config can be written with no network. The `error` is raised if the text is plainly not English,
    though `language` says so.
    """
    letters = _letters(words)
    if language == "en" and sum(not letter.isascii() for letter in letters) > MOST_UNKNOWN * len(letters):
        raise error
    logger.warning(
        "warning: %s is taken for --language %s, and not tried on your text. %s", guess.name, language, error
    )
    return guess
