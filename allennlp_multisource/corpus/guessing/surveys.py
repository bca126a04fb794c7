"""Tables with a row for each annotator and a column for each item, as surveys export them."""

from collections import Counter

from allennlp_multisource.corpus.guessing.columns import Column, distinct, having, lacking, repeats, without
from allennlp_multisource.corpus.guessing.guess import Guess
from allennlp_multisource.corpus.guessing.names import SKIP
from allennlp_multisource.corpus.guessing.thresholds import most


def find_survey(guess: Guess) -> None:
    """If the columns are items, give them that role, and find the column that names each row's annotator.

    That is evident if a column is named so and no other could name an item. It is only likely if the headings
    read like texts or items, or are `Q1` to `Qn` beside a column of people.
    """
    rows_are, who = guess.options.rows_are, guess.given("annotator")
    has_text = lacking(guess.given("text", "tokens", "native"), "worded")
    if rows_are == "items" or (not rows_are and (has_text or (who and repeats(*who)))):
        return
    columns = guess.scalars
    unique = [column for column in columns if distinct(column) == guess.row_count]
    worded = lacking(having(columns, "worded", "item"), "person")
    if having(unique, "person") and not worded:
        worded = having(columns, "numbered")
    candidates = worded if worded[1:] else lacking(columns, "aside", "id", "index")
    items = guess.given("label") or _on_one_scale(candidates)
    if rows_are or (who and items[1:] and not having(columns, "id")):
        guess.give(SKIP, guess.given("text"))
        guess.give("item", items)
        unique = without(unique, items)
        people = who or having(unique, "person") or having(unique, "id") or lacking(unique, "aside")
        guess.give("annotator", people[:1])
    elif worded[1:] and items[1:]:
        message = "is each row an annotator, and each column an item? Say --rows-are annotators, or items."
        raise guess.unclear(message, rows_are="annotators")


def _on_one_scale(columns: list[Column]) -> list[Column]:
    """Return the columns that mostly hold single digits, or answers that other columns have too.

    A survey has few rows, so each item's column shows only a part of the scale.
    """
    uses = Counter(label for column in columns for label in column.counts)
    usual = {label for label, count in uses.items() if count > 1 or (label.isdecimal() and len(label) == 1)}
    return [column for column in columns if most(label in usual for label in column.counts.elements())]
