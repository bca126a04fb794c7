"""Data in memory is read as the file with the same content is."""

import json

import pandas
import pyarrow
import pytest
import spacy
from spacy.tokens import Span

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.documents.record import Record

TABLES = {
    "wide": [
        {"text": "=A gripping, odd plot.", "kim": "good", "lee": "bad"},
        {"text": 'Far "too"\nlong.', "kim": "bad", "lee": None},
    ],
    "long": [
        {"id": 1, "text": "Fine.", "annotator": "kim", "label": 3},
        {"id": 1, "text": "Fine.", "annotator": "lee", "label": 4},
        {"id": 2, "text": "Awful.", "annotator": "kim", "label": 1},
    ],
    "ratings with a gap": [{"text": "Fine.", "kim": 3, "lee": 4}, {"text": "Awful.", "kim": 1, "lee": None}],
}
CONTAINERS = {"dicts": list, "iterator": iter, "pandas": pandas.DataFrame, "arrow": pyarrow.Table.from_pylist}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("name", TABLES)
def test_a_table_reads_as_its_csv_does(name, container, tmp_path):
    pandas.DataFrame(TABLES[name]).to_csv(tmp_path / "table.csv", index=False)
    corpus = api.read(CONTAINERS[container](TABLES[name]))
    assert corpus.sources == ["kim", "lee"]
    assert corpus.to_dicts() == api.read(tmp_path / "table.csv").to_dicts()


@pytest.mark.parametrize("container", CONTAINERS)
def test_cells_may_hold_lists(container):
    rows = [{"tokens": ["Ada", "left"], "tags": ["B-PER", "O"]}, {"tokens": ["No"], "tags": ["O"]}]
    assert [each.tags for each in api.read(CONTAINERS[container](rows)).records] == [["B-PER", "O"], ["O"]]


def test_a_hugging_face_dataset_gives_its_labels_names():
    datasets = pytest.importorskip("datasets")
    tags = datasets.Sequence(datasets.ClassLabel(names=["O", "B-PER"]))
    table = datasets.Dataset.from_dict({"tokens": [["Ada", "left"], ["No"]], "ner_tags": [[1, 0], [0]]})
    corpus = api.read(table.cast_column("ner_tags", tags).select([0]))
    assert [each.tags for each in corpus.records] == [["B-PER", "O"]]


def test_each_annotators_spacy_docs():
    nlp = spacy.blank("en")
    kim, lee = nlp("Ada left Holm"), nlp("Ada left Holm")
    kim.ents, lee.ents = [Span(kim, 0, 1, "PER")], [Span(lee, 2, 3, "LOC")]
    (record,) = api.read({"kim": [kim], "lee": [lee]}).records
    assert record.annotations == {"kim": ["B-PER", "O", "O"], "lee": ["O", "O", "B-LOC"]}


def test_to_dicts_is_what_convert_writes_and_reads_back(tmp_path):
    corpus = api.read(TABLES["wide"])
    api.write(corpus, tmp_path / "out.jsonl")
    assert corpus.to_dicts() == list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert api.read(corpus.to_dicts()).to_dicts() == corpus.to_dicts()


def test_an_error_names_arguments_in_python_and_flags_in_a_command(tmp_path, capsys):
    frame = pandas.DataFrame(
        {"text": ["a", "b", "c"], "late": [1, 0, 0], "dear": [0, 1, 0], "torn": [0, 0, 1]}
    )
    with pytest.raises(api.InputError, match='columns_are="classes"') as refusal:
        api.read(frame)
    assert "--" not in str(refusal.value)
    frame.to_csv(tmp_path / "table.csv", index=False)
    assert main(["check", str(tmp_path / "table.csv")]) == 1
    assert "--columns-are classes" in "".join(capsys.readouterr())


@pytest.mark.parametrize("data", [3, [], [{"text": "a"}, "b"]])
def test_what_is_no_data_is_refused(data):
    with pytest.raises(api.InputError):
        api.read(data)


@pytest.mark.parametrize("odd", ["None", "NA", "-1", "10", "other"])
def test_native_dicts_keep_every_class_as_the_native_file_does(odd):
    rows = [{"text": f"Text {n}", "annotations": {"kim": str(n % 3), "lee": str(n % 3)}} for n in range(60)]
    rows[0]["annotations"]["max"] = odd
    assert api.read(rows).records[0].annotations["max"] == [odd]


def test_changed_records_count_and_are_put_into_columns_once(monkeypatch):
    votes = {"kim": "good", "lee": "bad", "max": "bad"}
    corpus = api.read([{"text": text, "annotations": votes} for text in ("Fine", "Dull")])
    corpus.records[0].annotations["max"] = ["good"]
    turned = []
    as_row = Record.as_row
    monkeypatch.setattr(Record, "as_row", lambda record: turned.append(record.text) or as_row(record))
    assert corpus.sources == list(votes)
    assert [row["label"] for row in api.aggregate(corpus, "mvt").to_dicts()] == ["good", "bad"]
    assert turned == ["Fine", "Dull"]
