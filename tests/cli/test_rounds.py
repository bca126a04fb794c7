"""Once round the loop: records go out to a tool, come back corrected, and are written as documents."""

import csv
import json
from pathlib import Path

import pytest

from allennlp_multisource.cli.main import main
from allennlp_multisource.corpus.labels import vetting
from tests.reports.pages import all_checked

FIRST, SECOND = "👩‍🔬 Ada Quill - =1 left 😀 Oslo.", "Thanks 😀 Bob."
TEXT = f" {FIRST}\n{SECOND}  {SECOND}\n"


@pytest.fixture(autouse=True)
def export(tmp_path, monkeypatch):
    """A project of Label Studio with names of its own. Only the first and the last sentence are disputed."""
    monkeypatch.chdir(tmp_path)

    def answer(person, *words):
        values = [{"start": (at := TEXT.rindex(word)), "end": at + len(word), "text": word} for word in words]
        control = {"from_name": "ner", "to_name": "shown", "type": "labels"}
        result = [{**control, "value": {**value, "labels": ["PER"]}} for value in values]
        return {"completed_by": person, "result": result}

    answers = [answer(1, "Ada", "Oslo", "Bob"), answer(2, "Ada", "Oslo", "Bob"), answer(3, "Quill")]
    Path("crowd.json").write_text(json.dumps([{"id": 5, "data": {"body": TEXT}, "annotations": answers}]))


def lines(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def from_label_studio(content):
    tasks = json.loads(content)
    assert {(result["from_name"], result["to_name"]) for result in tasks[0]["predictions"][0]["result"]} == {
        ("ner", "shown")
    }
    assert all("body" in task["data"] for task in tasks)
    return json.dumps(
        [
            {
                "id": 90 + number,
                "data": task["data"],
                "annotations": [{"completed_by": 1, **task["predictions"][0]}],
            }
            for number, task in enumerate(tasks)
        ]
    )


def from_doccano(content):
    rows = [json.loads(line) for line in content.splitlines()]
    assert len({tuple(row) for row in rows}) == 1
    units = [(row["text"].encode("utf-16-le"), row["label"]) for row in rows]
    words = {
        text[2 * start : 2 * end].decode("utf-16-le") for text, spans in units for start, end, _ in spans
    }
    assert words == {"Ada", "Oslo", "Bob"}
    return "".join(
        json.dumps({"id": number, **row, "Comments": []}) + "\n" for number, row in enumerate(rows)
    )


def from_prodigy(content):
    added = {"answer": "accept", "_view_id": "ner_manual", "_annotator_id": "round2-eve"}
    return "".join(
        json.dumps({**json.loads(line), **added, "_input_hash": -number}) + "\n"
        for number, line in enumerate(content.splitlines())
    )


@pytest.mark.parametrize(
    ("tool", "name", "exported"),
    [
        ("csv", "expert.csv", lambda content: all_checked(content.encode()).decode()),
        ("label_studio", "expert.json", from_label_studio),
        ("doccano", "expert.jsonl", from_doccano),
        ("prodigy", "expert.jsonl", from_prodigy),
    ],
)
def test_corrections_come_back_to_their_places(tool, name, exported, capsys, monkeypatch):
    monkeypatch.setattr(vetting, "_FEWEST_RENAMED", 4)  # the expert gives all three names a new type
    common = ["--method", "mvt", "--split-above", "5"]
    assert (
        main(["report", "crowd.json", *common, "--relabel", name, "--relabel-for", tool, "--limit", "2"]) == 0
    )
    Path(name).write_text(exported(Path(name).read_text()).replace("PER", "WHO"))
    capsys.readouterr()
    assert (
        main(["aggregate", "crowd.json", name, *common, "--trusted", "expert", "-o", "out.documents.jsonl"])
        == 0
    )
    assert f"{name}: 2 of 2 records matched" in capsys.readouterr().err
    [document] = lines("out.documents.jsonl")
    assert (document["id"], document["text"]) == ("5", TEXT)
    assert [(span["start"], span["end"], span["label"]) for span in document["spans"]] == [
        (TEXT.rindex(word), TEXT.rindex(word) + len(word), "WHO") for word in ("Ada", "Oslo", "Bob")
    ]


def test_csv_holds_no_formula_and_reads_back():
    for name in ("out.csv", "out.jsonl"):
        assert main(["convert", "crowd.json", "--split-above", "5", "-o", name]) == 0
    cells = {cell for row in csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines()) for cell in row}
    assert {"'-", "'="} <= cells and not any(cell.startswith(tuple("-=")) for cell in cells)
    assert main(["convert", "out.csv", "-o", "back.jsonl"]) == 0
    kept = ("id", "tokens", "annotations")
    assert lines("back.jsonl") == [{key: row[key] for key in kept} for row in lines("out.jsonl")]
