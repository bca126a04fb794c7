"""A corpus and its problems in words, for the terminal."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.counting import count_labels, count_unknown
from allennlp_multisource.documents.findings import SKIPPED, listed
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.errors import Problem
from allennlp_multisource.runtime.schemes import Scheme

logger = logging.getLogger(__name__)


def log_reading(corpus: Corpus) -> None:
    """Log how the input was understood, how often each kind of repair was made, and what was skipped."""
    for note in corpus.notes:
        logger.info("%s", note)
    for kind, problems in _grouped(corpus.problems, lambda problem: problem.kind).items():
        places = f"; also at {_places(problems[1:], 20)}" if kind == SKIPPED and problems[1:] else ""
        logger.warning("warning: %s: %s (first at %s%s)", kind, f"{len(problems):,}", problems[0], places)


def list_problems(corpus: Corpus, most: Optional[int] = None) -> list[str]:
    """Warnings, then errors, each in the order of files and lines.

    With `most`, a kind of problem gets only so many lines, and those with one message share a line.
    """

    def order(problem: Problem) -> tuple[bool, str, int]:
        place = re.fullmatch(r"(.*):(\d+)( \(.*\))?", problem.where)
        return problem.severity == "error", *((place[1], int(place[2])) if place else (problem.where, 0))

    problems = sorted(corpus.problems, key=order)
    lines = [] if most else [f"{each.where}: {each.severity}: {each.message}" for each in problems]
    for kind in _grouped(problems if most else (), lambda each: f"{each.severity} {each.kind}").values():
        alike = list(_grouped(kind, lambda each: each.message).values())
        for first, *others in alike[:most]:
            also = f" Also at {_places(others, 3)}." if others else ""
            lines.append(f"{first.where}: {first.severity}: {first.message}{also}")
        if rest := [problem for group in alike[most:] for problem in group]:
            lines.append(f"  and {len(rest):,} more of this kind, at {_places(rest, 3)}; --all lists them")
    return [*map(_one_line, lines), ""] if lines else []


def _grouped(problems: Iterable[Problem], key: Callable[[Problem], str]) -> dict[str, list[Problem]]:
    groups: dict[str, list[Problem]] = {}
    for problem in problems:
        groups.setdefault(key(problem), []).append(problem)
    return groups


def _places(problems: Sequence[Problem], most: int) -> str:
    return listed([problem.where for problem in problems], most)


def _one_line(text: str) -> str:
    """A user's line break would let a name pass for a line of ours."""
    return text.replace("\n", "\\n")


def describe(corpus: Corpus) -> list[str]:
    """What was read, how it was understood, and the count of each kind of problem."""
    rows = [("Format", corpus.format)] if corpus.format else []
    if corpus.records:
        rows += [*_contents(corpus), *_scopes(corpus)]
    rows += [("Note", note) for note in corpus.notes]
    kinds = Counter((problem.severity, problem.kind) for problem in corpus.problems)
    rows += [(severity.title(), f"{kind}: {count:,}") for (severity, kind), count in kinds.items()]
    errors = sum(problem.severity == "error" for problem in corpus.problems)
    totals = {"error": errors, "warning": len(corpus.problems) - errors}
    summary = ", ".join(f"{count:,} {word}{'s' * (count != 1)}" for word, count in totals.items() if count)
    return headed([*rows, ("Problems", summary or "none")])


def headed(rows: Sequence[tuple[str, str]]) -> list[str]:
    return [f"{heading + ':':<13}{_one_line(value)}" for heading, value in rows]


def _contents(corpus: Corpus) -> list[tuple[str, str]]:
    records = corpus.records
    documents = records[0].is_document
    labels = count_labels(records, corpus.scheme)
    rows = [("Scheme", corpus.scheme.value)] if any(record.references for record in records) else []
    if not corpus.task.is_flat:
        rows.append(("Labels", "any number of classes a document" if documents else "spans that may overlap"))
    rows.append(("Documents" if documents else "Sentences", f"{len(records):,}"))
    if not documents:
        rows.append(("Tokens", f"{sum(record.length for record in records):,}"))
    if unlabelled := sum(not record.is_labelled for record in records):
        rows.append(("Unlabelled", f"{unlabelled:,}"))
    if unknown := count_unknown(records):
        rows.append(("Unknown", f"{unknown:,} tags"))
    annotators = Counter(name for record in records for name in record.sources)
    rows.append(("Annotators", _tally(annotators) if annotators else "none named"))
    if annotators:
        rows.append(("Annotations", f"{annotators.total():,}"))
    if domains := Counter(record.domain for record in records if record.domain is not None):
        rows.append(("Domains", _tally(domains)))
    if corpus.scheme is Scheme.BIO and (labels or annotators):
        rows.append(("Types", _tally(labels)))
    elif corpus.scheme is Scheme.BIES and labels:
        rows.append(("Words", f"{labels.total():,}"))
    elif labels:
        rows.append(("Classes" if documents else "Tags", _tally(labels)))
    return rows


def _scopes(corpus: Corpus) -> list[tuple[str, str]]:
    """What the sources' labels mean, where that is not what they seem to."""
    sources: dict[Scope, dict[str, None]] = {}
    for record in corpus.records:
        for annotator, scope in record.scopes.items():
            if annotator is None or annotator in record.sources:
                sources.setdefault(scope, {})[annotator or record.domain or "the tags"] = None
    rows = []
    for scope, names in sources.items():
        meanings = [f"{coarse} is {' or '.join(fine)}" for coarse, fine in scope.coarse]
        if scope.knows is not None:
            meaning = f"rules out only {listed(sorted(scope.knows))}" if scope.knows else "is no opinion"
            meanings.insert(0, f"O {meaning} ({'detected' if scope.detected else 'declared'})")
        if meanings:
            rows.append(("Scope", f"{listed(list(names))}: {'; '.join(meanings)}"))
    return rows


def _tally(counts: Counter[str]) -> str:
    names = [f"{name} ({count:,})" for name, count in counts.most_common()]
    return f"{len(counts):,}: {listed(names, 20)}" if counts else "none"
