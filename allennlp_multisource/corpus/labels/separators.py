"""Several classes written as one name, as doccano's CSV has `price#delivery`."""

from collections import Counter
from collections.abc import Sequence
from typing import Optional

from allennlp_multisource.corpus.guessing.asking import Unclear
from allennlp_multisource.corpus.guessing.thresholds import most
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import shown
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.task import Task

_SEPARATORS = "#|;,"


def split_classes(documents: Sequence[Document], options: ReadOptions) -> Optional[str]:
    """Split each class that stands for several, in place. Returns the separator, or `None` if there is none.

    It is the option `class_separator`, or else the first of `_SEPARATORS` for which the classes give
    evidence.
    """
    answers = [
        (document, each)
        for document in documents
        for _, each in document.labellings()
        if each.classes and (options.class_separator or document.task is not Task.CLASSES)
    ]
    origins = {name: document.origin for document, each in answers for name in each.classes}
    evident = (each for each in _SEPARATORS if _separates(each, origins))
    separator = options.class_separator or next(evident, None)
    if separator in (None, "none"):
        return None
    for _, annotation in answers:
        parts = (part.strip() for name in annotation.classes for part in name.split(separator))
        annotation.classes = frozenset(filter(None, parts))
    return separator


def _separates(separator: str, origins: dict[str, str]) -> bool:
    """Whether the parts of some names are classes by themselves. Those of `FOOD#PRICE` never stand alone.

    `origins` has the place of each name. The same parts in another order are evidence too. Raises `Unclear`
    if the evidence is weak.
    """
    split = {name: [part.strip() for part in name.split(separator)] for name in origins}
    joined = {name: frozenset(parts) for name, parts in split.items() if len(parts) > 1 and all(parts)}
    is_reordered = len(set(joined.values())) < len(joined)
    if not is_reordered and all(parts.isdisjoint(origins) for parts in joined.values()):
        return False
    uses = Counter(part for parts in split.values() for part in parts)
    are_reused = most(all(uses[part] > 1 for part in parts) for parts in joined.values())
    if separator == "#" or is_reordered or are_reused:
        return True
    name = next(iter(joined))
    message = (
        f"is {shown(name)} one class, or several? Say which with `class_separator` "
        f"(--class-separator '{separator}', or --class-separator none)."
    )
    raise Unclear(
        "one class or several",
        origins[name],
        message,
        class_separator=separator if separator != "," else "none",
    )
