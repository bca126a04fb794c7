"""Sharing work and files among the processes of a distributed run. With one process, all is local."""

import logging
import zipfile
from pathlib import Path
from typing import Any, Optional, TypeVar

from allennlp.common.util import is_distributed
from torch import distributed

from allennlp_multisource.compat.weights import load_weights, save_weights

logger = logging.getLogger(__name__)

Value = TypeVar("Value")


def rank() -> int:
    """Return this process's number, from 0."""
    return distributed.get_rank() if is_distributed() else 0


def count() -> int:
    """Return how many processes train together."""
    return distributed.get_world_size() if is_distributed() else 1


def gather(value: Value) -> list[Value]:
    """Return every process's value, in order of rank. All processes must call this together."""
    values = [value] * count()
    if count() > 1:
        distributed.all_gather_object(values, value)
    return values


def save(state: dict[str, Any], path: Path) -> None:
    """Write a state from the first process alone. The file appears whole or not at all."""
    if rank() == 0:
        save_weights(state, path)


def load(path: Path) -> Optional[dict[str, Any]]:
    """Return, in every process, the state that the first one finds at `path`, or else `None`.

    A damaged file counts as absent, with a warning.
    """
    state = None
    if rank() == 0 and path.exists():
        try:
            with zipfile.ZipFile(path) as content:
                if content.testzip() is not None:  # torch does not check the sums it writes
                    raise zipfile.BadZipFile("a checksum does not match")
        except (MemoryError, PermissionError):
            raise
        except Exception as error:  # a damaged header can raise anything
            logger.warning("%s is damaged (%s), so its work is done again", path, error)
        else:
            state = load_weights(path)
    return gather(state)[0]
