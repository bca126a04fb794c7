"""Doing an experiment's unfinished runs, in parallel processes."""

import json
import logging
import multiprocessing
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import compress, count
from pathlib import Path
from typing import Any, Optional

from tqdm import tqdm

from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.selection import in_split, without_overlap
from allennlp_multisource.corpus.writers.writing import write_corpus
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.errors import InputError
from allennlp_multisource.experiments.plan import Run
from allennlp_multisource.experiments.simulation import simulate
from allennlp_multisource.files import sha256, write_file

logger = logging.getLogger(__name__)


def read_result(run: Run, output: Path) -> Optional[dict[str, Any]]:
    """Return a run's result, or `None` if it has not finished or its data has changed since."""
    if _is_stale(run, output):
        return None
    try:
        return json.loads((output / run.key / "result.json").read_text("utf-8"))
    except (FileNotFoundError, ValueError):
        return None


def _digest(path: Path) -> str:
    """Return one SHA-256 for a file, or for all the files in a folder."""
    files = sorted(file for file in [path, *path.rglob("*")] if file.is_file())
    return sha256("".join(_file_digest(file, file.stat().st_mtime_ns) for file in files))


@cache
def _file_digest(file: Path, modified: int) -> str:
    """Return a file's SHA-256. The time at which it was `modified` only keeps the cache fresh."""
    return sha256(file)


def _data_digests(run: Run) -> list[str]:
    """Return a digest of each file that the run reads, or none if one is missing."""
    try:
        return sorted(_digest(locate(path)) for path in run.data_paths)
    except InputError:  # the run itself will say what is missing
        return []


def _note_of(run: Run, output: Path) -> Path:
    """Return the file that holds the digests of the data that a run began with."""
    return output / ".data" / f"{run.key}.json"


def _is_stale(run: Run, output: Path) -> bool:
    """Whether the run's data is there, and has changed since the run began."""
    note, digests = _note_of(run, output), _data_digests(run)
    return bool(digests) and note.exists() and json.loads(note.read_bytes()) != digests


def _note_data(run: Run, output: Path) -> None:
    """Record the digests of a run's data. If it began on other data, its folder is renamed first."""
    folder = output / run.key
    if folder.exists() and _is_stale(run, output):
        names = (output / f"{run.key}_earlier{number}" for number in count(1))
        earlier = folder.rename(next(name for name in names if not name.exists()))
        logger.info("The data of %s has changed. Its earlier run is now in %s", run.row.name, earlier)
    if digests := _data_digests(run):
        write_file(_note_of(run, output), json.dumps(digests))


def _simulated_crowd(crowd: dict[str, Any], output: Path) -> str:
    """Return the file of a row's simulated crowd, which is made once and shared by its runs."""
    gold = locate(crowd["gold"])
    name = sha256(json.dumps([crowd, _digest(gold)], sort_keys=True))[:10]
    path = output / "crowds" / f"{name}.jsonl"
    if not path.exists():
        corpus = read_corpus(gold)
        others = [record for each in crowd.get("exclude", []) for record in read_corpus(each).records]
        corpus = replace(corpus, records=without_overlap(corpus.records, others))
        records = simulate(corpus, crowd["folds"], crowd["annotators"])
        write_corpus(list(compress(records, in_split(records, 0, crowd.get("fraction", 1)))), path)
    return str(path)


def _attempt(run: Run, output: Path, cuda_device: int, threads: int) -> Optional[str]:
    """Do a run, and return what went wrong if it failed: one failure should not cost the others."""
    from allennlp_multisource import plugin  # noqa: F401
    from allennlp_multisource.experiments.worker import execute

    # What a run has to say is in its own log. Here it would break up the progress bar.
    package = logging.getLogger("allennlp_multisource")
    handlers, package.handlers = package.handlers, [logging.NullHandler()]
    try:
        extra: dict[str, Any] = {
            "trainer.cuda_device": cuda_device,
            "trainer.shared_phases": str(output / "phases"),
        }
        if run.row.crowd is not None:
            extra["train_data_path"] = {"path": _simulated_crowd(run.row.crowd, output), "format": "jsonl"}
        execute(run, output / run.key, extra, threads)
    except Exception as error:
        return f"{run.row.name} ({output / run.key}): {type(error).__name__}: {error}"
    finally:
        package.handlers = handlers
    return None


def run_all(runs: Sequence[Run], output: Path, jobs: int, cuda_device: int = -1) -> list[str]:
    """Do the runs that have no result under `output` yet, in `jobs` processes.

    Returns a message for each run that failed.
    """
    distinct = {run.key: run for run in runs}
    for run in distinct.values():
        _note_data(run, output)
    waiting = [run for run in distinct.values() if read_result(run, output) is None]
    logger.info("%d runs, of which %d are finished", len(distinct), len(distinct) - len(waiting))
    jobs = max(min(jobs, len(waiting)), 1)
    threads = int(os.environ.get("OMP_NUM_THREADS") or max((os.cpu_count() or 1) // jobs, 1))
    attempt = partial(_attempt, output=output, cuda_device=cuda_device, threads=threads)
    bar = partial(tqdm, total=len(waiting), unit="run")
    if jobs == 1:
        return list(filter(None, bar(map(attempt, waiting))))
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        # If this is interrupted, `map` cancels the runs that have not begun.
        return list(filter(None, bar(pool.map(attempt, waiting))))
