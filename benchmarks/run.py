"""Measure speed ratios side by side, print them, and write bench.json.

    python -m benchmarks.run [KEY ...]

Each key also gives the times behind it. With `_avx2` after it, it is measured in a process that sees no
instruction newer than AVX2, as on a processor without AVX-512, VNNI or bfloat16. That needs Linux on x86-64,
and a C compiler.
"""

import argparse
import json
import os
import pkgutil
import platform
import subprocess
import sys
import tempfile
from importlib.metadata import version
from inspect import signature
from pathlib import Path
from typing import Any

from allennlp_multisource.datasets.locate import locate, sampled_corpus
from benchmarks.common import ROOT, use_peers

KEYS = {
    "train_vs_stock": "tagging:training",
    "predict_vs_stock": "tagging:predicting",
    "exported_vs_stock": "exported:against_stock",
    "exported_vs_spacy": "exported:against_spacy",
    "exported_start_vs_archive": "exported:starting",
    "exported_transformer_vs_archive": "exported:frozen_transformer",
    "exported_vs_pipeline": "transformer:serving",
    "tune_vs_trainer": "transformer:tuning",
    "segment_vs_jieba": "segmentation:train_and_measure",
    "crf_vs_fastest_peer": "crf:measure",
    "aggregate_vs_crowdkit": "aggregation:measure",
    "label_vs_phrase_matcher": "labelling:patterns",
    "nested_text_over_sentences": "labelling:long_text",
    "large": "large:measure",
}
"""Each key's module and function. One that takes a `folder` gets the scratch folder that all keys share."""
AVX2 = "_avx2"
CAPPED = [
    key + AVX2 for key in ("predict_vs_stock", "exported_vs_stock", "exported_vs_pipeline", "tune_vs_trainer")
]


def _capped(keys: list[str], folder: Path) -> dict[str, Any]:
    """Measure some keys in a process that has only AVX2. If this machine cannot, say so and give nothing."""
    library, output = folder / "avx2_only.so", folder / "avx2.json"
    environment = os.environ | {"LD_PRELOAD": str(library)}
    try:
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, ROOT / "benchmarks/avx2_only.c"], check=True)
        subprocess.run([sys.executable, "-c", ""], env=environment, check=True)
    except (OSError, subprocess.CalledProcessError):
        print("The instruction set cannot be capped here, so the keys for AVX2 are left out.")
        return {}
    command = [sys.executable, "-m", "benchmarks.run", *keys, "-o", output]
    subprocess.run(command, env=environment, cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
    found = json.loads(output.read_bytes())
    return {key + AVX2: value for key, value in found.items() if key not in ("sample_data", "machine")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("keys", nargs="*", default=[*KEYS, *CAPPED], metavar="KEY", help="\n".join(KEYS))
    parser.add_argument("-o", "--output", type=Path, default=Path("bench.json"))
    arguments = parser.parse_args()
    if unknown := [key for key in arguments.keys if key.removesuffix(AVX2) not in KEYS]:
        parser.error(f"there is no key {unknown[0]}. Choose from: {', '.join(KEYS)}")
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")  # before torch is imported
    use_peers()  # and this before transformers, which looks for `accelerate` at once
    results: dict[str, Any] = {
        "sample_data": sampled_corpus(locate("corpus:amt/answers.txt")) is not None,
        "machine": f"{platform.machine()}, {os.cpu_count()} cores, torch {version('torch')}",
    }
    if results["sample_data"]:
        print("These figures are for the samples. For the real ones: allennlp-multisource download all")

    def keep(figures: dict[str, Any]) -> None:
        for key, value in figures.items():
            results[key] = round(value, 3) if isinstance(value, float) else value
            print(f"  {key:36} {results[key]}", flush=True)
        arguments.output.write_text(json.dumps(results, indent=2) + "\n", "utf-8")

    with tempfile.TemporaryDirectory() as folder:
        for key in filter(KEYS.__contains__, arguments.keys):
            print(f"Measuring {key}...", flush=True)
            measure = pkgutil.resolve_name(f"benchmarks.{KEYS[key]}")
            keep(measure(Path(folder)) if "folder" in signature(measure).parameters else measure())
        if capped := [key.removesuffix(AVX2) for key in arguments.keys if key.endswith(AVX2)]:
            print(f"Measuring {', '.join(capped)} with only AVX2...", flush=True)
            keep(_capped(capped, Path(folder)))


if __name__ == "__main__":
    main()
