"""The guard of every command that writes, and the means to write.

Three rules keep a user's work safe:

1. No input is ever replaced: `check_outputs`.
2. In a folder, a command replaces only the files that it wrote and that have not changed since:
   `OutputFolder`.
3. A file that is written for people to edit is replaced only with `--force`: `check_editable`.
"""

from allennlp_multisource.files.folders import OutputFolder, sha256
from allennlp_multisource.files.guard import archive_files, check_editable, check_outputs, paths_in
from allennlp_multisource.files.places import cache_folder
from allennlp_multisource.files.writing import (
    PathLike,
    atomic_write,
    discard,
    is_standard_output,
    show,
    write_file,
)

__all__ = [
    "OutputFolder",
    "PathLike",
    "archive_files",
    "atomic_write",
    "cache_folder",
    "check_editable",
    "check_outputs",
    "discard",
    "is_standard_output",
    "paths_in",
    "sha256",
    "show",
    "write_file",
]
