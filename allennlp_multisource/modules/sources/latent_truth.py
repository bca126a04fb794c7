"""A CRF over the true tags z, which are never seen, and a model of each source's labels given them.

    B[t, j] = sum_k W_k[j, y_k[t]]        D[t, j] = sum_k logsumexp_l W_k[j, l]

    Neural-Hidden-CRF (Chen et al., 2023):  loss = log Z(U + D, M) - log Z(U + B, M)
    normalised source by source:            loss = log Z(U, M) - log Z(U + B - D, M)

The sums run over the sources that labelled token t. Prediction is Viterbi on (U, M) alone.
"""

from collections import Counter
from collections.abc import Sequence

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor

from allennlp_multisource.aggregators import make_aggregator
from allennlp_multisource.data.consensus import is_aggregated, with_consensus
from allennlp_multisource.data.example import Example
from allennlp_multisource.data.label_batch import LabelBatch
from allennlp_multisource.modules.crf import Potentials
from allennlp_multisource.modules.sources.base import Encoded, SourceModel

NORMALISATIONS = ("global", "local")


@SourceModel.register("latent_truth")
class LatentTruth(SourceModel):
    """A CRF over the true tags, with each source's confusions.

    The true tags are hidden, and each source's labels are a noisy copy of them. So an `O` can be explained as
    a missed entity, and the model can learn a name that most annotators passed over.

    `global` normalisation is Neural-Hidden-CRF (Chen et al. 2023), and `local` starts W from the confusions'
    logarithm. A source's previous label explains a span that is wrong throughout by one mistake.

    # Parameters

    normalisation : `global`, or `local` for source by source
    previous_label : a source's label also depends on its previous one
    start_from : the aggregator against which the first confusions are counted
    sharpness : under `global`, W starts as this times the confusions
    evidence_weight : below 1, it allows for sources that err together
    """

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        normalisation: str = "global",
        previous_label: bool = False,
        start_from: str = "mvt",
        sharpness: float = 2.0,
        evidence_weight: float = 1.0,
    ) -> None:
        super().__init__(vocab, input_dim)
        if normalisation not in NORMALISATIONS:
            raise ConfigurationError(f"normalisation is one of {NORMALISATIONS}, not '{normalisation}'")
        self.normalisation = normalisation
        self.aggregator = make_aggregator(start_from)
        self.sharpness = sharpness
        self.evidence_weight = evidence_weight
        sources, tags = self.num_sources, self.num_tags
        self.confusions = torch.nn.Parameter(sharpness * torch.eye(tags).repeat(sources, 1, 1))  # true, given
        # What the previous label adds to W_k: a part for each source, and one for all. The last "previous
        # label" stands for a sentence's start and for a gap.
        self.habits = torch.nn.Parameter(torch.zeros(sources, tags + 1, tags)) if previous_label else None
        self.shared_habits = torch.nn.Parameter(torch.zeros(tags + 1, tags, tags)) if previous_label else None

    @overrides
    def prepare(self, examples: Sequence[Example]) -> None:
        """Start W from each annotator's confusions against the consensus of the aggregator `start_from`.

        The likelihood cannot tell which hidden tag is which, so the start decides that. Each row of counts is
        smoothed, and becomes the chance of each label given the true tag.
        """
        crowd, ids = list(filter(is_aggregated, examples)), self.space.tag_ids
        if not crowd:
            return
        cells = Counter(
            (self.space.source_id(source), ids[true], ids[given])
            for example, agreed in zip(crowd, with_consensus(crowd, self.aggregator), strict=True)
            for source, tags in zip(example.sources, example.answers.values(), strict=True)
            for true, given in zip(agreed.answers[None], tags, strict=True)
            if source is not None and true in ids and given in ids
        )
        counts = torch.zeros(self.confusions.shape)  # (sources, true, given)
        for cell, count in cells.items():
            counts[cell] = count
        # One imagined label in each row, spread like the whole crowd's, covers what a source never met.
        pooled = counts.sum(0) + torch.eye(self.num_tags) + 0.01
        smoothed = counts + pooled / pooled.sum(1, keepdim=True)
        rates = smoothed / smoothed.sum(2, keepdim=True)  # (sources, tags, tags)
        self.confusions.data.copy_(self.sharpness * rates if self.normalisation == "global" else rates.log())

    def _terms(self, labels: LabelBatch, batch_size: int) -> tuple[Tensor, Tensor]:
        """Return B and D of the formula above, each of shape (batch, length, tags).

        For each true tag, B sums the scores of the labels that the sources gave at a token, and D their
        normalisers. A token that a source did not see adds nothing to either.
        """
        ids, length = labels.ids, labels.tags.shape[1]
        answered = (labels.tags != 0).any(2) if labels.has_scopes else ids >= 0  # (pairs, length)
        pairs, positions = answered.nonzero(as_tuple=True)  # (labels,) each
        sources, given = labels.sources[pairs], labels.tags[pairs, positions]
        before = torch.nn.functional.pad(ids, (1, 0), value=-1)[pairs, positions] % (self.num_tags + 1)
        # W is looked up once for each (source, previous label) that occurs.
        keys = sources * (self.num_tags + 1) + (0 if self.habits is None else before)
        distinct, inverse = keys.unique(return_inverse=True)
        scores = self.confusions.index_select(0, distinct.div(self.num_tags + 1, rounding_mode="floor"))
        if self.habits is not None and self.shared_habits is not None:
            scores = scores + self.habits.flatten(0, 1).index_select(0, distinct)[:, None]
            scores = scores + self.shared_habits.index_select(0, distinct % (self.num_tags + 1))
        if labels.has_scopes:  # the source would have given one of the tags that its answer permits
            seen = (scores.index_select(0, inverse) + given[:, None]).logsumexp(2)  # (labels, true)
        else:
            by_given = scores.transpose(1, 2).reshape(-1, self.num_tags)  # (distinct * given, true)
            seen = by_given.index_select(0, inverse * self.num_tags + given)
        places = labels.rows[pairs] * length + positions

        def summed(terms: Tensor) -> Tensor:
            total = terms.new_zeros(batch_size * length, self.num_tags).index_add(0, places, terms)
            return total.view(batch_size, length, self.num_tags)

        return summed(seen), summed(scores.logsumexp(2).index_select(0, inverse))

    @overrides
    def source_loss(self, encoded: Encoded, labels: LabelBatch) -> Tensor:
        """Return the loss of the formula above, summed over the batch's sentences.

        Both normalisations are a difference of two log partition functions: of the CRF before the labels are
        seen, and of the CRF with their evidence added to its emissions.
        """
        seen, possible = self._terms(labels, len(encoded.lengths))
        prior = self.crf.constrain(self.bare(encoded))
        if self.normalisation == "global":
            prior = prior.plus(self.evidence_weight * possible)
        posterior = prior.plus(self.evidence_weight * (seen - possible))
        return (prior.log_partition() - posterior.log_partition()).sum()

    @overrides
    def of_sources(self, encoded: Encoded, rows: Tensor, sources: Tensor) -> Potentials:
        """Return each token's distribution over the source's labels, leaving aside its previous label."""
        truth = self.crf.constrain(self.bare(encoded)).marginals()  # (batch, length, tags)
        return self.given_truth(truth[rows], encoded.lengths[rows], sources)

    def given_truth(self, truth: Tensor, lengths: Tensor, sources: Tensor) -> Potentials:
        """Do as `of_sources` does, given the true tags' marginals, which an export computes apart."""
        given = truth @ self.confusions[sources].softmax(2)  # (pairs, length, tags)
        no_transitions = torch.zeros_like(self.crf.transitions)
        return Potentials(given.clamp(min=1e-20).log(), no_transitions, lengths)
