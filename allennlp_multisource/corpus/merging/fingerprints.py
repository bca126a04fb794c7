"""Tell apart the copies of a text that have no id, by what the sources answered on each.

A row's number names another copy as soon as rows are added or sorted, while the answers move with the row.
So a judgement of such a record is saved under the id `~FINGERPRINT#NUMBER`.
"""

import re
from collections.abc import Collection
from typing import Union
from zlib import crc32

from allennlp_multisource.corpus.merging.repeats import with_character_spans
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.restoring import as_document
from allennlp_multisource.documents.text import without_spaces
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

FINGERPRINTED_ID = re.compile(r"~(?P<fingerprint>[0-9a-f-]*)#(?P<place>.+)")


def fingerprint(item: Union[Record, Document], without: Collection[str] = ()) -> list[str]:
    """Return a hash for each source but those `without`: four hex digits for its name, four for its answer.

    An answer is hashed as the label of each character. So a document and its record have the same hashes,
    whatever their tokens, and whether their labels are held as tags or as spans.
    """
    # Under the plain scheme each tag is a span of its own, so the corpus's scheme need not be known.
    if isinstance(item, Record):
        document = as_document(item, Scheme.PLAIN)
    else:
        document = with_character_spans(item, Scheme.PLAIN)
    hashes = []
    for source, answer in document.annotations.items():
        labelled = [f"{name} " for name in answer.classes]
        for span in answer.spans:
            if document.classifies:
                labelled.append(f"{span.label} ")
            elif span.label != OUTSIDE:
                characters = without_spaces((document.text or "")[span.start : span.end])
                labelled += [re.sub("^[BI]-", "", span.label) + each for each in characters]
        if source not in without:
            hashes.append(_digits(source) + _digits("".join(sorted(labelled))))
    return sorted(hashes)


def _digits(text: str) -> str:
    return f"{crc32(text.encode('utf-8', 'replace')) & 0xFFFF:04x}"
