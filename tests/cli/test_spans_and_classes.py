"""A tool's export with both spans and classes has two questions, and neither is left out."""

import json
from pathlib import Path

import pytest

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.errors import InputError

MOODS = {"Ada left": "bad", "Ada came": "good"}
PEOPLE = ("kim", "lee")
SPAN = {"start": 0, "end": 3}


def save_lines(path, objects):
    Path(path).write_text("".join(f"{json.dumps(each)}\n" for each in objects))


def label_studio():
    def answer(person, mood):
        spans = {"from_name": "ner", "type": "labels", "value": SPAN | {"labels": ["PER"]}}
        classes = {"from_name": "mood", "type": "choices", "value": {"choices": [mood]}}
        return {"completed_by": person, "result": [classes, spans]}

    tasks = [
        {"data": {"text": text}, "annotations": [answer(person, mood) for person in (1, 2)]}
        for text, mood in MOODS.items()
    ]
    Path("in/tasks.json").write_text(json.dumps(tasks))
    return "ner", "mood"


def doccano():
    for person in PEOPLE:
        rows = [{"text": text, "cats": [mood], "entities": [[0, 3, "PER"]]} for text, mood in MOODS.items()]
        save_lines(f"in/{person}.jsonl", rows)
    return "entities", "cats"


def prodigy(view="blocks"):
    shared = {"_view_id": view, "answer": "accept", "spans": [SPAN | {"label": "PER"}]}
    tasks = [
        shared | {"text": text, "accept": [mood], "_annotator_id": person}
        for text, mood in MOODS.items()
        for person in PEOPLE
    ]
    save_lines("in/tasks.jsonl", tasks)
    return "spans", "accept"


def docbin():
    import spacy
    from spacy.tokens import DocBin, Span

    documents = list(spacy.blank("en").pipe(MOODS))
    for document, mood in zip(documents, MOODS.values(), strict=True):
        document.ents = [Span(document, 0, 1, "PER")]
        document.cats = {name: float(name == mood) for name in MOODS.values()}
    for person in PEOPLE:
        DocBin(docs=documents).to_disk(f"in/{person}.spacy")
    return "ents", "cats"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


@pytest.mark.parametrize("save", [label_studio, doccano, prodigy, docbin])
def test_aggregate_keeps_both_and_reading_asks_which(save):
    spans, classes = save()
    assert main(["aggregate", "in", "-o", "out.jsonl"]) == 0
    rows = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    assert {row["text"]: row[classes] for row in rows} == MOODS
    assert [[(span["text"], span["label"]) for span in row[spans]] for row in rows] == [[("Ada", "PER")]] * 2
    with pytest.raises(InputError, match=f"which of {spans}, {classes} holds the labels"):
        api.read("in")
    assert api.read("in", label_field=spans).records == api.read("in", question=spans).records


def test_spans_that_prodigy_only_highlighted_are_no_question():
    prodigy(view="choice")
    assert [record.annotations["kim"] for record in api.read("in").records] == [["bad"], ["good"]]
