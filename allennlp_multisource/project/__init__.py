"""A folder to work in: a config written for the user's own data, or else the shipped configs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Optional

from allennlp_multisource.datasets.shipped import config_folder
from allennlp_multisource.files import PathLike, check_editable, check_outputs, write_file
from allennlp_multisource.project.choices import Choices
from allennlp_multisource.project.configs import config_for

__all__ = ["Choices", "config_for", "write_project"]


def write_project(
    folder: Path, config: Optional[str], force: bool = False, inputs: Sequence[Optional[PathLike]] = ()
) -> None:
    """Write `config` to the folder as `config.jsonnet`, or without one, copy the shipped configs there.

    Nothing is written if that would replace a file with other content, unless by `force`.
    Even by force, nothing is written over or into any of the `inputs`.
    """
    if config is None:
        shipped = config_folder()
        files = {folder / path.relative_to(shipped): path.read_bytes() for path in shipped.rglob("*sonnet")}
    else:
        files = {folder / "config.jsonnet": config.encode()}
    check_outputs([folder, *files], inputs)
    for path, content in files.items():
        check_editable(path, force, content)
    for path, content in files.items():
        write_file(path, content)
