"""A record's card as lines of tokens, each with a row for every labelling."""

from collections.abc import Collection, Iterator
from itertools import groupby
from typing import NamedTuple, Optional
from unicodedata import east_asian_width

from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.reports.data import Labelling, RecordCard
from allennlp_multisource.runtime.schemes import TokenSpan

MOST_LABELLINGS = 10
_OPEN_LINES = 3
_LINE_WIDTH = 128
_WIDEST_LABEL = 16


class Piece(NamedTuple):
    """Neighbouring tokens in one row: a span, or else a gap."""

    width: int
    span: Optional[TokenSpan]
    unknown: bool


class Row(NamedTuple):
    """One labelling of a line's tokens. Its `role` is `consensus`, `model`, `annotator` or `flagged`."""

    role: str
    names: list[str]
    pieces: list[Piece]


class Line(NamedTuple):
    """As many of a record's tokens as fit across the page, with a row for each labelling."""

    tokens: list[tuple[str, bool]]
    """Each with whether the rows differ there."""
    rows: list[Row]


def draw(card: RecordCard) -> list[tuple[bool, list[Line]]]:
    """Return runs of lines, each after whether it is open. Only the most disputed lines of a record are.

    A rule has a row on the lines where it fires, and nested spans have further rows below the outer ones.
    """
    tokens, shown = card.tokens or [], labellings(card)
    contested = {place for _, each in shown if not each.flagged for place in _contested(each, card.consensus)}
    widths = [sum(1 + (east_asian_width(char) in "WF") for char in token) for token in tokens]
    for _, each in shown:
        for start, end, label in each.spans:
            widths[start] = max(widths[start], min(len(label), _WIDEST_LABEL) // (end - start))
    stretches = list(_wrap(widths))
    opened = sorted(stretches, key=lambda places: -len(contested.intersection(places)))[:_OPEN_LINES]
    layers = [(role, each, layer) for role, each in shown for layer in enumerate(_layers(each.spans))]

    def line(places: range) -> Line:
        rows = []
        for role, each, (depth, spans) in layers:
            cells = [(spans.get(place), place in each.unknown) for place in places]
            if (not depth and each.knows != []) or spans.keys() & places:
                pieces = [Piece(len(list(run)), *cell) for cell, run in groupby(cells)]
                rows.append(Row(role, [] if depth else each.names, pieces))
        return Line([(tokens[place], place in contested) for place in places], rows)

    return [(is_open, list(map(line, run))) for is_open, run in groupby(stretches, opened.__contains__)]


def labellings(card: RecordCard) -> list[tuple[str, Labelling]]:
    """Return the labellings to show, each after its role. The consensus of one source is not repeated."""
    rows = [("consensus", Labelling(["consensus"], card.consensus))]
    if card.model is not None:
        rows.append(("model", Labelling(["model"], card.model)))
    rows += [("flagged" if each.flagged else "annotator", each) for each in card.labellings[:MOST_LABELLINGS]]
    only_repeats = len(card.labellings) == 1 and all(each.spans == card.consensus for _, each in rows)
    return rows[1:] if only_repeats else rows


def _layers(spans: Collection[TokenSpan]) -> Iterator[dict[int, TokenSpan]]:
    """Yield one or more rows without overlap, the longest spans first. Each has the span of each token."""
    outer = SpanSet.of(spans).flattened().spans
    yield {place: span for span in outer for place in range(span.start, span.end)}
    if inner := set(spans).difference(outer):
        yield from _layers(inner)


def _contested(labelling: Labelling, agreed: list[TokenSpan]) -> set[int]:
    """Return the tokens on which a labelling has an opinion that is not the consensus's."""
    expected = {span for span in agreed if labelling.knows is None or span.label in labelling.knows}
    differing = set(labelling.spans).difference(agreed) | expected.difference(labelling.spans)
    return {place for start, end, _ in differing for place in range(start, end)}.difference(labelling.unknown)


def _wrap(widths: list[int]) -> Iterator[range]:
    """Yield the tokens of each line, from their widths in characters."""
    start = used = 0
    for place, width in enumerate(widths):
        if used and used + width > _LINE_WIDTH:
            yield range(start, place)
            start, used = place, 0
        used += width + 2
    yield range(start, len(widths))
