"""Turning what rules or a model say into one more source, with its name and its scope."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.labels.spellings import folded
from allennlp_multisource.corpus.predicted import labels_of
from allennlp_multisource.documents.findings import listed, shown
from allennlp_multisource.documents.model import UNSEEN
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.errors import InputError
from allennlp_multisource.files.progress import progress
from allennlp_multisource.labelling.texts import ready_to_label
from allennlp_multisource.runtime.batching import chunks
from allennlp_multisource.runtime.model import TextModel
from allennlp_multisource.runtime.requests import whole_text
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme, TokenSpan

logger = logging.getLogger(__name__)


class Labeller(NamedTuple):
    """Rules or a model as a source: a function from records to their labels, and what those can be."""

    label: Callable[[Sequence[Record]], list[SpanSet]]
    scheme: Scheme
    types: list[str]
    """The entity types, plain tags or classes that it can give."""
    classifies: bool = False
    abstains: bool = False
    is_flat: bool = True
    """False if it may give spans that overlap, or several classes."""
    retokenise: Callable[[list[Record]], list[Record]] = list
    """Splits the tokens within which it may end a span."""

    @classmethod
    def of(cls, predictor: TextModel) -> "Labeller":
        """Return a trained model of ours as a labeller."""
        scheme = predictor.space.scheme
        return cls(
            lambda records: [labels_of(each, scheme) for each in predictor.tag_records(records)],
            scheme,
            predictor.labels,
            predictor.classifies,
            is_flat=predictor.is_flat,
        )


def labelled_records(
    corpus: Corpus, labeller: Labeller, name: str, label_map: Mapping[str, str], language: str
) -> Iterator[Record]:
    """Yield every record of the corpus, in order, with the labeller's answers as its only source, `name`.

    `label_map` renames the labeller's types. A type that the corpus spells in another case is spelled so too.
    After the last record, it logs what was labelled.
    """
    _check_fit(corpus, labeller, name)
    theirs = sorted(corpus.labels.count_types().keys() - {""})
    changed, scope = _renaming(labeller, label_map, theirs)
    rows = list(map(_with_class_as_field, corpus.rows)) if corpus.labels.task.classifies else corpus.rows
    records = ready_to_label(rows, labeller.scheme, labeller.classifies, language)
    counts: Counter[str] = Counter()
    marked = 0
    for chunk in map(labeller.retokenise, chunks(progress(records, "Labelling", total=len(rows)))):
        spans: list[TokenSpan] = []
        readable = [record for record in chunk if record.tokens != [] and whole_text(record).strip()]
        for record, given in zip(readable, labeller.label(readable) if readable else (), strict=True):
            answer, length = given.renamed(changed) if changed else given, record.length
            if len(answer.unknown) < length:
                record.scopes[name] = scope
                record.set_labels(name, answer.tags(labeller.scheme, length) if labeller.is_flat else answer)
                spans += answer.spans
                marked += bool(answer.spans)
        counts.update(span.label or "words" for span in spans)
        yield from chunk
    by_type = listed([f"{kind} {count:,}" for kind, count in counts.most_common()]) or "none"
    logger.info("%s", f"Source {name}: labels in {marked:,} of {len(rows):,} records ({by_type})")
    _log_remarks(counts, scope, theirs)


def _with_class_as_field(record: Record) -> Record:
    """Return a record with its own class among its fields, so that a pool's column of labels comes back.

    Reading has done so already where that column stands beside annotators.
    """
    if record.sources or not record.has_own_labels:
        return record
    own = {"labels": record.spans.classes} if record.spans else {"label": (record.tags or [None])[0]}
    document = record.as_document()
    return replace(record, document=replace(document, fields={**own, **(document.fields or {})}))


def _check_fit(corpus: Corpus, labeller: Labeller, name: str) -> None:
    """Refuse a name that is taken, and warn if the input's own labels are of another kind than the new."""
    if name in corpus.sources:
        raise InputError(f"The input already has a source called {shown(name)}. Choose another with --name.")
    labels = corpus.labels
    kinds = (labels.task.classifies, corpus.scheme), (labeller.classifies, labeller.scheme)
    if len(labels.answers.record) and kinds[0] != kinds[1]:
        theirs, ours = ("classes" if classifies else f"{scheme.value} tags" for classifies, scheme in kinds)
        logger.warning(
            "warning: the input has %s and %s gives %s, so the two cannot be aggregated. "
            "If it is raw text, add --format text.",
            theirs,
            name,
            ours,
        )


def _renaming(
    labeller: Labeller, label_map: Mapping[str, str], theirs: Sequence[str]
) -> tuple[dict[str, str], Scope]:
    """Return the new name of each of the labeller's types that gets one, and the new source's scope.

    `label_map` comes first. Otherwise a type takes the spelling of the input's own types, `theirs`. A type
    that is mapped to `a|b` keeps its name, and the scope says that it stands for either.
    """
    if strange := label_map.keys() - set(labeller.types):
        raise InputError(
            f"--label-map renames the new source's labels, and it has no {shown(min(strange))}. "
            f"It has: {listed(labeller.types, 20)}."
        )
    spellings = {folded(kind): kind for kind in theirs}
    coarse = {old: tuple(map(str.strip, new.split("|"))) for old, new in label_map.items() if "|" in new}
    types = {
        old: old if old in theirs or old in coarse else spellings.get(folded(old), old)
        for old in labeller.types
    }
    types |= {old: new for old, new in label_map.items() if old not in coarse}
    knows = frozenset(() if labeller.abstains else types.values()) - {OUTSIDE, UNSEEN}
    has_scope = labeller.scheme is Scheme.BIO or labeller.abstains or not labeller.is_flat
    changed = {old: new for old, new in types.items() if old != new}
    return changed, Scope(knows if has_scope else None, tuple(sorted(coarse.items())))


def _log_remarks(counts: Counter[str], scope: Scope, theirs: Sequence[str]) -> None:
    """Say what the new source's silence means, and warn of labels that seem wrong.

    `counts` has how often it gave each type, and `theirs` are the types of the input's own labels.
    """
    if scope.abstains:
        logger.info("It abstains: where it marks nothing, it has no opinion")
    elif scope.knows:
        logger.info("It knows %s, and has no opinion on other types", listed(sorted(scope.knows)))
    if not counts:
        logger.warning("warning: nothing was labelled. Check --language, and for a word list --ignore-case.")
    given = {fine for kind in counts for fine in scope.fine(kind)}
    if theirs and (new := sorted(given.difference(theirs))):
        logger.warning(
            "warning: the input's own labels have no %s, but %s. "
            "If the same is meant, rename with --type or --label-map.",
            listed(new),
            listed(theirs),
        )
