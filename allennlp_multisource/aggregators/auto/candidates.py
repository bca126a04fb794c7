"""The stretches of text that may be entities, and what each source did at each of them.

A *mark* is a span that a source gave. Its *answer* is its row of `votes.meaning`: an entity type or, after
those, a coarse type. Its *cell* is its source and answer together.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy import sparse

from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.poll import Claims
from allennlp_multisource.kernels.segments import Segments
from allennlp_multisource.runtime.spans import ranges


class Touches(NamedTuple):
    """Each candidate with each mark that shares a token with it."""

    candidate: ndarray
    mark: ndarray
    source: ndarray
    of_mark: ndarray  # the shared tokens, as a share of the mark's
    of_candidate: ndarray  # and of the candidate's
    part: ndarray  # and of all that this source marked in the candidate
    exact: ndarray


_NOTHING = np.zeros(0, np.int64)


class Candidates:
    """Every stretch that a source marked, and the further ones given by `start` and `length`."""

    def __init__(self, votes: Votes, start: ndarray = _NOTHING, length: ndarray = _NOTHING) -> None:
        self.votes, table = votes, votes.table
        mark_start, mark_length = votes.marks
        self._width = votes.lengths.max(initial=0) + 1
        self._keys = np.union1d(mark_start * self._width + mark_length, start * self._width + length)
        self.start, self.length = np.divmod(self._keys, self._width)
        self.segments, self.size = Segments(self.start, self.length), len(self.start)
        cell_of_mark = votes.pair_source[table.spans.answer] * len(votes.meaning) + votes.span_meaning
        self.cells, self.cell = np.unique(cell_of_mark, return_inverse=True)
        """Each `source * answers + answer` that occurs, and each mark's index among them."""

        self.sentence = table.record_at(self.start)
        token = self.start - votes.starts[self.sentence]
        poll = table.permits(Claims(self.sentence, token, token + self.length, 0 * token))
        source, end = votes.pair_source[poll.answer], poll.cell + poll.length
        first_mark = table.span_cells[1].searchsorted(poll.cell, "right")
        touching = table.span_cells[0].searchsorted(end) - first_mark
        # A rule has read all of its sentences, even if it writes "unknown" where it did not fire.
        passed = (touching == 0) & (poll.saw | votes.abstains[source])
        self.passed = self._matrix(np.ones(passed.sum()), poll.claim[passed], source[passed])
        """(candidates, sources): 1 where the source read the candidate, and marked none of it."""
        read = np.where(table.by_rule, 1.0, table.tokens_seen / votes.pair_lengths.clip(1))
        shape = len(table), len(votes.sources)
        self.sentences_read = sparse.csr_matrix((read, (votes.pair_sentence, votes.pair_source)), shape)
        """(sentences, sources): the share of the sentence that the source labelled."""
        self.readers = table.per_record(read)
        """Its sum for each sentence."""

        vote, mark = np.repeat(np.arange(len(end)), touching), ranges(first_mark, touching)
        shared = np.minimum(end[vote], table.span_cells[1][mark])
        shared -= np.maximum(poll.cell[vote], table.span_cells[0][mark])
        of_mark, of_candidate = shared / mark_length[mark], shared / poll.length[vote]
        part = shared / np.bincount(vote, shared)[vote]
        exact = (of_mark == 1) & (of_candidate == 1)
        self.touches = Touches(poll.claim[vote], mark, source[vote], of_mark, of_candidate, part, exact)
        self.marked = self.by_source(exact * 1.0)
        """(candidates, sources): 1 where the source marked exactly the candidate."""
        self.touched = self.by_source(part)
        """(candidates, sources): 1 where the source marked any of it."""
        self.read = self.touched + self.passed
        """(candidates, sources): 1 where the source did either."""
        self.markers, self.made = self.marked.sum(axis=1).A1, self.marked.sum(axis=0).A1
        """How many sources marked each candidate, and how many marks each source made."""
        where = self.touches.candidate, self.cell[mark]
        self.answered = sparse.csr_matrix((part, where), (self.size, len(self.cells)))
        """(candidates, cells): `touched`, divided among the answers."""

    def _matrix(self, values: ndarray, candidate: ndarray, source: ndarray) -> sparse.csr_matrix:
        return sparse.csr_matrix((values, (candidate, source)), (self.size, len(self.votes.sources)))

    def index(self, start: ndarray, length: ndarray) -> ndarray:
        """Return the index of each of these stretches, which must all be candidates."""
        return np.searchsorted(self._keys, start * self._width + length)

    def by_source(self, values: ndarray) -> sparse.csr_matrix:
        """Sum a value for each of `touches` by candidate and source."""
        return self._matrix(values, self.touches.candidate, self.touches.source)

    @cached_property
    def _given(self) -> sparse.csr_matrix:
        """(candidates, cells): 1 where a source marked exactly the candidate, with that answer."""
        where = self.index(*self.votes.marks), self.cell
        return sparse.csr_matrix((np.ones(len(self.cell)), where), self.answered.shape)

    def support(self, weights: ndarray) -> ndarray:
        """Sum the `weights` of the sources that marked exactly each candidate: (candidates, kinds).

        A coarse mark counts for all of its types.
        """
        source, answer = np.divmod(self.cells, len(self.votes.meaning))
        return self._given @ (weights[source, None] * self.votes.meaning[answer])

    def shared_marks(self, sources: ndarray) -> tuple[ndarray, ndarray]:
        """Compare each two of some sources. Both results are (sources, sources).

        The first counts the spans that both gave, with the same edges and label. The second counts the first
        source's spans that the second source read.
        """
        votes = self.votes
        keys = self.index(*votes.marks) * len(votes.meaning) + votes.span_meaning
        _, span = np.unique(keys, return_inverse=True)
        where, shape = (span, votes.pair_source[votes.table.spans.answer]), (len(span), len(votes.sources))
        given = sparse.csc_matrix((np.ones(len(span)), where), shape)[:, sources]
        return (given.T @ given).toarray(), (self.marked[:, sources].T @ self.read[:, sources]).toarray()

    def fragments(self, voting: ndarray) -> ndarray:
        """Return a mask of the candidates that lie inside a longer mark, and that no source but a rule gave.

        Only the sources in the mask `voting` count.
        """
        touches = self.touches
        inside = self.by_source(1.0 * ((touches.of_candidate == 1) & ~touches.exact)) @ voting
        return (inside > 0) & (self.marked @ (voting & ~self.votes.abstains) == 0)

    @cached_property
    def tokens(self) -> sparse.csr_matrix:
        """(candidates, positions): 1 at each candidate's tokens."""
        inside, ends = ranges(self.start, self.length), np.append(0, self.length.cumsum())
        return sparse.csr_matrix((np.ones(len(inside)), inside, ends), (self.size, self.votes.size))
