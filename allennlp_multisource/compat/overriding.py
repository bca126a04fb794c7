"""A mistake in `--overrides` ends in a traceback. The commonest is a setting that belongs in a phase."""

import inspect
from collections.abc import Iterable
from typing import Any

from allennlp.common import Params, params
from allennlp.training import GradientDescentTrainer, Trainer, util

from allennlp_multisource.compat.wrapping import Function, around, before
from allennlp_multisource.errors import InputError


def _point_to_the_phases(config: Any, keys: Iterable[str]) -> None:
    """Raise an `InputError` for a key that AllenNLP's trainer takes, and `phased` leaves to a phase."""
    trainer = config.get("trainer") if isinstance(config, dict) else None
    if not isinstance(trainer, dict) or trainer.get("type") != "phased":
        return
    stock = inspect.signature(GradientDescentTrainer.from_partial_objects).parameters
    own = inspect.signature(Trainer.by_name("phased")).parameters
    for key in keys:
        part, _, setting = key.partition(".")
        if part == "trainer" and setting.partition(".")[0] in stock.keys() - own.keys():
            raise InputError(
                f"{key}: the trainer runs phases, and each has such settings of its own. Set "
                f"trainer.phases.0.{setting} for the first phase, trainer.phases.1.{setting} for the next."
            )


@around(params, "parse_overrides")
def explain_malformed_overrides(original: Function, *arguments: Any, **options: Any) -> Any:
    """Parse `--overrides`, and show an example if they are not JSON."""
    try:
        return original(*arguments, **options)
    except RuntimeError as error:
        example = """'{"trainer.num_epochs": 3}'"""
        raise InputError(f"The overrides are not JSON like {example}: {str(error).strip()}") from None


@around(params, "with_overrides")
def explain_misplaced_overrides(merge: Function, original: Any, overrides_dict: Any, prefix: str = "") -> Any:
    """Apply the overrides, and say so in one message if one names a place that the config lacks."""
    try:
        return merge(original, overrides_dict, prefix)
    except ValueError as error:
        if prefix:
            raise
        _point_to_the_phases(original, overrides_dict)
        raise InputError(f"An override names a place that the config does not have ({error}).") from None


@before(util, "create_serialization_dir")
def explain_misplaced_settings(params: Params, **_: Any) -> None:
    """Refuse a config that gives the phased trainer a setting of a phase, before the run's folder is made."""
    _point_to_the_phases(params.params, params.as_flat_dict())
