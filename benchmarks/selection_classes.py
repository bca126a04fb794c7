"""Replay `select` for a classifier, beside a random choice: python -m benchmarks.selection_classes

Both start from the same random 200 records. In each round the sources' labels of 200 more are revealed, and
the `--fast` classifier is trained afresh on them. It needs the suite's `offensive` and `polarity`.
"""

import argparse
import logging
import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from statistics import mean

from allennlp_multisource import api
from allennlp_multisource.labelling.selecting import tokens_in, worth_labelling

BATCH, ROUNDS = 200, 4


def replay(name: str, way: str, seed: int) -> Iterator[tuple[float, float]]:
    """Yield each round's test accuracy, and the mean number of words in the records chosen so far."""
    pool, gold = (api.read(f"corpus:suite/{name}/{part}.jsonl.gz") for part in ("train", "test"))
    shuffled = random.Random(seed).sample(pool.records, len(pool.records))
    chosen = shuffled[:BATCH]
    model = api.train(replace(pool, records=chosen), encoder="fast")
    for _ in range(ROUNDS):
        order = worth_labelling(shuffled, model, chosen) if way == "select" else shuffled[len(chosen) :]
        chosen = [*chosen, *islice(order, BATCH)]
        model = api.train(replace(pool, records=chosen), encoder="fast")
        yield 100 * api.evaluate(model, gold).score, mean(map(tokens_in, chosen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    logging.disable(logging.WARNING)
    for name in ("offensive", "polarity"):
        for way in ("select", "random"):
            rounds = list(zip(*(replay(name, way, seed) for seed in seeds), strict=True))
            scores = " ".join(f"{mean(score for score, _ in each):.1f}" for each in rounds)
            print(f"{name}, {way}: {scores}; {mean(words for _, words in rounds[-1]):.0f} words a record")


if __name__ == "__main__":
    main()
