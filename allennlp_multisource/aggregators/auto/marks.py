"""The spans that sources marked, and where they looked."""

import numpy as np
from scipy import sparse

from allennlp_multisource.aggregators.opinions import Opinions
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.spans import SpanReader, starts_of


class Marks:
    """In the order of `votes.labels`. An *answer* is an entity type, or after those, a coarse type."""

    def __init__(self, votes: Votes) -> None:
        opinions, kinds = Opinions(votes, detected=True), votes.span_reader.kinds
        coarse = [fine[0][:2] + "\0".join(("", *(tag[2:] for tag in fine))) for fine in votes.coarse_tags]
        reader = SpanReader(Scheme.BIO, [*votes.tags, *coarse])
        self.votes, self.abstains = votes, opinions.abstains
        self.meaning = np.array([np.isin(kinds, answer.split("\0")) for answer in reader.kinds], float)
        """(answers, kinds): 1 at the types that an answer permits."""
        self.knows = opinions.knows

        pair, self.first_label, self.length, self.answer = reader.read(opinions.answers, votes.pair_lengths)
        firsts = starts_of(votes.pair_lengths)  # (pairs,)
        self.start = (votes.starts[votes.pair_sentence] - firsts)[pair] + self.first_label
        self.source = votes.pair_source[pair]
        self.cells, self.cell = np.unique(self.source * len(self.meaning) + self.answer, return_inverse=True)
        """Each `source * answers + answer` that occurs, and each mark's index among them."""

        # A rule has read all of its sentences, even if it writes "unknown" where it did not fire.
        unknown = np.flatnonzero(opinions.answers < 0)
        owner = np.searchsorted(firsts, unknown, "right") - 1
        unread = ~self.abstains[votes.pair_source[owner]]
        self.unknown = unknown[unread]
        """The indices of the labels that say nothing."""
        read = 1 - np.bincount(owner[unread], minlength=len(firsts)) / np.maximum(votes.pair_lengths, 1)
        shape = len(votes.lengths), len(votes.sources)
        self.read = sparse.csr_matrix((read, (votes.pair_sentence, votes.pair_source)), shape)
        """(sentences, sources): the share of the sentence that the source labelled."""
