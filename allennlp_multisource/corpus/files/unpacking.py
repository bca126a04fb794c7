"""Compressed files and archives, within one limit on how far an input expands."""

import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Optional

from allennlp_multisource.corpus.files.decoding import COMPRESSIONS
from allennlp_multisource.documents.findings import Unusable

Members = dict[str, Callable[[], bytes]]
"""How to read each file of an archive, by its name."""

_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
    MemoryError,  # from a size that is wrong
)


@contextmanager
def unpacking(path: str) -> Iterator[None]:
    """Turn whatever a library raises for a damaged file into a message."""
    try:
        yield
    except Unusable:
        raise
    except _DAMAGE as error:
        message = f"this is damaged or cut short, and cannot be unpacked ({error}). Copy or export it again."
        raise Unusable("damaged file", path, message) from None


class Unpacker:
    """Unpacks the files of one input in memory. Sizes are checked before anything is kept."""

    def __init__(self, limit_mb: int) -> None:
        self.limit_mb, self._left = limit_mb, limit_mb * 10**6

    def expanded(self, path: str, read: Callable[[], bytes]) -> bytes:
        """Return a file's content, decompressed if it is gzip, bzip2 or xz."""
        data = read()
        with unpacking(path):
            for magic, decompressing in COMPRESSIONS.items():
                if re.match(magic, data):
                    self._spend(decompressing(io.BytesIO(data)).seek(self._left + 1), path)
                    data = decompressing(io.BytesIO(data)).read()
        return data

    def members(self, path: str, data: bytes) -> Optional[Members]:
        """Return the files of a zip or a tar, or `None` if `data` is neither.

        Each name has a function that reads the file. Their stated sizes count towards the limit at once.
        """

        def read(name: str, opening: Callable[[], Any], size: int) -> bytes:
            with unpacking(f"{path}/{name}"):
                return opening().read(size + 1)  # bounded, in case the archive understates the size

        with unpacking(path):
            if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                zipped = zipfile.ZipFile(io.BytesIO(data))
                files: list[tuple[str, Callable[[], Any], int]] = [
                    (member.filename, partial(zipped.open, member), member.file_size)
                    for member in zipped.infolist()
                    if not member.filename.endswith("/")
                ]
            elif data[257:263] in (b"ustar\0", b"ustar "):
                tar = tarfile.TarFile(fileobj=io.BytesIO(data))
                files = [
                    (member.name, partial(tar.extractfile, member), member.size)
                    for member in tar
                    if member.isfile()
                ]
            else:
                return None
        self._spend(sum(size for _, _, size in files), path)
        return {name: partial(read, name, opening, size) for name, opening, size in files}

    def _spend(self, size: int, path: str) -> None:
        """Count some unpacked bytes against the limit."""
        if size > self._left:
            raise too_large(path, self.limit_mb)
        self._left -= size


def too_large(path: str, limit_mb: int) -> Unusable:
    """Return the error for an input that expands past the limit."""
    message = (
        f"unpacked, the input is larger than the limit of {limit_mb:,} MB. If it is the right file and "
        "your memory holds thirty times its size, raise `max_expanded_mb` (--max-expanded-mb)."
    )
    return Unusable("too large", path, message)
