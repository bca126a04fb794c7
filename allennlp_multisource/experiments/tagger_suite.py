"""The suite's taggers: `init` and `train` are run as a user runs them, and the model is scored on gold."""

import json
import logging
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import NamedTuple, Optional, Union

from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.writers.writing import write_corpus
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import atomic_write
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

logger = logging.getLogger(__name__)


class Derived(NamedTuple):
    """An input that is made from one of the suite's files."""

    make: Callable[[str, Path], None]
    address: str

    @property
    def name(self) -> str:
        """Of the file, and so of the source that it holds."""
        return self.make.__name__.strip("_")


@dataclass(frozen=True)
class Training:
    name: str
    words: tuple[Union[str, Derived, "Training"], ...]
    """The arguments of `init`. Another training stands for its archive."""
    test: str
    measure: str = "exact"


class Comparison(NamedTuple):
    title: str
    model: Training
    against: str
    baseline: Training
    seeds: tuple[int, ...] = (1,)


class Result(NamedTuple):
    score: float
    seconds: float
    """CPU time of `init` and `train` together."""


def _command(*words: object) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "allennlp_multisource", *map(str, words)], capture_output=True, text=True
    )
    if done.returncode:
        raise InputError(f"`{' '.join(map(str, words))}` failed:\n{done.stderr[-2000:].strip()}")


def _vote(address: str, path: Path) -> None:
    _command("aggregate", address, "--method", "mvt", "-o", path)


def union_of_spans(record: Record) -> Record:
    """Every span that any source gave. Of those that overlap, the most supported is kept."""
    support = Counter(span for tags in record.annotations.values() for span in Scheme.BIO.spans(tags))
    kept: list[TokenSpan] = []
    for span, _ in support.most_common():
        if all(span.end <= other.start or other.end <= span.start for other in kept):
            kept.append(span)
    return replace(record, tags=list(Scheme.BIO.tags(kept, record.length)), annotations={}, scopes={})


def _union(address: str, path: Path) -> None:
    write_corpus(map(union_of_spans, read_corpus(address).records), path)


def _expert(address: str, path: Path) -> None:
    write_corpus(read_corpus(address).records[:100], path)


def _first_round(address: str, path: Path) -> None:
    records = read_corpus(address).records
    write_corpus(records[: len(records) * 2 // 3], path)


def _file(corpus: str, name: str = "train") -> str:
    return f"corpus:suite/{corpus}/{name}.jsonl.gz"


def _against(
    corpus: str, make: Callable[[str, Path], None], *words: str, measure: str = "exact"
) -> Comparison:
    test, baseline = _file(corpus, "test"), Derived(make, _file(corpus))
    return Comparison(
        f"`{' '.join([corpus, *words])}`" + (f" ({measure})" if measure != "exact" else ""),
        Training(corpus, (_file(corpus), *words), test, measure),
        f"the {baseline.name}",
        Training(f"{corpus}_{baseline.name}", (baseline, *words), test, measure),
    )


def _crossner(name: str, test: str, path: str, *words: str) -> Training:
    return Training(name, (f"corpus:crossner/{path}", *words), f"corpus:crossner/{test}.conll")


def _partial(*words: str) -> Comparison:
    suffix = "".join(words).replace("--", "_")
    return Comparison(
        f"`{' '.join(['crossner/partial', *words])}`",
        _crossner(f"partial{suffix}", "partial_test", "partial", *words),
        "all types labelled",
        _crossner(f"partial_in_full{suffix}", "partial_test", "partial_in_full.conll", *words),
        (1, 2, 3),
    )


def _noisebench(name: str, *words: Union[str, Derived, Training]) -> Training:
    return Training(f"noisebench_{name}", words, _file("noisebench", "test"))


_NOISEBENCH = _against("noisebench", _vote)
_SOURCES, _AFRESH = _file("noisebench"), _NOISEBENCH.model
_FIRST_ROUND = _noisebench(
    "first_round", Derived(_first_round, _SOURCES), "--exclude", "distant", "--label-map", "MISC=O"
)
ROWS = {
    "pico": _against("pico", _vote, measure="token"),
    "noisebench": _NOISEBENCH,
    "polarity": _against("polarity", _vote, measure="accuracy"),
    "bc5cdr": _against("bc5cdr", _union),
    "wikigold": _against("wikigold", _union, "--accurate"),
    "partial": _partial(),
    "partial_accurate": _partial("--accurate"),
    "for_ai": Comparison(
        "`crossner/sources --for ai`",
        _crossner("for_ai", "ai_test", "sources", "--for", "ai"),
        "`ai` alone",
        _crossner("ai_alone", "ai_test", "sources/ai.conll"),
        (1, 2, 3),
    ),
    "experts": Comparison(
        "`noisebench --trusted`",
        _noisebench("expert", _SOURCES, Derived(_expert, _file("noisebench", "tune")), "--trusted", "expert"),
        "no expert",
        _AFRESH,
    ),
    "continued": Comparison(
        "`noisebench --from`",
        _noisebench("continued", _SOURCES, "--from", _FIRST_ROUND),
        "afresh",
        _AFRESH,
    ),
}


def _score(archive: Path, test: str, measure: str) -> float:
    from allennlp_multisource.models.archives import load_archive  # noqa: I001
    from allennlp.predictors import Predictor

    corpus = read_corpus(test)
    scorer = Scorer(corpus.scheme)
    outputs = Predictor.from_archive(load_archive(archive)).tag_records(corpus.records)
    for record, output in zip(corpus.records, outputs, strict=True):
        scorer.add([output["label"]] if record.is_document else output["tags"], record.references[0])
    return scorer.accuracy if measure == "accuracy" else scorer.score(measure=measure).f1


def _folder(training: Training, seed: int, output: Path) -> Path:
    return output / f"{training.name}_seed{seed}"


def _argument(word: Union[str, Derived, Training], folder: Path, seed: int) -> Union[str, Path]:
    if isinstance(word, Derived):
        path = folder / f"{word.name}.jsonl"
        word.make(word.address, path)
        return path
    if isinstance(word, Training):
        result_of(word, seed, folder.parent)
        return _folder(word, seed, folder.parent) / "run" / "model.tar.gz"
    return word


def result_of(training: Training, seed: int, output: Path, train: bool = True) -> Optional[Result]:
    """The result of a finished run. Any other is done from the start, if `train` allows."""
    folder = _folder(training, seed, output)
    if (folder / "result.json").exists():
        return Result(**json.loads((folder / "result.json").read_text("utf-8")))
    if not train:
        return None
    locate(training.test)  # a missing file is reported before the training
    shutil.rmtree(folder, ignore_errors=True)
    words = [_argument(word, folder, seed) for word in training.words]
    logger.info("Training %s", folder)
    before = os.times()
    _command("init", *words, "-o", folder / "project")
    seeded = json.dumps({"pytorch_seed": seed})
    _command("train", folder / "project" / "config.jsonnet", "-s", folder / "run", "-o", seeded)
    after = os.times()
    result = Result(
        _score(folder / "run" / "model.tar.gz", training.test, training.measure),
        after.children_user + after.children_system - before.children_user - before.children_system,
    )
    with atomic_write(folder / "result.json") as stream:
        json.dump(result._asdict(), stream)
    return result


def _cells(results: Sequence[Optional[Result]]) -> str:
    finished = [result for result in results if result is not None]
    if len(finished) < len(results):
        return "not measured | "
    return (
        f"{100 * mean(each.score for each in finished):.1f} | {mean(each.seconds for each in finished):.0f}"
    )


def tagger_table(
    output: Path, rows: Sequence[str] = (), seeds: Optional[Sequence[int]] = None, train: bool = True
) -> str:
    """Do the unfinished runs of `rows` (default: all) under `output`, and return a Markdown table."""
    if unknown := [name for name in rows if name not in ROWS]:
        raise InputError(f"The suite has no tagger row '{unknown[0]}'. Its rows are: {', '.join(ROWS)}.")
    lines = [
        "| Data | Seeds | `init`'s model | CPU seconds | Baseline | Its score | CPU seconds |",
        "|---|--:|--:|--:|---|--:|--:|",
    ]
    for row in (ROWS[name] for name in rows or ROWS):
        chosen = seeds or row.seeds
        model, baseline = (
            _cells([result_of(training, seed, output, train) for seed in chosen])
            for training in (row.model, row.baseline)
        )
        lines.append(f"| {row.title} | {len(chosen)} | {model} | {row.against} | {baseline} |")
    return "\n".join(lines) + "\n"
