"""Cells that other programs write in place of no answer: R's `NA`, and Snorkel's `-1`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.labels.renaming import rename
from allennlp_multisource.corpus.labels.spellings import without_point_zero
from allennlp_multisource.documents.findings import Unusable
from allennlp_multisource.documents.model import UNSEEN, Document

_MISSING = {"NA", "NaN", "nan", "<NA>", "#N/A", "N/A", "NULL", "null", "None"}
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_Counts = dict[Optional[str], Counter[str]]


def without_abstentions(documents: Iterable[Document], opened: OpenFile) -> list[Document]:
    """Return the documents without the classes that mean no answer. The label map has the last word."""
    documents = list(documents)
    by_source: _Counts = defaultdict(Counter)
    for document in documents:
        for source, annotation in document.labellings() if document.classifies else ():
            by_source[source].update(map(without_point_zero, annotation.classes))
    counts: Counter[str] = Counter()
    for own in by_source.values():
        counts.update(own)
    are_numbers = all(map(_NUMBER.fullmatch, counts.keys() - _MISSING))
    for cell in sorted(counts.keys() & {*_MISSING, "-1"} - (opened.options.label_map or {}).keys()):
        if cell == "-1":
            is_blank = _is_snorkels(by_source, counts) if are_numbers else False
        elif cell == "NA" and not are_numbers and None not in by_source:
            is_blank = None  # it may be North America, but annotators are known to skip rows
        else:
            is_blank = are_numbers or cell in ("NaN", "nan", "<NA>", "#N/A")
        if is_blank is None:
            message = (
                f"is {cell} a class, or does it mean no answer? Say which with `label_map` "
                f"(--label-map='{cell}=?' for no answer, or --label-map={cell}={cell})."
            )
            raise Unusable("class or no answer", opened.file.path, message)
        if is_blank:
            opened.findings.count(f"Cells of {cell} read as no answer", counts[cell])
            rename(documents, {cell: UNSEEN, f"{cell}.0": UNSEEN})
    return documents


def _is_snorkels(by_source: _Counts, counts: Counter[str]) -> Optional[bool]:
    """Whether `-1` is a rule's abstention and not a point on a scale. `None` if it could be either."""
    columns = {name: own for name, own in by_source.items() if name is not None}
    if not columns or any(cell.startswith("-") and cell != "-1" for cell in counts):
        return False
    if all(re.match("lf|rule", name, re.I) for name in columns):
        return True
    narrow = sum(len(own.keys() - {"-1"}) < 2 for own in columns.values())
    is_usual = 2 * counts["-1"] > counts.total()
    if "0" not in counts and counts.keys() <= {"-1", "1"}:  # Snorkel counts its classes from 0
        return None if 3 * counts["-1"] > 2 * counts.total() else False
    if is_usual and 2 * narrow > len(columns):
        return True
    return None if is_usual or narrow else False
