"""What a table's several label columns are: annotators, levels of nesting, or a yes or no for each class.

A format first reads them as annotators. If their content shows that they may be something else, they are
joined into one labelling or, where only the user can know, an error asks for `columns_are`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, zip_longest

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.labels.spellings import UNTYPED, entity_tag, without_point_zero
from allennlp_multisource.documents.findings import Unusable, listed, shown
from allennlp_multisource.documents.model import Annotation, Document
from allennlp_multisource.documents.restoring import character_spans
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import spelled_out
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme, TokenSpan

YES_OR_NO = {"1": True, "true": True, "yes": True, "x": True, "0": False, "false": False, "no": False}
_PERSON = re.compile(
    r"annotator|rater|coder|worker|judge|labell?er|user|^lf(_|\d)|^[a-z]{0,3}[\W_]?\d+$", re.I
)
_ENOUGH = 20
_LEAST_KAPPA = 0.4
"""Columns of which every two agree as well as this answer the same question."""


def settle_columns(documents: Iterable[Document], opened: OpenFile, declared: bool = False) -> list[Document]:
    """Return the documents, with their columns joined unless those are annotators.

    `declared` says that the user or the file named the columns as annotators.
    """
    documents = list(documents)
    meaning = opened.options.columns_are or ("annotators" if declared else _meaning(documents, opened))
    for document in documents if meaning != "annotators" else ():
        with opened.findings.one_record():
            if document.task is Task.TAGS and meaning == "levels":
                _join_levels(document)
            elif document.tokens is None and meaning == "classes":
                _join_classes(document)
    if meaning == "classes":
        _settle_blanks(documents)
    return documents


def _meaning(documents: Sequence[Document], opened: OpenFile) -> str:
    names = list(dict.fromkeys(name for document in documents for name in document.annotations))
    if len(names) < 2:
        return "annotators"
    if documents[0].task is Task.TAGS:
        other, evidence = "levels", _count_nested(documents, names)
        if evidence >= _ENOUGH:
            opened.findings.note("The columns were read as levels of nesting; `columns_are` overrules this")
            return other
    else:
        other, evidence = "classes", _may_be_classes(documents, names, bool(opened.options.label_field))
    if not evidence:
        return "annotators"
    what = "levels of nested spans" if other == "levels" else "classes, each with a yes or no"
    raise Unusable(
        "unclear columns",
        opened.file.path,
        f"are the columns {listed(names)} annotators, or {what}? "
        f"Say which with `columns_are` (--columns-are {other}, or --columns-are annotators).",
    )


def _count_nested(documents: Sequence[Document], names: Sequence[str]) -> int:
    """Return how many spans lie inside another column's, or 0 if the columns behave like annotators.

    Levels fill every cell and hardly ever repeat a span, and all spans but one column's nest with others.
    """
    spans: Counter[str] = Counter()
    apart: Counter[str] = Counter()
    repeated = nested = 0
    for document in documents[:2000]:
        rows = {name: each.tags or [] for name, each in document.annotations.items()}
        if len(rows) < len(names) or not all(entity_tag(tag or "") for row in rows.values() for tag in row):
            return 0
        found = [(name, span) for name, row in rows.items() for span in _spans(row)]
        for name, span in found:
            others = [other for source, other in found if source != name and other.overlaps(span)]
            spans[name] += 1
            apart[name] += not others
            repeated += span in others
            nested += any(_is_inside(span, other) for other in others)
    outermost = max(apart.values(), default=0)
    exceptions = repeated + apart.total() - outermost
    return nested if outermost and 20 * exceptions <= spans.total() and nested > repeated else 0


def _is_inside(span: TokenSpan, other: TokenSpan) -> bool:
    return other[:2] != span[:2] and other.start <= span.start and span.end <= other.end


def _spans(tags: Sequence[str | None]) -> list[TokenSpan]:
    return Scheme.BIO.spans([tag and (entity_tag(tag) or entity_tag(f"{tag}-{UNTYPED}")) for tag in tags])


def _join_levels(document: Document) -> None:
    """Make one set of spans of all columns. A cell may hold a tag for each level too, as `B-ORG|B-LOC`."""
    spans: set[TokenSpan] = set()
    unknown = set(range(len(document.tokens or ())))
    for _, column in document.labellings():
        cells = [re.split(r"\s*[|,;+]\s*", tag or OUTSIDE) for tag in column.tags or ()]
        if odd := [tag for cell in cells for tag in cell if not entity_tag(tag) and tag not in "BI_"]:
            message = f"{shown(odd[0])} is not a tag like O, B-PER or I-PER. Skip its column with --columns."
            raise Unusable("tag outside the scheme", document.origin, message)
        spans.update(span for level in zip_longest(*cells) for span in _spans(level))
        unknown.intersection_update(index for index, tag in enumerate(column.tags or ()) if tag is None)
    document.text, document.offsets = spelled_out(document)
    document.reference = Annotation.of_spans(character_spans(SpanSet.of(spans, unknown), document.offsets))
    document.task, document.annotations = Task.SPANS, {}


def _cell(annotation: Annotation) -> str:
    return without_point_zero(min(annotation.classes, default="")).lower()


def _may_be_classes(documents: Sequence[Document], names: Sequence[str], is_named: bool) -> bool:
    """Whether every cell is a yes or a no, and neither the names nor their agreement show annotators."""
    cells = Counter(_cell(each) for document in documents for each in document.annotations.values())
    if cells.keys() - YES_OR_NO.keys() or all(map(_PERSON.search, names)):
        return False
    if (is_named or cells.keys() <= {"yes", "no"}) and len(documents) < _ENOUGH:  # too few to cast doubt
        return False
    if cells.total() < 0.9 * len(documents) * len(names):  # either ticks, or annotators who saw some rows
        return all(map(YES_OR_NO.get, cells))
    return any(_kappa(documents, *pair) < _LEAST_KAPPA for pair in combinations(names, 2))


def _kappa(documents: Sequence[Document], first: str, second: str) -> float:
    answers = (document.annotations for document in documents[:2000])
    pairs = [
        (YES_OR_NO[_cell(each[first])], YES_OR_NO[_cell(each[second])])
        for each in answers
        if {first, second} <= each.keys()
    ]
    one, other = (sum(pair[side] for pair in pairs) / max(len(pairs), 1) for side in (0, 1))
    by_chance = one * (1 - other) + other * (1 - one)
    return 1 - sum(a != b for a, b in pairs) / len(pairs) / by_chance if by_chance else 1.0


def _join_classes(document: Document) -> None:
    for name, annotation in document.annotations.items():
        if _cell(annotation) not in YES_OR_NO:
            message = f"{name} is {shown(_cell(annotation))}, not 1 or 0. Choose columns with --label-field."
            raise Unusable("unclear columns", document.origin, message)
    chosen = frozenset(name for name, each in document.annotations.items() if YES_OR_NO[_cell(each)])
    document.reference = Annotation(classes=chosen, scope=Scope(frozenset(document.annotations)))
    document.task, document.annotations = Task.CLASSES, {}


def _settle_blanks(documents: Sequence[Document]) -> None:
    """An empty cell is a no if no cell says no. Otherwise it was not answered."""
    answers = [(document, document.reference) for document in documents if document.reference]
    columns = frozenset().union(*(answer.scope.knows or () for _, answer in answers))
    are_ticks = all(answer.classes == answer.scope.knows for _, answer in answers)
    for document, answer in answers:
        if are_ticks or answer.scope.knows == columns:
            answer.scope = Scope()
        elif not answer.scope.knows:
            document.reference = None
