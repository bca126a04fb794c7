"""The crowd sample: simulated annotators, each with errors of their own, over generated sentences."""

from collections.abc import Iterable
from random import Random
from typing import Any, NamedTuple

from allennlp_multisource.datasets.samples.english import Sentence, as_blocks, compact_json, sentence
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

TYPES = ("PER", "LOC", "ORG", "MISC")


class Annotator(NamedTuple):
    """A simulated annotator, with the chance of each kind of mistake."""

    name: str
    sees: float
    """The share of the sentences that the annotator labels."""
    misses: float = 0.05
    calls_org_loc: float = 0.0
    cuts_short: float = 0.03
    guesses: float = 0.02


CROWD = (
    Annotator("careful", 0.55),
    Annotator("misses-entities", 0.65, misses=0.55),
    Annotator("confuses-org-loc", 0.6, calls_org_loc=0.7),
    Annotator("near-random", 0.35, misses=0.5, guesses=0.9),
    Annotator("cuts-names-short", 0.55, cuts_short=0.6),
    Annotator("ordinary", 0.6, misses=0.2, calls_org_loc=0.1, guesses=0.06),
)
EXPERT = Annotator("expert", 1.0, misses=0.0, cuts_short=0.0, guesses=0.0)


def annotate(random: Random, truth: Sentence, annotator: Annotator) -> list[TokenSpan]:
    """Return the spans that an annotator marks: the true ones with mistakes, and perhaps a stray one."""
    spans = []
    for start, end, label in truth.spans:
        if random.random() < annotator.misses:
            continue
        if label == "ORG" and random.random() < annotator.calls_org_loc:
            label = "LOC"
        if random.random() < annotator.guesses:
            label = random.choice(TYPES)
        spans.append(TokenSpan(start, start + 1 if random.random() < annotator.cuts_short else end, label))
    place = random.randrange(len(truth.words))
    if random.random() < annotator.guesses and not any(span.start <= place < span.end for span in spans):
        spans.append(TokenSpan(place, place + 1, random.choice(TYPES)))
    return sorted(spans)


def answers(random: Random, truth: Sentence) -> dict[Annotator, list[TokenSpan]]:
    """Draw the members of the crowd who see a sentence, and return each one's spans."""
    present = [annotator for annotator in CROWD if random.random() < annotator.sees] or [CROWD[-1]]
    return {annotator: annotate(random, truth, annotator) for annotator in present}


def _rows(truth: Sentence, *columns: Any) -> list[str]:
    """Return a sentence's CoNLL lines, with a column for each list of spans. `None` gives a column of `?`."""
    size = len(truth.words)
    tags = [["?"] * size if spans is None else Scheme.BIO.tags(spans, size) for spans in columns]
    return [" ".join(row) for row in zip(truth.words, *tags, strict=True)]


def task(number: int, truth: Sentence, given: dict[Annotator, list[TokenSpan]]) -> dict[str, Any]:
    """Return a sentence and its annotators' spans as one task of a Label Studio export."""

    def result(span: TokenSpan) -> dict[str, Any]:
        start, end = truth.characters(span)
        value = {"start": start, "end": end, "text": truth.text[start:end], "labels": [span.label]}
        return {"from_name": "label", "to_name": "text", "type": "labels", "value": value}

    annotations = [
        {
            "completed_by": {"id": (*CROWD, EXPERT).index(annotator) + 1, "username": annotator.name},
            "result": list(map(result, spans)),
        }
        for annotator, spans in given.items()
    ]
    return {"id": number, "data": {"text": truth.text}, "annotations": annotations}


def export_file(tasks: Iterable[dict[str, Any]]) -> str:
    """Return the text of a Label Studio export, with a task a line."""
    return "[\n" + ",\n".join(map(compact_json, tasks)) + "\n]\n"


def gold_file(sentences: Iterable[Sentence]) -> str:
    """Return the text of a CoNLL file with the true tags."""
    return as_blocks(_rows(truth, truth.spans) for truth in sentences)


def files() -> dict[str, str]:
    """Return the samples of `amt` and `conll2003`, and a Label Studio export of the same crowd, by name."""
    random = Random(1)
    train, dev, test = ([sentence(random) for _ in range(size)] for size in (700, 150, 150))
    train[-3:] = dev[:3]  # as in the real corpus, which is why AMTC drops some sentences
    given = [answers(random, truth) for truth in train]
    wide = (_rows(truth, *map(spans.get, CROWD)) for truth, spans in zip(train, given, strict=True))
    return {
        "amt/answers.txt": as_blocks(wide),
        "amt/ground_truth.txt": gold_file(train),
        "amt/testset.txt": gold_file(dev),
        "conll2003/eng.train": gold_file(sentence(random) for _ in range(300)),
        "conll2003/eng.testa": gold_file(dev),
        "conll2003/eng.testb": gold_file(test),
        "exports/label_studio.json": export_file(map(task, range(1, 251), train, given)),
    }
