"""A sheet with several questions, and the plan that `check` prints and `init` stores."""

import json
from pathlib import Path

import pytest

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from tests.corpus.test_guessing import TEXTS, A, B, R, S, as_csv, printed_command


@pytest.fixture(autouse=True)
def sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text(as_csv({"post": TEXTS, "<b>_1": A, "<b>_2": B, "ease_1": R, "ease_2": S}))


def test_check_prints_each_questions_plan(capsys):
    assert main(["check", "a.csv"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0] == "Questions: 2: <b>, ease"
    assert "Columns: text: post; annotators: ease_1, ease_2; other columns: <b>_1, <b>_2" in lines


def test_report_gives_each_its_own_agreement_after_an_overview(capsys):
    assert main(["report", "a.csv", "--method", "mvt", "-o", "out.html", "--json", "out.json"]) == 0
    alphas = [api.report(api.read("a.csv", question=name), method="mvt").alpha for name in ("<b>", "ease")]
    overview = json.loads(Path("out.json").read_text())["questions"]
    assert [each["alpha"] for each in overview] == alphas and Path(overview[1]["report"]).exists()
    assert capsys.readouterr().out.splitlines()[2].split()[::4] == ["ease", f"{alphas[1]:.2f}"]
    page = Path("out.html").read_text()
    assert 'href="out.ease.html"' in page and "<b>" not in page and Path("out.ease.html").exists()


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.xlsx", "out.parquet"])
def test_aggregate_writes_a_column_for_each(name, capsys):
    assert main(["aggregate", "a.csv", "--method", "mvt", "-o", name]) == 0
    for question in ("<b>", "ease"):
        alone = api.aggregate(api.read("a.csv", question=question), "mvt")
        assert [each.tags for each in api.read(name, label_field=question).records] == [
            each.tags for each in alone.records
        ]


def test_a_question_that_is_not_there_is_refused(capsys):
    assert main(["aggregate", "a.csv", "--question", "easy"]) == 1
    assert "<b>, ease" in capsys.readouterr().err


def test_a_note_is_printed_once(capsys):
    Path("a.csv").write_text("A title\n" + Path("a.csv").read_text())
    assert main(["aggregate", "a.csv", "--method", "mvt"]) == 0
    assert capsys.readouterr().err.count("Rows above the header") == 1


def test_init_stores_the_plan(capsys):
    assert main(["init", "a.csv", "--fast", "-o", "project"]) == 1
    assert main(printed_command(capsys.readouterr().err)) == 0
    config = " ".join(Path("project/config.jsonnet").read_text().split())
    assert "plan:" in config and "ease_1: '_'" in config.replace('"', "'")


def test_gold_goes_with_the_questions_that_it_has(capsys):
    Path("gold.csv").write_text(as_csv({"post": TEXTS, "ease": R}))
    assert main(["aggregate", "a.csv", "--method", "mvt", "--gold", "gold.csv", "-o", "out.csv"]) == 0
    first, second = capsys.readouterr().out.lower().split("question:")[1:]
    assert "gold" not in first and "gold" in second
    Path("gold.csv").write_text(as_csv({"post": TEXTS, "label": R}))
    assert main(["report", "a.csv", "--gold", "gold.csv"]) == 1
    assert "gold.csv: which of <b>, ease do these labels answer?" in capsys.readouterr().err


def test_the_items_other_columns_are_kept_beside_the_questions():
    sheet = {"post": TEXTS, "url": TEXTS[::-1], "tone_1": A, "tone_2": B, "ease_1": R, "ease_2": S}
    Path("a.csv").write_text(as_csv(sheet))
    assert main(["aggregate", "a.csv", "-o", "out.jsonl"]) == 0
    row = json.loads(Path("out.jsonl").read_text().splitlines()[0])
    assert list(row) == ["text", "url", "tone", "tone_confidence", "ease", "ease_confidence", "ease_score"]
    assert row["url"] == TEXTS[-1]


def test_one_questions_relations_are_kept_beside_the_others():
    def span(name, start, end, label):
        value = {"start": start, "end": end, "labels": [label]}
        return {"id": name, "type": "labels", "from_name": "names", "to_name": "text", "value": value}

    result = [
        span("a", 0, 4, "ORG"),
        span("b", 11, 14, "PER"),
        {"type": "relation", "from_id": "a", "to_id": "b", "labels": ["employs"]},
        span("c", 5, 10, "HIRE") | {"from_name": "events"},
    ]
    answers = [{"completed_by": number, "result": result} for number in (1, 2)]
    Path("a.json").write_text(json.dumps([{"data": {"text": "Orsk hired Pim"}, "annotations": answers}]))
    assert main(["aggregate", "a.json", "--method", "mvt", "-o", "out.jsonl"]) == 0
    row = json.loads(Path("out.jsonl").read_text())
    assert row["events"][0]["label"] == "HIRE" and [each["label"] for each in row["names_relations"]] == [
        "employs"
    ]
