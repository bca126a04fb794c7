"""`label --patterns` against a script with spaCy's `PhraseMatcher`, and nested spans in one long text.

    python -m benchmarks.run label_vs_phrase_matcher nested_text_over_sentences

The text is CoNLL-2003, repeated up to 30,000 sentences, and the phrases are the names in its training set.
Each program runs as a whole command, and none imports torch. One script writes only the text and its spans.
The other writes the tokens, offsets and tags that `label` does.
"""

from itertools import cycle, islice
from pathlib import Path
from statistics import median

from allennlp_multisource import api
from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.runtime.schemes import Scheme
from benchmarks.common import ROOT, alternate
from benchmarks.large import command, cost

SENTENCES, WORDS = 30_000, 20_000
SCRIPT = """
import json, sys
sys.modules["torch"] = None
import spacy
from spacy.matcher import PhraseMatcher
text, phrases, output, writes = sys.argv[1:]
nlp = spacy.blank("en")
matcher = PhraseMatcher(nlp.vocab)
for line in open(phrases, encoding="utf-8"):
    phrase, label = line.rstrip().split("\\t")
    matcher.add(label, [nlp.make_doc(phrase)])
with open(output, "w", encoding="utf-8") as file:
    for line in map(str.rstrip, open(text, encoding="utf-8")):
        doc = nlp.make_doc(line)
        spans, row = spacy.util.filter_spans(matcher(doc, as_spans=True)), {"text": line}
        if writes == "spans":
            row["spans"] = [[span.start_char, span.end_char, span.label_] for span in spans]
        else:
            tags = ["O"] * len(doc)
            for span in spans:
                tags[span.start : span.end] = ["B-" + span.label_] + ["I-" + span.label_] * (len(span) - 1)
            row["tokens"], row["tags"] = [token.text for token in doc], tags
            row["offsets"] = [[token.idx, token.idx + len(token)] for token in doc]
        file.write(json.dumps(row) + "\\n")
"""


def patterns(folder: Path) -> dict[str, float]:
    parts = [api.read(f"corpus:conll2003/eng.{part}").records for part in ("train", "testa", "testb")]
    names = {
        " ".join(record.tokens[start:end]): label
        for record in parts[0]
        for start, end, label in Scheme.BIO.spans(record.tags)
    }
    sentences = [record.tokens for records in parts for record in records]
    text, phrases, output = folder / "text.txt", folder / "names.tsv", folder / "labelled.jsonl"
    text.write_text("".join(f"{' '.join(words)}\n" for words in islice(cycle(sentences), SENTENCES)), "utf-8")
    phrases.write_text("".join(f"{name}\t{label}\n" for name, label in names.items()), "utf-8")
    rounds = [
        command("label", "label", text, "--patterns", phrases, "-o", output)
        | cost("phrase_matcher", "-c", SCRIPT, text, phrases, output, "spans")
        | cost("phrase_matcher_tags", "-c", SCRIPT, text, phrases, output, "tags")
        for _ in range(7)
    ]
    found = {key: median(each[key] for each in rounds) for key in rounds[0]}
    return found | {
        "label_vs_phrase_matcher": found["phrase_matcher_seconds"] / found["label_seconds"],
        "label_vs_phrase_matcher_tags": found["phrase_matcher_tags_seconds"] / found["label_seconds"],
    }


def long_text(folder: Path) -> dict[str, float]:
    """How many times as long one text takes as its sentences do: as raw text, and as one list of tokens."""
    model = api.load(ROOT / "fixtures/exports/format_3/spans", threads=1)
    sentences = [record.tokens for record in api.read(SAMPLES / "generated/nested_gold.jsonl").records]
    chosen: list[list[str]] = []
    words: list[str] = []
    for sentence in cycle(sentences):
        if len(words) >= WORDS:
            break
        chosen.append(sentence)
        words += sentence
    texts = list(map(" ".join, chosen))
    jobs = {
        "texts": lambda: model.tag(texts),
        "text": lambda: model.tag(" ".join(texts)),
        "lists": lambda: model.tag(chosen),
        "list": lambda: model.tag([words]),
    }
    seconds = alternate(jobs, rounds=5)
    return {
        "nested_text_over_sentences": seconds["text"] / seconds["texts"],
        "nested_tokens_over_sentences": seconds["list"] / seconds["lists"],
    }
