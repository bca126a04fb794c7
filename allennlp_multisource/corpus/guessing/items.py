"""What a table's rows are about: which columns identify an item, and which name who answered."""

from collections.abc import Callable

from allennlp_multisource.corpus.guessing import thresholds as limit
from allennlp_multisource.corpus.guessing.columns import (
    Column,
    distinct,
    having,
    lacking,
    likeliest,
    repeats,
    tell_rows_apart,
    without,
)
from allennlp_multisource.corpus.guessing.guess import Guess
from allennlp_multisource.corpus.guessing.names import OWN_LABELS, SKIP, squeezed
from allennlp_multisource.corpus.guessing.surveys import find_survey


def find_items(guess: Guess) -> None:
    """In a table of texts, find what each row is about and who answered.

    This gives the roles `annotator`, `id` and `question`, or `item` to the columns of a survey.
    """

    def find(role: str, finder: Callable[[Guess], list[Column]]) -> None:
        if not guess.given(role) and getattr(guess.options, f"{role}_field") != "none":
            guess.give(role, finder(guess)[:1])

    # In a pool of texts without labels nobody has answered, and every row is an item, however alike.
    has_labels = guess.given("label") or guess.columns.keys() & OWN_LABELS
    is_pool = guess.options.label_field == "none" or (guess.options.raw_text and not has_labels)
    if not is_pool:
        find("annotator", _named_annotator)
        find_survey(guess)
    if guess.given("item"):
        return
    if not guess.item_columns:
        find("id", _id_without_text)
    if not guess.item_columns:
        return
    guess.sample_items(guess.item_columns[0])
    if not is_pool:
        find("annotator", _annotator_by_evidence)
    find("id", _id_beside_text)
    if not (is_pool or guess.given("start", "answers")):
        _tell_repeats_apart(guess)
    may_repeat = guess.options.id_field or guess.given("text", "tokens", "annotator", "question")
    if not may_repeat and guess.free[1:] and distinct(*guess.item_columns) < guess.row_count:
        guess.give(SKIP, guess.item_columns)  # it would join rows that are different items


def _named_annotator(guess: Guess) -> list[Column]:
    """Return the columns that are named as saying who answered, such as `worker_id`, the likeliest first.

    In a table with one row for each item, a column such as `judge` may instead hold that person's labels. It
    then shares its values with other columns.
    """
    has_one_row = guess.item_columns and distinct(*guess.item_columns) == guess.row_count

    def names_people(column: Column) -> bool:
        others = without(lacking(guess.free, "id"), [column])
        rivals = having(others, "person") if column.named_role or "id" in column.traits else others
        return bool(others or guess.options.label_field) and not (
            has_one_row and any(map(column.shares_labels, rivals))
        )

    named = filter(names_people, lacking(having(guess.scalars, "annotator"), "aside"))
    return sorted(named, key=lambda column: not column.named_role)


def _annotator_by_evidence(guess: Guess) -> list[Column]:
    """Return the columns that differ between the rows of one item and are named as people, best first.

    If a column with another name tells those rows apart, the user is asked.
    """
    items, columns = guess.item_columns, lacking(guess.scalars, "aside", "question", "label", "prose")
    people = having(columns, "person")
    if (
        guess.given("answers")
        or any(people[0].shares_labels(other) for other in people[1:])
        or not repeats(*items)
    ):
        return []
    columns = [column for column in columns if column.varies(items)]
    columns.sort(key=lambda column: (-distinct(*items, column), distinct(column)))
    if having(columns, "person") or len(guess.free + guess.given("label")) < 2:
        return having(columns, "person")
    for column in filter(repeats, columns):
        if tell_rows_apart(*items, column):
            message = (
                f"items have several rows. Does `{column}` say who answered? Name the column that does with "
                "--annotator-field, which may be `none`."
            )
            raise guess.unclear(message, annotator_field=column)
    return []


def _id_without_text(guess: Guess) -> list[Column]:
    """Return the columns that could identify the items of a table without texts, the likeliest first.

    An id has many distinct values, and repeats only if there is a row for each judgement.
    """
    columns = without(guess.scalars, guess.named_as(SKIP))
    named = having(columns, "id", "index")
    is_long = bool(guess.given("annotator")) or len(having(columns, "person")) == 1

    def may_be_id(column: Column) -> bool:
        holds_labels = repeats(column) and sum(map(column.shares_labels, columns)) > 1
        return column in named or (not holds_labels and (is_long or column == columns[0]))

    candidates = lacking(columns, "person", "label", "subject")
    found = sorted(filter(may_be_id, candidates), key=distinct, reverse=True)
    found = likeliest(found, lambda column: repeats(column) == is_long)
    return having(found, "id") or found


def _id_beside_text(guess: Guess) -> list[Column]:
    """Return the column with each item's id, if there is one. It keeps items with equal texts apart.

    An item's id has one text, unlike a batch's, and keeps the item's rows together, unlike a judgement's. The
    less a column's name says, the more of that its values must show.
    """
    texts, rows, is_long = guess.item_columns, guess.row_count, guess.given("annotator")
    columns = lacking(guess.scalars, "person", "label")
    columns.sort(key=lambda each: (squeezed(each) != "id", each.named_role != "id", "id" not in each.traits))
    for column in columns:
        items = distinct(column, *texts)
        has_one_text = distinct(column) == items
        keeps_together = not is_long or rows - items >= limit.KEPT_TOGETHER * (rows - distinct(*texts))
        splits_texts = is_long and keeps_together and column.varies(texts)
        if column.named_role == "id":
            is_id = (has_one_text or squeezed(column) == "id") and (keeps_together or items < rows)
        elif "id" in column.traits:
            is_id = has_one_text and (keeps_together if is_long else items == rows)
        elif splits_texts and lacking(having([column], "prose"), "aside") and not guess.options.text_field:
            message = (
                f"rows with one text differ in `{column}`. Is it a second text? Name all with --text-field."
            )
            raise guess.unclear(message, text_field=[*texts, column])
        else:
            is_id = has_one_text and bool(splits_texts) and rows >= limit.ENOUGH
        if is_id:
            return [column]
    return []


def _tell_repeats_apart(guess: Guess) -> None:
    """If one item has rows that are about different things, find the column that says what each is about.

    It names a question if its heading says so or most items have all its values, and is a part of the item's
    id otherwise. If it quotes the text and differs between annotators, the rows are spans without offsets.
    """
    items, who = guess.item_columns, guess.given("annotator")
    if len(guess.scalars + guess.given("label")) < 2:
        return
    others = lacking(guess.scalars, "label", "subject", "aside", "status") if who else []
    for column in having(guess.scalars, "span", "question") + others:
        tells_apart = repeats(*items, *who) and tell_rows_apart(*items, *who, column)
        is_marked = "span" in column.traits or (tells_apart and who and not repeats(*items, column))
        if is_marked and not guess.options.label_field and guess.quotes_text(column):
            raise guess.unclear(
                f"does `{column}` hold spans without offsets? Add the columns start and end, or give each "
                'text one row with a cell like [{"text": "Ada", "type": "PER"}]. If the labels are classes '
                "of those phrases, name the phrases as a second text with --text-field."
            )
        is_question = "question" in column.traits and (tells_apart or (who and column.varies(items)))
        if (is_question or tells_apart) and repeats(column):
            is_crossed = guess.row_count >= limit.NEARLY_ALL * distinct(*items, *who) * distinct(column)
            guess.give("question" if is_crossed or is_question else "id", [column])
            return
