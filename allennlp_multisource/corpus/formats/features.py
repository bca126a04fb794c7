"""Documents as `feature:count ... #label#:class`, one a line, as in the Multi-Domain Sentiment data."""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Optional

from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.guessing.thresholds import FITTING_ITEMS, share
from allennlp_multisource.documents.findings import shown
from allennlp_multisource.documents.model import Annotation, Document
from allennlp_multisource.documents.task import Task

_LABEL = "#label#"
_ITEM = re.compile("[^ \t]+")
_NUMBER = re.compile(r"[-+]?([0-9]{1,19}(\.[0-9]*)?|\.[0-9]+)([eE](-[0-9]+|\+?0?[0-9]))?")


def _recognises(opened: OpenFile) -> bool:
    pairs = [item.rpartition(":") for item in _ITEM.findall(" ".join(opened.head[:20]))]
    fits = (name.lower() == _LABEL or (name and _NUMBER.fullmatch(count)) for name, _, count in pairs)
    return share(fits) > FITTING_ITEMS


@lru_cache(maxsize=1024)
def _count(text: str) -> Optional[float]:
    """Return the number after a feature's name, or `None` if that is no finite number."""
    if not _NUMBER.fullmatch(text):
        return None
    return int(text) if text.isdigit() else float(text)


def _parse(opened: OpenFile) -> Iterator[Document]:
    """Yield a document for each line. The counts of a feature that it lists twice are added."""
    for where, line in opened.filled_lines():
        features: dict[str, float] = {}
        record = Document(task=Task.CLASS, features=features, origin=where)
        for item in _ITEM.findall(line):
            name, _, value = item.rpartition(":")
            if name and name != _LABEL and (count := _count(value)) is not None:
                features[sys.intern(name)] = features.get(name, 0) + count
            elif name.lower() == _LABEL and value and record.reference is None:
                record.reference = Annotation(classes=frozenset([value]))
            else:
                message = (
                    f"{shown(item)} is neither feature:count nor the line's one {_LABEL}:class. Mend it."
                )
                opened.findings.bad_record("not a feature", where, message)
        if features or record.reference:
            yield record


FORMAT = Format("features", _recognises, _parse)
