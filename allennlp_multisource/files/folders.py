"""A folder of outputs, in which a command replaces only its own unchanged files."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Optional, Union

from allennlp_multisource.errors import InputError
from allennlp_multisource.files.guard import check_outputs
from allennlp_multisource.files.writing import PathLike, atomic_write, unwinding_when_stopped

Content = Union[bytes, Path]
"""A file's bytes, or another file to copy them from."""


class OutputFolder:
    """The folder at `path`, as the output of `command`, which reads `inputs`.

    A hidden file in the folder, `.written-by-COMMAND.json`, lists the SHA-256 of each file that the command
    wrote. A file that is not listed, or that has another hash by now, holds someone's work. It is never
    replaced or deleted: if it is in the way, the command is refused before it writes anything.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as path:
    ...     OutputFolder(path, "export").write({"a.txt": b"first", "b.txt": b"first"})
    ...     Path(path, "notes.txt").touch()
    ...     OutputFolder(path, "export").write({"a.txt": b"second"}, remove_earlier=True)
    ...     sorted(os.listdir(path))
    ['.written-by-export.json', 'a.txt', 'notes.txt']
    """

    def __init__(self, path: PathLike, command: str, inputs: Iterable[Optional[PathLike]] = ()) -> None:
        self.path, self.command, self.inputs = Path(path), command, list(inputs)
        self._list = self.path / f".written-by-{command}.json"
        self._hashes = _read_hashes(self._list)

    @property
    def has_record(self) -> bool:
        """Whether the command is known to have written here before."""
        return bool(self._hashes)

    def check(self, names: Iterable[str]) -> None:
        """Raise an `InputError` unless files of these names may be written. Call it before any long work."""
        names = list(names)
        check_outputs([self.path / name for name in names], self.inputs)
        for name in names:
            self._check_place(name)

    def write(self, files: Mapping[str, Content], remove_earlier: bool = False) -> None:
        """Write all of `files`, whose names are relative to the folder, or none if one is refused.

        `remove_earlier` deletes the unchanged files that the command wrote before, and does not write now.
        """
        hashes = {name: _hash(content) for name, content in files.items()}
        different = [name for name in files if not self._holds(name, hashes[name])]
        self.check(different)
        earlier = [name for name in self._hashes if remove_earlier and name not in files]
        removed = [name for name in earlier if self._holds(name, self._hashes[name])]
        check_outputs([self.path / name for name in removed], self.inputs)
        with unwinding_when_stopped():
            try:
                for name in different:
                    _write(self.path / name, files[name])
                    self._hashes[name] = hashes[name]
                for name in removed:
                    self._remove(name)
            finally:  # even a command that is stopped half way knows its own files next time
                with atomic_write(self._list) as stream:
                    stream.write(json.dumps(self._hashes, indent=1, sort_keys=True) + "\n")

    def _holds(self, name: str, expected: Optional[str]) -> bool:
        """Whether the folder has a file of this name and hash. A link is the user's, wherever it leads."""
        file = self.path / name
        is_inside = not Path(name).is_absolute() and Path(os.path.realpath(file)) == Path(
            os.path.realpath(self.path), name
        )
        return is_inside and file.is_file() and _hash(file) == expected

    def _check_place(self, name: str) -> None:
        file = self.path / name
        for folder in (self.path / parent for parent in Path(name).parents):
            if os.path.lexists(folder) and not folder.is_dir():
                raise InputError(f"{folder}: this is not a folder. Move it away, or choose another folder.")
        if not os.path.lexists(file) or self._holds(name, self._hashes.get(name)):
            return
        if name in self._hashes:
            cause = f"it has changed since `{self.command}` wrote it"
        else:
            cause = f"there is no record that `{self.command}` wrote it"
        raise InputError(
            f"{file}: this is not replaced, since {cause}. Move it away, or choose another folder."
        )

    def _remove(self, name: str) -> None:
        (self.path / name).unlink()
        del self._hashes[name]
        with suppress(OSError):  # up to the first folder that still holds something
            for parent in list(Path(name).parents)[:-1]:
                (self.path / parent).rmdir()


def _read_hashes(path: Path) -> dict[str, str]:
    """A list that is missing or damaged vouches for no file."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _hash(content: Content) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    digest = hashlib.sha256()
    with content.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _write(path: Path, content: Content) -> None:
    with atomic_write(path, binary=True) as stream:
        if isinstance(content, bytes):
            stream.write(content)
        else:
            with content.open("rb") as source:
                shutil.copyfileobj(source, stream)
