"""AllenNLP's commands copy their whole log to the terminal, and draw progress bars even into a file."""

import logging
import sys
from contextlib import AbstractContextManager
from typing import Any

from allennlp.common import logging as allennlp_logging
from allennlp.common import tqdm as allennlp_tqdm

from allennlp_multisource.compat.wrapping import Function, Patch, around, installed


def _log_to_file(original: Function, *arguments: Any, **options: Any) -> None:
    """Keep the log in the run's folder alone."""
    original(*arguments, **options)
    root = logging.getLogger()
    root.handlers[:] = [handler for handler in root.handlers if isinstance(handler, logging.FileHandler)]


class _PassingBar(allennlp_tqdm._tqdm):
    """A bar that is drawn only in a terminal, and cleared when its work is done."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(
            *arguments, **{"disable": not sys.stderr.isatty(), "ncols": 100, **options, "leave": False}
        )


def quiet_terminal() -> AbstractContextManager[None]:
    """Return a context in which AllenNLP writes neither their log nor lasting bars to the terminal."""
    log = around(allennlp_logging, "prepare_global_logging")(_log_to_file)
    return installed([log, Patch(allennlp_tqdm, "_tqdm", lambda _: _PassingBar)])
