"""Turn a table of classes into `Labels` straight from its columns, so that no row becomes a Python object.

This only skips the making of documents: both ways start from one `Reshaped`, and give the same labels.
"""

import re
from collections import Counter
from functools import partial
from typing import Optional

import numpy as np

from allennlp_multisource.corpus.labels.spellings import usual_spellings
from allennlp_multisource.corpus.tables.items import document_at
from allennlp_multisource.corpus.tables.reshaping import Reshaped
from allennlp_multisource.corpus.tables.table import encoded
from allennlp_multisource.documents.columns import Lazy
from allennlp_multisource.documents.labels import Labels

_OPTIONS_ON_DOCUMENTS = "label_map class_separator scheme domain domain_pattern files_are trusted".split()  # noqa: SIM905
_NEEDS_MENDING = re.compile(r"[#|;,]|^-100$")
"""A class that may be several, or that means no answer."""


def class_labels(rows: Reshaped) -> Optional[Labels]:
    """Return the labels of a table that has one class in each answer, as its documents would give them.

    Returns `None` if a label must be renamed, split or refused, or if two answers must be joined. Those steps
    serve every format, and so work on documents.
    """
    table, plan, options = rows.table, rows.plan, rows.opened.options
    if not rows.has_classes or plan.columns("native") or any(map(vars(options).get, _OPTIONS_ON_DOCUMENTS)):
        return None
    classes, label = encoded(rows.cells)
    ids = list(filter(None, rows.ids))
    has_plain_classes = not (usual_spellings(Counter(classes)) or any(map(_NEEDS_MENDING.search, classes)))
    has_plain_ids = "@" not in "".join(ids) and (rows.is_long or len(set(ids)) == len(ids))
    has_texts = set(map(type, rows.texts)) <= {str, int, str if table.format == "jsonl" else type(None)}
    if not (has_plain_classes and has_plain_ids and has_texts) or len(classes) > options.max_tags:
        return None

    item = np.array(rows.items) if rows.is_long else np.arange(len(table))
    given = np.flatnonzero(label >= 0)  # indices into `rows.cells`, which are then sorted by item
    given = given[np.argsort(item[given % len(table)], kind="stable")]
    record = item[given % len(table)]
    sources, source = encoded(np.array(rows.sources, object)[given])
    may_repeat = rows.is_long or plan.columns("annotator", "answers")
    if may_repeat and len(np.unique(record * (len(sources) + 1) + source)) < len(record):
        return None  # a source answered twice
    if plan.columns("annotator") and (source < 0).any():
        return None  # a row names nobody
    _, first_rows = np.unique(item, return_index=True)
    documents = Lazy(partial(document_at, rows.about), first_rows, rows.about.columns)
    return Labels.of_classes(documents, sources, classes, (record, source, label[given]))
