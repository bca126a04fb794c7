"""AllenNLP's `reduce_on_plateau` passes `verbose`, which torch removed."""

import inspect
from typing import Any

from allennlp.training.learning_rate_schedulers import ReduceOnPlateauLearningRateScheduler
from torch.optim.lr_scheduler import ReduceLROnPlateau

from allennlp_multisource.compat.wrapping import Function, around


@around(ReduceOnPlateauLearningRateScheduler, "__init__")
def reduce_on_plateau(original: Function, self: Any, *arguments: Any, **named: Any) -> None:
    """Build the scheduler as AllenNLP does, without `verbose`."""
    options = inspect.signature(original).bind(self, *arguments, **named).arguments
    del options["self"]
    options.pop("verbose", None)
    super(ReduceOnPlateauLearningRateScheduler, self).__init__(ReduceLROnPlateau(**options))
