"""What a model is asked, checked."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

from ..errors import InputError
from .pseudonyms import pseudonym


class Request(NamedTuple):
    """The fields of a record that a model reads."""

    tokens: Optional[list[str]] = None
    text: Optional[str] = None
    offsets: Optional[list[tuple[int, int]]] = None
    features: Optional[dict[str, float]] = None


def request_of(inputs: dict[str, Any], classifies: bool = False) -> Request:
    if classifies and "features" in inputs:
        features = inputs["features"]
        if not isinstance(features, dict) or not all(
            isinstance(count, (int, float)) and math.isfinite(count) for count in features.values()
        ):
            raise InputError('"features" must map names to counts.')
        return Request(features=features)
    if "tokens" in inputs:
        tokens = inputs["tokens"]
        if not isinstance(tokens, (list, tuple)) or not _are_strings(tokens):
            raise InputError('"tokens" must be a list of strings.')
        return Request(list(tokens))
    text = inputs.get("sentence", inputs.get("text"))
    if not isinstance(text, str):
        raise InputError('expected {"sentence": "..."} or {"tokens": [...]}.')
    return Request(text=text)


def _are_strings(tokens: Sequence[Any]) -> bool:
    try:
        "".join(tokens)  # several times faster than asking of each
    except TypeError:
        return False
    return True


def check_domain(domain: Optional[str], domains: Sequence[str]) -> Optional[str]:
    """The model's own name for `domain`. It is an error if the model cannot predict for it."""
    if domain is not None and pseudonym(domain) in domains:
        return pseudonym(domain)
    if domain is not None and domain not in domains:
        remedy = "Name no domain, or train a model for that one with `init --for DOMAIN`"
        if domains:
            remedy = f"It has: {', '.join(domains)}"
        raise InputError(f"The model has no domain {domain!r}. {remedy}.")
    return domain
