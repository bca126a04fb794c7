"""Generated corpora, labelled by simulated annotators who err at known rates."""

import random
from itertools import pairwise

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.record import Record
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

NAMES = {
    "PER": ["Ada Quill", "Bram", "Cleo Marsh", "Dov", "Edda van Loo"],
    "LOC": ["Farrow", "Glen Ister", "Holm", "Isle of Wend"],
    "ORG": ["Juniper Mills", "Kestrel", "Lumen Works Ltd"],
}
PARTS = {
    "NOUN": "dog river plan",
    "VERB": "runs sees left",
    "ADJ": "red slow",
    "DET": "the a",
    "ADP": "in of",
}
WORDS = ["我们", "喜欢", "图书馆", "的", "在", "学生", "很", "安静", "读", "小说家"]
TASKS = {"entities": Scheme.BIO, "segmentation": Scheme.BIES, "tags": Scheme.PLAIN, "documents": Scheme.PLAIN}
CLASSES = ["negative", "neutral", "positive"]


def _truth(task, chance):
    tokens, spans = [], []
    for _ in range(chance.randint(4, 10)):
        label = chance.choice(list(PARTS))
        words = [chance.choice(PARTS[label].split())]
        if task == "segmentation":
            label, words = "", list(chance.choice(WORDS))
        elif task == "entities":
            label = chance.choice([*NAMES, *[None] * 7])
            words = chance.choice(NAMES[label]).split() if label else words
        if label is not None:
            spans.append(TokenSpan(len(tokens), len(tokens) + len(words), label))
        tokens += words
    if task == "documents":
        return Record(text=f"{' '.join(tokens)} {chance.random()}", tags=[chance.choice(CLASSES)])
    return Record(tokens=tokens, tags=TASKS[task].tags(spans, len(tokens)))


def _copy(task, truth, rate, chance):
    scheme = TASKS[task]
    if scheme is Scheme.PLAIN:
        choices = CLASSES if task == "documents" else list(PARTS)
        return [chance.choice(choices) if chance.random() < rate else tag for tag in truth]
    if scheme is Scheme.BIES:
        inner = range(1, len(truth))
        cuts = [
            at for at in inner if (chance.random() < 0.5 if chance.random() < rate else truth[at] in "BS")
        ]
        return scheme.tags([TokenSpan(*ends, "") for ends in pairwise([0, *cuts, len(truth)])], len(truth))
    spans = []
    for span in scheme.spans(truth):
        faults = [
            [],
            [],
            [span._replace(label=chance.choice(list(NAMES)))],
            [span._replace(start=span.end - 1)],
        ]
        spans += chance.choice(faults) if chance.random() < rate else [span]
    return scheme.tags(spans, len(truth))


def crowd(task, size, rates, depth=None, seed=0):
    """A corpus with `depth` annotators a record (all by default), named by `rates`, and its true tags."""
    chance = random.Random(seed)
    records, truth = [_truth(task, chance) for _ in range(size)], []
    for record in records:
        names = sorted(chance.sample(list(rates), depth)) if depth else rates
        record.annotations = {name: _copy(task, record.tags, rates[name], chance) for name in names}
        truth.append(record.tags)
        record.tags = None
    return Corpus(records, TASKS[task]), truth


def long_spans(seed):
    """Records with true tags. Most have one long span, in which a few words are common."""
    chance, records = random.Random(seed), []
    for _ in range(200):
        start = chance.randint(0, 15)
        spans = [TokenSpan(start, start + chance.randint(6, 20), "P")] * (chance.random() < 0.6)
        tags = Scheme.BIO.tags(spans, 40)
        kinds = ["topic" if chance.random() < (0.03 if tag == "O" else 0.2) else "word" for tag in tags]
        records.append(Record([f"{kind}{int(chance.paretovariate(0.5))}" for kind in kinds], tags))
    return records


def sentences(*rows, scheme=Scheme.BIO):
    """A corpus from `{source: "tag tag ?"}` for each sentence. No word occurs twice."""
    records = []
    for number, row in enumerate(rows):
        labels = {name: [None if tag == "?" else tag for tag in tags.split()] for name, tags in row.items()}
        length = max(map(len, labels.values()), default=2)
        records.append(Record(tokens=[f"w{number}x{place}" for place in range(length)], annotations=labels))
    return Corpus(records, scheme)


def score(scheme, tags, truth):
    scorer = Scorer(scheme)
    for given, expected in zip(tags, truth, strict=True):
        scorer.add(given, expected)
    return scorer.headline
