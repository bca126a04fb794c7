"""Group the columns of a sheet into teams. A *team* is the annotators of one question.

Its columns draw on one set of labels, and agree above chance or are named as people.
"""

from itertools import combinations, starmap

from allennlp_multisource.corpus.guessing import thresholds as limit
from allennlp_multisource.corpus.guessing.asking import warn_of_unread
from allennlp_multisource.corpus.guessing.columns import Column, having, lacking, rows_of, without
from allennlp_multisource.corpus.guessing.evidence import YES_OR_NO, formula_for
from allennlp_multisource.corpus.guessing.guess import WHICH, Guess, Questions
from allennlp_multisource.corpus.guessing.names import OWN_LABELS
from allennlp_multisource.documents.findings import listed


def teams_of(guess: Guess, columns: list[Column], own: list[Column]) -> Questions:
    """Return the questions of a sheet whose headings follow no pattern, each with the columns that answer it.

    A column that is in no team is a fact about the item, unless there is no team at all. `own` has the column
    that is named as our own labels are, if there is one.
    """
    # One row shows nothing of what columns share, and two do only if some columns share anything.
    is_tiny = guess.row_count == 1 or (
        guess.row_count == 2 and not any(starmap(Column.shares_labels, combinations(columns, 2)))
    )
    groups: list[list[Column]] = []
    for column in having(columns, "person") + lacking(columns, "person"):
        if group := next((group for group in groups if _belongs(column, group, is_tiny)), None):
            group.append(column)
        else:
            groups.append([column])
    teams = [sorted(group, key=columns.index) for group in groups if group[1:]]
    alone = [group[0] for group in groups if not group[1:]]
    if own:  # a team that does not agree with it is read only if it is named as people
        is_ours = own[0].lower() in OWN_LABELS[1:]  # a text's `tags` may well be keywords
        read = [team for team in teams if own[0] in team]
        read = read or [team for team in teams if having(team, "person") or not is_ours]
        warn_of_unread([column for team in teams if not read for column in team], guess.opened)
        teams = read
    elif len(having(columns, "person")) < 2:
        _check_flags(guess, lacking(columns, "final"))
    if not teams:
        return {column: [column] for column in own or _lone_questions(guess, alone)}
    for team in teams:
        if not having(team, "person"):
            _check_unnamed_team(guess, team, alone)
    alike = [
        column
        for column in lacking(alone, "fact", "flag")
        if column.counts.keys() == teams[0][0].counts.keys()
    ]
    warn_of_unread([*dict.fromkeys(having(alone, "person", "label", "subject") + alike)], guess.opened)
    return {
        team[0].family if team[0].family == team[1].family != "" else "+".join(team): team for team in teams
    }


def _belongs(column: Column, group: list[Column], is_tiny: bool) -> bool:
    """Whether a column answers the same question as a group. Columns that are named as people need not agree.

    `is_tiny` says that the table has too few rows to show which columns share their labels.
    """
    first, is_kin = group[0], column.family == group[0].family
    if having([column, first], "fact"):
        return False
    shares = any(map(column.shares_labels, group[: limit.MOST_COMPARED]))
    shares |= is_tiny and not having([column, first], "label", "subject")
    if "person" in column.traits & first.traits:
        is_numbered = group[1:] and first.family == group[1].family  # `tone (coder 1)`, `tone (coder 2)`
        is_rule = len(column.counts) == 1
        if is_kin or (not is_numbered and (shares or is_rule)):
            return True
    if "subject" in column.traits & first.traits and not (is_kin and first.family):  # `tone` and `topic`
        return False
    if not shares or (having(group, "person") and (column.named_role or "final" in column.traits)):
        return shares  # a final label need not agree with those whom it overrules
    agreement = column.agreement(*group)
    return agreement.is_above_chance if having(group, "person")[1:] else agreement.is_plausible


def _lone_questions(guess: Guess, columns: list[Column]) -> list[Column]:
    """In a sheet without a team, return the columns that each hold the only answers to a question.

    The user is asked if two of them share their labels, since they may be annotators who hardly agree.
    """
    are_named = having(columns, "label", "subject", "person")
    columns = [
        column
        for column in having(columns, "few")
        if column in are_named
        or 1 < len(column.counts) < column.counts.total()
        or guess.row_count < limit.FEWEST_ROWS
    ]
    named = having(columns, "label", "subject")
    if len(columns) == 1 and guess.table.format == "jsonl" and lacking(without(columns, are_named), "final"):
        message = (
            f"does `{columns[0]}` hold the labels? Name the key that does with --label-field, or `none`."
        )
        raise guess.unclear(message, label_field=columns)  # records often carry facts that are no labels
    if guess.opened.source_count > 1:  # in a file for each coder, every column is a question
        return columns
    for one, other in combinations(columns[: limit.ENOUGH], 2):
        if one.shares_labels(other) and "subject" not in one.traits & other.traits:
            are_people = not (columns[2:] or named) and one.agreement(other).kappa > -limit.LEAST_KAPPA
            message = (
                f"{one} and {other} agree no more than by chance. Are they questions, or annotators? {WHICH}"
            )
            raise guess.unclear(
                message, label_field=columns, columns_are="annotators" if are_people else "questions"
            )
    return having(columns, "final")[:1] or (named if len(named) == 1 else columns)


def _check_flags(guess: Guess, columns: list[Column]) -> None:
    """Ask about columns of yes and no, unless all agree well. They may be a class each.

    They are likelier to be annotators if they agree a little, or if another column sums them up.
    """
    flags = having(columns, "flag")
    if flags[2:] and formula_for(rows_of(flags[-1], *flags[:-1])):
        flags.pop()
    if len(flags) < 2 or 2 * len(flags) <= len(columns) or guess.options.question:
        return
    found = [one.agreement(other) for one, other in combinations(flags[: limit.MOST_COMPARED], 2)]
    kappas = [each.kappa for each in found if each.rows >= limit.FEWEST_ROWS] or [1]
    cells = set().union(*(column.counts for column in flags))
    are_ticks = all(map(YES_OR_NO.get, cells)) and any(None in column.cells for column in flags)
    are_few_words = cells <= {"yes", "no"} and guess.row_count < limit.ENOUGH
    if are_ticks or (min(kappas) < limit.LEAST_KAPPA_OF_FLAGS and not are_few_words):
        is_summed = any(formula_for(rows_of(column, *flags)) for column in without(guess.scalars, flags))
        are_people = not are_ticks and (min(kappas) >= limit.LEAST_KAPPA or (is_summed and sum(kappas) >= 0))
        message = (
            f"are the columns {listed(flags)} annotators, or classes, each with a yes or no? Say which with "
            "`columns_are` (--columns-are classes, --columns-are annotators, or --columns-are questions)."
        )
        raise guess.unclear(message, label_field=flags, columns_are="annotators" if are_people else "classes")


def _check_unnamed_team(guess: Guess, team: list[Column], alone: list[Column]) -> None:
    """Ask about a team whose headings do not say that it is people, if there is a reason for doubt.

    One reason is a column in `alone` with the team's labels, which may be a careless member. The other is a
    second file with the same columns for the same texts, which makes the columns questions.
    """
    labels = set().union(*(column.counts for column in team))
    odd = [
        column
        for column in lacking(alone, "final", "subject", "fact")
        if column.counts.keys() <= labels and not formula_for(rows_of(column, *team))
    ]
    if odd:  # a careless person has the team's labels, and does not agree with it
        message = (
            f"{listed(odd)} has the labels of {listed(team)}, but agrees no more than by chance. "
            f"Is it an annotator? {WHICH}"
        )
        raise guess.unclear(message, label_field=team + odd)
    # Nobody answers a text twice, so columns that two files fill for the same texts are questions.
    texts = set(rows_of(*guess.given("text")))
    earlier = guess.opened.shared.setdefault(str(team), texts)
    if earlier is not texts and len(earlier & texts) > limit.FOUND_IN_OTHERS * len(texts):
        message = f"another file has {listed(team)} for the same texts. Are they questions? {WHICH}"
        raise guess.unclear(message, columns_are="questions")
