"""Ask the user once: one error with every option that the input needs, so that its command works."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import wraps
from os import PathLike
from typing import Any, Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.guessing.thresholds import MOST_QUESTIONS
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, Unusable, listed
from allennlp_multisource.errors import InputError, Problem

Reader = Callable[[Any, ReadOptions, Findings], Any]


class Unclear(Unusable):
    """Input that could mean several things. `options` are the reading options for the likeliest meaning."""

    def __init__(self, kind: str, where: str, message: str, **options: Any) -> None:
        super().__init__(kind, where, message)
        self.problem = replace(self.problem, options={name: each for name, each in options.items() if each})

    def having(self, **fields: Any) -> "Unclear":
        """Return this error with more fields of its `Problem` filled in."""
        self.problem = replace(self.problem, **fields)
        return self


def asking_once(read: Reader) -> Reader:
    """Decorate a function that reads an input, so that the user is asked only one question.

    When the reading raises `Unclear`, or records such a problem, it is tried again with the suggested
    options. The options of any further question are added, until the input reads or has a fault that no
    option mends. The first problem then carries them all.
    """

    def completed(problem: Problem, given: Any, options: ReadOptions) -> Problem:
        answers: dict[str, Any] = {}
        found = problem
        for _ in range(MOST_QUESTIONS):
            # The user's own options always win. A suggested label map holds the user's, so it may replace it.
            new = {
                name: value
                for name, value in found.options.items()
                if name == "label_map" or getattr(options, name) == getattr(ReadOptions, name)
            }
            if not new:
                break
            options = replace(options, **new)
            answers |= new
            try:
                read(given, options, Findings(True, options.skip_bad_records))
                break
            except Unclear as error:
                found = error.problem
                if not problem.questions:  # else it concerns only the first of them
                    problem = replace(problem, message=f"{problem.message} Also, {found.message}")
            except InputError:  # a fault in the data, which no option mends
                break
        return replace(problem, options=answers, call=_as_arguments(given, options, answers))

    @wraps(read)
    def asking(given: Any, options: ReadOptions, findings: Findings) -> Any:
        try:
            result = read(given, options, findings)
        except Unclear as error:
            error.problem = completed(error.problem, given, options)
            raise
        for index, problem in enumerate(findings.problems):
            if problem.options:
                findings.problems[index] = completed(problem, given, options)
                break
        return result

    return asking


def _as_arguments(given: Any, options: ReadOptions, answers: Collection[str]) -> str:
    """Return the input and the user's own options as the arguments of `api.read`, for the error in Python.

    The options named in `answers` are left out, since the error adds them. Data in memory is shown as `data`.
    """
    changed = (
        f"{name}={value!r}"
        for name, value in vars(options).items()
        if value != getattr(ReadOptions, name) and name not in answers
    )
    return ", ".join([repr(str(given)) if isinstance(given, (str, PathLike)) else "data", *changed])


def the_one(candidates: Collection[str], what: str, opened: OpenFile) -> Optional[str]:
    """Return the only field that could hold the `text` or the `label`, as `what` says, or `None` for none.

    Raises `Unclear` if there are several.
    """
    first = next(iter(candidates), None)
    if len(candidates) > 1:
        message = (
            f"which of {listed(list(candidates))} holds the {what}{'s' * (what == 'label')}? "
            f"Choose with `{what}_field` (as in --{what}-field {first})."
        )
        raise Unclear("unclear fields", opened.file.path, message, **{f"{what}_field": first})
    return first


def the_question(questions: Collection[str], opened: OpenFile) -> Optional[str]:
    """Return the question to read: the one that `--question` names, or the only one.

    If there are several, `Unclear` is raised with their names, so that a command can take each in turn.
    """
    names = opened.named_by("question", questions) or list(questions)
    first = next(iter(names), None)
    if len(names) > 1:
        message = (
            f"there are {len(names)} questions here, so which of {listed(names, 20)} holds the "
            "labels? Choose "
            "with `question` (--question), or name its columns with --label-field. The commands `check`, "
            "`report` and `aggregate` take each in turn."
        )
        raise Unclear("several questions", opened.file.path, message, question=first).having(questions=names)
    return first


def warn_of_unread(names: Sequence[str], opened: OpenFile) -> None:
    """Warn that these fields seem to hold labels and are not read, unless an option chose the labels."""
    if names and not (opened.options.label_field or opened.options.question):
        message = (
            f"the labels in {listed(names)} were not read. "
            f"To read those instead, set `label_field` (as in --label-field {names[0]})."
        )
        opened.findings.warn("labels not read", opened.file.path, message)
