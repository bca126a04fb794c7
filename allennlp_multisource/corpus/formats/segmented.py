"""Text with white space between its words, a sentence a line, as SIGHAN and Weibo ship it."""

from collections.abc import Iterable, Iterator

from allennlp_multisource.corpus.formats.answers import tagged
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.guessing.thresholds import LONGEST_WORD
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Tags
from allennlp_multisource.runtime.tokenizing import is_unspaced


def segmentation(words: Iterable[str], origin: str) -> Document:
    """Return some words as a sentence of characters with BIES tags. White space only separates words."""
    pieces = [piece for word in words for piece in word.split()]
    tags: Tags = []
    for piece in pieces:
        tags += "S" if len(piece) == 1 else f"B{'I' * (len(piece) - 2)}E"
    return tagged(list("".join(pieces)), tags, origin)


def _recognises(opened: OpenFile) -> bool:
    """Whether the text is in a script without spaces, and yet mostly has one after every few characters."""
    if opened.options.raw_text and not opened.options.wants_characters:
        return False
    text = "\n".join(opened.head)
    words = text.split()
    # Raw Chinese has the odd space too, but between far longer runs than words are.
    short = 2 * sum(len(word) for word in words if len(word) <= LONGEST_WORD) >= sum(map(len, words))
    return short and len(words) > len(opened.head) and is_unspaced(text)


def _parse(opened: OpenFile) -> Iterator[Document]:
    if opened.options.format and is_unspaced("".join(opened.head)) and not _recognises(opened):
        message = "there are few spaces. Is this raw text where words were expected? That is --format text."
        opened.findings.warn("very long words", opened.at(1), message)
    for where, line in opened.filled_lines():
        yield segmentation([line], where)


FORMAT = Format("segmented", _recognises, _parse)
