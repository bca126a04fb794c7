"""From bytes to text: compression, byte-order marks, encodings and line ends."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Optional

from allennlp_multisource.documents.findings import Unusable
from allennlp_multisource.files import PathLike

STANDARD_INPUT = "<stdin>"
COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
"""How to open a compressed stream, by the pattern that it begins with."""
_MARKS = {  # UTF-32's little-endian mark begins with UTF-16's, so it comes first
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (codecs.BOM_UTF8,): "utf-8-sig",
}
_BAD_BYTE = re.compile("[\udc80-\udcff]")  # as `surrogateescape` keeps it
_REMEDY = (
    "Save the file as UTF-8, or name its encoding with the `encoding` option (--encoding): "
    "cp1252 is common in the West, gbk and big5 for Chinese."
)


def stream_lines(
    path: Optional[PathLike], encoding: Optional[str] = None, keep_ends: bool = False
) -> Iterator[str]:
    """Yield a file's lines, in constant memory. `None` or `-` is standard input."""
    piped = path is None or str(path) == "-"
    name = STANDARD_INPUT if piped else str(path)
    with (
        nullcontext(sys.stdin.buffer) if piped else Path(name).open("rb") as stream,
        _as_text(stream, name, encoding) as lines,
    ):
        for number, line in enumerate(lines, 1):
            yield _checked(line, name, number, lines.encoding).rstrip("" if keep_ends else "\r\n")


def text_of_bytes(data: bytes, name: str, encoding: Optional[str] = None) -> str:
    """Return the text of a whole file, with its line ends as they are. `name` is the file's, for messages."""
    with _as_text(io.BytesIO(data), name, encoding) as text:
        return _checked(text.read(), name, 1, text.encoding)


def unify_line_ends(text: str) -> str:
    """Return a text with LF in place of CRLF and CR."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@contextmanager
def _as_text(stream: Any, name: str, encoding: Optional[str]) -> Iterator[io.TextIOWrapper]:
    """Open a stream of bytes as text, and turn what goes wrong while it is read into `Unusable`.

    The stream may be compressed. A byte-order mark overrules `encoding`, and the default is UTF-8.
    """
    stream = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
    text = None
    try:
        for magic, decompressing in COMPRESSIONS.items():
            if re.match(magic, stream.peek(10)):
                stream = decompressing(stream)
        start = stream.peek(64)[:64]
        codec = next((codec for marks, codec in _MARKS.items() if start.startswith(marks)), encoding)
        if codec is None and start.count(0) > len(start) // 4:
            raise UnicodeError("this is binary data, or UTF-16 without a byte-order mark")
        try:
            text = io.TextIOWrapper(stream, codec or "utf-8", "surrogateescape", newline="")
        except LookupError:
            message = f"{codec!r} is not an encoding. Try gb18030, big5, cp1252 or utf-16."
            raise Unusable("wrong encoding", name, message) from None
        yield text
    except UnicodeError as error:
        raise Unusable("wrong encoding", name if text else f"{name}:1", f"{error}. {_REMEDY}") from None
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        message = f"the compressed data is damaged or cut short ({error}). Copy the file again."
        raise Unusable("damaged file", name, message) from None
    finally:
        if text:
            text.detach()  # standard input stays open


def _checked(text: str, name: str, first_line: int, codec: str) -> str:
    """Return some decoded text, or raise `Unusable` with the line of its first byte that was not valid."""
    if not text.isascii() and (bad := _BAD_BYTE.search(text)):
        line = first_line + unify_line_ends(text[: bad.start()]).count("\n")
        message = f"byte 0x{ord(bad[0]) & 0xFF:02X} is not valid {codec.removesuffix('-sig')}. {_REMEDY}"
        raise Unusable("wrong encoding", f"{name}:{line}", message)
    return text
