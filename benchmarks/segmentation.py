"""A segmenter's speed and its export's against jieba's, on one thread, from lines to lines of words.

python benchmarks/segmentation.py ARCHIVE
"""

import argparse
import json
import logging
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from allennlp_multisource.api import load, read
from allennlp_multisource.datasets.locate import locate, sampled_corpus
from allennlp_multisource.files import OutputFolder, PathLike
from allennlp_multisource.runtime.batching import CHARACTERS_A_CHUNK, chunks

TEXT = "corpus:forum/forum_train.txt"
CHARACTERS = 300_000
ROUNDS = 7


def _seconds(function: Callable[[], Any]) -> float:
    started = time.process_time()
    function()
    return time.process_time() - started


def measure(archive: PathLike) -> dict[str, Any]:
    """Processor time, at the best of alternating rounds. Loading includes one line, and no imports."""
    import jieba
    import torch

    from allennlp_multisource import plugin  # noqa: F401
    from allennlp_multisource.export.exporting import export

    path = locate(TEXT)
    lines = ["".join(record.tokens or []) for record in read(path).records]
    lines *= -(-CHARACTERS // sum(map(len, lines)))
    jieba.setLogLevel(logging.WARNING)
    tokenizer, threads = jieba.Tokenizer(), torch.get_num_threads()
    torch.set_num_threads(1)
    scratch = TemporaryDirectory()
    try:
        started = time.process_time()
        segmenter: Any = load(archive)
        segmenter.segment(lines[:1])
        own_load, jieba_load = time.process_time() - started, _seconds(lambda: tokenizer.lcut(lines[0]))
        output = Path(scratch.name, "export")
        export(Path(archive), OutputFolder(output, "export"), "segmenter")
        exported: Any = load(output, threads=1)
        rounds = [
            (
                _seconds(lambda: [segmenter.segment(chunk) for chunk in chunks(lines, CHARACTERS_A_CHUNK)]),
                _seconds(lambda: [exported.segment(chunk) for chunk in chunks(lines, CHARACTERS_A_CHUNK)]),
                _seconds(lambda: [" ".join(tokenizer.cut(line)) for line in lines]),
            )
            for _ in range(ROUNDS)
        ]
    finally:
        torch.set_num_threads(threads)
        scratch.cleanup()
    own, light, theirs = (sum(map(len, lines)) / min(seconds) for seconds in zip(*rounds, strict=True))
    return {
        "segment_vs_jieba": own / theirs,
        "exported_segment_vs_jieba": light / theirs,
        "exported_segment_characters_per_second": light,
        "segment_characters_per_second": own,
        "jieba_characters_per_second": theirs,
        "segment_load_seconds": own_load,
        "jieba_load_seconds": jieba_load,
        "segment_sample_data": sampled_corpus(path) is not None,
    }


def train_and_measure(folder: Path) -> dict[str, Any]:
    from allennlp_multisource import plugin  # noqa: F401
    from allennlp_multisource.experiments.plan import find_config
    from allennlp_multisource.training.running import train_config

    train_config(find_config("fast_forum"), folder / "segmenter", {"trainer.cuda_device": -1})
    return measure(folder / "segmenter" / "model.tar.gz")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", metavar="ARCHIVE", help="of fast_forum")
    print(json.dumps(measure(parser.parse_args().archive), indent=2))
