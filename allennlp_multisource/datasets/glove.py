"""Fetching the GloVe vectors that the ConNet paper uses, from their authors' archive."""

import gzip
import logging
import zipfile
from pathlib import Path

from allennlp_multisource.datasets.download import fetch
from allennlp_multisource.files import write_file

HOST = "https://nlp.stanford.edu/data"
ARCHIVE, MEMBER = "glove.6B.zip", "glove.6B.100d.txt"
SHA256 = "95dde4dfd627ab26608d33e76d1195ec059734bd29089ea52cadb08d07c64544"
"""Of the member, and not of the archive."""


def download_glove(folder: Path, host: str = HOST) -> int:
    """Write `glove/glove.6B.100d.txt.gz` under `folder` unless it is there, and return the files fetched."""
    target, address = folder / "glove" / f"{MEMBER}.gz", f"{host.rstrip('/')}/{ARCHIVE}"
    if target.exists():
        return 0
    logging.getLogger(__name__).info("Downloading 860 MB from %s", address)
    content = fetch(address, SHA256, lambda archive: zipfile.ZipFile(archive).read(MEMBER))
    write_file(target, gzip.compress(content, compresslevel=1))
    return 1
