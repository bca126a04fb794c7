"""The checks that a command makes before it works, so that its outputs destroy nothing."""

import os
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, Optional

from allennlp_multisource.errors import InputError
from allennlp_multisource.files.places import PREFIX, data_folder
from allennlp_multisource.files.writing import PathLike, is_standard_output

_MODEL_PARTS = (
    *("*.tar.gz", "run/*.tar.gz", "*.th", "*.safetensors", "*.bin"),
    *("*config.json", "meta.json", "vocab*", "tokenizer*"),
)


def check_outputs(outputs: Iterable[Optional[PathLike]], inputs: Iterable[Optional[PathLike]]) -> None:
    """Raise an `InputError` for an output that is an input or another output, or lies in an input folder.

    Files are compared by what they are, not by their names, so links and other spellings of a path count.
    Pass the arguments as the user gave them: `None`, standard output and devices are skipped.
    """
    read = [file for given in inputs if given for file in _files_behind(given)]
    files = {_identity(path): path for path in read}
    in_folders = {inner: path for path in read if os.path.isdir(path) for inner in _contents(path)}  # noqa: PTH112
    written: dict[Hashable, PathLike] = {}
    for output in outputs:
        if not output or str(output) == "-" or _is_device(Path(output)):
            continue
        path = Path(output)
        identity = _identity(path)
        if identity in written:
            raise InputError(
                f"{output}: this is also the output {written[identity]}. Give each its own name."
            )
        written[identity] = output
        if identity in files:
            raise InputError(
                f"{output}: writing this would destroy the input {files[identity]}. "
                "Give the output another name."
            )
        for place in (path, path.parent, *Path(os.path.realpath(path)).parents):
            if folder := in_folders.get(_identity(place)):
                raise InputError(
                    f"{output}: this is inside the input folder {folder}, so the next run would read it as "
                    "input. Write it outside that folder."
                )


def check_editable(path: Optional[PathLike], force: bool, content: Optional[bytes] = None) -> None:
    """Raise an `InputError` if a file for people to edit is there already, unless `force` is given.

    `content` is what would be written, if that is known. A file that is empty, or that holds just that,
    has nothing to lose.
    """
    if force or path is None or is_standard_output(path):
        return
    file = Path(os.path.realpath(path))
    if file.is_file() and file.read_bytes() not in (b"", content):
        raise InputError(
            f"{path} exists, and may hold someone's edits. Choose another name, or add --force to replace it."
        )


def archive_files(model: PathLike) -> list[Path]:
    """Return what is read of a model: its archive, or the parts in a run's or a transformer's folder.

    Other files may be written into such a folder.
    """
    path = Path(model)
    return [file for pattern in _MODEL_PARTS for file in path.glob(pattern)] if path.is_dir() else [path]


def paths_in(settings: Any) -> Iterator[str]:
    """Yield every string in a config's settings that is a `corpus:` address, or names a file or a folder."""
    if isinstance(settings, dict):
        # A registered name such as "words" may be a file's too, and `shared_phases` is written to.
        settings = [each for key, each in settings.items() if key not in ("type", "shared_phases")]
    if isinstance(settings, list):
        for each in settings:
            yield from paths_in(each)
    elif isinstance(settings, str):
        path = os.path.expanduser(settings)  # noqa: PTH111
        if path.startswith(PREFIX) or os.path.exists(path):  # noqa: PTH110
            yield path


def _files_behind(given: PathLike) -> list[Path]:
    """Return the file or folder that an input's name stands for, and any files that are read with it."""
    name = str(given)
    if name == "-":
        return [Path("/dev/stdin")]
    if name.startswith(PREFIX):
        name = str(data_folder() / name.removeprefix(PREFIX))
    path = Path(os.path.expanduser(name))  # noqa: PTH111, since Path.expanduser raises for an unknown user
    holders = path.parents  # the archive or workbook in `export.zip/kim.conll`
    companions = {
        ".ann": [path.parent / f"{path.stem}.txt"],  # brat's text
        ".json": [path.parent / "label.json"],  # WRENCH's names of classes
    }
    return [path, *filter(os.path.isfile, [*holders, *companions.get(path.suffix.lower(), [])])]


def _contents(root: Path) -> set[Hashable]:
    """Return the `_identity` of a folder and of everything in it, following links."""
    found = {_identity(root)}
    for folder, subfolders, names in os.walk(root, followlinks=True):
        # A link may lead in a circle.
        subfolders[:] = [name for name in subfolders if _identity(Path(folder, name)) not in found]
        found.update(_identity(Path(folder, name)) for name in [*subfolders, *names])
    return found


def _identity(path: Path) -> Hashable:
    """Return a file's device and inode, which all its names share, or its real path if it does not exist."""
    real = os.path.realpath(path)
    try:
        status = Path(real).stat()
    except OSError:
        return real
    return status.st_dev, status.st_ino


def _is_device(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())
