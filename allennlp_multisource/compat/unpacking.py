"""AllenNLP unpacks with a bare `extractall`, which lets a member's name or a link lead anywhere."""

import gzip
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from allennlp.models import archival

from allennlp_multisource.compat.wrapping import Patch
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike

ALWAYS_UNPACKED, MOST_GROWTH = 2**30, 100
"""Beyond so many bytes, an archive may expand to so many times its size. Weights hardly compress."""


@contextmanager
def _extracted_archive(archive_file: PathLike, cleanup: bool = True) -> Iterator[str]:
    """Unpack an archive to a temporary folder and yield its path, as AllenNLP's function does."""
    folder = Path(tempfile.mkdtemp()).resolve()
    unpacked = False
    try:
        _unpack(archive_file, folder)
        unpacked = True
        yield str(folder)
    finally:
        if cleanup or not unpacked:
            shutil.rmtree(folder, ignore_errors=True)


def _unpack(archive_file: PathLike, folder: Path) -> None:
    """Write an archive's files to `folder`.

    Raises an `InputError` for a link, a path outside the folder, a size that no model has, or damage.
    """
    room = max(ALWAYS_UNPACKED, MOST_GROWTH * Path(archive_file).stat().st_size)
    try:
        with gzip.open(archive_file) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            for member in archive:
                target = (folder / member.name).resolve()
                if not (member.isfile() or member.isdir()) or not target.is_relative_to(folder):
                    raise InputError(
                        f"{archive_file}: '{member.name}' is a link or lies outside the archive's folder, "
                        "so this is not an archive that training wrote. Get a new copy."
                    )
                if (room := room - member.size) < 0:
                    raise InputError(
                        f"{archive_file}: it expands to over {MOST_GROWTH} times its size, which weights "
                        "do not. If you trust it, unpack it with tar and give the folder."
                    )
                if content := archive.extractfile(member):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as copy:
                        shutil.copyfileobj(content, copy)
            while stream.read(1 << 20):  # gzip compares its checksum only at the very end
                pass
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{archive_file}: not a model archive, or a damaged one ({error}). "
            "Give the model.tar.gz that training wrote."
        ) from None


unpack_safely = Patch(archival, "extracted_archive", lambda _: _extracted_archive)
