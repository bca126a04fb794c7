"""The tutorials' generated files, and a simulated expert to label them."""

import argparse
import json
from pathlib import Path
from random import Random

from allennlp_multisource.datasets.locate import GENERATED, SAMPLES
from allennlp_multisource.datasets.samples import crowd
from allennlp_multisource.datasets.samples.english import Sentence, as_lines, sentence
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import check_outputs, write_file

LANGUAGE_MODEL = crowd.Annotator("llm", 1.0, misses=0.35, calls_org_loc=0.15, guesses=0.0)
RATERS = {"first": 0.0, "second": 0.0, "third": 0.0, "generous": 0.8}
_COPIED = ("nested", "nested_gold", "reviews_gold", "topics", "topics_gold")
FULL_NAME = [{"IS_TITLE": True}, {"IS_TITLE": True, "TEXT": {"REGEX": "(son|ez|ski)$"}}]


def _sentences() -> list[list[Sentence]]:
    """Return the sentences of the export, those of the raw text, and those of the gold file."""
    random = Random(2)
    return [[sentence(random) for _ in range(size)] for size in (250, 400, 150)]


def _word_list(random: Random, sentences: list[Sentence], label: str) -> list[str]:
    """Return about 70% of the sentences' names of one type, as an incomplete word list has them."""
    names = {" ".join(each.words[a:b]) for each in sentences for a, b, kind in each.spans if kind == label}
    return [name for name in sorted(names) if random.random() < 0.7]


def _quoted_answer(random: Random, truth: Sentence) -> str:
    """Return a JSON line as an LLM gives it: strings with no offsets, and sometimes an invented one."""
    spans = crowd.annotate(random, truth, LANGUAGE_MODEL)
    entities = [{"text": " ".join(truth.words[start:end]), "type": label} for start, end, label in spans]
    invented = [{"text": "Atlantis", "type": "LOC"}] if random.random() < 0.02 else []
    return json.dumps({"text": truth.text, "entities": entities + invented})


def _sample(name: str) -> list[str]:
    return (SAMPLES / GENERATED / f"{name}.jsonl").read_text("utf-8").splitlines()


def _as_table(lines: list[str]) -> list[str]:
    """Turn classified documents from JSON Lines into CSV lines, with a column for each annotator."""
    records = list(map(json.loads, lines))
    names = list(records[0]["annotations"])
    rows = ([each["text"], *(each["annotations"].get(name, "") for name in names)] for each in records)
    return [",".join(row) for row in (["text", *names], *rows)]


def _ratings(random: Random) -> list[str]:
    """Return CSV lines with marks from 1 to 5, by raters who agree roughly and of whom one is generous."""
    lines = [f"text,{','.join(RATERS)}"]
    for number in range(1, 81):
        worth = random.uniform(0.5, 5.5)
        marks = (min(max(round(random.gauss(worth + bias, 0.4)), 1), 5) for bias in RATERS.values())
        lines.append(f"Essay {number},{','.join(map(str, marks))}")
    return lines


def _comments(random: Random) -> list[str]:
    """Return CSV lines of comments that three LLMs classed, and some also two people. Two LLMs err alike."""
    moods = ["complaint", "praise", "question"]
    lines = ["id,text,region,llm_small,llm_medium,llm_large,kim,lee"]
    for number in range(1, 2001):
        region, complaints = random.choice([("north", 2.0), ("south", 0.5)])
        [mood] = random.choices(moods, [complaints, 1, 1])
        taken = "praise" if mood == "complaint" and random.random() < 0.6 else mood  # as sarcasm would be
        beliefs = [taken, taken, mood, mood, mood][: 5 if random.random() < 0.15 else 3]
        answers = [each if random.random() < 0.85 else random.choice(moods) for each in beliefs]
        lines.append(",".join([f"c{number}", f"Comment {number}", region, *answers, "", ""][:8]))
    return lines


def write(folder: Path) -> None:
    """Write all the files that the tutorials use to a new folder."""
    if folder.exists():
        raise InputError(f"{folder} exists. Name a new folder.")
    random = Random(3)
    labelled, raw, gold = _sentences()
    tasks = (crowd.task(n, truth, crowd.answers(random, truth)) for n, truth in enumerate(labelled, 1))
    write_file(folder / "export.json", crowd.export_file(tasks))
    write_file(folder / "gold.conll", crowd.gold_file(gold))
    files = {
        "text.txt": [each.text for each in raw],
        "places.txt": _word_list(random, raw, "LOC"),
        "firms.txt": _word_list(random, raw, "ORG"),
        "pattern.jsonl": [json.dumps({"label": "PER", "pattern": FULL_NAME})],
        "llm.jsonl": [_quoted_answer(random, each) for each in raw],
        "comments.csv": _comments(Random(5)),
        "ratings.csv": _ratings(Random(4)),
        "reviews.csv": _as_table(_sample("reviews")),
        **{f"{name}.jsonl": _sample(name) for name in _COPIED},
    }
    for name, lines in files.items():
        write_file(folder / name, as_lines(lines))


def label(tasks: Path, output: Path) -> None:
    """Write what Label Studio exports, with new ids, once a faultless expert has done `tasks`."""
    check_outputs([output], [tasks])
    truths = {each.text: each for part in _sentences() for each in part}
    done = []
    for number, each in enumerate(json.loads(tasks.read_text("utf-8")), 1001):
        if (truth := truths.get(each["data"]["text"])) is None:
            raise InputError(f"{tasks}: the simulated expert knows only the tutorials' sentences.")
        done.append(crowd.task(number, truth, {crowd.EXPERT: truth.spans}) | {"data": each["data"]})
    write_file(output, crowd.export_file(done))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a new folder, or the expert's export"
    )
    parser.add_argument("--label", type=Path, metavar="TASKS", help="Label Studio tasks for the expert")
    arguments = parser.parse_args()
    try:
        if arguments.label:
            label(arguments.label, arguments.output)
        else:
            write(arguments.output)
    except (InputError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
