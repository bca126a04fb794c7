"""Every source's labels, as flat arrays whose size follows the annotations that exist."""

import fnmatch
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress
from typing import Optional, Union

import numpy as np
from numpy import ndarray

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.spans import SpanReader, Spans, ranges, starts_of


def _meant(fine: list[str]) -> Union[str, tuple[str, ...]]:
    return tuple(sorted(fine)) if len(fine) > 1 else fine[0]


def text_of(document: Record) -> str:
    """A document's text, or else the names of its features."""
    return document.text or " ".join(document.features or ())


def select_sources(sources: Sequence[str], names: Iterable[str]) -> list[str]:
    """Those of the `sources` that the names or globs pick. A name that picks none is an error."""
    known, wanted = set(sources), set()
    for name in names:
        if not (found := [name] if name in known else fnmatch.filter(sources, name)):
            shown = ", ".join(sources[:20]) + (", ..." if len(sources) > 20 else "")
            raise InputError(f"there is no source named {name!r}; the sources are: {shown}")
        wanted.update(found)
    return [source for source in sources if source in wanted]


@dataclass(eq=False)
class Votes:
    """What an aggregator takes: every source's tags for a whole corpus, as flat arrays.

    Make it with `from_records`. A *pair* is one source's labelling of one sentence, and a *position* is a
    token's index in the corpus.
    """

    tags: list[str]
    scheme: Scheme
    sources: list[str]
    lengths: ndarray  # (sentences,)
    pair_sentence: ndarray  # (pairs,)
    pair_source: ndarray  # (pairs,)
    labels: ndarray  # (labels,) the pairs' tag ids end to end, -1 where unknown
    tokens: Optional[list[list[str]]] = None
    """The sentences' words, for the methods that read them."""
    scopes: Mapping[str, Scope] = field(default_factory=dict)
    """The sources whose labels are not to be taken at face value."""
    coarse_tags: Sequence[tuple[str, ...]] = ()
    """For each label that stands for several tags, those. In `labels` it is unknown."""
    coarse_labels: Optional[ndarray] = None  # (labels,) index into `coarse_tags`, or -1
    texts: Optional[list[str]] = None
    """The text of each record, if they are documents to classify."""

    def __post_init__(self) -> None:
        for name in ("lengths", "pair_sentence", "pair_source", "labels"):
            setattr(self, name, np.asarray(getattr(self, name), np.int64).reshape(-1))
        for name, lowest, count in (
            ("pair_sentence", 0, len(self.lengths)),
            ("pair_source", 0, len(self.sources)),
            ("labels", -1, len(self.tags)),
        ):
            values = getattr(self, name)
            if len(values) and not lowest <= values.min() <= values.max() < count:
                raise ValueError(f"{name} must lie between {lowest} and {count - 1}")
        if len(self.pair_source) != len(self.pair_sentence) or len(self.labels) != self.pair_lengths.sum():
            raise ValueError("each pair needs a sentence, a source, and one label for each of its tokens")
        if self.tokens is not None and [len(words) for words in self.tokens] != self.lengths.tolist():
            raise ValueError("tokens do not have the given lengths")

    @classmethod
    def from_records(cls, records: Sequence[Record], scheme: Scheme) -> "Votes":
        """The records' `annotations`, with sources in order of first appearance."""
        sources: dict[str, int] = {}
        sentences, labellers = [], []
        labellings: list[Sequence[Union[str, tuple[str, ...], None]]] = []
        for number, record in enumerate(records):
            for source, tags in record.annotations.items():
                sentences.append(number)
                labellers.append(sources.setdefault(source, len(sources)))
                scope = record.scope(source)
                labellings.append([tag and _meant(scope.fine(tag)) for tag in tags] if scope.coarse else tags)
        given = list(chain.from_iterable(labellings))
        used = set(given)
        coarse = sorted(tag for tag in used if isinstance(tag, tuple))
        names = scheme.complete(chain((tag for tag in used if isinstance(tag, str)), *coarse))
        index = {tag: number for number, tag in enumerate([None, *names, *coarse], -1)}
        answers = np.fromiter(map(index.__getitem__, given), np.int64, len(given))
        words = [record.tokens for record in records if record.tokens is not None]
        return cls(
            tags=names,
            scheme=scheme,
            sources=list(sources),
            lengths=np.array([record.length for record in records]),
            pair_sentence=np.array(sentences),
            pair_source=np.array(labellers),
            labels=np.where(answers < len(names), answers, -1) if coarse else answers,
            tokens=words if len(words) == len(records) else None,
            scopes={name: scope for record in records for name, scope in record.scopes.items() if name},
            texts=list(map(text_of, records)) if records and not words else None,
            coarse_tags=coarse,
            coarse_labels=np.maximum(answers - len(names), -1) if coarse else None,
        )

    @property
    def size(self) -> int:
        """The number of positions."""
        return int(self.lengths.sum())

    @cached_property
    def starts(self) -> ndarray:  # (sentences,)
        return starts_of(self.lengths)

    @cached_property
    def pair_lengths(self) -> ndarray:  # (pairs,)
        return self.lengths[self.pair_sentence]

    @cached_property
    def label_position(self) -> ndarray:  # (labels,)
        return ranges(self.starts[self.pair_sentence], self.pair_lengths)

    @cached_property
    def label_source(self) -> ndarray:  # (labels,)
        return np.repeat(self.pair_source, self.pair_lengths)

    @cached_property
    def span_reader(self) -> SpanReader:
        return SpanReader(self.scheme, self.tags)

    @cached_property
    def spans(self) -> Spans:
        """Every span that a source proposes: `sequence` is its pair, and `start` a position."""
        spans = self.span_reader.read(self.labels, self.pair_lengths)
        return spans._replace(start=self.label_position[spans.start])

    @cached_property
    def _has_label(self) -> ndarray:  # (pairs,)
        unknown = (
            self.labels < 0 if self.coarse_labels is None else (self.labels < 0) & (self.coarse_labels < 0)
        )
        owner = np.searchsorted(starts_of(self.pair_lengths), np.flatnonzero(unknown), "right") - 1
        return np.bincount(owner, minlength=len(self.pair_source)) < self.pair_lengths

    @cached_property
    def overlap(self) -> float:
        """The share of the labelled sentences that several sources labelled."""
        depth = np.bincount(self.pair_sentence[self._has_label])
        return float((depth > 1).sum() / max((depth > 0).sum(), 1))

    def labelled(self) -> "Votes":
        """These votes without the pairs and the sentences that have no known label."""
        pairs = self._has_label
        sentences = np.bincount(self.pair_sentence[pairs], minlength=len(self.lengths)) > 0
        if sentences.all() and pairs.all():
            return self
        return replace(
            kept := self.only_pairs(pairs),
            lengths=self.lengths[sentences],
            pair_sentence=(np.cumsum(sentences) - 1)[kept.pair_sentence],
            tokens=self.tokens and list(compress(self.tokens, sentences)),
            texts=self.texts and list(compress(self.texts, sentences)),
        )

    def only_pairs(self, pairs: ndarray) -> "Votes":
        """These votes with the pairs in a mask alone. Every sentence stays."""
        kept = np.repeat(pairs, self.pair_lengths)
        return replace(
            self,
            pair_sentence=self.pair_sentence[pairs],
            pair_source=self.pair_source[pairs],
            labels=self.labels[kept],
            coarse_labels=None if self.coarse_labels is None else self.coarse_labels[kept],
        )

    def tally(self, weights: Optional[ndarray] = None) -> ndarray:
        """How many sources give each tag at each position, or their summed `weights`: (positions, tags)."""
        width = len(self.tags) + 1  # the first column collects the unknown labels
        each = None if weights is None else weights[self.label_source]
        counts = np.bincount(self.label_position * width + self.labels + 1, each, self.size * width)
        return counts.reshape(-1, width)[:, 1:].astype(np.float64)

    def select(self, names: Iterable[str]) -> ndarray:
        """A mask over the sources, (sources,), from their names or globs."""
        wanted = set(select_sources(self.sources, names))
        return np.array([source in wanted for source in self.sources], bool)

    def by_sentence(self, values: ndarray) -> list[ndarray]:
        """Views of an array that has a row for each position."""
        return [values[start:end] for start, end in zip(self.starts, self.starts + self.lengths, strict=True)]
