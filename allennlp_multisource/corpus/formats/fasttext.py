"""fastText's training files: a text a line, with `__label__NAME` before or after it for each class."""

import re
from collections.abc import Iterator

from allennlp_multisource.corpus.formats.answers import answered
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.guessing.thresholds import most
from allennlp_multisource.documents.model import Document

_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?:\s+(?:, )?|$)")


def _parse(opened: OpenFile) -> Iterator[Document]:
    for where, line in opened.filled_lines():
        item, classes = Document(_LABEL.sub("", line).strip(), origin=where), frozenset(_LABEL.findall(line))
        yield answered(item, classes) if classes else item


FORMAT = Format("fasttext", lambda opened: most(map(_LABEL.search, opened.head)), _parse)
