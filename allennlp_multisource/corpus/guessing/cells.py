"""Check the columns of labels whose cells are lists or objects. What such a cell means is never assumed."""

import re
from collections.abc import Iterator
from typing import Any

from allennlp_multisource.corpus.formats.json_values import is_scores
from allennlp_multisource.corpus.guessing import thresholds as limit
from allennlp_multisource.corpus.guessing.columns import Column, having, lacking
from allennlp_multisource.corpus.guessing.evidence import usual_sum
from allennlp_multisource.corpus.guessing.guess import Guess
from allennlp_multisource.corpus.guessing.shapes import Shape, are_vectors
from allennlp_multisource.documents.findings import Unusable


def paths_in(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield each value within a cell, after the path by which an option such as `--label-field` reaches it.

    >>> list(paths_in("answer", [{"mood": {"label": "calm"}, "topics": {"late": True}}]))
    [('answer.0.mood.label', 'calm'), ('answer.0.topics', {'late': True})]
    """
    if isinstance(value, list) and list(map(type, value)) == [dict]:
        value = {0: value[0]}
    if not isinstance(value, dict) or is_scores(value):
        yield path, value
    else:
        for key, each in value.items():
            yield from paths_in(f"{path}.{key}", each)


def check_cells(guess: Guess) -> None:
    """Correct the roles of the columns of labels whose cells hold several values, or ask about them."""
    for column in guess.given("label", "source"):
        is_broken = limit.most(str(cell).startswith(("[{", "['", '["')) for cell in column.sample)
        if column.shape is Shape.SCALAR and is_broken:
            message = f"the lists in `{column}` cannot be parsed. Export JSON Lines instead."
            raise Unusable("unknown format", guess.table.place(0), message)
    for column in having(guess.given("label"), Shape.OBJECT, Shape.LIST):
        paths = [path for path, _ in paths_in(column, column.sample[0])]
        if guess.given("annotator") and paths != [column]:  # a form's answers, as MTurk has them
            message = f"which part of `{column}` holds the labels? Name it with --label-field."
            raise guess.unclear(message, label_field=paths)
        if column.shape is Shape.OBJECT:
            _check_objects(guess, column)
        elif not (guess.given("tokens") or guess.options.columns_are):
            _check_lists(guess, column)


def refuse_unread(guess: Guess, entities: list[Column]) -> None:
    """Ask about a table in which no labels were found, if a column seems to hold some all the same.

    Reading it as unlabelled would lose them in silence. `entities` are the unread columns that hold spans.
    """
    nested = lacking(having(guess.free, Shape.OBJECT, Shape.LIST), "aside")
    have_offsets = [column for column in nested if "start" in str(column.sample[0])]
    for column in entities + have_offsets + having(nested, "label", "person") + having(guess.free, "reply"):
        first = column.sample[0]
        inner = dict(paths_in(column, first)) if isinstance(first, dict) else {}
        is_flat = inner and not {list, dict} & set(map(type, first.values()))
        choices = [path for path, value in inner.items() if isinstance(value, dict)]  # a tick for each class
        raise guess.unclear(
            f"`{column}` seems to hold labels, and none could be read. Name the key that holds them "
            "(--label-field, which may be a.b or `none`). A language model's answer must hold a class, "
            'or JSON such as [{"text": "Ada", "type": "PER"}].',
            label_field=column if is_flat else choices[:1],
        )


def are_votes(guess: Guess, column: Column) -> bool:
    """Whether a column lists each item's votes, as `["yes", "yes", "no"]` does."""
    return not guess.given("annotator") and "numbers" not in column.traits and are_vectors(column.sample)


def _check_objects(guess: Guess, column: Column) -> None:
    """Decide whether a column of objects has a score for each class, or labels by annotator.

    The user is asked if the values add up as counts of votes do, or if no two keys ever have the same label.
    """
    objects = [cell for cell in column.sample if isinstance(cell, dict)]
    if usual_sum([list(map(str, each.values())) for each in objects]) and not guess.options.columns_are:
        message = f"does `{column}` count the votes for each class? Say --columns-are counts, or annotators."
        raise guess.unclear(message, label_field=column, columns_are="counts")
    is_by_people = re.search("annot|votes", column.lower().rpartition(".")[2]) or "person" in column.traits
    if all(map(is_scores, objects)) and not is_by_people:
        return
    given = {(key, str(label)) for cell in objects for key, label in cell.items()}
    if len(objects) >= limit.FEWEST_ROWS and len({label for _, label in given}) == len(given) > 0:
        message = f"are the keys of `{column}` annotators? They share no label. Name one with --label-field."
        raise guess.unclear(message, label_field=f"{column}.{min(given)[0]}")
    guess.give("answers", [column])


def _check_lists(guess: Guess, column: Column) -> None:
    """Decide whether a column of lists has each item's several classes, or its votes.

    The user is asked if the lists hold fractions, repeat numbers, or quote the text, since classes do not.
    """
    labels = column.counts
    if are_votes(guess, column):
        guess.give("source", [column])
    elif "numbers" in column.traits and any("." in label for label in labels):
        raise guess.unclear(
            f"the lists in `{column}` hold fractions, which are no classes. Give each text its class, or an "
            'object of probabilities such as {"good": 0.8, "bad": 0.2}. '
            "For ratings, say --columns-are annotators."
        )
    elif are_vectors(column.sample):
        are_flags = labels.keys() <= {"0", "1"} and len({len(str(cell)) for cell in column.sample}) == 1
        meaning = "classes" if are_flags and not re.search("vote|annot|rat", column) else "annotators"
        message = (
            f"the lists in `{column}` repeat values. Does each place stand for a class, a count or an "
            "annotator? Say --columns-are classes, --columns-are counts or --columns-are annotators."
        )
        raise guess.unclear(
            message, label_field=column, columns_are="counts" if "count" in column else meaning
        )
    elif len(labels) >= max(limit.FEWEST_ROWS, limit.VARIED * labels.total()) and guess.quotes_text(column):
        message = (
            f"the labels in `{column}` are quoted from the texts. Are they marked spans (--format quoted), "
            "or classes (--columns-are questions)?"
        )
        raise guess.unclear(message, label_field=column, format="quoted")
