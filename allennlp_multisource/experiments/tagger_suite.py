"""The suite's taggers: `init` and `train` are run as a user runs them, and the model is scored on gold."""

import json
import logging
import math
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import NamedTuple, Optional

from allennlp_multisource.aggregators.running import aggregate
from allennlp_multisource.corpus.files.decoding import stream_lines
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.predicted import labels_of
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.writers.writing import write_corpus
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.experiments.consensus_suite import micro_f1
from allennlp_multisource.files import write_file
from allennlp_multisource.runtime.results import Prediction
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

logger = logging.getLogger(__name__)


class TaggerRow(NamedTuple):
    """A row of the table. `model` and `baseline` are the arguments of `init`.

    In those and in `test`, the word `NAME@ADDRESS` stands for a file that `DERIVED[NAME]` makes from that
    address. What follows `--from` is the arguments of an earlier model, which is trained first.
    """

    title: str
    model: str
    against: str
    baseline: str
    test: str
    measure: str = "exact"
    seeds: tuple[int, ...] = (1,)


class Result(NamedTuple):
    """What one training scored and cost."""

    score: float
    seconds: float
    """CPU time of `init` and `train` together."""
    cross_entropy: Optional[float] = None
    """Against the shares of the annotators' votes, where the test file has them."""


def union_of_spans(record: Record) -> Record:
    """Label a record with every span that any source gave. Of overlapping ones, the commonest stays."""
    support = Counter(span for tags in record.annotations.values() for span in Scheme.BIO.spans(tags))
    kept: list[TokenSpan] = []
    for span, _ in support.most_common():
        if all(span.end <= other.start or other.end <= span.start for other in kept):
            kept.append(span)
    return replace(record, tags=list(Scheme.BIO.tags(kept, record.length)), annotations={}, scopes={})


def _first_round(address: str) -> Sequence[Record]:
    """Return the first two thirds of a file's records."""
    records = read_corpus(address).records
    return records[: len(records) * 2 // 3]


def _last_third(address: str) -> Sequence[Record]:
    """Return the gold of the records that `_first_round` leaves out of the sources' file beside it."""
    sources = read_corpus(address.replace("gold.", "sources.")).records
    held_out = {record.id for record in sources[len(sources) * 2 // 3 :]}
    return [record for record in read_corpus(address).records if record.id in held_out]


DERIVED: dict[str, Callable[[str], Sequence[Record]]] = {
    "vote": lambda address: aggregate(read_corpus(address).labels, "mvt").agreed,
    "union": lambda address: list(map(union_of_spans, read_corpus(address).records)),
    "expert": lambda address: read_corpus(address).records[:100],
    "first_round": _first_round,
    "last_third": _last_third,
}


def _on_suite(corpus: str, options: str = "", measure: str = "exact", derived: str = "") -> TaggerRow:
    """Return the row of a set of the suite: `init`'s model against `--fast`, or against `derived` labels."""
    data, test = f"corpus:suite/{corpus}/train.jsonl.gz {options}", f"corpus:suite/{corpus}/test.jsonl.gz"
    suffix = "" if measure == "exact" else f" ({measure})"
    if derived:
        return TaggerRow(
            f"`{corpus} {options}`{suffix}", data, f"the {derived}", f"{derived}@{data}", test, measure
        )
    return TaggerRow(f"`{corpus}`{suffix}", data, "`--fast`", f"{data} --fast", test, measure)


def _partial(options: str = "", seeds: tuple[int, ...] = (1, 2, 3)) -> TaggerRow:
    """Return the row of a corpus whose halves have other types, against the same text labelled in full."""
    return TaggerRow(
        f"`crossner/partial {options}`".replace(" `", "`"),
        f"corpus:crossner/partial {options}",
        "all types labelled",
        f"corpus:crossner/partial_in_full.conll {options}",
        "corpus:crossner/partial_test.conll",
        seeds=seeds,
    )


_AFRESH = _on_suite("noisebench", "--fast", derived="vote")
_OEI = "first_round@corpus:suite/oei/sources.jsonl.gz --language zh"
ROWS = {
    "noisebench": _on_suite("noisebench"),
    "pico": _on_suite("pico", measure="token"),
    "bc5cdr": _on_suite("bc5cdr"),
    "oei": TaggerRow(
        "`oei`", _OEI, "`--fast`", f"{_OEI} --fast", "last_third@corpus:suite/oei/gold.jsonl.gz"
    ),
    "crossner": TaggerRow(
        "`crossner/sources/ai`",
        "corpus:crossner/sources/ai.conll",
        "`--fast`",
        "corpus:crossner/sources/ai.conll --fast",
        "corpus:crossner/ai_test.conll",
    ),
    "genia": _on_suite("genia"),
    "germeval": _on_suite("germeval", "--language de"),
    "curiam": _on_suite("curiam"),
    "pico_pio": _on_suite("pico_pio"),
    "polarity": _on_suite("polarity", measure="accuracy"),
    "offensive": _on_suite("offensive", measure="accuracy"),
    "brighter_deu": _on_suite("brighter_deu", "--language de"),
    "pico_vote": _on_suite("pico", "--fast", "token", derived="vote"),
    "noisebench_vote": _AFRESH,
    "bc5cdr_union": _on_suite("bc5cdr", "--fast", derived="union"),
    "wikigold": _on_suite("wikigold", "--accurate", derived="union"),
    "partial": _partial(seeds=(1,)),
    "partial_fast": _partial("--fast"),
    "partial_accurate": _partial("--accurate"),
    "for_ai": TaggerRow(
        "`crossner/sources --for ai --fast`",
        "corpus:crossner/sources --for ai --fast",
        "`ai` alone",
        "corpus:crossner/sources/ai.conll --fast",
        "corpus:crossner/ai_test.conll",
        seeds=(1, 2, 3),
    ),
    "experts": TaggerRow(
        "`noisebench --trusted --fast`",
        "corpus:suite/noisebench/train.jsonl.gz expert@corpus:suite/noisebench/tune.jsonl.gz "
        "--trusted expert --fast",
        "no expert",
        _AFRESH.model,
        _AFRESH.test,
    ),
    "continued": TaggerRow(
        "`noisebench --from --fast`",
        f"{_AFRESH.model} --from first_round@{_AFRESH.model} --exclude distant --label-map MISC=O",
        "afresh",
        _AFRESH.model,
        _AFRESH.test,
    ),
}


def _command(*words: object) -> None:
    """Run one of our commands in a process of its own, whose time can then be measured."""
    done = subprocess.run(
        [sys.executable, "-m", "allennlp_multisource", *map(str, words)], capture_output=True, text=True
    )
    if done.returncode:
        raise InputError(f"`{' '.join(map(str, words))}` failed:\n{done.stderr[-2000:].strip()}")


def _folder(arguments: str, seed: int, output: Path) -> Path:
    """Return a run's folder. Rows that have the same arguments share the run."""
    words = re.findall(r"[^\W_]+", re.sub(r"corpus:(suite/)?|\.jsonl\.gz|\.conll", "", arguments))
    return output / "_".join([*words, f"seed{seed}"])


def derived_file(word: str, folder: Path) -> str:
    """Write the file that `NAME@ADDRESS` stands for, and return its path. Any other word stays as it is."""
    name, _, address = word.partition("@")
    if not address:
        return word
    path = folder / f"{name}.jsonl"  # its name becomes that of the source that it holds
    write_corpus(DERIVED[name](address), path)
    return str(path)


def cross_entropy(predictions: Sequence[Prediction], test: Path) -> Optional[float]:
    """Return a classifier's mean cross-entropy against each line's `shares`, if the test file has those."""
    shares = (
        [json.loads(line).get("shares") for line in stream_lines(test)] if "label" in predictions[0] else []
    )
    if not (shares and all(shares)):
        return None
    return mean(
        -sum(share * math.log(max(prediction["probabilities"][name], 1e-12)) for name, share in own.items())
        for prediction, own in zip(predictions, shares, strict=True)
    )


def _score(run: Path, test: Path, measure: str) -> tuple[float, Optional[float]]:
    """Return a model's micro F1, which for one class a document is its accuracy, and its cross-entropy."""
    from allennlp_multisource.models.archives import load_archive  # noqa: I001
    from allennlp.predictors import Predictor

    model = Predictor.from_archive(load_archive(run))
    gold = read_corpus(test, ReadOptions(language=model.language))
    predictions = model.tag_records(gold.records)
    found = [labels_of(prediction, gold.scheme) for prediction in predictions]
    score = micro_f1(found, gold.records, gold.scheme, measure.replace("accuracy", "exact"))
    return score, cross_entropy(predictions, test)


def result_of(
    arguments: str, row: TaggerRow, seed: int, output: Path, train: bool = True
) -> Optional[Result]:
    """Return the result of a finished run. Any other is done from the start, if `train` allows."""
    folder = _folder(arguments, seed, output)
    if (folder / "result.json").exists():
        return Result(**json.loads((folder / "result.json").read_bytes()))
    if not train:
        return None
    shutil.rmtree(folder, ignore_errors=True)
    test = locate(derived_file(row.test, folder))  # a missing file is reported before the training
    own, _, earlier = arguments.partition(" --from ")
    words: list[object] = [derived_file(word, folder) for word in own.split()]
    if earlier:
        result_of(earlier, row, seed, output)
        words += ["--from", _folder(earlier, seed, output) / "run"]
    logger.info("Training %s", folder)
    before = os.times()
    _command("init", *words, "-o", folder / "project")
    seeded = json.dumps({"pytorch_seed": seed})
    _command("train", folder / "project/config.jsonnet", "-s", folder / "run", "-o", seeded)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    score, loss = _score(folder / "run", test, row.measure)
    result = Result(score, seconds, loss)
    write_file(folder / "result.json", json.dumps(result._asdict()))
    return result


def _cells(results: Sequence[Optional[Result]]) -> str:
    """Return the two cells for the seeds of one model: its mean score, and its mean time."""
    finished = list(filter(None, results))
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
            _cells([result_of(arguments, row, seed, output, train) for seed in chosen])
            for arguments in (row.model, row.baseline)
        )
        lines.append(f"| {row.title} | {len(chosen)} | {model} | {row.against} | {baseline} |")
    return "\n".join(lines) + "\n"
