"""AMTTL, Adaptive Multi-Task Transfer Learning (Xing, Zhu and Zhang 2018), for any tagger.

A *target* domain has few labelled sentences or only raw text, and a *source* domain has many. Each domain is
a task of its own, since their guidelines differ. Equations have the paper's numbers.

**Each task** tags the tokens of a sentence. An encoder turns them into states h, and the output layer and CRF
of the domain d score a sequence of tags:

    s_d(x, y)  = sum_t (W_d h_t + b_d)[y_t] + M_d[y_(t-1), y_t]              (3 to 5)
    P_d(y | x) = exp s_d(x, y) / sum_y' exp s_d(x, y')                       (2)

The paper's task is Chinese word segmentation, which tags a character as the beginning (B), inside (I) or end
(E) of a word, or as a single one (S). Each domain embeds the characters with its own table.

**The three models** of the paper differ in the encoder, a BiLSTM:

    Model-I     h = BiLSTM_d(x)                 each domain has its own
    Model-II    h = BiLSTM(x)                   they share one
    Model-III   h = [BiLSTM_d(x); BiLSTM(x)]    both

**The adaptive loss** g is a distance between the source's and the target's states in a batch. Making it small
makes the two domains look alike to the layers above, so that what the source teaches holds for the target.
It is the Kullback-Leibler divergence (`kl`), the maximum mean discrepancy (`mmd`) or the central moment
discrepancy (`cmd`). In Model-III it compares the domains' own halves of h. It needs no labels, so
the target's raw text counts too.

**Training** takes batches that hold both domains, and lowers

    loss = NLL(target) + NLL(source) + alpha g(h_source, h_target) + L2      (6)
           + tie / 2 ||M_target - M_source||^2

Each NLL is the mean of -log P_d over that domain's sentences in the batch, so a few target sentences weigh as
much as all the source's. The tie is not in the paper, but in its authors' code. L2 is AllenNLP's
`regularizer`. With several sources, each term that names the source is the mean over them.

The sum is `AmttlLoss`, and each distance has a file in `regularizers/`. Two classes use it:

- `AdaptedHeads`, the source model `amttl`, is Model-II for entities and parts of speech, under any encoder.
  `training_config/amttl_entities.jsonnet` is a whole config.
- `Amttl`, the model `amttl`, is the paper's segmenter, with all three models, which are in
  `modules/segmentation/architectures.py`. `training_config/amttl_pku_forum.jsonnet` is a whole config.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

import numpy as np
import torch
from allennlp.common import Lazy, Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from allennlp.modules import Embedding, Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn import InitializerApplicator, RegularizerApplicator
from allennlp.nn.regularizers import Regularizer
from allennlp.nn.util import get_mask_from_sequence_lengths
from allennlp.training.metrics import Average
from overrides import overrides
from torch import Tensor

from allennlp_multisource.data.example import NO_ID
from allennlp_multisource.data.fields import Metadata, example_of, examples_in
from allennlp_multisource.data.label_batch import LabelBatch, label_batch
from allennlp_multisource.errors import InputError
from allennlp_multisource.models.headed import encoder_over
from allennlp_multisource.models.segmenter import TARGET, Segmenter
from allennlp_multisource.modules.crf import Potentials
from allennlp_multisource.modules.dropout import Dropout
from allennlp_multisource.modules.embedders.words import UNKNOWN_WORD
from allennlp_multisource.modules.segmentation.architectures import Architecture, DomainRows, SharedEncoder
from allennlp_multisource.modules.segmentation.fallback import Fallback
from allennlp_multisource.modules.segmentation.head import SegmentationHead
from allennlp_multisource.modules.segmentation.word_rules import WordRules
from allennlp_multisource.modules.sources.base import Encoded, SourceModel
from allennlp_multisource.modules.sources.heads import HeadSources
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.regularizers.base import MISPLACED, AdaptiveLoss

LOSS_TERMS = ("loss-target", "loss-source", "loss-adaptive", "loss-tie")


class DomainPart(NamedTuple):
    """What one domain's sentences in a batch bring to the loss."""

    likelihood: Tensor
    """The mean of -log P_d over its labelled sentences, or 0 if there are none."""
    states: Tensor  # (tokens, dim)
    transitions: Tensor  # (tags, tags)


class AmttlLoss:
    """Eq. 6, with the distance g and the weight of the tie between transitions."""

    def __init__(self, adaptive_loss: Optional[Regularizer], transition_tie: float) -> None:
        if adaptive_loss is not None and not isinstance(adaptive_loss, AdaptiveLoss):
            raise ConfigurationError(
                "`adaptive_loss` is 'kl', 'mmd' or 'cmd'. A penalty on weights goes in `regularizer`."
            )
        self.adaptive_loss, self.tie = adaptive_loss, transition_tie

    def terms(self, target: Optional[DomainPart], sources: Sequence[DomainPart]) -> dict[str, Tensor]:
        """Return the weighted terms of the loss by name, each as its mean over the `sources`.

        A term is left out if the batch lacks its domains. `target` is `None` if it has no target sentence.
        """
        terms = {"loss-source": [source.likelihood for source in sources]}
        if target is not None:
            terms["loss-target"] = [target.likelihood]
            if self.adaptive_loss is not None:
                terms["loss-adaptive"] = [self.adaptive_loss(each.states, target.states) for each in sources]
            if self.tie:
                gaps = (target.transitions - each.transitions for each in sources)
                terms["loss-tie"] = [self.tie / 2 * gap.square().sum() for gap in gaps]
        return {name: sum(values) / len(values) for name, values in terms.items() if values}


@SourceModel.register("amttl")
class AdaptedHeads(HeadSources):
    """AMTTL for any tagger: a head for each domain, and a distance between the domains' states.

    Every sentence that no source labelled counts as the target's. With the supervision `with_text`, that
    includes its raw text. The loader `domain_batches` puts every domain into every batch.

    # Parameters

    target : the labelled domain whose head predicts; without one, the sources' mean head does
    adaptive_loss : `kl`, `mmd` or `cmd`, which draws each source's states towards the target's
    transition_tie : draws each source's transitions towards the target's
    """

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        target: Optional[str] = None,
        adaptive_loss: Optional[Regularizer] = None,
        transition_tie: float = 0.0,
    ) -> None:
        super().__init__(vocab, input_dim)
        self.target = self.space.source_id(target)
        if target is not None and self.target == NO_ID:
            raise InputError(
                f"The target '{target}' has no labels. Leave model.source_model.target out, or set it to one "
                f"of: {', '.join(self.space.sources)}."
            )
        self.adaptive_loss = adaptive_loss  # so that any weights of its own are trained
        self.objective = AmttlLoss(adaptive_loss, transition_tie)

    @property
    def voters(self) -> Sequence[int]:
        """The domains whose mean head predicts: the target alone if it has labels, and else all."""
        return super().voters if self.target == NO_ID else [self.target]

    def _part(self, encoded: Encoded, labels: LabelBatch, rows: Tensor, heads: Sequence[int]) -> DomainPart:
        """Return the part of a domain with these labels, whose sentences are the batch's `rows`."""
        summed = super().loss(encoded, labels) * len(encoded.lengths)
        own = encoded.select(rows)
        transitions = self.head_transitions[list(heads)].mean(0)
        return DomainPart(summed / max(len(labels.rows), 1), own.states[own.mask], transitions)

    @overrides
    def loss(self, encoded: Encoded, labels: LabelBatch) -> Tensor:
        """Return eq. 6 for a batch. Labels that name no source are the target's.

        The batch is split into one part for each source domain and one for the target. The target's part also
        has the states of the unlabelled sentences, which count only in the adaptive loss.
        """
        of_target = (labels.sources == self.target) | (labels.sources == NO_ID)  # (pairs,)
        is_target = torch.ones_like(encoded.lengths, dtype=torch.bool)  # (batch,)
        sources, target = [], None
        for source in labels.sources[~of_target].unique().tolist():
            own = labels.where(labels.sources == source)
            is_target[own.rows] = False
            sources.append(self._part(encoded, own, own.rows, [source]))
        is_target[labels.rows[of_target]] = True
        if is_target.any():
            target = self._part(encoded, labels.where(of_target), is_target.nonzero()[:, 0], self.voters)
        return sum(self.objective.terms(target, sources).values())


@Model.register("amttl")
class Amttl(Segmenter):
    """A word segmenter that learns a target domain with help from others.

    This is Adaptive Multi-Task Transfer Learning (Xing, Zhu and Zhang 2018). It takes batches of characters
    from several domains, each with its B, I, E and S tags, and gives the `loss` and, when it is not training,
    the best `tags`. The `architecture` says what the domains share, and the `adaptive_loss` draws their
    states together.

    # Parameters

    text_field_embedder : turns characters into vectors
    encoder : reads the vectors; its input size is filled in
    architecture : what the domains share of the encoder; by default `model_2`
    shared_embeddings : one embedder for all domains; else each knows its own domain's characters alone
    shared_output : one output layer and CRF for all domains
    adaptive_loss : `kl`, `mmd` or `cmd`, which draws the domains' states together
    transition_tie : draws the CRFs' transitions together; 0.3 in the paper's code
    dropout : on the encoder's input and output
    rules : forced words and runs, which bind prediction and evaluation
    initializer : AllenNLP's, for the weights' starting values
    regularizer : a penalty on the weights, such as the paper's L2
    shared_emissions : one output layer under a CRF for each domain, as in the paper's code
    fall_back : in text unlike the target's, segment as the sources would
    """

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: Lazy[TextFieldEmbedder],
        encoder: Lazy[Seq2SeqEncoder],
        architecture: Optional[Lazy[Architecture]] = None,
        shared_embeddings: bool = False,
        shared_output: bool = False,
        adaptive_loss: Optional[Regularizer] = None,
        transition_tie: float = 0.0,
        dropout: float = 0.2,
        rules: Optional[WordRules] = None,
        initializer: Optional[InitializerApplicator] = None,
        regularizer: Optional[RegularizerApplicator] = None,
        shared_emissions: bool = False,
        fall_back: bool = False,
    ) -> None:
        super().__init__(vocab, rules, regularizer)
        count = len(self.domains)
        self.embedders = torch.nn.ModuleList(
            text_field_embedder.construct(vocab=vocab) for _ in range(1 if shared_embeddings else count)
        )
        self.architecture: Architecture = (architecture or Lazy(SharedEncoder)).construct(
            make_encoder=lambda: encoder_over(self.embedders[0], encoder), domain_count=count
        )
        self.heads = torch.nn.ModuleList(
            SegmentationHead(self.architecture.output_dim, self.space.tags)
            for _ in range(1 if shared_output else count)
        )
        if shared_emissions:
            for head in self.heads:
                head.output = self.heads[0].output
        can_fall_back = fall_back and len(self.heads) > 1
        self.fallback = Fallback(self.architecture.output_dim) if can_fall_back else None
        self.adaptive_loss = adaptive_loss  # so that any weights of its own are trained
        self.objective = AmttlLoss(adaptive_loss, transition_tie)
        self.dropout = Dropout(dropout)
        self.unseen = Stored([{} for _ in self.embedders])
        """By embedder and input, the ids of the joint vocabulary that its domain never trains."""
        self._mean_terms = {name: Average() for name in LOSS_TERMS}
        if initializer is not None:
            initializer(self)

    @classmethod
    def from_params(cls, params: Params, *constructors: Any, **extras: Any) -> "Amttl":
        """Build the model, or say where an adaptive loss belongs if one was put under `regularizer`."""
        if re.search(r'(?<!\[)"(kl|mmd|cmd)"', json.dumps(params.as_dict(quiet=True).get("regularizer"))):
            raise ConfigurationError(MISPLACED)
        return super().from_params(params, *constructors, **extras)

    @overrides
    def prepare(self, instances: Sequence[Instance]) -> None:
        """Do as any segmenter does, and note the characters that each domain's training text lacks."""
        super().prepare(instances)
        if len(self.embedders) > 1:
            self.unseen.value = [self._unseen_ids(domain, instances) for domain in range(len(self.domains))]

    def _unseen_ids(self, domain: int, instances: Sequence[Instance]) -> dict[str, list[int]]:
        """Return, for each input, the rows of the domain's own table that its training text never uses."""
        tables = _learned_tables(self.embedders[domain])
        unseen = {name: set(range(UNKNOWN_WORD + 1, table.num_embeddings)) for name, table in tables.items()}
        for instance in instances:
            example = example_of(instance)
            if example.has_training_labels and self.domain_id(example.record.domain) == domain:
                tokens = instance["tokens"].batch_tensors([instance["tokens"]])
                for name, ids in unseen.items():
                    ids.difference_update(tokens[name]["tokens"][0].tolist())
        return {name: sorted(ids) for name, ids in unseen.items()}

    def migrate(self, state_dict: dict[str, Tensor], prefix: str) -> None:
        """Let a model of format 1, which noted no unseen characters, go on reading each one's own row."""
        none_unseen = Stored([{}] * len(self.embedders))
        state_dict.setdefault(f"{prefix}unseen._extra_state", none_unseen.get_extra_state())

    def head_of(self, domain: int) -> SegmentationHead:
        """Return a domain's output layer and CRF, which with `shared_output` are everyone's."""
        return self.heads[domain % len(self.heads)]

    def embed(self, tokens: dict[str, Any], domain: int) -> Tensor:
        """Embed the characters with a domain's own table, to which those that it never saw are unknown."""
        embedder, known = self.embedders[domain], dict(tokens)
        for name, unseen in self.unseen.value[domain].items():
            ids, rows = tokens[name]["tokens"], np.arange(_learned_tables(embedder)[name].num_embeddings)
            rows[unseen] = UNKNOWN_WORD
            known[name] = {"tokens": torch.from_numpy(rows).to(ids.device)[ids]}
        return embedder(known)

    def encode(self, tokens: dict[str, Any], mask: Tensor, domains: DomainRows) -> Tensor:
        """Return the states h, of shape (batch, length, output_dim), each sentence by its domain's layers."""
        if len(self.embedders) == 1:
            embedded = self.embedders[0](tokens)  # (batch, length, width)
        else:  # an indexer's tensors need not have a row a sentence, so the rows are chosen afterwards
            embedded = domains.apply(lambda domain: domains.select(domain, self.embed(tokens, domain)))
        return self.dropout(self.architecture(self.dropout(embedded), mask, domains))

    def for_decoding(self, domain: int, states: Tensor, lengths: Tensor, gaps: Tensor) -> Potentials:
        """Return a domain's scores to predict by, under which only paths that obey the `gaps` are possible.

        `gaps` has the shape (batch, length), and says before which characters the rules cut or join.
        """
        if self.fallback is not None and domain == TARGET:
            layers = [head.output for head in self.heads]
            emissions = self.fallback(states, Encoded(states, lengths).mask, layers)
        else:
            emissions = self.head_of(domain).output(states)  # (batch, length, tags)
        return self.head_of(domain).for_decoding(emissions, lengths, gaps)

    @overrides(check_signature=False)
    def forward(self, tokens: dict[str, Any], metadata: Metadata, tags: Any = None) -> dict[str, Any]:
        """Return the batch's `loss` and, outside training, each sentence's best `tags`.

        Each sentence's domain and labels come with its example in `metadata`, so the argument `tags`, which
        is there for AllenNLP's own taggers, is not used.
        """
        examples = examples_in(metadata)
        labels = label_batch(examples, self.space, self.format_version.device)
        lengths = self.lengths_of(examples)  # (batch,)
        mask = get_mask_from_sequence_lengths(lengths, labels.tags.shape[1])  # (batch, length)
        ids = lengths.new_tensor([self.domain_id(each.record.domain) for each in examples])
        domains = DomainRows.of(ids)
        states = self.encode(tokens, mask, domains)  # (batch, length, output_dim)
        # A sentence without labels has every tag unknown, and so a loss of 0.
        given = lengths.new_full(mask.shape, NO_ID).index_copy(0, labels.rows, labels.tags)
        parts = {domain: self._part(domain, domains, states, mask, given) for domain in domains.rows}
        terms = self.objective.terms(parts.pop(TARGET, None), list(parts.values()))
        if self.fallback is not None:
            terms["loss-fallback"] = self.fallback.loss(states, mask, ids == TARGET)
        output: dict[str, Any] = {"loss": sum(terms.values())}
        if self.training:
            for name, average in self._mean_terms.items():
                average(terms.get(name, 0.0))
        else:
            gaps = self.gaps_in(examples).to(lengths.device)
            path = domains.apply(lambda *own: self.for_decoding(*own).viterbi(), states, lengths, gaps)
            output["tags"] = self.space.tag_names(path)
            self.count_words(examples, output["tags"])
        return output

    def _part(self, domain: int, domains: DomainRows, *batch: Tensor) -> DomainPart:
        """Return a domain's part of the loss, from the whole batch's states, mask and tags.

        That is the mean negative log-likelihood of its labelled sentences, the states that the adaptive loss
        compares, and the transitions that the tie draws together.
        """
        states, mask, tags = (domains.select(domain, each) for each in batch)
        head, labelled = self.head_of(domain), (tags != NO_ID).any(1).sum()
        likelihood = head.loss(states, mask.sum(1), tags).sum() / labelled.clamp(min=1)
        return DomainPart(likelihood, self.architecture.adapted(states)[mask], head.crf.transitions)

    @overrides
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        """Return the means of the loss's terms in training, and otherwise the scores of words."""
        if not self.training:
            return super().get_metrics(reset)
        return {name: average.get_metric(reset) for name, average in self._mean_terms.items()}


def _learned_tables(embedder: TextFieldEmbedder) -> dict[str, Embedding]:
    """Return, by the name of their input, the embedder's tables that start from random vectors.

    A pretrained table is left out, since it has a good row even for what training never shows it.
    """
    return {
        name.removeprefix("token_embedder_"): table
        for name, table in embedder.named_children()
        if isinstance(table, Embedding) and not table._pretrained_file
    }
