"""A corpus and its problems in words, for the terminal."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Optional

import numpy as np
from more_itertools import map_reduce

from allennlp_multisource.documents.findings import SKIPPED, listed
from allennlp_multisource.documents.labels import OWN, Labels
from allennlp_multisource.documents.scopes import FACE_VALUE, Scope
from allennlp_multisource.errors import Problem
from allennlp_multisource.runtime.schemes import Scheme

if TYPE_CHECKING:
    from allennlp_multisource.corpus.corpus import Corpus

logger = logging.getLogger(__name__)

_MOST_PLANS = 5
"""A folder may have a kind of table for each of many annotators."""


def log_findings(notes: Iterable[str], problems: Iterable[Problem]) -> None:
    """Log how the input was understood, how often each kind of repair was made, and what was skipped."""
    for note in notes:
        logger.info("%s", note)
    for kind, alike in map_reduce(problems, lambda problem: problem.kind).items():
        places = f"; also at {_places(alike[1:], 20)}" if kind == SKIPPED and alike[1:] else ""
        logger.warning("warning: %s: %s (first at %s%s)", kind, f"{len(alike):,}", alike[0], places)


def list_problems(corpus: "Corpus", most: Optional[int] = None) -> list[str]:
    """Return a line for each warning and then for each error, in the order of files and lines.

    With `most`, a kind of problem gets only so many lines, and those with one message share a line.
    """
    problems = sorted(corpus.problems, key=_order)
    if most:
        kinds = map_reduce(problems, lambda problem: (problem.severity, problem.kind))
        lines = [line for alike in kinds.values() for line in _summarised(alike, most)]
    else:
        lines = list(map(_line, problems))
    return [*map(_one_line, lines), ""] if lines else []


def _order(problem: Problem) -> tuple[bool, str, int]:
    """Return a key that sorts warnings before errors, and then by file and line."""
    place = re.fullmatch(r"(.*):(\d+)( \(.*\))?", problem.where)
    file, line = place.group(1, 2) if place else (problem.where, "0")
    return problem.severity == "error", file, int(line)


def _line(problem: Problem) -> str:
    return f"{problem.where}: {problem.severity}: {problem.message}"


def _summarised(problems: Sequence[Problem], most: int) -> Iterator[str]:
    """Yield a line for each of the first few messages among problems of one kind, and one for the rest."""
    groups = list(map_reduce(problems, lambda problem: problem.message).values())
    for first, *others in groups[:most]:
        yield _line(first) + (f" Also at {_places(others, 3)}." if others else "")
    if rest := list(chain(*groups[most:])):
        yield f"  and {len(rest):,} more of this kind, at {_places(rest, 3)}; --all lists them"


def _places(problems: Sequence[Problem], most: int) -> str:
    return listed([problem.where for problem in problems], most)


def _one_line(text: str) -> str:
    """Escape the line breaks in a user's names, which would otherwise pass for lines of our output."""
    return text.replace("\n", "\\n")


def describe(corpus: "Corpus") -> list[str]:
    """Return lines that say what was read and how it was understood, and count each kind of problem."""
    rows = [("Format", corpus.format)] if corpus.format else []
    rows += [("Columns", str(plan)) for plan in (corpus.options.plan or [])[:_MOST_PLANS]]
    if labels := corpus.labels:
        rows += [*_contents(labels), *_scopes(labels)]
    rows += [("Note", note) for note in corpus.notes if not note.startswith("Columns: ")]
    kinds = Counter((problem.severity, problem.kind) for problem in corpus.problems)
    rows += [(severity.title(), f"{kind}: {count:,}") for (severity, kind), count in kinds.items()]
    totals = sorted(Counter(problem.severity for problem in corpus.problems).items())
    summary = ", ".join(f"{count:,} {severity}{'s' * (count != 1)}" for severity, count in totals)
    return headed([*rows, ("Problems", summary or "none")])


def headed(rows: Sequence[tuple[str, str]]) -> list[str]:
    """Return a line for each heading and its value, with the values aligned."""
    return [f"{heading + ':':<13}{_one_line(value)}" for heading, value in rows]


def _contents(labels: Labels) -> Iterator[tuple[str, str]]:
    """Yield a heading and a value for the records, for their annotators and for their labels."""
    classifies, types = labels.task.classifies, labels.count_types()
    if not labels.task.is_flat:
        yield "Labels", "any number of classes a document" if classifies else "spans that may overlap"
    elif labels.answer_counts.any():
        yield "Scheme", labels.scheme.value
    yield "Documents" if classifies else "Sentences", f"{len(labels):,}"
    if not classifies:
        yield "Tokens", f"{labels.lengths.sum():,}"
    if unlabelled := (labels.answer_counts == 0).sum():
        yield "Unlabelled", f"{unlabelled:,}"
    if unknown := len(labels.unseen.token):
        yield "Unknown", f"{unknown:,} tags"
    answers = labels.only(labels.answers.source != OWN).per_source(None).tolist()
    annotators = +Counter(dict(zip(labels.sources, answers, strict=True)))
    yield "Annotators", _tally(annotators) if annotators else "none named"
    if annotators:
        yield "Annotations", f"{annotators.total():,}"
    if domains := Counter(each.domain for each in labels.documents if each.domain):
        yield "Domains", _tally(domains)
    if labels.scheme is Scheme.BIO and (types or annotators):
        yield "Types", _tally(types)
    elif labels.scheme is Scheme.BIES and types:
        yield "Words", f"{types.total():,}"
    elif types:
        yield "Classes" if classifies else "Tags", _tally(types)


def _scopes(labels: Labels) -> Iterator[tuple[str, str]]:
    """Yield what the sources' labels mean, where they are not to be taken at face value."""
    sources: dict[Scope, dict[str, None]] = {}
    answers = np.transpose(labels.answers)[labels.of_scopes(lambda scope: scope != FACE_VALUE)]
    for record, source, scope in answers.tolist():
        name = labels.sources[source] if source != OWN else labels.documents[record].domain or "the tags"
        sources.setdefault(labels.scopes[scope], {})[name] = None
    for scope, names in sources.items():
        meanings = [f"{coarse} is {' or '.join(fine)}" for coarse, fine in scope.coarse]
        if scope.knows is not None:
            meaning = f"rules out only {listed(sorted(scope.knows))}" if scope.knows else "is no opinion"
            meanings.insert(0, f"O {meaning} ({'detected' if scope.detected else 'declared'})")
        if meanings:
            yield "Scope", f"{listed(list(names))}: {'; '.join(meanings)}"


def _tally(counts: Counter[str]) -> str:
    names = [f"{name} ({count:,})" for name, count in counts.most_common()]
    return f"{len(counts):,}: {listed(names, 20)}" if counts else "none"
