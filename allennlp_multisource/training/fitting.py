"""The phases that fit a head for spans or classes without epochs: thresholds, and a logistic regression."""

import logging
import math
from collections.abc import Sequence
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance
from allennlp.nn.util import move_to_device
from overrides import overrides

from allennlp_multisource.data.fields import FEATURE_NAMESPACE, collate, example_of, examples_in
from allennlp_multisource.models.headed import Headed
from allennlp_multisource.modules.heads.chain import chain_of
from allennlp_multisource.training.context import Context
from allennlp_multisource.training.epochs import prefixed
from allennlp_multisource.training.phases import Phase

logger = logging.getLogger(__name__)


def _model_of(context: Context) -> Headed:
    """Return the model in evaluation mode, or raise an error unless its head learns a consensus."""
    if not isinstance(context.model, Headed) or chain_of(context.model):
        raise ConfigurationError(
            "The phases 'calibrate', 'domain_labels' and 'linear' are for the model 'headed', with the head "
            "`spans`, `class` or `classes`."
        )
    return context.model.eval()


@Phase.register("calibrate")
class CalibrationPhase(Phase):
    """Chooses the head's thresholds and temperature on the dev set."""

    def __init__(self, name: str = "calibrating", domains: Optional[list[str]] = None) -> None:
        super().__init__(name, domains)

    @torch.no_grad()
    def run(self, context: Context) -> dict[str, Any]:
        """Calibrate the head, and return the dev scores that it then has. Without a dev set, do nothing."""
        model, dev = _model_of(context), context.validation
        if not dev:
            return {}
        loader = context.validation_loader.view(dev)
        batches = [(model.logits(**batch), examples_in(batch["metadata"])) for batch in loader]
        rows = [row for logits, _ in batches for row in logits.cpu()]
        model.head.calibrate(rows, [each.reference for _, examples in batches for each in examples])
        for batch in batches:
            model.head.predict(*batch)
        metrics = prefixed("best_validation_", model.get_metrics(reset=True))
        if not context.has_gold_dev:
            metrics["validation_against"] = "the annotators' consensus"
        logger.info("%s: the dev score is %.2f", self.name, 100 * metrics["best_validation_score"])
        return metrics


@Phase.register("domain_labels")
class DomainLabelsPhase(Phase):
    """From here on, the head predicts only the labels that `domains` have."""

    def __init__(self, domains: list[str], name: str = "keeping the domain's labels") -> None:
        super().__init__(name, domains)

    @overrides
    def run(self, context: Context) -> dict[str, Any]:
        """Rule out the labels that no target of the domains has, and return the others."""
        model = _model_of(context)
        records: Any = (example_of(each).target for each in context.labelled + context.validation)
        kept = {span.label for record in records for span in record.span_set(model.space.scheme).spans}
        model.head.rule_out(kept)
        return {"labels": sorted(kept)}


@Phase.register("linear")
class LinearPhase(CalibrationPhase):
    """Fits the logistic regression over tf-idf by L-BFGS, and calibrates it.

    Records that were held out for that are learned from afterwards.

    A `recurring` vocabulary lacks the features that only one document has. Those would soak up that
    document's oddity or wrong label, which the shared features then need not explain. So while fitting, each
    document has one feature of its own, as long as all of those together, whose weights are then thrown away.

    # Parameters

    inverse_penalties : values of scikit-learn's `C`, of which the dev set chooses one
    pair_weights : what a pair of words may count for beside single words, chosen in the same way
    """

    def __init__(
        self,
        name: str = "fitting",
        inverse_penalties: Optional[list[float]] = None,
        pair_weights: Optional[list[float]] = None,
    ) -> None:
        super().__init__(name)
        self.inverse_penalties = inverse_penalties or [1.0, 3.0, 10.0, 30.0, 100.0]
        self.pair_weights = pair_weights or [0.7, 0.2]

    @overrides
    def run(self, context: Context) -> dict[str, Any]:
        """Fit with the settings that have the lowest dev loss, and return those with the dev scores.

        For each weight of pairs, the penalty is weakened until the dev loss rises. Without a dev set, the
        first weight and the middle penalty are taken.
        """
        model, dev = _model_of(context), context.validation
        if not hasattr(model, "linear") or model.bag.weighting != "tfidf":
            raise ConfigurationError(
                "The phase 'linear' fits a logistic regression over tf-idf. Leave out the model's "
                "`text_field_embedder`, `hidden_dim` and `weighting`, or use the phase 'train'."
            )
        rarity = model.bag.rarity.clone()
        ids = model.vocab.get_token_to_index_vocabulary(FEATURE_NAMESPACE)
        is_pair = rarity.new_tensor(["_" in name for name in ids]).bool()
        left_out = {id(each): _left_out(each, ids) for each in context.labelled + dev}
        rarity_in_one = math.log((1 + len(context.labelled)) / 2) + 1  # of a feature that one document has

        def fit(instances: Sequence[Instance], pair_weight: float, inverse_penalty: float) -> None:
            model.bag.rarity.copy_(rarity.where(~is_pair, pair_weight * rarity))
            squares = np.array([left_out[id(each)] for each in instances]) @ [1, pair_weight**2]
            _fit(model, instances, inverse_penalty, own=rarity_in_one * np.sqrt(squares))

        losses: dict[tuple[float, float], float] = {}
        for pair_weight in self.pair_weights if dev else ():
            last = float("inf")
            for inverse_penalty in self.inverse_penalties:
                fit(context.labelled, pair_weight, inverse_penalty)
                losses[pair_weight, inverse_penalty] = loss = _dev_loss(model, dev)
                if loss > last:  # and a weaker penalty would overfit even more
                    break
                last = loss
        middle = self.pair_weights[0], self.inverse_penalties[len(self.inverse_penalties) // 2]
        chosen = min(losses, key=losses.__getitem__, default=middle)
        fit(context.labelled, *chosen)
        metrics = super().run(context)
        if context.validation_is_held_out:
            fit(context.labelled + dev, *chosen)
        return metrics | {"pair_weight": chosen[0], "inverse_penalty": chosen[1]}


def _left_out(instance: Instance, ids: dict[str, int]) -> list[float]:
    """Return how much of a document the vocabulary `ids` lacks, for single words and for pairs.

    Each figure is the sum of log(1 + count) squared over the missing features.
    """
    squares = [0.0, 0.0]
    for name, count in instance["features"].features.items():
        if name not in ids:
            squares["_" in name] += math.log1p(abs(count)) ** 2
    return squares


def _as_batch(model: Headed, instances: Sequence[Instance], labels: str) -> tuple[dict[str, Any], Any]:
    """Return the features of all instances, and the head's targets from each example's attribute `labels`."""
    device = model.bag.bias.device
    batch = move_to_device(collate(instances), device)
    given = [getattr(example, labels) for example in examples_in(batch["metadata"])]
    return batch["features"], model.head.targets(given, device)


@torch.no_grad()
def _dev_loss(model: Headed, instances: Sequence[Instance]) -> float:
    """Return the logistic regression's mean loss on the instances' references."""
    bags, targets = _as_batch(model, instances, "reference")
    return float(model.head.loss(model.bag(**bags), targets))


def _fit(model: Headed, instances: Sequence[Instance], inverse_penalty: float, own: np.ndarray) -> None:
    """Minimise the summed loss plus |weights|^2 / (2 `inverse_penalty`), starting from the present weights.

    `own` is the value of each document's own feature, whose weights are thrown away afterwards.
    """
    bags, targets = _as_batch(model, instances, "target")
    shared = model.bag.table.weight.data
    weights = torch.cat([shared, shared.new_zeros(len(own), shared.shape[1])]).requires_grad_()
    optimizer = torch.optim.LBFGS(
        [weights, model.bag.bias],
        max_iter=50,
        tolerance_change=1e-2,
        history_size=10,
        line_search_fn="strong_wolfe",
    )
    features = model.bag.matrix(**bags, own=own)

    def loss() -> torch.Tensor:
        """SciPy multiplies with the sparse features, in both directions, many times faster than torch."""
        optimizer.zero_grad()
        products = weights.new_tensor(features @ weights.detach().cpu().numpy()).requires_grad_()
        penalty = weights.square().sum() / (2 * inverse_penalty)
        value = len(instances) * model.head.loss(products + model.bag.bias, targets) + penalty
        value.backward()
        weights.grad += weights.new_tensor(features.T @ products.grad.cpu().numpy())
        return value

    optimizer.step(loss)
    shared.copy_(weights.data[: len(shared)])
    optimizer.zero_grad()
