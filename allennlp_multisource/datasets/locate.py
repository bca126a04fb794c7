"""Where the file behind a `corpus:NAME/FILE` address is."""

import os
from pathlib import Path
from typing import Optional

from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike
from allennlp_multisource.files.places import PREFIX, VARIABLE, data_folder

SAMPLES = Path(__file__).resolve().with_name("samples")
GENERATED = "generated"
"""The samples that stand in for no real corpus."""
LICENSED = {"ontonotes": "OntoNotes 5.0 needs a licence from the LDC"}


def how_to_get(corpus: str) -> str:
    """Return the command or the advice by which a user gets a corpus."""
    if corpus == GENERATED:
        return "For data of your own, run: allennlp-multisource init"
    if corpus in LICENSED:
        return f"{LICENSED[corpus]}: put its train, development and test folders in {data_folder() / corpus}"
    return f"allennlp-multisource download {corpus}"


def _parts(address: PathLike) -> tuple[str, Path]:
    """Return the corpus that an address names, and the address as a path within the data folder."""
    relative = Path(str(address).removeprefix(PREFIX))
    return relative.parts[0] if relative.parts else "", relative


def uses_sample(address: PathLike) -> bool:
    """Whether a `corpus:` address leads to a built-in sample."""
    corpus, relative = _parts(address)
    absent = not os.environ.get(VARIABLE) and not (data_folder() / corpus).exists()
    return (absent or corpus == GENERATED) and (SAMPLES / relative).exists()


def is_missing(address: PathLike) -> bool:
    """Whether this is a `corpus:` address of something that has not been downloaded."""
    return str(address).startswith(PREFIX) and not (data_folder() / _parts(address)[1]).exists()


def locate(address: PathLike) -> Path:
    """Return the file that a path or a `corpus:` address names.

    A corpus is looked for in the data folder. If it was never downloaded and `MULTISOURCE_DATA` is not set,
    its built-in sample stands in. Raises `InputError` if there is neither, or if the download is damaged.
    """
    if not str(address).startswith(PREFIX):
        return Path(address).expanduser()
    (corpus, relative), folder = _parts(address), data_folder()
    if uses_sample(address):
        return SAMPLES / relative
    if not (folder / relative).exists():
        chosen = f" ({VARIABLE} is {folder})" if os.environ.get(VARIABLE) else ""
        raise InputError(f"{folder / relative}: no such corpus file{chosen}. To get it: {how_to_get(corpus)}")
    if not os.environ.get(VARIABLE):  # that folder is the user's own, and this one is a cache
        from allennlp_multisource.datasets.download import check_download  # urllib is slow to import

        check_download(folder, relative)
    return folder / relative


def sampled_corpus(path: Path) -> Optional[str]:
    """Return the corpus that `path` stands in for, or `None` unless it is a built-in sample."""
    path = path.resolve()
    return path.relative_to(SAMPLES).parts[0] if SAMPLES in path.parents else None


def sample_notice(corpora: set[str]) -> str:
    """Return the warning for a run on the samples of these corpora, with the way to get the real ones."""
    commands = "; ".join(how_to_get(corpus) for corpus in sorted(corpora))
    return f"This run uses generated sample data, so its scores say nothing about the real corpus. {commands}"
