"""A store of encoded sentences: the recent ones in memory, the rest on disk, both of bounded size."""

import logging
import shutil
import sqlite3
import zlib
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import diskcache

logger = logging.getLogger(__name__)

MEGABYTE = 2**20


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4, "big")


class VectorCache:
    """Bytes by key. Several processes may share the folder `path`. Whatever is damaged counts as absent."""

    def __init__(self, path: Path, memory_mb: float, disk_mb: float) -> None:
        self.path = path
        self.memory_limit = memory_mb * MEGABYTE
        self.disk_limit = disk_mb * MEGABYTE
        self.memory_size = 0
        self.read_only = False
        self._recent: OrderedDict[bytes, bytes] = OrderedDict()

    @cached_property
    def _disk(self) -> diskcache.Cache:
        return diskcache.Cache(self.path, size_limit=self.disk_limit, disk_min_file_size=64 * MEGABYTE)

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return the values of those keys that are in memory, or on disk with a checksum that fits."""
        found = {key: self._recent[key] for key in keys if key in self._recent}
        with self._forgiving():
            if self.disk_limit and self.path.exists():
                stored = {key: self._disk.get(key, b"") for key in keys if key not in found}
                found |= {key: each[4:] for key, each in stored.items() if each[:4] == _checksum(each[4:])}
        self._remember(found)
        return found

    def put(self, values: dict[bytes, bytes]) -> None:
        """Store values in memory and on disk, unless the cache is `read_only`."""
        if self.read_only:
            return
        self._remember(values)
        if self.disk_limit:
            with self._forgiving(), self._disk.transact():
                for key, value in values.items():
                    self._disk.set(key, _checksum(value) + value)

    def _remember(self, values: dict[bytes, bytes]) -> None:
        """Keep values in memory as the most recent, and drop the oldest until the rest fit."""
        for key, value in values.items():
            self.memory_size += len(value) - len(self._recent.pop(key, b""))
            self._recent[key] = value
        while self.memory_size > self.memory_limit:
            self.memory_size -= len(self._recent.popitem(last=False)[1])

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        """Go on without the disk if it cannot be used, and start its database afresh if that is damaged."""
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            logger.warning("%s cannot be used (%s), so vectors are cached in memory only", self.path, error)
            self.disk_limit = 0
        except sqlite3.DatabaseError as error:
            logger.warning("%s is damaged (%s), so it is built again", self.path, error)
            vars(self).pop("_disk", None)
            shutil.rmtree(self.path, ignore_errors=True)
