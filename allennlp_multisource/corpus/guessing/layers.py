"""Tell annotators' columns of tags from layers such as POS, chunk and entity, and from levels of nesting."""

from collections import Counter, defaultdict
from itertools import chain
from typing import Any, Optional

from allennlp_multisource.corpus.formats.json_values import TYPES, first_of, spans_in
from allennlp_multisource.corpus.guessing import thresholds as limit
from allennlp_multisource.corpus.guessing.asking import warn_of_unread
from allennlp_multisource.corpus.guessing.columns import Column, lacking, without
from allennlp_multisource.corpus.guessing.evidence import have_common_labels, split_tags
from allennlp_multisource.corpus.guessing.guess import Guess
from allennlp_multisource.corpus.guessing.names import SKIP, UNKNOWN
from allennlp_multisource.corpus.guessing.questions import give_named
from allennlp_multisource.corpus.labels.spellings import entity_tag, folded, is_structured
from allennlp_multisource.corpus.tables.table import map_distinct, name_of
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

_KINDS = (None, "filler", "plain", "chunks", "spans")
"""What a column of tags may hold, from the least to the most likely to be the labels."""
_CHUNK_TYPES = {"np", "vp", "pp", "adjp", "advp", "sbar", "prt", "conjp", "intj", "lst", "ucp"}


class _TagSet:
    """The tags of one or several columns, counted, and which of `_KINDS` they are."""

    def __init__(self, cells: Counter[str]) -> None:
        self.cells = cells
        self.types: Counter[str] = Counter()
        """The entity types or plain tags, without the cells that any column might hold."""
        for cell, count in cells.items():
            if (name := (entity_tag(cell) or f"  {cell}")[2:]) and cell not in (UNKNOWN, SKIP):
                self.types[folded(name)] += count
        known = cells.total() - cells[UNKNOWN]
        self.kind: Optional[str] = "chunks" if self.types and self.types.keys() <= _CHUNK_TYPES else "spans"
        if cells[SKIP] + cells["-"] == known:
            self.kind = "filler" if known else None
        elif 2 * sum(map(cells.__getitem__, filter(is_structured, cells))) < known:
            self.kind = "plain"
        self.has_entities = self.kind == "spans" and bool(self.types)

    def may_share(self, other: "_TagSet") -> bool:
        """Whether both could come from one tag set. A few entities may miss the other's types by chance."""
        if None in (self.kind, other.kind):
            return True
        too_few = self.kind == "spans" and min(self.types.total(), other.types.total()) < limit.ENOUGH
        return self.kind == other.kind and (too_few or have_common_labels(self.types, other.types))


def _tags(guess: Guess, column: Column) -> list[str]:
    """Return a column's tags, end to end. A span counts as a tag of its type."""

    def tags_in(cell: Any) -> list[Any]:
        if (spans := spans_in(cell)) is not None:
            return [
                f"B-{first_of(span, *TYPES) if isinstance(span, dict) else str(span)[-9:]}" for span in spans
            ]
        return cell if isinstance(cell, list) else split_tags(cell)

    cells = (
        column.all_cells if guess.given("token") else list(chain.from_iterable(map(tags_in, column.sample)))
    )
    return map_distinct(cells, lambda cell: name_of(cell) or UNKNOWN)


def find_tags(guess: Guess, columns: list[Column], own: list[Column]) -> None:
    """Decide which of some columns of tags or spans are read, and whether as annotators or as levels.

    Columns with one tag set are annotators, unless their spans nest. Of columns with different tag sets, one
    is read. `own` has the column that is named as our own labels are, and only those like it then join it.
    """
    guess.give("label", own)
    cells = {column: _tags(guess, column) for column in own + columns}
    tags = {column: _TagSet(Counter(each)) for column, each in cells.items()}
    columns = without(columns, own)
    candidates, meaning = lacking(columns, "layer"), guess.options.columns_are
    if meaning == "levels":
        return give_named(guess, own + [column for column in candidates if tags[column].kind == "spans"])
    if own:
        is_long = guess.given("annotator", "answers")
        kept = [column for column in candidates if tags[column].may_share(tags[own[0]]) and not is_long]
    else:
        kept = _possible_labels({column: tags[column] for column in candidates}) or columns[-1:]
        if kept[1:] and not meaning and not _are_annotators([tags[column] for column in kept]):
            kept = [_the_layer(guess, {column: tags[column] for column in kept})]
    unread = [each for each in without(candidates, kept) if tags[each].has_entities or "label" in each.traits]
    warn_of_unread(unread, guess.opened)
    if own:
        return guess.give("source", kept)
    nested = _count_nested([cells[column] for column in kept]) if kept[1:] and not meaning else 0
    if 0 < nested < limit.ENOUGH:
        message = (
            f"are the columns {listed(kept)} annotators, or levels of nested spans? "
            "Say which with `columns_are` (--columns-are levels, or --columns-are annotators)."
        )
        raise guess.unclear(message, columns_are="levels")
    return guess.give("level", kept) if nested else give_named(guess, kept)


def _possible_labels(tags: dict[Column, _TagSet]) -> list[Column]:
    """Return the columns that could hold labels. A column of only `_` or `-` cannot.

    Beside entities, nor can numbers, which are offsets, or an unnamed column of `O` in a file with such
    fillers.
    """
    columns = [column for column in tags if tags[column].kind != "filler"]
    if not any(each.has_entities for each in tags.values()):
        return columns
    has_filler = len(columns) < len(tags)
    return [
        column
        for column in columns
        if not ("numbers" in column.traits and len(column.counts) > 1)
        and not (has_filler and column.isdigit() and set(tags[column].cells) == {OUTSIDE})
    ]


def _are_annotators(columns: list[_TagSet]) -> bool:
    """Whether columns draw on one tag set. Only annotators leave tags unknown, but `?` is a POS tag too."""
    kinds = {tags.kind for tags in columns} - {None}
    total = sum((tags.cells for tags in columns), Counter[str]())
    has_gaps = total[UNKNOWN] > (total.total() * (1 - limit.NEARLY_ALL) if kinds == {"plain"} else 0)
    return len(kinds) < 2 and (
        has_gaps or all(tags.may_share(_TagSet(total - tags.cells)) for tags in columns)
    )


def _the_layer(guess: Guess, layers: dict[Column, _TagSet]) -> Column:
    """Return the one to read of some columns with different tag sets, such as parts of speech and entities.

    Entities come before chunks, and then the last column before the others. The user is asked if two hold
    entities or share their tags, since those may be annotators.
    """
    seen: dict[Optional[str], Counter[str]] = defaultdict(Counter)
    is_unclear = sum(tags.has_entities for tags in layers.values()) > 1
    for tags in layers.values():
        # A column of `PER` and `O` may be an annotator who left out the prefixes.
        earlier = seen["spans" if tags.kind == "plain" and tags.cells[OUTSIDE] else tags.kind]
        is_unclear |= have_common_labels(tags.types, earlier)
        earlier.update(tags.types)
    best = max(
        reversed(layers), key=lambda each: (layers[each].has_entities, _KINDS.index(layers[each].kind))
    )
    if is_unclear or any("numbers" in each.traits and each.sample[1:] for each in guess.given("token")):
        message = (
            f"which columns are annotators? {listed(list(layers))} do not all draw on one set of labels. "
            "Name all columns with `columns`, using _ for those to skip (as in --columns token,_,kim,lee), "
            "or only those of labels with --label-field. If they are levels of nested spans, add "
            "--columns-are levels."
        )
        raise guess.unclear(
            message, label_field=[each for each in layers if layers[each].may_share(layers[best])]
        )
    return best


def _count_nested(columns: list[list[str]]) -> int:
    """Return how many spans nest with those of the fullest column, or 0 if the columns act like annotators.

    Levels fill every cell. One has all the spans that do not nest, and the others hardly ever repeat a span.
    """
    rows = [map_distinct(column[: limit.SAMPLE_TOKENS], entity_tag) for column in columns]
    if not all(map(all, rows)):
        return 0
    *others, fullest = sorted(map(Scheme.BIO.spans, rows), key=len)
    at_token = {token: span for span in fullest for token in range(span.start, span.end)}
    nested = exceptions = 0
    for span in chain(*others):
        other = next(filter(None, map(at_token.get, range(span.start, span.end))), span)
        exceptions += other == span  # it is repeated, or stands alone
        nested += other[:2] != span[:2] and (span.start - other.start) * (span.end - other.end) <= 0
    is_rare = exceptions <= limit.RARE * (nested + exceptions + len(fullest))
    return nested if is_rare and exceptions < nested < len(fullest) else 0
