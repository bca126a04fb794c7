"""A record's card as lines of tokens, each with a row for every labelling."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple, Optional
from unicodedata import east_asian_width

from allennlp_multisource.documents.findings import listed
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.reports.data import Labelling, RecordCard
from allennlp_multisource.reports.wording import counted
from allennlp_multisource.runtime.schemes import TokenSpan

_MOST_LABELLINGS = 10
_OPEN_LINES = 3
_LINE_WIDTH = 128


class Piece(NamedTuple):
    """Neighbouring tokens in one row: a span, or a gap, whose label is `None`."""

    width: int
    label: Optional[str]
    unknown: bool = False
    differs: bool = False
    """From the consensus."""


class Row(NamedTuple):
    role: str
    name: str
    tip: str
    pieces: list[Piece]


class Line(NamedTuple):
    """As many of a sentence's tokens as fit across the page, with a row for each labelling."""

    tokens: list[tuple[str, bool]]
    """Each with whether the rows differ there."""
    rows: list[Row]
    folded: bool = False
    """Whether the reader must open it."""


class Drawing(NamedTuple):
    lines: list[Line]
    omitted: str

    @property
    def stretches(self) -> list[tuple[int, list[Line]]]:
        """Runs of lines that are all open or all folded, each with the number of its folded tokens."""
        runs = (list(run) for _, run in groupby(self.lines, lambda line: line.folded))
        return [(sum(len(line.tokens) for line in run if line.folded), run) for run in runs]


def draw(example: RecordCard) -> Drawing:
    """Of a long record, the most disputed lines are open and the rest are folded.

    A rule has a row on the lines where it fires, and nested spans have further rows below the outer ones.
    """
    tokens, agreed, rows = example.tokens or [""], set(example.consensus), _labellings(example)
    contested = {place for _, each in rows if not each.flagged for place in _contested(each, agreed)}
    rows = [(role, layer) for role, each in rows for layer in _layers(each)]
    widths = [
        min(sum(1 + (east_asian_width(char) in "WF") for char in token), _LINE_WIDTH) for token in tokens
    ]
    for _, each in rows:
        for start, end, label in each.spans:
            widths[start] = max(widths[start], min(len(label), 16) // (end - start))
    stretches = list(_wrap(widths))
    opened = sorted(stretches, key=lambda places: -len(contested.intersection(places)))[:_OPEN_LINES]
    cells = [_cells(each, len(tokens)) for _, each in rows]
    lines = [
        Line(
            [(tokens[place], place in contested) for place in places],
            [
                Row(role, _short(each.names), listed(each.names, 50), _pieces(own, places, agreed))
                for (role, each), own in zip(rows, cells, strict=True)
                if (each.names and each.knows != [])
                or any(span for span, _ in own[places.start : places.stop])
            ],
            places not in opened,
        )
        for places in stretches
    ]
    rarer = len(example.labellings) - _MOST_LABELLINGS
    return Drawing(lines, counted(rarer, "rarer labelling") if rarer > 0 else "")


def verdicts(example: RecordCard) -> list[tuple[str, str, Optional[list[str]]]]:
    """For a classified document, each answer's role, its sources, and its classes or `None` if unknown."""
    return [
        (role, listed(each.names, 50), None if each.unknown else [span.label for span in each.spans])
        for role, each in _labellings(example)
    ]


def _labellings(example: RecordCard) -> list[tuple[str, Labelling]]:
    """The labellings to show, each with its role."""
    rows = [("consensus", Labelling(["consensus"], example.consensus))]
    if example.model is not None:
        rows.append(("model", Labelling(["model"], example.model)))
    rows += [
        ("flagged" if each.flagged else "annotator", each) for each in example.labellings[:_MOST_LABELLINGS]
    ]
    only_repeats = len(example.labellings) == 1 and all(each.spans == example.consensus for _, each in rows)
    return rows[1:] if only_repeats else rows


def _layers(labelling: Labelling) -> Iterator[Labelling]:
    """A labelling in rows without overlap, the longest spans first. Only the first row has the names."""
    rest, layer = SpanSet.of(labelling.spans), labelling
    while layer is labelling or rest.spans:
        outer = rest.flattened().spans
        yield replace(layer, spans=list(outer))
        rest, layer = SpanSet.of(set(rest.spans).difference(outer)), replace(labelling, names=[], unknown=[])


def _contested(labelling: Labelling, agreed: set[TokenSpan]) -> set[int]:
    expected = {span for span in agreed if labelling.knows is None or span.label in labelling.knows}
    differing = set(labelling.spans).difference(agreed) | expected.difference(labelling.spans)
    return {place for span in differing for place in range(span.start, span.end)}.difference(
        labelling.unknown
    )


def _short(names: list[str]) -> str:
    """As many names as fit beside a row."""
    fitting = max(
        (count for count in range(1, min(len(names), 6) + 1) if len(", ".join(names[:count])) <= 16),
        default=min(len(names), 1),
    )
    shown = ", ".join(names[:fitting])
    return (
        shown
        if fitting == len(names)
        else f"{shown if len(shown) <= 16 else shown[:15] + '…'} +{len(names) - fitting}"
    )


def _wrap(widths: list[int]) -> Iterator[range]:
    start = used = 0
    for place, width in enumerate(widths):
        if used and used + width > _LINE_WIDTH:
            yield range(start, place)
            start, used = place, 0
        used += width + 2
    yield range(start, len(widths))


_Cell = tuple[Optional[TokenSpan], bool]
"""A token's span, and whether its tag is unknown."""


def _cells(labelling: Labelling, length: int) -> list[_Cell]:
    spans = {place: span for span in labelling.spans for place in range(span.start, span.end)}
    unknown = set(labelling.unknown)
    return [(spans.get(place), place in unknown) for place in range(length)]


def _pieces(cells: list[_Cell], places: range, agreed: set[TokenSpan]) -> list[Piece]:
    return [
        Piece(len(list(run)), span.label if span else None, unknown, bool(span) and span not in agreed)
        for (span, unknown), run in groupby(cells[places.start : places.stop])
    ]
