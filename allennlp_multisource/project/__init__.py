"""A folder to work in: the shipped configs, and a short one written for the user's own data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Optional

from allennlp_multisource.datasets.shipped import config_folder
from allennlp_multisource.files import PathLike, atomic_write, check_editable, check_outputs
from allennlp_multisource.project.choices import Choices
from allennlp_multisource.project.configs import config_for

__all__ = ["Choices", "config_for", "shipped_configs", "write_project"]


def shipped_configs() -> dict[str, bytes]:
    """The content of each shipped config and library, by its path in a project."""
    shipped = config_folder()
    return {path.relative_to(shipped).as_posix(): path.read_bytes() for path in shipped.rglob("*sonnet")}


def write_project(
    folder: Path, config: Optional[str], force: bool = False, inputs: Sequence[Optional[PathLike]] = ()
) -> None:
    """Nothing is written if that would replace a file with other content, unless by `force`.

    Even by force, nothing is written over or into any of the `inputs`.
    """
    files = {folder / name: content for name, content in shipped_configs().items()}
    if config is not None:
        files[folder / "config.jsonnet"] = config.encode()
    check_outputs([folder, *files], inputs)
    for path, content in files.items():
        check_editable(path, force, content)
    for path, content in files.items():
        with atomic_write(path, binary=True) as stream:
            stream.write(content)
