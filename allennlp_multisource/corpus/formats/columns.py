"""What the columns of a table mean: by their names where they have them, else by what they hold."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Optional

from allennlp_multisource.corpus.findings import Unusable, listed, shown
from allennlp_multisource.corpus.formats.base import Source
from allennlp_multisource.corpus.spellings import entity_tag, is_structured

UNKNOWN = "?"
SKIP = "_"
_ESCAPE = "annotator:"
_HEADINGS = {
    "token": "token tokens word words form char character",
    "text": "text document review content body tweet message utterance comment_text",
    "sentence": "sentence sent sentence_id sent_id sentence_no sentence_number sentence_idx sentence_index",
    "id": "id doc doc_id document_id text_id task task_id item item_id example_id unit_id",
    "position": "position index idx token_id token_index token_idx token_no word_id word_index",
    "annotator": "annotator annotator_id worker worker_id rater coder user user_id labeler labeller",
    "tag": "tag tags label labels gold gold_label ner ner_tag ner_tags entity class category answer"
    " judgement judgment",
    "domain": "domain genre",
    "start": "start start_offset begin",
    "end": "end end_offset",
    SKIP: "lemma notes note comment comments timestamp date time created_at updated_at url unnamed_0",
}
_ROLES = {name.replace("_", ""): role for role, names in _HEADINGS.items() for name in names.split()}
_LAYERS = {"pos", "upos", "xpos", "postag", "postags", "chunk", "chunktag", "chunktags", "sentiment"}
_CHUNK_TYPES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_ENOUGH = 20
"""With fewer labels than this, a column may miss another's types by chance."""


@dataclass
class Layout:
    roles: dict[str, int] = field(default_factory=dict)
    annotators: dict[str, int] = field(default_factory=dict)


def _squeezed(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def role_of(heading: str) -> Optional[str]:
    """The role that a column's name gives it. Any other name is an annotator's."""
    if heading.startswith(_ESCAPE):
        return None
    return SKIP if heading in (SKIP, "-", "#", "") else _ROLES.get(_squeezed(heading))


def annotator_heading(name: str) -> str:
    """A heading that is read back as this annotator, even one who is called `text`."""
    return _ESCAPE + name if role_of(name) or name.startswith(_ESCAPE) else name


def is_heading(cells: Sequence[str], rows_below: Sequence[Sequence[str]]) -> bool:
    """Whether a row names columns, rather than being, say, the token `word` with its tag."""
    names = [cell.strip() for cell in cells]
    roles = {role_of(name) for name in names}
    if not (roles & {"token", "text", "sentence"} or {"annotator", "tag"} <= roles):
        return False
    others = [(index, name) for index, name in enumerate(names) if name and role_of(name) is None]
    if len(roles - {None, SKIP}) > 1 or not others:
        return True
    if any(name == UNKNOWN or entity_tag(name) or len(name) > 60 for _, name in others):
        return False
    for index, name in others:
        column = {row[index].strip() for row in rows_below if len(row) > index and list(row) != list(cells)}
        if name in column:
            return False
        like_its_tags = name.isupper() and all(cell.isupper() for cell in column if cell.isalpha())
        if like_its_tags and len(names) == 2 and not any(map(entity_tag, column)) and not names[0].isupper():
            return False
    return True


def name_columns(names: Sequence[str], source: Source, line: int) -> Layout:
    layout = Layout()
    for index, name in enumerate(names):
        role = role_of(name)
        table = layout.annotators if role is None else layout.roles
        key = role or name.removeprefix(_ESCAPE)
        if key in table and key != SKIP:
            raise Unusable(
                "unclear columns",
                source.at(line),
                f"columns {table[key] + 1} and {index + 1} both stand for {shown(key)}. Which one is meant? "
                "Rename one, or name all columns with `columns` (--columns), using _ for those to skip.",
            )
        table[key] = index
    if skipped := [name for name in names if role_of(name) == SKIP and _squeezed(name)]:
        source.findings.note(f"Columns not read: {listed(skipped)}")
    return layout


def settle_labels(
    layout: Layout, counts: Mapping[int, Counter[str]], source: Source, line: int, layers: bool = True
) -> None:
    """Decide whether the columns that have no role are annotators, or layers such as POS, chunk and entity.

    `counts` holds each column's cells, `?` included. Documents have no `layers`.
    """
    columns = {name: counts[index] for name, index in layout.annotators.items()}
    if "tag" in layout.roles:
        labels = counts[layout.roles["tag"]]
        others = [
            name for name in columns if _squeezed(name) in _LAYERS or not _may_share(columns[name], labels)
        ]
    elif len(columns) == 1:
        name = next(iter(columns))
        if name == "1" or _squeezed(name) in _LAYERS:
            layout.roles["tag"] = layout.annotators.pop(name)
        others = []
    elif _are_annotators(list(columns.values())):
        others = []
    elif layers and not _any_share(list(columns.values())):
        *others, last = columns
        layout.roles["tag"] = layout.annotators.pop(last)
        source.findings.note(
            f"The {len(columns)} label columns have distinct tag sets, so the last was read as the label; "
            "`columns` overrules this"
        )
    else:
        samples = [
            f"{name} ({listed([tag for tag, _ in cells.most_common(3)])})" for name, cells in columns.items()
        ]
        raise Unusable(
            "unclear columns",
            source.at(line),
            "which columns are annotators? They do not all draw on one set of labels: "
            f"{listed(samples)}. Name all columns with `columns`, using _ for those to skip "
            "(as in --columns token,_,kim,lee or --columns token,_,_,tag).",
        )
    for name in others:
        del layout.annotators[name]
    if named := [name for name in others if not name.isdigit()]:
        source.findings.note(f"Columns not read: {listed(named)}")
    if layout.annotators:
        source.findings.note(
            f"Columns read as annotators: {listed(list(layout.annotators))}; `columns` overrules this"
        )


def _types(cells: Counter[str]) -> Counter[str]:
    """A column's entity types or plain tags, without the cells that any column might hold."""
    types: Counter[str] = Counter()
    for cell, count in cells.items():
        name = (entity_tag(cell) or f"  {cell}")[2:]
        if name and cell not in (UNKNOWN, SKIP):
            types[name.casefold()] += count
    return types


def _kind(cells: Counter[str]) -> Optional[str]:
    known = cells.total() - cells[UNKNOWN]
    if not known:
        return None
    if cells[SKIP] == known:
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


def _are_annotators(columns: list[Counter[str]]) -> bool:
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
        earlier = seen.setdefault(_kind(cells), Counter())
        if _share(_types(cells), earlier):
            return True
        earlier.update(_types(cells))
    return False
