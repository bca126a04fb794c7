"""Whole commands on large generated corpora, from file to file and on one thread.

    python -m benchmarks.large [JOB ...]

Each job gives its processor seconds and its peak memory in MB. The texts are made of the sample's words, and
the annotators err at known rates. `table` needs crowd-kit, which `make bench` installs.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random

from allennlp_multisource import api
from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.documents.record import Record
from allennlp_multisource.runtime.schemes import Scheme
from benchmarks.common import PEERS, ROOT
from benchmarks.crowds import ordinary, simulated

ERROR_RATES = {"ana": 0.1, "ben": 0.15, "cai": 0.2, "dee": 0.3, "eli": 0.4}
CROWD_KIT = """
import sys, pandas
from crowdkit.aggregation import DawidSkene
frame = pandas.read_csv(sys.argv[1])
answers = frame.drop(columns="text").melt("id", var_name="worker", value_name="label")
answers = answers.rename(columns={"id": "task"})
frame["label"] = frame["id"].map(DawidSkene(n_iter=10, tol=-float("inf")).fit_predict(answers))
frame[["id", "text", "label"]].to_csv(sys.argv[2], index=False)
"""
_MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"""
"""A small process in between, since a child's peak memory is never less than its parent's at the start."""


def cost(name: str, *words: object) -> dict[str, float]:
    """Run Python with these arguments, and return the processor seconds and the peak memory."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    if name == "table_crowdkit":
        environment["PYTHONPATH"] = str(PEERS)
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, words)]
    seconds, peak = map(float, subprocess.check_output(command, env=environment, cwd=ROOT).split())
    return {
        f"{name}_seconds": seconds,
        f"{name}_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
    }


def command(name: str, *words: object) -> dict[str, float]:
    """Return the `cost` of one of our commands, with its modules compiled, as pip leaves every library's."""
    compileall.compile_dir(ROOT / "allennlp_multisource", quiet=1)
    return cost(name, "-m", "allennlp_multisource", *words)


def _text(classes: list[int], chance: Random) -> str:
    """Twelve words of a long-tailed vocabulary, and for most classes a word that goes with it."""
    words = [f"w{int(chance.paretovariate(0.3)) % 30_000}" for _ in range(12)]
    return " ".join(
        words + [f"cue{each}x{chance.randrange(20)}" for each in classes if chance.random() < 0.7]
    )


def _sentences(count: int, seed: int) -> list[Record]:
    """Sentences of the sample, each of two joined with a word of its own, as three annotators label them."""
    chance, sample = Random(seed), api.read(SAMPLES / "amt/ground_truth.txt").records
    pairs = (chance.sample(sample, 2) for _ in range(count))
    truth = [
        Record(
            [f"w{chance.randrange(50_000)}", *one.tokens[:-1], *two.tokens], ["O", *one.tags[:-1], *two.tags]
        )
        for one, two in pairs
    ]
    return simulated(truth, ordinary(3, Random(0)), 3, seed)


def write_table(path: Path, rows: int = 200_000) -> None:
    chance = Random(0)
    with path.open("w") as stream:
        print("id", "text", *ERROR_RATES, sep=",", file=stream)
        for number in range(rows):
            true = chance.randrange(4)
            answers = (
                chance.randrange(4) if chance.random() < rate else true for rate in ERROR_RATES.values()
            )
            print(number, _text([true], chance), *(f"topic{each}" for each in answers), sep=",", file=stream)


def write_sentences(path: Path) -> None:
    with path.open("w") as stream:
        for record in (record for seed in range(100) for record in _sentences(1_000, seed)):
            print(json.dumps({"tokens": record.tokens, "annotations": record.annotations}), file=stream)


def write_documents(path: Path) -> None:
    with path.open("w") as stream:
        for number in range(200):
            text, words, annotations = "", 0, {}
            for record in _sentences(700, number):
                if (words := words + record.length) > 10_000:
                    break
                for name, tags in record.annotations.items():
                    for start, end, label in Scheme.BIO.spans(tags):
                        first = len(text) + sum(len(word) + 1 for word in record.tokens[:start])
                        annotations.setdefault(name, []).append(
                            [first, first + len(" ".join(record.tokens[start:end])), label]
                        )
                text += " ".join(record.tokens) + " "
            print(json.dumps({"id": f"d{number}", "text": text, "annotations": annotations}), file=stream)


def write_classes(path: Path) -> None:
    chance = Random(0)
    with path.open("w") as stream:
        for _ in range(30_000):
            true = chance.sample(range(12), chance.randint(1, 3))
            answers = {
                name: [
                    f"topic{each}"
                    for each in range(12)
                    if chance.random() < (1 - rate if each in true else rate / 10)
                ]
                for name, rate in ERROR_RATES.items()
            }
            print(json.dumps({"text": _text(true, chance), "annotations": answers}), file=stream)


def table(folder: Path) -> dict[str, float]:
    """200,000 rows by five sources."""
    write_table(data := folder / "table.csv")
    out = folder / "out.csv"
    return {
        **cost("table_crowdkit", "-c", CROWD_KIT, data, out),
        **command(
            "table_dawid_skene",
            "aggregate",
            data,
            "--method",
            "dawid_skene",
            "--option",
            "iterations=10",
            "-o",
            out,
        ),
        **command("table_auto", "aggregate", data, "-o", out),
    }


def sentences(folder: Path) -> dict[str, float]:
    """100,000 sentences by three annotators."""
    write_sentences(data := folder / "sentences.jsonl")
    return command("sentences", "aggregate", data, "-o", folder / "out.jsonl")


def documents(folder: Path) -> dict[str, float]:
    """200 documents of 10,000 words, with character spans by three annotators."""
    write_documents(data := folder / "documents.jsonl")
    return command("documents", "aggregate", data, "-o", folder / "out.jsonl")


def classes(folder: Path) -> dict[str, float]:
    """30,000 records with several of twelve classes, by five annotators."""
    write_classes(data := folder / "classes.jsonl")
    return {
        **command("classes_aggregate", "aggregate", data, "-o", folder / "out.jsonl"),
        **command("classes_report", "report", data, "-o", folder / "report.html"),
    }


def millions(folder: Path) -> dict[str, float]:
    """5 million rows by five sources."""
    write_table(data := folder / "millions.csv", 5_000_000)
    method = "--method", "dawid_skene", "--option", "iterations=10"
    return command("millions", "aggregate", data, *method, "-o", folder / "out.csv")


JOBS: dict[str, Callable[[Path], dict[str, float]]] = {
    job.__name__: job for job in (table, sentences, documents, classes, millions)
}


def measure(folder: Path, jobs: tuple[str, ...] = tuple(JOBS)) -> dict[str, float]:
    # The first run compiles the kernels.
    command("warm", "aggregate", SAMPLES / "amt/answers.txt", "-o", folder / "out.jsonl")
    return {key: value for job in jobs for key, value in JOBS[job](folder).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), metavar="JOB", help=", ".join(JOBS))
    with tempfile.TemporaryDirectory() as folder:
        for key, value in measure(Path(folder), tuple(parser.parse_args().jobs)).items():
            print(f"{key:30} {value:,.1f}")


if __name__ == "__main__":
    main()
