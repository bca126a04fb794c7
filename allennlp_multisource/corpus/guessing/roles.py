"""Make the plan for a table. An option always wins, then the evidence of the values, and then the names."""

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.guessing.asking import warn_of_unread
from allennlp_multisource.corpus.guessing.cells import check_cells, paths_in, refuse_unread
from allennlp_multisource.corpus.guessing.columns import Column, alternatives, having, likeliest, without
from allennlp_multisource.corpus.guessing.evidence import is_prose
from allennlp_multisource.corpus.guessing.guess import Guess
from allennlp_multisource.corpus.guessing.items import find_items
from allennlp_multisource.corpus.guessing.layers import find_tags
from allennlp_multisource.corpus.guessing.names import ENTITY_KEYS, OWN_LABELS, SKIP, squeezed
from allennlp_multisource.corpus.guessing.plan import LABEL_ROLES, Plan
from allennlp_multisource.corpus.guessing.questions import find_classes, give_named
from allennlp_multisource.corpus.guessing.shapes import Shape
from allennlp_multisource.corpus.guessing.texts import find_text
from allennlp_multisource.corpus.tables.table import Table
from allennlp_multisource.documents.findings import listed

_NATIVE_KEYS = ("features", "offsets", "scope", "scopes", "checked")
_OF_A_CONSENSUS = ("confidences", "sources", "probabilities")
"""Native keys that go with labels of a record's own. Without those, they are the user's."""


def plan_for(table: Table, opened: OpenFile, declared: bool = False) -> Plan:
    """Return the role of each column, or raise `Unclear` with the likeliest options.

    `declared` says that the user or the file named the columns, so that those without a role are annotators.
    A stored plan for a table with just these columns is taken as it is.
    """
    named = {
        role: opened.named_by(f"{role}_field", table.columns) for role in ("text", "id", "annotator", "label")
    }
    roles = next((each for each in opened.options.plan or () if each.keys() == table.columns.keys()), None)
    if roles is None:
        guess = Guess(table, opened)
        for role, names in named.items():
            guess.give(role, map(guess.columns.__getitem__, names))
        _find_roles(guess, declared)
        roles = {str(column): role for column, role in guess.roles.items()}
    elif question := opened.options.question:
        opened.named_by("question", [question])
    plan = Plan({name: roles.get(name, SKIP) for name in table.columns})
    if plan not in opened.findings.plans:
        opened.findings.plans.append(plan)
        if opened.findings.strict and not plan.is_evident:  # `check` shows every plan, in a row of its own
            opened.findings.note(f"Columns: {plan}")
    return plan


def _find_roles(guess: Guess, declared: bool) -> None:
    """Take the steps of the guess in order: native keys, the text, the items and who answered, the labels.

    Roles that options gave are in `guess` already. The last steps refuse a result that is plainly wrong.
    """
    named = guess.given("label")
    native = _NATIVE_KEYS + (_OF_A_CONSENSUS if guess.columns.keys() & OWN_LABELS else ())
    for column in guess.free:
        has_our_form = column.shape is not Shape.SCALAR or set(map(repr, column.sample)) == {"True"}
        if (column in native and has_our_form) or (column == "score" and "probabilities" in guess.columns):
            guess.give("native", [column])
        elif squeezed(column) == "annotations" and not named:
            has_sources = any(isinstance(cell, dict) and "entities" not in cell for cell in column.sample)
            guess.give("answers", [column] * has_sources)
    guess.give("domain", likeliest(having(guess.named_as("domain"), Shape.SCALAR), "domain".__eq__)[:1])
    find_text(guess)
    if not guess.given("token"):
        find_items(guess)
    if guess.given("item"):
        return
    guess.give(SKIP, without(having(guess.free, "index"), guess.named_as("label")))
    if named:
        give_named(guess, named)
    elif declared and not guess.options.columns_are:
        guess.give("label", guess.named_as("label")[:1])
        guess.give("source", [] if guess.given("annotator") else guess.named_as(None))
    elif guess.options.label_field != "none":
        _find_labels(guess)
    if guess.given("annotator"):
        guess.give("status", having(guess.scalars, "status"))
    check_cells(guess)
    if not (guess.given("text", "tokens", "token") or "features" in guess.roles):
        _check_without_text(guess)
    _check_unread(guess)


def _find_labels(guess: Guess) -> None:
    """Give their roles to the columns of labels, when no option names them.

    A column that is named as our own labels are, such as `label` or `spans`, is the records' own labelling.
    Other columns are sought among those that hold tags or spans, or failing those, among those with classes.
    """
    named = guess.named_as("label")
    ours = [column for key in OWN_LABELS for column in named if column.strip().lower() == key]
    has_tokens = guess.given("token", "tokens")  # without which `tags` may be a text's keywords
    ours.sort(key=lambda column: ("entities" not in column.traits, column == "tags" and not has_tokens))
    own = alternatives(ours)
    others = [
        column
        for column in without(guess.free, ours)
        if column.named_role in (None, "label") and not column.lower().startswith("pred")
    ]
    shape = own[0].shape if own else Shape.LIST
    if guess.given("token"):
        find_tags(guess, others, (own or named)[:1])
    elif own[1:] or guess.given("answers") or shape in (Shape.OBJECT, None):
        guess.give("label", own)
    elif guess.given("start"):
        guess.give("label", (own or named or having(others, "label") or others)[:1])
    elif having(own or others, "entities") or (guess.given("tokens") and shape is Shape.LIST):
        lists = having(others, Shape.LIST) if guess.given("tokens") else []
        find_tags(guess, having(others, "entities") or having(lists, "layer", "label", "person"), own)
    else:
        find_classes(guess, own)


def _check_without_text(guess: Guess) -> None:
    """Ask where the text is, unless the table has classes. Then the items' ids can stand in for their texts.

    The question is also asked if an object in some cell seems to hold the text.
    """
    inner = [
        path
        for column in having(guess.free, Shape.OBJECT)
        for path, value in paths_in(column, column.sample[0])
        if is_prose([value])
    ]
    shapes = {column.shape for column in guess.given(*LABEL_ROLES)}
    if inner or not shapes or not shapes <= {Shape.SCALAR, Shape.LIST}:
        message = (
            f"which of {listed(list(guess.columns))} holds the text? Name it with --text-field, and the "
            "labels with --label-field. A name such as data.body reaches into JSON."
        )
        raise guess.unclear(message, text_field=inner)
    guess.opened.findings.note("There is no text column, so each item's id stands in for its text")


def _check_unread(guess: Guess) -> None:
    """Warn of labels that are left unread beside others, and refuse a table if they are all that it has."""
    unread = [column for column in guess.free if column.shape]
    entities: list[Column] = [
        column for column in unread if column.traits & {"entities", Shape.QUOTES} or column in ENTITY_KEYS
    ]
    if guess.given(*LABEL_ROLES):
        warn_of_unread([] if guess.given("tokens", "token") else entities, guess.opened)
    elif not (guess.options.raw_text or guess.options.label_field):
        refuse_unread(guess, entities)
        warn_of_unread(having(unread, "label"), guess.opened)
