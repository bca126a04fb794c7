import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.labelling.duplicates import SeenTexts
from allennlp_multisource.labelling.selecting import was_labelled, worth_labelling
from allennlp_multisource.runtime.schemes import Scheme

ARCHIVES = Path(__file__).parents[2] / "fixtures" / "archives" / "format_1"
NEW = ["Zed Quux sold his boat.", "A storm hit 😀 Norford hard.", "Why would Kaia Torson sing?"]


@pytest.mark.parametrize(
    ("text", "is_seen"),
    [
        ("kaia didn't join ELFORD BANK in 2024, she said!", True),
        ("Kaia didn't join Norford Bank in 1999, she said.", True),
        ("Prices fell sharply on Monday. Kaia didn't join Elford Bank in 1999, she said.", True),
        ("join Elford Bank", True),
        ("孩子昨天开始咳嗽，请问怎么办", True),
        ("Elford Bank said that she didn't sell it on Monday.", False),
        ("Prices fell sharply on Monday, and nobody in the whole town knew why.", False),
        ("请问孩子发烧要吃药吗", False),
    ],
)
def test_what_counts_as_seen(text, is_seen):
    seen = SeenTexts()
    for each in (
        "Kaia didn ' t join Elford Bank in 1999 , she said",
        "Prices fell sharply on Monday .",
        "孩子 今天 开始 咳嗽 ， 请问 怎么办",
    ):
        seen.add(each)
    assert (text in seen) == is_seen


def order(*texts):
    """By a model that doubts capitalised words, and no others."""
    model = SimpleNamespace(
        space=SimpleNamespace(scheme=Scheme.BIO),
        doubts=lambda records: [np.array([0.5 * word.istitle() for word in each.tokens]) for each in records],
    )
    return [
        " ".join(each.tokens) for each in worth_labelling([Record(text.split()) for text in texts], model)
    ]


def test_doubt_is_weighed_against_length():
    long = "Ann met Bob " + " ".join("abcdefghijklmnopqrst")
    assert order("nothing new", long, "ask Cy") == ["ask Cy", long, "nothing new"]


def test_a_common_doubt_comes_first_and_is_not_asked_about_twice():
    assert order("Cy ran", "Ann sat", "see Ann", "Ann sat") == ["Ann sat", "Cy ran", "see Ann"]


def test_only_a_persons_or_a_models_labels_count_as_labelled():
    crowd = Record(["a"], annotations={"x": ["O"]})
    ruled = Record(["a"], annotations={"x": ["B-X"]}, scopes={"x": Scope(knows=frozenset())})
    assert [was_labelled(each) for each in (crowd, ruled, Record(["a"], [None]))] == [True, False, False]


@pytest.fixture
def select(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(lines, model, *options):
        Path("pool.txt").write_text("\n".join(lines), "utf-8")
        return main(["select", "pool.txt", "--model", str(model), *options])

    return run


def test_labelled_text_and_near_duplicates_are_left_out(select, connet_run, capsys):
    trained_on = [" ".join(record.tokens) for record in api.read(SAMPLES / "amt/answers.txt").records[:9]]
    Path("sent.txt").write_text(NEW[2], "utf-8")
    pool = [*trained_on, *NEW, NEW[0].replace("boat", "car")]
    assert select(pool, connet_run, "-n9", "--labelled=sent.txt", "-o", "next.jsonl") == 0
    assert "fewer than 9" in capsys.readouterr().err
    records = api.read("next.jsonl").records
    assert sorted(record.text[:7] for record in records) == ["A storm", "Zed Quu"]
    assert all(record.id == f"pool-{pool.index(record.text) + 1}" for record in records)
    assert [each.tags for each in records] == [
        each["tags"] for each in api.load(connet_run).tag_records(records)
    ]
    assert select(trained_on, connet_run, "-n2") == 1
    assert select(trained_on, connet_run, "-n2", "--allow-training-text") == 0
    assert len(capsys.readouterr().out.splitlines()) == 2


def test_label_studio_gets_suggestions_under_its_own_names(select, connet_run):
    value = {"start": 0, "end": 3, "labels": ["PER"]}
    result = [{"from_name": "ner", "to_name": "body", "type": "labels", "value": value}]
    task = {"id": 1, "data": {"body": "Kim left."}, "annotations": [{"completed_by": 1, "result": result}]}
    Path("export.json").write_text(json.dumps([task]))
    assert select(NEW[2:], connet_run, "-n1", "--labelled=export.json", "-o", "next.json") == 0
    (task,) = json.loads(Path("next.json").read_text())
    assert task["data"]["body"] == NEW[2]
    suggested = [(each["from_name"], each["value"]["text"]) for each in task["predictions"][0]["result"]]
    assert suggested == [("ner", span["text"]) for span in api.load(connet_run).tag(NEW[2])["spans"]] != []


def test_a_classifier_asks_about_what_it_is_least_sure_of(select, capsys):
    archive, texts = ARCHIVES / "classifier.tar.gz", ["superb great", "awful useless", "zzz qqq"]
    sureness = [max(each["probabilities"].values()) for each in api.load(archive).tag(texts)]
    assert select(texts, archive, "-n1", "--to=prodigy") == 0
    task = json.loads(capsys.readouterr().out)
    assert task["text"] == texts[np.argmin(sureness)]
    assert [option["id"] for option in task["options"]] == ["negative", "positive"]


def test_a_segmenter_suggests_words(select, capsys):
    archive, text = ARCHIVES / "fast_segmenter.tar.gz", "今晚 的月亮真圆啊"
    assert select([text], archive, "-n1", "--to=doccano") == 0
    task = json.loads(capsys.readouterr().out)
    assert [text[start:end] for start, end, _ in task["label"]] == api.load(archive).tag(text)["words"]
