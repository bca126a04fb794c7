"""Crowds with known truth, for fitting `auto`: real ones thinned out, and simulated ones on real text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan


class Worker(NamedTuple):
    """How often each kind of mistake is made."""

    misses: float = 0.03
    edges: float = 0.02
    types: float = 0.02
    decoys: float = 0.02
    """Of the stretches that look like entities, and which therefore fool several workers."""
    random: float = 0.0
    """Spans at random places, for each true span."""


def ordinary(count: int, chance: Random, edges: float = 1.0) -> list[Worker]:
    between = chance.uniform
    return [
        Worker(between(0.05, 0.4), edges * between(0.03, 0.25), between(0.03, 0.2), between(0, 0.2))
        for _ in range(count)
    ]


def _some(items: Sequence, depth: float, chance: Random) -> list:
    """A depth of 1.1 is one item, and two for a tenth of the calls."""
    return chance.sample(items, min(len(items), int(depth) + (chance.random() < depth % 1)))


def thinned(records: Sequence[Record], size: int, depth: float, seed: int) -> list[Record]:
    """The records with true `tags`, about `size` others, and `depth` of each one's sources."""
    chance = Random(seed)
    kept = [record for record in records if record.tags or chance.random() < size / len(records)]
    return [
        replace(record, annotations=dict(_some(list(record.annotations.items()), depth, chance)))
        for record in kept
    ]


def with_word_lists(records: Sequence[Record]) -> list[Record]:
    """With two rules as further sources, which know single words that the others often marked."""
    labels = [
        (word, tag[2:])
        for each in records
        for row in each.annotations.values()
        for word, tag in zip(each.tokens, row, strict=True)
        if tag
    ]
    read = Counter(word for word, _ in labels)
    common = [
        pair for pair, count in Counter(labels).most_common() if pair[1] and count > 0.3 * read[pair[0]]
    ]
    lists = {"short list": dict(common[:3]), "long list": dict(common[:1] + common[3:20])}

    def found(record: Record) -> dict[str, list[str]]:
        return {
            name: [f"B-{types[word]}" if word in types else "O" for word in record.tokens]
            for name, types in lists.items()
        }

    scopes = dict.fromkeys(lists, Scope(knows=frozenset()))
    return [replace(each, annotations=each.annotations | found(each), scopes=scopes) for each in records]


def simulated(records: Sequence[Record], workers: Sequence[Worker], depth: float, seed: int) -> list[Record]:
    """The records, which have true `tags`, as `depth` of the workers label each."""
    chance = Random(seed)
    truths = [Scheme.BIO.spans(record.tags) for record in records]
    pool = [span for spans in truths for span in spans]
    rate, types = len(pool) / sum(record.length for record in records), sorted({span.label for span in pool})
    mistaken_for = {name: chance.choice(types) for name in types}

    def anywhere(size: int, odds: Sequence[float]) -> list[TokenSpan]:
        starts = [start for start in range(size) if chance.random() < rate * odds[start]]
        lengths = [span.end - span.start for span in chance.choices(pool, k=len(starts))]
        return [
            TokenSpan(at, min(size, at + n), chance.choice(types))
            for at, n in zip(starts, lengths, strict=True)
        ]

    def copies(worker: Worker, size: int, truth: dict[TokenSpan, float]) -> Iterator[TokenSpan]:
        for span, hardness in truth.items():
            if worker.misses == 1 or chance.random() < worker.misses * hardness:
                continue
            if chance.random() < worker.types * hardness:
                span = span._replace(label=chance.choice([mistaken_for[span.label], chance.choice(types)]))
            if chance.random() < worker.edges * hardness:
                step = chance.choice([-1, 1]) * chance.randint(1, 1 + (span.end - span.start) // 3)
                start, end = max(0, span.start + step), min(size, span.end + step)
                moved = chance.choice([span._replace(start=start), span._replace(end=end)])
                span = moved if moved.start < moved.end else span
            yield span

    crowd = []
    for record, spans in zip(records, truths, strict=True):
        size, truth = record.length, {span: 0.5 + chance.expovariate(2) for span in spans}
        words = zip(record.tokens, record.tags, strict=True)
        decoys = anywhere(size, [(tag == "O") * (4 if word[:1].isupper() else 0.8) for word, tag in words])
        annotations = {}
        for number, worker in _some(list(enumerate(workers)), depth, chance):
            fooled = [span for span in decoys if chance.random() < worker.decoys]
            kept: list[TokenSpan] = []
            for span in [*copies(worker, size, truth), *fooled, *anywhere(size, [worker.random] * size)]:
                if all(span.end <= other.start or other.end <= span.start for other in kept):
                    kept.append(span)
            annotations[f"w{number}"] = Scheme.BIO.tags(kept, size)
        crowd.append(Record(record.tokens, record.tags, annotations))
    return crowd
