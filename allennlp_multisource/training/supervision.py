"""What a phase learns from: the given labels, or labels made from them or by the model."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Optional

import numpy as np
import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance
from overrides import overrides

from allennlp_multisource.aggregators import Aggregator, make_aggregator
from allennlp_multisource.aggregators.registry import make_guided
from allennlp_multisource.data.consensus import is_aggregated, with_consensus
from allennlp_multisource.data.fields import example_of, relabelled
from allennlp_multisource.data.paths import without_params
from allennlp_multisource.documents.columns import Lazy
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Tags
from allennlp_multisource.modules.crf import Potentials
from allennlp_multisource.modules.sources.base import Encoded
from allennlp_multisource.modules.sources.heads import COMMITTEE, TriHeads
from allennlp_multisource.training.context import Context
from allennlp_multisource.training.voting import HeadVote, own_predictions

logger = logging.getLogger(__name__)


class Supervision(Registrable):
    """Each source's own labels.

    This is the base class, registered as `given`. A supervision chooses, or makes, the labels that a phase
    learns from and validates on.
    """

    default_implementation = "given"
    dev_labels: ClassVar[Optional[str]] = "single annotators' labels"
    """What the dev score is agreement with, if the dev set has no gold. `metrics.json` says so."""

    def instances(self, context: Context) -> list[Instance]:
        """Return the phase's training instances. With none, the phase is skipped."""
        return context.labelled

    def validation(self, context: Context) -> list[Instance]:
        """Return the instances on which the phase chooses its best epoch."""
        return context.validation


Supervision.register("given")(Supervision)


@Supervision.register("with_text")
class WithText(Supervision):
    """Each source's own labels, and the target's raw text, on which AMTTL's adaptive loss works."""

    @overrides
    def instances(self, context: Context) -> list[Instance]:
        return context.labelled + context.unlabelled


def _with_truth(instance: Instance, tags: Sequence[Optional[str]]) -> Instance:
    """Return the instance with `tags` as its only labels, which belong to no source."""
    return relabelled(instance, example_of(instance).with_truth(tags))


def _confident_paths(potentials: Potentials) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the best paths, and the marginal probability of each of their tags, with 0 at padding."""
    path = potentials.viterbi()  # (rows, length)
    return path, potentials.marginals().gather(2, path.clamp(min=0)[:, :, None])[:, :, 0]


@Supervision.register("head_vote")
class HeadVoteSupervision(Supervision):
    """The heads' vote on the target text: ConNet's aggregation phase.

    `weighted` is the paper's AWV and `mvt` its AMV.

    # Parameters

    vote : how the heads vote
    """

    def __init__(self, vote: Optional[HeadVote] = None) -> None:
        self.vote = vote or HeadVote()

    @overrides
    def instances(self, context: Context) -> list[Instance]:
        """Return the target text with the voted tags. A trusted source's sentences keep their own."""
        sources = context.chain.sources
        if not sources.voters:
            return []
        vote, voted = self.vote.hold(context, context.target_text)
        if sources.attention is not None:
            sources.attention.restrict(vote["voters"])
        return [
            instance if example_of(instance).is_trusted else _with_truth(instance, tags)
            for instance, tags in zip(context.target_text, voted, strict=True)
        ]


@Supervision.register("aggregated")
class AggregatedSupervision(Supervision):
    """An aggregator's consensus of the annotators who saw each sentence.

    # Parameters

    method : the aggregator
    options : its options
    predicted : aggregate their heads' predictions (the paper's PMV), not their labels (OMV)
    """

    def __init__(
        self, method: str = "mvt", options: Optional[dict[str, Any]] = None, predicted: bool = False
    ) -> None:
        self.method = method
        self.options = without_params(options or {})
        self.predicted = predicted

    def aggregator(self, context: Context) -> Aggregator:
        """Return the aggregator that makes the training labels."""
        return make_aggregator(self.method, **self.options)

    @overrides
    def instances(self, context: Context) -> list[Instance]:
        """Return the labelled instances with one labelling each, which belongs to no source."""
        examples = [example_of(instance) for instance in context.labelled]
        if self.predicted:
            examples = [
                example.with_annotations(heads) if heads else example
                for example, heads in zip(examples, own_predictions(context), strict=True)
            ]
        agreed = with_consensus(examples, self.aggregator(context))
        truths = (each.with_truth(each.record.tags or [], each.record.scope()) for each in agreed)
        return list(map(relabelled, context.labelled, truths))


@Supervision.register("consensus")
class ConsensusSupervision(AggregatedSupervision):
    """The annotators' consensus, to learn from and to validate on.

    The labels of the dev set never reach the consensus that is learned from.
    """

    dev_labels = "the annotators' consensus"

    def __init__(self, method: str = "auto", options: Optional[dict[str, Any]] = None) -> None:
        super().__init__(method, options)

    @overrides
    def validation(self, context: Context) -> list[Instance]:
        """Return the dev instances that have gold as they are, and the others with their consensus."""
        gold = [each for each in context.validation if example_of(each).has_gold]
        crowd = [each for each in context.validation if not example_of(each).has_gold]
        if not crowd:
            return gold
        # A dev set is too small to tell good annotators from bad ones without the training labels.
        examples = [example_of(each) for each in crowd + context.labelled]
        agreed = with_consensus(examples, make_aggregator(self.method, **self.options))
        return gold + list(map(relabelled, crowd, agreed))


@Supervision.register("inferred")
class InferredSupervision(ConsensusSupervision):
    """The consensus with the model so far as one more source of evidence, as `aggregate --model` finds it.

    # Parameters

    method : `auto` or `bsc`
    """

    def __init__(self, method: str = "auto") -> None:
        super().__init__(method)

    @overrides
    def aggregator(self, context: Context) -> Aggregator:
        """Return an aggregator that asks the model for its scores on the sentences that it decides."""
        chain = context.chain
        crowd = [each for each in context.labelled if is_aggregated(example_of(each))]

        def run_model(documents: Lazy[Document], tags: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
            chosen = [crowd[number] for number in documents.numbers]
            scores = context.run_model(
                chosen, "reading the training text", lambda encoded: chain.scores_of_tags(encoded, tags)
            )
            emissions, transitions = zip(*scores, strict=True)
            return np.concatenate(emissions), np.stack(transitions)

        return make_guided(self.method, run_model)


@Supervision.register("trusted")
class TrustedSupervision(Supervision):
    """The trusted sources' labels alone.

    They are there to move the model away from the crowd, so only gold labels validate them.
    """

    dev_labels = None

    @overrides
    def instances(self, context: Context) -> list[Instance]:
        """Return an instance for each labelling by a trusted source."""
        return [
            relabelled(instance, example.with_truth(tags, example.record.scope(name)))
            for instance in context.labelled
            if (example := example_of(instance)).is_trusted
            for source, (name, tags) in zip(example.sources, example.answers.items(), strict=True)
            if source is None
        ]

    @overrides
    def validation(self, context: Context) -> list[Instance]:
        return [each for each in context.validation if example_of(each).has_gold]


@Supervision.register("self_training")
class SelfTraining(Supervision):
    """The model's own labels for the target text that it is surest of.

    A sentence is as sure as its least sure tag. Balancing undoes a shift of the decision boundary
    between domains.

    # Parameters

    share : the part of the text to label
    balance : deal documents to the classes in the sources' proportions
    keep_sources : go on learning from the sources' labels too
    """

    def __init__(self, share: float = 0.5, balance: bool = False, keep_sources: bool = True) -> None:
        if not 0 < share <= 1:
            raise ConfigurationError(f"share is above 0 and at most 1, not {share}")
        self.share = share
        self.balance = balance
        self.keep_sources = keep_sources

    @overrides
    def instances(self, context: Context) -> list[Instance]:
        """Return the surest `share` of the raw text with the model's tags, and the sources' instances."""
        chain, text = context.chain, context.unlabelled
        if not text:
            return []

        def read(encoded: Encoded) -> Iterator[tuple[list[str], float, np.ndarray]]:
            """Give each row's tags, the probability of its least sure tag, and its first token's scores."""
            _, potentials = chain.best_paths(encoded)
            path, confidence = _confident_paths(potentials)
            least = confidence.masked_fill(path < 0, 1.0).min(1).values.tolist()
            first = potentials.emissions[:, 0].cpu().numpy()
            return zip(chain.space.tag_names(path), least, first, strict=True)

        answers = context.run_model(text, "labelling the target text", read)
        tags, confidence, scores = zip(*answers, strict=True)
        # The share is taken within each group: the whole text, or with `balance` each class.
        sureness, groups = np.array(confidence), np.zeros(len(text), int)
        if self.balance:
            groups, sureness = self._balanced(context, np.stack(scores))
            tags = tuple([chain.space.tags[group]] for group in groups)
        chosen: list[int] = []
        for group in np.unique(groups):
            members = np.flatnonzero(groups == group)
            ranked = members[np.argsort(-sureness[members], kind="stable")]
            chosen += ranked[: max(round(self.share * len(members)), 1)].tolist()
        own = [_with_truth(text[index], tags[index]) for index in chosen]
        return own + context.labelled if self.keep_sources else own

    @staticmethod
    def _balanced(context: Context, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give documents to the classes in the proportions that the sources have.

        `scores` has the shape (documents, classes). A bias for each class is fitted until the mean
        probabilities match those proportions. Returns each document's class, and the logarithm of its
        probability.
        """
        examples = [example_of(instance) for instance in context.labelled]
        if not examples[0].record.is_document:
            raise ConfigurationError("self_training can balance the classes of documents, not of tokens.")
        given = [tags[0] for example in examples for tags in example.answers.values()]
        wanted = np.array([given.count(tag) + 1 for tag in context.chain.space.tags], float)
        log_odds = torch.from_numpy(scores).double().log_softmax(1)  # (documents, classes)
        for _ in range(200):  # Sinkhorn's scaling
            log_odds = (log_odds + torch.from_numpy(np.log(wanted)) - log_odds.logsumexp(0)).log_softmax(1)
        best = log_odds.max(1)
        return best.indices.numpy(), best.values.numpy()


@Supervision.register("tri_training")
class TriTraining(Supervision):
    """One round for `tri_heads`: where two heads agree, the third learns.

    # Parameters

    pool : sentences drawn from the target text
    threshold : the mean confidence that one of the two must reach
    """

    def __init__(self, pool: int = 1000, threshold: float = 0.9) -> None:
        self.pool = pool
        self.threshold = threshold

    @overrides
    def instances(self, context: Context) -> list[Instance]:
        """Return the labelled instances, and the drawn sentences that some head should learn.

        A drawn sentence gets an annotation in the name of each head that is to learn it, so it teaches that
        head alone.
        """
        chain = context.chain
        if not isinstance(chain.sources, TriHeads):
            raise ConfigurationError("The supervision 'tri_training' needs the source model 'tri_heads'.")
        drawn = np.random.default_rng(context.seed).permutation(len(context.target_text))[: self.pool]
        text = [context.target_text[index] for index in drawn]

        def read(encoded: Encoded) -> Iterator[dict[str, Tags]]:
            tags, confidence = [], []
            for head in chain.each_head(encoded, chain.sources.voters):
                path, marginals = _confident_paths(head)
                tags.append(chain.space.tag_names(path))
                confidence.append((marginals.sum(1) / encoded.lengths).tolist())
            return map(self._lessons, zip(*tags, strict=True), zip(*confidence, strict=True))

        agreed = context.run_model(text, "labelling the target text", read)
        taught = [
            relabelled(instance, example_of(instance).with_annotations(by_head))
            for instance, by_head in zip(text, agreed, strict=True)
            if by_head
        ]
        logger.info("Two heads agree with confidence on %d of %d records", len(taught), len(text))
        return context.labelled + taught

    def _lessons(self, tags: Sequence[Tags], confidence: Sequence[float]) -> dict[str, Tags]:
        """Return the tags that each head should learn, given the three heads' answers on one sentence."""
        return {
            COMMITTEE[third]: tags[one]
            for third, one, two in ((0, 1, 2), (1, 0, 2), (2, 0, 1))
            if tags[one] == tags[two] and max(confidence[one], confidence[two]) >= self.threshold
        }
