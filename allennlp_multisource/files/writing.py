"""Output that appears whole or not at all, in a file or on the terminal."""

import io
import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Optional, Union

from allennlp_multisource.errors import printable

PathLike = Union[str, os.PathLike[str]]


def _descriptor(path: PathLike) -> Optional[int]:
    """Return the file descriptor that a name such as `-`, `/dev/stdout` or `/dev/fd/3` stands for, if any."""
    if str(path) == "-":
        return 1
    link = Path(path)
    if not link.exists():
        return None
    while link.parent.resolve() != Path("/dev/fd").resolve():
        if not link.is_symlink():
            return None
        link = link.parent / link.readlink()
    return int(link.name)


def is_standard_output(path: Optional[PathLike]) -> bool:
    """Whether an output goes to standard output, where nothing else may then be printed."""
    return path is None or _descriptor(path) == 1


def atomic_write(path: PathLike) -> AbstractContextManager[IO[bytes]]:
    """Open a file for bytes, which replaces `path` only if the `with` block ends without an error.

    The new file keeps the old one's permissions. Standard output (`-`), a device, a pipe and a file that the
    shell opened cannot be replaced, and are written to directly.
    """
    descriptor = _descriptor(path)
    if descriptor == 1:
        return _standard_output()
    if descriptor is not None:
        return os.fdopen(descriptor, "wb", closefd=False)
    if Path(path).exists() and not Path(path).is_file():
        return Path(path).open("wb")
    return _replacing(Path(os.path.realpath(path)))


def write_file(path: PathLike, content: Union[str, bytes]) -> None:
    """Write a file whole or not at all, as `atomic_write` does. Text is encoded as UTF-8."""
    with atomic_write(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    """Yield standard output as a stream of bytes, after any text that was printed before."""
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        yield sys.stdout.buffer
    else:  # a notebook
        yield (held := io.BytesIO())
        sys.stdout.write(held.getvalue().decode())
    sys.stdout.flush()


@contextmanager
def _replacing(target: Path) -> Iterator[IO[bytes]]:
    """Yield a hidden file beside `target`, which is renamed to it on success and deleted on failure."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name[:50]}.{os.getpid()}.partial")
    with unwinding_when_stopped():
        try:
            with partial.open("wb") as stream:
                if target.exists():
                    shutil.copymode(target, partial)
                yield stream
            partial.replace(target)
        except OSError as error:
            if error.filename == str(partial):
                error.filename = str(target)
            raise
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def unwinding_when_stopped() -> Iterator[None]:
    """Let SIGTERM and SIGHUP run `finally` blocks, unless the program handles them itself."""
    stops = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]
    on_main_thread = threading.current_thread() is threading.main_thread()
    taken = [stop for stop in stops if on_main_thread and signal.getsignal(stop) is signal.SIG_DFL]
    for stop in taken:
        signal.signal(stop, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        for stop in taken:
            signal.signal(stop, signal.SIG_DFL)


def show(lines: Iterable[str], aside: bool = False) -> None:
    """Print lines that hold users' text, on standard error if `aside`.

    A reader that stops early, as `head` does, changes neither the command's work nor its exit status.
    """
    stream = sys.stderr if aside else sys.stdout
    encoding = stream.encoding or "utf-8"
    text = printable("\n".join(lines)).encode(encoding, "backslashreplace").decode(encoding)
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        discard(stream)


def discard(stream: IO[str]) -> None:
    """Redirect a stream to the null device, so that writing to a closed pipe no longer fails."""
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
