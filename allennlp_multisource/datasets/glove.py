"""Fetching the GloVe vectors that the ConNet paper uses, from their authors' archive."""

import gzip
import hashlib
import http.client
import shutil
import tempfile
import urllib.request
import zipfile
from pathlib import Path

from allennlp_multisource.errors import InputError
from allennlp_multisource.files import atomic_write

HOST = "https://nlp.stanford.edu/data"
ARCHIVE, MEMBER = "glove.6B.zip", "glove.6B.100d.txt"
SHA256 = "95dde4dfd627ab26608d33e76d1195ec059734bd29089ea52cadb08d07c64544"
"""Of the member."""
TERMS = "Pennington, Socher and Manning (2014). Public Domain Dedication and License. The download is 860 MB."


def download_glove(folder: Path, host: str = HOST) -> int:
    """Write `glove/glove.6B.100d.txt.gz` under `folder` unless it is there, and return the files fetched."""
    target, address = folder / "glove" / f"{MEMBER}.gz", f"{host.rstrip('/')}/{ARCHIVE}"
    if target.exists():
        return 0
    try:
        with tempfile.TemporaryFile() as archive, urllib.request.urlopen(address, timeout=60) as response:
            shutil.copyfileobj(response, archive)
            content = zipfile.ZipFile(archive).read(MEMBER)
    except (OSError, ValueError, KeyError, zipfile.BadZipFile, http.client.HTTPException) as error:
        raise InputError(
            f"{address}: cannot be fetched ({error}). Check the connection and run again."
        ) from None
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise InputError(
            f"{address}: the SHA-256 of {MEMBER} is not {SHA256}, so it was not kept. Run again."
        )
    with atomic_write(target, binary=True) as stream:
        stream.write(gzip.compress(content, compresslevel=1))
    return 1
