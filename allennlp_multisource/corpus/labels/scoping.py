"""Leave out the sources that the user excludes, and give each of the others its scope.

A scope says what a source's labels mean: which types its `O` or its silence rules out, and which of its
labels stand for several. A source is an annotator, or a domain for records with tags of their own.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from math import comb, log
from typing import Any

import numpy as np
from more_itertools import map_reduce
from numpy import ndarray

from allennlp_multisource.corpus.guessing.thresholds import EXPECTED_SPANS
from allennlp_multisource.corpus.labels.class_rules import look_like_class_rules
from allennlp_multisource.corpus.labels.cues import follows_a_pattern
from allennlp_multisource.corpus.labels.rules import look_like_rules, marks_at_random
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.columns import rows
from allennlp_multisource.documents.findings import Findings, listed, shown
from allennlp_multisource.documents.labels import OWN, Labels
from allennlp_multisource.documents.model import UNSEEN
from allennlp_multisource.documents.names import matching, named
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

_OVERRULE = "--knows 'NAME=*' overrules this"


def with_scopes(labels: Labels, options: ReadOptions, findings: Findings) -> Labels:
    """Return the labels with the scope of each source.

    The options `exclude`, `abstains` and `knows` are applied, with the entries of `label_map` that are for
    one source or give several names. The scopes of the other sources are then inferred from their labels.
    Trusted sources get no inferred scope, but what is inferred of the others does not depend on them.
    """
    sources = _Sources(_without(labels, options.exclude, findings) if options.exclude else labels)
    classifies = labels.task.classifies
    has_silence = labels.scheme is Scheme.BIO or classifies
    if (options.abstains or options.knows) and not has_silence:
        raise InputError(
            "--abstains and --knows are for entities and for classes of documents, and this input has "
            "neither. To read a tag as no opinion, use --label-map 'TAG=?'."
        )
    _map_labels(sources, options, findings)
    sources.change(named(options.abstains or (), sources.names, "--abstains"), knows=frozenset())
    for pattern, known in (options.knows or {}).items():
        for name in named([pattern], sources.names, "--knows"):
            _declare_knowledge(name, known, sources)
    if not has_silence or len(sources.names) < 2:
        return sources.labels

    has_scope = sources.sum(sources.labels.of_scopes(lambda scope: scope.knows is not None)) > 0
    declared = {*matching(options.knows or (), sources.names), *compress(sources.names, has_scope)}
    exempt = declared.union(matching(options.trusted or (), sources.names))
    annotators = sources.labels.of_sources()
    is_rule = look_like_class_rules(annotators) if classifies else look_like_rules(annotators, declared)
    rules = [name for name in compress(annotators.sources, is_rule) if name not in exempt]
    if rules:
        silence = "silence" if classifies else "O"
        findings.note(
            f"Taken for rules, whose {silence} is no opinion, as with --abstains: {listed(rules, 5)}; "
            f"{_OVERRULE}"
        )
    sources.change(rules, knows=frozenset(), detected=True)
    if not (classifies and labels.exclusive):
        _infer_knowledge(sources, exempt.union(rules), findings)
    return sources.labels


class _Sources:
    """A table whose scopes and labels are changed source by source.

    `names` has the annotators and then the domains, and `source` has the index of each answer's. Gold labels
    beside annotators' belong to neither, and keep the index `OWN`.
    """

    def __init__(self, labels: Labels) -> None:
        self.labels, self.source = labels, labels.answers.source.copy()
        numbers = {name: number for number, name in enumerate(labels.sources)}
        is_alone = (self.source == OWN) & (labels.company == 1)
        domains = (
            document.domain or "" for document in labels.documents.take(labels.answers.record[is_alone])
        )
        self.source[is_alone] = [numbers.setdefault(domain, len(numbers)) for domain in domains]
        self.names = list(numbers)

    def answers(self, names: Collection[str]) -> ndarray:
        """Return a mask of these sources' answers."""
        return np.array([*(name in names for name in self.names), False])[self.source]

    def sum(self, values: ndarray) -> ndarray:
        """Sum a value for each answer by source."""
        return np.bincount(self.source + 1, values, len(self.names) + 1)[1:]

    def count_labels(self) -> ndarray:
        """Count each source's spans by type. A coarse one counts for all that it stands for."""
        span, label = self.labels.meanings
        counts = np.zeros((len(self.names) + 1, len(self.labels.types)))
        np.add.at(counts, (self.source[self.labels.spans.answer[span]], label), 1)
        return counts[:-1]

    def labels_used(self, name: str) -> set[str]:
        """Return the types or classes that a source gives, under its own names for them."""
        used = self.labels.spans.label[self.answers([name])[self.labels.spans.answer]]
        return {self.labels.types[label] for label in np.unique(used)}

    def change(self, names: Collection[str], **fields: Any) -> None:
        """Set these fields in the scopes of some sources, on all their records."""
        if names:
            self.labels = self.labels.with_scopes(lambda scope: replace(scope, **fields), self.answers(names))

    def make_coarse(self, name: str, label: str, fine: Sequence[str]) -> None:
        """Let one of a source's labels stand for any of the `fine` ones, unless it is coarse already."""
        self.labels = self.labels.with_scopes(
            lambda scope: replace(
                scope, coarse=tuple(sorted({label: tuple(fine), **dict(scope.coarse)}.items()))
            ),
            self.answers([name]),
        )

    def rename(self, name: str, old: str, new: str) -> None:
        """Give a source's type or class another name. `O` drops its spans, and `?` makes them unknown."""
        labels = self.labels
        has_outside = labels.scheme is not Scheme.PLAIN or not labels.task.is_flat
        is_old = self.answers([name])[labels.spans.answer] & (labels.spans.label == labels.types.index(old))
        if new == UNSEEN or (new == OUTSIDE and has_outside):
            self.labels = labels.with_spans(rows(labels.spans, ~is_old))
        else:
            labels = labels.renamed({}, also=[new])
            label = np.where(is_old, labels.types.index(new), labels.spans.label)
            self.labels = labels.with_spans(labels.spans._replace(label=label))
        if new == UNSEEN:
            self.labels = self.labels.with_unseen(*rows(labels.spans, is_old)[:3])


def _without(labels: Labels, patterns: Sequence[str], findings: Findings) -> Labels:
    """Return the labels without the annotators and the domains that the patterns name."""
    domains = [document.domain for document in labels.documents]
    gone = named(patterns, dict.fromkeys([*labels.sources, *filter(None, domains)]), "--exclude")
    findings.note(f"Left out: {listed(gone)}")
    labels = labels.only(~labels.by(gone)).take(np.array([domain not in gone for domain in domains]))
    if not len(labels.answers.record):
        raise InputError(f"--exclude: without {listed(gone)} no labels are left. Exclude fewer sources.")
    return Labels.of(iter(labels), labels.scheme)  # anew, so that no name of theirs is left


def _map_labels(sources: _Sources, options: ReadOptions, findings: Findings) -> None:
    """Apply the entries of the label map for one source (`news:PER=person`) or several labels (`a|b`)."""
    for key, value in (options.label_map or {}).items():
        pattern, _, old = key.rpartition(":")
        chosen = matching([pattern], sources.names) if pattern else []
        if not chosen:
            old, chosen = key, sources.names if "|" in value else []
        for name in chosen:
            if old not in sources.labels_used(name):
                continue
            findings.note(f"{old}{f' of {name}' if name else ''} was read as {value.replace('|', ' or ')}")
            if "|" in value:
                sources.make_coarse(name, old, [fine.strip() for fine in value.split("|")])
            else:
                sources.rename(name, old, value)


def _declare_knowledge(name: str, known: Sequence[str], sources: _Sources) -> None:
    """Apply `--knows`: the source was asked about only these types or classes.

    `*` stands for all of them. Raises `InputError` for one that no source gives.
    """
    task, used = sources.labels.task, sources.labels_used(name)
    counts, types = sources.count_labels(), sources.labels.types
    present = used.union(compress(types, counts.sum(axis=0)))
    known = sorted(present) if list(known) == ["*"] else known
    if strange := [label for label in known if label not in present]:
        what = "gives the class" if task.classifies else "marks the type"
        raise InputError(
            f"--knows {name}: no source {what} {shown(strange[0])}. "
            f"Choose from: {listed(sorted(present), 20)}."
        )
    if task is Task.CLASS and len(known) == 1 and used == set(known):
        known = []  # it answers only where it finds its class, as a rule does
    elif task is Task.CLASS:
        # With one class a document, any other answer means "one of the classes that I do not know".
        others = compress(types, counts.sum(axis=0) - counts[sources.names.index(name)])
        if unknown := sorted(set(others).difference(known)):
            for answer in sorted(used.difference(known)):
                sources.make_coarse(name, answer, unknown)
        if OUTSIDE in used:  # `knows` would give a class of that name the meaning of the tag
            return
    sources.change([name], knows=frozenset(known))


def _infer_knowledge(sources: _Sources, exempt: Collection[str], findings: Findings) -> None:
    """Take a source not to know the types or classes that it never gives, where others give many.

    Its silence then says nothing against those. The evidence is how many it would have given at the others'
    rate. Sources in `exempt` keep their scopes.
    """
    labels, counts = sources.labels, sources.count_labels()  # (sources, types)
    uses, seen = counts > 0, sources.sum(labels.tokens_seen)
    # Each type's spans per token among its users. A source's first span only made it a user, so is left out.
    rates = (counts - 1).clip(0).sum(axis=0) / (seen @ uses).clip(1)
    is_present = counts.sum(axis=0) > 0
    is_lacking = ~uses & is_present & np.array([name not in exempt for name in sources.names])[:, None]

    def is_evident(source: int) -> bool:
        # Among many types some are missing by chance, so there must be more proof the more sets there are.
        ways = comb(int(is_present.sum()), int(is_lacking[source].sum()))
        return seen[source] * rates[is_lacking[source]].sum() >= max(EXPECTED_SPANS, 3 * log(ways))

    candidates = list(filter(is_evident, range(len(uses))))
    for label in np.flatnonzero(is_lacking[candidates].any(axis=0)).tolist():
        is_lacking[:, label] &= not _is_given_at_random(sources, counts, label)
    by_unknown = map_reduce(
        filter(is_evident, candidates),
        lambda source: tuple(compress(labels.types, is_lacking[source])),
        sources.names.__getitem__,
    )
    cases = []
    for unknown, names in by_unknown.items():
        knows = frozenset(compress(labels.types, is_present)).difference(unknown)
        sources.change(names, knows=knows, detected=True)
        cases += [f"{name or 'the records without a domain'} ({listed(unknown, 5)})" for name in names]
    if cases:
        findings.note(
            f"Taken not to know what others mark and they never do: {listed(cases, 5)}; {_OVERRULE}"
        )


def _is_given_at_random(sources: _Sources, counts: ndarray, label: int) -> bool:
    """Whether a type that few sources use is their error, and not something that the others were not asked.

    An entity type is an error if one annotator has it, and hardly ever gives it to the same phrase again.
    A class is one if it follows no pattern, and its users are outnumbered by annotators who give most other
    classes. Specialists who each have classes of their own are thus never doubted.
    """
    labels, uses, busiest = sources.labels, counts > 0, counts[:, label].argmax()
    if busiest >= len(labels.sources):  # a domain
        return False
    is_given = (labels.spans.label == label) & (labels.span_source == busiest)
    if not labels.task.classifies:
        is_alone = uses[:, label].sum() == 1 and counts[busiest, label] >= EXPECTED_SPANS
        return bool(is_alone) and marks_at_random(labels, is_given)
    others = ~uses[:, label] & (2 * uses.sum(axis=1) >= uses.any(axis=0).sum())
    if others.sum() <= uses[:, label].sum():
        return False
    return not follows_a_pattern(labels, labels.answers.source == busiest, labels.per_answer(is_given) > 0)
