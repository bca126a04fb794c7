"""Classes that have an order, such as ratings from 1 to 5, or `low`, `medium` and `high`."""

import re
from collections.abc import Collection, Sequence
from typing import Optional

from allennlp_multisource.documents.findings import listed
from allennlp_multisource.errors import InputError

Scale = dict[str, float]
"""Each class with its value, the lowest first."""
_NUMBER = re.compile(r"[-+]?[0-9]{1,15}(\.[0-9]+)?")


def rating_scale(classes: Collection[str], order: Optional[Sequence[str]] = None) -> Optional[Scale]:
    """Return the scale of some classes, or `None` if they have no order.

    `order` is the user's, whose steps count from 1. Without it, three or more numbers are ratings.

    >>> rating_scale(["10", "-1", "2"])
    {'-1': -1.0, '2': 2.0, '10': 10.0}
    >>> rating_scale(["high", "low"], order=["low", "medium", "high"])
    {'low': 1.0, 'medium': 2.0, 'high': 3.0}
    >>> rating_scale(["1", "2", "3"], order=["none"]) is rating_scale(["spam", "ham", "eggs"]) is None
    True
    """
    if order is None:
        are_ratings = len(classes) > 2 and all(map(_NUMBER.fullmatch, classes))
        return {name: float(name) for name in sorted(classes, key=float)} if are_ratings else None
    if list(order) == ["none"]:
        return None
    if len(set(order)) < len(order):
        raise InputError("--order names a class twice. Name each once, from the lowest to the highest.")
    if missing := sorted(set(classes) - set(order)):
        raise InputError(
            f"--order lacks {listed(missing)}. Name every class, from the lowest to the highest, or read an "
            "answer that is no rating as no opinion, with --label-map 'NAME=?'."
        )
    return {name: float(step) for step, name in enumerate(order, 1)}
