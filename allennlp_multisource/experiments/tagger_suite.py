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
from typing import Any, NamedTuple, Optional, Union

from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.writers.writing import write_corpus
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.experiments.scoring import cross_entropy, score_of
from allennlp_multisource.files import atomic_write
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
    test: Union[str, Derived]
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
    cross_entropy: Optional[float] = None
    """Against the shares of the annotators' votes, where the test file has them."""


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


def _last_third(address: str, path: Path) -> None:
    """The gold records that `_first_round` leaves out of the sources beside them."""
    sources = read_corpus(address.replace("gold.", "sources.")).records
    held_out = {record.id for record in sources[len(sources) * 2 // 3 :]}
    write_corpus([record for record in read_corpus(address).records if record.id in held_out], path)


def _file(corpus: str, name: str = "train") -> str:
    return f"corpus:suite/{corpus}/{name}.jsonl.gz"


def _suffix(words: Sequence[str]) -> str:
    return "".join(words).replace("--", "_")


def _default(corpus: str, *words: str, measure: str = "exact") -> Comparison:
    """What `init` gives with no option, against `--fast`."""
    data, test = (_file(corpus), *words), _file(corpus, "test")
    return Comparison(
        f"`{corpus}`" + (f" ({measure})" if measure != "exact" else ""),
        Training(corpus, data, test, measure),
        "`--fast`",
        Training(f"{corpus}_fast", (*data, "--fast"), test, measure),
    )


def _against(
    corpus: str, make: Callable[[str, Path], None], *words: str, measure: str = "exact"
) -> Comparison:
    words = words or ("--fast",)
    test, baseline = _file(corpus, "test"), Derived(make, _file(corpus))
    return Comparison(
        f"`{' '.join([corpus, *words])}`" + (f" ({measure})" if measure != "exact" else ""),
        Training(f"{corpus}{_suffix(words)}", (_file(corpus), *words), test, measure),
        f"the {baseline.name}",
        Training(f"{corpus}_{baseline.name}", (baseline, *words), test, measure),
    )


def _crossner(name: str, test: str, path: str, *words: str) -> Training:
    return Training(name, (f"corpus:crossner/{path}", *words), f"corpus:crossner/{test}.conll")


def _partial(*words: str) -> Comparison:
    suffix = _suffix(words)
    return Comparison(
        f"`{' '.join(['crossner/partial', *words])}`",
        _crossner(f"partial{suffix}", "partial_test", "partial", *words),
        "all types labelled",
        _crossner(f"partial_in_full{suffix}", "partial_test", "partial_in_full.conll", *words),
        (1, 2, 3) if words else (1,),
    )


def _noisebench(name: str, *words: Union[str, Derived, Training]) -> Training:
    return Training(f"noisebench_{name}", (*words, "--fast"), _file("noisebench", "test"))


_NOISEBENCH = _against("noisebench", _vote)
_SOURCES, _AFRESH = _file("noisebench"), _NOISEBENCH.model
_FIRST_ROUND = _noisebench(
    "first_round", Derived(_first_round, _SOURCES), "--exclude", "distant", "--label-map", "MISC=O"
)
_OEI, _OEI_REST = _file("oei", "sources"), Derived(_last_third, _file("oei", "gold"))
ROWS = {
    "noisebench": _default("noisebench"),
    "pico": _default("pico", measure="token"),
    "bc5cdr": _default("bc5cdr"),
    "oei": Comparison(
        "`oei`",
        Training("oei", (Derived(_first_round, _OEI), "--language", "zh"), _OEI_REST),
        "`--fast`",
        Training("oei_fast", (Derived(_first_round, _OEI), "--language", "zh", "--fast"), _OEI_REST),
    ),
    "crossner": Comparison(
        "`crossner/sources/ai`",
        _crossner("ai", "ai_test", "sources/ai.conll"),
        "`--fast`",
        _crossner("ai_alone", "ai_test", "sources/ai.conll", "--fast"),
    ),
    "genia": _default("genia"),
    "germeval": _default("germeval", "--language", "de"),
    "curiam": _default("curiam"),
    "pico_pio": _default("pico_pio"),
    "polarity": _default("polarity", measure="accuracy"),
    "offensive": _default("offensive", measure="accuracy"),
    "brighter_deu": _default("brighter_deu", "--language", "de"),
    "pico_vote": _against("pico", _vote, measure="token"),
    "noisebench_vote": _NOISEBENCH,
    "bc5cdr_union": _against("bc5cdr", _union),
    "wikigold": _against("wikigold", _union, "--accurate"),
    "partial": _partial(),
    "partial_fast": _partial("--fast"),
    "partial_accurate": _partial("--accurate"),
    "for_ai": Comparison(
        "`crossner/sources --for ai --fast`",
        _crossner("for_ai", "ai_test", "sources", "--for", "ai", "--fast"),
        "`ai` alone",
        _crossner("ai_alone", "ai_test", "sources/ai.conll", "--fast"),
        (1, 2, 3),
    ),
    "experts": Comparison(
        "`noisebench --trusted --fast`",
        _noisebench("expert", _SOURCES, Derived(_expert, _file("noisebench", "tune")), "--trusted", "expert"),
        "no expert",
        _AFRESH,
    ),
    "continued": Comparison(
        "`noisebench --from --fast`",
        _noisebench("continued", _SOURCES, "--from", _FIRST_ROUND),
        "afresh",
        _AFRESH,
    ),
}


def _load(run: Path) -> Any:
    from allennlp_multisource.models.archives import load_archive  # noqa: I001
    from allennlp.predictors import Predictor

    return Predictor.from_archive(load_archive(run))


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
    shutil.rmtree(folder, ignore_errors=True)
    test = locate(_argument(training.test, folder, seed))  # a missing file is reported before the training
    words = [_argument(word, folder, seed) for word in training.words]
    logger.info("Training %s", folder)
    before = os.times()
    _command("init", *words, "-o", folder / "project")
    seeded = json.dumps({"pytorch_seed": seed})
    _command("train", folder / "project" / "config.jsonnet", "-s", folder / "run", "-o", seeded)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    model = _load(folder / "run")
    gold = read_corpus(test, ReadOptions(language=model.language))
    predictions = model.tag_records(gold.records)
    result = Result(score_of(predictions, gold, training.measure), seconds, cross_entropy(predictions, test))
    with atomic_write(folder / "result.json") as stream:
        json.dump(result._asdict(), stream)
    return result


def _cells(results: Sequence[Optional[Result]]) -> str:
    finished = [result for result in results if result is not None]
    if len(finished) < len(results):
        return "not measured | "
    score = f"{100 * mean(each.score for each in finished):.1f}"
    if losses := [each.cross_entropy for each in finished if each.cross_entropy is not None]:
        score += f"; {mean(losses):.3f}"
    return f"{score} | {mean(each.seconds for each in finished):.0f}"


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
