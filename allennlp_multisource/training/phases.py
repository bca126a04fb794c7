"""The phases that train a model, and that set up a vote for it to predict by."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Optional, Union

import torch
from allennlp.common import Lazy, Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance
from allennlp.training import Checkpointer, TrainerCallback
from allennlp.training.callbacks.should_validate import ShouldValidateCallback
from allennlp.training.learning_rate_schedulers import LearningRateScheduler
from allennlp.training.moving_average import MovingAverage
from allennlp.training.optimizers import Optimizer
from overrides import overrides

from allennlp_multisource.data.fields import example_of, relabelled
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.kernels.chain_loops import FORBIDDEN
from allennlp_multisource.modules.heads.chain import chain_of
from allennlp_multisource.training import processes
from allennlp_multisource.training.context import Context
from allennlp_multisource.training.epochs import EpochTrainer
from allennlp_multisource.training.optimizers import FusedAdam
from allennlp_multisource.training.supervision import Supervision
from allennlp_multisource.training.voting import HeadVote

logger = logging.getLogger(__name__)


class Phase(Registrable):
    """A step of the `phased` trainer.

    # Parameters

    name : shown in the log and in `metrics.json`
    domains : train and validate on these domains alone
    """

    default_implementation = "train"

    def __init__(self, name: str, domains: Optional[list[str]] = None) -> None:
        self.name = name
        self.domains = domains

    def within(self, instances: Sequence[Instance]) -> list[Instance]:
        """Return the instances that are from the phase's domains, or all if it names none."""
        return [
            each
            for each in instances
            if self.domains is None or example_of(each).record.domain in self.domains
        ]

    def run(self, context: Context) -> dict[str, Any]:
        """Change the model, and return metrics."""
        raise NotImplementedError


@Phase.register("train")
class TrainingPhase(Phase):
    """Gradient descent with its own labels, weights, optimiser and early stopping.

    # Parameters

    supervision : the labels to learn from
    trainable : regular expressions for the names of the weights to train
    reinitialize : the same for weights that go back to their starting values
    optimizer, learning_rate_scheduler, moving_average, callbacks : as in AllenNLP's trainer
    num_epochs, patience, grad_norm, grad_clipping, num_gradient_accumulation_steps : as in AllenNLP's trainer
    validation_metric : picks the best epoch, in place of `score` or `source-fit`
    spans_to_select : with fewer spans or documents held out, keep the last epoch
    checkpointer : AllenNLP's, which keeps weights in the phase's folder; `--recover` does not need it
    """

    def __init__(
        self,
        name: str = "training",
        domains: Optional[list[str]] = None,
        supervision: Optional[Supervision] = None,
        trainable: Optional[list[str]] = None,
        reinitialize: Optional[list[str]] = None,
        optimizer: Optional[Lazy[Optimizer]] = None,
        num_epochs: int = 20,
        patience: Optional[int] = None,
        validation_metric: Union[str, list[str], None] = None,
        grad_norm: Optional[float] = None,
        learning_rate_scheduler: Optional[Lazy[LearningRateScheduler]] = None,
        moving_average: Optional[Lazy[MovingAverage]] = None,
        num_gradient_accumulation_steps: int = 1,
        callbacks: Optional[list[Lazy[TrainerCallback]]] = None,
        spans_to_select: int = 0,
        grad_clipping: Optional[float] = None,
        checkpointer: Optional[Lazy[Checkpointer]] = None,
    ) -> None:
        super().__init__(name, domains)
        self.supervision = supervision or Supervision()
        self.trainable = trainable
        self.reinitialize = reinitialize or []
        self.num_epochs = num_epochs
        self.patience = patience
        self.validation_metric = validation_metric
        self.spans_to_select = spans_to_select
        self.callbacks = callbacks or []
        arguments = {
            "optimizer": optimizer or Lazy(FusedAdam),
            "grad_norm": grad_norm or False,
            "learning_rate_scheduler": learning_rate_scheduler,
            "moving_average": moving_average,
            "num_gradient_accumulation_steps": num_gradient_accumulation_steps,
            "grad_clipping": grad_clipping,
            "checkpointer": checkpointer,
        }
        self.trainer_arguments = {name: value for name, value in arguments.items() if value is not None}

    def _matching(self, patterns: list[str], model: torch.nn.Module) -> set[str]:
        """Return the names of the weights that match any pattern. A pattern that matches none is an error."""
        names = [name for name, _ in model.named_parameters()]
        matching: set[str] = set()
        for pattern in patterns:
            own = list(filter(re.compile(pattern).search, names))
            if not own:
                raise ConfigurationError(
                    f"{self.name}: '{pattern}' matches no weight. The weights are {names}"
                )
            matching.update(own)
        return matching

    def _metric(self, context: Context) -> Union[str, list[str]]:
        """Return the metric that picks the best epoch.

        It is the output's `score`, unless the annotators' heads are being trained and the dev labels are
        theirs. No annotator is the truth then, so it is `source-fit`, which scores each head against its own
        annotator.
        """
        if self.validation_metric is not None:
            return self.validation_metric
        if chain_of(context.model) is None or type(self.supervision) is not Supervision:
            return "+score"
        in_training, in_dev = (
            {name for each in part for name in example_of(each).record.annotations}
            for part in (context.labelled, context.validation)
        )
        return "+source-fit" if in_training & in_dev and not context.has_gold_dev else "+score"

    def _callbacks(
        self, context: Context, validation: list[Instance], epochs: int
    ) -> list[Lazy[TrainerCallback]]:
        """Return the phase's callbacks, with one that scores only the last epoch if few spans are held out.

        On a few spans, the epoch that scores best is the luckiest, and often an early one.
        """
        spans = 0
        for example in map(example_of, validation):
            labels = example.reference.span_set(example.scheme, example.references[0]) or SpanSet()
            spans += len(labels.flattened().spans)
        if not (validation and context.validation_is_held_out and spans < self.spans_to_select):
            return self.callbacks
        logger.info("%s: too few labels are held out to choose an epoch, so the last is kept", self.name)
        last_only = Lazy(ShouldValidateCallback, constructor_extras={"validation_start": epochs - 1})
        return [*self.callbacks, last_only]

    @overrides
    def run(self, context: Context) -> dict[str, Any]:
        """Train the chosen weights on the supervision's instances, and return the phase's metrics.

        The other weights are frozen for this phase alone. The model is left with the weights of the best
        epoch. A phase for which the supervision has no instances is skipped with a warning.
        """
        model = context.model
        epochs = min(self.num_epochs, context.most_epochs or self.num_epochs)
        instances = self.supervision.instances(context)
        if not instances:
            logger.warning("%s is skipped: the data has no sources or no target text for it", self.name)
            return {}
        validation = self.supervision.validation(context)
        fresh = {name: context.initial_weights[name] for name in self._matching(self.reinitialize, model)}
        model.load_state_dict(fresh, strict=False)
        chosen = self._matching(self.trainable or [""], model)
        frozen = [
            each for name, each in model.named_parameters() if each.requires_grad and name not in chosen
        ]
        for parameter in frozen:
            parameter.requires_grad_(False)
        share = processes.rank(), processes.count()
        loader = context.loader.view(instances, *share)
        loader.start_epoch(context.seed, 0)  # a schedule may ask for the length of an epoch
        trainer = EpochTrainer.from_partial_objects(
            model=model,
            serialization_dir=str(context.checkpoint.parent),
            data_loader=loader,
            validation_data_loader=context.validation_loader.view(validation, *share) or None,
            num_epochs=epochs,
            callbacks=self._callbacks(context, validation, epochs),
            patience=self.patience or self.num_epochs + 1,
            enable_default_callbacks=False,
            run_confidence_checks=False,
            **context.trainer_arguments | self.trainer_arguments,
        )
        metrics = trainer.run(
            self.name, context.seed, context.checkpoint, self.patience, self._metric(context)
        )
        model.zero_grad(set_to_none=True)
        for parameter in frozen:
            parameter.requires_grad_(True)
        if self.supervision.dev_labels and not context.has_gold_dev:
            metrics["validation_against"] = self.supervision.dev_labels
        return metrics


@Phase.register("decoupling")
class DecouplingPhase(TrainingPhase):
    """ConNet's first phase as its authors ran it: the epoch is chosen on the model without any matrix."""

    @overrides
    def run(self, context: Context) -> dict[str, Any]:
        """Train with the attention off, so that validation predicts with the shared tagger alone."""
        attention = context.chain.sources.attention
        if attention is None:
            return super().run(context)
        attention.is_on = False
        try:
            return super().run(context)
        finally:
            attention.is_on = True


@Phase.register("for_domain")
class DomainPhase(TrainingPhase):
    """Training on `domains` alone. From here on, only their types are predicted."""

    @overrides
    def run(self, context: Context) -> dict[str, Any]:
        """Forbid the tags that the domains never use, and then train as any phase does.

        A tag is forbidden by a very low `tag_bias`, which is saved with the weights and so binds prediction
        too.
        """
        if not self.domains:
            raise ConfigurationError(f"{self.name}: a phase of type 'for_domain' needs `domains`.")
        space = context.chain.space
        used = (tag for each in context.labelled + context.validation for tag in example_of(each).tags_meant)
        kept = space.scheme.complete(used)
        context.chain.tag_bias[[tag not in kept for tag in space.tags]] = FORBIDDEN
        others = {tag[2:] for tag in space.tags if tag not in kept}

        def widened(scope: Scope) -> Scope:
            """Return a scope whose `O` also rules out the types that only other domains have."""
            known = {fine for name in scope.knows or () for fine in scope.fine(name)}
            return replace(scope, knows=frozenset(known | others)) if known else scope

        labelled = [relabelled(each, example_of(each).with_scopes(widened)) for each in context.labelled]
        return super().run(replace(context, labelled=labelled))


@Phase.register("vote")
class VotePhase(Phase):
    """From here on the model predicts by a vote among its heads.

    # Parameters

    vote : how they vote, which is fitted now on the target text
    """

    def __init__(self, name: str = "vote", vote: Optional[HeadVote] = None) -> None:
        super().__init__(name)
        self.vote = vote or HeadVote()

    @overrides
    def run(self, context: Context) -> dict[str, Any]:
        """Fit the vote on the target text, and store it in the model."""
        if not context.chain.sources.voters:
            logger.warning("%s is skipped: the data has no sources", self.name)
            return {}
        vote, _ = self.vote.hold(context, context.target_text)
        context.chain.vote.value = vote
        return {"voters": len(vote["voters"])}
