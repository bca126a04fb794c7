"""Fetching the benchmark corpora from pinned commits, checked against their SHA-256."""

import csv
import http.client
import shutil
import tempfile
import urllib.request
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from tqdm import tqdm

from allennlp_multisource.errors import InputError
from allennlp_multisource.files import sha256, write_file
from allennlp_multisource.files.places import cache_folder

HOST = "https://raw.githubusercontent.com"
CATALOG = Path(__file__).with_name("catalog.tsv")

_REUTERS = "The text is from Reuters: for research use, and not to be redistributed."
_SIGHAN = "SIGHAN 2005 bakeoff data: for non-commercial use."
_UNSTATED = "Its authors state no licence."
TERMS = {
    "amt": f"Labelled by 47 crowd workers for Rodrigues, Pereira and Ribeiro (2014). {_REUTERS}",
    "conll2003": f"Tjong Kim Sang and De Meulder (2003). {_REUTERS}",
    "gum": "GUM in Universal Dependencies 2.3, Zeldes (2017). CC BY-NC-SA 4.0.",
    "btc": "The Broad Twitter Corpus, Derczynski, Bontcheva and Roberts (2016). CC BY 4.0.",
    "mds": f"Multi-Domain Sentiment, Blitzer, Dredze and Pereira (2007). {_UNSTATED}",
    "forum": "Medical forum posts, Xing, Zhu and Zhang (2018). MIT licence.",
    "pku": f"Peking University. {_SIGHAN}",
    "msr": f"Microsoft Research. {_SIGHAN}",
    "zhuxian": f"A segmented novel, Zhang, Zhang, Che and Liu (2014). {_UNSTATED}",
    "glove": "Pennington, Socher and Manning (2014). Public Domain Dedication and License.",
}
_CROWD, _CHINESE = ["amt", "conll2003"], ["forum", "pku", "msr"]
BUNDLES = {
    **dict.fromkeys(_CROWD, _CROWD),
    **dict.fromkeys(_CHINESE, _CHINESE),
    "amtc": [*_CROWD, "glove"],
    "all": list(TERMS),
}
"""The names that fetch several corpora. A config that lacked one would mix real data with a sample."""


class Entry(NamedTuple):
    """One file of the catalogue: its name in the data folder, where it is on GitHub, and its checksum."""

    file: str
    github_repository: str
    commit: str
    path: str
    sha256: str


def entries(corpus: str) -> list[Entry]:
    """Return the catalogue's row for each file of a corpus."""
    with CATALOG.open(encoding="utf-8") as stream:
        rows = [Entry(**row) for row in csv.DictReader(stream, delimiter="\t")]
    return [entry for entry in rows if entry.file.startswith(f"{corpus}/")]


def _is_whole(path: Path, entry: Entry) -> bool:
    return path.is_file() and sha256(path) == entry.sha256


def check_download(folder: Path, relative: Path) -> None:
    """Refuse a downloaded file, or a folder of them, that is no longer what was fetched."""
    corpus = relative.parts[0] if relative.parts else ""
    for entry in entries(corpus):
        if Path(entry.file).is_relative_to(relative) and not _is_whole(folder / entry.file, entry):
            raise InputError(
                f"{folder / entry.file}: this download is damaged, missing or changed. To fetch it again: "
                f"allennlp-multisource download {corpus}. To use a changed copy, give its own path."
            )


def fetch(
    address: str, expected: str, extract: Callable[[IO[bytes]], bytes] = lambda file: file.read()
) -> bytes:
    """Download a file, and return what `extract` takes from it, which is all of it by default.

    Raises `InputError` if that fails, or if the result's SHA-256 is not the `expected` one.
    """
    try:
        with tempfile.TemporaryFile() as file, urllib.request.urlopen(address, timeout=60) as response:
            shutil.copyfileobj(response, file)
            file.seek(0)
            content = extract(file)
    except (OSError, ValueError, KeyError, zipfile.BadZipFile, http.client.HTTPException) as error:
        raise InputError(
            f"{address}: cannot be fetched ({error}). Check the connection and run again."
        ) from None
    if sha256(content) != expected:
        raise InputError(f"{address}: the SHA-256 is not {expected}, so the file was not kept. Run again.")
    return content


def download(corpus: str, folder: Path, host: str = HOST) -> int:
    """Fetch what is missing or damaged, and return how many files that was.

    A new corpus gets its name only when it is whole, so an interrupted download is never trained on.
    A file that differs is fetched again only in the cache: in the user's own folder it may hold their work.
    """
    final, staging = folder / corpus, folder / f".{corpus}.partial"
    place = final if final.exists() else staging
    targets = {entry: place / Path(entry.file).relative_to(corpus) for entry in entries(corpus)}
    wanted = [entry for entry, target in targets.items() if not _is_whole(target, entry)]
    changed = [targets[entry] for entry in wanted if targets[entry].exists()]
    if changed and not folder.is_relative_to(cache_folder()):
        raise InputError(
            f"{changed[0]}: this is not replaced, since it differs from the published file. "
            "Move it away, and run again."
        )
    for entry in tqdm(wanted, corpus, unit="file", disable=None, leave=False):
        address = f"{host.rstrip('/')}/{entry.github_repository}/{entry.commit}/{entry.path}"
        write_file(targets[entry], fetch(address, entry.sha256))
    if place == staging:
        shutil.move(staging, final)
    return len(wanted)
