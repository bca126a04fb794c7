"""Which columns of a table of documents hold classes or ratings, and which question is to be read."""

from collections import Counter
from itertools import chain, pairwise

from allennlp_multisource.corpus.guessing import thresholds as limit
from allennlp_multisource.corpus.guessing.asking import the_question, warn_of_unread
from allennlp_multisource.corpus.guessing.cells import are_votes
from allennlp_multisource.corpus.guessing.columns import Column, having, lacking, likeliest, rows_of, without
from allennlp_multisource.corpus.guessing.evidence import Agreement, formula_for
from allennlp_multisource.corpus.guessing.guess import WHICH, Guess, Questions
from allennlp_multisource.corpus.guessing.layouts import grid, with_names_beside, without_counts
from allennlp_multisource.corpus.guessing.names import SKIP
from allennlp_multisource.corpus.guessing.shapes import Shape
from allennlp_multisource.corpus.guessing.teams import teams_of
from allennlp_multisource.documents.findings import listed


def find_classes(guess: Guess, own: list[Column]) -> None:
    """Find the columns of classes or ratings, group them by question, and give roles to one group.

    `own` has the column that is named as our own labels are, if there is one.
    """
    candidates = lacking(having(guess.free, Shape.SCALAR, Shape.LIST), "aside", "id")
    columns = [
        column for column in having(candidates, "person", "few", "numbers") if _may_be_labels(guess, column)
    ]
    # A pool of texts has no labels, and a consensus of ours only its own, unless the headings say otherwise.
    if guess.options.raw_text or list(guess.columns)[2:4] == ["label", "confidence"]:
        people = having(columns, "person")  # but a lone `user` wrote the text
        columns = people if people[1:] else []
    is_long, meaning = guess.given("annotator"), guess.options.columns_are
    votes = [column for column in having(columns, "label", "person") if are_votes(guess, column)][:1]
    if not is_long:  # there `category` may be a fact about the item, which only the evidence tells
        own = without(own + [column for column in columns if column.named_role == "label"], votes)[:1]
    columns = own + without(columns, own)
    if meaning:
        give_named(guess, having(columns, "flag") if meaning == "classes" else columns)
    elif votes:
        guess.give("source", votes)
        guess.give("label", own)
    elif is_long:
        _choose(guess, _one_each(_judged(guess, columns, own)))
    else:
        columns = without_counts(guess, columns, own)
        _choose(guess, with_names_beside(guess, columns) or grid(columns) or teams_of(guess, columns, own))


def give_named(guess: Guess, columns: list[Column]) -> None:
    """Give their roles to the columns of labels that the user named, or said the meaning of."""
    meaning, annotators = guess.options.columns_are, guess.given("annotator")
    guess.give(SKIP, columns)
    if role := {"classes": "class", "counts": "count", "levels": "level"}.get(meaning or ""):
        guess.give(role, columns)
    elif meaning == "questions" or len(annotators) == 1 < len(columns):
        _choose(guess, (not annotators and grid(columns)) or _one_each(columns))
    else:
        are_several = columns[1:] or (meaning and having(columns, Shape.LIST, Shape.OBJECT))
        guess.give("source" if are_several and not annotators else "label", columns)


def _one_each(columns: list[Column]) -> Questions:
    """Return a question for each column, under its name."""
    return {column: [column] for column in columns}


def _may_be_labels(guess: Guess, column: Column) -> bool:
    """Rule out notes, positions, a tool's own `_fields`, a model's free text, and objects with the text."""
    hides_the_text = not (column.counts or guess.given("text", "tokens"))  # a list of objects may
    is_free_text = "reply" in column.traits and len(column.counts) == column.counts.total()
    is_skipped = column.named_role in (SKIP, "position") or column.startswith("_")
    return not (is_skipped or hides_the_text or is_free_text)


def _choose(guess: Guess, questions: Questions) -> None:
    """Pick the question that is to be read, and give its columns their roles.

    They are annotators, apart from a final label and from any column that is computed from the others.
    """
    for column in without(guess.free, list(chain(*questions.values()))):
        if column == guess.options.question:  # the option may name a column that was taken for no question
            questions.setdefault(column, [column])
    columns = questions.get(the_question(questions, guess.opened) or "", [])
    if len(columns) < 2 or guess.given("annotator"):
        guess.give("label", columns)
        return
    families = Counter(column.family for column in columns)
    odd = [column for column in columns if families[column.family] == 1]  # unlike `label` beside `label2`
    named = [column for column in odd if column.named_role]
    finals = having(columns, "final") or named or having(odd, "result")
    sources = without(columns, finals + named)
    for column in reversed(lacking(without(odd, finals + named), "person")):
        others = without(sources, [column])
        formula = formula_for(rows_of(column, *others), is_odd=not lacking(others, "person"))
        if formula == "majority" and "label" not in column.traits:  # `kim_label` is named for who gave it
            message = (
                f"`{column}` never goes against the majority. Is it a final label, or an annotator? {WHICH}"
            )
            raise guess.unclear(message, label_field=others)
        if formula not in (None, "majority"):
            guess.opened.findings.note(f"`{column}` is the {formula} of other columns, and does not vote")
            sources = others
    guess.give("label", finals[:1])
    guess.give("source", sources)


def _judged(guess: Guess, columns: list[Column], own: list[Column]) -> list[Column]:
    """Return the questions of a table with a row for each judgement.

    An answer differs between items, unlike a fact about the annotator, and between annotators, unlike a fact
    about the item. Unlike the time that it took, it is alike among the rows of an item.
    """
    items, who = guess.item_columns + guess.given("question"), guess.given("annotator")
    if own:
        unread = [column for column in having(columns[1:], "label", "subject") if column.varies(items)]
        warn_of_unread(unread, guess.opened)
        return own
    keys = list(map(str, rows_of(*items)))
    order = sorted(range(len(keys)), key=keys.__getitem__)
    pairs = [(first, second) for first, second in pairwise(order) if keys[first] == keys[second]]

    def is_alike(column: Column) -> bool:
        found = Agreement.of((column.cells[first], column.cells[second]) for first, second in pairs)
        return found.rows < limit.ENOUGH or found.is_plausible or bool(having([column], "label", "subject"))

    columns = lacking(columns, "final", "status") or columns
    columns = having(columns, "answer") or columns
    answers = likeliest(columns, lambda column: len(column.counts) != 1)
    if not having(answers, "answer"):
        answers = likeliest(
            answers,
            lambda column: column.varies(who),
            lambda column: column.varies(items),
            lambda column: having([column], "label", "subject") or column.varies(items),
        )
    answers = likeliest(answers, is_alike)
    answers = having(answers, "few") or answers
    if answers[1:] and not lacking(answers, "flag") and not guess.options.question:
        flags = having(columns, "flag")
        message = f"are {listed(flags)} classes, each with a yes or no, or questions? {WHICH}"
        raise guess.unclear(message, label_field=flags, columns_are="classes")
    return having(answers, "label") + lacking(answers, "label")
