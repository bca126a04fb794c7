"""One phase's epochs: AllenNLP's training and validation steps, in a loop that resumes exactly."""

import copy
import logging
import time
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Optional, TextIO

import numpy as np
import torch
from allennlp.nn.util import dist_reduce_sum
from allennlp.training import GradientDescentTrainer
from allennlp.training.metric_tracker import MetricTracker
from overrides import overrides

from allennlp_multisource.data.fields import examples_in
from allennlp_multisource.errors import InputError
from allennlp_multisource.files.progress import progress
from allennlp_multisource.training import processes

logger = logging.getLogger(__name__)

WATCHER: ContextVar[Optional[TextIO]] = ContextVar("watcher", default=None)
"""Where one bar for a whole phase is drawn, for a caller who has silenced AllenNLP's own."""


def prefixed(prefix: str, metrics: dict[str, Any]) -> dict[str, Any]:
    """Return the metrics with `prefix` before each name, as `metrics.json` has them."""
    return {prefix + name: value for name, value in metrics.items()}


class DivergedError(InputError):
    """The loss is no longer a number."""


class EpochTrainer(GradientDescentTrainer):
    """AllenNLP's trainer, with a loop over epochs that goes on after a crash as if there had been none.

    Each epoch's randomness comes from the seed and the epoch's number, and one file, replaced
    atomically, holds both the latest state and the best weights.
    """

    _epochs_completed: int
    _should_validate_this_epoch: bool

    def run(self, name: str, seed: list[int], checkpoint: Path, patience: Any, metric: Any) -> dict[str, Any]:
        """Train one phase, leave its best weights in the model, and return its metrics.

        `name` is for the log, and `seed` decides the batches and the dropout. The state is saved to
        `checkpoint` after each epoch, and resumed from there. Training stops after `patience` epochs without
        a better `metric`.
        """
        self._phase_name = name
        self._metric_tracker = tracker = MetricTracker(metric, patience)
        best, metrics, validates = self._resume(checkpoint)
        for callback in self._callbacks:
            callback.on_start(self, is_primary=self._primary)
        if self._epochs_completed:  # `should_validate_callback` starts as if this were the first epoch
            self._should_validate_this_epoch = validates
        steps = (self._num_epochs - self._epochs_completed) * len(self.data_loader)
        self._bar = progress(None, name, total=steps, file=WATCHER.get(), disable=WATCHER.get() is None)
        while self._epochs_completed < self._num_epochs and not tracker.should_stop_early():
            epoch, started = self._epochs_completed, time.perf_counter()
            entropy = np.random.SeedSequence([*seed, epoch, processes.rank()])
            torch.manual_seed(int(entropy.generate_state(1)[0]))
            self.data_loader.start_epoch(seed, epoch)
            metrics |= prefixed("training_", self._train_epoch(epoch))
            seconds = [*metrics.get("epoch_seconds", []), time.perf_counter() - started]
            metrics |= {"epoch": epoch, "epoch_seconds": seconds}

            validation = self._validate(epoch)
            metrics |= prefixed("validation_", validation)
            if validation:
                if tracker.state_dict()["best_so_far"] == 0:  # on little data, F1 is 0 for many epochs
                    tracker.clear()
                tracker.add_metrics(validation)
            # Until some epoch has been scored, the latest one counts as the best.
            is_best = tracker.is_best_so_far() if validation else "validation_loss" not in metrics
            if is_best:
                best = self._averaged_weights()
                metrics["best_epoch"] = epoch
                metrics |= prefixed("best_validation_", validation)

            score = tracker.combined_score(validation) if validation else None
            shown = "" if score is None else f", validation {abs(score):.4f}{' *' * is_best}"
            logger.info("%s, epoch %d: loss %.3f%s", name, epoch + 1, metrics["training_loss"], shown)
            if self._learning_rate_scheduler is not None:
                self._learning_rate_scheduler.step(score)
            for callback in self._callbacks:
                callback.on_epoch(self, metrics=metrics, epoch=epoch, is_primary=self._primary)
            self._epochs_completed, self._batches_in_epoch_completed = epoch + 1, 0
            processes.save(self._state() | {"best": best, "metrics": metrics}, checkpoint)
            if self._checkpointer is not None:
                self._checkpointer.maybe_save_checkpoint(self, self._epochs_completed, 0)
        self._bar.close()
        for callback in self._callbacks:
            callback.on_end(self, metrics=metrics, epoch=metrics.get("epoch"), is_primary=self._primary)
        if best is not None:
            self.model.load_state_dict(best)
        return metrics

    def _validate(self, epoch: int) -> dict[str, float]:
        """Return the metrics on the dev set, over all processes, or nothing if this epoch is not scored."""
        if self._validation_data_loader is None or not self._should_validate_this_epoch:
            return {}
        with torch.no_grad():
            loss, _, batches = self._validation_loss(epoch)
        for tally in self.model.tallies():
            for rank, part in enumerate(processes.gather(tally)):
                if rank != processes.rank():
                    tally.update(part)
        return self.model.get_metrics(reset=True) | {"loss": dist_reduce_sum(loss) / dist_reduce_sum(batches)}

    @property
    def _averages(self) -> dict[str, torch.Tensor]:
        """The moving average of each trained weight, by name. It is empty if the phase has none."""
        return {} if self._moving_average is None else self._moving_average.state_dict()["shadows"]

    def _averaged_weights(self) -> dict[str, torch.Tensor]:
        """Return a copy of the weights to keep: their moving average, if the phase has one."""
        if self._moving_average is None:
            return copy.deepcopy(self.model.state_dict())
        self._moving_average.assign_average_value()
        weights = copy.deepcopy(self.model.state_dict())
        self._moving_average.restore()
        return weights

    def _stateful(self) -> dict[str, Any]:
        """Return, by name, the parts whose `state_dict` a checkpoint holds."""
        parts = {
            "model": self.model,
            "optimizer": self.optimizer,
            "scheduler": self._learning_rate_scheduler,
            "scaler": self._scaler,
            "tracker": self._metric_tracker,
            **{f"callback {index}": callback for index, callback in enumerate(self._callbacks)},
        }
        return {name: part for name, part in parts.items() if part is not None}

    def _state(self) -> dict[str, Any]:
        """Return all that is needed to go on from here exactly."""
        state = {name: part.state_dict() for name, part in self._stateful().items()}
        return state | {
            "averages": self._averages,
            "epochs": self._epochs_completed,
            "steps": self._total_batches_completed,
            "validates": self._should_validate_this_epoch,
        }

    def _resume(self, checkpoint: Path) -> tuple[Any, dict[str, Any], bool]:
        """Load the checkpoint, if there is one.

        Returns the best weights so far, the metrics so far, and whether the next epoch is to be scored.
        """
        state = processes.load(checkpoint)
        if state is None:
            return None, {}, True
        for name, part in self._stateful().items():
            part.load_state_dict(state[name])
        # `MovingAverage.load_state_dict` would go on to average a copy of the model, not the model.
        for name, average in state["averages"].items():
            self._averages[name].copy_(average)
        self._epochs_completed, self._total_batches_completed = state["epochs"], state["steps"]
        logger.info("%s: resuming after epoch %d", self._phase_name, state["epochs"])
        return state["best"], state["metrics"], state.get("validates", True)

    @overrides(check_signature=False)
    def batch_outputs(self, batch: dict[str, Any], for_training: bool) -> dict[str, Any]:
        """Run the model on a batch, and stop with the likely cause if the loss is not finite."""
        outputs = super().batch_outputs(batch, for_training)
        self._bar.update(for_training)
        if not torch.isfinite(outputs["loss"]):
            origin = examples_in(batch["metadata"])[0].record.origin
            raise DivergedError(
                f"{self._phase_name}, epoch {self._epochs_completed + 1}: the loss is "
                f"{outputs['loss'].item()} on the batch with {origin}. {self._cause()}"
            )
        return outputs

    def _cause(self) -> str:
        """Return advice for a loss that is not finite, going by the size of the largest weight."""
        sizes = {
            name: each.detach().abs().max() for name, each in self.model.named_parameters() if each.numel()
        }
        name = max(sizes, key=lambda each: float(sizes[each].nan_to_num(np.inf)))
        state = f"has grown to {sizes[name]:.3g}" if sizes[name].isfinite() else "is no longer finite"
        if self._total_batches_completed == 0 or sizes[name] < 1e3:
            found = "" if sizes[name].isfinite() else f"The weight {name} is not finite. "
            return f"{found}Check the data and any pretrained vectors for huge or missing numbers."
        rate = self.optimizer.param_groups[0]["lr"]
        return f"The weight {name} {state}: lower the learning rate (now {rate:g}) or set grad_norm."
