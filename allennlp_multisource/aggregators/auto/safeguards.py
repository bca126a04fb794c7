"""The entities that no model may overrule.

1. A span that all of a record's annotators gave, if there are several, is kept. So is one that five or more
   gave, if they are half of all and most of those who marked anything there. Neither holds once gold has
   shown what errors the annotators share.
2. Where most of a record's annotators are careful, their majority decides. Annotators count as careful if
   they nearly always agree with each other, which people who err independently can do only by being right.

Rules are no annotators. Nor do other sources that mark little, or that look like taggers, count towards the
number that makes a majority.
"""

from dataclasses import replace

import numpy as np
from numpy import ndarray
from scipy import sparse

from allennlp_multisource.aggregators.auto.candidates import Candidates
from allennlp_multisource.aggregators.auto.constants import (
    CLOSE,
    EVEN,
    FAR,
    FEWEST_COMPARED,
    MANY_ANNOTATORS,
    MARKS_LITTLE,
    READS_ALL,
    SURE,
)
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.documents.columns import covered, take_or


def compare_sources(votes: Votes, trusted: ndarray) -> tuple[ndarray, ndarray]:
    """Find which annotators nearly always agree, and which should not count against which.

    Returns two arrays of pairs of sources, each (2, pairs). The first has the *partners*, whose pairwise F1
    is high. In the second, a pair's first source is *lesser* than its second: it marks far less, or it looks
    like a tagger beside a careful person. The mask `trusted` has the sources to leave out.
    """
    candidates = Candidates(votes)
    busy = np.flatnonzero(~trusted & ~votes.abstains & (candidates.read.getnnz(axis=0) >= FEWEST_COMPARED))
    both, seen = candidates.shared_marks(busy)
    is_enough = seen + seen.T >= 2 * FEWEST_COMPARED
    f1 = 2 * both / np.maximum(seen + seen.T, 1)
    partners = is_enough & (f1 >= CLOSE)
    lesser = is_enough & (seen < MARKS_LITTLE * seen.T)
    # Taggers and word lists read everything. They are many, but agree with each other even less than with a
    # group of three careful people.
    reads_all = np.bincount(votes.pair_source)[busy] >= READS_ALL * len(np.unique(votes.pair_sentence))
    for member in np.flatnonzero(partners.sum(axis=1) > 2):
        for other in np.flatnonzero(reads_all & is_enough[member] & (f1[member] < FAR)):
            with_strangers = f1[other, is_enough[other] & ~partners[other] & ~partners[member]]
            lesser[other, member] |= not len(with_strangers) or np.median(with_strangers) <= f1[other, member]
    return busy[np.argwhere(partners).T], busy[np.argwhere(lesser).T]


def with_agreed_spans(
    consensus: Consensus, trusted: ndarray, partners: ndarray, lesser: ndarray, is_tuned: bool
) -> Consensus:
    """Apply the module's two rules to a consensus, and return the result.

    Args:
        consensus: Of the model or the vote. Its posteriors are changed in place.
        trusted: A mask of the trusted sources. Nothing changes where one of them read the text.
        partners: From `compare_sources`, as `lesser` is.
        is_tuned: Whether gold has corrected the model, which sets the first rule aside.
    """
    votes, table = consensus.votes, consensus.votes.table
    poll, index = table.poll_with(consensus.claims)
    chances = take_or(np.asarray(consensus.confidences), index, 0)
    is_annotator = (~trusted & ~votes.abstains)[votes.pair_source] & (table.tokens_seen > 0)
    read = poll.saw | poll.touches
    is_open = poll.count(read & trusted[votes.pair_source[poll.answer]]) == 0

    given, voters, markers = (
        poll.count(is_annotator[poll.answer] & each) for each in (poll.gave, read, poll.touches)
    )
    is_unanimous = (given > 1) & (given == voters)
    is_many = (given >= MANY_ANNOTATORS) & (2 * given >= voters) & (2 * given > markers)
    is_careful = _careful_majority(votes, is_annotator, partners, lesser)[poll.answer]
    given, voters = poll.count(is_careful & poll.gave), poll.count(is_careful & read & poll.knows)
    silent = poll.count(is_careful & poll.saw & poll.knows & ~poll.touches)
    by_first_rule = (is_unanimous | is_many) & (not is_tuned)
    by_second_rule = (given > 1) & (2 * given > voters)
    is_demanded = is_open & (by_first_rule | by_second_rule)
    is_denied = is_open & (2 * silent > voters.clip(2))

    start, length, kind = votes.spans_of(poll.claims)
    is_displaced = covered(start[is_demanded], (start + length)[is_demanded], start, start + length) > 0
    is_kept = is_demanded | ((index >= 0) & ~is_denied & ~is_displaced)
    ids = votes.tag_ids(start[is_kept], length[is_kept], kind[is_kept])
    # A span that the model would have dropped is as likely as not, unless careful annotators gave it.
    confidences = np.maximum(chances, is_demanded * np.where(poll.count(is_careful) > 0, SURE, EVEN))
    changed, posteriors = np.flatnonzero(ids != consensus.ids), consensus.posteriors
    posteriors[changed] *= 1 - SURE
    posteriors[changed, ids[changed]] += SURE
    return replace(consensus, ids=ids, confidences=confidences[is_kept])


def _careful_majority(votes: Votes, is_annotator: ndarray, partners: ndarray, lesser: ndarray) -> ndarray:
    """Return a mask of the answers whose source makes a majority on that record with its partners."""
    sentence, source, size = votes.pair_sentence.copy(), votes.pair_source, len(votes.sources)
    present = sparse.csr_matrix((1.0 * is_annotator, (sentence, source)), (len(votes.lengths), size))

    def count(pairs: ndarray) -> ndarray:
        """How many of each answer's record are paired with its source."""
        paired = sparse.csr_matrix((np.ones(pairs.shape[1]), tuple(pairs)), (size, size))
        return (present @ paired)[sentence, source].A1 if len(source) else source

    allies, annotators = count(partners), votes.table.per_record(is_annotator)[sentence]
    return is_annotator & (allies > 1) & (2 * allies > annotators - count(lesser))
