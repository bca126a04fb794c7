"""A linear-chain CRF whose transitions are shared or differ from row to row.

    P(y) = exp(sum_t U[t, y_t] + sum_(t > 0) M[y_(t-1), y_t]) / Z

A compiled kernel on the CPU returns the gradient together with the value. It serves a GPU too: the scores of
a batch are few, and the recursion takes one small step for each position.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

import numpy as np
import torch
from torch import Tensor

from allennlp_multisource.kernels.chains import Chains
from allennlp_multisource.kernels.constraints import Constraints
from allennlp_multisource.runtime.schemes import Scheme


class Potentials(NamedTuple):
    """The scores that define a distribution over tag sequences, for each row of a batch.

    A source model transforms these, and the loss, the best path and the marginals are all computed from them.
    Every row has at least one position.
    """

    emissions: Tensor  # (rows, length, tags)
    transitions: Tensor  # (tags, tags) or (rows, tags, tags); row = previous tag
    lengths: Tensor  # (rows,)

    def select(self, rows: Tensor) -> "Potentials":
        """Return the distributions at `rows`, which may name a row several times."""
        transitions = self.transitions if self.transitions.dim() == 2 else self.transitions[rows]
        return Potentials(self.emissions.index_select(0, rows), transitions, self.lengths[rows])

    def plus(self, scores: Tensor) -> "Potentials":
        """Return the distributions with `scores` added to the emissions."""
        return self._replace(emissions=self.emissions + scores)

    def log_partition(self) -> Tensor:
        """Return log Z, of shape (rows,)."""
        return _KernelLoss.apply(*self, None)

    def negative_log_likelihood(self, tags: Tensor) -> Tensor:
        """Return -log P(tags), of shape (rows,), where P is summed over every sequence that `tags` permits.

        They are ids (rows, length), negative where unknown, or the logarithm of a weight for each
        tag (rows, length, tags), `FORBIDDEN` where it is ruled out.
        """
        if tags.dim() == 3:
            return self.log_partition() - self.plus(tags).log_partition()
        return _KernelLoss.apply(*self, tags)

    def marginals(self) -> Tensor:
        """Return P(y_t = j), of shape (rows, length, tags), with 0 at padding and without a gradient."""
        return _on_device_of(self.emissions, self._chains().forward_backward().tags).view(
            self.emissions.shape
        )

    def viterbi(self) -> Tensor:
        """Return the best tag ids, of shape (rows, length), with -1 at padding."""
        return _on_device_of(self.emissions, self._chains().viterbi()).view(self.emissions.shape[:2])

    def span_probabilities(self, path: Tensor, spans: Any, continuation: Sequence[int]) -> list[float]:
        """Return the probability of each of the `spans` in `path`, as `Chains.span_probabilities` does."""
        flat = path.cpu().numpy().reshape(-1)
        return self._chains().span_probabilities(flat, spans, np.asarray(continuation)).tolist()

    def _chains(self) -> Chains:
        """Return the scores as the NumPy arrays that the kernels take, in at least float32."""
        rows, length, size = self.emissions.shape
        dtype = torch.promote_types(self.emissions.dtype, torch.float32)
        emissions, transitions = (each.detach().to("cpu", dtype).numpy() for each in self[:2])
        lengths = self.lengths.cpu().numpy()
        return Chains(emissions.reshape(-1, size), np.arange(rows) * length, lengths, transitions)


def _on_device_of(other: Tensor, array: np.ndarray) -> Tensor:
    """Return a kernel's result as a tensor on the device of another."""
    return torch.from_numpy(array).to(other.device)


class _KernelLoss(torch.autograd.Function):
    """log Z or, given `tags`, the negative log-likelihood, as a function that torch can differentiate.

    The kernel's forward-backward pass gives the gradients with the value, so `backward` only scales them.
    """

    @staticmethod
    def forward(
        ctx: Any, emissions: Tensor, transitions: Tensor, lengths: Tensor, tags: Optional[Tensor]
    ) -> Tensor:
        """Return each row's value, and keep its gradients with respect to the emissions and transitions."""
        chains = Potentials(emissions, transitions, lengths)._chains()
        if tags is None:
            result = chains.forward_backward(per_sequence=True)
        else:
            result = chains.negative_log_likelihood(tags.cpu().numpy().reshape(-1))
        ctx.gradients = result.tags.reshape(emissions.shape), result.moves
        ctx.shared = transitions.dim() == 2
        return _on_device_of(emissions, result.value.astype(result.tags.dtype))

    @staticmethod
    def backward(ctx: Any, weights: Tensor) -> tuple[Optional[Tensor], ...]:
        scale = weights.cpu().numpy()[:, None, None]
        emissions, transitions = (gradient * scale for gradient in ctx.gradients)
        if ctx.shared:
            transitions = transitions.sum(0)
        return _on_device_of(weights, emissions), _on_device_of(weights, transitions), None, None


def _at_edges(emissions: Tensor, lengths: Tensor, edges: Tensor) -> Tensor:
    """Add `edges[0]` to each row's first emission and `edges[1]` to its last.

    These are the scores for starting and for ending with each tag. As part of the emissions, they need no
    case of their own in the kernels.
    """
    rows, length, size = emissions.shape
    first = torch.arange(0, rows * length, length, device=lengths.device)
    places = torch.stack([first, first + lengths - 1], 1).view(-1)  # (rows * 2,)
    flat = emissions.reshape(-1, size).to(edges.dtype)
    return flat.index_add(0, places, edges.repeat(rows, 1)).view(rows, length, size)


class Crf(torch.nn.Module):
    """A CRF's learned scores for transitions and for a sentence's first and last tag.

    It also holds the rules of the tag scheme, such as that `I-PER` cannot follow `O`. They are applied in a
    second step, `constrain`, so that a source's matrix multiplies the learned scores and never a forbidden
    one.
    """

    def __init__(self, scheme: Scheme, tags: Sequence[str]) -> None:
        super().__init__()
        self.transitions = torch.nn.Parameter(torch.zeros(len(tags), len(tags)))
        self.edges = torch.nn.Parameter(torch.zeros(2, len(tags)))  # start, end
        rules = Constraints.of(scheme, tags)
        self.has_rules = scheme is not Scheme.PLAIN
        for name, scores in (
            ("transition_rules", rules.transitions),
            ("edge_rules", [rules.start, rules.end]),
        ):
            self.register_buffer(name, torch.tensor(np.array(scores), dtype=torch.float32), persistent=False)

    def forward(self, emissions: Tensor, lengths: Tensor) -> Potentials:
        """Return the distributions under the learned scores alone, which a source model may transform."""
        return Potentials(_at_edges(emissions, lengths, self.edges), self.transitions, lengths)

    def constrain(self, potentials: Potentials) -> Potentials:
        """Rule out the sequences that the scheme forbids."""
        if not self.has_rules:
            return potentials
        emissions, transitions, lengths = potentials
        return Potentials(
            _at_edges(emissions, lengths, self.edge_rules), transitions + self.transition_rules, lengths
        )
