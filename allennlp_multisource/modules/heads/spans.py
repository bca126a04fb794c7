"""The head for spans that may nest or overlap. `runtime/heads.py` has its formula and its decoder."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from numpy import ndarray
from torch import Tensor
from torch.nn import functional

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.modules.heads.base import (
    FEWEST_TO_CALIBRATE,
    THRESHOLDS,
    ConsensusHead,
    Head,
    switch_off,
)
from allennlp_multisource.runtime.heads import SPAN_BIAS, best_spans, span_chances
from allennlp_multisource.runtime.schemes import Scheme

_FIRST_BIAS = -3.0
"""The starting logit of a word's starting, ending or lying inside a span, which few words do."""
_BLOCK = 400
"""The loss takes so many first words at a time, and the last words of that block and the next."""


class SpanTargets(NamedTuple):
    """A batch's true spans, and what is unknown about the others, as the tensors that the loss takes."""

    spans: Tensor  # (spans, 4): each one's row in the batch, type, first word and last word
    is_unknown: Tensor  # (batch, length), true at padding too
    by_type: Tensor  # (batch, types): how much it says that a record has no such span


@Head.register("spans")
class SpanHead(ConsensusHead):
    """Scores every span of a sentence as every type, each with a sigmoid of its own.

    A span's score joins its words' chances of starting, ending and lying inside one with a product of its two
    ends, as in Efficient GlobalPointer (Su et al. 2022). The words' own chances are trained too, which makes
    a few hundred steps enough. A span that touches an unknown word, or has a type that the record's sources
    were not asked about, is left out of the loss.

    # Parameters

    pair_dim : of the two vectors whose product says whether a start and an end belong together
    """

    task, scheme = Task.SPANS, Scheme.BIO

    def __init__(self, labels: list[str], input_dim: int, pair_dim: int = 64) -> None:
        super().__init__(labels)
        self.ids = {label: number for number, label in enumerate(labels)}
        self.words = torch.nn.Linear(input_dim, 3 * len(labels))
        self.pairs = torch.nn.Linear(input_dim, 2 * pair_dim)
        torch.nn.init.constant_(self.words.bias, _FIRST_BIAS)
        self.scale = pair_dim**-0.25
        self.register_buffer("thresholds", torch.tensor(THRESHOLDS[:1]))

    def forward(self, states: Tensor, text_numbers: Tensor) -> Tensor:
        """Return each word's logits by type, and then its query and its key: (batch, length, width)."""
        return torch.cat([self.words(states), self.pairs(states) * self.scale], 2)

    def span_logits(self, outputs: Tensor) -> Tensor:
        """Turn `forward`'s outputs into a logit for each span: (batch, types, first word, last word).

        A logit sums the log chances that its first word starts a span, that its last ends one, and that each
        of its words lies inside one. To that comes the product of its two ends. Entries whose last word is
        before their first mean nothing.
        """
        start, end, inside = functional.logsigmoid(self._by_word(outputs)).unbind(2)
        query, key = outputs[..., 3 * len(self.labels) :].chunk(2, 2)
        total = inside.cumsum(2)  # (batch, types, length)
        edges = (start + inside - total)[..., None] + (end + total)[..., None, :]
        return edges + (query @ key.transpose(1, 2))[:, None] + SPAN_BIAS

    def _by_word(self, outputs: Tensor) -> Tensor:
        """Return the logits of starting, ending and lying inside a span: (batch, types, 3, length)."""
        return outputs[..., : 3 * len(self.labels)].transpose(1, 2).unflatten(1, (-1, 3))

    def targets(self, records: Sequence[Record], device: torch.device) -> SpanTargets:
        """Return the records' spans as tensors. The words of a span with a coarse type count as unknown.

        The result has a row (record, type, first word, last word) for each span, a mask of the unknown words
        that includes the padding, and for each record and type the weight of a span that was not marked.
        """
        spans = []
        is_unknown = torch.ones(len(records), max(record.length for record in records), dtype=torch.bool)
        for row, record in enumerate(records):
            own = record.span_set(Scheme.BIO) or SpanSet(unknown=frozenset(range(record.length)))
            is_unknown[row, : record.length] = False
            is_unknown[row, list(own.unknown)] = True
            for start, end, _ in own.only(dict(record.scope().coarse)).spans:  # its type is not known
                is_unknown[row, start:end] = True
            spans += [
                (row, self.ids[label], start, end - 1) for start, end, label in own.only(self.ids).spans
            ]
        by_type = torch.tensor(list(map(self.negative_weights, records)), device=device)
        places = torch.tensor(spans, dtype=torch.int64, device=device).view(-1, 4)
        return SpanTargets(places, is_unknown.to(device), by_type)

    def loss(self, logits: Tensor, targets: SpanTargets) -> Tensor:
        """Return the binary cross-entropy of all spans and of all words, for one sentence on average."""
        of_spans = sum(self._span_loss(logits, targets, first) for first in range(0, logits.shape[1], _BLOCK))
        return (of_spans + self._word_loss(logits, targets)) / len(logits)

    def _span_loss(self, outputs: Tensor, targets: SpanTargets, first: int) -> Tensor:
        """Return the summed loss of the spans that start in the block of words from `first` on.

        A long text has too many spans to score at once. So a span may start in one block and end in it or in
        the next. The loss is binary cross-entropy, in which a marked span has the weight 1, and an unmarked
        one with an unknown word inside has 0.
        """
        words = slice(first, first + 2 * _BLOCK)
        logits = self.span_logits(outputs[:, words])[:, :, :_BLOCK]
        rows, types, starts, ends = targets.spans.unbind(1)
        is_here = (first <= starts) & (starts < first + _BLOCK) & (ends < words.stop)
        values = torch.zeros_like(logits)
        values[rows[is_here], types[is_here], starts[is_here] - first, ends[is_here] - first] = 1
        is_unknown = targets.is_unknown[:, words].long()
        unknown_so_far = is_unknown.cumsum(1)
        unknown_before = (unknown_so_far - is_unknown)[:, :_BLOCK]
        is_seen = (unknown_before[:, :, None] == unknown_so_far[:, None]).triu()  # no unknown word inside
        weights = (targets.by_type[:, :, None, None] * is_seen[:, None]).maximum(values)
        return functional.binary_cross_entropy_with_logits(logits, values, weights, reduction="sum")

    def _word_loss(self, outputs: Tensor, targets: SpanTargets) -> Tensor:
        """Return the summed loss of each word's starting, ending and lying inside a span."""
        logits = self._by_word(outputs)
        rows, types, first, last = targets.spans.unbind(1)
        starts, ends = (
            torch.zeros_like(logits[:, :, 0]).index_put_((rows, types, words), logits.new_ones(()), True)
            for words in (first, last)
        )
        inside = (starts - ends).cumsum(2) + ends  # how many spans each word lies in
        values = torch.stack([starts, ends, inside], 2).clamp(max=1)
        weights = (targets.by_type[:, :, None, None] * ~targets.is_unknown[:, None, None]).maximum(values)
        return functional.binary_cross_entropy_with_logits(logits, values, weights, reduction="sum")

    def rule_out(self, kept: Collection[str]) -> None:
        switch_off(self.words, [label not in kept for label in self.labels for _ in range(3)])

    def decode(self, outputs: ndarray, length: int) -> SpanSet:
        return SpanSet.of(best_spans(span_chances(outputs[:length], self.labels), float(self.thresholds[0])))

    def calibrate(self, logits: Sequence[Tensor], records: Sequence[Record]) -> None:
        """Choose the threshold with the best F1 on the dev set, if that has enough spans."""
        expected = [record.span_set(Scheme.BIO) or SpanSet() for record in records]
        if sum(len(each.spans) for each in expected) < FEWEST_TO_CALIBRATE:
            return
        pairs = zip(logits, records, strict=True)
        chances = [span_chances(own[: record.length].numpy(), self.labels) for own, record in pairs]

        def f1(threshold: float) -> float:
            scorer = Scorer(Scheme.PLAIN)  # which counts exact matches alone
            for record, own, wanted in zip(records, chances, expected, strict=True):
                found = SpanSet.of(best_spans(own, threshold))
                scorer.add_sets(found.only(record.scope().knows or self.ids), wanted)
            return scorer.score().f1

        self.thresholds.fill_(max(THRESHOLDS, key=f1))
