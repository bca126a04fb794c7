"""Every label of a corpus, as integer columns. Aggregators, reports and training all start from this table.

    answers    (record, source, scope)              a source's work on a record
    spans      (answer, start, end, label, edges)   what it marked there, in tokens
    unseen     (answer, token)                      where it did not look
    relations  (answer, head, tail, label)          its arrows from one span to another

An entity, a segmented word, a plain tag and a class are all spans. A document to classify has one token,
and each of its classes is a span over that. So code that counts or compares spans serves every task.

Two ways to number tokens recur. A *position* counts them through the corpus. A *cell* counts them through
the answers, so a record with three answers has three cells for each of its positions.
"""

import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Optional, Union

import numpy as np
from numpy import ndarray

from allennlp_multisource.documents.columns import Lazy, overlapping, rows, scrambled, stacked
from allennlp_multisource.documents.model import Details, Document
from allennlp_multisource.documents.poll import Claims, Poll
from allennlp_multisource.documents.record import Record, Row
from allennlp_multisource.documents.scopes import FACE_VALUE, Scope
from allennlp_multisource.documents.span_sets import SpanSet, without_overlaps
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import text_of
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan
from allennlp_multisource.runtime.spans import ranges, starts_of

OWN = -1
"""The source of labels that name none: a corpus's only labelling, gold labels, or a consensus."""
OPEN_START, OPEN_END = 1, 2
"""Bits of `Spans.edges`. A row of tags such as `? I-PER` does not say where the span begins."""
_FEW_ODD_ANSWERS = 0.02
"""Up to this share of answers may have no class or several, in a corpus that has one class a document."""
_RECORDS_AT_ONCE = 256
_MOST_PARTS = 16
"""Taking a part goes through the whole table, so a large one is cut into so many, and those again."""


class Answers(NamedTuple):
    """In the order of the records."""

    record: ndarray
    source: ndarray  # an index into `Labels.sources`, or OWN
    scope: ndarray  # an index into `Labels.scopes`


class Spans(NamedTuple):
    """Sorted by all columns, and none twice."""

    answer: ndarray
    start: ndarray
    end: ndarray
    label: ndarray  # an index into `Labels.types`
    edges: ndarray  # 0, or the bits of the edges that are open


class Unseen(NamedTuple):
    """Sorted, and none twice."""

    answer: ndarray
    token: ndarray


class Relations(NamedTuple):
    """Both ends are spans of one source. The tail may lie in another sentence, and so in another answer."""

    answer: ndarray  # the head's
    head: ndarray  # a row of `Labels.spans`
    tail: ndarray
    label: ndarray  # the name itself


@dataclass(frozen=True, eq=False, repr=False)
class Labels(Sequence[Record]):
    """The labels of a corpus. It never changes: methods return new tables, which share its columns.

    As a sequence it gives each row as a `Record`, which is made when it is asked for.

    >>> rows = {"kim": ["B-PER", "O"], "lee": ["O", None]}
    >>> labels = Labels.of([Record(["Ada", "left"], annotations=rows)], Scheme.BIO)
    >>> labels.sources, labels.types, labels.spans.end.tolist(), labels.unseen.token.tolist()
    (['kim', 'lee'], ['PER'], [1], [1])
    >>> labels[0].annotations == rows
    True
    """

    documents: Lazy[Document]
    """Each record's text, id and place, without its labels."""
    lengths: ndarray
    """Each record's number of tokens."""
    scheme: Scheme
    task: Task
    """The form in which a `Record` shows the labels, and a file holds them. It chooses no method."""
    sources: list[str]
    types: list[str]
    """The names of entity types, plain tags or classes, sorted."""
    scopes: list[Scope]
    answers: Answers
    spans: Spans
    unseen: Unseen
    exclusive: bool = True
    """Whether one label rules out the others in its place. False if documents usually have several."""
    trusted: frozenset[str] = frozenset()
    """The sources whose labels are the truth."""

    @classmethod
    def of(cls, records: Iterable[Record], scheme: Scheme) -> "Labels":
        """Return the table of some records, which may hold rows of tags or sets of spans."""
        if isinstance(records, Labels):
            return records
        return cls.of_rows(map(Record.as_row, records), scheme)

    @classmethod
    def of_rows(cls, given: Iterable[Row], scheme: Scheme) -> "Labels":
        """Return the table of some rows, which are gone through once and not kept.

        Its records show sets of spans if any answer's spans overlap, or if a document's `task` asks for that.
        Otherwise they show rows of tags.
        """
        documents: list[Document] = []
        sources: dict[Optional[str], int] = {None: OWN}
        types: dict[str, int] = {}
        scopes = {FACE_VALUE: 0}
        answers, spans, unseen = (array("q") for _ in range(3))  # each table's rows, end to end
        for document, own in given:
            for source, scope, marked in own:
                answer = len(answers) // 3
                meaning = 0 if scope is FACE_VALUE else scopes.setdefault(scope, len(scopes))
                answers.extend((len(documents), sources.setdefault(source, len(sources) - 1), meaning))
                span_set = marked if isinstance(marked, SpanSet) else SpanSet.of_tags(marked, scheme)
                for start, end, label in span_set.spans:
                    edges = 0 if marked is span_set else _open_edges(marked, start, end, scheme)
                    spans.extend((answer, start, end, types.setdefault(label, len(types)), edges))
                for token in sorted(span_set.unknown):
                    unseen.extend((answer, token))
            documents.append(document)
        labels = cls(
            Lazy(documents.__getitem__, np.arange(len(documents))),
            np.array([1 if each.tokens is None else len(each.tokens) for each in documents], int),
            scheme,
            Task.TAGS,
            [name for name in sources if name is not None],
            list(types),
            list(scopes),
            _table(Answers, answers),
            _table(Spans, spans),
            _table(Unseen, unseen),
        ).renamed({})
        has_sets = any(each.task in (Task.SPANS, Task.CLASSES) for each in documents)
        classifies = any(each.tokens is None for each in documents[:1])
        labels = replace(labels, task=Task.of(classifies, has_sets or bool(labels.is_nested.any())))
        if labels.task is not Task.CLASSES:
            return labels
        is_odd = (labels.per_answer() != 1) | labels.of_scopes(lambda scope: scope.declared.knows is not None)
        return replace(labels, exclusive=bool(is_odd.mean() <= _FEW_ODD_ANSWERS))

    @classmethod
    def of_classes(
        cls, documents: Lazy[Document], sources: list[str], classes: list[str], answers: Sequence[ndarray]
    ) -> "Labels":
        """Return the table of documents with one class an answer, straight from the codes of its columns.

        `answers` has three columns, in the order of the records: the record, the source and the class.
        No Python object is made for a row, so this is the way in for a large table.
        """
        record, source, label = answers
        zeros = np.zeros(len(record), int)
        spans = Spans(np.arange(len(record)), zeros, zeros + 1, label, zeros)
        unseen = Unseen(zeros[:0], zeros[:0])
        known = Scheme.PLAIN, Task.CLASS, sources, classes, [FACE_VALUE]
        lengths = np.ones(len(documents), int)
        return cls(documents, lengths, *known, Answers(record, source, zeros), spans, unseen).renamed({})

    # Records

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: Any) -> Any:
        number = range(len(self))[index]
        return self._records(number, number + 1)[0]

    def __iter__(self) -> Iterator[Record]:
        for first in range(0, len(self), _RECORDS_AT_ONCE):
            yield from self._records(first, min(first + _RECORDS_AT_ONCE, len(self)))

    def _records(self, first: int, last: int) -> list[Record]:
        """Make the records from number `first` up to `last`, with each answer in the form of the `task`.

        That form is a tag for each token where the task is flat, and else a `SpanSet`. Many records are made
        in one call, so that the columns are cut once for all of them.
        """
        records = [Record.of(self.documents[number]) for number in range(first, last)]
        answers = range(*self.first_answer[[first, last]])
        spans, unknown, open_spans = defaultdict(list), defaultdict(list), defaultdict(list)
        for answer, start, end, label, edges in _between(self.spans, answers):
            spans[answer].append(TokenSpan(start, end, self.types[label]))
            if edges:
                open_spans[answer].append((slice(start, end), edges))
        for answer, token in _between(self.unseen, answers):
            unknown[answer].append(token)
        names, is_flat = [*self.sources, None], self.task.is_flat  # so that OWN is the last
        for answer, (number, source, scope) in enumerate(
            _between(self.answers, range(first, last)), answers.start
        ):
            record = records[number - first]
            given: Any = SpanSet(tuple(spans[answer]), frozenset(unknown[answer]))
            if is_flat:
                given = given.tags(self.scheme, record.length)
                for tokens, edges in open_spans[answer]:
                    given[tokens] = reopen(given[tokens], edges)
            record.set_labels(names[source], given)
            if self.scopes[scope] is not FACE_VALUE:
                record.scopes[names[source]] = self.scopes[scope]
        return records

    # Columns that follow from the others

    @cached_property
    def starts(self) -> ndarray:
        """The position of each record's first token."""
        return starts_of(self.lengths)

    @cached_property
    def first_answer(self) -> ndarray:
        """The index of each record's first answer, and then the number of answers."""
        return np.searchsorted(self.answers.record, np.arange(len(self) + 1))

    @cached_property
    def answer_counts(self) -> ndarray:
        """How many answers each record has."""
        return np.diff(self.first_answer)

    @cached_property
    def company(self) -> ndarray:
        """For each answer, how many answers its record has, with itself. At 1 it stands alone."""
        return self.answer_counts[self.answers.record]

    @cached_property
    def first_cell(self) -> ndarray:
        """The cell of each answer's first token."""
        return starts_of(self.lengths[self.answers.record])

    @cached_property
    def span_cells(self) -> tuple[ndarray, ndarray]:
        """Each span's first cell, and the cell after its last."""
        first = self.first_cell[self.spans.answer]
        return first + self.spans.start, first + self.spans.end

    @cached_property
    def span_source(self) -> ndarray:
        """The source of each span."""
        return self.answers.source[self.spans.answer]

    @cached_property
    def is_nested(self) -> ndarray:
        """Whether each span overlaps another of the same answer."""
        return overlapping(*self.span_cells)

    @cached_property
    def is_inner(self) -> ndarray:
        """Whether each span is an inner one.

        Of the spans of one answer that overlap, the longest are taken first. Those that are left over, since
        they overlap one already taken, are the inner ones.
        """
        nested = np.flatnonzero(self.is_nested)
        start, end = (column[nested] for column in self.span_cells)
        ranked = np.argsort(start - end, kind="stable")
        outer = without_overlaps(map(TokenSpan, start[ranked], end[ranked], nested[ranked]))
        is_inner = self.is_nested.copy()
        is_inner[[span.label for span in outer]] = False
        return is_inner

    @cached_property
    def tokens_seen(self) -> ndarray:
        """How many tokens each answer covers."""
        lengths = self.lengths[self.answers.record]
        return lengths - np.bincount(self.unseen.answer, minlength=len(lengths))

    @cached_property
    def depth(self) -> ndarray:
        """How many answers cover each position."""
        depth = np.repeat(self.answer_counts, self.lengths)
        unseen = self.starts[self.answers.record[self.unseen.answer]] + self.unseen.token
        return depth - np.bincount(unseen, minlength=len(depth))

    @cached_property
    def meanings(self) -> tuple[ndarray, ndarray]:
        """Two columns that say which types each span stands for: a span's index, and a type's.

        Most spans have one row, with their own label. One with a coarse label, such as `PER` for `poet` or
        `king`, has a row for each of the fine types instead.
        """
        span, label = np.arange(len(self.spans.label)), self.spans.label
        for number, scope in enumerate(self.scopes):
            for name, fine in scope.coarse:
                is_coarse = self.answers.scope[self.spans.answer[span]] == number
                is_coarse &= (label == self.types.index(name)) & (label == self.spans.label[span])
                meant = np.tile(list(map(self.types.index, fine)), is_coarse.sum())
                span = np.append(span[~is_coarse], np.repeat(span[is_coarse], len(fine)))
                label = np.append(label[~is_coarse], meant)
        return span, label

    @cached_property
    def denies(self) -> ndarray:
        """(scopes, types): whether silence under a scope says that a type is absent."""
        return np.array([list(map(scope.denies, self.types)) for scope in self.scopes], bool)

    @cached_property
    def by_rule(self) -> ndarray:
        """Whether each answer is a rule's, whose silence is no opinion."""
        return self.of_scopes(lambda scope: scope.abstains)

    @cached_property
    def is_trusted(self) -> ndarray:
        """Whether each answer is a trusted source's."""
        return self.by(self.trusted)

    @cached_property
    def fine_types(self) -> list[str]:
        """The types that some span has or stands for."""
        return [self.types[label] for label in np.flatnonzero(np.bincount(self.meanings[1]))]

    @cached_property
    def draws(self) -> ndarray:
        """A random number for each record, which depends on its text and labels alone.

        Samples and folds are drawn with these. So they change neither with the order of the records, nor
        with the names of the sources, nor with what the other records hold.
        """
        texts = np.fromiter(map(_checksum, map(text_of, self.documents)), int, len(self))
        np.add.at(texts, self.answers.record, self.answer_hashes >> 20)
        return scrambled(texts)

    @cached_property
    def answer_hashes(self) -> ndarray:
        """A hash of each answer's spans."""
        answer, start, end, label, _ = self.spans
        hashes = np.zeros(len(self.answers.record), int)
        names = np.array(list(map(_checksum, self.types)))
        np.add.at(hashes, answer, scrambled(start, end, names[label]) >> 16)
        return scrambled(hashes)

    @cached_property
    def details(self) -> dict[int, Details]:
        """The attributes and the relations of those spans that have any, by the span's row.

        They are stored with the documents, so they follow their spans into every table made from this one.
        """
        stored = [] if self.task.classifies else [each.evidence.details for each in self.documents]
        if not any(stored):
            return {}
        names = [*self.sources, None]
        spans = enumerate(zip(self.span_source, *self.as_claims(), strict=True))
        return {
            row: found
            for row, (source, record, start, end, label) in spans
            if (found := stored[record].get((names[source], start, end, self.types[label])))
        }

    @cached_property
    def relations(self) -> Relations:
        """The relations of which this table has both ends."""
        rows_of = {(details, self.span_source[row]): row for row, details in self.details.items()}
        found = [
            (head, rows_of[tail, source], label)
            for (details, source), head in rows_of.items()
            for label, tail, *_ in details.relations
            if (tail, source) in rows_of
        ]
        head, tail, label = np.array(found, object).reshape(-1, 3).T
        return Relations(self.spans.answer[head.astype(int)], head.astype(int), tail.astype(int), label)

    def record_at(self, positions: ndarray) -> ndarray:
        """Return the index of the record that has each position."""
        return self.starts.searchsorted(positions, "right") - 1

    def of_scopes(self, test: Callable[[Scope], bool]) -> ndarray:
        """Return a mask of the answers whose scope passes a test."""
        return np.array(list(map(test, self.scopes)))[self.answers.scope]

    def by(self, names: Iterable[str]) -> ndarray:
        """Return a mask of the answers of some sources."""
        wanted = set(names)
        return np.array([*(name in wanted for name in self.sources), False])[self.answers.source]

    def per_record(self, values: ndarray) -> ndarray:
        """Sum a value for each answer by record."""
        return np.bincount(self.answers.record, values, len(self))

    def per_source(self, values: Optional[ndarray]) -> ndarray:
        """Sum a value for each answer by source. No answer may be `OWN`."""
        return np.bincount(self.answers.source, values, len(self.sources))

    def per_answer(self, values: Optional[ndarray] = None) -> ndarray:
        """Sum a value for each span by answer, or count the spans."""
        return np.bincount(self.spans.answer, values, len(self.answers.record))

    def count_types(self) -> Counter[str]:
        """Count the spans of each type, or the uses of each plain tag or class."""
        counts = np.bincount(self.spans.label, minlength=len(self.types)).tolist()
        return +Counter(dict(zip(self.types, counts, strict=True)))

    # Claims

    def key(self, start: ndarray, length: ndarray, label: Union[ndarray, int]) -> ndarray:
        """Return a number for each span, by which spans sort as they do by start, length and label.

        `start` is a position or a cell. The numbers let `look_up` and `np.unique` match spans in bulk.
        """
        return (start * (self.lengths.max(initial=0) + 1) + length) * len(self.types) + label

    def key_of(self, claims: Claims) -> ndarray:
        """Return a number for each claim, which is the same only for the same record, edges and label."""
        return self.key(self.starts[claims.record] + claims.start, claims.end - claims.start, claims.label)

    def positions(self, claims: Claims) -> tuple[ndarray, ndarray]:
        """Return the position of each claim's first token, and the one after its last."""
        first = self.starts[claims.record]
        return first + claims.start, first + claims.end

    def count_within(self, claims: Claims, mask: ndarray) -> ndarray:
        """Count the tokens of each claim that are in a mask of the positions."""
        start, end = self.positions(claims)
        before = np.append(0, np.cumsum(mask))
        return before[end] - before[start]

    def as_claims(self) -> Claims:
        """Return every span with its record, in the order of `spans`."""
        return Claims(self.answers.record[self.spans.answer], *self.spans[1:4])

    def claims(self) -> Claims:
        """Return each span that any source gave, once and in order.

        For a coarse label that is only one of the types that it stands for: the one that most sources permit.
        """
        span, label = self.meanings
        meant = rows(self.as_claims(), span)._replace(label=label)
        _, first, claim, support = np.unique(
            self.key_of(meant), return_index=True, return_inverse=True, return_counts=True
        )
        if len(span) > len(self.spans.label):
            ranked = np.lexsort((label, -support[claim], span))
            _, best_of_span = np.unique(span[ranked], return_index=True)
            first = first[np.unique(claim[ranked[best_of_span]])]
        return rows(meant, first)

    def distinct(self, claims: Claims) -> tuple[Claims, ndarray]:
        """Return some claims in order and each once, with the index at which each first came."""
        first = np.unique(self.key_of(claims), return_index=True)[1]
        return rows(claims, first), first

    def poll(self) -> Poll:
        """Return the poll on every span that any source gave."""
        return self.permits(self.claims())

    def poll_with(self, claims: Claims) -> tuple[Poll, ndarray]:
        """Return the poll on some claims, such as a consensus's, together with every span that was given.

        The second result has the index in `claims` of each claim of the poll, or -1 if it is not among them.
        """
        both, first = self.distinct(stacked([claims, self.claims()]))
        return self.permits(both), np.where(first < len(claims.record), first, -1)

    def permits(self, claims: Claims) -> Poll:
        """Ask each answer on a record about each claim on it. The answer is yes, no, or no opinion."""
        return Poll(self, claims)

    # Other tables

    def only(self, answers: ndarray) -> "Labels":
        """Return the table with only the answers in a mask. Every record, source and type stays."""
        if answers.all():
            return self
        numbers = np.cumsum(answers) - 1
        spans = rows(self.spans, answers[self.spans.answer])
        unseen = rows(self.unseen, answers[self.unseen.answer])
        return replace(
            self,
            answers=rows(self.answers, answers),
            spans=spans._replace(answer=numbers[spans.answer]),
            unseen=unseen._replace(answer=numbers[unseen.answer]),
        )

    def take(self, records: ndarray) -> "Labels":
        """Return the table of the records in a mask. Every source and type stays."""
        if records.all():
            return self
        kept = self.only(records[self.answers.record])
        answers = kept.answers._replace(record=(np.cumsum(records) - 1)[kept.answers.record])
        return replace(
            kept, documents=self.documents.take(records), lengths=self.lengths[records], answers=answers
        )

    def of_sources(self) -> "Labels":
        """Return the table without the records' own labels, and without answers that cover no token."""
        return self.only((self.answers.source != OWN) & (self.tokens_seen > 0))

    def set_aside(self, names: Iterable[str]) -> "Labels":
        """Return the table without some sources' answers, but for records that nobody else labelled."""
        is_aside = self.by(names)
        return self.only(~is_aside | (self.per_record(~is_aside) == 0)[self.answers.record])

    def outer(self) -> "Labels":
        """Return the table without the inner spans, so that each answer fits in a row of tags."""
        if self.task.is_flat:
            return self
        return replace(
            self, spans=rows(self.spans, ~self.is_inner), task=Task.of(self.task.classifies, False)
        )

    def sample(self, positions: float) -> "Labels":
        """Return a random sample of records with about so many positions, or all if there are no more.

        Records with trusted labels are taken first, and then those that several sources labelled.
        """
        if self.lengths.sum() <= positions:
            return self
        depth = self.answer_counts
        rank = np.select([self.per_record(self.is_trusted) > 0, depth > 1, depth > 0], [0, 1, 2], 3)
        turn = rank + self.draws / 2**62
        order = np.argsort(turn)
        return self.take(turn <= turn[order[np.searchsorted(np.cumsum(self.lengths[order]), positions)]])

    def parts(self, positions: float) -> Iterator[tuple[int, "Labels"]]:
        """Yield runs of records with about so many positions, each after the index of its first record."""
        size = max(positions, self.lengths.sum() // _MOST_PARTS)
        part = self.starts // size
        for number, first in zip(*np.unique(part, return_index=True), strict=True):
            run = self.take(part == number)
            is_cut_again = size > positions and len(run) < len(self)
            for start, piece in run.parts(positions) if is_cut_again else [(0, run)]:
                yield int(first) + start, piece

    def with_spans(self, spans: Spans) -> "Labels":
        """Return the table with other spans, which may come in any order and repeat each other."""
        keys = self.key(self.first_cell[spans.answer] + spans.start, spans.end - spans.start, spans.label)
        if (np.diff(keys) <= 0).any():
            spans = rows(spans, np.unique(keys, return_index=True)[1])
        return replace(self, spans=spans)

    def with_unseen(self, answer: ndarray, start: ndarray, end: ndarray) -> "Labels":
        """Return the table in which these answers also say nothing about the tokens from `start` to `end`.

        A token that lies in one of the answer's own spans stays known.
        """
        more = Unseen(np.repeat(answer, end - start), ranges(start, end - start))
        unseen = Unseen(*map(np.append, self.unseen, more))
        cells, first = np.unique(self.first_cell[unseen.answer] + unseen.token, return_index=True)
        is_marked = np.isin(cells, ranges(self.span_cells[0], self.spans.end - self.spans.start))
        return replace(self, unseen=rows(unseen, first[~is_marked]))

    def with_scopes(self, change: Callable[[Scope], Scope], answers: Any = True) -> "Labels":
        """Return the table with `change` applied to the scope of the answers in a mask, or of all.

        Scopes that no answer has any more are dropped. Coarse labels that the new ones name become types.
        """
        numbers = {FACE_VALUE: 0}
        # Number the scopes twice: as they are, and after those as they become.
        choices = np.where(answers, self.answers.scope + len(self.scopes), self.answers.scope)
        new = np.zeros(2 * len(self.scopes), int)
        for used in np.flatnonzero(np.bincount(choices)).tolist():
            scope = self.scopes[used % len(self.scopes)]
            new[used] = numbers.setdefault(change(scope) if used >= len(self.scopes) else scope, len(numbers))
        changed = replace(self, scopes=list(numbers), answers=self.answers._replace(scope=new[choices]))
        return changed.renamed({})

    def renamed(self, names: Mapping[str, str], also: Iterable[str] = ()) -> "Labels":
        """Return the table with new names for some types. `types` is sorted anew, with `also` added."""
        new = [names.get(name, name) for name in self.types]
        coarse = (name for scope in self.scopes for own, fine in scope.coarse for name in (own, *fine))
        types = sorted({*new, *also, *coarse})
        if types == new == self.types:
            return self
        label = np.searchsorted(np.array(types, object), np.array(new, object))[self.spans.label]
        return replace(self, types=types).with_spans(self.spans._replace(label=label))

    def declared(self) -> "Labels":
        """Return the table without the scopes that were only inferred from the labels."""
        return replace(self, scopes=[scope.declared for scope in self.scopes])

    def at_face_value(self) -> "Labels":
        """Return the table in which a source did not see the places where its silence is no opinion.

        Those are where another source marked a type that it does not know. It serves methods that take
        every `O` for a denial.
        """
        if all(scope.knows is None for scope in self.scopes):
            return self
        poll = self.poll()
        claims = rows(poll.claims, poll.claim[~poll.knows])
        return self.with_unseen(poll.answer[~poll.knows], claims.start, claims.end)


def _table(kind: Any, values: array) -> Any:
    """Return the columns of a table whose rows lie end to end."""
    return kind(*np.asarray(values).reshape(-1, len(kind._fields)).T.copy())


def _between(table: tuple[ndarray, ...], wanted: range) -> Iterator[tuple[int, ...]]:
    """Yield the rows of a sorted table whose first column lies in a range."""
    first, last = np.searchsorted(table[0], [wanted.start, wanted.stop])
    return zip(*(column[first:last].tolist() for column in table), strict=True)


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _open_edges(tags: Any, start: int, end: int, scheme: Scheme) -> int:
    """Return `Spans.edges` for a span in a row of tags."""
    if scheme is Scheme.PLAIN:
        return 0
    return OPEN_START * (tags[start][0] in "IE") + OPEN_END * (tags[end - 1] in ("B", "I"))


def reopen(tags: list[Any], edges: int) -> list[Any]:
    """Give the well-formed tags of one span their open edges again, in place, and return them."""
    if edges & OPEN_START:
        tags[0] = {"B": "I", "S": "E"}[tags[0][0]] + tags[0][1:]
    if edges & OPEN_END:
        tags[-1] = {"E": "I", "S": "B"}[tags[-1]]
    return tags
