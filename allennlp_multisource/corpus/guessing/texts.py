"""Which column holds the text, and whether a row is a whole text, one of its spans, or one token."""

from itertools import groupby
from operator import eq

from allennlp_multisource.corpus.guessing import thresholds as limit
from allennlp_multisource.corpus.guessing.columns import (
    Column,
    alternatives,
    distinct,
    having,
    lacking,
    likeliest,
    repeats,
    without,
)
from allennlp_multisource.corpus.guessing.guess import Guess
from allennlp_multisource.corpus.guessing.names import squeezed
from allennlp_multisource.corpus.guessing.shapes import Shape
from allennlp_multisource.documents.findings import listed


def find_text(guess: Guess) -> None:
    """Find the column of texts, and decide whether a row is a whole text, one of its spans, or one token.

    This gives the role `text`, `tokens` (a list in each cell) or `token` (one a row). A table of tokens also
    gets the roles that tell its sentences apart, and a table of spans gets `start` and `end`.
    """
    if not guess.given("text"):
        named = guess.named_as("token") + guess.named_as("text") + guess.named_as("sentence")
        guess.give("tokens", alternatives(having(named, "lists")))
        # A `word` is a fact about its text if each text has only one.
        texts = having(without(named, guess.named_as("token")), "prose")[:1]
        words = [column for column in guess.named_as("token") if not texts or column.varies(texts)]
        guess.give("text", words[:1] or _texts(guess))
    if not guess.item_columns:
        lists = having(guess.free, "lists")
        guess.give("text", [column for column in lists if column.endswith("tokens")][:1])
    guess.give("tokens", having(guess.given("text"), "lists"))
    if guess.given("tokens") or not guess.given("text"):
        return
    text, start, end = guess.given("text")[0], guess.named_as("start")[:1], guess.named_as("end")[:1]
    if guess.table.format == "conll" or _is_token(guess, text):
        guess.give("token", [text])
        _find_sentences(guess)
    elif start and end and _lie_within(end[0], text):
        guess.give("start", start)
        guess.give("end", end)


def _is_token(guess: Guess, text: Column) -> bool:
    """Whether each cell of the column `text` is one token of a sentence.

    The heading is not enough: `text` may head tokens, and `word` may head items that people rated. The signs
    are a column of single tags, a column of sentences, and empty lines.
    """
    others = without(guess.columns.values(), [text])
    if having(having(others, "entities"), Shape.SCALAR):  # a sentence's tags in each cell
        return False
    has_tags, has_sentences = having(others, "tag"), guess.named_as("sentence")
    if text.named_role == "token":
        return bool(has_tags or has_sentences or guess.table.breaks or not having(guess.free, "person"))
    is_word = not any(" " in label for label in text.counts)
    is_tagged = has_tags and not (guess.named_as("start") or "prose" in text.traits)
    return bool(is_tagged or (is_word and has_sentences and "prose" not in text.traits))


def _lie_within(ends: Column, texts: Column) -> bool:
    """Whether some numbers could be offsets into their texts. An utterance's `start` and `end` are times."""
    pairs = zip(ends.cells, texts.all_cells, strict=False)
    return not limit.most(
        not end.isdecimal() or int(end[:9]) > 2 * len(str(text)) for end, text in pairs if end
    )


def _texts(guess: Guess) -> list[Column]:
    """Return the column that is named as the text, or else the only one that has prose. Ask if several do.

    More than one is returned only if they are one field under several names.
    """
    columns = having(guess.free, Shape.SCALAR, Shape.QUOTES, None)
    prose = [column for column in having(columns, "prose") if not _holds_answers(guess, column)]
    named = [column for column in columns if squeezed(column) == "text"]
    others = [column for column in columns if squeezed(column) == "sentence"]
    for column in without(others + having(guess.named_as("text"), Shape.SCALAR, Shape.QUOTES, None), named):
        if column in prose or not (prose or "numbers" in column.traits):
            named.append(column)
    if guess.given("tokens") or (named and squeezed(named[0]) in ("text", "sentence")):
        return alternatives(named)
    if having(columns, "tag", "entities") and not (prose or named):  # tokens are the most varied cells
        words = [column for column in lacking(columns, "tag", "entities") if column.named_role != "sentence"]
        message = f"none of {listed(columns)} is named `token` or `text`. Say which it is with --text-field."
        raise guess.unclear(message, text_field=sorted(words, key=distinct)[-1:])
    texts = likeliest(
        named or lacking(prose, "aside") or prose,
        lambda column: distinct(column) > 1,  # a platform repeats the task's title in every row
        lambda column: limit.share(column.cells) >= limit.NEARLY_ALL,
        lambda column: having(columns, "annotator") and repeats(column),  # unlike a worker's own words
    )
    if texts[1:] and not having(texts, "worded"):
        message = f"which of {listed(texts)} holds the text? Name one or several with --text-field."
        raise guess.unclear(message, text_field=texts)
    return texts[:1]


def _holds_answers(guess: Guess, column: Column) -> bool:
    """Whether a column of prose holds labels of several words, such as `Neither agree nor disagree`."""
    is_shared = "few" in column.traits and any(
        map(column.shares_labels, without(guess.free[: limit.ENOUGH], [column]))
    )
    return is_shared or squeezed(column) == "label" or "answer" in column.traits


def _find_sentences(guess: Guess) -> None:
    """In a table of tokens, find the columns that give each row's sentence, position and annotator.

    If no heading names the sentence and there are no empty lines, it may be a column of texts, or a first
    column whose values come in runs.
    """
    columns = lacking(guess.free, "tag", "entities")
    for role in ("sentence", "position", "annotator"):
        named = [column for column in columns if role == column.named_role or role in column.traits]
        guess.give(role, guess.given(role) or named[:1])
    for column in guess.named_as("id")[:1]:  # an id that is new in every row numbers the tokens
        if (
            None in column.all_cells
            or any(map(eq, column.all_cells, column.all_cells[1:]))
            or guess.given("annotator")
        ):
            guess.give("id", [column])
    if not guess.given("sentence", "id") and guess.table.format != "conll":
        first = [] if guess.table.breaks else lacking(guess.free[:1], "tag", "entities")
        in_runs = [
            each for each in first if len(list(groupby(each.cells))) == distinct(each) < guess.row_count
        ]
        guess.give("sentence", (guess.named_as("text") or in_runs)[:1])
