"""A folder of outputs, in which a command replaces only its own unchanged files."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Optional, Union

from allennlp_multisource.errors import InputError
from allennlp_multisource.files.guard import check_outputs
from allennlp_multisource.files.writing import PathLike, unwinding_when_stopped, write_file

Content = Union[str, bytes, Path]
"""A file's text or bytes, or another file to copy them from."""


class OutputFolder:
    """The folder at `path`, as the output of `command`, which reads `inputs`.

    A hidden file in the folder, `.written-by-COMMAND.json`, lists the SHA-256 of each file that the command
    wrote. A file that is not listed, or that has another hash by now, holds someone's work. It is never
    replaced or deleted: if it is in the way, the command is refused before it writes anything.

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

        The files are first written to a hidden folder, and then renamed into place. So a command that is
        interrupted leaves the earlier files or the new ones, and one that is killed can be run again.
        """
        hashes = {name: sha256(content) for name, content in files.items()}
        different = [name for name in files if not self._holds(name, hashes[name])]
        self.check(different)
        earlier = [name for name in self._hashes if remove_earlier and name not in files]
        removed = [name for name in earlier if self._holds(name, self._hashes[name])]
        check_outputs([self.path / name for name in removed], self.inputs)
        with unwinding_when_stopped(), self._scratch_folder() as scratch:
            staged = scratch / "new"
            for name in files:
                _write(staged / name, files[name])
            # While files are being moved, either version of each is the command's own.
            either = {name: f"{self._hashes.get(name, '')} {hashes[name]}".strip() for name in different}
            own = {name for name in files if name in different or self._holds(name, self._hashes.get(name))}
            final = self._hashes | {name: hashes[name] for name in own}
            final = {name: value for name, value in final.items() if name not in removed}
            write_file(staged / self._list.name, _listed(final))
            if not self.path.exists():
                staged.rename(self.path)
            else:
                write_file(self._list, _listed(self._hashes | either))
                try:
                    self._put_in_place(scratch, {*own, *removed}, removed)
                except (KeyboardInterrupt, SystemExit):  # only renaming is left, so it is finished first
                    self._put_in_place(scratch, {*own, *removed}, removed)
                    raise
            self._hashes = final

    @contextmanager
    def _scratch_folder(self) -> Iterator[Path]:
        """Yield the path of a hidden folder on the same disk, and delete it afterwards.

        For an output folder that does not exist yet it lies beside that, so one renaming can make it appear.
        """
        inside = self.path / f".writing-{self.command}"
        beside = self.path.parent / f".{self.path.name}{inside.name}"
        for left_by_a_kill in (inside, beside):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        scratch = inside if self.path.exists() else beside
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _put_in_place(self, scratch: Path, own: set[str], removed: list[str]) -> None:
        """Move the staged files in, delete the `removed` ones, and then list what the command has written."""
        staged = scratch / "new"
        for path in sorted(staged.iterdir()):
            if path.name != self._list.name:
                self._move_in(path.name, scratch, own)
        for name in removed:
            remove_file(self.path, Path(name))
        with suppress(FileNotFoundError):
            (staged / self._list.name).replace(self._list)

    def _move_in(self, name: str, scratch: Path, own: set[str]) -> None:
        """Move in a file, or a folder as a whole unless it holds more than the `own` files."""
        new, old = scratch / "new" / name, self.path / name
        if old.is_dir():
            held = {
                path.relative_to(self.path).as_posix()
                for path in old.rglob("*")
                if not path.is_dir() or path.is_symlink()
            }
            if old.is_symlink() or not held <= own:
                for path in sorted(new.iterdir()):
                    self._move_in(f"{name}/{path.name}", scratch, own)
                return
            old.rename(Path(tempfile.mkdtemp(dir=scratch), "old"))
        if new.is_dir() or name in own:
            if old.is_file():
                shutil.copymode(old, new)
            new.replace(old)

    def _holds(self, name: str, expected: Optional[str]) -> bool:
        """Whether the folder has a file of this name, and of one of the hashes in `expected`.

        A link is the user's, wherever it leads.
        """
        file = self.path / name
        without_links = Path(os.path.realpath(self.path), name)
        is_inside = not Path(name).is_absolute() and Path(os.path.realpath(file)) == without_links
        return is_inside and file.is_file() and sha256(file) in str(expected).split()

    def _check_place(self, name: str) -> None:
        """Raise an `InputError` if someone else's file lies where this one or its folder would go."""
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


def remove_file(folder: Path, name: Path) -> None:
    """Delete a file in a folder, and the subfolders that this leaves empty."""
    (folder / name).unlink(missing_ok=True)
    with suppress(OSError):  # raised at the first that still holds something
        for parent in name.parents[:-1]:
            (folder / parent).rmdir()


def _listed(hashes: dict[str, str]) -> str:
    return json.dumps(hashes, indent=1, sort_keys=True) + "\n"


def _read_hashes(path: Path) -> dict[str, str]:
    """Return the listed hashes by file name, or none if the list is missing or damaged."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def sha256(content: Content) -> str:
    """Return the SHA-256 of a text, some bytes or a file, in hexadecimal."""
    if not isinstance(content, Path):
        return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()
    digest = hashlib.sha256()
    with content.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _write(path: Path, content: Content) -> None:
    if isinstance(content, Path):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(content, path)
    else:
        write_file(path, content)
