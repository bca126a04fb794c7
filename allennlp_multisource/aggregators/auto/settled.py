"""The entities that no model may overrule.

1. A span that all of a record's annotators gave, if there are several, is kept.
2. Where most of a record's annotators are careful, their majority decides. Annotators count as careful if they
   nearly always agree with each other, which people who err independently can do only by being right.

Rules are no annotators, and a source that marks little does not count towards the number that makes a majority.
"""

from dataclasses import replace

import numpy as np
from numpy import ndarray
from scipy import sparse

from allennlp_multisource.aggregators.auto.candidates import Candidates
from allennlp_multisource.aggregators.auto.marks import Marks
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.runtime.schemes import OUTSIDE

_CLOSE = 0.88
"""The pairwise F1 from which two annotators are partners."""
_FEWEST_SPANS = 20
_MARKS_LITTLE = 0.4
"""As a share of what the other source marks."""
_SURE = 0.97


def compare_sources(votes: Votes, trusted: ndarray) -> tuple[ndarray, ndarray]:
    """Return the pairs of partners, and the pairs in which the first marks far less. Each is (2, pairs)."""
    marks, nothing = Marks(votes), np.zeros(0, np.int64)
    candidates = Candidates(marks, nothing, nothing)
    busy = np.flatnonzero(
        ~trusted & ~marks.abstains & (np.bincount(marks.source, minlength=len(trusted)) >= _FEWEST_SPANS)
    )
    both, seen = candidates.shared_marks(busy)
    is_enough = seen + seen.T >= 2 * _FEWEST_SPANS
    partners = is_enough & (2 * both >= _CLOSE * (seen + seen.T))
    return busy[np.stack(np.nonzero(partners))], busy[
        np.stack(np.nonzero(is_enough & (seen < _MARKS_LITTLE * seen.T)))
    ]


def with_settled_spans(
    consensus: Consensus, trusted: ndarray, partners: ndarray, lesser: ndarray
) -> Consensus:
    """Return the consensus with the settled spans put in, and those that careful annotators deny taken out."""
    votes, reader = consensus.votes, consensus.votes.span_reader
    old = reader.read(consensus.ids, votes.lengths)
    candidates = Candidates(Marks(votes), old.start, old.length)
    marks = candidates.marks
    sentence = np.searchsorted(votes.starts, candidates.start, "right") - 1
    readers = candidates.touched + candidates.passed  # (candidates, sources)
    is_open = (readers @ trusted == 0)[:, None]

    annotators = 1.0 * (~trusted & ~marks.abstains)
    given = candidates.support(annotators, exactly=True)  # (candidates, kinds), as are the next three
    demanded = (given > 1) & (given > (readers @ annotators)[:, None] - 0.5)
    denied = np.zeros(demanded.shape, bool)
    panel = _panels(marks, annotators, partners, lesser)[sentence]  # (candidates, sources)
    if panel.nnz:
        touches = candidates.touches
        in_panel = np.asarray(panel[touches.candidate, touches.source]).ravel()
        given = candidates.sum_by_kind(in_panel, exactly=True)
        voters = readers.multiply(panel) @ marks.knows
        demanded |= (given > 1) & (2 * given > voters)
        denied = 2 * (candidates.passed.multiply(panel) @ marks.knows) > np.maximum(voters, 2)
    demanded, denied = demanded & is_open, denied & is_open

    at = candidates.index(old.start, old.length)
    new, kind = np.nonzero(demanded)
    taken = candidates.tokens.T @ demanded.any(axis=1) > 0  # (positions,)
    stays = ~denied[at, old.kind] & ~(candidates.tokens[at] @ taken > 0)
    chances = np.zeros(demanded.shape)
    chances[at, old.kind] = _SURE if consensus.confidences is None else consensus.confidences
    order = np.argsort(np.concatenate([at[stays], new]))
    kept, kind = np.concatenate([at[stays], new])[order], np.concatenate([old.kind[stays], kind])[order]
    ids = reader.write(candidates.start[kept], candidates.length[kept], kind, votes.size)
    ids[ids < 0] = votes.tags.index(OUTSIDE)

    # A span that the model would have dropped is as likely as not, unless careful annotators gave it.
    is_careful = panel.getnnz(axis=1)[kept] > 0
    confidences = np.maximum(
        chances[kept, kind], np.where(demanded[kept, kind], np.where(is_careful, _SURE, 0.5), 0)
    )
    changed = np.flatnonzero(ids != consensus.ids)
    posteriors = consensus.posteriors
    posteriors[changed] *= 1 - _SURE
    posteriors[changed, ids[changed]] += _SURE
    return replace(consensus, ids=ids, posteriors=posteriors, confidences=confidences)


def _panels(marks: Marks, annotators: ndarray, partners: ndarray, lesser: ndarray) -> sparse.csr_matrix:
    """Return 1 for each annotator who, with its partners, is a majority of a record's: (sentences, sources)."""

    def matrix(pairs: ndarray) -> sparse.csr_matrix:
        rows, columns = pairs.reshape(2, -1)
        return sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), (len(annotators), len(annotators)))

    present = sparse.csr_matrix((marks.read > 0).multiply(annotators))
    present.eliminate_zeros()
    sentence, source = present.nonzero()
    if not len(source):
        return present
    allies, ignored = (
        np.asarray((present @ matrix(each))[sentence, source]).ravel() for each in (partners, lesser)
    )
    is_member = (allies > 1) & (2 * allies > present.getnnz(axis=1)[sentence] - ignored)
    return sparse.csr_matrix(
        (np.ones(is_member.sum()), (sentence[is_member], source[is_member])), present.shape
    )
