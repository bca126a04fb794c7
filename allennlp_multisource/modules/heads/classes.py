"""The heads for one class a document, and for several."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress, pairwise

import torch
from numpy import ndarray
from torch import Tensor
from torch.nn import functional

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.modules.heads.base import (
    FEWEST_TO_CALIBRATE,
    THRESHOLDS,
    ConsensusHead,
    Head,
    switch_off,
)
from allennlp_multisource.runtime.schemes import Scheme

_TEMPERATURES = (1.0, 1.15, 1.3, 1.5, 1.75, 2.0, 2.5, 3.0)
"""None is below 1, since a dev set's single labels would undo what was learned of disagreement."""
_FEWEST_FOR_A_THRESHOLD = 10
"""With fewer true classes in the dev set, the thresholds stay as they are."""
_LEAST_F1 = 0.2
"""A lower F1 would give a threshold at which nearly every class is predicted."""


Targets = tuple[Tensor, Tensor]
"""Each class's probability in each document, and how much that counts. An unknown one has no weight."""


class _DocumentHead(ConsensusHead):
    """A linear layer over the mean of a document's states. With no `input_dim` the states are the logits.

    An item's several texts have a mean each. The layer reads them side by side, with the distance and the
    product of each two neighbours, which say how alike those are (Conneau et al. 2017).
    """

    scheme = Scheme.PLAIN
    temperature: Tensor

    def __init__(self, labels: list[str], input_dim: int, text_count: int = 1) -> None:
        super().__init__(labels)
        self.text_count, width = text_count, input_dim * (3 * text_count - 2)
        self.projection = torch.nn.Linear(width, len(labels)) if width else torch.nn.Identity()
        self.register_buffer("temperature", torch.ones(()))

    def forward(self, states: Tensor, text_numbers: Tensor) -> Tensor:
        """Return each document's logits, of shape (batch, classes).

        `text_numbers` has the shape (batch, length). It says which of the item's texts each word is from,
        counting from 1, so padding is in no mean.
        """
        means = []
        for number in range(1, self.text_count + 1):
            is_own = (text_numbers == number).to(states.dtype)[:, :, None]
            means.append((states * is_own).sum(1) / is_own.sum(1))  # (batch, dim)
        compared = [each for one, two in pairwise(means) for each in ((one - two).abs(), one * two)]
        return self.projection(torch.cat(means + compared, 1))

    def rule_out(self, kept: Collection[str]) -> None:
        switch_off(self.projection, [label not in kept for label in self.labels])

    def _probabilities(self, record: Record) -> list[float]:
        """Return the consensus's probability of each class, or without those 1 for the record's classes."""
        known = record.probabilities
        if known is None:
            given = (record.span_set(Scheme.PLAIN) or SpanSet()).classes
            known = {fine: 1.0 for name in given for fine in record.scope().fine(name)}
        return [known.get(label, 0.0) for label in self.labels]

    def calibrate(self, logits: Sequence[Tensor], records: Sequence[Record]) -> None:
        """Choose the temperature with the lowest loss on the dev set, if that has enough records."""
        if len(records) >= FEWEST_TO_CALIBRATE:
            scores, targets = torch.stack(list(logits)), self.targets(records, torch.device("cpu"))
            best = min(_TEMPERATURES, key=lambda each: float(self.loss(scores / each, targets)))
            self.temperature.fill_(best)


@Head.register("class")
class ClassHead(_DocumentHead):
    """One class a document, by a softmax. It learns from the consensus's probabilities of all classes."""

    task = Task.CLASS

    def outputs(self, logits: Tensor) -> Tensor:
        return (logits / self.temperature).softmax(1)

    def targets(self, records: Sequence[Record], device: torch.device) -> Targets:
        """Return each document's distribution over the classes, with a weight of 0 if that is unknown."""
        values = torch.tensor(list(map(self._probabilities, records)), device=device)
        totals = values.sum(1, keepdim=True)
        return values / totals.clamp(min=1e-9), (totals > 0).float()

    def loss(self, logits: Tensor, targets: Targets) -> Tensor:
        """Return the mean cross-entropy between the targets' distributions and the softmax."""
        values, weights = targets
        return -(weights * values * logits.log_softmax(1)).sum() / len(logits)

    def decode(self, outputs: ndarray, length: int) -> SpanSet:
        return SpanSet.of_classes([self.labels[int(outputs.argmax())]])


@Head.register("classes")
class ClassesHead(_DocumentHead):
    """Any number of classes a document, each by a sigmoid. One that nobody was asked about is not trained.

    The thresholds are chosen on the dev set, for the best micro F1. With calibrated probabilities the best
    threshold is half of that F1 (Lipton, Elkan and Narayanaswamy 2014), so that is where they start. Another
    is taken, for all classes and then for each, only if it gains more than chance would.
    """

    task = Task.CLASSES

    def __init__(self, labels: list[str], input_dim: int, text_count: int = 1) -> None:
        super().__init__(labels, input_dim, text_count)
        self.register_buffer("thresholds", torch.full((len(labels),), THRESHOLDS[0]))

    def outputs(self, logits: Tensor) -> Tensor:
        return (logits / self.temperature).sigmoid()

    def targets(self, records: Sequence[Record], device: torch.device) -> Targets:
        """Return each class's probability, and its weight: 1 if it is there, and else `negative_weights`."""
        values = torch.tensor(list(map(self._probabilities, records)), device=device)
        weights = values.new_tensor(
            [[each * record.is_labelled for each in self.negative_weights(record)] for record in records]
        )
        return values, weights.maximum((values > 0.5).float())

    def loss(self, logits: Tensor, targets: Targets) -> Tensor:
        """Return the weighted binary cross-entropy, summed over the classes and averaged over documents."""
        return functional.binary_cross_entropy_with_logits(logits, *targets, reduction="sum") / len(logits)

    def decode(self, outputs: ndarray, length: int) -> SpanSet:
        return SpanSet.of_classes(compress(self.labels, outputs > self.thresholds.cpu().numpy()))

    def calibrate(self, logits: Sequence[Tensor], records: Sequence[Record]) -> None:
        """Choose the temperature, and then the thresholds as the class's docstring describes."""
        super().calibrate(logits, records)
        chances = (torch.stack(list(logits)) / float(self.temperature)).sigmoid()  # (records, classes)
        as_given = [replace(each, probabilities=None) for each in records]
        is_true, weights = self.targets(as_given, chances.device)
        if is_true.sum() < _FEWEST_FOR_A_THRESHOLD:
            return
        margin = 0.5 / float(is_true.sum()) ** 0.5  # about a standard error of F1

        def f1(thresholds: Tensor) -> float:
            given = (chances > thresholds) * weights
            return float(2 * (given * is_true).sum() / (given.sum() + is_true.sum()))

        def better(current: Tensor, others: list[Tensor]) -> Tensor:
            other = max(others, key=f1)
            return other if f1(other) > f1(current) + margin else current

        for_all = torch.ones(len(self.labels))
        shared = [each * for_all for each in THRESHOLDS]
        best_f1 = max(*map(f1, shared), _LEAST_F1)
        best = better(best_f1 / 2 * for_all, shared)
        for column in (is_true.sum(0) >= 2 * FEWEST_TO_CALIBRATE).nonzero():
            best = better(best, [best.index_fill(0, column, each) for each in THRESHOLDS])
        self.thresholds.copy_(best)
