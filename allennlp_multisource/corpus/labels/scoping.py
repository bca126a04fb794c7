"""Leave out the sources that the user excludes, and settle what each of the others can say.

A source is an annotator, or a domain for records with tags of their own.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from math import comb, log

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.labels.class_rules import look_like_class_rules
from allennlp_multisource.corpus.labels.rules import look_like_rules
from allennlp_multisource.corpus.labels.source_labels import SourceLabels
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, listed, shown
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.pseudonyms import pseudonym
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

EXPECTED_SPANS = 20
"""A source does not know a type if it has none of it where others would have marked this many."""
_MOST_NOTES = 8
_OVERRULE = "--knows 'NAME=*' overrules this"

_Sources = dict[str, SourceLabels]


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
    """Set the scope of each source on the corpus's records, which may hold tags or sets of spans.

    The options `exclude`, `abstains` and `knows` are applied, with the entries of `label_map` that are for
    one source or give several names. The scopes of the other sources are then inferred from their labels.
    """
    if options.exclude:
        _exclude(corpus, options.exclude, findings)
    sources, task = _by_source(corpus), corpus.task
    has_silence = corpus.scheme is Scheme.BIO or task.classifies
    if (options.abstains or options.knows) and not has_silence:
        raise InputError(
            "--abstains and --knows are for entities and for classes of documents, and this input has "
            "neither. To read a tag as no opinion, use --label-map 'TAG=?'."
        )
    _map_labels(sources, options, findings)
    for name in named(options.abstains or (), sources, "--abstains"):
        sources[name].change(knows=frozenset())
    for pattern, labels in (options.knows or {}).items():
        for name in named([pattern], sources, "--knows"):
            _declare_knowledge(name, labels, sources, task)
    if not has_silence or len(sources) < 2:
        return

    patterns = [*(options.trusted or ()), *(options.knows or ())]
    declared = {
        name
        for name, source in sources.items()
        if source.scope.knows is not None or any(matches(name, pattern) for pattern in patterns)
    }
    rules = (look_like_class_rules if task.classifies else look_like_rules)(corpus.records, declared)
    if rules:
        silence = "silence" if task.classifies else "O"
        findings.note(
            f"Taken for rules, whose {silence} is no opinion, as with --abstains: {listed(rules, 5)}; "
            f"{_OVERRULE}"
        )
    for name in rules:
        sources[name].change(knows=frozenset(), detected=True)
    if task is not Task.CLASS:
        _infer_knowledge(sources, declared.union(rules), "classes" if task.classifies else "types", findings)


def matches(name: str, pattern: str) -> bool:
    return pattern in (name, pseudonym(name)) or fnmatchcase(name, pattern)


def _by_source(corpus: Corpus) -> _Sources:
    sources: _Sources = defaultdict(lambda: SourceLabels(corpus.scheme))
    for record in corpus.records:
        for name in record.annotations or record.span_annotations:
            sources[name].add(record, name)
        if record.has_own_labels and not record.sources:
            sources[record.domain or ""].add(record, None)
    return dict(sources)


def _exclude(corpus: Corpus, patterns: Sequence[str], findings: Findings) -> None:
    domains = dict.fromkeys(record.domain for record in corpus.records if record.domain)
    gone = named(patterns, [*corpus.sources, *domains], "--exclude")
    findings.note(f"Left out: {listed(gone)}")
    corpus.records = [record for record in corpus.records if record.domain not in gone]
    for record in corpus.records:
        for name in record.annotations.keys() & gone:
            del record.annotations[name]
        for name in record.span_annotations.keys() & gone:
            del record.span_annotations[name]
    if not any(record.is_labelled for record in corpus.records):
        raise InputError(f"--exclude: without {listed(gone)} no labels are left. Exclude fewer sources.")


def _map_labels(sources: _Sources, options: ReadOptions, findings: Findings) -> None:
    """Apply the entries of the label map for one source (`news:PER=person`) or several labels (`a|b`)."""
    for key, value in (options.label_map or {}).items():
        pattern, _, old = key.rpartition(":")
        owners = [name for name in sources if pattern and matches(name, pattern)]
        if not owners:
            old, owners = key, list(sources) if "|" in value else []
        for name in owners:
            source = sources[name]
            if old not in source.labels_used():
                continue
            findings.note(f"{old}{f' of {name}' if name else ''} was read as {value.replace('|', ' or ')}")
            if "|" in value:
                source.make_coarse(old, [fine.strip() for fine in value.split("|")])
            else:
                source.rename(old, value)


def _declare_knowledge(name: str, known: Sequence[str], sources: _Sources, task: Task) -> None:
    """Apply `--knows`: the source was asked about only these types or classes."""
    source = sources[name]
    present = source.labels_used().union(*(each.count_labels() for each in sources.values()))
    known = sorted(present) if list(known) == ["*"] else known
    if strange := [label for label in known if label not in present]:
        what = "gives the class" if task.classifies else "marks the type"
        raise InputError(
            f"--knows {name}: no source {what} {shown(strange[0])}. "
            f"Choose from: {listed(sorted(present), 20)}."
        )
    if task is not Task.CLASS:
        source.change(knows=frozenset(known))
        return
    if len(known) == 1 and source.labels_used() == set(known):
        source.change(knows=frozenset())  # it answers only where it finds its class, as a rule does
        return
    # With one class a document, any other answer means "one of the classes that I do not know".
    others = {label for other, each in sources.items() if other != name for label in each.count_labels()}
    if unknown := sorted(others.difference(known)):
        for answer in source.labels_used().difference(known, dict(source.scope.coarse)):
            source.make_coarse(answer, unknown)
    if OUTSIDE not in source.labels_used():  # `knows` would give a class of that name the meaning of the tag
        source.change(knows=frozenset(known))


def _infer_knowledge(sources: _Sources, settled: Collection[str], what: str, findings: Findings) -> None:
    """Take a source not to know the types or classes that it never gives, where others give many."""
    marked = {name: source.count_labels() for name, source in sources.items()}
    seen = {name: source.count_positions() for name, source in sources.items()}
    spans: Counter[str] = Counter()
    read: Counter[str] = Counter()  # by the sources that use the label
    for name in sources:
        spans.update({label: count - 1 for label, count in marked[name].items()})  # one made it a user
        read.update(dict.fromkeys(marked[name], seen[name]))
    # A type that one source alone sprinkles at random is an error, and not something that the others lack.
    users = Counter(label for own in marked.values() for label in own)
    junk = {
        label
        for name, own in marked.items()
        for label in own
        if users[label] == 1
        and own[label] >= EXPECTED_SPANS
        and what == "types"
        and sources[name].marks_at_random(label)
    }
    lacking: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, source in sources.items():
        unused = sorted(spans.keys() - marked[name].keys() - junk)
        expected = sum(seen[name] * spans[label] / read[label] for label in unused)
        # Among many types some are missing by chance, so there must be more proof the more sets there are.
        if expected >= max(EXPECTED_SPANS, 3 * log(comb(len(spans), len(unused)))) and name not in settled:
            source.change(knows=frozenset(marked[name].keys() | junk), detected=True)
            lacking[tuple(unused)].append(name or "the records without a domain")
    if len(lacking) > _MOST_NOTES:
        names = [name for group in lacking.values() for name in group]
        findings.note(
            f"Taken not to know {what} that others mark and they never do: {listed(names, 5)}; {_OVERRULE}"
        )
        return
    for labels, names in lacking.items():
        findings.note(
            f"Taken not to know {listed(labels, 5)}, which others mark and they never do: "
            f"{listed(names, 5)}; {_OVERRULE}"
        )
