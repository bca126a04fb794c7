"""Labels as a tag id for each token of each answer, which is what the models of rows of tags work on."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.documents.columns import look_up
from allennlp_multisource.documents.labels import OWN, Labels, reopen
from allennlp_multisource.documents.names import named
from allennlp_multisource.documents.poll import Claims
from allennlp_multisource.documents.record import Record
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme
from allennlp_multisource.runtime.spans import SpanReader, Spans, ranges, starts_of


class Votes:
    """A view of `Labels` whose spans do not overlap. Its arrays are made when they are first used.

    A *pair* is one source's answer on one sentence, and a *label* is one token of a pair. A *kind* is an
    entity type or a plain tag, as `span_reader.kinds` numbers them. A source that has different scopes on
    different records counts as one source for each, so `sources` may repeat a name.

    `tags` fixes the order of the tags, which by default is the scheme's for the types in use.
    """

    def __init__(self, table: Labels, tags: Optional[list[str]] = None, voters: Optional[ndarray] = None):
        self.table, self.scheme = table, table.scheme
        self.lengths, self.starts, self.size = table.lengths, table.starts, int(table.lengths.sum())
        if tags is None:
            tags = table.scheme.complete(
                "B-" * (table.scheme is Scheme.BIO) + name for name in table.fine_types
            )
        self.tags, self.span_reader = tags, SpanReader(table.scheme, tags)
        width = len(table.scopes)
        keys = table.answers.source * width + table.answers.scope
        if voters is None:
            is_used = np.bincount(keys, minlength=len(table.sources) * width).reshape(-1, width) > 0
            is_used[:, 0] |= ~is_used.any(axis=1)
            voters = np.flatnonzero(is_used)
        self._voters = voters
        self.table_source, scope = np.divmod(voters, width)
        """For each of `sources`, its index in the table's."""
        self.sources = [table.sources[each] for each in self.table_source.tolist()]
        self.scopes = [table.scopes[each] for each in scope.tolist()]
        self.abstains = np.array([each.abstains for each in self.scopes], bool)
        self.pair_sentence, self.pair_source = table.answers.record, np.searchsorted(voters, keys)

    @classmethod
    def from_records(cls, records: Sequence[Record], scheme: Scheme) -> "Votes":
        """Return the votes of the records' sources on the outer spans."""
        table = Labels.of(records, scheme)
        return cls(table.only(table.answers.source != OWN).outer())

    def on(self, table: Labels) -> "Votes":
        """Return the votes of a part of this table, with the same tags and sources."""
        return self if table is self.table else Votes(table, self.tags, self._voters)

    def labelled(self) -> "Votes":
        """Return these votes without the pairs and the sentences that have no known label."""
        table = self.table.of_sources()
        return self.on(table.take(table.answer_counts > 0))

    def select(self, names: Iterable[str]) -> ndarray:
        """Return a mask over the sources from their names or globs."""
        wanted = set(named(names, self.table.sources, "--trusted"))
        return np.array([source in wanted for source in self.sources], bool)

    @cached_property
    def tokens(self) -> Optional[list[list[str]]]:
        """Each sentence's words, or `None` for documents to classify and for tags without a text."""
        if self.table.task.classifies:
            return None
        words = [document.tokens for document in self.table.documents if document.tokens is not None]
        return words if len(words) == len(self.lengths) else None

    @cached_property
    def pair_lengths(self) -> ndarray:  # (pairs,)
        """The number of tokens of each pair."""
        return self.lengths[self.pair_sentence]

    @cached_property
    def label_position(self) -> ndarray:  # (labels,)
        """The position in the corpus of each label."""
        return ranges(self.starts[self.pair_sentence], self.pair_lengths)

    @property
    def label_pair(self) -> ndarray:  # (labels,)
        """The pair that each label belongs to."""
        return np.repeat(np.arange(len(self.pair_lengths)), self.pair_lengths)

    @cached_property
    def label_source(self) -> ndarray:  # (labels,)
        """The source of each label, as an index into `sources`."""
        return np.repeat(self.pair_source, self.pair_lengths)

    @cached_property
    def _coarse(self) -> list[tuple[str, ...]]:
        """The sets of types that some source's label stands for."""
        meant = {tuple(sorted(fine)) for scope in self.table.scopes for _, fine in scope.coarse}
        return sorted(
            fine for fine in meant if len(fine) > 1 and set(self.span_reader.kinds).issuperset(fine)
        )

    @cached_property
    def meaning(self) -> ndarray:
        """(meanings, kinds): 1 at the types that a span permits. The single types come first."""
        kinds = self.span_reader.kinds
        return np.vstack([np.eye(len(kinds)), *(np.isin(kinds, fine) for fine in self._coarse)])

    @cached_property
    def span_meaning(self) -> ndarray:
        """For each of the table's spans, its row of `meaning`."""
        table, singles = self.table, ((kind,) for kind in self.span_reader.kinds)
        index = {fine: number for number, fine in enumerate([*singles, *self._coarse])}
        by_scope = [
            [index.get(tuple(sorted(scope.fine(name))), -1) for name in table.types] for scope in table.scopes
        ]
        return np.array(by_scope, int)[table.answers.scope[table.spans.answer], table.spans.label]

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        return ("B-", "I-") if self.scheme is Scheme.BIO else ("",)

    @cached_property
    def permits(self) -> ndarray:
        """(answers, tags): 1 at the tags that an answer permits. The tags themselves come first."""
        coarse = ([prefix + name for name in fine] for fine in self._coarse for prefix in self._prefixes)
        return np.vstack([np.eye(len(self.tags)), *(np.isin(self.tags, fine) for fine in coarse)])

    @cached_property
    def answers(self) -> ndarray:
        """Each label's row of `permits`, or -1 where it is unknown.

        The first rows are the `tags`, and the tags of coarse types come after them. A token in no span is
        `O`, unless its source did not see it.
        """
        table, (first, after) = self.table, self.table.span_cells
        names = [*self.tags, *(prefix + repr(fine) for fine in self._coarse for prefix in self._prefixes)]
        ids = SpanReader(self.scheme, names).write(
            first, after - first, self.span_meaning, self.pair_lengths.sum()
        )
        if self.scheme is Scheme.BIO:
            is_outside = ids < 0
            is_outside[table.first_cell[table.unseen.answer] + table.unseen.token] = False
            ids[is_outside] = self.outside
        for span in np.flatnonzero(table.spans.edges).tolist():
            own = ids[first[span] : after[span]]
            own[:] = list(map(names.index, reopen([names[tag] for tag in own], table.spans.edges[span])))
        return ids

    @cached_property
    def labels(self) -> ndarray:
        """Each label's tag id, or -1 where it is unknown or stands for several tags."""
        return np.where(self.answers < len(self.tags), self.answers, -1) if self._coarse else self.answers

    @cached_property
    def knows(self) -> ndarray:
        """(sources, kinds): whether a source's `O` speaks against a type."""
        kinds = self.span_reader.kinds
        rows = {scope: list(map(scope.denies, kinds)) for scope in set(self.scopes)}
        return np.array([rows[scope] for scope in self.scopes], bool).reshape(len(self.scopes), len(kinds))

    @cached_property
    def overlap(self) -> float:
        """The share of the labelled sentences that several sources labelled."""
        depth = self.table.per_record(self.table.tokens_seen > 0)
        return float((depth > 1).sum() / max((depth > 0).sum(), 1))

    def tally(self, weights: Optional[ndarray] = None) -> ndarray:
        """Return how many sources give each tag at each position, or their summed `weights`.

        The shape is (positions, tags). A coarse label gives every tag that it stands for.
        """
        width = len(self.permits) + 1  # the first column collects the unknown labels
        each = None if weights is None else weights[self.label_source]
        counts = np.bincount(self.label_position * width + self.answers + 1, each, self.size * width)
        counts = counts.reshape(-1, width)[:, 1:].astype(np.float64)
        return counts @ self.permits if self._coarse else counts

    def approvals(self, weights: ndarray) -> tuple[ndarray, ndarray]:
        """Return the summed weights of the sources that give each tag, and of those that only permit it.

        The `O` of a source that does not know some types gives nothing, and permits `O` and those types.
        Each result is (positions, tags).
        """
        given = self.tally(weights)
        permitted = np.zeros(given.shape)
        is_partial = ~self.knows.all(axis=1) & (weights > 0) & (self.scheme is Scheme.BIO)
        for known in np.unique(self.knows[is_partial], axis=0):
            at = (self.knows == known).all(axis=1)[self.label_source] & (self.answers == self.outside)
            silent = np.bincount(self.label_position[at], weights[self.label_source[at]], self.size)
            given[:, self.outside] -= silent
            permitted[:, np.append(~known, True)[self.span_reader.kind_of[:-1]]] += silent[:, None]
        return given.round(9, out=given), permitted

    @cached_property
    def outside(self) -> int:
        """The id of `O`, or -1 in a scheme that has none."""
        return self.tags.index(OUTSIDE) if self.scheme is Scheme.BIO else -1

    def tags_with(self, prefix: str) -> list[int]:
        """Return the id of each kind's tag with the prefix `B` or `I`."""
        return [self.tags.index(f"{prefix}-{kind}" if kind else prefix) for kind in self.span_reader.kinds]

    def tag_ids(self, start: ndarray, length: ndarray, kind: ndarray) -> ndarray:
        """Return a tag for each position from spans that do not overlap, with `outside` between them."""
        ids = self.span_reader.write(start, length, kind, self.size)
        return np.where(ids < 0, self.outside, ids)

    def count_moves(self, posteriors: ndarray) -> ndarray:
        """Return how often each tag follows each, if positions are independent: (tags, tags)."""
        inner = np.setdiff1d(np.arange(self.size), self.starts)  # positions that have a predecessor
        return posteriors[inner - 1].T @ posteriors[inner]

    def claims(self, spans: Spans) -> Claims:
        """Return spans that `span_reader` read from a tag for each position, as claims on the table."""
        start = spans.start - self.starts[spans.sequence]
        return Claims(spans.sequence, start, start + spans.length, self._label_of_kind[spans.kind])

    @cached_property
    def _label_of_kind(self) -> ndarray:
        return np.array(list(map(self.table.types.index, self.span_reader.kinds)), int)

    def spans_of(self, claims: Claims) -> tuple[ndarray, ndarray, ndarray]:
        """Return the first position, the length and the kind of each claim. This undoes `claims`."""
        kind = look_up(self._label_of_kind, claims.label)
        return self.starts[claims.record] + claims.start, claims.end - claims.start, kind

    @cached_property
    def marks(self) -> tuple[ndarray, ndarray]:
        """The first position and the length of each of the table's spans."""
        return self.spans_of(self.table.as_claims())[:2]

    def tag_posteriors(self, start: ndarray, length: ndarray, chances: ndarray) -> ndarray:
        """Return the chance of each tag at each position, (positions, tags), from the chances of spans.

        `chances` has a row for each stretch, with its chance of being a span of each kind. What is left of 1
        at a position goes to `O`.
        """
        posteriors, inside = np.zeros((self.size, len(self.tags))), ranges(start, length)
        for kind in range(len(self.span_reader.kinds)):
            tags = self.span_reader.write(starts_of(length), length, np.full(len(start), kind), len(inside))
            np.add.at(posteriors, (inside, tags), np.repeat(chances[:, kind], length))
        if self.scheme is Scheme.BIO:
            posteriors[:, self.outside] = np.maximum(1.0 - posteriors @ np.ones(len(self.tags)), 0.0)
        return posteriors

    def by_sentence(self, values: ndarray) -> list[ndarray]:
        """Cut an array with a row for each position into a view for each sentence."""
        return [values[start:end] for start, end in zip(self.starts, self.starts + self.lengths, strict=True)]
