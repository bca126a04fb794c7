"""Training in bfloat16, where the processor is faster in it."""

import torch


def has_bfloat16() -> bool:
    """Whether the processor computes in bfloat16. Others imitate it, far more slowly than float32."""
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def in_bfloat16(wanted: bool) -> torch.autocast:
    """Return a context in which a CPU multiplies matrices in bfloat16, if that is `wanted`."""
    return torch.autocast("cpu", torch.bfloat16, enabled=wanted)


def is_in_bfloat16() -> bool:
    """Whether a CPU multiplies matrices in bfloat16 just now.

    It tries one, since torch 1.12 and today's torch share no call that tells without a warning.
    """
    return (torch.ones(1, 1) @ torch.ones(1, 1)).dtype == torch.bfloat16
