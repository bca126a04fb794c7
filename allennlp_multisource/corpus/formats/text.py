"""Raw text without labels, a sentence a line. It is read only on request."""

from collections.abc import Iterator
from typing import Optional

from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import without_spaces
from allennlp_multisource.runtime.tokenizing import find_tokens, split_words


def unlabelled_sentence(text: str, where: str, opened: OpenFile) -> Optional[Document]:
    """Return a line of raw text with its tokens, or `None` if it is blank."""
    if not text.strip():
        opened.findings.count("Blank sentences skipped")
        return None
    options = opened.options
    tokens = list(without_spaces(text)) if options.wants_characters else split_words(text, options.language)
    return Document(text, Task.TAGS, tokens=tokens, offsets=find_tokens(tokens, text), origin=where)


def _parse(opened: OpenFile) -> Iterator[Document]:
    for number, line in enumerate(opened.text.removesuffix("\n").split("\n"), 1):
        if record := unlabelled_sentence(line, opened.at(number), opened):
            yield record


FORMAT = Format("text", lambda opened: False, _parse)
