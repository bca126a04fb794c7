"""Columns that go together in a sheet with a row an item: counts of votes, pairs, and grids of questions."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean

from allennlp_multisource.corpus.guessing import thresholds as limit
from allennlp_multisource.corpus.guessing.columns import Column, having, lacking, rows_of, without
from allennlp_multisource.corpus.guessing.evidence import usual_sum
from allennlp_multisource.corpus.guessing.guess import WHICH, Guess, Questions
from allennlp_multisource.corpus.guessing.names import WORD
from allennlp_multisource.documents.findings import listed


def without_counts(guess: Guess, columns: list[Column], own: list[Column]) -> list[Column]:
    """Return the columns, after checking that they are not counts of votes, which add up to one number.

    If they are, only the column `own` is returned, which has the label. Without one, the user is asked.
    """
    numbers = without(lacking(having(columns, "numbers"), "person", "final"), own)
    for left_out in ["", *numbers[: limit.ENOUGH]]:  # one may be the class that won
        counts = without(numbers, [left_out])
        total = usual_sum(rows_of(*counts))
        if total and counts[0].agreement(counts[-1]).kappa < limit.LEAST_KAPPA:
            if own:
                return own
            message = f"do {listed(counts)} count the votes for each class? They add up to {total}. {WHICH}"
            raise guess.unclear(message, label_field=counts, columns_are="counts")
    return columns


def with_names_beside(guess: Guess, columns: list[Column]) -> Questions:
    """Return the questions if columns such as `annotator_1` and `annotator_2` say who gave each label.

    Those get the role `annotator`. One person does not answer twice, so they never have equal cells in a row.
    """
    families: Questions = defaultdict(list)
    for column in guess.scalars:
        # `Answer` after `Answer 1` and `Answer 2` was made from them.
        is_consensus = column.casefold() == column.family and families[column.family][1:]
        if not is_consensus:
            families[column.family].append(column)
    for names in families.values():
        rows = [list(filter(None, row)) for row in rows_of(*names)]
        if not any(row[1:] for row in rows) or any(len(set(row)) < len(row) for row in rows):
            continue
        others = set(without(columns, names))
        labels = {key: each for key, each in families.items() if len(others.intersection(each)) == len(names)}
        if labels and having(names, "person"):
            guess.give("annotator", names)
            return labels
        if labels and guess.row_count >= limit.FEW_ROWS and names[0].shares_labels(names[1]):
            first = next(iter(labels.values()))
            message = (
                f"do {listed(names)} say who gave {listed(first)}? Name such columns with --annotator-field."
            )
            raise guess.unclear(message, annotator_field=names, label_field=first)
    return {}


def grid(columns: list[Column]) -> Questions:
    """Return the questions if the headings cross them with annotators, as `tone_kim` to `topic_lee` do.

    Each way to cut the headings in two is tried. The part that names the question is the one within which the
    columns agree much better than across it.
    """

    def kappa(pairs: list[tuple[Column, Column]]) -> float:
        return fmean(
            one.agreement(other).kappa * one.shares_labels(other) for one, other in pairs[: limit.ENOUGH]
        )

    best, highest = {}, limit.GRID_MARGIN
    for parts in _ways_to_part(columns):
        groups: dict[str, dict[str, Column]] = defaultdict(dict)
        for column, (question, annotator) in zip(columns, parts, strict=True):
            groups[question][annotator] = column
        groups = {question: own for question, own in groups.items() if question and len(own) > 1}
        across = [
            (one[each], other[each])
            for one, other in pairwise(groups.values())
            for each in one
            if each in other
        ]
        within = [pair for own in groups.values() for pair in pairwise(own.values())]
        if across[1:] and (margin := kappa(within) - kappa(across)) > highest:
            best, highest = {question: list(own.values()) for question, own in groups.items()}, margin
    return best


def _ways_to_part(names: list[Column]) -> Iterator[list[list[str]]]:
    """Yield the names as pairs of a question and an annotator, for each place to cut them and each order."""
    for words in (1, 2, 3, -1, -2, -3):
        parts = []
        for name in names:
            starts = [word.start() for word in WORD.finditer(name)]
            cut = starts[words] if abs(words) < len(starts) else len(name)
            parts.append([part.strip(" _-.:()") for part in (name[:cut], name[cut:])])
        yield parts
        yield [pair[::-1] for pair in parts]
