"""Data of any size that travels in a model's weights, and so in its checkpoints and its archive."""

import json
import zlib
from collections.abc import Callable
from typing import Any

import torch


class Stored(torch.nn.Module):
    """Holds one JSON-serialisable `value`. It is saved as bytes, so loading it runs no pickle."""

    def __init__(self, value: Any = None) -> None:
        super().__init__()
        self._packed: tuple[Any, Any] = (object(), None)
        self._derived: tuple[Any, Any] = self._packed
        self.value = value
        """Replace it to change it: a change made in place is not saved."""

    def derived(self, make: Callable[[Any], Any]) -> Any:
        """Return `make(value)`, such as an index, which is made again only when the value is replaced."""
        if self._derived[0] is not self.value:
            self._derived = self.value, make(self.value)
        return self._derived[1]

    def pack(self, value: Any) -> bytes:
        """Return the bytes to save. A subclass for other values overrides this and `unpack`."""
        return zlib.compress(json.dumps(value).encode())

    def unpack(self, content: bytes) -> Any:
        return json.loads(zlib.decompress(content))

    def get_extra_state(self) -> torch.Tensor:
        """Return the packed value, which torch puts in the `state_dict`. It is packed once for each value."""
        if self._packed[0] is not self.value:
            content = bytearray(self.pack(self.value))
            self._packed = self.value, torch.frombuffer(content, dtype=torch.uint8)
        return self._packed[1]

    def set_extra_state(self, state: torch.Tensor) -> None:
        """Take the value from a `state_dict`. If it is the same, the present one and its index are kept."""
        state = state.cpu()
        if self._packed[0] is not self.value or not torch.equal(state, self._packed[1]):
            self.value = self.unpack(state.numpy().tobytes())
            self._packed = self.value, state
