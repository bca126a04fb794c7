"""Tell annotators' columns from layers such as POS, chunk and entity, by what they hold."""

from collections import Counter
from collections.abc import Mapping
from typing import Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.columns import LABEL_NAME, SKIP, UNKNOWN, Layout, squeezed
from allennlp_multisource.corpus.formats.parallel import YES_OR_NO
from allennlp_multisource.corpus.labels.spellings import entity_tag, folded, is_structured, without_point_zero
from allennlp_multisource.documents.findings import Unusable, listed
from allennlp_multisource.runtime.schemes import OUTSIDE

LAYERS = {"pos", "upos", "xpos", "postag", "postags", "chunk", "chunktag", "chunktags"}
_RANKS = (None, "filler", "plain", "chunks", "spans")
_CHUNK_TYPES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_ENOUGH = 20
"""With fewer labels than this, a column may miss another's types by chance."""


def settle_labels(layout: Layout, counts: Mapping[int, Counter[str]], opened: OpenFile, line: int) -> None:
    """Decide which of the columns without a role are annotators. `counts` has each column's cells."""
    columns = {name: counts[index] for name, index in layout.annotators.items()}
    candidates = {name: cells for name, cells in columns.items() if squeezed(name) not in LAYERS}
    if opened.options.columns_are:
        kept = [
            name
            for name, cells in candidates.items()
            if _fits(cells, opened.options.columns_are, "token" in layout.roles)
        ]
    elif "tag" in layout.roles:
        kept = [name for name, cells in candidates.items() if _may_share(cells, counts[layout.roles["tag"]])]
    else:
        of_tokens = "token" in layout.roles
        kept = list(_possible_labels(candidates, of_tokens) or list(columns)[-1:])
        if len(kept) > 1 and not (are_annotators if of_tokens else _are_judges)(
            [columns[name] for name in kept]
        ):
            layers = {name: columns[name] for name in kept}
            if (
                not of_tokens
                or _any_share(list(layers.values()))
                or sum(map(_has_entities, layers.values())) > 1
                or _are_numbers(counts[layout.roles["token"]])
            ):
                raise _question(layers, opened.at(line))
            # Of layers, entities come before chunks, and those before any other. Among equals, the last.
            kept = [
                max(
                    reversed(kept),
                    key=lambda name: (_has_entities(layers[name]), _RANKS.index(_kind(layers[name]))),
                )
            ]
            opened.findings.note(
                f"The {len(layers)} label columns have distinct tag sets, so column "
                f"{layout.annotators[kept[0]] + 1} was read as the label; `columns` overrules this"
            )
    unread = [name for name in columns if name not in kept]
    for name in unread:
        if _has_entities(columns[name]) or (name in candidates and LABEL_NAME.search(name)):
            column = f"column {layout.annotators[name] + 1}" if name.isdigit() else name
            message = f"the labels in {column} were not read. To read those, name all columns (--columns)."
            opened.findings.warn("labels not read", opened.at(line), message)
    if named := [name for name in unread if not name.isdigit()]:
        opened.findings.note(f"Columns not read: {listed(named)}")
    if len(kept) == 1 and "tag" not in layout.roles and opened.options.columns_are != "classes":
        layout.roles["tag"] = layout.annotators[kept.pop()]
    layout.annotators = {name: layout.annotators[name] for name in kept}
    if kept and not opened.options.columns_are:
        opened.findings.note(f"Columns read as annotators: {listed(kept)}; `columns` overrules this")


def _fits(cells: Counter[str], meaning: str, of_tokens: bool) -> bool:
    """Whether a column can be one of those that `columns_are` speaks of."""
    if meaning == "classes":
        return all(without_point_zero(cell).lower() in (*YES_OR_NO, UNKNOWN) for cell in cells)
    if meaning == "levels":
        return _kind(cells) == "spans"
    return bool(_possible_labels({"": cells}, of_tokens))


def _possible_labels(columns: Mapping[str, Counter[str]], of_tokens: bool) -> list[str]:
    names = [name for name, cells in columns.items() if _kind(cells) != "filler"]
    if not of_tokens:  # a column of titles or dates has about as many values as rows
        names = [name for name in names if len(columns[name]) <= max(_ENOUGH, columns[name].total() // 2)]
        telling = list(filter(LABEL_NAME.search, names))
        return telling if len(telling) == 1 and not _any_share([columns[name] for name in names]) else names
    if not any(_has_entities(columns[name]) for name in names):
        return names
    # Beside entities, numbers are offsets. Beside a layer left as `_`, a column of O is one more such layer.
    has_filler = len(names) < len(columns)
    return [
        name
        for name in names
        if not (_are_numbers(columns[name]) and len(columns[name]) > 1)
        and not (has_filler and name.isdigit() and set(columns[name]) == {OUTSIDE})
    ]


def _has_entities(cells: Counter[str]) -> bool:
    return _kind(cells) == "spans" and bool(_types(cells))


def _question(columns: Mapping[str, Counter[str]], where: str) -> Unusable:
    samples = [
        f"{name} ({listed([tag[:20] for tag, _ in cells.most_common(3)])})" for name, cells in columns.items()
    ]
    return Unusable(
        "unclear columns",
        where,
        f"which columns are annotators? These do not all draw on one set of labels: {listed(samples)}. "
        "Name all columns with `columns`, using _ for those to skip "
        "(as in --columns token,_,kim,lee or --columns sentence,token,tag), "
        "or only those of labels with --label-field. If they are levels of nested spans, or a class each, "
        "add --columns-are levels or classes.",
    )


def _are_numbers(cells: Counter[str]) -> bool:
    return cells.total() > 1 and all(map(str.isdecimal, cells))


def _are_judges(columns: list[Counter[str]]) -> bool:
    """Whether each column of a table of documents has a class that another has too."""
    classes = [_types(cells) for cells in columns]
    holders = Counter(name for names in classes for name in names)
    if len(columns) == 2 and sum(names.total() for names in classes) < _ENOUGH:
        return True
    return all(any(holders[name] > 1 for name in names) for names in classes if names.total() > 1)


def _types(cells: Counter[str]) -> Counter[str]:
    """A column's entity types or plain tags, without the cells that any column might hold."""
    types: Counter[str] = Counter()
    for cell, count in cells.items():
        name = (entity_tag(cell) or f"  {cell}")[2:]
        if name and cell not in (UNKNOWN, SKIP):
            types[folded(without_point_zero(name))] += count
    return types


def _kind(cells: Counter[str]) -> Optional[str]:
    known = cells.total() - cells[UNKNOWN]
    if not known:
        return None
    if cells[SKIP] + cells["-"] == known:
        return "filler"
    if 2 * sum(count for cell, count in cells.items() if is_structured(cell)) < known:
        return "plain"
    types = {name.upper() for name in _types(cells)}
    return "chunks" if types and types <= _CHUNK_TYPES else "spans"


def _share(first: Counter[str], second: Counter[str]) -> bool:
    """Whether most of each column's labels are of types that the other has, or all of the smaller one's."""
    small, large = sorted((first, second), key=Counter.total)
    found = [
        sum(count for name, count in one.items() if name in other)
        for one, other in ((small, large), (large, small))
    ]
    return bool(small) and (2 * found[0] >= small.total() or 2 * found[1] > large.total())


def _may_share(cells: Counter[str], others: Counter[str]) -> bool:
    kinds = {_kind(cells), _kind(others)}
    if None in kinds or len(kinds) > 1:
        return None in kinds
    types, other_types = _types(cells), _types(others)
    too_few = kinds == {"spans"} and min(types.total(), other_types.total()) < _ENOUGH
    return too_few or _share(types, other_types)


def are_annotators(columns: list[Counter[str]]) -> bool:
    kinds = set(map(_kind, columns)) - {None}
    if len(kinds) > 1:
        return False
    total: Counter[str] = Counter()
    for cells in columns:
        total.update(cells)
    if total[UNKNOWN] and (kinds != {"plain"} or 10 * total[UNKNOWN] > total.total()):
        return True
    return all(_may_share(cells, total - cells) for cells in columns)


def _any_share(columns: list[Counter[str]]) -> bool:
    seen: dict[Optional[str], Counter[str]] = {}
    for cells in columns:
        # A column of `PER` and `O` may be an annotator who left out the prefixes.
        earlier = seen.setdefault(
            "spans" if _kind(cells) == "plain" and cells[OUTSIDE] else _kind(cells), Counter()
        )
        if _share(_types(cells), earlier):
            return True
        earlier.update(_types(cells))
    return False
