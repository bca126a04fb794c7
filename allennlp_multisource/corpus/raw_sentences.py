"""The text of any input, as a word segmenter sees it."""

from typing import Optional

from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.files import PathLike
from allennlp_multisource.runtime.characters import fold


def raw_sentences(path: PathLike, encoding: Optional[str]) -> list[str]:
    """Folded and without white space, so a segmented file gives nothing of its labels away."""
    options = ReadOptions(encoding=encoding, scheme="BIES", raw_text=True, max_sentence_length=10**6)
    records = read_corpus(locate(path), options).records
    return [fold("".join("".join(each.tokens or each.text or "").split())) for each in records]
