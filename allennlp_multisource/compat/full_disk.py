"""When the disk fills, AllenNLP prints a traceback for each line of its log."""

import errno
import logging
from typing import Any
from unittest.mock import patch

from allennlp.commands import train

from allennlp_multisource.compat.wrapping import Function, around
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike


@around(train, "train_model")
def explain_full_disk(
    original: Function, params: Any, serialization_dir: PathLike, *others: Any, **options: Any
) -> Any:
    """Train, and end with one message that says how to go on if the disk is full."""
    try:
        with patch.object(logging, "raiseExceptions", False):
            return original(params, serialization_dir, *others, **options)
    except (OSError, RuntimeError) as error:
        # `torch.save` fails a second time as it closes the file, and that is the error which it raises.
        for cause in (error, error.__context__):
            if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise InputError(
                    f"{serialization_dir}: the run cannot be written ({cause.strerror}). Free some space on "
                    "the disk, then go on from the last whole epoch with --recover."
                ) from None
        raise
