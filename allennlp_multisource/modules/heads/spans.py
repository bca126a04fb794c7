"""The head for spans that may nest or overlap. `runtime/heads.py` has its formula and its decoder."""

from collections.abc import Sequence

import torch
from numpy import ndarray
from torch import Tensor
from torch.nn import functional

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.modules.heads.base import FEWEST_TO_CALIBRATE, THRESHOLDS, Head, Targets
from allennlp_multisource.runtime.heads import SPAN_BIAS, best_spans, span_chances
from allennlp_multisource.runtime.schemes import Scheme

_FIRST_BIAS = -3.0


@Head.register("spans")
class SpanHead(Head):
    """Scores every span of a sentence as every type, each with a sigmoid of its own.

    A span's score joins its words' chances of starting, ending and lying inside one with a product of its two
    ends, as in Efficient GlobalPointer (Su et al. 2022). The words' own chances are trained too, which makes
    a few hundred steps enough. A span that touches an unknown word, or has a type that the record's sources
    were not asked about, is left out of the loss.

    # Parameters

    pair_dim : of the two vectors whose product says whether a start and an end belong together
    """

    task = Task.SPANS

    def __init__(self, labels: list[str], input_dim: int, pair_dim: int = 64) -> None:
        super().__init__(labels, input_dim)
        self.words, self.pairs = (
            torch.nn.Linear(input_dim, 3 * len(labels)),
            torch.nn.Linear(input_dim, 2 * pair_dim),
        )
        torch.nn.init.constant_(self.words.bias, _FIRST_BIAS)
        self.scale = pair_dim**-0.25
        self.register_buffer("thresholds", torch.tensor(THRESHOLDS[:1]))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return torch.cat([self.words(states), self.pairs(states) * self.scale], 2)

    def span_logits(self, outputs: Tensor) -> Tensor:
        """Of shape (batch, types, first word, last word)."""
        count = 3 * len(self.labels)
        start, end, inside = functional.logsigmoid(outputs[..., :count]).transpose(1, 2).chunk(3, 1)
        query, key = outputs[..., count:].chunk(2, 2)
        total = inside.cumsum(2)  # (batch, types, length)
        edges = (start + inside - total)[..., None] + (end + total)[..., None, :]
        return edges + (query @ key.transpose(1, 2))[:, None] + SPAN_BIAS

    def targets(self, records: Sequence[Record], device: torch.device) -> Targets:
        length = max(record.length for record in records)
        values = torch.zeros(len(records), len(self.labels), length, length)
        is_unknown = torch.ones(len(records), length)
        for row, record in enumerate(records):
            own = record.span_set(Scheme.BIO) or SpanSet(unknown=frozenset(range(record.length)))
            is_unknown[row, : record.length] = 0
            is_unknown[row, list(own.unknown)] = 1
            for start, end, label in own.only(self.ids).spans:
                values[row, self.ids[label], start, end - 1] = 1
        unknown = is_unknown.cumsum(1)
        is_seen = ((unknown - is_unknown)[:, :, None] == unknown[:, None]).triu()  # (batch, length, length)
        by_type = torch.tensor(list(map(self.known_weights, records)))  # (batch, types)
        return Targets(
            values.to(device), (by_type[:, :, None, None] * is_seen[:, None]).maximum(values).to(device)
        )

    def loss(self, logits: Tensor, targets: Targets) -> Tensor:
        values, weights = targets
        of_spans = functional.binary_cross_entropy_with_logits(
            self.span_logits(logits), values, weights, reduction="sum"
        )
        starts, ends = values.sum(3), values.sum(2)  # each (batch, types, length)
        wanted = torch.cat([starts, ends, (starts - ends).cumsum(2) + ends], 1).clamp(max=1)
        known = weights.diagonal(dim1=2, dim2=3).repeat(1, 3, 1).maximum(wanted)
        by_word = logits[..., : wanted.shape[1]].transpose(1, 2)
        of_words = functional.binary_cross_entropy_with_logits(by_word, wanted, known, reduction="sum")
        return (of_spans + of_words) / len(logits)

    def decode(self, outputs: ndarray, length: int) -> SpanSet:
        return SpanSet.of(best_spans(span_chances(outputs[:length], self.labels), float(self.thresholds[0])))

    def calibrate(self, logits: Sequence[Tensor], records: Sequence[Record]) -> None:
        expected = [record.span_set(Scheme.BIO) or SpanSet() for record in records]
        if sum(len(each.spans) for each in expected) < FEWEST_TO_CALIBRATE:
            return
        pairs = zip(logits, records, strict=True)
        chances = [span_chances(own[: record.length].numpy(), self.labels) for own, record in pairs]

        def f1(threshold: float) -> float:
            scorer = Scorer(Scheme.PLAIN)  # which counts exact matches alone
            for record, own, wanted in zip(records, chances, expected, strict=True):
                scorer.add_sets(
                    SpanSet.of(best_spans(own, threshold)).only(record.scope().knows or self.ids), wanted
                )
            return scorer.score().f1

        self.thresholds.fill_(max(THRESHOLDS, key=f1))
