import csv
import json

import pytest

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.corpus.writers.writing import OUTPUT_FORMATS

TEXTS = {"a": 'Kaia Torson left.\r\n\r\nMira Holtson, "of Norford", stayed.\n', "b/c": "", "d": "Norford"}


@pytest.fixture(scope="module")
def tagger(connet_run):
    return api.load(connet_run)


@pytest.fixture
def tag(tagger, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("allennlp_multisource.cli.tag.load_model", lambda *_: tagger)
    (tmp_path / "texts/b").mkdir(parents=True)
    for name, text in TEXTS.items():
        (tmp_path / f"texts/{name}.txt").write_bytes(text.encode())
    rows = [json.dumps({"id": name, "data": {"body": text}}) for name, text in TEXTS.items()]
    (tmp_path / "in.jsonl").write_text("\n\n".join(rows))
    (tmp_path / "in.json").write_text(f"[{','.join(rows)}]")
    with (tmp_path / "in.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows([("key", "body"), *TEXTS.items()])

    def run(words):
        status = main(["tag", "model", *words.split()])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "words",
    [
        "texts",
        "in.jsonl --text-field data.body",
        "in.json --text-field data.body",
        "in.json",  # as Label Studio's tasks are
        "in.jsonl",
        "in.csv --text-field body --id-field key",
    ],
)
def test_documents_keep_their_ids_and_offsets(tag, tagger, words):
    status, printed, warnings = tag(words)
    expected = [{"id": name, **each} for name, each in zip(TEXTS, tagger.tag(TEXTS.values()), strict=True)]
    lines = list(map(json.loads, printed.splitlines()))
    if words != "texts":  # a table's row comes back too
        cells = [line.pop("data", line) for line in lines]
        assert [each.pop("body") for each in cells] == list(TEXTS.values())
        assert all(line.pop("key", line["id"]) == line["id"] for line in lines)
    assert (status, lines, warnings) == (0, expected, "")


def test_a_file_may_be_one_text(tag, tagger):
    assert json.loads(tag("texts/a.txt --whole")[1]) == {"id": "a", **tagger.tag(TEXTS["a"])}


def test_what_is_not_read_as_meant_gets_a_warning(tag, tmp_path):
    assert "--text-field" in tag("in.csv")[2]
    (tmp_path / "two.jsonl").write_text('{"data": {"question": "Who left it?", "reply": "Kaia left it."}}')
    assert "--text-field" in tag("two.jsonl")[2]
    (tmp_path / "texts/scan.pdf").write_bytes(b"%PDF")
    assert "scan.pdf" in tag("texts")[2]


@pytest.mark.parametrize(
    "content, words, message",
    [
        ("id,body\n1,a\n", "--text-field text", "bad:2: there is no field 'text'. Choose from: id, body"),
        ('id,body\n1,"a\nb"\n2,c,d\n', "--text-field body", "bad:4: ['2', 'c', 'd'] has 3 cells"),
        ('id,body\n1,"a\n2,c\n', "--text-field body", "bad:2: this is not valid CSV"),
        ('{"text": "a"}\n{"text": ["b"]}', "--text-field text", "bad:2: 'text' holds"),
        ('{"text": "a"}\n{"text"', "--text-field text", "bad:2: this is not valid JSON"),
        ("a", "--id-field id", "goes with --text-field"),
    ],
)
def test_bad_input_is_named(tag, tmp_path, content, words, message):
    (tmp_path / "bad").write_text(content)
    status, _, error = tag(f"bad {words} -o out")
    assert status == 1 and message in error and not (tmp_path / "out").exists()


@pytest.mark.parametrize("to", OUTPUT_FORMATS)
def test_it_writes_what_convert_writes(tag, tagger, to):
    assert tag(f"texts --to {to} -o out")[0] == 0
    expected = [tag for each in tagger.tag(TEXTS.values()) for tag in each["tags"]]
    assert set(expected) > {"O"}
    if to in ("jsonl", "documents", "conll", "csv", "docbin"):
        assert [tag for record in api.read("out").records for tag in record.tags or ()] == expected


def test_whole_documents_have_the_offsets_of_their_files(tag, tagger, tmp_path):
    tag("texts -o out.documents.jsonl")
    first = json.loads((tmp_path / "out.documents.jsonl").read_text().splitlines()[0])
    assert (first["id"], first["text"]) == ("a", TEXTS["a"])
    found = [[span["start"], span["end"], span["label"]] for span in tagger.tag(TEXTS["a"])["spans"]]
    assert [[span["start"], span["end"], span["label"]] for span in first["spans"]] == found


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("rows.csv", 'stars,Text\n5,"Kaia left, too"\n', ["Kaia left, too"]),
        ("rows.jsonl", '{"stars": 5, "sentence": "Kaia left"}\n', ["Kaia left"]),
        ("lines.csv", "Kaia left\nMira stayed\n", ["Kaia left", "Mira stayed"]),
        ("lines.txt", "text\nMira stayed\n", ["text", "Mira stayed"]),
    ],
)
def test_a_tables_column_of_text_needs_no_option(tag, tagger, tmp_path, name, content, texts):
    (tmp_path / name).write_text(content)
    lines = list(map(json.loads, tag(name)[1].splitlines()))
    assert [line["words"] for line in lines] == [each["words"] for each in tagger.tag(texts)]
    assert ("stars" in lines[0]) == name.startswith("rows")
