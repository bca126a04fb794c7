"""Leave out the sources that the user excludes, and settle what each of the others can say.

A source is an annotator, or a domain for records with tags of their own.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
from math import comb, log
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.labels.rules import look_like_rules
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, listed, shown
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

EXPECTED_SPANS = 20
"""A source does not know a type if it has none of it where others would have marked this many."""
_MOST_NOTES = 8
_OVERRULE = "--knows 'NAME=*' overrules this"


class _Labelling(NamedTuple):
    record: Record
    annotator: Optional[str]
    tags: Tags


_Sources = dict[str, list[_Labelling]]


def named(patterns: Iterable[str], names: Iterable[str], option: str) -> list[str]:
    """The `names` that the patterns give in full or as globs. A pattern that gives none is an error."""
    names, chosen = list(names), {}
    for pattern in patterns:
        found = [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]
        if not found:
            remedy = f"Choose from: {listed(names, 20)}" if names else "This input names none"
            raise InputError(f"{option}: no annotator or domain is called {shown(pattern)}. {remedy}.")
        chosen.update(dict.fromkeys(found))
    return list(chosen)


def apply_scopes(corpus: Corpus, options: ReadOptions, findings: Findings) -> None:
    """Apply `exclude`, `abstains`, `knows` and the coarse part of `label_map`, and notice the rest."""
    if options.exclude:
        _exclude(corpus, options.exclude, findings)
    sources = _by_source(corpus.records)
    if (options.abstains or options.knows) and corpus.scheme is not Scheme.BIO:
        raise InputError(
            "--abstains and --knows say what the tag O means, and this input has no entity tags. "
            "To read a class as no opinion, use --label-map 'CLASS=?'."
        )
    _map_labels(sources, corpus.scheme, options, findings)
    for name in named(options.abstains or (), sources, "--abstains"):
        _change(sources[name], knows=frozenset())
    for pattern, types in (options.knows or {}).items():
        for name in named([pattern], sources, "--knows"):
            _declare_types(name, types, sources)
    if corpus.scheme is Scheme.BIO and len(sources) > 1:
        declared = {
            name
            for name, rows in sources.items()
            if rows[0].record.scope(rows[0].annotator).knows is not None
            or any(name == pattern or fnmatchcase(name, pattern) for pattern in options.trusted or ())
        }
        if rules := look_like_rules(corpus.records, declared):
            findings.note(
                f"Taken for rules, whose O is no opinion, as with --abstains: {listed(rules, 5)}; {_OVERRULE}"
            )
        for name in rules:
            _change(sources[name], knows=frozenset(), noticed=True)
        _notice_types(sources, declared.union(rules), findings)


def _by_source(records: Sequence[Record]) -> _Sources:
    sources: _Sources = defaultdict(list)
    for record in records:
        for name, tags in record.annotations.items():
            sources[name].append(_Labelling(record, name, tags))
        if record.tags is not None and not record.annotations:
            sources[record.domain or ""].append(_Labelling(record, None, record.tags))
    return dict(sources)


def _exclude(corpus: Corpus, patterns: Sequence[str], findings: Findings) -> None:
    domains = dict.fromkeys(record.domain for record in corpus.records if record.domain)
    gone = named(patterns, [*corpus.sources, *domains], "--exclude")
    findings.note(f"Left out: {listed(gone)}")
    corpus.records = [record for record in corpus.records if record.domain not in gone]
    for record in corpus.records:
        for name in record.annotations.keys() & gone:
            del record.annotations[name]
    if not any(record.is_labelled for record in corpus.records):
        raise InputError(f"--exclude: without {listed(gone)} no labels are left. Exclude fewer sources.")


def _change(rows: Sequence[_Labelling], **fields: object) -> None:
    changed: dict[Scope, Scope] = {}
    for record, annotator, _ in rows:
        scope = record.scope(annotator)
        if scope not in changed:
            changed[scope] = replace(scope, **fields)  # type: ignore[arg-type]
        record.scopes = {**record.scopes, annotator: changed[scope]}


def _tags_used(rows: Sequence[_Labelling]) -> set[str]:
    return {tag for row in rows for tag in set(row.tags) if tag is not None}


def _map_labels(sources: _Sources, scheme: Scheme, options: ReadOptions, findings: Findings) -> None:
    """The entries of the label map that name one source (`news:PER=person`) or several labels (`a|b`)."""
    prefix = 2 if scheme is Scheme.BIO else 0
    for key, value in (options.label_map or {}).items():
        pattern, _, old = key.rpartition(":")
        owners = [name for name in sources if pattern and (name == pattern or fnmatchcase(name, pattern))]
        if not owners:
            old, owners = key, list(sources) if "|" in value else []
        for name in owners:
            rows = sources[name]
            if not any(tag[prefix:] == old for tag in _tags_used(rows)):
                continue
            findings.note(f"{old}{f' of {name}' if name else ''} was read as {value.replace('|', ' or ')}")
            if "|" in value:
                coarse = dict(rows[0].record.scope(rows[0].annotator).coarse)
                coarse[old] = tuple(fine.strip() for fine in value.split("|"))
                _change(rows, coarse=tuple(sorted(coarse.items())))
                continue
            for _, _, tags in rows:
                for index, tag in enumerate(tags):
                    if tag is not None and tag[prefix:] == old:
                        tags[index] = {OUTSIDE: OUTSIDE, "?": None}.get(value, tag[:prefix] + value)


def _declare_types(name: str, types: Sequence[str], sources: _Sources) -> None:
    present = {kind for rows in sources.values() for kind, _ in _spans_by_type(rows)}
    present |= {tag[2:] for tag in _tags_used(sources[name])} - {""}
    types = sorted(present) if list(types) == ["*"] else types
    if strange := [kind for kind in types if kind not in present]:
        raise InputError(
            f"--knows {name}: no source marks the type {shown(strange[0])}. "
            f"Choose from: {listed(sorted(present), 20)}."
        )
    _change(sources[name], knows=frozenset(types))


def _spans_by_type(rows: Sequence[_Labelling]) -> Iterator[tuple[str, int]]:
    """A coarse span counts for each type that it stands for."""
    counts = Counter(chain.from_iterable(tags for _, _, tags in rows if tags.count(OUTSIDE) < len(tags)))
    scope = rows[0].record.scope(rows[0].annotator)
    for tag, count in counts.items():
        if tag is not None and tag.startswith("B-"):
            yield from ((fine[2:], count) for fine in scope.fine(tag))


def _notice_types(sources: _Sources, settled: Collection[str], findings: Findings) -> None:
    marked: dict[str, Counter[str]] = {name: Counter() for name in sources}
    tokens = {
        name: sum(len(tags) if all(tags) else sum(map(bool, tags)) for _, _, tags in rows)
        for name, rows in sources.items()
    }
    spans: Counter[str] = Counter()
    read: Counter[str] = Counter()  # by the sources that use the type
    for name, rows in sources.items():
        for kind, count in _spans_by_type(rows):
            marked[name][kind] += count
        spans.update({kind: count - 1 for kind, count in marked[name].items()})  # one made it a user
        read.update(dict.fromkeys(marked[name], tokens[name]))
    lacking: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, rows in sources.items():
        unused = sorted(spans.keys() - marked[name].keys())
        expected = sum(tokens[name] * spans[kind] / read[kind] for kind in unused)
        # Among many types some are missing by chance, so there must be more proof the more sets there are.
        if expected >= max(EXPECTED_SPANS, 3 * log(comb(len(spans), len(unused)))) and name not in settled:
            _change(rows, knows=frozenset(marked[name]), noticed=True)
            lacking[tuple(unused)].append(name or "the records without a domain")
    if len(lacking) > _MOST_NOTES:
        names = [name for group in lacking.values() for name in group]
        findings.note(
            f"Taken not to know types that others mark and they never do: {listed(names, 5)}; {_OVERRULE}"
        )
        return
    for types, names in lacking.items():
        findings.note(
            f"Taken not to know {listed(types, 5)}, which others mark and they never do: {listed(names, 5)}; "
            f"{_OVERRULE}"
        )
