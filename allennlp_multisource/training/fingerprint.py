"""What a run was trained on, so that `--recover` cannot go on with other data."""

import hashlib
import json
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from allennlp.data import Instance

from allennlp_multisource.compat.recovering import has_weights
from allennlp_multisource.data.consensus import is_aggregated
from allennlp_multisource.data.fields import example_of
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import write_file
from allennlp_multisource.training import processes

logger = logging.getLogger(__name__)


_FORMAT = 2
"""Format 1, which has no such key, also covered the detected scopes and a head's consensus."""


def fingerprint_of(instances: Iterable[Instance]) -> str:
    """Return a hash of the texts and the labels as they were given, and of nothing that is inferred.

    So a file may be moved or saved again, and a later release may find another consensus.
    """
    digest = hashlib.sha256()
    for example in map(example_of, instances):
        record = example.record
        labels: list[Any] = list(zip(example.sources, example.answers.values(), strict=True))
        if example.target and is_aggregated(example):
            labels = [(name, [repr(record.span_set(example.scheme, name))]) for name in record.sources]
        elif own := example.target and example.target.span_set(example.scheme):
            labels = [(None, list(map(repr, own.spans)))]
        scopes = [declared for scope in record.scopes.values() if (declared := scope.to_json())]
        content = [record.tokens or record.features or record.text, record.domain, labels, scopes]
        digest.update(json.dumps(content).encode())
    return digest.hexdigest()


def _rests_on_inference(instance: Instance) -> bool:
    """Whether a fingerprint of format 1 may hold something about an instance that cannot be found again."""
    example = example_of(instance)
    has_consensus = example.target or example.record.is_document
    return bool(example.record.scopes or (has_consensus and example.record.sources))


def check_same_data(folder: Path, training: Sequence[Instance], dev: Sequence[Instance]) -> None:
    """Raise an `InputError` if `folder` has weights that were trained on other data.

    Otherwise the fingerprints of the `training` and `dev` data are saved there, for a later `--recover`.
    """
    parts, file = {"training": training, "dev": dev}, folder / "fingerprint.json"
    now = {name: fingerprint_of(instances) for name, instances in parts.items()}
    started = processes.gather(has_weights(folder))[0]
    before = json.loads(file.read_text("utf-8")) if started and file.exists() else None
    if before and "format" not in before and any(map(_rests_on_inference, [*training, *dev])):
        before = None
    if before:
        if changed := [name for name in now if now[name] != before[name]]:
            raise InputError(
                f"{folder}: the {' and '.join(changed)} data has changed since this run began, so it cannot "
                "be recovered. Put the earlier data back, or train into a new folder without --recover."
            )
    elif processes.rank() == 0:
        if started:
            logger.warning("%s has no fingerprint that fits, so its data is taken to be unchanged", folder)
        write_file(file, json.dumps({"format": _FORMAT, **now}))
