"""`torch.load` runs whatever a file's pickle asks for, unless it is told to read weights only.

Told so, it refuses NumPy's numbers, which the `cosine` schedule leaves in a checkpoint. And the torch that
AllenNLP pins cannot be told.
"""

import io
import pickle
import re
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, Union
from unittest.mock import patch

import numpy as np
import torch
from torch import serialization

from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike, atomic_write

_SCALAR = np.float64().__reduce__()[0]
_NUMBERS = [
    *((_SCALAR, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")),
    np.dtype,
    *(type(np.dtype(kind)) for kind in ("float32", "float64", "int64", "bool")),
]


class _WeightsUnpickler(pickle.Unpickler):
    """Unpickles only tensors and NumPy's numbers, for a torch that has no `weights_only`."""

    HARMLESS = re.compile(
        r"collections\.OrderedDict|torch\._utils\._rebuild_(tensor_v2|parameter)|torch\.[A-Za-z0-9]+Storage"
        r"|numpy\.dtype|numpy\.core\.multiarray\.scalar|_codecs\.encode"
    )

    def find_class(self, module: str, name: str) -> Any:
        if not self.HARMLESS.fullmatch(f"{module}.{name}"):
            raise pickle.UnpicklingError(f"{module}.{name}")
        return super().find_class(module, name)


_PICKLE = SimpleNamespace(
    __name__="pickle",
    Unpickler=_WeightsUnpickler,
    load=lambda *arguments, **options: _WeightsUnpickler(*arguments, **options).load(),
)


def load_weights(f: Union[PathLike, IO[bytes]], map_location: Any = "cpu", **options: Any) -> Any:
    """Do as `torch.load` does, but raise an `InputError` for anything but tensors, numbers and strings."""
    try:
        if hasattr(serialization, "safe_globals"):
            # On leaving, torch forgets all that it is given here, even what the user had allowed.
            with serialization.safe_globals(
                [each for each in _NUMBERS if each not in serialization.get_safe_globals()]
            ):
                return serialization.load(f, map_location, **options | {"weights_only": True})
        with patch("torch.jit.load", side_effect=pickle.UnpicklingError):  # to which it hands a program
            return serialization.load(f, map_location, _PICKLE)
    except pickle.UnpicklingError:
        raise InputError(
            f"{Path(getattr(f, 'name', str(f))).name} holds something other than weights and numbers. "
            "Loading that could run code, so it is refused. Get a copy as training wrote it."
        ) from None


def save_weights(state: dict[str, Any], path: PathLike) -> None:
    """Save weights to a file that appears whole or not at all."""
    with atomic_write(path) as stream:
        if torch.__version__ >= (2,):
            serialization.save(state, stream)
        else:  # through memory, which is slower, since torch 1.12 aborts the process if a write fails
            serialization.save(state, content := io.BytesIO())
            stream.write(content.getbuffer())
