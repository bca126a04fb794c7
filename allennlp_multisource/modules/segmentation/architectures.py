"""How the domains share an encoder: AMTTL's three models, and Peng and Dredze's (2016) two.

    model_1            h = encoder_d(x)
    model_2            h = encoder(x)
    model_3            h = [encoder_d(x); encoder(x)]
    linear_projection  h = encoder(x) T_d
    domain_mask        h = encoder(x) * m_d

The adaptive loss compares h, and in `model_3` its domain-specific half (eq. 12 and 16).
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.modules import Seq2SeqEncoder
from overrides import overrides
from torch import Tensor

MakeEncoder = Callable[[], Seq2SeqEncoder]


class DomainRows(NamedTuple):
    """A batch's rows by domain id. Only the domains that are present are keys."""

    rows: dict[int, Tensor]

    @classmethod
    def of(cls, domains: Tensor) -> "DomainRows":
        """Group a batch's rows, given each one's domain id."""
        return cls({domain: (domains == domain).nonzero().squeeze(1) for domain in domains.unique().tolist()})

    def select(self, domain: int, values: Tensor) -> Tensor:
        """Return the rows of `values` that belong to a domain."""
        return values if len(self.rows) == 1 else values.index_select(0, self.rows[domain])

    def apply(self, function: Callable[..., Tensor], *values: Tensor) -> Tensor:
        """Call `function(domain, its rows of each of the values)` for each domain, and join the results.

        The rows of the result are in the batch's order.
        """
        parts = [function(domain, *(self.select(domain, each) for each in values)) for domain in self.rows]
        if len(parts) == 1:
            return parts[0]
        return torch.cat(parts).index_select(0, torch.cat(list(self.rows.values())).argsort())


class Architecture(torch.nn.Module, Registrable):
    """How the domains share the encoder. A subclass sets `output_dim`."""

    default_implementation = "model_2"
    output_dim: int

    def forward(self, inputs: Tensor, mask: Tensor, domains: DomainRows) -> Tensor:
        """Return the states (batch, length, output_dim) for embedded characters (batch, length, width)."""
        raise NotImplementedError

    def adapted(self, states: Tensor) -> Tensor:
        """Return the part of the states that the adaptive loss compares."""
        return states


@Architecture.register("model_1")
class SpecificEncoders(Architecture):
    """Each domain has its own encoder.

    This is AMTTL's Model-I, in which only the losses join the domains.
    """

    def __init__(self, make_encoder: MakeEncoder, domain_count: int) -> None:
        super().__init__()
        self.specific = torch.nn.ModuleList(make_encoder() for _ in range(domain_count))
        self.output_dim = self.specific[0].get_output_dim()

    @overrides
    def forward(self, inputs: Tensor, mask: Tensor, domains: DomainRows) -> Tensor:
        return domains.apply(lambda domain, *own: self.specific[domain](*own), inputs, mask)


@Architecture.register("model_2")
class SharedEncoder(Architecture):
    """All domains share one encoder.

    This is AMTTL's Model-II, which is the best of its three.
    """

    def __init__(self, make_encoder: MakeEncoder) -> None:
        super().__init__()
        self.shared = make_encoder()
        self.output_dim = self.shared.get_output_dim()

    @overrides
    def forward(self, inputs: Tensor, mask: Tensor, domains: DomainRows) -> Tensor:
        return self.shared(inputs, mask)


@Architecture.register("model_3")
class SharedAndSpecificEncoders(SpecificEncoders):
    """A domain's own encoder beside a shared one.

    This is AMTTL's Model-III. The output layer reads the states of both.
    """

    def __init__(self, make_encoder: MakeEncoder, domain_count: int) -> None:
        super().__init__(make_encoder, domain_count)
        self.shared = make_encoder()
        self.output_dim *= 2

    @overrides
    def forward(self, inputs: Tensor, mask: Tensor, domains: DomainRows) -> Tensor:
        return torch.cat([super().forward(inputs, mask, domains), self.shared(inputs, mask)], 2)

    @overrides
    def adapted(self, states: Tensor) -> Tensor:
        return states[:, :, : self.output_dim // 2]


@Architecture.register("linear_projection")
class LinearProjection(SharedEncoder):
    """A shared encoder, then a square matrix for each domain."""

    def __init__(self, make_encoder: MakeEncoder, domain_count: int) -> None:
        super().__init__(make_encoder)
        self.projections = torch.nn.ParameterList(
            torch.nn.Parameter(torch.nn.init.xavier_uniform_(torch.empty(self.output_dim, self.output_dim)))
            for _ in range(domain_count)
        )

    @overrides
    def forward(self, inputs: Tensor, mask: Tensor, domains: DomainRows) -> Tensor:
        return domains.apply(lambda domain, own: own @ self.projections[domain], self.shared(inputs, mask))


@Architecture.register("domain_mask")
class DomainMask(SharedEncoder):
    """A shared encoder, of which each domain sees some units.

    Each direction's units are cut into near-equal blocks: one for all domains, and one for each.
    """

    def __init__(self, make_encoder: MakeEncoder, domain_count: int) -> None:
        super().__init__(make_encoder)
        directions = 2 if self.shared.is_bidirectional() and self.output_dim % 2 == 0 else 1
        units = self.output_dim // directions
        if units <= domain_count:
            raise ConfigurationError(f"domain_mask cannot share {units} units among {domain_count} domains")
        blocks = torch.tensor([unit * (domain_count + 1) // units for unit in range(units)] * directions)
        kept = (blocks == 0) | (blocks == torch.arange(1, domain_count + 1)[:, None])  # (domains, output_dim)
        self.register_buffer("masks", kept.float(), persistent=False)

    @overrides
    def forward(self, inputs: Tensor, mask: Tensor, domains: DomainRows) -> Tensor:
        return domains.apply(lambda domain, own: own * self.masks[domain], self.shared(inputs, mask))
