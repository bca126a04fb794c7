"""What a model asks of its head, and what the heads that learn a consensus have in common."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, ClassVar, Optional

import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from numpy import ndarray
from torch import Tensor

from allennlp_multisource.data.example import Example
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.metrics.spans import Scorer, against_gold
from allennlp_multisource.modules.sources.base import Encoded
from allennlp_multisource.runtime.classifying import text_numbers
from allennlp_multisource.runtime.schemes import Scheme

UNFIRED_WEIGHT = 0.3
"""How much a record counts as a negative example, when all that is known is that a rule did not fire."""
THRESHOLDS = (0.4, 0.35, 0.45, 0.3, 0.5, 0.25, 0.2, 0.6)
"""Those to try on the dev set. The first is kept if that is too small, and the earlier wins a tie."""
FEWEST_TO_CALIBRATE = 50


class Head(Registrable):
    """The part of a model that knows about labels: it has the loss, the decoder and the scores.

    A head's constructor is given those that it names of `model`, `labels` (the types or classes, in the order
    of their ids), `input_dim` and `text_count`.
    """

    task: Task
    scorer: Scorer
    """Counts the predictions that match the references, between two resets of the metrics."""
    domain: Optional[str] = None
    """The one domain that the head was fitted to, if it was."""

    def prepare(self, examples: Sequence[Example]) -> None:
        """Look at the training examples, once, before training."""

    def run(self, encoded: Encoded, examples: Sequence[Example]) -> dict[str, Any]:
        """Return a batch's `loss`. Outside training, also predict, and count the matches in `scorer`."""
        raise NotImplementedError

    def metrics(self) -> dict[str, float]:
        """Return the `score`, by which the best epoch is chosen, and whatever else the progress bar shows."""
        raise NotImplementedError

    def tallies(self) -> list[Counter[Any]]:
        """Return the counts behind `metrics`."""
        return [self.scorer.counts]


class ConsensusHead(torch.nn.Module, Head):
    """A head that learns one labelling a record: the `target` that the reader `consensus` makes."""

    scheme: ClassVar[Scheme]
    thresholds: Tensor
    text_count = 1
    """How many of an item's texts the head keeps apart."""

    def __init__(self, labels: list[str]) -> None:
        super().__init__()
        self.labels = labels
        self.scorer = Scorer(self.scheme)

    def forward(self, states: Tensor, text_numbers: Tensor) -> Tensor:
        """Return the logits for states of shape (batch, length, dim).

        `text_numbers` (batch, length) says which of an item's texts each word is in, from 1. Padding has 0.
        """
        raise NotImplementedError

    def outputs(self, logits: Tensor) -> Tensor:
        """Turn logits into what `runtime` decodes and an export's graph gives, such as probabilities."""
        return logits

    def targets(self, records: Sequence[Record], device: torch.device) -> Any:
        """Return the records' own labels as the tensors that `loss` takes."""
        raise NotImplementedError

    def loss(self, logits: Tensor, targets: Any) -> Tensor:
        """Return the mean loss of a batch's records."""
        raise NotImplementedError

    def decode(self, outputs: ndarray, length: int) -> SpanSet:
        """Return one record's labels, given its `outputs` and its number of tokens."""
        raise NotImplementedError

    def calibrate(self, logits: Sequence[Tensor], records: Sequence[Record]) -> None:
        """Choose thresholds or a temperature, from each dev record's logits and its labels."""
        raise NotImplementedError

    def rule_out(self, kept: Collection[str]) -> None:
        """From now on, predict no other labels than these."""
        raise NotImplementedError

    def logits(
        self, encoded: Encoded, examples: Sequence[Example], numbers: Optional[Tensor] = None
    ) -> Tensor:
        """Call `forward`. Its `text_numbers` come from the examples, unless prediction gives `numbers`."""
        if self.text_count == 1:
            numbers = encoded.mask.long()
        elif numbers is None:
            numbers = encoded.lengths.new_tensor(text_numbers([each.words or [] for each in examples]))
        return self(encoded.states, numbers)

    def run(self, encoded: Encoded, examples: Sequence[Example]) -> dict[str, Any]:
        """Return the `loss` of the examples' targets and, outside training, each text's `span_sets`."""
        for example in examples:
            self._check(example)
        logits = self.logits(encoded, examples)
        records = [each.target or each.record.without_labels() for each in examples]
        output: dict[str, Any] = {"loss": self.loss(logits, self.targets(records, logits.device))}
        if not self.training:
            output["span_sets"] = self.predict(logits, examples)
        return output

    def _check(self, example: Example) -> None:
        """Refuse an example from another reader, or one whose labels this head could never give."""
        if example.has_training_labels and example.target is None:
            raise ConfigurationError(f"The head `{self.task.value}` needs the dataset reader 'consensus'.")
        record = example.reference
        fits = record.is_document == self.task.classifies and not (self.task.is_flat and record.has_overlaps)
        if record.has_own_labels and not fits:
            raise InputError(
                f"{record.origin}: these labels do not fit the head `{self.task.value}`. "
                "Run `init` on this data, which chooses the head."
            )

    def predict(self, logits: Tensor, examples: Sequence[Example]) -> list[SpanSet]:
        """Return each example's predicted labels, and count their matches in `scorer`."""
        outputs = self.outputs(logits).detach().cpu().numpy()
        found = [self.decode(own, each.size) for own, each in zip(outputs, examples, strict=True)]
        for given, expected in against_gold(found, [each.reference for each in examples], self.scheme):
            self.scorer.add_sets(given, expected)
        for example in examples:
            self.scorer.count_record(example.reference.has_own_labels, example.has_gold)
        return found

    def metrics(self) -> dict[str, float]:
        score = self.scorer.score().f1
        return {"score": score, "accuracy": score} if self.task is Task.CLASS else {"score": score}

    def negative_weights(self, record: Record) -> list[float]:
        """Return, for each label, how much weight the record has as an example of not having it.

        That is 1 if its sources were asked about the label, 0 if they were not, and little for a rule that
        did not fire.
        """
        scope = record.scope()
        if scope.abstains:
            return [UNFIRED_WEIGHT] * len(self.labels)
        return [float(scope.knows is None or label in scope.knows) for label in self.labels]


@torch.no_grad()
def switch_off(layer: torch.nn.Linear, outputs: list[bool]) -> None:
    """Make the chosen outputs of a layer so low that they are never predicted."""
    layer.weight[outputs] = 0
    layer.bias[outputs] = -100
