"""The first step to every consensus: whose labels are the truth, and whose say nothing about the text.

Rules and partial sources are noticed when the labels are read (`corpus/labels/scoping.py`), since `check`
shows them. Their scopes come with the table.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from allennlp_multisource.corpus.describing import log_findings
from allennlp_multisource.corpus.labels.cues import follows_a_pattern
from allennlp_multisource.corpus.labels.vetting import vet_trusted
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.names import named
from allennlp_multisource.documents.record import TUNING_GOLD
from allennlp_multisource.runtime.schemes import Scheme

POSITIONS_AT_ONCE = 30_000
"""A large corpus is polled in parts of this size."""
_FEWEST_OCCASIONS = 10
"""Nobody is flagged until they alone have denied so many labels."""
_RARELY = 0.1
"""They are flagged if they depart from their usual answer less than this share as often."""


class Screened(NamedTuple):
    """What `screen` found."""

    labels: Labels
    """The sources' answers. Its `trusted` has the full names, and their labels have been checked."""
    constant: dict[str, str]
    """The annotators who nearly always answer alike, each with what they do."""
    harmful: list[str]
    """Those of them whom a model would take to be always right, and who should have no say."""


def screen(labels: Labels, trusted: Iterable[str], options: ReadOptions) -> Screened:
    """Screen the sources of some labels. `trusted` has names or globs, and `options` are those of reading.

    Raises `InputError` if trusted labels are plainly unfinished, or have other names for the types.
    """
    names = frozenset(named(trusted, labels.sources, "--trusted"))
    names |= {TUNING_GOLD}.intersection(labels.sources)
    findings = Findings(strict=True)
    labels = vet_trusted(labels.of_sources(), names - labels.trusted - {TUNING_GOLD}, options, findings)
    log_findings(findings.notes, findings.problems)
    labels = replace(labels, trusted=names)
    return Screened(labels, *_constant_annotators(without_idle_scopes(labels)))


def without_idle_scopes(labels: Labels) -> Labels:
    """Return the labels without the scopes that were detected for sources that mark nothing at all.

    Such a source looks like one that was not asked about any type, which would hide that it did no work.
    """
    is_idle = labels.per_source(labels.per_answer()) == 0
    if not is_idle.any():
        return labels
    return labels.with_scopes(lambda scope: scope.declared, is_idle[labels.answers.source])


def _constant_annotators(labels: Labels) -> tuple[dict[str, str], list[str]]:
    """Find annotators who give one answer almost always. Returns `constant` and `harmful` of `Screened`.

    An annotator's usual answer is the label that they give to most tokens, or else to mark nothing. We count
    the other labels that they alone deny, and flag someone who gives other labels less than a tenth as often.
    Rules and trusted sources are not flagged.
    """
    count, width = len(labels.sources), len(labels.types) + 1
    source, length = labels.span_source, labels.spans.end - labels.spans.start
    marked = np.bincount(source * width + labels.spans.label, length, count * width).reshape(count, width)
    marked[:, -1] = labels.per_source(labels.tokens_seen) / 2
    usual = marked.argmax(axis=1)

    def is_unusual(source: np.ndarray, label: np.ndarray, length: np.ndarray) -> np.ndarray:
        return length > 1 if labels.scheme is Scheme.BIES else label != usual[source]

    departs = labels.per_answer(is_unusual(source, labels.spans.label, length))  # for each answer
    departures, occasions = labels.per_source(departs * (labels.company > 1)), np.zeros(count)
    spans = labels.per_answer()
    # Nobody has more occasions than the others have spans, so most corpora need no poll.
    most_occasions = labels.per_source(labels.per_record(spans)[labels.answers.record] - spans)
    if not (departures < _RARELY * most_occasions).any():
        return {}, []
    for _, part in labels.parts(POSITIONS_AT_ONCE):
        poll = part.poll()
        is_alone = poll.no & (poll.count(poll.no) == 1)[poll.claim]
        occasions += poll.per_source(is_alone & is_unusual(poll.source, poll.label, poll.length))
    is_exempt = labels.per_source(labels.by_rule | labels.is_trusted) > 0
    is_constant = (occasions >= _FEWEST_OCCASIONS) & (departures < _RARELY * occasions)

    constant, harmful = {}, []
    for number in np.flatnonzero(is_constant & ~is_exempt).tolist():
        name, own = labels.sources[number], labels.answers.source == number
        if usual[number] == len(labels.types):
            constant[name] = "marks almost nothing"  # a model sees that, and a tie keeps the others' spans
            continue
        # Beside someone who clicks at random, a careful annotator of a rare class looks constant too.
        others = ~own & (labels.per_record(own) > 0)[labels.answers.record]
        differs = labels.per_answer(labels.spans.label != usual[number]) > 0
        if not follows_a_pattern(labels, own, differs) or follows_a_pattern(labels, others, differs):
            constant[name] = f"nearly always answers {labels.types[usual[number]] or 'S'}"
            harmful.append(name)
    return constant, harmful
