"""Tests on the values of columns: for texts, for shared labels, for agreement, and for computed columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import sqrt
from statistics import StatisticsError, correlation, fmean, mode
from typing import Any, NamedTuple, Optional
from unicodedata import normalize

from allennlp_multisource.corpus.guessing import thresholds as limit
from allennlp_multisource.corpus.guessing.thresholds import most
from allennlp_multisource.runtime.tokenizing import is_unspaced

YES_OR_NO = {"1": True, "true": True, "yes": True, "x": True, "0": False, "false": False, "no": False}
BLANKS = {"na", "n/a", "nan", "null", "none", "-", "--", "–", "—", "."}
"""What programs and people write in place of a number."""
_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?", re.A)
_WORD = re.compile(r"(?<!\S)\W*[^\W\d]")


def is_number(cell: str) -> bool:
    """Whether a cell is a whole or a decimal number in plain digits."""
    return bool(_NUMBER.fullmatch(cell))


def plain_number(cell: Optional[str]) -> Optional[str]:
    """Return a whole number in plain digits, however a spreadsheet wrote it. Other cells stay as they are.

    >>> [plain_number(cell) for cell in ("１", "−1", "1,0", "1E+00", "2.00", "007", "good")]
    ['1', '-1', '1', '1', '2', '007', 'good']
    """
    number = normalize("NFKC", cell or "").replace("−", "-")
    found = re.fullmatch(r"(-?[0-9]+)([.,]0+)?(E\+00)?", number)
    return found[1] if found else cell


def split_tags(cell: object) -> list[str]:
    """Split a cell at spaces and commas, since it may hold a sentence's tags, as `B-PER O` does."""
    return str(cell).replace(",", " ").split()


def usual_sum(rows: Sequence[Sequence[Optional[str]]]) -> int:
    """Return the number that most rows add up to, as counts of votes do, or 0 if there is none.

    A sum of 1 is no evidence, since one-hot classes have it. Nor is a table with only two kinds of row.
    """
    sums = [sum(int(cell[:9]) for cell in row if cell and cell.isdecimal()) for row in rows]
    total = mode(sums or [0])
    is_usual = sums.count(total) >= max(limit.FEW_ROWS, limit.USUAL_SUM * len(rows))
    return total if is_usual and total > 1 and len(set(map(tuple, rows))) > 2 else 0


def is_prose(cells: Sequence[Any]) -> bool:
    """Whether some cells are texts: they have several words on average, and are not mostly timestamps."""
    texts = [cell[:1000] for cell in cells[: limit.SAMPLE_CELLS] if isinstance(cell, str) and cell]
    words = sum(len(text) / 2 if is_unspaced(text) else len(_WORD.findall(text)) for text in texts)
    return words >= limit.PROSE_WORDS * max(len(texts), 1) and not most(
        re.search(r"\d:\d\d:\d", text) for text in texts
    )


def have_common_labels(first: Counter[str], second: Counter[str]) -> bool:
    """Whether two columns draw on one set of labels, given how often each has each label.

    They do if at least half of either's cells have a label that the other has too. Numbers also do if their
    ranges mostly overlap.
    """
    pairs = [(first, second), (second, first)]
    with suppress(ValueError):  # unless both hold numbers
        lows, highs = ([pick(map(float, each)) for each in (first, second)] for pick in (min, max))
        whole, common = max(highs) - min(lows), min(highs) - max(lows)
        if len(first | second) > limit.FEW_ROWS and 2 * common > whole:
            return True  # on a fine scale, two raters may have no number in common
        if whole > limit.WIDER_SCALE * max(common, 1):  # prices may hold every step of a short scale
            pairs = [max(pairs, key=lambda pair: len(pair[0]))]
    return any(2 * sum(one[name] for name in other) >= one.total() > 0 for one, other in pairs)


class Agreement(NamedTuple):
    """How well two columns agree, and on how many rows that was measured."""

    kappa: float
    """Cohen's kappa or, if that is higher for ratings, their correlation."""
    rows: int

    @classmethod
    def of(cls, pairs: Iterable[Sequence[Optional[str]]]) -> "Agreement":
        """Return the agreement within pairs of labels. Pairs with an empty cell do not count.

        It is Cohen's kappa. For numbers with more than two values it is their correlation if that is higher,
        since ratings agree without being equal.
        """
        both = [
            (one, other) for one, other in pairs if one and other and not {one, other} & (BLANKS - {"none"})
        ]
        first, second = (Counter(pair[side] for pair in both) for side in (0, 1))
        by_chance = len(both) - sum(first[name] * second[name] for name in first) / max(len(both), 1)
        kappa = 1 - sum(one != other for one, other in both) / by_chance if by_chance else 1.0
        if len(first) > 2:
            with suppress(ValueError, StatisticsError):
                kappa = max(kappa, correlation(*([float(pair[side]) for pair in both] for side in (0, 1))))
        return cls(kappa, len(both))

    @property
    def is_plausible(self) -> bool:
        """Whether the labels could be answers to one question. On few rows, any positive kappa will do."""
        return self.is_above_chance or (self.rows < limit.ENOUGH and self.kappa > 0)

    @property
    def is_above_chance(self) -> bool:
        """Whether the agreement is more than luck could give on so many rows, if there are enough to tell."""
        return self.rows < limit.FEW_ROWS or self.kappa >= max(
            limit.LEAST_KAPPA, limit.STANDARD_ERRORS / sqrt(self.rows)
        )


def formula_for(table: Iterable[Sequence[Optional[str]]], is_odd: bool = False) -> Optional[str]:
    """Return how the first of some columns is computed from the others, or `None` if it is an opinion.

    The answer is `agreement` (a flag), `sum`, `mean` or `majority`. The formula must hold in every row, and
    enough rows must be disputed, since a unanimous row proves nothing. A good annotator sides with the
    majority in many disputes, so `majority` needs the most of them.

    Args:
        table: A row for each item, with the column in question first.
        is_odd: Whether that column is the only one that is not named as a person. One dispute then suffices.
    """
    rows = [(cell, given) for cell, *others in table if cell and (given := list(filter(None, others)))[1:]]
    disputed = sum(len(set(given)) > 1 for _, given in rows)
    formulas = {
        "agreement": lambda cell, given: YES_OR_NO.get(cell) == (len(set(given)) == 1),
        "sum": lambda cell, given: float(cell) == sum(map(float, given)),
        "mean": lambda cell, given: round(float(cell), 1) == round(fmean(map(float, given)), 1),
        "majority": lambda cell, given: given.count(cell) == max(map(given.count, given)),
    }
    for name, holds in formulas.items():
        needed = limit.ENOUGH / 2 if name == "majority" else limit.FEWEST_ROWS
        is_telling = disputed >= (1 if is_odd else needed)
        is_telling |= name == "sum" and any(cell not in given for cell, given in rows)
        with suppress(ValueError):  # labels that are no numbers have no sum or mean
            if is_telling and len(rows) >= limit.FEW_ROWS and all(holds(*row) for row in rows):
                return name
    return None
